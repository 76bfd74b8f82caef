//! Finding, checking and installing the files of named sets.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::archives::Archive;
use super::environment::variable;
use super::hub::Hub;
use super::named::{NamedSet, Origin};
use super::sources::{RESNET50, Source, SourceFile};
use super::transfer::Transfer;
use super::unpack;
use crate::atomic::write_atomically;
use crate::dataset::Dataset;
use crate::error::Error;

/// Where Debian's packages of data sets put their files.
const DEBIAN_DATA_SETS: &str = "/usr/share/datasets";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

/// How much larger gzip can make a file.
const MOST_GZIP_OVERHEAD_BYTES: u64 = 4096;

/// The places where named sets live, one subfolder a set.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Store {
    /// Searched first, and the only place that is written to.
    pub root: PathBuf,
    /// Searched next, in order, such as the `datasets` folder of a clone of indet.
    pub other_roots: Vec<PathBuf>,
    /// Forbids downloads.
    pub offline: bool,
    /// An address with one subfolder a set, used in place of the publishers'.
    pub mirror: Option<String>,
    /// Where pretrained weights come from.
    pub hub: Hub,
    /// How long a server may stay silent. Connecting gets a quarter of it.
    pub timeout: Duration,
}

impl Store {
    /// A store of one folder.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            other_roots: Vec::new(),
            offline: false,
            mirror: None,
            hub: Hub::default(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// The user's store: `INDET_DATA`, or `indet` in their cache folder, and then Debian's data
    /// sets. `INDET_OFFLINE=1` forbids downloads, and `INDET_MIRROR` sets [`Store::mirror`]. The
    /// hub is [`Hub::from_env`]. Add any other folder to [`Store::other_roots`].
    ///
    /// # Errors
    /// If there is neither `INDET_DATA` nor a cache folder.
    pub fn from_env() -> Result<Self, Error> {
        let root = match variable("INDET_DATA") {
            Some(folder) => PathBuf::from(folder),
            None => dirs::cache_dir().ok_or(Error::NoCacheFolder)?.join("indet"),
        };
        Ok(Self {
            other_roots: vec![DEBIAN_DATA_SETS.into()],
            offline: variable("INDET_OFFLINE")
                .is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false")),
            mirror: variable("INDET_MIRROR").map(|address| address.to_string_lossy().into_owned()),
            hub: Hub::from_env(),
            ..Self::new(root)
        })
    }

    /// Reads a named set, downloading the files that are nowhere on disk.
    ///
    /// # Errors
    /// If a file is corrupt, or is missing and cannot be downloaded.
    pub fn load(
        &self,
        set: &NamedSet,
        progress: &mut dyn FnMut(Transfer),
    ) -> Result<Dataset, Error> {
        let (source, files) = match set.origin() {
            Origin::Files(source, files) => (source, files),
            Origin::Archive(archive) => {
                return archive.load(&self.fetch_archive(archive, progress)?, set.split());
            }
        };
        let mut contents = Vec::new();
        for file in files {
            let path = self.find_or_download(source, file, progress)?;
            contents.push(read_verified(file, &path)?);
        }
        set.parse(contents)
            .map_err(|problem| Error::malformed(self.root.join(source.name), problem))
    }

    /// Makes a set whole: keeps its sound files, and downloads those that are missing or corrupt.
    /// Returns where each file is.
    ///
    /// # Errors
    /// If a download fails.
    pub fn fetch(
        &self,
        source: &Source,
        progress: &mut dyn FnMut(Transfer),
    ) -> Result<Vec<PathBuf>, Error> {
        let mut paths = Vec::new();
        for file in source.files {
            let path = match self.find(source, file) {
                Some(path) if read_verified(file, &path).is_ok() => path,
                _ => self.download(source, file, progress)?,
            };
            paths.push(path);
        }
        Ok(paths)
    }

    /// Copies a set's files into the store from `from`: one of them, or a folder that holds some,
    /// directly or in a subfolder with the set's name. Returns the copies.
    ///
    /// # Errors
    /// If `from` holds none of the files, or one of them is corrupt.
    pub fn import(&self, source: &Source, from: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut candidates = vec![from.to_owned()];
        if fs::metadata(from).map_err(Error::io(from))?.is_dir() {
            let entries = [from.join(source.name), from.into()]
                .into_iter()
                .flat_map(fs::read_dir)
                .flatten();
            candidates = entries
                .flatten()
                .map(|entry| entry.path())
                .filter(|path| path.is_file())
                .collect();
        }
        let mut copies = Vec::new();
        for file in source.files {
            let mut results = candidates
                .iter()
                .filter(|path| is_named(path, file))
                .map(|path| read_verified(file, path).map(|_| path));
            let Some(first) = results.next() else {
                continue;
            };
            let path = first
                .or_else(|error| results.find_map(Result::ok).ok_or(error))
                .map_err(|error| match error {
                    // The user's own file may be sound and of another set, so deleting it is no advice.
                    Error::Corrupt { path, problem } => {
                        let problem =
                            format!("it is damaged, or not from {} ({problem})", source.name);
                        Error::malformed(path, problem)
                    }
                    other => other,
                })?;
            let bytes = fs::read(path).map_err(Error::io(path))?;
            copies.push(self.install(source, file, is_gzipped(path), &bytes)?);
        }
        if copies.is_empty() {
            let problem = format!(
                "found none of {}'s files ({})",
                source.name,
                names(source, source.files.iter())
            );
            return Err(Error::malformed(from, problem));
        }
        Ok(copies)
    }

    /// The folder of a set's images, which is downloaded if it is nowhere on disk.
    ///
    /// # Errors
    /// If that fails, or the download is not the published archive.
    pub fn fetch_archive(
        &self,
        archive: &Archive,
        progress: &mut dyn FnMut(Transfer),
    ) -> Result<PathBuf, Error> {
        let mut folders = self
            .folders(archive.name)
            .map(|folder| folder.join(archive.folder));
        if let Some(folder) = folders.find(|folder| folder.is_dir()) {
            return Ok(folder);
        }
        let mirrors = self.mirrors(archive.name, &[archive.mirror]);
        let install =
            &mut |body: &mut dyn Read| unpack::install_download(archive, &self.root, body);
        self.receive(
            &mirrors,
            archive.file,
            archive.most_bytes,
            progress,
            install,
        )
        .map_err(|why| Error::MissingArchive {
            set: archive.name,
            why,
            address: format!("{}{}", mirrors[0], archive.file),
            folder: self.root.join(archive.name),
        })
    }

    /// Copies a set, or a sample in its layout, into the store from `from`: the archive, its
    /// unpacked folder, or a folder that holds either. No checksum is asked for.
    ///
    /// # Errors
    /// If `from` does not hold the set, or holds less of it than the store.
    pub fn import_archive(&self, archive: &Archive, from: &Path) -> Result<PathBuf, Error> {
        fs::metadata(from).map_err(Error::io(from))?;
        let found = unpack::locate(archive, from);
        unpack::install_copy(archive, &self.root, &found)
    }

    /// The ImageNet weights of ResNet-50 as a safetensors file's contents, downloaded if need be.
    ///
    /// # Errors
    /// As [`Store::load`].
    pub fn resnet50_weights(&self, progress: &mut dyn FnMut(Transfer)) -> Result<Vec<u8>, Error> {
        let file = &RESNET50.files[0];
        let path = self.find_or_download(&RESNET50, file, progress)?;
        read_verified(file, &path)
    }

    /// Where frozen encoders' features are cached.
    pub fn feature_cache(&self) -> PathBuf {
        self.root.join("features")
    }

    /// Where encoders are saved while they learn.
    pub fn checkpoints(&self) -> PathBuf {
        self.root.join("checkpoints")
    }

    /// A set's folders, in the order in which they are searched.
    fn folders(&self, set: &str) -> impl Iterator<Item = PathBuf> {
        [&self.root]
            .into_iter()
            .chain(&self.other_roots)
            .map(move |root| root.join(set))
    }

    fn find(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        self.folders(source.name)
            .flat_map(|folder| [false, true].map(|gzipped| folder.join(file_name(file, gzipped))))
            .find(|path| path.is_file())
            .or_else(|| self.find_in_hub_cache(source, file))
    }

    fn find_or_download(
        &self,
        source: &Source,
        file: &SourceFile,
        progress: &mut dyn FnMut(Transfer),
    ) -> Result<PathBuf, Error> {
        match self.find(source, file) {
            Some(path) => Ok(path),
            None => self.download(source, file, progress),
        }
    }

    /// Only a sound copy counts, as other programs write there too.
    fn find_in_hub_cache(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        self.hub
            .copies(source.repository?, file)
            .into_iter()
            .find(|path| read_verified(file, path).is_ok())
    }

    /// Saves a download. A hub's cache may be shared and read-only, which is no reason to lose it.
    fn keep(&self, source: &Source, file: &SourceFile, bytes: &[u8]) -> Result<PathBuf, Error> {
        if self.hub.fills_cache
            && let Some(repository) = source.repository
            && let Some(path) = self.hub.snapshot(repository, file)
            && write_with_folder(&path, bytes).is_ok()
        {
            return Ok(path);
        }
        self.install(source, file, source.gzipped, bytes)
    }

    /// Writes verified bytes into the store.
    fn install(
        &self,
        source: &Source,
        file: &SourceFile,
        gzipped: bool,
        bytes: &[u8],
    ) -> Result<PathBuf, Error> {
        let folder = self.root.join(source.name);
        let path = folder.join(file_name(file, gzipped));
        let twin = folder.join(file_name(file, !gzipped));
        write_with_folder(&path, bytes)?;
        // A damaged copy under the other name could be found first. It is set aside, not lost.
        if twin.is_file() && read_verified(file, &twin).is_err() {
            fs::rename(&twin, twin.with_added_extension("corrupt")).map_err(Error::io(&twin))?;
        }
        Ok(path)
    }

    fn download(
        &self,
        source: &Source,
        file: &SourceFile,
        progress: &mut dyn FnMut(Transfer),
    ) -> Result<PathBuf, Error> {
        let mirrors = match source.repository {
            Some(repository) => self.mirrors(source.name, &[&self.hub.address(repository)]),
            None => self.mirrors(source.name, source.mirrors),
        };
        let verify = &mut |body: &mut dyn Read| {
            let mut bytes = Vec::new();
            body.read_to_end(&mut bytes)
                .map_err(|error| error.to_string())?;
            file.verified(bytes.as_slice(), source.gzipped)
                .map(|_| bytes)
        };
        let most_bytes = file.most_bytes + MOST_GZIP_OVERHEAD_BYTES;
        let comes_from_hub = source.repository.is_some() && self.mirror.is_none();
        let received = if comes_from_hub && self.hub.offline {
            Err("HF_HUB_OFFLINE turns downloads off".into())
        } else {
            let name = file_name(file, source.gzipped);
            self.receive(&mirrors, &name, most_bytes, progress, verify)
        };
        let why = match received {
            Ok(bytes) => return self.keep(source, file, &bytes),
            Err(why) => why,
        };
        let is_missing = |other: &&SourceFile| *other == file || self.find(source, other).is_none();
        Err(Error::Missing {
            set: source.name,
            files: names(source, source.files.iter().filter(is_missing)),
            why: why.into(),
            address: mirrors
                .first()
                .map_or("its publisher", String::as_str)
                .into(),
            folder: self.root.join(source.name),
            debian_package: source.debian_package,
        })
    }

    /// The user's mirror of a set, or else its publishers'.
    fn mirrors(&self, set: &str, publishers: &[&str]) -> Vec<String> {
        match &self.mirror {
            Some(mirror) => vec![format!("{}/{set}/", mirror.trim_end_matches('/'))],
            None => publishers.iter().map(|&mirror| mirror.into()).collect(),
        }
    }

    /// What `take` makes of a file from the first mirror whose copy it accepts, or why there is none.
    #[cfg_attr(not(feature = "download"), allow(unused_variables))]
    fn receive<T>(
        &self,
        mirrors: &[String],
        name: &str,
        most_bytes: u64,
        progress: &mut dyn FnMut(Transfer),
        take: &mut dyn FnMut(&mut dyn Read) -> Result<T, String>,
    ) -> Result<T, String> {
        #[cfg(feature = "download")]
        if !self.offline {
            let mut failures = Vec::new();
            for address in mirrors.iter().map(|mirror| format!("{mirror}{name}")) {
                match super::download::open(&address, most_bytes, self.timeout, progress)
                    .and_then(|mut body| take(&mut body))
                {
                    Ok(taken) => return Ok(taken),
                    Err(failure) => failures.push(format!("{address}: {failure}")),
                }
            }
            return Err(format!("the download failed ({})", failures.join("; ")));
        }
        let why = if self.offline {
            "downloads are turned off"
        } else {
            "this build has no `download` feature"
        };
        Err(why.into())
    }
}

fn write_with_folder(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let folder = path.parent().expect("a file in a folder");
    fs::create_dir_all(folder).map_err(Error::io(folder))?;
    write_atomically(path, |out| out.write_all(bytes).map_err(Error::io(path)))
}

fn file_name(file: &SourceFile, gzipped: bool) -> String {
    format!("{}{}", file.name, if gzipped { ".gz" } else { "" })
}

fn names<'a>(source: &Source, files: impl Iterator<Item = &'a SourceFile>) -> String {
    files
        .map(|file| file_name(file, source.gzipped))
        .collect::<Vec<_>>()
        .join(", ")
}

fn is_gzipped(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// Allows for other letter cases, and for `train-images.idx3-ubyte`, which some unpackers write.
fn is_named(path: &Path, file: &SourceFile) -> bool {
    let name = if is_gzipped(path) {
        path.file_stem()
    } else {
        path.file_name()
    };
    name.is_some_and(|name| {
        name.to_string_lossy()
            .replace('.', "-")
            .eq_ignore_ascii_case(&file.name.replace('.', "-"))
    })
}

fn read_verified(file: &SourceFile, path: &Path) -> Result<Vec<u8>, Error> {
    let opened = File::open(path).map_err(Error::io(path))?;
    file.verified(opened, is_gzipped(path))
        .map_err(|problem| Error::Corrupt {
            path: path.into(),
            problem,
        })
}
