//! The `indet` command, run as users run it, on the bundled digits.

mod analysis;
mod cell_cases;
mod commands;
mod failures;
mod hub;
mod image_cases;
mod outputs;
mod photos;
mod released_models;
mod tables;

use std::path::PathBuf;
use std::process::{Command, Output};

/// An empty working folder, which is also the data folder.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_indet"));
        command
            .args(line.split(' '))
            .current_dir(self.0.path())
            .env("HF_HUB_CACHE", "hub")
            .env("INDET_DATA", ".")
            .env("INDET_OFFLINE", "1");
        command
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(line)).unwrap()
    }

    /// The command, its exit code and its message, for one that must fail and print no result.
    #[track_caller]
    fn fail(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(!status.success() && stdout.is_empty(), "{line}");
        format!("$ indet {line}\n[{}] {}", status.code().unwrap(), String::from_utf8_lossy(&stderr))
    }
}
