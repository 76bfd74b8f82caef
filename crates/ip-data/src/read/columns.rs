//! The names of a file's columns, and which of them to read.

use std::collections::HashMap;

use super::cells::missing::Missing;
use super::{
    Format, Known, Note, Problem, Roles, Wanted, is_named_as_identifier, quoted, some_of, spelling,
};
use crate::SideRole;

pub(super) const MOST_COLUMNS: usize = 1_000_000;

/// What a file says of its columns.
pub(super) struct Heading {
    /// Empty for a column that the header does not name.
    pub names: Vec<String>,
    /// Whether there is no header, so that the names are positions.
    pub positional: bool,
    /// Whether the last column holds labels that came apart from the others.
    pub own_labels: bool,
}

/// What a column is called in a file without a header.
pub(super) fn positional(index: usize) -> String {
    format!("column {}", index + 1)
}

pub(super) fn position_of(name: &str) -> Option<usize> {
    name.strip_prefix("column ")?
        .parse::<usize>()
        .ok()?
        .checked_sub(1)
}

impl Heading {
    pub fn without_names(width: usize) -> Self {
        Self {
            names: (0..width).map(positional).collect(),
            positional: true,
            own_labels: false,
        }
    }
}

/// What a feature is to be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Undecided,
    Numbers,
    Categories,
    /// Read as their natural logarithms, so that the tiniest survive.
    Probabilities,
    /// No feature, but read as exact text for [`Selection::sides`].
    Side,
    /// The same for an identifier that the user left out. Nothing in it is an error.
    IgnoredIdentifier,
}

#[derive(Default)]
pub(super) struct Selection {
    pub names: Vec<String>,
    /// Each feature's place in the file.
    pub features: Vec<(usize, Kind)>,
    /// The roles of the columns that are read beside the features, by their places in the file.
    pub sides: Vec<(usize, SideRole)>,
    pub label: Option<usize>,
    pub positions: Option<usize>,
    pub missing: Missing,
}

/// The columns of each spelling.
pub(super) struct Index<'a>(&'a [String], HashMap<String, Vec<usize>>);

impl<'a> Index<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut places: HashMap<String, Vec<usize>> = HashMap::new();
        names
            .iter()
            .enumerate()
            .for_each(|(place, name)| places.entry(spelling(name)).or_default().push(place));
        Self(names, places)
    }

    /// Letter case counts only where it tells columns apart.
    pub fn find(&self, name: &str) -> Result<Option<usize>, Problem> {
        let alike = self
            .1
            .get(&spelling(name.trim()))
            .map_or(&[][..], Vec::as_slice);
        match (
            alike,
            &Vec::from_iter(alike.iter().filter(|&&place| self.0[place] == name))[..],
        ) {
            ([], _) => Ok(None),
            ([place], _) | (_, &[place]) => Ok(Some(*place)),
            ([first, second, ..], _) => Err(format!(
                "columns {} and {} are both called {}; rename one",
                first + 1,
                second + 1,
                quoted(name)
            )),
        }
    }

    pub fn find_or_count(&self, name: &str, option: &str) -> Result<usize, Problem> {
        let absent = || {
            format!(
                "there is no column {}; give {option} a position from 1, `last`, or one of {}",
                quoted(name),
                self.all()
            )
        };
        self.find(name)?
            .or(counted(name, self.0.len()))
            .ok_or_else(absent)
    }

    pub fn all(&self) -> String {
        some_of(self.0.iter().map(|name| quoted(name)), 8)
    }
}

/// The column that a position or `last` stands for.
pub(super) fn counted(given: &str, width: usize) -> Option<usize> {
    let position = if given.eq_ignore_ascii_case("last") {
        width
    } else {
        given.parse().ok()?
    };
    (1..=width).contains(&position).then(|| position - 1)
}

impl Selection {
    pub fn new(
        heading: &Heading,
        wanted: Wanted,
        format: &Format,
        note: &mut Note,
    ) -> Result<Self, Problem> {
        let chosen = match wanted {
            Wanted::All(roles) => for_training(heading, roles, note)?,
            Wanted::Known(known) => for_model(heading, known)?,
        };
        let positions = heading
            .positional
            .then_some(heading.names.len() - usize::from(heading.own_labels));
        Ok(Self {
            names: heading.names.clone(),
            positions,
            missing: wanted.missing(format),
            ..chosen
        })
    }

    /// A column of the file, for a message.
    pub fn describe(&self, column: usize) -> String {
        match &self.names[column] {
            name if name.is_empty() || *name == positional(column) => positional(column),
            name => format!("{} ({})", positional(column), quoted(name)),
        }
    }
}

