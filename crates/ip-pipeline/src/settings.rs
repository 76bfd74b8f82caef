//! The list of a model's members, each with its settings.

use std::any::Any;

use ip_nn::Schedule;
use ip_prob::InvalidSetting;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::error::Error;
use crate::member::{MemberConfig, Purpose};
use crate::options::Options;
use crate::schema::Schema;

/// The key of a model's name in its JSON.
pub(crate) const NAME_KEY: &str = "model";

/// The names of the default list of members, and of any other list of several.
pub(crate) const AUTO: &str = "auto";
pub(crate) const ENSEMBLE: &str = "ensemble";

/// In JSON, this stands between a kind and the number of a further member of that kind.
pub(crate) const NUMBER_MARK: char = '#';

/// One or more members. Any model's `Config` converts into a list of one.
#[derive(Debug)]
pub struct Settings {
    members: Vec<Box<dyn MemberConfig>>,
}

impl<T: MemberConfig> From<T> for Settings {
    fn from(member: T) -> Self {
        Self {
            members: vec![Box::new(member)],
        }
    }
}

impl Settings {
    /// `auto`: the coupled field and CIPNN, as they suit tables or images, and on tables boosted trees.
    /// A [`Recipe`](crate::Recipe) that names `auto` adds the model of text, if a table has any.
    pub fn auto(images: bool) -> Self {
        let purpose = Purpose {
            paper: false,
            images,
            pooled: true,
        };
        let pair =
            Self::from(coupled::Config::recipe(purpose)).with(cipnn::Config::recipe(purpose));
        if images {
            pair
        } else {
            pair.with(ip_trees::Config::recipe(purpose))
        }
    }

    pub(crate) fn of_members(members: Vec<Box<dyn MemberConfig>>) -> Self {
        Self { members }
    }

    /// Adds a member, to be pooled with the others. If too few rows can be held out to fit the pool,
    /// the model is its first member alone.
    #[must_use]
    pub fn with(mut self, member: impl MemberConfig) -> Self {
        self.members.push(Box::new(member));
        self
    }

    /// Its members, in order.
    pub fn members(&self) -> &[Box<dyn MemberConfig>] {
        &self.members
    }

    /// The first member of a type.
    pub fn member_mut<T: MemberConfig>(&mut self) -> Option<&mut T> {
        self.members
            .iter_mut()
            .find_map(|member| (&mut **member as &mut dyn Any).downcast_mut())
    }

    /// The kind of its only member, `auto`, or `ensemble`.
    pub fn name(&self) -> &'static str {
        match &Vec::from_iter(self.members.iter().map(|member| member.kind()))[..] {
            [only] => only,
            ["coupled", "cipnn"]
            | ["coupled", "cipnn", "trees" | "text"]
            | ["coupled", "cipnn", "trees", "text"] => AUTO,
            _ => ENSEMBLE,
        }
    }

    /// Checks every setting that does not depend on the data.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        for member in &self.members {
            member.check()?;
            if self.members.len() > 1 {
                member.check_for_pooling()?;
            }
        }
        Ok(())
    }

    /// The hidden widths and the schedule of each member that has a network.
    pub fn networks_mut(&mut self) -> impl Iterator<Item = (&mut Vec<usize>, &mut Schedule)> {
        self.members
            .iter_mut()
            .filter_map(|member| member.network_mut())
    }

    /// Whether its training rows must have labels.
    pub fn needs_labels(&self) -> bool {
        self.members.iter().any(|member| member.needs_labels())
    }

    /// The schedule of its first network.
    pub fn schedule(&self) -> Option<Schedule> {
        self.clone()
            .networks_mut()
            .next()
            .map(|(_, schedule)| schedule.clone())
    }

    /// The seed of the folds and of an encoder's weights: that of its first network, or else 0.
    pub(crate) fn seed(&self) -> u64 {
        self.schedule().map_or(0, |schedule| schedule.seed)
    }

    /// The seeds that belong to no network.
    pub(crate) fn seeds_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        self.members
            .iter_mut()
            .filter_map(|member| member.seed_mut())
    }

    pub(crate) fn draws_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.members
            .iter_mut()
            .filter_map(|member| member.draws_mut())
    }

    pub(crate) fn reads_vectors(&self) -> bool {
        self.members.iter().any(|member| member.reads_vectors())
    }

    /// Whether any member reads numbers, categories or pixels.
    pub fn reads_columns(&self) -> bool {
        self.members.iter().any(|member| member.reads_columns())
    }

    /// Whether any member reads free text.
    pub fn reads_texts(&self) -> bool {
        self.members.iter().any(|member| member.reads_texts())
    }

    /// Drops the members that would find nothing to read.
    pub(crate) fn keep_members_reading(
        &mut self,
        has_columns: bool,
        has_texts: bool,
    ) -> Result<(), Error> {
        let model = self.name();
        self.members.retain(|member| {
            (has_columns && member.reads_columns()) || (has_texts && member.reads_texts())
        });
        match (self.members.is_empty(), has_texts) {
            (false, _) => Ok(()),
            (true, true) => Err(Error::OnlyText { model }),
            (true, false) => Err(Error::NoText),
        }
    }

    /// The schema without what no member reads, so that new rows need not have it.
    pub(crate) fn narrowed(&self, mut schema: Schema) -> Schema {
        if let Schema::Table { columns, texts, .. } = &mut schema {
            if !self.reads_columns() {
                columns.clear();
            }
            if !self.reads_texts() {
                texts.clear();
            }
        }
        schema
    }

    /// Drops the members that cannot take so many classes, unless none would be left.
    pub(crate) fn keep_members_for(&mut self, classes: usize) {
        let is_able = |member: &dyn MemberConfig| classes <= member.most_classes();
        if self.members.iter().any(|member| is_able(&**member)) {
            self.members.retain(|member| is_able(&**member));
        }
    }

    pub(crate) fn can_hold_out(&self) -> bool {
        self.members.len() > 1 || self.members[0].holds_out_alone()
    }

    /// Gives every member the options that it has a setting for.
    pub(crate) fn apply(&mut self, options: &Options) -> Result<(), Error> {
        let mut unused = options.given();
        let has_network = self.schedule().is_some();
        for member in &mut self.members {
            let mut left = options.clone();
            if has_network && member.network_mut().is_none() {
                // A rate that suits Adam would not suit trees.
                left.learning_rate = None;
            }
            member.take_options(&mut left);
            if let Some((hidden, schedule)) = member.network_mut() {
                left.take_network(hidden, schedule);
            }
            let left = left.given();
            unused.retain(|option| left.contains(option));
        }
        match unused.into_iter().next() {
            Some(option) => Err(Error::Inapplicable {
                option,
                model: self.name(),
            }),
            None => Ok(()),
        }
    }

    /// Its name under `model`, with its only member's settings, or each member's under its kind.
    pub fn to_json(&self) -> Value {
        let mut fields = Map::from_iter([(NAME_KEY.to_owned(), self.name().into())]);
        if let [only] = &self.members[..] {
            fields.extend(only.to_json().as_object().cloned().unwrap_or_default());
            return fields.into();
        }
        for (index, member) in self.members.iter().enumerate() {
            let kind = member.kind();
            let key = if fields.contains_key(kind) {
                format!("{kind}{NUMBER_MARK}{index}")
            } else {
                kind.into()
            };
            fields.insert(key, member.to_json());
        }
        fields.into()
    }
}

impl Clone for Settings {
    fn clone(&self) -> Self {
        Self {
            members: self.members.iter().map(|member| member.boxed()).collect(),
        }
    }
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        self.to_json() == other.to_json()
    }
}

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}
