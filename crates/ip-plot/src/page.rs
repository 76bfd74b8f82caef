//! One HTML file that needs nothing beside it and runs no script.

use std::fmt::{self, Write};

use crate::text::escaped;
use crate::{Figure, Picture};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1, p, td { overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
p { max-width: 48rem }
figure { display: inline-block; margin: 0.5rem 1rem 0.5rem 0; max-width: 100%; vertical-align: top }
figure > svg { max-width: 100%; height: auto }
img { image-rendering: pixelated; height: 56px; vertical-align: middle }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 0.25rem 0.7rem; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top; white-space: pre-line }
</style>
"#;

/// What a table's cell holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    /// Text, whose line ends are kept.
    Text(String),
    /// Text in which a part between two backticks is code, as in Markdown.
    WithCode(String),
    /// Text on a background from white at 0 to blue at 1.
    Shaded(String, f64),
    /// A small picture, and the text that stands for it.
    Picture(Picture, String),
}

impl Content {
    /// The cell as HTML.
    fn html(&self) -> String {
        match self {
            Self::Text(text) => format!("<td>{}</td>", escaped(text)),
            Self::WithCode(text) => format!("<td>{}</td>", with_code(text)),
            Self::Shaded(text, level) => format!(
                "<td style=\"background: rgba(86, 180, 233, {:.2})\">{}</td>",
                level.clamp(0.0, 1.0),
                escaped(text)
            ),
            Self::Picture(picture, text) => format!(
                "<td><img src=\"{}\" alt=\"{}\"></td>",
                picture.data_url(),
                escaped(text)
            ),
        }
    }
}

/// Escaped text, with each part between two backticks as code. A backtick without a partner stays.
fn with_code(text: &str) -> String {
    let mut html = String::new();
    let mut rest = text;
    while let Some((plain, opened)) = rest.split_once('`')
        && let Some((code, after)) = opened.split_once('`')
    {
        html += &format!("{}<code>{}</code>", escaped(plain), escaped(code));
        rest = after;
    }
    html + &escaped(rest)
}

/// A page, built from top to bottom. All text stays text.
#[derive(Debug, Clone)]
pub struct Page {
    html: String,
}

impl Page {
    /// A page with this title.
    pub fn new(title: &str) -> Self {
        Self {
            html: format!("{HEAD}<title>{0}</title>\n<h1>{0}</h1>\n", escaped(title)),
        }
    }

    fn add(&mut self, html: fmt::Arguments) {
        self.html.write_fmt(html).expect("a string takes any text");
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) {
        self.add(format_args!("<h2>{}</h2>\n", escaped(text)));
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: &str) {
        self.add(format_args!("<p>{}</p>\n", escaped(text)));
    }

    /// Adds a paragraph in which a part between two backticks is code, as in Markdown.
    pub fn paragraph_with_code(&mut self, text: &str) {
        self.add(format_args!("<p>{}</p>\n", with_code(text)));
    }

    /// Adds a figure.
    pub fn figure(&mut self, figure: &Figure) {
        self.add(format_args!(
            "<figure aria-label=\"{}\">{}</figure>\n",
            escaped(figure.title()),
            figure.svg()
        ));
    }

    /// Adds a table.
    pub fn table(
        &mut self,
        columns: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<Content>>,
    ) {
        self.html += "<div class=\"table\"><table>\n<tr>";
        for column in columns {
            self.add(format_args!("<th>{}</th>", escaped(column.as_ref())));
        }
        for row in rows {
            self.html += "</tr>\n<tr>";
            for cell in row {
                self.html += &cell.html();
            }
        }
        self.html += "</tr>\n</table></div>\n";
    }

    /// The whole file.
    pub fn html(&self) -> &str {
        &self.html
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Axis, Chart};

    #[test]
    fn backticks_mark_code_only_where_that_is_asked_for() {
        let text = "`a<b` and `c` or `<d";
        let marked = "<code>a&lt;b</code> and <code>c</code> or `&lt;d";
        let mut page = Page::new("");
        page.paragraph(text);
        assert!(!page.html().contains("<code>"));
        page.paragraph_with_code(text);
        page.table(&[""], [vec![Content::WithCode(text.into())]]);
        assert_eq!(page.html().matches(marked).count(), 2);
    }

    #[test]
    fn no_text_becomes_markup() {
        let name = "\"><script>&";
        let chart = Chart::new(name, Axis::new(name, 0.0..1.0), Axis::new(name, 0.0..1.0));
        let panel = crate::scatter(&chart, &[([0.5, 0.5], 0)], &[name.into()], (200, 200)).unwrap();
        let mut page = Page::new(name);
        let picture = Picture::blank(1, 1).unwrap();
        page.heading(name);
        page.paragraph(name);
        page.figure(&Figure::grid(name, &[panel], 1));
        page.table(
            &[name],
            [vec![
                Content::Text(name.into()),
                Content::Shaded(name.into(), 1.0),
                Content::Picture(picture, name.into()),
            ]],
        );
        assert!(!page.html().contains("<script"));
        assert_eq!(
            page.html().matches("&quot;&gt;&lt;script&gt;&amp;").count(),
            14
        );
    }
}
