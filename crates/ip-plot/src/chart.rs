use std::ops::Range;
use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::figure::FONT;
use crate::text::{escaped, printable};
use crate::{Axis, Error, Figure, Picture};

/// Okabe and Ito's colours, which differ under every common colour blindness, then grey, then two
/// of Tol's.
pub(crate) const COLOURS: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(150, 150, 150),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
];

const PLOT_SIZE: (u32, u32) = (620, 450);
/// Its text stays readable on a phone, and two fit across a printed page.
const COMPACT_SIZE: (u32, u32) = (420, 340);
/// What the title, the axes and the margins add to the area between the axes.
const FRAME: (u32, u32) = (84, 104);

/// The height of one entry in the legend.
const LEGEND_LINE: i32 = 22;
/// The legend's width without its names, and what each letter of the longest name adds.
const LEGEND_SYMBOL_WIDTH: u32 = 50;
const LEGEND_LETTER_WIDTH: u32 = 8;
/// Names with more letters than this are cut off by the figure's edge.
const LEGEND_LETTERS: u32 = 60;
/// The room above and below the legend together.
const LEGEND_MARGINS: u32 = 70;

/// The least room for each tick, across and up.
const TICK_WIDTH: usize = 55;
const TICK_HEIGHT: usize = 36;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type PixelRanges = (Range<i32>, Range<i32>);
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// Where a chart's legend stands.
#[derive(Clone, Copy)]
enum Legend {
    Beside,
    Below,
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
    /// An index into the ten colours, among which are [`Series::BLACK`] and [`Series::GREY`].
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

impl Series {
    /// The colour for things that belong to no series.
    pub const BLACK: usize = 6;
    /// The colour for guide lines.
    pub const GREY: usize = 7;

    /// A line.
    pub fn line(name: &str, colour: usize, points: Vec<(f64, f64)>) -> Self {
        Self {
            name: name.into(),
            colour,
            joined: true,
            marker: None,
            points,
        }
    }

    /// Separate points.
    pub fn points(name: &str, colour: usize, marker: Marker, points: Vec<(f64, f64)>) -> Self {
        Self {
            joined: false,
            marker: Some(marker),
            ..Self::line(name, colour, points)
        }
    }

    fn draw(&self, area: &Area, pixels: Vec<(i32, i32)>, marked: &[(i32, i32)]) -> Drawn {
        let colour = COLOURS[self.colour % COLOURS.len()];
        if self.joined {
            let width = if self.colour == Self::GREY { 1 } else { 2 };
            area.draw(&PathElement::new(pixels, colour.stroke_width(width)))?;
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
                Some(Marker::Star) => &[
                    (0, -8),
                    (2, -3),
                    (8, -3),
                    (3, 1),
                    (5, 7),
                    (0, 3),
                    (-5, 7),
                    (-3, 1),
                    (-8, -3),
                    (-2, -3),
                ],
            };
            area.draw(&Polygon::new(
                Vec::from_iter(corners.iter().map(|(dx, dy)| (x + dx, y + dy))),
                colour.filled(),
            ))?;
        }
        Ok(())
    }
}

impl Chart {
    /// A chart with no series yet.
    pub fn new(title: &str, x: Axis, y: Axis) -> Self {
        Self {
            title: title.into(),
            x,
            y,
            series: Vec::new(),
        }
    }

    /// Draws it.
    ///
    /// # Errors
    /// If an axis has an empty or infinite range.
    pub fn draw(&self) -> Result<Figure, Error> {
        let (figure, _) = self.draw_sized(PLOT_SIZE, true, Legend::Beside)?;
        Ok(figure)
    }

    /// Draws it small, with its legend below.
    ///
    /// # Errors
    /// As [`Chart::draw`].
    pub fn draw_compact(&self) -> Result<Figure, Error> {
        let (figure, _) = self.draw_sized(COMPACT_SIZE, true, Legend::Below)?;
        Ok(figure)
    }

    /// Draws it over a picture, which is stretched to fill an area of about `size` between the axes.
    ///
    /// # Errors
    /// As [`Chart::draw`].
    pub fn draw_over(&self, picture: &Picture, size: (u32, u32)) -> Result<Figure, Error> {
        self.draw_labelled(picture, size, &[])
    }

    /// Each label stands at its offset from the area's top left corner.
    pub(crate) fn draw_labelled(
        &self,
        picture: &Picture,
        size: (u32, u32),
        labels: &[(&str, (i32, i32))],
    ) -> Result<Figure, Error> {
        let (mut figure, (xs, ys)) =
            self.draw_sized((size.0 + FRAME.0, size.1 + FRAME.1), false, Legend::Beside)?;
        let image = format!(
            "<image x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" preserveAspectRatio=\"none\" href=\"{}\"/>\n",
            xs.start,
            ys.start,
            xs.len(),
            ys.len(),
            picture.data_url()
        );
        // Just after the white background, so that it lies under the axes and the series.
        let tag_end = "/>\n";
        let background_end = figure.svg.find(tag_end).expect("a background") + tag_end.len();
        figure.svg.insert_str(background_end, &image);
        for (label, (x, y)) in labels {
            let text = format!(
                "<text x=\"{}\" y=\"{}\" text-anchor=\"middle\" font-family=\"{FONT}\" font-size=\"15\" stroke=\"#FFFFFF\" \
                 stroke-width=\"4\" stroke-linejoin=\"round\" paint-order=\"stroke\">{}</text>\n",
                xs.start + x,
                ys.start + y + 5,
                escaped(label)
            );
            let end = figure.svg.rfind("</svg>").expect("an end");
            figure.svg.insert_str(end, &text);
        }
        Ok(figure)
    }

