//! The names of a file's columns, and which of them to read.

use std::collections::HashMap;

use csv::StringRecord;

use super::Wanted;
use super::cells::looks_numeric;

const MOST_COLUMNS: usize = 1_000_000;

pub(super) struct Header {
    /// Whether the first row holds the names, or is data.
    pub is_present: bool,
    /// Empty for a column that the header does not name.
    pub names: Vec<String>,
    pub features: Vec<usize>,
    pub label: Option<usize>,
}

/// What a column is called in a file without a header.
fn positional(index: usize) -> String {
    format!("column {}", index + 1)
}

/// Up to eight names, for a message.
fn some_of<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names = Vec::from_iter(
        names.map(|name| format!("`{}`", name.chars().take(40).collect::<String>().escape_debug())),
    );
    let more = if names.len() > 8 { format!(" and {} more", names.len() - 8) } else { String::new() };
    names[..names.len().min(8)].join(", ") + &more
}

/// The columns of each name, in lower case.
struct Index<'a>(&'a [String], HashMap<String, Vec<usize>>);

impl<'a> Index<'a> {
    fn new(names: &'a [String]) -> Self {
        let mut places: HashMap<String, Vec<usize>> = HashMap::new();
        names
            .iter()
            .enumerate()
            .for_each(|(place, name)| places.entry(name.to_lowercase()).or_default().push(place));
        Self(names, places)
    }

    /// Letter case counts only where it tells columns apart.
    fn find(&self, name: &str) -> Result<Option<usize>, String> {
        let alike = self.1.get(&name.trim().to_lowercase()).map_or(&[][..], Vec::as_slice);
        match (alike, &Vec::from_iter(alike.iter().filter(|&&place| self.0[place] == name))[..]) {
            ([], _) => Ok(None),
            ([place], _) | (_, &[place]) => Ok(Some(*place)),
            ([first, second, ..], _) => Err(format!(
                "columns {} and {} are both called `{}`; rename one",
                first + 1,
                second + 1,
                name.escape_debug()
            )),
        }
    }

    fn find_or_count(&self, name: &str, option: &str) -> Result<usize, String> {
        let by_position = name
            .parse()
            .ok()
            .filter(|position| (1..=self.0.len()).contains(position))
            .map(|position| position - 1);
        let absent = || {
            format!(
                "there is no column `{name}`; give {option} a position from 1, or one of {}",
                some_of(self.0.iter())
            )
        };
        self.find(name)?.or(by_position).ok_or_else(absent)
    }
}

impl Header {
    pub fn new(
        first_row: &StringRecord,
        wanted: Wanted,
        note: &mut dyn FnMut(String),
    ) -> Result<Self, String> {
        if first_row.len() > MOST_COLUMNS {
            return Err(format!("the table has over {MOST_COLUMNS} columns"));
        }
        let mut names = Vec::from_iter(first_row.iter().map(|cell| cell.trim().to_owned()));
        let is_present = match wanted {
            // Text is a name, unless it lies in a column that was pointed out by position.
            Wanted::All { label, ignore } => {
                let pointed_out = |place: usize| {
                    ignore
                        .iter()
                        .map(String::as_str)
                        .chain([label])
                        .any(|given| given.parse() == Ok(place + 1))
                };
                label.parse::<usize>().is_err()
                    || names
                        .iter()
                        .enumerate()
                        .any(|(place, cell)| !looks_numeric(cell) && !pointed_out(place))
            }
            Wanted::Known { columns, label, .. } => {
                !columns.iter().map(String::as_str).chain([label]).all(|name| {
                    name.strip_prefix("column ").is_some_and(|number| number.parse::<usize>().is_ok())
                        && !names.iter().any(|cell| cell == name)
                })
            }
        };
        if !is_present {
            note("The first row is data, so columns go by position.".into());
            names = (0..names.len()).map(positional).collect();
        }
        let index = Index::new(&names);
        let (features, label) = match wanted {
            Wanted::All { label, ignore } => {
                let label = index.find_or_count(label, "--label")?;
                let ignored = ignore
                    .iter()
                    .map(|name| index.find_or_count(name, "--ignore"))
                    .collect::<Result<Vec<_>, _>>()?;
                let others = (0..names.len()).filter(|place| *place != label && !ignored.contains(place));
                let (unnamed, features): (Vec<usize>, Vec<usize>) =
                    others.partition(|&place| names[place].is_empty());
                unnamed
                    .iter()
                    .for_each(|place| note(format!("Left out column {}, which has no name.", place + 1)));
                features.iter().try_for_each(|&place| index.find(&names[place]).map(drop))?;
                (features, Some(label))
            }
            Wanted::Known { columns, label, labelled } => {
                let places = columns.iter().map(String::as_str).chain([label]).map(|name| index.find(name));
                let mut places = places.collect::<Result<Vec<_>, _>>()?;
                let (found_label, label) = (places.pop().flatten(), label.to_owned());
                let absent =
                    columns.iter().zip(&places).filter(|(_, place)| place.is_none()).map(|(name, _)| name);
                let absent = some_of(absent.chain((labelled && found_label.is_none()).then_some(&label)));
                if !absent.is_empty() {
                    return Err(format!(
                        "the model needs {absent}, but the columns are {}",
                        some_of(names.iter())
                    ));
                }
                (places.into_iter().flatten().collect(), found_label)
            }
        };
        Ok(Self { is_present, names, features, label })
    }
}
