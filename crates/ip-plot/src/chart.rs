use std::ops::Range;
use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::figure::FONT;
use crate::{Error, Figure};

/// Okabe and Ito's colours, which differ under every common colour blindness, with grey last.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(150, 150, 150),
];

const PLOT_SIZE: (u32, u32) = (620, 450);
const LEGEND_LINE: i32 = 22;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// One direction of a chart.
#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    /// What it measures.
    pub label: String,
    /// The values shown.
    pub range: Range<f64>,
    /// Whether they are spaced by their logarithms.
    pub logarithmic: bool,
}

/// The symbol on a point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Marker {
    Circle,
    Square,
    Diamond,
    Star,
}

/// Points that belong together. One that is not finite is left out, and one beyond an axis is
/// drawn on the edge.
#[derive(Debug, Clone, PartialEq)]
pub struct Series {
    /// Its entry in the legend; empty for none.
    pub name: String,
    /// An index into the eight colours. [`Series::BLACK`] and [`Series::GREY`] are the last two.
    pub colour: usize,
    /// Whether a line joins the points.
    pub joined: bool,
    /// The symbol on each point, if any.
    pub marker: Option<Marker>,
    /// Each `(x, y)`.
    pub points: Vec<(f64, f64)>,
}

/// Lines and points on two axes, with a legend beside them.
#[derive(Debug, Clone, PartialEq)]
pub struct Chart {
    /// The heading.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// What is drawn, from back to front.
    pub series: Vec<Series>,
}

impl Axis {
    /// A linear axis.
    pub fn new(label: &str, range: Range<f64>) -> Self {
        Self { label: label.into(), range, logarithmic: false }
    }

    fn position(&self, value: f64) -> f64 {
        if self.logarithmic { value.log10() } else { value }
    }

    fn extent(&self) -> Result<Range<f64>, Error> {
        let extent = self.position(self.range.start)..self.position(self.range.end);
        match extent.end - extent.start {
            length if length.is_normal() && length > 0.0 => Ok(extent),
            _ => Err(Error(format!("the axis `{}` has the range {:?}", self.label, self.range))),
        }
    }

    fn tick(&self, position: f64) -> String {
        // Ticks are sums of steps, so the one at 0 may be a rounding error.
        let is_zero = position.abs() < 1e-9 * (self.range.end - self.range.start);
        let value = if self.logarithmic {
            10f64.powf(position)
        } else if is_zero {
            0.0
        } else {
            position
        };
        let rounded: f64 =
            format!("{value:.*e}", if self.logarithmic { 2 } else { 9 }).parse().unwrap_or(value);
        rounded.to_string()
    }

    fn most_ticks(&self) -> usize {
        if self.logarithmic {
            (self.range.end / self.range.start).log10().clamp(2.0, 8.0) as usize + 1
        } else {
            11
        }
    }
}

impl Series {
    /// The colour for things that belong to no series.
    pub const BLACK: usize = 6;
    /// The colour for guide lines.
    pub const GREY: usize = 7;

    /// A line.
    pub fn line(name: &str, colour: usize, points: Vec<(f64, f64)>) -> Self {
        Self { name: name.into(), colour, joined: true, marker: None, points }
    }

    /// Separate points.
    pub fn points(name: &str, colour: usize, marker: Marker, points: Vec<(f64, f64)>) -> Self {
        Self { joined: false, marker: Some(marker), ..Self::line(name, colour, points) }
    }

    fn draw(&self, area: &Area, pixels: Vec<(i32, i32)>, marked: &[(i32, i32)]) -> Drawn {
        let colour = COLOURS[self.colour % COLOURS.len()];
        if self.joined {
            area.draw(&PathElement::new(
                pixels,
                colour.stroke_width(if self.colour == Self::GREY { 1 } else { 2 }),
            ))?;
        }
        for &(x, y) in marked {
            let corners: &[(i32, i32)] = match self.marker {
                None => continue,
                Some(Marker::Circle) => {
                    area.draw(&Circle::new((x, y), 4, colour.filled()))?;
                    continue;
                }
                Some(Marker::Square) => &[(-5, -5), (5, -5), (5, 5), (-5, 5)],
                Some(Marker::Diamond) => &[(0, -7), (6, 0), (0, 7), (-6, 0)],
                Some(Marker::Star) => {
                    &[(0, -8), (2, -3), (8, -3), (3, 1), (5, 7), (0, 3), (-5, 7), (-3, 1), (-8, -3), (-2, -3)]
                }
            };
            area.draw(&Polygon::new(
                Vec::from_iter(corners.iter().map(|(dx, dy)| (x + dx, y + dy))),
                colour.filled(),
            ))?;
        }
        Ok(())
    }
}

