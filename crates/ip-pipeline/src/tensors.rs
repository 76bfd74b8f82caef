//! Named arrays in a safetensors file, sealed by a checksum.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use ndarray::{Array, ArrayView, Dimension, IxDyn};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use sha2::{Digest, Sha256};

use crate::error::Error;

/// The only metadata key. Several would be written in hash order, and files would differ.
const METADATA_KEY: &str = "indet";
const CHECKSUM: &str = "checksum";

/// A file starts with its header's length in eight bytes, and the header's opening brace.
pub(crate) const PREFIX: usize = 9;

pub(crate) fn could_be_safetensors(bytes: &[u8]) -> bool {
    bytes.len() < PREFIX || bytes[4..PREFIX] == *b"\0\0\0\0{"
}

/// Why a member or an encoder cannot be restored from its tensors.
pub type RestoreError = Box<dyn std::error::Error>;

/// A type of number that a model file can hold.
pub trait Element: Copy {
    /// Its name in the file.
    const DTYPE: Dtype;

    /// Appends its little-endian bytes.
    fn write(self, bytes: &mut Vec<u8>);

    /// The numbers in such bytes.
    fn read(bytes: &[u8]) -> Vec<Self>;
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),*) => {$(
        impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;

            fn write(self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn read(bytes: &[u8]) -> Vec<Self> {
                bytes.as_chunks().0.iter().map(|&value| Self::from_le_bytes(value)).collect()
            }
        }
    )*};
}

elements!(u8 => U8, u32 => U32, u64 => U64, f32 => F32, f64 => F64);

struct Tensor<'a> {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Cow<'a, [u8]>,
}

/// Named arrays. Each part of a model has names of its own.
#[derive(Default)]
pub struct Tensors<'a>(BTreeMap<String, Tensor<'a>>);

impl<'a> Tensors<'a> {
    /// Adds an array.
    pub fn put<T: Element, D: Dimension>(&mut self, name: &str, values: ArrayView<T, D>) {
        let mut bytes = Vec::with_capacity(values.len() * size_of::<T>());
        values.iter().for_each(|value| value.write(&mut bytes));
        self.0.insert(
            name.into(),
            Tensor {
                dtype: T::DTYPE,
                shape: values.shape().into(),
                bytes: bytes.into(),
            },
        );
    }

    pub(crate) fn put_text(&mut self, name: &str, text: String) {
        let tensor = Tensor {
            dtype: Dtype::U8,
            shape: vec![text.len()],
            bytes: text.into_bytes().into(),
        };
        self.0.insert(name.into(), tensor);
    }

    pub(crate) fn bytes(&self, name: &str) -> Option<&[u8]> {
        Some(&self.0.get(name)?.bytes)
    }

    /// Whether it has an array of this name.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// A copy of an array.
    ///
    /// # Errors
    /// If there is none of this name, type and number of axes.
    pub fn get<T: Element, D: Dimension>(&self, name: &str) -> Result<Array<T, D>, String> {
        let tensor = self.0.get(name).filter(|tensor| tensor.dtype == T::DTYPE);
        let values = tensor.and_then(|tensor| {
            Array::from_shape_vec(IxDyn(&tensor.shape), T::read(&tensor.bytes)).ok()
        });
        values
            .and_then(|values| values.into_dimensionality().ok())
            .ok_or_else(|| format!("`{name}` is missing or misshapen"))
    }

    /// Adds the arrays that `write` makes, with `prefix` before each name.
    pub fn nest(&mut self, prefix: &str, write: impl FnOnce(&mut Tensors)) {
        let mut inner = Tensors::default();
        write(&mut inner);
        for (name, tensor) in inner.0 {
            self.0.insert(format!("{prefix}{name}"), tensor);
        }
    }

    /// The arrays whose names start with `prefix`, under the rest of their names.
    pub fn within(&self, prefix: &str) -> Tensors<'_> {
        let mut inner = Tensors::default();
        for (
            name,
            Tensor {
                dtype,
                shape,
                bytes,
            },
        ) in &self.0
        {
            if let Some(rest) = name.strip_prefix(prefix) {
                let tensor = Tensor {
                    dtype: *dtype,
                    shape: shape.clone(),
                    bytes: Cow::Borrowed(bytes),
                };
                inner.0.insert(rest.into(), tensor);
            }
        }
        inner
    }

    pub(crate) fn rename(&mut self, old_prefix: &str, new_prefix: &str) {
        let renamed = |(name, tensor): (String, _)| match name.strip_prefix(old_prefix) {
            Some(rest) => (format!("{new_prefix}{rest}"), tensor),
            None => (name, tensor),
        };
        self.0 = std::mem::take(&mut self.0)
            .into_iter()
            .map(renamed)
            .collect();
    }

    /// The file's contents, unless its header would be longer than safetensors allows.
    pub(crate) fn seal(&mut self, header: &str) -> Option<Vec<u8>> {
        self.put(CHECKSUM, ndarray::aview1(&self.checksum(header)));
        let views = self.0.iter().map(|(name, tensor)| {
            (
                name,
                TensorView::new(tensor.dtype, tensor.shape.clone(), &tensor.bytes)
                    .expect("as many bytes as values"),
            )
        });
        match safetensors::serialize(
            views,
            Some(HashMap::from([(METADATA_KEY.into(), header.into())])),
        ) {
            Err(SafeTensorError::HeaderTooLarge) => None,
            contents => Some(contents.expect("sound tensors")),
        }
    }

    /// The tensors and the header, neither verified yet.
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<(Self, String), Error> {
        if !could_be_safetensors(bytes) {
            return Err(Error::NotAModel);
        }
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(Error::corrupt)?;
        let header = metadata
            .metadata()
            .as_ref()
            .and_then(|all| all.get(METADATA_KEY))
            .ok_or(Error::NotAModel)?;
        let tensors = SafeTensors::deserialize(bytes)
            .map_err(Error::corrupt)?
            .tensors()
            .into_iter()
            .map(|(name, view)| {
                (
                    name,
                    Tensor {
                        dtype: view.dtype(),
                        shape: view.shape().into(),
                        bytes: view.data().into(),
                    },
                )
            });
        Ok((Self(tensors.collect()), header.clone()))
    }

    pub(crate) fn verify(&self, header: &str) -> Result<(), Error> {
        let stored = self
            .get::<u8, ndarray::Ix1>(CHECKSUM)
            .map_err(Error::corrupt)?;
        if stored.to_vec() == self.checksum(header) {
            Ok(())
        } else {
            Err(Error::corrupt("its checksum does not match"))
        }
    }

    fn checksum(&self, header: &str) -> Vec<u8> {
        let mut digest = Sha256::new_with_prefix(header);
        for (name, tensor) in self.0.iter().filter(|(name, _)| *name != CHECKSUM) {
            digest.update(name);
            tensor
                .shape
                .iter()
                .for_each(|&length| digest.update((length as u64).to_le_bytes()));
            digest.update(&tensor.bytes);
        }
        digest.finalize().to_vec()
    }
}
