//! Which of a source's columns to read, and as what.

mod for_model;

use super::column_names::{is_frame_index, is_named_as_identifier};
use super::heading::{Heading, Index};
use super::identifiers::{CopiedColumn, Purpose};
use super::wanted::{CellRules, Roles, Wanted};
use crate::cells::missing::Missing;
use crate::message::note::{Note, OnNote};
use crate::message::place::{ColumnPlace, positional};
use crate::message::problem::Problem;
use crate::message::quote::quoted;
use crate::message::reason::Reason;
use crate::message::wording::Setting;
use crate::table::SideRole;
use for_model::for_model;

/// What a feature is to be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Undecided,
    Numbers,
    Categories,
    /// Free text, for [`Table::text_columns`](crate::Table::text_columns).
    Text,
    /// Dates that a fitted model derives features from.
    Dates,
    /// Read as their natural logarithms, so that the tiniest survive.
    Probabilities,
    /// No feature, but read as exact text for [`Selection::sides`].
    Side,
    /// No feature, but read as numbers for [`Selection::weights`].
    Weights,
    /// An identifier that the user left out, read as exact text. Nothing in it is an error.
    IgnoredIdentifier,
}

/// A column that is read, other than the label.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Feature {
    /// Its index among the source's columns.
    pub place: usize,
    pub kind: Kind,
}

/// The columns that are to be read from a source.
#[derive(Default)]
pub(crate) struct Selection {
    /// The name of every column of the source.
    pub names: Vec<String>,
    pub features: Vec<Feature>,
    /// The place and the role of each column that tells how rows are related.
    pub sides: Vec<(usize, SideRole)>,
    /// The columns whose text is copied, whatever else they are read as.
    pub copies: Vec<CopiedColumn>,
    /// For each of a fitted model's text columns, the feature that holds it.
    pub texts: Vec<usize>,
    /// The place of the column of times, if it may give features too.
    pub featured_time: Option<usize>,
    /// Whether the label holds amounts. They can follow a trend, so even the column of times then
    /// gives its position.
    pub has_amounts: bool,
    /// The label's place.
    pub label: Option<usize>,
    /// Which of the features holds the rows' weights.
    pub weights: Option<usize>,
    /// The number of columns, if they have no names.
    pub positions: Option<usize>,
    pub missing: Missing,
    /// As in [`Heading::categorical`].
    pub categorical: Vec<usize>,
    /// As in [`Heading::integers`].
    pub integers: Vec<usize>,
}

impl Selection {
    pub fn new(
        heading: &Heading,
        wanted: Wanted,
        rules: &CellRules,
        note: &mut OnNote,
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
            categorical: heading.categorical.clone(),
            integers: heading.integers.clone(),
            missing: wanted.missing(rules.missing.as_ref()),
            ..chosen
        })
    }

    /// The place of each column that is read. One may come twice.
    #[cfg(feature = "arrow")]
    pub fn places(&self) -> impl Iterator<Item = usize> {
        let features = self.features.iter().map(|feature| feature.place);
        let copies = self.copies.iter().map(|copy| copy.place);
        features.chain(copies).chain(self.label)
    }

    /// How a feature's cells are read. The source's type counts where the user has given none.
    pub fn kind_of_cells(&self, feature: usize) -> Kind {
        let Feature { place, kind } = self.features[feature];
        if kind == Kind::Undecided && self.categorical.binary_search(&place).is_ok() {
            Kind::Categories
        } else {
            kind
        }
    }

    /// Also reads a column of weights, if there is one: as it was given, and its place.
    fn with_weights(mut self, column: Option<(&String, usize)>) -> Result<Self, Problem> {
        let Some((given, place)) = column else {
            return Ok(self);
        };
        if self.label.is_none() {
            return Err("rows can have weights only if they have labels".into());
        }
        if self.label == Some(place) {
            return Err(Problem::ColumnIsLabel {
                name: given.clone(),
                role: Setting::Weight,
            });
        }
        let feature = self
            .features
            .iter()
            .position(|feature| feature.place == place);
        self.weights = Some(feature.unwrap_or(self.features.len()));
        match feature.map(|feature| self.features[feature].kind) {
            None => self.features.push(Feature {
                place,
                kind: Kind::Weights,
            }),
            Some(Kind::Numbers) => {}
            Some(_) => {
                let name = quoted(given);
                let problem = format!("{name} holds categories, groups or times, not weights");
                return Err(problem.into());
            }
        }
        Ok(self)
    }

    /// Also copies a column's text, under `name` or its own. It is copied only once.
    fn copy(&mut self, heading: &Heading, place: usize, name: Option<&str>, purpose: Purpose) {
        match self.copies.iter_mut().find(|copy| copy.place == place) {
            Some(copy) if purpose == Purpose::Declared => copy.purpose = purpose,
            Some(_) => {}
            None => self.copies.push(CopiedColumn {
                place,
                name: name.map_or_else(|| name_at(&heading.names, place), String::from),
                purpose,
            }),
        }
    }

    /// The source's column at this place, for a message.
    pub fn describe(&self, place: usize) -> ColumnPlace {
        ColumnPlace {
            index: place,
            name: self.names[place].clone(),
        }
    }

    /// The name of the source's column at this place. Without one, it goes by its position.
    pub fn name(&self, place: usize) -> String {
        name_at(&self.names, place)
    }
}

