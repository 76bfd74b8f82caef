//! Each finding in one line.

use std::fmt::{self, Display, Formatter};

use ip_data::quoted;

use super::report::{Change, ColumnDrift, NoveltyDrift, Part, PredictionDrift, Shift};

/// A percentage with as few decimals as tell it from none and from all.
fn percent(share: f64) -> String {
    let decimals = match 100.0 * share.min(1.0 - share) {
        distance if distance <= 0.0 || distance >= 2.0 => 0,
        distance if distance >= 0.1 => 1,
        distance => (-distance.log10()).ceil() as usize,
    };
    format!("{:.decimals$}%", 100.0 * share)
}

/// A number in full, unless that would be a long row of zeros.
fn number<T: Copy + Display + fmt::LowerExp + Into<f64>>(value: T) -> String {
    let size = value.into().abs();
    if size == 0.0 || (1e-6..1e15).contains(&size) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

fn two_digits(value: f64) -> String {
    number(format!("{value:.1e}").parse().unwrap_or(value))
}

impl Display for Shift {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} -> {}",
            percent(self.before),
            percent(self.after)
        )
    }
}

impl Display for Part {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::Category(name) => formatter.write_str(&quoted(name)),
            Self::RareCategories => formatter.write_str("rare categories"),
            Self::Value(value) => write!(formatter, "the value {}", number(*value)),
            Self::OtherValues => formatter.write_str("new or rare values"),
            Self::Range { above, up_to } => match (above.map(number), up_to.map(number)) {
                (Some(low), Some(high)) => write!(formatter, "values from {low} to {high}"),
                (Some(low), None) => write!(formatter, "values above {low}"),
                (None, Some(high)) => write!(formatter, "values up to {high}"),
                (None, None) => formatter.write_str("all values"),
            },
        }
    }
}

impl Display for Change {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let phrase = match self {
            Self::Absent => "absent from the data".into(),
            Self::Empty => "missing in every row".into(),
            Self::Missing(share) => format!("missing {share}"),
            Self::Text { share, example } => format!(
                "text instead of numbers in {} of rows, such as {}",
                percent(*share),
                quoted(example)
            ),
            Self::Numbers => "numbers instead of categories".into(),
            Self::NewCategories { share, example } => {
                format!("new categories {share}, such as {}", quoted(example))
            }
            Self::Scale { factor } if *factor < 1.0 => {
                format!("about {} times smaller", two_digits(factor.recip()))
            }
            Self::Scale { factor } => format!("about {} times larger", two_digits(*factor)),
            Self::Fractions(share) => format!("fractions instead of whole numbers {share}"),
            Self::Distribution {
                part,
                share,
                among_nonzero,
            } => {
                let among = if *among_nonzero {
                    " of those other than 0"
                } else {
                    ""
                };
                format!("{part}: {share}{among}")
            }
        };
        formatter.write_str(&phrase)
    }
}

/// The phrases on one line, or that there are none.
fn listed(phrases: impl Iterator<Item = String>) -> String {
    let list = phrases.reduce(|list, phrase| format!("{list}; {phrase}"));
    list.unwrap_or_else(|| "no drift".into())
}

impl Display for ColumnDrift {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let changes = listed(self.changes.iter().map(Change::to_string));
        write!(formatter, "{}: {changes}", quoted(&self.column))?;
        match self.psi {
            Some(psi) => write!(formatter, " (PSI {psi:.2})"),
            None => Ok(()),
        }
    }
}

impl Display for PredictionDrift {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let class = self.probability_of.as_deref();
        let class = class.map_or_else(|| "the likeliest class".into(), quoted);
        let classes = self.class_change.iter().map(|change| match change {
            Change::Distribution {
                part: Part::Range { .. },
                ..
            } => format!("means {change}"),
            _ => format!("class {change}"),
        });
        let probabilities = self.probability_change.iter();
        let probabilities = probabilities.map(|change| format!("probability of {class}, {change}"));
        let changes = listed(classes.chain(probabilities));
        write!(formatter, "Predictions: {changes} (PSI {:.2})", self.psi)
    }
}

impl Display for NoveltyDrift {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        write!(formatter, "Novel rows: {}", percent(self.share))?;
        match self.expected.map(percent) {
            Some(expected) if self.drifted => {
                write!(formatter, ", far above the expected {expected}")
            }
            Some(expected) => write!(formatter, ", no drift from the expected {expected}"),
            None => Ok(()),
        }
    }
}
