//! The model file: one safetensors file, described in `docs/model-file.md`.

mod auto_before_4;
mod traces;

use std::io::{Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::background::Background;
use crate::description::{Description, FORMAT_VERSION};
use crate::error::Error;
use crate::features::FeatureStage;
use crate::model::Model;
use crate::pipeline::Pipeline;
use crate::registry::Registry;
use crate::sizes::MOST_SIDE;
use crate::tensors::{self, Tensors};

/// The tensor that holds a header too long for its usual place, which then has only the version.
const LONG_HEADER: &str = "header";

const ENCODER_PREFIX: &str = "trunk.";

#[derive(Serialize, Deserialize)]
struct Header<D> {
    format_version: u64,
    #[serde(flatten)]
    description: D,
}

fn header_of(description: impl Serialize) -> String {
    let header = Header {
        format_version: FORMAT_VERSION,
        description,
    };
    serde_json::to_string(&header).expect("a description is plain data")
}

/// The version, the description and the tensors of a file whose checksum is right.
fn parse(bytes: &[u8]) -> Result<(u64, Description, Tensors<'_>), Error> {
    let (tensors, header) = Tensors::parse(bytes)?;
    let found = serde_json::from_str::<Header<()>>(&header)
        .map_err(Error::corrupt)?
        .format_version;
    if found > FORMAT_VERSION {
        return Err(Error::NewerFormat {
            found,
            newest: FORMAT_VERSION,
        });
    }
    tensors.verify(&header)?;
    let header = tensors.bytes(LONG_HEADER).unwrap_or(header.as_bytes());
    let header: Header<Description> = serde_json::from_slice(header).map_err(Error::corrupt)?;
    check(&header.description).map_err(Error::corrupt)?;
    Ok((found, header.description, tensors))
}

/// Checks what no tensor vouches for.
fn check(description: &Description) -> Result<(), &'static str> {
    let classes = description.classes.len();
    if description
        .blend
        .as_ref()
        .is_some_and(|blend| !blend.is_sound(classes))
    {
        return Err("the blend with the class frequencies is impossible");
    }
    description.check_classes()?;
    let mut profile = description.profile.iter();
    if !profile.all(|profile| profile.is_sound(description.schema.columns(), classes)) {
        return Err("the profile does not suit the columns and the classes");
    }
    let has_encoder = description.trunk.is_some();
    match description.schema.image_shape() {
        None if has_encoder => Err("a table has no trunk"),
        Some(shape) if ![1, 3].contains(&shape.channels) => Err("an image has 1 or 3 channels"),
        Some(shape)
            if has_encoder
                && [shape.height, shape.width]
                    .iter()
                    .any(|side| !(1..=MOST_SIDE).contains(side)) =>
        {
            Err("the images' size is impossible")
        }
        _ => Ok(()),
    }
}

impl Pipeline {
    /// The model file's contents. Equal models give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut tensors = Tensors::default();
        self.model.store(&mut tensors);
        if let Some(encoder) = &self.encoder {
            tensors.nest(ENCODER_PREFIX, |tensors| encoder.store(tensors));
        }
        traces::store(&self.traces, &mut tensors);
        if let Some(background) = &self.background {
            background.store(&mut tensors);
        }
        let header = header_of(&self.description);
        tensors.seal(&header).unwrap_or_else(|| {
            tensors.put_text(LONG_HEADER, header);
            tensors
                .seal(&header_of(()))
                .expect("the tensors' names alone fit into a header")
        })
    }

    /// Reads a model file's contents.
    ///
    /// # Errors
    /// If they are not a model, are damaged, or come from a newer indet.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Registry::default().from_bytes(bytes)
    }

    /// Writes the model file. If that fails or is interrupted, an existing file is untouched.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        ip_data::write_atomically(path, |file| {
            file.write_all(&self.to_bytes())
                .map_err(ip_data::Error::io(path))
        })?;
        Ok(())
    }

    /// Opens a model file. [`Registry::open`] also opens those with kinds of your own.
    ///
    /// # Errors
    /// If it cannot be read, and as [`Pipeline::from_bytes`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Registry::default().open(path)
    }
}

impl Registry {
    /// Reads the contents of a model file whose members and encoder are of these kinds.
    ///
    /// # Errors
    /// As [`Pipeline::from_bytes`], or if a kind is unknown.
    pub fn from_bytes(&self, bytes: &[u8]) -> Result<Pipeline, Error> {
        let (format_version, mut description, mut tensors) = parse(bytes)?;
        auto_before_4::migrate(&mut tensors).map_err(Error::corrupt)?;
        let settings = self.settings(&description.settings)?;
        // Settings that older files lack now have their defaults.
        description.settings = settings.to_json();
        let encoder = match &description.trunk {
            Some(described) => Some(self.encoder(described, &tensors.within(ENCODER_PREFIX))?),
            None => None,
        };
        let embedding = Default::default();
        let stage = FeatureStage {
            schema: &description.schema,
            encoder: encoder.as_deref(),
            embedding: &embedding,
        };
        let shape = stage.shape(description.classes.len());
        let model = Model::restore(&settings, &tensors, &shape).map_err(Error::corrupt)?;
        let background = Background::restore(&tensors, shape.columns).map_err(Error::corrupt)?;
        let image_shape = description.schema.image_shape();
        let traces = traces::restore(&tensors, image_shape).map_err(Error::corrupt)?;
        Ok(Pipeline {
            description,
            settings,
            model,
            encoder,
            traces,
            background,
            embedding,
            format_version,
            checkpoint: None,
        })
    }

    /// Opens a model file whose members and encoder are of these kinds.
    ///
    /// # Errors
    /// If it cannot be read, and as [`Registry::from_bytes`].
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Pipeline, Error> {
        let path = path.as_ref();
        let bytes = read_if_a_model(path).map_err(ip_data::Error::io(path))?;
        self.from_bytes(&bytes).map_err(|cause| Error::InFile {
            path: path.into(),
            cause: Box::new(cause),
        })
    }
}

/// Of a large data file that was given by mistake, only the first bytes are read.
fn read_if_a_model(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut file = std::fs::File::open(path)?;
    let mut bytes = Vec::new();
    Read::by_ref(&mut file)
        .take(tensors::PREFIX as u64)
        .read_to_end(&mut bytes)?;
    if tensors::could_be_safetensors(&bytes) {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
