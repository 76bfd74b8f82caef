//! The Hugging Face Hub: its address, and the cache that its other clients share.
//!
//! The variables and the cache's layout are those of Python's `huggingface_hub`. The Hub's Rust
//! client is not used, as it would bring a second HTTP stack and an asynchronous runtime.

use std::path::PathBuf;

use super::environment::variable;
use super::sources::{Repository, SourceFile};

const PUBLIC_ENDPOINT: &str = "https://huggingface.co";

/// What `huggingface_hub` takes for true, in any letter case.
const TRUE_SPELLINGS: [&str; 4] = ["1", "on", "yes", "true"];

/// How the Hugging Face Hub is reached. The default is the public one, with no cache.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hub {
    /// Its address.
    pub endpoint: String,
    /// A cache in the layout of `huggingface_hub`, which is searched after a store's own folders.
    pub cache: Option<PathBuf>,
    /// Whether downloads go to that cache, in place of the store.
    pub fills_cache: bool,
    /// Forbids downloads of its files.
    pub offline: bool,
}

impl Default for Hub {
    fn default() -> Self {
        Self {
            endpoint: PUBLIC_ENDPOINT.into(),
            cache: None,
            fills_cache: false,
            offline: false,
        }
    }
}

impl Hub {
    /// As set by `HF_ENDPOINT`, `HF_HUB_OFFLINE`, and `HF_HUB_CACHE` or `HF_HOME`. Without either of
    /// the last two, the usual cache is searched and left as it is.
    pub fn from_env() -> Self {
        let chosen_cache = folder("HF_HUB_CACHE").or_else(|| Some(folder("HF_HOME")?.join("hub")));
        let user_cache =
            folder("XDG_CACHE_HOME").or_else(|| Some(dirs::home_dir()?.join(".cache")));
        let usual_cache = user_cache.map(|cache| cache.join("huggingface").join("hub"));
        Self {
            endpoint: variable("HF_ENDPOINT").map_or(PUBLIC_ENDPOINT.into(), |address| {
                address.to_string_lossy().into_owned()
            }),
            fills_cache: chosen_cache.is_some(),
            cache: chosen_cache.or(usual_cache),
            offline: variable("HF_HUB_OFFLINE").is_some_and(|value| {
                TRUE_SPELLINGS
                    .iter()
                    .any(|spelling| value.eq_ignore_ascii_case(spelling))
            }),
        }
    }

    /// The address that the name of a repository's file is appended to.
    pub(crate) fn address(&self, repository: Repository) -> String {
        format!(
            "{}/{}/resolve/{}/",
            self.endpoint.trim_end_matches('/'),
            repository.id,
            repository.revision
        )
    }

    /// Where the cache keeps a file of this revision.
    pub(crate) fn snapshot(&self, repository: Repository, file: &SourceFile) -> Option<PathBuf> {
        let snapshots = self.folder_of(repository)?.join("snapshots");
        Some(snapshots.join(repository.revision).join(file.name))
    }

    /// The cache's folder for a model, such as `models--timm--resnet50.a1_in1k`.
    fn folder_of(&self, repository: Repository) -> Option<PathBuf> {
        let name = format!("models--{}", repository.id.replace('/', "--"));
        Some(self.cache.as_ref()?.join(name))
    }

    /// The cache's copies of a file, not yet verified. A large file is also kept under its SHA-256,
    /// which finds it if it came with another revision.
    pub(crate) fn copies(&self, repository: Repository, file: &SourceFile) -> Vec<PathBuf> {
        let Some(folder) = self.folder_of(repository) else {
            return Vec::new();
        };
        let blobs = folder.join("blobs");
        let by_checksum = file.sha256.iter().map(|checksum| blobs.join(checksum));
        self.snapshot(repository, file)
            .into_iter()
            .chain(by_checksum)
            .filter(|path| path.is_file())
            .collect()
    }
}

/// The folder that a variable names. It may start with `~`.
fn folder(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(variable(name)?);
    match path.strip_prefix("~") {
        Ok(inside_home) => Some(dirs::home_dir()?.join(inside_home)),
        Err(_) => Some(path),
    }
}
