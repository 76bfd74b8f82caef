//! A list of fitted members, and their pool.

use std::any::Any;
use std::collections::BTreeSet;

use ip_core::Memory;
use ip_prob::{LogProbabilities, Predictions};

use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, Shape};
use crate::pool::Pool;
use crate::settings::Settings;
use crate::tensors::{RestoreError, Tensors};

/// The classifier inside a [`Pipeline`](crate::Pipeline).
#[derive(Debug)]
pub struct Model {
    pub(crate) members: Vec<Box<dyn Member>>,
    /// None if the settings have one member.
    pub(crate) pool: Option<Pool>,
}

impl Model {
    /// Its members, in the order of the settings. If rows were too few to pool them, only the first.
    pub fn members(&self) -> &[Box<dyn Member>] {
        &self.members
    }

    /// The first member of a type, such as `coupled::Model`.
    pub fn member<T: Member>(&self) -> Option<&T> {
        self.members
            .iter()
            .find_map(|member| (&**member as &dyn Any).downcast_ref())
    }

    /// How its members are combined, if its settings have several.
    pub fn pool(&self) -> Option<&Pool> {
        self.pool.as_ref()
    }

    /// Every memory of training rows.
    pub fn memories(&self) -> impl Iterator<Item = &Memory> {
        self.members.iter().flat_map(|member| member.memories())
    }

    /// Every memory that lies behind dense layers, with them.
    pub fn posteriors(&self) -> impl Iterator<Item = &cipnn::Model> {
        self.members.iter().flat_map(|member| member.posteriors())
    }

    /// How many different training rows it remembers, if it has a memory.
    pub fn remembered_rows(&self) -> Option<usize> {
        let rows = BTreeSet::from_iter(self.memories().flat_map(Memory::ids));
        (!rows.is_empty()).then_some(rows.len())
    }

    pub(crate) fn ask_members(&self, batch: &Batch) -> Result<Vec<Predictions>, Error> {
        self.members
            .iter()
            .map(|member| member.predict(batch))
            .collect()
    }

    pub(crate) fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        match &self.pool {
            Some(pool) => pool.combine(&self.ask_members(batch)?),
            None => self.members[0].predict(batch),
        }
    }

    pub(crate) fn log_probabilities(&self, batch: &Batch) -> Result<LogProbabilities, Error> {
        let ask = |member: &dyn Member| member.log_probabilities(batch);
        let Some(pool) = self.pool.as_ref().filter(|_| self.members.len() > 1) else {
            return ask(&*self.members[0]);
        };
        let each = self.members.iter().map(|member| ask(&**member));
        let each = each.collect::<Result<Vec<_>, _>>()?;
        Ok(pool.pooling.apply(&Vec::from_iter(&each), &pool.prior)?)
    }

    pub(crate) fn store(&self, tensors: &mut Tensors) {
        let Some(pool) = &self.pool else {
            return self.members[0].store(tensors);
        };
        tensors.nest("pool.", |tensors| pool.store(tensors));
        for (index, member) in self.members.iter().enumerate() {
            tensors.nest(&format!("member.{index}."), |tensors| member.store(tensors));
        }
    }

    pub(crate) fn restore(
        settings: &Settings,
        tensors: &Tensors,
        shape: &Shape,
    ) -> Result<Self, RestoreError> {
        if let [only] = settings.members() {
            return Ok(Self {
                members: vec![only.restore(tensors, shape)?],
                pool: None,
            });
        }
        let pool = Pool::restore(&tensors.within("pool."))?;
        let mut members = Vec::new();
        for (index, config) in settings
            .members()
            .iter()
            .enumerate()
            .take(pool.novelty_scales.len())
        {
            members.push(config.restore(&tensors.within(&format!("member.{index}.")), shape)?);
        }
        Ok(Self {
            members,
            pool: Some(pool),
        })
    }
}