    /// The series that have an entry in the legend.
    fn named_series(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| !series.name.is_empty())
    }

    /// The width and height that the legend needs.
    fn legend_size(&self) -> (u32, u32) {
        let letters = self
            .named_series()
            .map(|series| series.name.chars().count() as u32);
        let width = match letters.max() {
            Some(longest) => {
                LEGEND_SYMBOL_WIDTH + LEGEND_LETTER_WIDTH * longest.min(LEGEND_LETTERS)
            }
            None => 0,
        };
        let lines = self.named_series().count() as u32;
        (width, LEGEND_LINE as u32 * lines)
    }

    /// The figure, and the pixels that lie between its axes. The legend is added to `size`.
    fn draw_sized(
        &self,
        size: (u32, u32),
        with_grid: bool,
        legend: Legend,
    ) -> Result<(Figure, PixelRanges), Error> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            let registered =
                plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular());
            assert!(registered.is_ok(), "the built-in font is sound");
        });
        let extents = (self.x.extent()?, self.y.extent()?);
        let (legend_width, legend_height) = self.legend_size();
        let whole_size = match legend {
            Legend::Beside => (
                size.0 + legend_width,
                size.1.max(LEGEND_MARGINS + legend_height),
            ),
            Legend::Below => (size.0, size.1 + legend_height),
        };
        let mut svg = String::new();
        let inside = {
            let area = SVGBackend::with_string(&mut svg, whole_size).into_drawing_area();
            self.draw_on(&area, extents, size, with_grid, legend)
                .map_err(Error::from_display)?
        };
        let figure = Figure {
            svg,
            title: self.title.clone(),
            size: whole_size,
        };
        Ok((figure, inside))
    }

    fn draw_on(
        &self,
        area: &Area,
        (xs, ys): (Range<f64>, Range<f64>),
        size: (u32, u32),
        with_grid: bool,
        legend: Legend,
    ) -> Drawn<PixelRanges> {
        area.fill(&WHITE)?;
        let (plot_area, legend_left, legend_top) = match legend {
            Legend::Beside => (area.split_horizontally(size.0).0, size.0 as i32 + 6, 56),
            Legend::Below => (area.split_vertically(size.1).0, 70, size.1 as i32 + 6),
        };
        let mut plot = ChartBuilder::on(&plot_area)
            .caption(printable(&self.title), (FONT, 20))
            .margin(14)
            .x_label_area_size(46)
            .y_label_area_size(56)
            .build_cartesian_2d(xs.clone(), ys.clone())?;
        let mut mesh = plot.configure_mesh();
        if !with_grid {
            mesh.disable_mesh();
        }
        mesh.max_light_lines(0)
            .bold_line_style(RGBColor(232, 232, 232))
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 17))
            .x_desc(printable(&self.x.label))
            .y_desc(printable(&self.y.label))
            .x_labels(self.x.most_ticks().min(size.0 as usize / TICK_WIDTH))
            .y_labels(self.y.most_ticks().min(size.1 as usize / TICK_HEIGHT))
            .x_label_formatter(&|&position| self.x.tick(position))
            .y_label_formatter(&|&position| self.y.tick(position))
            .draw()?;
        for series in &self.series {
            let positions = series
                .points
                .iter()
                .map(|&(x, y)| (self.x.position(x), self.y.position(y)));
            let inside = positions
                .filter(|(x, y)| x.is_finite() && y.is_finite())
                .map(|(x, y)| (x.clamp(xs.start, xs.end), y.clamp(ys.start, ys.end)));
            let pixels = Vec::from_iter(inside.map(|point| plot.backend_coord(&point)));
            series.draw(area, pixels.clone(), &pixels)?;
        }
        for (series, line) in self.named_series().zip(0..) {
            let x = legend_left;
            let y = legend_top + LEGEND_LINE * line;
            series.draw(area, vec![(x, y), (x + 24, y)], &[(x + 12, y)])?;
            area.draw_text(
                &printable(&series.name),
                &(FONT, 16).into(),
                (x + 32, y - 6),
            )?;
        }
        area.present()?;
        Ok(plot.plotting_area().get_pixel_range())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(name: &str, range: Range<f64>) -> Chart {
        let series = vec![Series::line(
            name,
            0,
            vec![(0.0, 0.0), (f64::NAN, 1.0), (1e300, 1.0)],
        )];
        Chart {
            title: name.into(),
            x: Axis::new(name, range),
            y: Axis::new("y", 0.0..1.0),
            series,
        }
    }

    #[test]
    fn names_stay_text_and_are_drawn_without_system_fonts() {
        let figure = chart("<script>&\u{0}", 0.0..1.0).draw().unwrap();
        assert!(
            !figure.svg().contains("<script")
                && figure.svg().matches("&lt;script&gt;&amp;").count() == 3
        );
        assert_ne!(
            figure.png().unwrap(),
            chart("<SCRIPT>&\u{0}", 0.0..1.0)
                .draw()
                .unwrap()
                .png()
                .unwrap()
        );
    }

    #[test]
    fn an_impossible_axis_is_an_error() {
        for range in [1.0..1.0, 1.0..0.0, 0.0..f64::NAN, 0.0..f64::INFINITY] {
            assert!(chart("x", range).draw().is_err());
        }
    }
}
