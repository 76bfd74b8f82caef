//! A folder of photos, with one subfolder a class.

use std::collections::HashMap;
use std::path::Path;

use ip_prob::Labels;

use crate::cells::spelling::{sort_names, spelling};
use crate::dataset::{Dataset, Features, NamedLabels};
use crate::error::Error;
use crate::infer::wanted::{Roles, Wanted};
use crate::message::note::{Note, OnNote};
use crate::message::quote::quoted;
use crate::photos::decode;
use crate::photos::files::Photos;
use crate::photos::listing::list;
use crate::photos::survey::DeepCounts;
use crate::pixel_scale::PixelScale;

const BATCH_FILES: usize = 1024;

/// Folders of these names hold parts of a set, not classes.
const SPLITS: [&str; 6] = ["train", "training", "test", "testing", "val", "validation"];

fn class_of(file: &Path) -> Option<String> {
    Some(file.parent()?.iter().next()?.to_string_lossy().into_owned())
}

/// The name of each photo's subfolder; an empty one if it is in none.
fn labels_of(photos: &Photos) -> NamedLabels {
    let mut classes = Vec::new();
    let mut seen = HashMap::new();
    let mut indices = Vec::new();
    for file in &photos.files {
        let name = class_of(file).unwrap_or_default();
        let index = seen.entry(name).or_insert_with_key(|name| {
            classes.push(name.clone());
            classes.len() - 1
        });
        indices.push(*index);
    }
    let places = sort_names(&mut classes);
    let indices = indices.iter().map(|&class| places[class]).collect();
    let labels = Labels::new(indices, classes.len()).expect("renumbered classes");
    NamedLabels {
        column: "label".into(),
        classes,
        labels,
    }
}

fn check_classes(photos: &Photos, classes: &[String]) -> Result<(), String> {
    let is_split = |class: &&String| {
        SPLITS.iter().any(|split| {
            spelling(class)
                .split(['_', '-', ' '])
                .any(|word| word == *split)
        })
    };
    if classes.iter().all(|class| is_split(&class))
        && photos.files.iter().any(|file| file.iter().count() > 2)
    {
        return Err(format!(
            "its folders, such as {}, look like parts of a set, not classes; give one of them",
            quoted(&classes[0])
        ));
    }
    let mut spellings = HashMap::new();
    for class in classes {
        if let Some(twin) = spellings.insert(spelling(class), class) {
            return Err(format!(
                "the folders {} and {} differ only in letter case or an invisible detail; merge them",
                quoted(twin),
                quoted(class)
            ));
        }
    }
    Ok(())
}

/// Refuses what only a table can give.
fn check_wanted(wanted: Wanted) -> Result<(), String> {
    match wanted {
        Wanted::Known(known) if !known.images => {
            Err("this is a folder, but the model takes a table".into())
        }
        Wanted::All(roles) if names_columns(roles) => {
            Err("a folder of photos has no columns; each subfolder is a class".into())
        }
        _ => Ok(()),
    }
}

fn names_columns(roles: &Roles) -> bool {
    let lists = [
        &roles.ignore,
        &roles.numeric,
        &roles.categorical,
        &roles.text,
    ];
    roles.label.is_some() || lists.iter().any(|list| !list.is_empty())
}

/// Reads a folder, or one photo, whole or in batches.
pub(crate) fn read_parts<E: From<Error>>(
    path: &Path,
    wanted: Wanted,
    whole: bool,
    note: &mut OnNote,
    each: &mut dyn FnMut(Dataset) -> Result<(), E>,
) -> Result<(), E> {
    let refuse = |problem: String| Error::malformed(path, problem);
    check_wanted(wanted).map_err(refuse)?;
    let mut all = list(path)?;
    let mut count = 0;
    let files = std::mem::take(&mut all.files);
    let has_classes = files
        .iter()
        .any(|file| class_of(file).is_some() && decode::is_photo(&all.root.join(file)));
    let needs_labels = match wanted {
        Wanted::All(roles) => has_classes || !roles.label_optional,
        Wanted::Known(known) => known.labelled,
    };
    let training_scale = match wanted {
        Wanted::All(_) => None,
        Wanted::Known(known) => known.pixel_scale.map(PixelScale::for_16_bit_photos),
    };
    let deep_counts = DeepCounts::default();
    // Without a model's scale, every photo has its say in the one that they share.
    let is_batched = !whole && training_scale.is_some();
    for files in files.chunks(if is_batched { BATCH_FILES } else { usize::MAX }) {
        let mut photos = all.with_files(files.into()).surveyed(&deep_counts);
        if let Some(scale) = training_scale
            && let Some((extent, clipped_share)) = deep_counts.measure(scale)
        {
            scale.check(&extent, clipped_share).map_err(refuse)?;
        }
        all.deep_scale = training_scale.or_else(|| deep_counts.detect_scale());
        photos.deep_scale = all.deep_scale;
        all.skipped.append(&mut photos.skipped);
        if needs_labels && !has_classes && !photos.files.is_empty() {
            let problem = "the photos have no labels; put them in one subfolder a class";
            return Err(refuse(problem.into()).into());
        }
        let loose = photos
            .files
            .extract_if(.., |file| needs_labels && class_of(file).is_none());
        all.skipped
            .extend(loose.map(|file| (file, "it is in no class's folder".into())));
        if !photos.files.is_empty() {
            count += photos.files.len();
            let labels = has_classes.then(|| labels_of(&photos));
            if let Some(named) = labels.as_ref().filter(|_| needs_labels) {
                check_classes(&photos, &named.classes).map_err(refuse)?;
            }
            each(Dataset {
                features: Features::Photos(photos),
                labels,
            })?;
        }
    }
    if let Some(scale) = all.deep_scale
        && let Some((extent, clipped_share)) = deep_counts.measure(scale)
    {
        if training_scale.is_none() {
            note(Note::DeepPhotoScale(scale));
        }
        for warning in scale.warnings(&extent, clipped_share) {
            note(Note::Other(warning));
        }
    }
    if let Some(skipped) = all.skipped_note() {
        note(Note::Other(skipped));
    }
    if count == 0 {
        Err(refuse("there is no image that can be read".into()).into())
    } else {
        Ok(())
    }
}
