use ip_core::Targets;
use ip_core::joint::{JointTable, JointWindow, SplitShape};
use ip_nn::{Error, Loss, PlacedJointWindow, Supervision, losses};
use ip_prob::{InvalidSetting, Labels};
use ndarray::{Array2, ArrayView2, Axis};

use crate::config::Config;

/// IPNN's loss, for [`ip_nn::train`] or [`ip_nn::ops::head_loss`]. It takes each variable's scores,
/// one variable after another.
#[derive(Debug)]
pub struct Head<'a> {
    /// The main label's part, then each degree's.
    parts: Vec<Part<'a>>,
    /// The scores of the variable that is taught to take each class's own value, if there is one.
    anchor: Option<Vec<usize>>,
}

/// A label, and the variables that must explain it.
#[derive(Debug)]
struct Part<'a> {
    labels: &'a Labels,
    split: SplitShape,
    columns: Vec<usize>,
    weight: f32,
    window: PlacedJointWindow,
}

/// Where the scores of some variables lie in an encoder's output.
pub(crate) fn columns_of(split: &SplitShape, variables: &[usize]) -> Vec<usize> {
    variables
        .iter()
        .flat_map(|&variable| split.columns(variable))
        .collect()
}

impl<'a> Head<'a> {
    /// A head with nothing counted.
    ///
    /// # Errors
    /// If a setting is impossible, or the labels are not hard or do not fit it.
    pub fn new(config: &Config, supervision: &'a Supervision) -> Result<Self, Error> {
        config.check()?;
        let whole = config.split_for(supervision.labels.width())?;
        supervision.check(whole.sizes().len())?;
        let part = |labels: &'a Targets, variables: &[usize], weight, independence| {
            let Targets::Hard(labels) = labels else {
                return Err(InvalidSetting {
                    name: "an IPNN's labels",
                    requirement: "hard".into(),
                    value: "soft".into(),
                }
                .into());
            };
            let sizes = Vec::from_iter(variables.iter().map(|&variable| whole.sizes()[variable]));
            let split = SplitShape::new(&sizes)?;
            let window = JointWindow::new(
                split.clone(),
                labels.classes(),
                config.window,
                config.epsilon,
                independence,
            )?;
            let window = config.schedule.device.place_window(window)?;
            Ok::<_, Error>(Part {
                labels,
                split,
                columns: columns_of(&whole, variables),
                weight,
                window,
            })
        };
        let all_variables = Vec::from_iter(0..whole.sizes().len());
        let main = part(
            &supervision.labels,
            &all_variables,
            1.0,
            config.independence,
        )?;
        let mut parts = vec![main];
        for degree in &supervision.degrees {
            parts.push(part(
                &degree.labels,
                &degree.dimensions,
                degree.weight,
                0.0,
            )?);
        }
        let last_variable = whole.sizes().len() - 1;
        let anchor = config
            .split
            .is_empty()
            .then(|| columns_of(&whole, &[last_variable]));
        Ok(Self { parts, anchor })
    }

    /// The counts of the rows in the window: the main label's, then each degree's.
    pub fn tables(&self) -> Vec<JointTable> {
        self.parts.iter().map(|part| part.window.table()).collect()
    }

    /// A table with nothing counted for the main label, then for each degree.
    pub(crate) fn empty_tables(&self) -> Result<Vec<JointTable>, InvalidSetting> {
        self.parts
            .iter()
            .map(|part| JointTable::new(part.split.clone(), part.labels.classes()))
            .collect()
    }

    /// Adds the training rows `rows` to tables from [`Self::empty_tables`].
    pub(crate) fn count(
        &self,
        tables: &mut [JointTable],
        encoded: ArrayView2<f32>,
        rows: &[usize],
    ) -> Result<(), Error> {
        for (part, table) in self.parts.iter().zip(tables) {
            let scores = encoded.select(Axis(1), &part.columns);
            table.add(scores.view(), &part.labels.select(rows))?;
        }
        Ok(())
    }
}

impl ip_nn::Head for Head<'_> {
    fn loss(&mut self, encoded: ArrayView2<f32>, rows: &[usize]) -> Result<Loss, Error> {
        ip_prob::Error::check_count(
            "encoder outputs",
            self.parts[0].split.width(),
            encoded.ncols(),
        )?;
        let mut total = Loss {
            value: 0.0,
            gradient: Array2::zeros(encoded.dim()),
        };
        for part in &mut self.parts {
            let scores = encoded.select(Axis(1), &part.columns);
            let loss = part.window.step(scores.view(), part.labels.select(rows))?;
            total.value += part.weight * loss.value;
            losses::add_to_columns(
                &mut total.gradient,
                part.weight,
                &part.columns,
                &loss.gradient,
            );
        }
        if let Some(columns) = &self.anchor {
            let scores = encoded.select(Axis(1), columns);
            let labels = self.parts[0].labels.select(rows);
            let loss = losses::softmax_cross_entropy(scores.view(), &labels)?;
            total.value += loss.value;
            losses::add_to_columns(&mut total.gradient, 1.0, columns, &loss.gradient);
        }
        Ok(total)
    }
}
