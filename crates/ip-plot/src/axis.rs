use std::ops::Range;

use crate::Error;

/// [`Axis::around`] leaves out one value in this many at each end.
const OUTLIER_ONE_IN: usize = 200;

/// [`Axis::around`] adds this share of the range at each end.
const MARGIN: f64 = 0.06;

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

impl Axis {
    /// A linear axis.
    pub fn new(label: &str, range: Range<f64>) -> Self {
        Self {
            label: label.into(),
            range,
            logarithmic: false,
        }
    }

    /// A linear axis that shows all but the farthest half percent of `values` at each end.
    pub fn around(label: &str, values: impl IntoIterator<Item = f32>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let mut values = Vec::from_iter(finite.map(f64::from));
        if values.is_empty() {
            return Self::new(label, -1.0..1.0);
        }
        values.sort_by(f64::total_cmp);
        let outliers = values.len() / OUTLIER_ONE_IN;
        let low = values[outliers];
        let high = values[values.len() - 1 - outliers];
        let margin = if high > low {
            MARGIN * (high - low)
        } else {
            1.0 + 0.1 * low.abs()
        };
        Self::new(label, low - margin..high + margin)
    }

    /// The middles of `count` equal parts of a linear axis.
    pub fn steps(&self, count: usize) -> Vec<f32> {
        let length = (self.range.end - self.range.start) / count as f64;
        (0..count)
            .map(|step| (self.range.start + (step as f64 + 0.5) * length) as f32)
            .collect()
    }

    pub(crate) fn position(&self, value: f64) -> f64 {
        if self.logarithmic {
            value.log10()
        } else {
            value
        }
    }

    pub(crate) fn extent(&self) -> Result<Range<f64>, Error> {
        let extent = self.position(self.range.start)..self.position(self.range.end);
        match extent.end - extent.start {
            length if length.is_normal() && length > 0.0 => Ok(extent),
            _ => Err(Error(format!(
                "the axis `{}` has the range {:?}",
                self.label, self.range
            ))),
        }
    }

    pub(crate) fn tick(&self, position: f64) -> String {
        // Ticks are sums of steps, so the one at 0 may be a rounding error.
        let is_zero = position.abs() < 1e-9 * (self.range.end - self.range.start);
        let value = if self.logarithmic {
            10f64.powf(position)
        } else if is_zero {
            0.0
        } else {
            position
        };
        let decimals = if self.logarithmic { 2 } else { 9 };
        let rounded = |it: f64| format!("{it:.decimals$e}").parse().unwrap_or(it);
        if self.logarithmic || is_zero {
            return rounded(value).to_string();
        }
        // Long numbers would run into the axis's label and into each other.
        let (unit, suffix) = match self.range.start.abs().max(self.range.end.abs()) {
            ..1e-3 | 1e12.. => return format!("{:e}", rounded(value)),
            ..1e4 => (1.0, ""),
            ..1e6 => (1e3, "k"),
            ..1e9 => (1e6, "M"),
            _ => (1e9, "G"),
        };
        format!("{}{suffix}", rounded(value / unit))
    }

    pub(crate) fn most_ticks(&self) -> usize {
        if self.logarithmic {
            (self.range.end / self.range.start).log10().clamp(2.0, 8.0) as usize + 1
        } else {
            11
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round() {
        let axis = Axis::new("x", -2.0..0.0);
        assert_eq!([axis.tick(-2.2e-16), axis.tick(-0.1 - 0.2)], ["0", "-0.3"]);
        let ticks = [(6e5, 2.5e5), (3e6, 5e5), (2e-5, 1e-5)];
        let ticks = ticks.map(|(end, at)| Axis::new("x", 0.0..end).tick(at));
        assert_eq!(ticks, ["250k", "0.5M", "1e-5"]);
    }
}
