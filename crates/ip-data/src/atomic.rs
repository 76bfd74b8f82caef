//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

/// Calls `write` on a temporary file beside `path`, and renames that over `path` if it succeeds.
/// A replaced file keeps its permissions, and a link keeps pointing at it. Devices and pipes are
/// written directly.
///
/// # Errors
/// If the file cannot be written, or `write` fails. Whatever was at `path` is then untouched.
pub fn write_atomically<E: From<Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    let Some((mut temporary, target)) = stage(path).map_err(Error::io(path))? else {
        return write(&mut File::create(path).map_err(Error::io(path))?);
    };
    write(temporary.as_file_mut())?;
    temporary.as_file().sync_all().map_err(Error::io(path))?;
    temporary.persist(target).map_err(|failure| Error::io(path)(failure.error))?;
    Ok(())
}

/// Checks that [`write_atomically`] could start, before long work is done for it.
///
/// # Errors
/// If `path` is a folder or read-only, or its folder is missing or cannot be written.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    stage(path).map(drop).map_err(Error::io(path))
}

/// The temporary file and its final name, or nothing for a device or pipe.
fn stage(path: &Path) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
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
    let temporary = tempfile::Builder::new()
        .prefix(".indet-")
        .suffix(".partial")
        .make_in(target.parent().unwrap_or(&target), |name| File::create_new(name))?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    Ok(Some((temporary, target)))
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
        assert!(check_writable(folder.path()).is_err() && check_writable(&path.join("inside")).is_err());
    }

    #[cfg(unix)]
    #[test]
    fn a_private_file_behind_a_link_stays_private_and_linked() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&real, &link).unwrap();
        write_atomically(&link, |file| file.write_all(b"new").map_err(Error::io(&link))).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
