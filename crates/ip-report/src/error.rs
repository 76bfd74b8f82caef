/// Why a report cannot be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant passes on another crate's error")]
pub enum Error {
    #[error(transparent)]
    Model(#[from] ip_pipeline::Error),
    #[error(transparent)]
    Decision(#[from] ip_pipeline::DecisionError),
    #[error(transparent)]
    Data(#[from] ip_data::Error),
    #[error(transparent)]
    Scoring(#[from] ip_eval::Error),
    #[error(transparent)]
    Drawing(#[from] ip_plot::Error),
}
