//! A folder of photos, with one subfolder a class.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use ip_prob::Labels;
use walkdir::WalkDir;

use super::survey::DeepCounts;
use super::{Photos, decode};
use crate::read::{sort_names, spelling};
use crate::{
    Dataset, Error, Features, ImageShape, Known, NamedLabels, Note, PixelScale, Wanted, quoted,
};

const BATCH_FILES: usize = 1024;
const MOST_FILES: usize = 5_000_000;

/// Folders of these names hold parts of a set, not classes.
const SPLITS: [&str; 6] = ["train", "training", "test", "testing", "val", "validation"];

/// Every file below `root` in the order of their names, none of them decoded yet.
pub(crate) fn list(root: &Path) -> Result<Photos, Error> {
    let usual = ImageShape {
        channels: 3,
        height: 1,
        width: 1,
    };
    let mut photos = Photos {
        root: root.into(),
        files: Vec::new(),
        usual,
        deep_scale: None,
        skipped: Vec::new(),
    };
    if root.is_file() {
        let files = root.file_name().into_iter().map(PathBuf::from).collect();
        return Ok(Photos {
            root: root.parent().unwrap_or(root).into(),
            files,
            ..photos
        });
    }
    std::fs::read_dir(root).map_err(Error::io(root))?;
    let inside = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
    let mut entries = WalkDir::new(root)
        .min_depth(1)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = entries.next() {
        match entry {
            Err(error) => {
                let why = match error.io_error() {
                    Some(cause) => format!("it cannot be opened ({cause})"),
                    None => "it is a link in a loop".into(),
                };
                photos
                    .skipped
                    .push((inside(error.path().unwrap_or(root)), why));
            }
            Ok(entry) if entry.file_type().is_file() => photos.files.push(inside(entry.path())),
            Ok(entry) if !entry.file_type().is_dir() => photos
                .skipped
                .push((inside(entry.path()), "not a file".into())),
            // Programs keep copies and previews there, which would pass for a class.
            Ok(entry)
                if entry.file_name().to_str().is_some_and(|name| {
                    name.starts_with('.') || ["__MACOSX", "@eaDir"].contains(&name)
                }) =>
            {
                photos
                    .skipped
                    .push((inside(entry.path()), "a hidden folder".into()));
                entries.skip_current_dir();
            }
            Ok(_) => {}
        }
        if photos.files.len() > MOST_FILES {
            return Err(Error::Malformed {
                path: root.into(),
                problem: format!("it holds over {MOST_FILES} files"),
            });
        }
    }
    Ok(photos)
}

/// The files below a folder that begin as images do.
pub fn photo_files(folder: &Path) -> Vec<PathBuf> {
    let files = list(folder)
        .into_iter()
        .flat_map(|photos| photos.files)
        .map(|file| folder.join(file));
    files.filter(|path| decode::is_photo(path)).collect()
}

fn class_of(file: &Path) -> Option<String> {
    Some(file.parent()?.iter().next()?.to_string_lossy().into_owned())
}

impl Photos {
    /// The name of each photo's subfolder; an empty one if it is in none.
    pub(crate) fn labels(&self) -> NamedLabels {
        let mut seen = BTreeMap::new();
        let number = |file: &PathBuf| {
            let next = seen.len();
            *seen
                .entry(class_of(file).unwrap_or_default())
                .or_insert(next)
        };
        let indices = Vec::from_iter(self.files.iter().map(number));
        let mut classes = vec![String::new(); seen.len()];
        seen.into_iter()
            .for_each(|(name, index)| classes[index] = name);
        let places = sort_names(&mut classes);
        let labels = Labels::new(
            indices.iter().map(|&class| places[class]).collect(),
            classes.len(),
        );
        NamedLabels {
            column: "label".into(),
            classes,
            labels: labels.expect("renumbered classes"),
        }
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
    match classes.iter().find_map(|class| {
        Some([spellings.insert(spelling(class), class)?, class].map(|name| quoted(name)))
    }) {
        Some([one, other]) => Err(format!(
            "the folders {one} and {other} differ only in letter case or an invisible detail; merge them"
        )),
        None => Ok(()),
    }
}

/// Reads a folder, or one photo, whole or in batches.
pub(crate) fn read_parts<E: From<Error>>(
    path: &Path,
    wanted: Wanted,
    whole: bool,
    note: &mut Note,
    each: &mut dyn FnMut(Dataset) -> Result<(), E>,
) -> Result<(), E> {
    let refuse = |problem: String| Error::Malformed {
        path: path.into(),
        problem,
    };
    match wanted {
        Wanted::Known(Known { images: false, .. }) => Err(refuse(
            "this is a folder, but the model takes a table".into(),
        ))?,
        Wanted::All(roles)
            if roles.label.is_some()
                || roles.ignore.len() + roles.numeric.len() + roles.categorical.len() > 0 =>
        {
            Err(refuse(
                "a folder of photos has no columns; each subfolder is a class".into(),
            ))?
        }
        _ => {}
    }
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
            Err(refuse(
                "the photos have no labels; put them in one subfolder a class".into(),
            ))?;
        }
        let loose = photos
            .files
            .extract_if(.., |file| needs_labels && class_of(file).is_none());
        all.skipped
            .extend(loose.map(|file| (file, "it is in no class's folder".into())));
        if !photos.files.is_empty() {
            count += photos.files.len();
            let labels = has_classes.then(|| photos.labels());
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
            note(format!("Photos of 16 bits are read {scale}."));
        }
        scale
            .warnings(&extent, clipped_share)
            .into_iter()
            .for_each(&mut *note);
    }
    all.skipped_note().into_iter().for_each(note);
    if count == 0 {
        Err(refuse("there is no image that can be read".into()).into())
    } else {
        Ok(())
    }
}
