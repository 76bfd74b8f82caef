//! Getting an archive's files into the store. They gather in a temporary folder, which is renamed
//! when all is well, so a set is there whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::archives::Archive;
use super::half::Split;
use super::sources::check_digest;
use crate::error::Error;
use crate::partial::{PartialPath, unless_abandoned};
use crate::photos::files::with_slashes;

/// Hashes the bytes that pass through it.
struct Hashing<R> {
    reader: R,
    hash: Sha256,
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.hash.update(&buffer[..count]);
        Ok(count)
    }
}

struct Staging<'a> {
    archive: &'a Archive,
    /// The set's folder in the store.
    home: PathBuf,
    temporary: TempDir,
    _listed: PartialPath,
    bytes: u64,
}

impl<'a> Staging<'a> {
    fn new(archive: &'a Archive, root: &Path) -> io::Result<Self> {
        let home = root.join(archive.name);
        fs::create_dir_all(&home)?;
        let (temporary, listed) =
            PartialPath::create(|| tempfile::Builder::new().prefix(".indet-").tempdir_in(&home))?;
        Ok(Self {
            archive,
            home,
            temporary,
            _listed: listed,
            bytes: 0,
        })
    }

    fn folder(&self) -> PathBuf {
        self.temporary.path().join(self.archive.folder)
    }

    /// Keeps a file if its path ends as one of the set's does.
    fn offer(&mut self, path: &str, contents: impl Read) -> io::Result<()> {
        let inside = path
            .rsplit_once(&format!("{}/", self.archive.folder))
            .map(|(_, inside)| inside);
        let Some(inside) = inside.filter(|inside| self.archive.wants(inside)) else {
            return Ok(());
        };
        let target = self.folder().join(inside);
        let mut file = unless_abandoned(|| {
            fs::create_dir_all(target.parent().expect("inside a folder"))?;
            File::create(&target)
        })?;
        let bytes_left = self.archive.most_bytes - self.bytes;
        self.bytes += io::copy(&mut contents.take(bytes_left + 1), &mut file)?;
        if self.bytes > self.archive.most_bytes {
            Err(io::Error::other("it holds more than the published set"))
        } else {
            Ok(())
        }
    }

    /// Reads an archive to its end.
    fn unpack(&mut self, bytes: &mut dyn Read) -> io::Result<()> {
        if self.archive.file.ends_with(".zip") {
            // A zip file's index comes last.
            let mut copy = tempfile::tempfile_in(self.temporary.path())?;
            io::copy(bytes, &mut copy)?;
            copy.rewind()?;
            let mut zip = zip::ZipArchive::new(BufReader::new(copy))?;
            for index in 0..zip.len() {
                let entry = zip.by_index(index)?;
                let name = entry.name()?.into_owned();
                self.offer(&name, entry)?;
            }
            return Ok(());
        }
        let mut tar = tar::Archive::new(flate2::read::MultiGzDecoder::new(bytes));
        for entry in tar.entries()? {
            let entry = entry?;
            if entry.header().entry_type().is_file() {
                let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                self.offer(&name, entry)?;
            }
        }
        // Gzip's own checksum is at the very end.
        io::copy(&mut tar.into_inner(), &mut io::sink()).map(drop)
    }

    fn copy(&mut self, folder: &Path) -> io::Result<()> {
        for entry in walkdir::WalkDir::new(folder)
            .max_depth(2)
            .follow_links(true)
        {
            let path = entry?.into_path();
            if path.is_file() {
                let inside = with_slashes(path.strip_prefix(folder).expect("found there"));
                self.offer(
                    &format!("{}/{inside}", self.archive.folder),
                    File::open(path)?,
                )?;
            }
        }
        Ok(())
    }

    /// Checks that both halves load and are no smaller than an earlier copy's, which they replace.
    fn finish(self) -> Result<PathBuf, String> {
        let target = self.home.join(self.archive.folder);
        let rows = |folder: &Path, split| {
            self.archive
                .load(folder, split)
                .map_or(0, |data| data.rows())
        };
        for split in [Split::Train, Split::Test] {
            match rows(&self.folder(), split) {
                0 => {
                    return Err(format!(
                        "it does not hold sound files of {}",
                        self.archive.name
                    ));
                }
                count if count < rows(&target, split) => {
                    return Err(format!(
                        "it has fewer images than {}; delete that first",
                        target.display()
                    ));
                }
                _ => {}
            }
        }
        let replace = || {
            if target.exists() {
                fs::rename(&target, self.temporary.path().join("replaced"))?;
            }
            fs::rename(self.folder(), &target)
        };
        unless_abandoned(replace).map_err(|error| error.to_string())?;
        Ok(target)
    }
}

/// Unpacks a download into the store at `root`, if it is the published archive. Returns its folder.
pub(crate) fn install_download(
    archive: &Archive,
    root: &Path,
    body: &mut dyn Read,
) -> Result<PathBuf, String> {
    let mut body = Hashing {
        reader: body,
        hash: Sha256::new(),
    };
    let mut staging = Staging::new(archive, root).map_err(|error| error.to_string())?;
    staging
        .unpack(&mut body)
        .map_err(|error| error.to_string())?;
    check_digest(body.hash, &[archive.sha256])?;
    staging.finish()
}

/// The archive or its unpacked folder within `from`, or else `from` itself.
pub(crate) fn locate(archive: &Archive, from: &Path) -> PathBuf {
    let (stem, extension) = archive.file.split_once('.').expect("an extension");
    let is_version = |letter: char| letter.is_ascii_digit() || letter == '_';
    let unversioned = format!("{}.{extension}", stem.trim_end_matches(is_version));
    let names = [archive.folder, archive.file, &unversioned];
    [from.join(archive.name), from.into()]
        .into_iter()
        .flat_map(|folder| names.map(|name| folder.join(name)))
        .find(|place| place.exists())
        .unwrap_or_else(|| from.into())
}

/// Copies an archive or its unpacked folder into the store at `root`. Returns its folder there.
pub(crate) fn install_copy(archive: &Archive, root: &Path, from: &Path) -> Result<PathBuf, Error> {
    let mut staging = Staging::new(archive, root).map_err(Error::io(root))?;
    let staged = if from.is_dir() {
        staging.copy(from)
    } else {
        File::open(from).and_then(|mut file| staging.unpack(&mut file))
    };
    staged.map_err(|error| Error::malformed(from, error.to_string()))?;
    staging
        .finish()
        .map_err(|problem| Error::malformed(from, problem))
}
