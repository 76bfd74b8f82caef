//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::Error;
use crate::partial::{PartialPath, unless_abandoned};

const STANDARD_OUTPUT: u32 = 1;
const STANDARD_ERROR: u32 = 2;

/// As many links as Linux follows in a path.
const MOST_LINKS: usize = 40;

/// A file that is being written under a temporary name.
struct Staged {
    temporary: NamedTempFile,
    target: PathBuf,
    /// Dropped last, so the file is listed for as long as it exists.
    _listed: PartialPath,
}

/// Calls `write` on a temporary file beside `path`, and renames that over `path` if it succeeds.
/// A replaced file keeps its permissions, and a link keeps pointing at it. Devices and pipes are
/// written directly. So is a file that the process has open, when it is named as `/dev/stdout` or
/// `/dev/fd/3` are, and what it holds is kept. `-` is standard output.
///
/// # Errors
/// If the file cannot be written, or `write` fails. Whatever was at `path` is then untouched.
pub fn write_atomically<E: From<Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    let Some(mut staged) = stage(path).map_err(Error::io(path))? else {
        return write(&mut open_in_place(path).map_err(Error::io(path))?);
    };
    write(staged.temporary.as_file_mut())?;
    let file = staged.temporary.as_file();
    file.sync_all().map_err(Error::io(path))?;
    let renamed = unless_abandoned(|| staged.temporary.persist(staged.target));
    renamed.map_err(|failure| Error::io(path)(failure.error))?;
    Ok(())
}

/// Checks that [`write_atomically`] could start, before long work is done for it.
///
/// # Errors
/// If `path` is a folder or read-only, or its folder is missing or cannot be written.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    stage(path).map(drop).map_err(Error::io(path))
}

/// Whether a path is a name for standard output, such as `-` or `/dev/stdout`.
pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || descriptor(path) == Some(STANDARD_OUTPUT)
}

/// The number of the open file that a path names. Such a path leads into the folder `/dev/fd`.
fn descriptor(path: &Path) -> Option<u32> {
    let descriptors = fs::canonicalize("/dev/fd").ok()?;
    let mut path = std::path::absolute(path).ok()?;
    // Link by link, as the last one leads on to the file's own name.
    for _ in 0..MOST_LINKS {
        let folder = fs::canonicalize(path.parent()?).ok()?;
        if folder == descriptors {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(fs::read_link(&path).ok()?);
    }
    None
}

fn open_in_place(path: &Path) -> io::Result<File> {
    // Opened afresh, a standard stream would not share its position with the shell's other commands.
    if is_standard_output(path) {
        duplicate(io::stdout())
    } else if descriptor(path) == Some(STANDARD_ERROR) {
        duplicate(io::stderr())
    } else {
        File::options().append(true).open(path)
    }
}

#[cfg(unix)]
fn duplicate(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

#[cfg(windows)]
fn duplicate(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}

/// The temporary file for `path`, or none if that is written in place.
fn stage(path: &Path) -> io::Result<Option<Staged>> {
    if is_standard_output(path) {
        return Ok(None);
    }
    if descriptor(path).is_some() {
        return fs::metadata(path).map(|_| None);
    }
    let existing = fs::metadata(path).ok();
    let target = match &existing {
        None => std::path::absolute(path)?,
        Some(found) if found.is_file() && found.permissions().readonly() => {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Some(found) if found.is_file() => fs::canonicalize(path)?,
        Some(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Some(_) => return Ok(None),
    };
    // Opened by hand, so that the umask applies and errors do not name the temporary file.
    let (temporary, listed) = PartialPath::create(|| {
        tempfile::Builder::new()
            .prefix(".indet-")
            .suffix(".partial")
            .make_in(target.parent().unwrap_or(&target), |name| {
                File::create_new(name)
            })
    })?;
    let staged = Staged {
        temporary,
        target,
        _listed: listed,
    };
    if let Some(existing) = existing {
        staged
            .temporary
            .as_file()
            .set_permissions(existing.permissions())?;
    }
    Ok(Some(staged))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        fs::write(&path, "old").unwrap();
        let failed = write_atomically(&path, |file| {
            file.write_all(b"half").unwrap();
            Err(Error::NoCacheFolder)
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        assert!(
            check_writable(folder.path()).is_err() && check_writable(&path.join("inside")).is_err()
        );
    }

    #[cfg(unix)]
    #[test]
    fn a_private_file_behind_a_link_stays_private_and_linked() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let real = folder.path().join("real");
        let link = folder.path().join("link");
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&real, &link).unwrap();
        write_atomically(&link, |file| {
            file.write_all(b"new").map_err(Error::io(&link))
        })
        .unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(
            fs::metadata(&real).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
}
