use std::path::PathBuf;

/// Why a whole model cannot be fitted, asked, saved or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] ip_prob::InvalidSetting),
    #[error(transparent)]
    Data(#[from] ip_data::Error),
    #[error(transparent)]
    Neural(ip_nn::Error),
    #[error(transparent)]
    Coupled(coupled::Error),
    #[error(transparent)]
    Trees(ip_trees::Error),
    #[error(transparent)]
    Text(ip_text::Error),
    #[error(transparent)]
    Values(#[from] ip_prob::Error),
    #[error(transparent)]
    Scoring(#[from] ip_eval::Error),
    #[error(transparent)]
    Partition(#[from] crate::PartitionError),
    #[error("these are not weights of ResNet-50 with torchvision's names: {0}")]
    Weights(ip_nn::Error),
    #[error("the option `{option}` does not apply to the model {model}")]
    Inapplicable { option: String, model: &'static str },
    #[error(
        "a share of false alarms was given, but this model holds no rows out, and has no threshold"
    )]
    NoThreshold,
    #[error("there is no kind of model or encoder called `{kind}`")]
    UnknownKind { kind: String },
    #[error("{what} needs a model of classes, but this one predicts amounts")]
    NeedsClasses { what: &'static str },
    #[error("{what} needs a model of amounts, but this one predicts classes")]
    NeedsAmounts { what: &'static str },
    #[error("the labels are {found}, but the model {model} predicts {expected}")]
    WrongTask {
        model: String,
        expected: &'static str,
        found: &'static str,
    },
    #[error("row {row} has the amount {amount}, which cannot be learnt")]
    Amount { row: usize, amount: f64 },
    #[error("the model {model} cannot read free text, and the table has nothing else; auto can")]
    OnlyText { model: &'static str },
    #[error("the model text needs a column of free text, but the data has none")]
    NoText,
    #[error("the data has no labels")]
    NoLabels,
    #[error("there are no rows to compare with the training rows")]
    NoRowsToCompare,
    #[error("the validation data cannot be used: {problem}")]
    Validation { problem: String },
    #[error("the rows form {groups} groups, but at least {least} are needed to hold some out")]
    TooFewGroups { groups: usize, least: usize },
    #[error("every class lies within one group, so no group can be held out")]
    ClassesAreGroups,
    #[error(
        "no rows can be held out by time: the times are all equal, or the latest rows share no class with the earlier ones"
    )]
    NoLaterRows,
    #[error(
        "an audit needs 20 rows or more, and two classes or amounts that each have unrelated rows"
    )]
    TooFewToAudit,
    #[error("the model takes {expected}, but the data holds {found}")]
    WrongInputs { expected: String, found: String },
    #[error("the data lacks columns that the model needs: {names}")]
    MissingColumns { names: String },
    #[error(
        "only auto, cipae and cipnn models of images can reconstruct, but this is a {model} model of {inputs}"
    )]
    NoDecoder { model: &'static str, inputs: String },
    #[error("the model remembers no training images; auto, cipnn and cipae models of images do")]
    NoRememberedImages,
    #[error("these are not the images that the model was fitted on")]
    NotTrainingImages,
    #[error("the model remembers no training rows; auto, cipnn, cipae and trees models do")]
    NoRememberedRows,
    #[error(
        "this is not the table that the model was fitted on, in the same order: row {row} is missing or has another label"
    )]
    NotTrainingRows { row: usize },
    #[error("the model file is truncated or corrupt: {problem}")]
    Corrupt { problem: String },
    #[error("the file is not an indet model")]
    NotAModel,
    #[error(
        "the model has format version {found}, but this indet reads up to {newest}; upgrade indet"
    )]
    NewerFormat { found: u64, newest: u64 },
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Error> },
}

impl Error {
    pub(crate) fn corrupt(problem: impl std::fmt::Display) -> Self {
        Self::Corrupt {
            problem: problem.to_string(),
        }
    }
}

impl From<ip_nn::Error> for Error {
    fn from(error: ip_nn::Error) -> Self {
        match error {
            ip_nn::Error::Setting(setting) => Self::Setting(setting),
            other => Self::Neural(other),
        }
    }
}

impl From<coupled::Error> for Error {
    fn from(error: coupled::Error) -> Self {
        match error {
            coupled::Error::Setting(setting) => Self::Setting(setting),
            other => Self::Coupled(other),
        }
    }
}

impl From<ip_text::Error> for Error {
    fn from(error: ip_text::Error) -> Self {
        match error {
            ip_text::Error::Setting(setting) => Self::Setting(setting),
            ip_text::Error::Cancelled { steps } => {
                Self::Neural(ip_nn::Error::Cancelled { step: steps })
            }
            other => Self::Text(other),
        }
    }
}

impl From<ip_trees::Error> for Error {
    fn from(error: ip_trees::Error) -> Self {
        match error {
            ip_trees::Error::Setting(setting) => Self::Setting(setting),
            // Front ends know one way for a run to be cancelled.
            ip_trees::Error::Cancelled { rounds } => {
                Self::Neural(ip_nn::Error::Cancelled { step: rounds })
            }
            other => Self::Trees(other),
        }
    }
}
