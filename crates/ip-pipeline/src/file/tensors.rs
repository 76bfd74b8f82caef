//! Named arrays in a safetensors file, sealed by a checksum.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use ndarray::{Array, ArrayView, Dimension, IxDyn};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use sha2::{Digest, Sha256};

use super::corrupt;
use crate::Error;

/// The only metadata key. Several would be written in hash order, and files would differ.
const METADATA_KEY: &str = "indet";
const CHECKSUM: &str = "checksum";

/// A file starts with its header's length in eight bytes, and the header's opening brace.
pub(super) const PREFIX: usize = 9;

pub(super) fn could_be_safetensors(bytes: &[u8]) -> bool {
    bytes.len() < PREFIX || bytes[4..PREFIX] == *b"\0\0\0\0{"
}

pub(super) trait Element: Copy {
    const DTYPE: Dtype;
    fn write(self, bytes: &mut Vec<u8>);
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

#[derive(Default)]
pub(super) struct Tensors<'a>(BTreeMap<String, Tensor<'a>>);

impl<'a> Tensors<'a> {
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

    pub fn put_text(&mut self, name: &str, text: String) {
        let tensor = Tensor {
            dtype: Dtype::U8,
            shape: vec![text.len()],
            bytes: text.into_bytes().into(),
        };
        self.0.insert(name.into(), tensor);
    }

    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        Some(&self.0.get(name)?.bytes)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn get<T: Element, D: Dimension>(&self, name: &str) -> Result<Array<T, D>, String> {
        let tensor = self.0.get(name).filter(|tensor| tensor.dtype == T::DTYPE);
        let values = tensor.and_then(|tensor| {
            Array::from_shape_vec(IxDyn(&tensor.shape), T::read(&tensor.bytes)).ok()
        });
        values
            .and_then(|values| values.into_dimensionality().ok())
            .ok_or_else(|| format!("`{name}` is missing or misshapen"))
    }

    /// The file's contents, unless its header would be longer than safetensors allows.
    pub fn seal(&mut self, header: &str) -> Option<Vec<u8>> {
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
    pub fn parse(bytes: &'a [u8]) -> Result<(Self, String), Error> {
        if !could_be_safetensors(bytes) {
            return Err(Error::NotAModel);
        }
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(corrupt)?;
        let header = metadata
            .metadata()
            .as_ref()
            .and_then(|all| all.get(METADATA_KEY))
            .ok_or(Error::NotAModel)?;
        let tensors = SafeTensors::deserialize(bytes)
            .map_err(corrupt)?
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

    pub fn verify(&self, header: &str) -> Result<(), Error> {
        let stored = self.get::<u8, ndarray::Ix1>(CHECKSUM).map_err(corrupt)?;
        if stored.to_vec() == self.checksum(header) {
            Ok(())
        } else {
            Err(corrupt("its checksum does not match"))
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
