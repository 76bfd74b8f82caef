//! The kinds of member and of image encoder that can be named, or read from a file.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::amounts::RegressionConfig;
use crate::error::Error;
use crate::features::{ImageEncoder, restore_trunk};
use crate::member::{MemberConfig, Purpose};
use crate::settings::{AUTO, ENSEMBLE, NAME_KEY, NUMBER_MARK, Settings};
use crate::tensors::{RestoreError, Tensors};

/// Rebuilds an encoder from its [description](ImageEncoder::describe) and its tensors.
pub type RestoreEncoder = fn(&Value, &Tensors) -> Result<Box<dyn ImageEncoder>, RestoreError>;

#[derive(Debug, Clone, Copy)]
struct MemberKind {
    recipe: fn(Purpose) -> Box<dyn MemberConfig>,
    from_json: fn(&Value) -> serde_json::Result<Box<dyn MemberConfig>>,
}

/// The kinds that a model file may hold. The default has indet's own.
#[derive(Debug, Clone)]
pub struct Registry {
    members: BTreeMap<&'static str, MemberKind>,
    encoders: BTreeMap<&'static str, RestoreEncoder>,
}

impl Default for Registry {
    fn default() -> Self {
        Self {
            members: BTreeMap::new(),
            encoders: BTreeMap::new(),
        }
        .with_member::<cipnn::Config>()
        .with_member::<cipae::Config>()
        .with_member::<ipnn::Config>()
        .with_member::<coupled::Config>()
        .with_member::<ip_nn::softmax::Config>()
        .with_member::<ip_text::Config>()
        .with_member::<ip_trees::Config>()
        .with_member::<RegressionConfig>()
        .with_encoder("cnn", restore_trunk)
        .with_encoder("resnet50", restore_trunk)
    }
}

impl Registry {
    /// Adds a kind of member.
    #[must_use]
    pub fn with_member<T: MemberConfig + DeserializeOwned>(mut self) -> Self {
        let kind = MemberKind {
            recipe: |purpose| Box::new(T::recipe(purpose)),
            from_json: |json| Ok(Box::new(T::deserialize(json)?)),
        };
        self.members
            .insert(T::recipe(Purpose::default()).kind(), kind);
        self
    }

    /// Adds a kind of image encoder, by the `architecture` in its description.
    #[must_use]
    pub fn with_encoder(mut self, architecture: &'static str, restore: RestoreEncoder) -> Self {
        self.encoders.insert(architecture, restore);
        self
    }

    fn member(&self, kind: &str) -> Result<MemberKind, Error> {
        self.members
            .get(kind)
            .copied()
            .ok_or_else(|| Error::UnknownKind { kind: kind.into() })
    }

    /// The recipe of `auto`, or of a kind of member.
    pub(crate) fn recipe(&self, name: &str, purpose: Purpose) -> Result<Settings, Error> {
        if name == AUTO {
            return Ok(Settings::auto(purpose.images));
        }
        Ok(Settings::of_members(vec![(self.member(name)?.recipe)(
            purpose,
        )]))
    }

    /// The inverse of [`Settings::to_json`].
    pub(crate) fn settings(&self, json: &Value) -> Result<Settings, Error> {
        let member =
            |kind: &str, json: &Value| (self.member(kind)?.from_json)(json).map_err(Error::corrupt);
        let name = json[NAME_KEY]
            .as_str()
            .ok_or_else(|| Error::corrupt("the model has no name"))?;
        if name != AUTO && name != ENSEMBLE {
            return Ok(Settings::of_members(vec![member(name, json)?]));
        }
        let mut members = Vec::new();
        for (key, json) in json
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key != NAME_KEY)
        {
            let kind = key.split_once(NUMBER_MARK).map_or(&**key, |(kind, _)| kind);
            members.push(member(kind, json)?);
        }
        if members.is_empty() {
            return Err(Error::corrupt("the model has no members"));
        }
        Ok(Settings::of_members(members))
    }

    pub(crate) fn encoder(
        &self,
        description: &Value,
        tensors: &Tensors,
    ) -> Result<Box<dyn ImageEncoder>, Error> {
        let kind = description["architecture"].as_str().unwrap_or_default();
        let restore = self
            .encoders
            .get(kind)
            .ok_or_else(|| Error::UnknownKind { kind: kind.into() })?;
        restore(description, tensors).map_err(Error::corrupt)
    }
}
