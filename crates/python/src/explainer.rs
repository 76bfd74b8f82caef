//! A model's explainer, which takes up to a second or two to make, and so is kept.

use std::sync::{Arc, OnceLock};

use ip_pipeline::{Error, Explainer, Pipeline};
use self_cell::self_cell;

self_cell!(
    struct OwnedExplainer {
        owner: Arc<Pipeline>,
        #[covariant]
        dependent: Explainer,
    }
);

pub struct LazyExplainer {
    pipeline: Arc<Pipeline>,
    made: OnceLock<OwnedExplainer>,
}

impl LazyExplainer {
    pub fn new(pipeline: Arc<Pipeline>) -> Self {
        Self {
            pipeline,
            made: OnceLock::new(),
        }
    }

    pub fn get(&self) -> Result<&Explainer<'_>, Error> {
        if let Some(made) = self.made.get() {
            return Ok(made.borrow_dependent());
        }
        // Made outside the lock, which a child that is forked meanwhile would wait on for ever.
        let pipeline = Arc::clone(&self.pipeline);
        let new = OwnedExplainer::try_new(pipeline, |pipeline| pipeline.explainer())?;
        Ok(self.made.get_or_init(|| new).borrow_dependent())
    }
}
