/// Why costs or sets cannot be had.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum DecisionError {
    #[error("costs and sets apply to classes, but the model predicts amounts")]
    Amounts,
    #[error(transparent)]
    Scoring(#[from] ip_eval::Error),
    #[error("a cost is given for {name}, but the classes are {classes}")]
    UnknownClass { name: String, classes: String },
    #[error("two costs are given for the class {name}")]
    RepeatedCost { name: String },
    #[error(
        "sets are calibrated on held-out rows, and this model held none out: softmax, the paper's recipe and fits of under 20 rows need validation rows for that"
    )]
    NoHeldOutRows,
    #[error("a model of format {format} cannot give sets; fit it again")]
    OlderModel { format: u64 },
    #[error("data row {row}, column `set`: {name} is not one of the classes, which are {classes}")]
    UnknownClassInSet {
        row: usize,
        name: String,
        classes: String,
    },
}

/// The classes, for a message.
pub(super) fn listed(classes: &[String]) -> String {
    const MOST_NAMES: usize = 10;
    let names = classes.iter().map(|class| ip_data::quoted(class));
    ip_data::some_of(names, MOST_NAMES)
}
