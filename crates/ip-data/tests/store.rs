//! Named sets on disk, and downloads from a server on loopback.

use std::fs;
use std::path::{Path, PathBuf};

use ip_data::{Error, Features, MFEAT, MNIST, Store};

fn bundled() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets")
}

fn offline(root: &Path) -> Store {
    Store {
        offline: true,
        ..Store::new(root)
    }
}

fn load(store: &Store, name: &str) -> Result<ip_data::Dataset, Error> {
    store.load(&name.parse()?, &mut |_| {})
}

#[test]
fn the_bundled_digits_split_as_in_the_paper() {
    let store = offline(&bundled());
    let train = load(&store, "mfeat:train").unwrap();
    let test = load(&store, "MFEAT-mor:Test").unwrap();
    let (Features::Table(all), Features::Table(mor)) = (&train.features, &test.features) else {
        panic!("tables")
    };
    assert_eq!(
        (all.values.dim(), mor.values.dim()),
        ((1000, 649), (1000, 6))
    );
    assert_eq!([&all.names[0], &all.names[648]], ["fou1", "mor6"]);
    assert_eq!(
        all.values.row(0).to_vec()[643..],
        [1.0, 0.0, 0.0, 133.15, 1.3117, 1620.2]
    );
    assert_eq!(
        mor.values.row(999).to_vec(),
        [1.0, 1.0, 1.0, 133.92, 1.5646, 3808.0]
    );
    let labels = test.labels.unwrap().labels;
    assert!(
        labels
            .indices()
            .iter()
            .enumerate()
            .all(|(row, &digit)| digit as usize == row / 100)
    );
}

#[test]
fn a_missing_set_says_how_to_supply_it() {
    let folder = tempfile::tempdir().unwrap();
    let message = load(&offline(folder.path()), "fashion-mnist:test")
        .unwrap_err()
        .to_string();
    for part in [
        "t10k-images-idx3-ubyte.gz",
        "downloads are turned off",
        "Store::import",
        "dataset-fashion-mnist",
    ] {
        assert!(message.contains(part), "{message}");
    }
    assert!(matches!(
        load(&offline(folder.path()), "mnist"),
        Err(Error::UnknownSet { .. })
    ));
}

#[test]
fn damaged_files_are_refused_until_a_sound_copy_is_imported() {
    let folder = tempfile::tempdir().unwrap();
    let store = offline(folder.path());
    let set = folder.path().join("mfeat");
    fs::create_dir(&set).unwrap();
    let sound = fs::read(bundled().join("mfeat/mfeat-mor.gz")).unwrap();
    let mut flipped = sound.clone();
    flipped[5000] ^= 1;
    for (name, bytes) in [
        ("mfeat-mor.gz", &sound[..9000]),
        ("mfeat-mor.gz", &flipped),
        ("mfeat-mor.gz", b""),
        ("mfeat-mor", b"1 2"),
    ] {
        fs::write(set.join(name), bytes).unwrap();
        assert!(
            matches!(load(&store, "mfeat-mor:train"), Err(Error::Corrupt { path, .. }) if path == set.join(name))
        );
    }
    assert_eq!(store.import(&MFEAT, &bundled()).unwrap().len(), 6);
    assert_eq!(load(&store, "mfeat-mor:train").unwrap().rows(), 1000);
    assert_eq!(fs::read(set.join("mfeat-mor.corrupt")).unwrap(), b"1 2");
    assert!(
        store
            .import(&MNIST, &bundled())
            .unwrap_err()
            .to_string()
            .contains("found none")
    );
}

#[test]
fn an_import_takes_one_file_under_another_spelling() {
    let folder = tempfile::tempdir().unwrap();
    let store = offline(&folder.path().join("store"));
    let given = folder.path().join("MFEAT.ZER.GZ");
    fs::copy(bundled().join("mfeat/mfeat-zer.gz"), &given).unwrap();
    assert_eq!(
        store.import(&MFEAT, &given).unwrap(),
        [store.root.join("mfeat/mfeat-zer.gz")]
    );
    fs::write(&given, "not that file").unwrap();
    assert!(
        store
            .import(&MFEAT, &given)
            .unwrap_err()
            .to_string()
            .contains("damaged, or not from mfeat")
    );
    assert_eq!(load(&store, "mfeat-zer:test").unwrap().rows(), 1000);
}

#[cfg(feature = "download")]
mod downloads {
    use std::io::{Read, Write};
    use std::net::TcpListener;
    use std::time::Duration;

    use ip_data::{Hub, Repository, Source};

    use super::*;