/// XML cannot hold control characters, even escaped.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{FFFE}' | '\u{FFFF}'), " ")
}

impl Chart {
    /// Draws it.
    ///
    /// # Errors
    /// If an axis has an empty or infinite range.
    pub fn draw(&self) -> Result<Figure, Error> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            let registered = plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular());
            assert!(registered.is_ok(), "the built-in font is sound");
        });
        let (extents, mut svg) = ((self.x.extent()?, self.y.extent()?), String::new());
        let names = Vec::from_iter(
            self.series.iter().map(|series| series.name.chars().count() as u32).filter(|&length| length > 0),
        );
        let width = PLOT_SIZE.0 + names.iter().max().map_or(0, |longest| 50 + 8 * longest.min(&60));
        let height = PLOT_SIZE.1.max(70 + LEGEND_LINE as u32 * names.len() as u32);
        self.draw_on(&SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area(), extents)
            .map_err(Error::from_display)?;
        Ok(Figure { svg })
    }

    fn draw_on(&self, area: &Area, (xs, ys): (Range<f64>, Range<f64>)) -> Drawn {
        area.fill(&WHITE)?;
        let mut plot = ChartBuilder::on(&area.split_horizontally(PLOT_SIZE.0).0)
            .caption(printable(&self.title), (FONT, 20))
            .margin(14)
            .x_label_area_size(46)
            .y_label_area_size(56)
            .build_cartesian_2d(xs.clone(), ys.clone())?;
        plot.configure_mesh()
            .max_light_lines(0)
            .bold_line_style(RGBColor(232, 232, 232))
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 17))
            .x_desc(printable(&self.x.label))
            .y_desc(printable(&self.y.label))
            .x_labels(self.x.most_ticks())
            .y_labels(self.y.most_ticks())
            .x_label_formatter(&|&position| self.x.tick(position))
            .y_label_formatter(&|&position| self.y.tick(position))
            .draw()?;
        for series in &self.series {
            let positions = series.points.iter().map(|&(x, y)| (self.x.position(x), self.y.position(y)));
            let inside = positions
                .filter(|(x, y)| x.is_finite() && y.is_finite())
                .map(|(x, y)| (x.clamp(xs.start, xs.end), y.clamp(ys.start, ys.end)));
            let pixels = Vec::from_iter(inside.map(|point| plot.backend_coord(&point)));
            series.draw(area, pixels.clone(), &pixels)?;
        }
        for (series, line) in self.series.iter().filter(|series| !series.name.is_empty()).zip(0..) {
            let (x, y) = (PLOT_SIZE.0 as i32 + 6, 56 + LEGEND_LINE * line);
            series.draw(area, vec![(x, y), (x + 24, y)], &[(x + 12, y)])?;
            area.draw_text(&printable(&series.name), &(FONT, 16).into(), (x + 32, y - 6))?;
        }
        area.present()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(name: &str, range: Range<f64>) -> Chart {
        let series = vec![Series::line(name, 0, vec![(0.0, 0.0), (f64::NAN, 1.0), (1e300, 1.0)])];
        Chart { title: name.into(), x: Axis::new(name, range), y: Axis::new("y", 0.0..1.0), series }
    }

    #[test]
    fn names_stay_text_and_are_drawn_without_system_fonts() {
        let figure = chart("<script>&\u{0}", 0.0..1.0).draw().unwrap();
        assert!(
            !figure.svg().contains("<script") && figure.svg().matches("&lt;script&gt;&amp;").count() == 3
        );
        assert_ne!(figure.png().unwrap(), chart("<SCRIPT>&\u{0}", 0.0..1.0).draw().unwrap().png().unwrap());
    }

    #[test]
    fn ticks_are_round() {
        let axis = Axis::new("x", -2.0..0.0);
        assert_eq!([axis.tick(-2.2e-16), axis.tick(-0.1 - 0.2)], ["0", "-0.3"]);
    }

    #[test]
    fn an_impossible_axis_is_an_error() {
        for range in [1.0..1.0, 1.0..0.0, 0.0..f64::NAN, 0.0..f64::INFINITY] {
            assert!(chart("x", range).draw().is_err());
        }
    }
}
