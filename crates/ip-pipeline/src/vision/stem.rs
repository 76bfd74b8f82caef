//! Lending a trunk to a network for its training.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ip_data::PartialPath;
use ip_nn::{Checkpoint, Mlp, Network, Trunk};
use ip_prob::{Inputs, Labels, Pixels};
use xxhash_rust::xxh3::Xxh3;

use crate::Error;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);

/// The trunk that learns, if there is one.
#[derive(Default)]
pub(crate) struct Stem {
    trunk: Option<Trunk>,
    checkpoint: Option<Checkpoint>,
    /// Has a half-written checkpoint deleted if the process is told to stop.
    _partial: Option<PartialPath>,
}

impl Stem {
    /// `settings` must spell out all that the run depends on besides the other arguments.
    pub fn new(
        trunk: Trunk,
        checkpoints: Option<&Path>,
        settings: &str,
        images: &Pixels,
        labels: &Labels,
    ) -> Self {
        let checkpoint = |folder: &Path| {
            let mut hash = Xxh3::with_seed(trunk.fingerprint());
            let pixels = images.0.as_slice().expect("standard layout");
            for part in [
                env!("CARGO_PKG_VERSION").as_bytes(),
                settings.as_bytes(),
                pixels,
                bytemuck::cast_slice(labels.indices()),
            ] {
                hash.update(part);
            }
            let path = folder.join(format!("{:032x}", hash.digest128()));
            Checkpoint {
                path,
                interval: CHECKPOINT_INTERVAL,
            }
        };
        let checkpoint = checkpoints.map(checkpoint);
        let partial = checkpoint
            .as_ref()
            .map(|checkpoint| PartialPath::new(checkpoint.partial()));
        Self {
            trunk: Some(trunk),
            checkpoint,
            _partial: partial,
        }
    }

    /// A network of the trunk and the dense layers that `top` makes for its number of features.
    pub fn lend(
        &mut self,
        inputs: &dyn Inputs,
        top: impl FnOnce(usize) -> Result<Mlp, ip_nn::Error>,
    ) -> Result<Network, Error> {
        let top = top(self
            .trunk
            .as_ref()
            .map_or(inputs.width(), |trunk| trunk.layout().features()))?;
        Ok(Network {
            trunk: self.trunk.take(),
            top,
            checkpoint: self.checkpoint.clone(),
        })
    }

    /// Keeps the trained trunk, and returns the dense layers.
    pub fn take_back(&mut self, network: Network) -> Mlp {
        self.trunk = network.trunk;
        network.top
    }

    /// The trained trunk, and where its checkpoint is.
    pub fn finish(self) -> (Option<Trunk>, Option<PathBuf>) {
        (
            self.trunk,
            self.checkpoint.map(|checkpoint| checkpoint.path),
        )
    }
}
