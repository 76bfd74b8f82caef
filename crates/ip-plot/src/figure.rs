use resvg::{tiny_skia, usvg};

use crate::Error;
use crate::text::escaped;

/// The built-in font's name, and what a viewer without it should use.
pub(crate) const FONT: &str = "DejaVu Sans, Verdana, sans-serif";

/// PNG pixels for each SVG unit.
const PNG_SCALE: f32 = 1.5;

/// The room that a grid leaves for its title, in SVG units.
const TITLE_HEIGHT: u32 = 40;
const TITLE_LETTER_WIDTH: u32 = 12;

struct BuiltInFont;

impl usvg::FontResolver for BuiltInFont {
    fn select_font(&self, _: &usvg::Font) -> Option<usvg::FontKey> {
        Some(usvg::FontKey(0))
    }

    fn select_fallback(
        &self,
        _: char,
        _: &usvg::Font,
        _: &[usvg::FontKey],
    ) -> Option<usvg::FontKey> {
        None
    }

    fn load(&self, _: usvg::FontKey) -> Option<usvg::FontData> {
        Some(usvg::FontData::new(dejavu::sans::regular(), 0))
    }
}

/// A finished drawing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Figure {
    pub(crate) svg: String,
    pub(crate) title: String,
    pub(crate) size: (u32, u32),
}

impl Figure {
    /// Panels in lines of `columns`, under a title unless that is empty.
    pub fn grid(title: &str, panels: &[Self], columns: usize) -> Self {
        let mut body = String::new();
        let mut width = TITLE_LETTER_WIDTH * title.chars().count() as u32;
        let mut top = if title.is_empty() { 0 } else { TITLE_HEIGHT };
        for line in panels.chunks(columns.max(1)) {
            let mut left = 0;
            for panel in line {
                body += &format!(
                    "<g transform=\"translate({left} {top})\">{}</g>\n",
                    panel.svg
                );
                left += panel.size.0;
            }
            width = width.max(left);
            top += line.iter().map(|panel| panel.size.1).max().unwrap_or(0);
        }
        let svg = format!(
            "<svg width=\"{width}\" height=\"{top}\" viewBox=\"0 0 {width} {top}\" xmlns=\"http://www.w3.org/2000/svg\">\n\
             <rect width=\"{width}\" height=\"{top}\" fill=\"#FFFFFF\"/>\n\
             <text x=\"{}\" y=\"28\" text-anchor=\"middle\" font-family=\"{FONT}\" font-size=\"19\">{}</text>\n{body}</svg>\n",
            width / 2,
            escaped(title)
        );
        Self {
            svg,
            title: title.into(),
            size: (width, top),
        }
    }

    /// Its heading.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// As SVG, in which text is escaped text.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// As a PNG file's bytes.
    ///
    /// # Errors
    /// If it cannot be rendered.
    pub fn png(&self) -> Result<Vec<u8>, Error> {
        let resolvers = usvg::Resolvers {
            font: &BuiltInFont,
            ..Default::default()
        };
        let tree = usvg::Tree::from_str(&self.svg, &usvg::Options::default(), &resolvers)
            .map_err(Error::from_display)?;
        let width = (tree.size().width() * PNG_SCALE) as u32;
        let height = (tree.size().height() * PNG_SCALE) as u32;
        let mut pixels =
            tiny_skia::Pixmap::new(width, height).ok_or_else(|| Error("it has no area".into()))?;
        resvg::render(
            &tree,
            tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE),
            &mut pixels.as_mut(),
        );
        pixels.encode_png().map_err(Error::from_display)
    }
}