fn for_training(heading: &Heading, roles: &Roles, note: &mut Note) -> Result<Selection, Problem> {
    let names = &heading.names;
    let index = Index::new(names);
    let label = match roles.label.as_deref() {
        Some(label) if heading.own_labels && !["y", "label"].contains(&label) => {
            return Err("the array has its own labels; leave out --label".into());
        }
        _ if heading.own_labels => Some(names.len() - 1),
        None if roles.label_optional => index.find("label")?,
        label => Some(index.find_or_count(label.unwrap_or("label"), "--label")?),
    };
    let mut kinds = vec![Some(Kind::Undecided); names.len()];
    for column in &roles.numeric {
        kinds[index.find_or_count(column, "--numeric")?] = Some(Kind::Numbers);
    }
    for column in &roles.categorical {
        kinds[index.find_or_count(column, "--categorical")?] = Some(Kind::Categories);
    }
    for column in &roles.ignore {
        let place = index.find_or_count(column, "--ignore")?;
        kinds[place] = is_named_as_identifier(&names[place]).then_some(Kind::IgnoredIdentifier);
    }
    let sides = side_roles(&index, roles, label)?;
    for &(place, _) in &sides {
        kinds[place] = Some(Kind::Side);
    }

    let mut features = Vec::new();
    let mut unnamed = Vec::new();
    for (place, kind) in kinds
        .into_iter()
        .enumerate()
        .filter(|&(place, _)| Some(place) != label)
    {
        match kind {
            None => {}
            Some(kind @ (Kind::Side | Kind::IgnoredIdentifier)) => features.push((place, kind)),
            Some(_) if names[place].is_empty() => unnamed.push(positional(place)),
            Some(kind) => {
                // A model finds its columns by name, so a feature must not share one.
                index.find(&names[place])?;
                features.push((place, kind));
            }
        }
    }
    if !unnamed.is_empty() {
        note(format!(
            "Left out for having no name: {}.",
            some_of(unnamed, 8)
        ));
    }
    Ok(Selection {
        features,
        sides,
        label,
        ..Selection::default()
    })
}

fn side_roles(
    index: &Index,
    roles: &Roles,
    label: Option<usize>,
) -> Result<Vec<(usize, SideRole)>, Problem> {
    let groups = roles
        .groups
        .iter()
        .map(|column| (column, "--group", SideRole::Group));
    let time = roles
        .time
        .iter()
        .map(|column| (column, "--time", SideRole::Time));
    let mut sides = Vec::new();
    for (column, option, role) in groups.chain(time) {
        let place = index.find_or_count(column, option)?;
        if Some(place) == label {
            return Err(format!(
                "{} is the label; give {option} another column",
                quoted(column)
            ));
        }
        if !sides.contains(&(place, role)) {
            sides.push((place, role));
        }
    }
    Ok(sides)
}

fn for_model(heading: &Heading, known: &Known) -> Result<Selection, Problem> {
    if known.images {
        return Err("the model takes images, not a table".into());
    }
    let index = Index::new(&heading.names);
    let width = heading.names.len() - usize::from(heading.own_labels);
    // Without names, only the width can show that the label is absent and the later columns moved up.
    let gap = match (
        known.positions.filter(|_| heading.positional),
        position_of(&known.label),
    ) {
        (Some(trained), Some(label)) if width + 1 == trained => Some(label),
        (Some(trained), label) if width != trained => {
            let or_less = if label.is_some() {
                ", or one fewer without the label"
            } else {
                ""
            };
            return Err(format!(
                "the model's columns go by position, so there must be {trained}{or_less}, but there are {width}"
            ));
        }
        _ => None,
    };
    let find = |name: &str| match (position_of(name), gap) {
        (Some(place), Some(gap)) => Ok((place != gap)
            .then(|| place - usize::from(place > gap))
            .filter(|&place| place < width)),
        (Some(place), None) if heading.names.get(place).is_some_and(String::is_empty) => {
            Ok(Some(place))
        }
        _ => index.find(name),
    };
    let label = if heading.own_labels {
        Some(width)
    } else {
        find(&known.label)?
    };
    let mut features = Vec::new();
    let mut absent = Vec::new();
    for (name, categorical) in &known.columns {
        match find(name)? {
            Some(place) => features.push((
                place,
                if *categorical {
                    Kind::Categories
                } else {
                    Kind::Numbers
                },
            )),
            None => absent.push(name),
        }
    }
    absent.extend((known.labelled && label.is_none()).then_some(&known.label));
    if !absent.is_empty() {
        return Err(format!(
            "the model needs {}, but the columns are {}",
            some_of(absent.iter().map(|name| quoted(name)), 8),
            index.all()
        ));
    }
    let mut places = Vec::from_iter(features.iter().map(|&(place, _)| place).chain(label));
    places.sort_unstable();
    match places.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(format!(
            "the model has two columns spelt like {}, and needs both",
            quoted(&heading.names[pair[0]])
        )),
        None => Ok(Selection {
            features,
            label,
            ..Selection::default()
        }),
    }
}
