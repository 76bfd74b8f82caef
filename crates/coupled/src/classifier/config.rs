use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

/// Which covariances the classes have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Covariance {
    /// Whichever cross-validates better; diagonal if the full one would take minutes to fit.
    Auto,
    /// Variances only.
    Diagonal,
    /// Every pair of columns.
    Full,
}

/// How a class is scored, given a row's squared distance Q from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// `exp_k(-Q / 2 - V)`, where V is half the log-determinant of the class's covariance, less
    /// the smallest of any class.
    Energy,
    /// Eq. 11: `exp_k(-Q / (2 + kappa) - V)`. With the paper's pooled variances, V is 0.
    Field,
    /// Eq. 9: the coupled product of each column's likelihoods, normalised over the classes.
    /// Diagonal only.
    Bayes,
}

/// The settings of the classifier. What is left unset is chosen by cross-validation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// Which covariances the classes have.
    pub covariance: Covariance,
    /// How a class is scored.
    pub rule: Rule,
    /// Whether classes are weighted by their frequency, or equally.
    pub priors: bool,
    /// See [`Parameters::blend`].
    pub blend: Option<f64>,
    /// See [`Parameters::shrinkage`].
    pub shrinkage: Option<f64>,
    /// The coupling.
    pub kappa: Option<f64>,
    /// The point of the Risk Profile that the search maximises: 0 for probability accuracy, -2/3
    /// for robustness, 1 for decisiveness.
    pub risk: f64,
}

/// Settings with nothing left to choose.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    /// Whether the covariances are full, or diagonal.
    pub full: bool,
    /// How a class is scored.
    pub rule: Rule,
    /// Whether classes are weighted by their frequency, or equally.
    pub priors: bool,
    /// The pooled covariance's share in each class's, from 0 to 1.
    pub blend: f64,
    /// The pooled diagonal's share in the result of that, from 0 to 1.
    pub shrinkage: f64,
    /// The coupling.
    pub kappa: f64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            covariance: Covariance::Auto,
            rule: Rule::Energy,
            priors: true,
            blend: None,
            shrinkage: None,
            kappa: None,
            risk: 0.0,
        }
    }
}

impl Config {
    /// The paper's coupled Markov field: pooled variances, equal priors and Eq. 11. Kappa is still
    /// chosen on the training rows.
    pub fn paper() -> Self {
        Self {
            covariance: Covariance::Diagonal,
            rule: Rule::Field,
            priors: false,
            blend: Some(1.0),
            shrinkage: Some(0.0),
            ..Self::default()
        }
    }

    /// The paper's naive Bayes: its field without coupling.
    pub fn naive_bayes() -> Self {
        Self {
            kappa: Some(0.0),
            ..Self::paper()
        }
    }

    /// The paper's multivariate normal: one pooled covariance, pseudo-inverted if it is singular.
    pub fn multivariate_normal() -> Self {
        Self {
            covariance: Covariance::Full,
            ..Self::naive_bayes()
        }
    }

    /// Checks every setting that does not depend on the data.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("risk", self.risk, -10.0, 10.0)?;
        self.parameters(self.covariance == Covariance::Full).check()
    }

    /// The set values, with 0 for the others.
    pub(super) fn parameters(&self, full: bool) -> Parameters {
        Parameters {
            full,
            rule: self.rule,
            priors: self.priors,
            blend: self.blend.unwrap_or(0.0),
            shrinkage: self.shrinkage.unwrap_or(0.0),
            kappa: self.kappa.unwrap_or(0.0),
        }
    }
}

impl From<Parameters> for Config {
    fn from(parameters: Parameters) -> Self {
        let Parameters {
            full,
            rule,
            priors,
            blend,
            shrinkage,
            kappa,
        } = parameters;
        let covariance = if full {
            Covariance::Full
        } else {
            Covariance::Diagonal
        };
        Self {
            covariance,
            rule,
            priors,
            blend: Some(blend),
            shrinkage: Some(shrinkage),
            kappa: Some(kappa),
            risk: 0.0,
        }
    }
}

impl Parameters {
    pub(super) fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("blend", self.blend, 0.0, 1.0)?;
        InvalidSetting::check_range("shrinkage", self.shrinkage, 0.0, 1.0)?;
        InvalidSetting::check(
            !(self.full && self.rule == Rule::Bayes),
            "covariance",
            "diagonal under the Bayes rule",
            "full",
        )?;
        // Above 0, a distant row would have no class at all.
        InvalidSetting::check_range("kappa", self.kappa, -1000.0, 0.0)?;
        InvalidSetting::check(
            self.rule != Rule::Field || self.kappa > -2.0,
            "kappa",
            "above -2 in Eq. 11",
            self.kappa,
        )
    }
}

impl std::fmt::Display for Parameters {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self {
            full,
            blend,
            shrinkage,
            kappa,
            ..
        } = self;
        let covariance = if *full { "full" } else { "diagonal" };
        write!(
            formatter,
            "{covariance}, blend {blend}, shrinkage {shrinkage}, kappa {kappa}"
        )
    }
}
