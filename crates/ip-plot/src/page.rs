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
"#;
const STYLE: &str = include_str!("page.css");

/// What a table's cell holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    /// Text, whose line ends are kept.
    Text(String),
    /// Text in which a part between two backticks is code, as in Markdown.
    WithCode(String),
    /// Text on a background from white at 0 to blue at 1.
    Shaded(String, f64),
    /// Text over a bar whose length runs up to 1. The bar is blue, or orange below 0.
    Bar(String, f64),
    /// A small picture, and the text that stands for it.
    Picture(Picture, String),
}

impl Content {
    /// Plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// The cell as HTML. `attributes` go into its tag.
    fn html(&self, attributes: &str) -> String {
        match self {
            Self::Text(text) => format!("<td{attributes}>{}</td>", escaped(text)),
            Self::WithCode(text) => format!("<td{attributes}>{}</td>", with_code(text)),
            Self::Shaded(text, level) => format!(
                "<td{attributes} style=\"background: rgba(86, 180, 233, {:.2})\">{}</td>",
                level.clamp(0.0, 1.0),
                escaped(text)
            ),
            Self::Bar(text, length) => format!(
                "<td{attributes} class=\"barred\">{}<span class=\"bar\" style=\"width: {:.0}%; background: {}\"></span></td>",
                escaped(text),
                100.0 * length.abs().min(1.0),
                if *length < 0.0 { "#d55e00" } else { "#0072b2" }
            ),
            Self::Picture(picture, text) => format!(
                "<td{attributes}><img src=\"{}\" alt=\"{}\"></td>",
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
            html: format!(
                "{HEAD}<style>\n{STYLE}</style>\n<title>{0}</title>\n<h1>{0}</h1>\n",
                escaped(title)
            ),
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

    /// Starts a part of a section.
    pub fn subheading(&mut self, text: &str) {
        self.add(format_args!("<h3>{}</h3>\n", escaped(text)));
    }

    /// Adds a list with bullets.
    pub fn list(&mut self, items: &[String]) {
        self.html += "<ul>\n";
        for item in items {
            self.add(format_args!("<li>{}</li>\n", escaped(item)));
        }
        self.html += "</ul>\n";
    }

    /// Adds a figure.
    pub fn figure(&mut self, figure: &Figure) {
        self.figure_with_caption(figure, "");
    }

    /// Adds a figure with some text below it.
    pub fn figure_with_caption(&mut self, figure: &Figure, caption: &str) {
        let title = escaped(figure.title());
        self.add(format_args!(
            "<figure aria-label=\"{title}\">{}",
            figure.svg()
        ));
        if !caption.is_empty() {
            self.add(format_args!(
                "<figcaption>{}</figcaption>",
                escaped(caption)
            ));
        }
        self.html += "</figure>\n";
    }

    /// Adds a table.
    pub fn table(
        &mut self,
        columns: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<Content>>,
    ) {
        self.html += "<div class=\"table\"><table>\n";
        self.finish_table(columns, rows, false);
    }

    /// Adds a small table with a title, which stands among figures.
    pub fn table_as_figure(
        &mut self,
        title: &str,
        columns: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<Content>>,
    ) {
        self.html += "<figure><div class=\"table\"><table style=\"width: 100%\">";
        self.add(format_args!("<caption>{}</caption>\n", escaped(title)));
        self.finish_table(columns, rows, false);
        self.html += "</figure>\n";
    }

    /// Adds a table of many words. On a narrow screen, each row's cells stand below each other.
    pub fn records(
        &mut self,
        columns: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<Content>>,
    ) {
        self.html += "<div class=\"table records\"><table>\n";
        self.finish_table(columns, rows, true);
    }

    fn finish_table(
        &mut self,
        columns: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<Content>>,
        names_cells: bool,
    ) {
        let names = Vec::from_iter(columns.iter().map(|column| escaped(column.as_ref())));
        self.html += "<thead><tr>";
        for name in &names {
            self.add(format_args!("<th>{name}</th>"));
        }
        self.html += "</tr></thead>\n";
        for row in rows {
            self.html += "<tr>";
            for (place, cell) in row.iter().enumerate() {
                let name = names.get(place).filter(|_| names_cells);
                let attribute = name.map_or_default(|name| format!(" data-column=\"{name}\""));
                self.html += &cell.html(&attribute);
            }
            self.html += "</tr>\n";
        }
        self.html += "</table></div>\n";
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
        page.subheading(name);
        page.list(&[name.into()]);
        page.figure_with_caption(&Figure::grid("", &[], 1), name);
        page.table_as_figure(name, &[""], []);
        page.records(&[name], [vec![Content::Bar(name.into(), -1.0)]]);
        assert!(!page.html().contains("<script"));
        assert_eq!(
            page.html().matches("&quot;&gt;&lt;script&gt;&amp;").count(),
            21
        );
    }
}
