//! The `indet` command, run as users run it, on the bundled digits.

mod amounts;
mod analysis;
mod audit;
mod cell_cases;
mod columnar;
mod commands;
mod dates;
mod decisions;
mod drift;
mod failures;
mod held_out_cases;
mod hub;
mod identifiers;
mod image_cases;
mod outputs;
mod photos;
mod pipes;
mod reasons;
mod released_models;
mod tables;
mod text;
mod weights;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// An empty working folder, which is also the data folder.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A working folder with a copy of the files in a folder of `cases/`.
    fn of_case(name: &str) -> Self {
        let sandbox = Self::new();
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/cli/cases")
            .join(name);
        copy_folder(&folder, sandbox.0.path());
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        // As in a clone, the bundled digits are in `datasets` under the working folder.
        if line.contains("mfeat") && !self.path("datasets").exists() {
            let bundled = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets");

            copy_folder(&bundled, &self.path("datasets"));
        }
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
        let Output {
            status,
            stdout,
            stderr,
        } = self.command(line).output().unwrap();
        assert!(
            status.success(),
            "{line}: {}",
            String::from_utf8_lossy(&stderr)
        );
        String::from_utf8(stdout).unwrap()
    }

    /// The standard error of a command that must succeed.
    #[track_caller]
    fn notes(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{line}: {notes}");
        notes
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(line)).unwrap()
    }

    /// The command, its exit code and its message, for one that must fail and print no result.
    #[track_caller]
    fn fail(&self, line: &str) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = self.command(line).output().unwrap();
        assert!(!status.success() && stdout.is_empty(), "{line}");
        format!(
            "$ indet {line}\n[{}] {}",
            status.code().unwrap(),
            String::from_utf8_lossy(&stderr)
        )
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{text}");
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let name = entry.unwrap().file_name();
        if from.join(&name).is_dir() {
            copy_folder(&from.join(&name), &to.join(&name));
        } else {
            fs::copy(from.join(&name), to.join(&name)).unwrap();
        }
    }
}
