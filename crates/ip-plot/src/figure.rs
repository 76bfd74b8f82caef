use resvg::{tiny_skia, usvg};

use crate::Error;

/// The built-in font's name, and what a viewer without it should use.
pub(crate) const FONT: &str = "DejaVu Sans, Verdana, sans-serif";

/// PNG pixels for each SVG unit.
const PNG_SCALE: f32 = 1.5;

struct BuiltInFont;

impl usvg::FontResolver for BuiltInFont {
    fn select_font(&self, _: &usvg::Font) -> Option<usvg::FontKey> {
        Some(usvg::FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[usvg::FontKey]) -> Option<usvg::FontKey> {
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
}

impl Figure {
    /// As SVG, in which text is escaped text.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// As a PNG file's bytes.
    ///
    /// # Errors
    /// If it cannot be rendered.
    pub fn png(&self) -> Result<Vec<u8>, Error> {
        let resolvers = usvg::Resolvers { font: &BuiltInFont, ..Default::default() };
        let tree = usvg::Tree::from_str(&self.svg, &usvg::Options::default(), &resolvers)
            .map_err(Error::from_display)?;
        let [width, height] =
            [tree.size().width(), tree.size().height()].map(|length| (length * PNG_SCALE) as u32);
        let mut pixels =
            tiny_skia::Pixmap::new(width, height).ok_or_else(|| Error("it has no area".into()))?;
        resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut pixels.as_mut());
        pixels.encode_png().map_err(Error::from_display)
    }
}
