//! What an experiment finds, and how that reads in Markdown.

use std::fmt;

use ip_plot::{Content, Page};
use serde::Serialize;
use textwrap::{Options, WordSplitter};

use super::lab::Unavailable;

/// The width that paragraphs are wrapped to in Markdown.
const LINE_WIDTH: usize = 100;

/// The fewest dashes under the name of a column in Markdown.
const NARROWEST_COLUMN: usize = 3;

#[derive(Debug, Default, Serialize)]
pub struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
    /// Parts that were left out, each with its reason.
    pub skipped: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Block {
    Text(String),
    Table(Table),
    Figure {
        name: String,
        caption: String,
        #[serde(skip)]
        drawing: ip_plot::Figure,
    },
}

#[derive(Debug, Serialize)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Cell {
    Text(String),
    /// One fraction a seed, shown as a percentage: the mean and the standard deviation.
    Measured(Vec<f64>),
}

impl Cell {
    pub fn measured<T>(runs: &[T], fraction: impl Fn(&T) -> f64) -> Self {
        Self::Measured(runs.iter().map(fraction).collect())
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(text),
            Self::Measured(values) if values.len() == 1 => {
                write!(formatter, "{:.1}", 100.0 * values[0])
            }
            Self::Measured(values) => {
                let mean = mean(values);
                let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
                let variance = squares / (values.len() - 1) as f64;
                write!(
                    formatter,
                    "{:.2} ± {:.2}",
                    100.0 * mean,
                    100.0 * variance.sqrt()
                )
            }
        }
    }
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            columns: columns.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    /// Padded, so that it also reads well in a terminal.
    pub fn markdown(&self) -> String {
        let mut lines = vec![self.columns.clone()];
        lines.extend(
            self.rows
                .iter()
                .map(|row| row.iter().map(Cell::to_string).collect()),
        );
        let width = |column: usize| {
            lines
                .iter()
                .map(|line| line[column].chars().count())
                .max()
                .unwrap_or(0)
                .max(NARROWEST_COLUMN)
        };
        let widths = Vec::from_iter((0..self.columns.len()).map(width));
        lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        let line = |cells: &Vec<String>| {
            Vec::from_iter(
                cells
                    .iter()
                    .zip(&widths)
                    .map(|(cell, &width)| format!("{cell:width$}")),
            )
        };
        lines
            .iter()
            .map(|cells| format!("| {} |\n", line(cells).join(" | ")))
            .collect()
    }
}

impl Section {
    pub fn new(title: &str) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Text(text.into()));
    }

    pub fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    pub fn chart(&mut self, name: &str, chart: &ip_plot::Chart) -> Result<(), ip_plot::Error> {
        self.figure(name, chart.draw()?);
        Ok(())
    }

    pub fn figure(&mut self, name: &str, drawing: ip_plot::Figure) {
        self.blocks.push(Block::Figure {
            name: name.into(),
            caption: drawing.title().into(),
            drawing,
        });
    }

    /// Data for one part of the experiment, or nothing and a note that the part was skipped.
    pub fn or_skip<T>(&mut self, part: &str, data: Result<T, Unavailable>) -> Option<T> {
        if let Err(reason) = &data {
            self.skipped.push(format!("{part}: {reason}"));
        }
        data.ok()
    }

    pub fn add_to(&self, page: &mut Page) {
        page.heading(&self.title);
        for block in &self.blocks {
            match block {
                Block::Text(text) => page.paragraph_with_code(text),
                Block::Figure { drawing, .. } => page.figure(drawing),
                Block::Table(Table { columns, rows }) => {
                    let content = |cell: &Cell| Content::WithCode(cell.to_string());
                    let rows = rows.iter().map(|row| row.iter().map(content).collect());
                    page.table(columns, rows);
                }
            }
        }
    }

    /// `figures` is the folder that pictures are linked in.
    pub fn markdown(&self, figures: &str) -> String {
        let mut text = format!("## {}\n", self.title);
        let wrapping = Options::new(LINE_WIDTH).word_splitter(WordSplitter::NoHyphenation);
        for block in &self.blocks {
            text.push('\n');
            text += &match block {
                Block::Text(paragraph) => textwrap::fill(paragraph, &wrapping) + "\n",
                Block::Figure { name, caption, .. } => {
                    format!("![{caption}]({figures}/{name}.svg)\n")
                }
                Block::Table(table) => table.markdown(),
            };
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_has_backticks_in_markdown_and_tags_in_html() {
        let mut table = Table::new(["Recipe"]);
        table.rows.push(vec!["`-k`".into()]);
        let mut section = Section::new("Title");
        section.text("Run `fit`.");
        section.table(table);
        assert_eq!(
            section.markdown(""),
            "## Title\n\nRun `fit`.\n\n| Recipe |\n| ------ |\n| `-k`   |\n"
        );

        let mut page = Page::new("");
        section.add_to(&mut page);
        assert!(page.html().contains("<p>Run <code>fit</code>.</p>"));
        assert!(page.html().contains("<td><code>-k</code></td>"));
    }
}
