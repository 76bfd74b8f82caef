use ip_core::joint::{JointTable, LEAST_SMOOTHING, MAX_SMOOTHING};
use ip_nn::{
    Device, Encoder, Error, Mlp, check_dimensions, encode_all, map_encoded, predict_encoded,
    stack_rows,
};
use ip_prob::{Classifier, Inputs, InvalidSetting, Labels, LogProbabilities, Predictions};
use ndarray::{Array2, Axis, s};

use crate::head::columns_of;

/// What a model counts for one [`Degree`](crate::Degree).
#[derive(Debug, Clone)]
pub struct DegreeTable {
    /// The degree's variables.
    pub variables: Vec<usize>,
    /// The counts of its labels over their joint space.
    pub table: JointTable,
}

/// A fitted IPNN. Its novelty is minus the logarithm of the share of counted rows in an input's cells.
#[derive(Debug)]
pub struct Model<E = Mlp> {
    encoder: E,
    table: JointTable,
    degrees: Vec<DegreeTable>,
    smoothing: f32,
}

impl<E: Encoder> Model<E> {
    /// A model from its parts. `smoothing` is as in [`JointTable::predict`].
    ///
    /// # Errors
    /// If the smoothing is impossible, or a degree names a variable that the table lacks.
    pub fn new(
        encoder: E,
        table: JointTable,
        degrees: Vec<DegreeTable>,
        smoothing: f32,
    ) -> Result<Self, Error> {
        InvalidSetting::check_range("smoothing", smoothing, LEAST_SMOOTHING, MAX_SMOOTHING)?;
        for degree in &degrees {
            check_dimensions(&degree.variables, table.split().sizes().len())?;
        }
        Ok(Self {
            encoder,
            table,
            degrees,
            smoothing,
        })
    }

    /// Counts more rows under the main label.
    ///
    /// # Errors
    /// If they do not fit the encoder or their labels.
    pub fn count(&mut self, inputs: &dyn Inputs, labels: &Labels) -> Result<(), Error> {
        let scores = encode_all(&self.encoder, inputs)?;
        Ok(self.table.add(scores.view(), labels)?)
    }

    /// The trained encoder.
    pub fn encoder(&self) -> &E {
        &self.encoder
    }

    /// The same model with the encoder that `change` makes of this one, which must end as it does.
    pub fn map_encoder<F>(self, change: impl FnOnce(E) -> F) -> Model<F> {
        let Self {
            encoder,
            table,
            degrees,
            smoothing,
        } = self;
        Model {
            encoder: change(encoder),
            table,
            degrees,
            smoothing,
        }
    }

    /// The counts of the main label.
    pub fn table(&self) -> &JointTable {
        &self.table
    }

    /// The counts of each further label.
    pub fn degrees(&self) -> &[DegreeTable] {
        &self.degrees
    }

    /// The probabilities of a further label, counted from 0, from its own variables.
    ///
    /// # Errors
    /// If there is no such degree, and as [`Classifier::log_probabilities`].
    pub fn degree_log_probabilities(
        &self,
        degree: usize,
        inputs: &dyn Inputs,
    ) -> Result<LogProbabilities, Error> {
        let count = self.degrees.len();
        InvalidSetting::check(
            degree < count,
            "the degree",
            format_args!("below {count}"),
            degree,
        )?;
        let DegreeTable { variables, table } = &self.degrees[degree];
        let split = self.table.split();
        let placed = self.encoder.device().place_table(table, self.smoothing)?;
        let predicted = predict_encoded(&self.encoder, inputs, table.classes(), |chunk| {
            ip_prob::Error::check_count("encoder outputs", split.width(), chunk.encoded.ncols())?;
            let scores = chunk.encoded.select(Axis(1), &columns_of(split, variables));
            placed.predict(scores.view())
        })?;
        Ok(predicted.log_probabilities)
    }

    /// The clusters that one variable, counted from 0, puts the inputs in: one row an input, with
    /// its probability of each of the variable's values.
    ///
    /// # Errors
    /// If there is no such variable, and as [`Classifier::log_probabilities`].
    pub fn clusters(&self, variable: usize, inputs: &dyn Inputs) -> Result<Array2<f32>, Error> {
        let split = self.table.split();
        check_dimensions(&[variable], split.sizes().len())?;
        let parts = map_encoded(&self.encoder, inputs, |chunk| {
            let probabilities = split.probabilities(chunk.encoded)?;
            Ok(probabilities
                .slice(s![.., split.columns(variable)])
                .to_owned())
        })?;
        stack_rows(parts)
    }

    /// The clusters that one variable puts the classes in: one row a class, with the share of its
    /// counted rows at each of the variable's values.
    ///
    /// # Errors
    /// If there is no such variable.
    pub fn class_clusters(&self, variable: usize) -> Result<Array2<f64>, Error> {
        let sizes = self.table.split().sizes();
        check_dimensions(&[variable], sizes.len())?;
        let below: usize = sizes[variable + 1..].iter().product();
        let mut shares = Array2::zeros((self.table.classes(), sizes[variable]));
        for ((class, cell), &count) in self.table.counts().indexed_iter() {
            shares[[class, cell / below % sizes[variable]]] +=
                f64::from(count) / self.table.class_rows()[class].max(1.0);
        }
        Ok(shares)
    }
}

impl Model {
    /// Predicts on this device from now on.
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn move_to(&mut self, device: Device) -> Result<(), Error> {
        self.encoder.move_to(device)
    }
}

impl<E: Encoder> Classifier for Model<E> {
    type Error = Error;

    fn predict(&self, inputs: &dyn Inputs) -> Result<Predictions, Error> {
        let table = self
            .encoder
            .device()
            .place_table(&self.table, self.smoothing)?;
        predict_encoded(&self.encoder, inputs, self.table.classes(), |chunk| {
            table.predict(chunk.encoded)
        })
    }
}
