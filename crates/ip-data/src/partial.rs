//! The temporary files and folders of writes in progress, for a process that is told to stop.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a path on the list of those that [`abandon_writes`] deletes, until it is dropped.
#[derive(Debug)]
pub struct PartialPath(PathBuf);

impl PartialPath {
    /// Lists a path that other code writes to.
    pub fn new(path: PathBuf) -> Self {
        paths().push(path.clone());
        Self(path)
    }

    /// Creates a file or folder and lists it, with no gap in which it could be missed.
    pub(crate) fn create<T: AsRef<Path>>(
        create: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        let mut paths = paths();
        let created = create()?;
        let path = created.as_ref().to_owned();
        paths.push(path.clone());
        Ok((created, Self(path)))
    }
}

impl Drop for PartialPath {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

/// Takes a step that must not overlap with [`abandon_writes`], or follow it.
pub(crate) fn unless_abandoned<T>(step: impl FnOnce() -> T) -> T {
    while IS_STOPPING.load(Ordering::SeqCst) {
        std::thread::park();
    }
    let _paths = paths();
    step()
}

/// A flag for a signal handler to set, ahead of [`abandon_writes`]. From then on no file is put in
/// place: the same signal may have ended the program that feeds this one, and cut the input short.
pub fn stop_flag() -> &'static AtomicBool {
    &IS_STOPPING
}

/// Deletes the temporary files of every write and download in progress. It is for a process that
/// is about to end, as after Ctrl-C: those writes, and any later ones, then wait for ever.
pub fn abandon_writes() {
    let paths = paths();
    for path in paths.iter() {
        // Nobody is left to hear of a failure.
        let _ = if path.is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        };
    }
    std::mem::forget(paths);
}