fn name_at(names: &[String], place: usize) -> String {
    match names[place].as_str() {
        "" => positional(place),
        name => name.into(),
    }
}

fn for_training(heading: &Heading, roles: &Roles, note: &mut OnNote) -> Result<Selection, Problem> {
    let names = &heading.names;
    let index = Index::new(names);
    let label = match roles.label.as_deref() {
        Some(label) if heading.own_labels && !["y", "label"].contains(&label) => {
            return Err(Problem::LabelsGivenTwice);
        }
        _ if heading.own_labels => Some(names.len() - 1),
        None if roles.label_optional => index.find("label")?,
        label => Some(index.resolve(label.unwrap_or("label"), Setting::Label)?),
    };
    let mut kinds = vec![Some(Kind::Undecided); names.len()];
    for column in &roles.numeric {
        kinds[index.resolve(column, Setting::Numeric)?] = Some(Kind::Numbers);
    }
    for column in &roles.categorical {
        kinds[index.resolve(column, Setting::Categorical)?] = Some(Kind::Categories);
    }
    for column in &roles.text {
        kinds[index.resolve(column, Setting::Text)?] = Some(Kind::Text);
    }
    for column in &roles.ignore {
        let place = index.resolve(column, Setting::Ignore)?;
        let may_identify = is_named_as_identifier(&names[place]) && heading.is_readable(place);
        kinds[place] = may_identify.then_some(Kind::IgnoredIdentifier);
    }
    let sides = side_roles(&index, roles, label)?;
    let mut featured_time = None;
    for &(place, role) in &sides {
        if role == SideRole::Time && kinds[place].is_some() {
            featured_time = Some(place);
        }
        kinds[place] = Some(Kind::Side);
    }
    let mut weights = None;
    if let Some(column) = &roles.weight {
        let place = index.resolve(column, Setting::Weight)?;
        kinds[place] = kinds[place].filter(|&kind| kind == Kind::Side);
        weights = Some((column, place));
    }

    let mut features = Vec::new();
    let mut unnamed = Vec::new();
    let mut unreadable = Vec::new();
    for (place, kind) in kinds.into_iter().enumerate() {
        let Some(kind) = kind else { continue };
        let is_undecided = kind == Kind::Undecided;
        if Some(place) == label || (is_undecided && is_frame_index(&names[place])) {
            continue;
        }
        if matches!(kind, Kind::Side | Kind::IgnoredIdentifier) {
            features.push(Feature { place, kind });
        } else if is_undecided && !heading.is_readable(place) {
            unreadable.push(name_at(names, place));
        } else if names[place].is_empty() {
            unnamed.push(place);
        } else {
            // A model finds its columns by name, so a feature must not share one.
            index.find(&names[place])?;
            features.push(Feature { place, kind });
        }
    }
    if !unnamed.is_empty() {
        note(Note::UnnamedColumns { columns: unnamed });
    }
    if !unreadable.is_empty() {
        note(Note::LeftOut {
            reason: Reason::NestedOrBinary,
            columns: unreadable,
        });
    }
    let mut selection = Selection {
        features,
        sides,
        featured_time,
        label,
        ..Selection::default()
    };
    for column in &roles.ids {
        let place = index.resolve(column, Setting::Id)?;
        selection.copy(heading, place, None, Purpose::Declared);
    }
    for Feature { place, kind } in selection.features.clone() {
        let is_code = heading.codes.binary_search(&place).is_ok();
        if kind == Kind::Undecided && (is_code || is_named_as_identifier(&names[place])) {
            selection.copy(heading, place, None, Purpose::Candidate);
        }
    }
    selection.with_weights(weights)
}

fn side_roles(
    index: &Index,
    roles: &Roles,
    label: Option<usize>,
) -> Result<Vec<(usize, SideRole)>, Problem> {
    let groups = roles
        .groups
        .iter()
        .map(|column| (column, Setting::Group, SideRole::Group));
    let time = roles
        .time
        .iter()
        .map(|column| (column, Setting::Time, SideRole::Time));
    let ids = roles
        .ids
        .iter()
        .map(|column| (column, Setting::Id, SideRole::Identifier));
    let mut sides = Vec::new();
    for (column, setting, role) in groups.chain(time).chain(ids) {
        let place = index.resolve(column, setting)?;
        if Some(place) == label {
            return Err(Problem::ColumnIsLabel {
                name: column.clone(),
                role: setting,
            });
        }
        let is_grouped = role == SideRole::Identifier && sides.contains(&(place, SideRole::Group));
        if !sides.contains(&(place, role)) && !is_grouped {
            sides.push((place, role));
        }
    }
    Ok(sides)
}
