//! What the caller asks of the data: which columns, and how their cells are to be taken.

use std::collections::{BTreeMap, BTreeSet};

use crate::cells::amounts::DecimalMark;
use crate::cells::dates::DateOrder;
use crate::cells::missing::Missing;
use crate::date_parts::{DateColumn, DatePart};
use crate::pixel_scale::PixelScale;

/// How to take cells. The default suits nearly all data.
#[derive(Debug, Clone, Default)]
pub struct CellRules {
    /// Whether a cell that is no number, in a column of numbers, is missing instead of an error.
    pub bad_cells_missing: bool,
    /// The spellings of a missing value, beside the empty cell. Unset, they are a fitted model's,
    /// or else the usual ones.
    pub missing: Option<Vec<String>>,
    /// The decimal mark of columns whose own cells leave it in doubt, as `1,200` does.
    pub decimal_mark: Option<DecimalMark>,
    /// The order of day and month in columns whose own cells leave it in doubt, as `01/02/2026` does.
    pub date_order: Option<DateOrder>,
}

/// What a label holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// Classes, whatever they look like.
    Classes,
    /// Numbers, for regression.
    Amounts,
}

/// The parts that columns play in training. A column is given by its name in any letter case, by
/// its position from 1, or as `last`.
#[derive(Debug, Clone, Default)]
pub struct Roles {
    /// The label. Unset, it is the column called `label`.
    pub label: Option<String>,
    /// What the label holds. Unset, it holds amounts if it has many different numbers.
    pub task: Option<Task>,
    /// Whether the data may have no label, if none was given.
    pub label_optional: bool,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to keep as numbers, whatever they look like.
    pub numeric: Vec<String>,
    /// Columns to keep as categories, exactly as they are spelt.
    pub categorical: Vec<String>,
    /// Columns to read as free text, whatever they look like.
    pub text: Vec<String>,
    /// Columns that say whom a row is about. They are no features, their text is kept, and rows
    /// that share a value are held out together. A model stores those of the rows that it remembers.
    pub ids: Vec<String>,
    /// Columns whose equal values mark rows that belong together. They are no features.
    pub groups: Vec<String>,
    /// The column of dates or numbers that orders the rows. Its position in time is no feature.
    /// Its other [parts](DatePart) are, unless it is also in `ignore`.
    pub time: Option<String>,
    /// The column that says how much each row counts. It is no feature. Rows of weight 0 are left
    /// out, and the others' labels get the weights, rescaled to a mean of 1.
    pub weight: Option<String>,
}

/// The columns of a fitted model.
#[derive(Debug, Clone, Default)]
pub struct Known {
    /// Each feature's name, and whether it holds categories. The table gets them in this order.
    pub columns: Vec<(String, bool)>,
    /// The names of its text columns, in their order. One may also be among `columns`.
    pub texts: Vec<String>,
    /// The columns of dates that it reads.
    pub dates: Vec<DateColumn>,
    /// What it derives from those. The table gets them after `columns`, in this order.
    pub date_parts: Vec<DatePart>,
    /// Whether a file may lack some of them. Its table then lacks them too.
    pub columns_optional: bool,
    /// The places of the columns of numbers that held only 0 and 1. They also take no and yes.
    pub zero_or_one: BTreeSet<usize>,
    /// As in [`Table::decimal_marks`](crate::Table::decimal_marks).
    pub decimal_marks: BTreeMap<usize, DecimalMark>,
    /// As in [`Table::missing`](crate::Table::missing).
    pub missing: Option<Vec<String>>,
    /// As in [`Table::positions`](crate::Table::positions).
    pub positions: Option<usize>,
    /// Whether the model takes images.
    pub images: bool,
    /// The scale of the model's training images. Unset, the images' own values decide.
    pub pixel_scale: Option<PixelScale>,
    /// The label's name.
    pub label: String,
    /// Whether the label holds amounts.
    pub amounts: bool,
    /// Whether the label must be there. A table's rows that lack it are then left out.
    pub labelled: bool,
    /// The names of the model's identifiers. The table gets the text of those that the data has.
    pub identifiers: Vec<String>,
    /// Further columns whose text the table gets, given as in [`Roles`]. The data must have them.
    /// They may be features too.
    pub ids: Vec<String>,
    /// As [`Roles::weight`], but it may also be a feature. Each batch is rescaled on its own.
    pub weight: Option<String>,
    /// Whether the data may lack that column.
    pub weight_optional: bool,
}

impl Known {
    /// The names of the columns that the features are read from, each once.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &String> {
        let columns = self.columns.iter().map(|(name, _)| name);
        let is_text_only = |name: &&String| self.columns.iter().all(|(other, _)| other != *name);
        let dates = self.dates.iter().map(|date| &date.name);
        columns
            .chain(self.texts.iter().filter(is_text_only))
            .chain(dates)
    }
}

/// Which columns to read.
#[derive(Debug, Clone, Copy)]
pub enum Wanted<'a> {
    /// For training: the label, and every other column that can be learnt from.
    All(&'a Roles),
    /// For a fitted model: its columns, and its label if the data has it.
    Known(&'a Known),
}

impl<'a> Wanted<'a> {
    /// The fitted model's columns, unless the data is for training.
    pub(crate) fn known(self) -> Option<&'a Known> {
        match self {
            Self::All(_) => None,
            Self::Known(known) => Some(known),
        }
    }

    pub(crate) fn is_training(self) -> bool {
        self.known().is_none()
    }

    pub(crate) fn needs_labels(self) -> bool {
        self.known().is_none_or(|known| known.labelled)
    }

    /// The columns that the user named as identifiers.
    pub(crate) fn ids(self) -> &'a [String] {
        match self {
            Self::All(roles) => &roles.ids,
            Self::Known(known) => &known.ids,
        }
    }

    /// Whether the data must have a column of weights.
    pub(crate) fn needs_weights(self) -> bool {
        match self {
            Self::All(roles) => roles.weight.is_some(),
            Self::Known(known) => known.weight.is_some() && !known.weight_optional,
        }
    }

    /// The spellings of a missing value: those that are `given`, or else a fitted model's.
    pub(crate) fn missing(self, given: Option<&Vec<String>>) -> Missing {
        let stored = self.known().and_then(|known| known.missing.as_ref());
        Missing::new(given.or(stored).cloned())
    }
}
