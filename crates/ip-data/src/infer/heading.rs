//! The names of a source's columns, and how one is found among them.

use std::collections::HashMap;

use crate::cells::spelling::spelling;
use crate::message::place::positional;
use crate::message::problem::Problem;
use crate::message::quote::{MOST_NAMES, quoted, some_names};
use crate::message::wording::Setting;

pub(crate) const MOST_COLUMNS: usize = 1_000_000;

/// What a source says of its columns.
pub(crate) struct Heading {
    /// Empty for a column that the header does not name.
    pub names: Vec<String>,
    /// Whether there is no header, so that the names are positions.
    pub positional: bool,
    /// Whether the last column holds labels that came apart from the others.
    pub own_labels: bool,
    /// The columns that [start like codes](super::identifiers::starts_like_codes), in rising order.
    pub codes: Vec<usize>,
    /// The columns whose type says that they hold categories, in rising order.
    pub categorical: Vec<usize>,
    /// The columns of nested or binary values, in rising order.
    pub unreadable: Vec<usize>,
    /// The columns whose type fits a signed integer of 64 bits, in rising order.
    pub integers: Vec<usize>,
}

impl Heading {
    pub fn with_names(names: Vec<String>) -> Self {
        Self {
            names,
            positional: false,
            own_labels: false,
            codes: Vec::new(),
            categorical: Vec::new(),
            unreadable: Vec::new(),
            integers: Vec::new(),
        }
    }

    pub fn is_readable(&self, place: usize) -> bool {
        self.unreadable.binary_search(&place).is_err()
    }

    pub fn without_names(width: usize) -> Self {
        Self {
            positional: true,
            ..Self::with_names((0..width).map(positional).collect())
        }
    }
}

/// Finds columns by name.
pub(crate) struct Index<'a> {
    names: &'a [String],
    by_spelling: HashMap<String, Vec<usize>>,
}

impl<'a> Index<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut by_spelling: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, name) in names.iter().enumerate() {
            by_spelling.entry(spelling(name)).or_default().push(place);
        }
        Self { names, by_spelling }
    }

    /// Letter case counts only where it tells columns apart.
    pub fn find(&self, name: &str) -> Result<Option<usize>, Problem> {
        let Some(alike) = self.by_spelling.get(&spelling(name.trim())) else {
            return Ok(None);
        };
        if let [only] = alike[..] {
            return Ok(Some(only));
        }
        let exact = Vec::from_iter(alike.iter().filter(|&&place| self.names[place] == name));
        if let [&only] = exact[..] {
            return Ok(Some(only));
        }
        Err(format!(
            "columns {} and {} are both called {}; rename one",
            alike[0] + 1,
            alike[1] + 1,
            quoted(name)
        )
        .into())
    }

    /// The column that was given for a `role`, by its name, by its position or as `last`.
    pub fn resolve(&self, given: &str, role: Setting<'static>) -> Result<usize, Problem> {
        let place = self.find(given)?.or(counted(given, self.names.len()));
        place.ok_or_else(|| Problem::NoSuchColumn {
            name: given.into(),
            role,
            columns: self.names.into(),
        })
    }

    /// The first few names, for a message.
    pub fn listed(&self) -> String {
        some_names(self.names, MOST_NAMES)
    }
}

/// The column that a position or `last` stands for.
pub(crate) fn counted(given: &str, width: usize) -> Option<usize> {
    let position = if given.eq_ignore_ascii_case("last") {
        width
    } else {
        given.parse().ok()?
    };
    (1..=width).contains(&position).then(|| position - 1)
}