    /// Answers one request with these bytes, and returns the mirror's address. If `stall`, the
    /// connection stays open until the client gives up.
    fn serve(status: &str, promised: usize, body: &[u8], stall: bool) -> &'static str {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/", listener.local_addr().unwrap());
        let reply = [
            format!("HTTP/1.1 {status}\r\nContent-Length: {promised}\r\n\r\n").as_bytes(),
            body,
        ]
        .concat();
        std::thread::spawn(move || {
            let mut stream = listener.accept().unwrap().0;
            let mut request = [0; 4096];
            let _ = stream
                .read(&mut request)
                .and_then(|_| stream.write_all(&reply));
            while stall && stream.read(&mut request).is_ok_and(|read| read > 0) {}
        });
        address.leak()
    }

    fn morphology(mirrors: Vec<&'static str>) -> Source {
        Source {
            mirrors: mirrors.leak(),
            gzipped: true,
            files: &MFEAT.files[5..],
            ..MFEAT
        }
    }

    fn bad_mirrors(sound: &[u8]) -> Vec<&'static str> {
        let other = fs::read(bundled().join("mfeat/mfeat-zer.gz")).unwrap();
        vec![
            serve("404 Not Found", 0, b"", false),
            serve("200 OK", sound.len(), &sound[..100], false),
            serve("200 OK", sound.len(), &sound[..100], true),
            serve("200 OK", 100, &sound[..100], false),
            serve("200 OK", other.len(), &other, false),
            serve("200 OK", 0, b"", false)
                .replace("http:", "https:")
                .leak(),
        ]
    }

    #[test]
    fn bad_mirrors_leave_nothing_behind_and_a_good_one_is_used() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store {
            timeout: Duration::from_secs(2),
            ..Store::new(folder.path())
        };
        let sound = fs::read(bundled().join("mfeat/mfeat-mor.gz")).unwrap();

        let mirrors = bad_mirrors(&sound);
        let message = store
            .fetch(&morphology(mirrors.clone()), &mut |_| {})
            .unwrap_err()
            .to_string();
        assert!(
            mirrors.iter().all(|mirror| message.contains(mirror)) && message.contains("timeout"),
            "{message}"
        );
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);

        let source = morphology(vec![
            serve("500 Broken", 0, b"", false),
            serve("200 OK", sound.len(), &sound, false),
        ]);
        let mut last = None;
        let paths = store
            .fetch(&source, &mut |transfer| {
                last = Some((transfer.received, transfer.total))
            })
            .unwrap();
        assert_eq!(last, Some((sound.len() as u64, Some(sound.len() as u64))));
        assert_eq!(fs::read(&paths[0]).unwrap(), sound);
        // Both servers are spent, so this passes only without a download.
        assert_eq!(store.fetch(&source, &mut |_| {}).unwrap(), paths);
    }

    #[test]
    fn a_hubs_cache_is_filled_and_then_serves_offline() {
        let folder = tempfile::tempdir().unwrap();
        let mut plain = Vec::new();
        let gzipped = fs::File::open(bundled().join("mfeat/mfeat-mor.gz")).unwrap();
        flate2::read::GzDecoder::new(gzipped)
            .read_to_end(&mut plain)
            .unwrap();
        let repository = Some(Repository {
            id: "owner/name",
            revision: "abc",
        });
        let source = Source {
            repository,
            gzipped: false,
            ..morphology(Vec::new())
        };
        let hub = Hub {
            endpoint: serve("200 OK", plain.len(), &plain, false).into(),
            cache: Some(folder.path().join("hub")),
            fills_cache: true,
            offline: false,
        };
        let mut store = Store {
            hub,
            ..Store::new(folder.path().join("store"))
        };
        let snapshot = folder
            .path()
            .join("hub/models--owner--name/snapshots/abc/mfeat-mor");
        for offline in [false, true] {
            store.hub.offline = offline;
            assert_eq!(
                store.fetch(&source, &mut |_| {}).unwrap(),
                std::slice::from_ref(&snapshot)
            );
        }
        fs::write(&snapshot, "damaged").unwrap();
        assert!(
            store
                .fetch(&source, &mut |_| {})
                .unwrap_err()
                .to_string()
                .contains("HF_HUB_OFFLINE")
        );
    }

    #[test]
    fn a_set_is_downloaded_on_first_use_unless_offline() {
        let folder = tempfile::tempdir().unwrap();
        let mut plain = Vec::new();
        let gzipped = fs::File::open(bundled().join("mfeat/mfeat-mor.gz")).unwrap();
        flate2::read::GzDecoder::new(gzipped)
            .read_to_end(&mut plain)
            .unwrap();
        let store = Store {
            mirror: Some(serve("200 OK", plain.len(), &plain, false).into()),
            ..offline(folder.path())
        };
        assert!(matches!(
            load(&store, "mfeat-mor:test"),
            Err(Error::Missing { .. })
        ));
        assert_eq!(
            load(
                &Store {
                    offline: false,
                    ..store
                },
                "mfeat-mor:test"
            )
            .unwrap()
            .rows(),
            1000
        );
    }
}
