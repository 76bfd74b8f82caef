/// A command line that cannot be carried out as written.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);
