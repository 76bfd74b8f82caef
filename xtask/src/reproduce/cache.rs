//! Finished runs, so that an interrupted `reproduce` resumes.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use ip_data::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

pub struct Cache {
    folder: PathBuf,
    /// A hash of this program, so that no change to any code can leave a stale result.
    code_version: u64,
}

impl Cache {
    pub fn open(folder: PathBuf) -> Result<Self> {
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        Ok(Self {
            folder,
            code_version: xxh3_64(&std::fs::read(std::env::current_exe()?)?),
        })
    }

    /// The stored result for `key`, which must name the data and every setting, or else `run`'s.
    pub fn get_or_run<T: Serialize + DeserializeOwned>(
        &self,
        key: &impl Serialize,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let hash = xxh3_128_with_seed(&serde_json::to_vec(key)?, self.code_version);
        let path = self.folder.join(format!("{hash:032x}.json"));
        if let Ok(bytes) = std::fs::read(&path)
            && let Ok(result) = serde_json::from_slice(&bytes)
        {
            return Ok(result);
        }
        let result = run()?;
        let bytes = serde_json::to_vec(&result)?;
        ip_data::write_atomically(&path, |file| {
            file.write_all(&bytes).map_err(Error::io(&path))
        })?;
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_reused_only_for_the_same_key_and_code() {
        let folder = tempfile::tempdir().unwrap();
        let cache = |code_version| Cache {
            folder: folder.path().into(),
            code_version,
        };
        assert!(
            cache(1)
                .get_or_run::<u8>(&"a", || anyhow::bail!("interrupted"))
                .is_err()
        );
        let results = [(1, "a", 1), (1, "a", 2), (1, "b", 3), (2, "a", 4)];
        assert_eq!(
            results.map(|(code, key, fresh)| cache(code).get_or_run(&key, || Ok(fresh)).unwrap()),
            [1, 1, 3, 4]
        );
    }
}
