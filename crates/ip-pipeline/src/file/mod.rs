//! The model file: one safetensors file, described in `docs/model-file.md`.

mod field;
mod models;
mod tensors;
mod vision;

use std::io::{Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Description, Error, Pipeline};
use tensors::Tensors;

/// The version of the files that are written, and the newest that can be read.
pub const FORMAT_VERSION: u64 = 4;

/// The tensor that holds a header too long for its usual place, which then has only the version.
const LONG_HEADER: &str = "header";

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

fn corrupt(problem: impl std::fmt::Display) -> Error {
    Error::Corrupt {
        problem: problem.to_string(),
    }
}

impl Pipeline {
    /// The model file's contents. Equal models give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut tensors = Tensors::default();
        models::store(&self.model, &mut tensors);
        vision::store(self.trunk.as_ref(), &self.traces, &mut tensors);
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
        let (tensors, header) = Tensors::parse(bytes)?;
        let found = serde_json::from_str::<Header<()>>(&header)
            .map_err(corrupt)?
            .format_version;
        if found > FORMAT_VERSION {
            return Err(Error::NewerFormat {
                found,
                newest: FORMAT_VERSION,
            });
        }
        tensors.verify(&header)?;
        let header = tensors.bytes(LONG_HEADER).unwrap_or(header.as_bytes());
        let description = serde_json::from_slice::<Header<Description>>(header)
            .map_err(corrupt)?
            .description;
        if description
            .blend
            .as_ref()
            .is_some_and(|blend| !blend.is_sound(description.classes.len()))
        {
            return Err(corrupt(
                "the blend with the class frequencies is impossible",
            ));
        }
        let (trunk, traces) = vision::restore(&description, &tensors).map_err(corrupt)?;
        Ok(Self {
            trunk,
            traces,
            embedding: Default::default(),
            model: models::restore(&description, &tensors).map_err(corrupt)?,
            description,
            format_version: found,
            checkpoint: None,
        })
    }

    /// Writes the model file. If that fails or is interrupted, an existing file is untouched.
    /// Afterwards the checkpoint of its training, if there is one, is deleted.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        ip_data::write_atomically(path, |file| {
            file.write_all(&self.to_bytes())
                .map_err(ip_data::Error::io(path))
        })?;
        self.delete_checkpoint();
        Ok(())
    }

    /// Deletes the checkpoint of its training, for a model that will not be saved.
    pub fn delete_checkpoint(&self) {
        // A short run never wrote one.
        let _ = self.checkpoint.as_ref().map(std::fs::remove_file);
    }

    /// Opens a model file.
    ///
    /// # Errors
    /// If it cannot be read, and as [`Pipeline::from_bytes`].
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut file = std::fs::File::open(path).map_err(ip_data::Error::io(path))?;
        let mut bytes = Vec::new();
        // A large data file given by mistake is refused by its first bytes.
        Read::by_ref(&mut file)
            .take(tensors::PREFIX as u64)
            .read_to_end(&mut bytes)
            .map_err(ip_data::Error::io(path))?;
        if tensors::could_be_safetensors(&bytes) {
            file.read_to_end(&mut bytes)
                .map_err(ip_data::Error::io(path))?;
        }
        Self::from_bytes(&bytes).map_err(|cause| Error::InFile {
            path: path.into(),
            cause: Box::new(cause),
        })
    }
}
