//! Where the training of a trunk is saved.

use std::path::Path;
use std::time::Duration;

use ip_nn::{Checkpoint, Trunk};
use ip_prob::{Labels, Pixels};
use xxhash_rust::xxh3::Xxh3;

const INTERVAL: Duration = Duration::from_secs(60);

/// A file whose name is a hash of the run. `settings` must spell out all that the run depends on
/// besides the other arguments.
pub(super) fn of_run(
    folder: &Path,
    settings: &str,
    trunk: &Trunk,
    images: &Pixels,
    labels: &Labels,
) -> Checkpoint {
    let mut hash = Xxh3::with_seed(trunk.fingerprint());
    hash.update(env!("CARGO_PKG_VERSION").as_bytes());
    hash.update(settings.as_bytes());
    hash.update(images.0.as_slice().expect("standard layout"));
    hash.update(bytemuck::cast_slice(labels.indices()));
    hash.update(bytemuck::cast_slice(labels.weights().unwrap_or_default()));
    Checkpoint {
        path: folder.join(format!("{:032x}", hash.digest128())),
        interval: INTERVAL,
    }
}
