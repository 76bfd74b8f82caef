//! Finds a fitted model's columns among those of new data.

use super::{Feature, Kind, Selection};
use crate::infer::heading::{Heading, Index};
use crate::infer::identifiers::Purpose;
use crate::infer::wanted::Known;
use crate::message::place::position_of;
use crate::message::problem::Problem;
use crate::message::quote::{MOST_NAMES, quoted, some_names};
use crate::message::wording::Setting;

pub(super) fn for_model(heading: &Heading, known: &Known) -> Result<Selection, Problem> {
    if known.images {
        return Err("the model takes images, not a table".into());
    }
    let index = Index::new(&heading.names);
    let width = heading.names.len() - usize::from(heading.own_labels);
    let gap = place_of_absent_label(heading, known, width)?;
    let is_unnamed = |place: usize| heading.names.get(place).is_some_and(String::is_empty);
    let find = |name: &str| match (position_of(name), gap) {
        (Some(place), Some(gap)) if place == gap => Ok(None),
        (Some(place), Some(gap)) => {
            let moved = place - usize::from(place > gap);
            Ok((moved < width).then_some(moved))
        }
        (Some(place), None) if is_unnamed(place) => Ok(Some(place)),
        _ => index.find(name),
    };
    let label = if heading.own_labels {
        Some(width)
    } else {
        find(&known.label)?
    };
    let mut features = Vec::new();
    let mut absent = Vec::new();
    for (name, is_categorical) in &known.columns {
        let kind = if *is_categorical {
            Kind::Categories
        } else {
            Kind::Numbers
        };
        match find(name)? {
            Some(place) => features.push(Feature { place, kind }),
            None => absent.push(name.clone()),
        }
    }
    let mut texts = Vec::new();
    for name in &known.texts {
        // A column that also holds categories is read only once.
        let as_categories = known.columns.iter().position(|(other, _)| other == name);
        texts.push(as_categories.unwrap_or(features.len()));
        match find(name)? {
            _ if as_categories.is_some() => {}
            Some(place) => features.push(Feature {
                place,
                kind: Kind::Text,
            }),
            None => absent.push(name.clone()),
        }
    }
    for date in &known.dates {
        match find(&date.name)? {
            Some(place) => features.push(Feature {
                place,
                kind: Kind::Dates,
            }),
            None => absent.push(date.name.clone()),
        }
    }
    if known.labelled && label.is_none() {
        absent.push(known.label.clone());
    }
    if !absent.is_empty() {
        return Err(format!(
            "the model needs {}, but the columns are {}",
            some_names(&absent, MOST_NAMES),
            index.listed()
        )
        .into());
    }
    let mut places = Vec::from_iter(features.iter().map(|feature| feature.place).chain(label));
    places.sort_unstable();
    if let Some(pair) = places.windows(2).find(|pair| pair[0] == pair[1]) {
        let name = quoted(&heading.names[pair[0]]);
        return Err(format!("the model has two columns spelt like {name}, and needs both").into());
    }
    let weights = match &known.weight {
        None => None,
        Some(column) => match find(column)? {
            Some(place) => Some((column, place)),
            None if known.weight_optional => None,
            None => Some((column, index.resolve(column, Setting::Weight)?)),
        },
    };
    let mut selection = Selection {
        features,
        texts,
        label,
        ..Selection::default()
    };
    for name in &known.identifiers {
        if let Ok(Some(place)) = find(name)
            && heading.is_readable(place)
        {
            selection.copy(heading, place, Some(name), Purpose::Recognised);
        }
    }
    for column in &known.ids {
        let place = index.resolve(column, Setting::Id)?;
        selection.copy(heading, place, None, Purpose::Declared);
    }
    selection.with_weights(weights)
}

/// Where the label stood in training, if the data lacks it and so its later columns have moved up.
/// Without names, only the `width` can show that.
fn place_of_absent_label(
    heading: &Heading,
    known: &Known,
    width: usize,
) -> Result<Option<usize>, Problem> {
    let Some(trained) = known.positions else {
        return Ok(None);
    };
    if !heading.positional || width == trained {
        return Ok(None);
    }
    let label = position_of(&known.label);
    if label.is_some() && width + 1 == trained {
        return Ok(label);
    }
    let or_less = if label.is_some() {
        ", or one fewer without the label"
    } else {
        ""
    };
    Err(format!(
        "the model's columns go by position, so there must be {trained}{or_less}, \
         but there are {width}"
    )
    .into())
}
