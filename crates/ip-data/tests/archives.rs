//! The sets of photos, from small archives in the publishers' layouts.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use ip_data::{
    Archive, CIFAR_10, DOGS_VS_CATS, Dataset, Features, ImageShape, NamedSet, STL_10, Store,
    Thumbnail,
};

fn tar_gz(path: &Path, members: &[(String, Vec<u8>)]) {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(
        File::create(path).unwrap(),
        Default::default(),
    ));
    for (name, bytes) in members {
        // By hand, since the builder refuses a name with `..`.
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        tar.append(&header, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap();
}

fn load(store: &Store, name: &str) -> Dataset {
    store.load(&name.parse().unwrap(), &mut |_| {}).unwrap()
}

fn labels(data: &Dataset) -> &[u32] {
    data.labels.as_ref().unwrap().labels.indices()
}

/// The one value that is lit in the first image: its channel, line and column.
fn lit(data: &Dataset) -> [usize; 3] {
    let Features::Images(ImageShape { height, width, .. }, pixels) = &data.features else {
        panic!("images")
    };
    let place = pixels.0.row(0).iter().position(|&level| level > 0).unwrap();
    [
        place / (height * width),
        place / width % height,
        place % width,
    ]
}

fn stl(images: usize) -> Vec<(String, Vec<u8>)> {
    let mut planes = vec![0; images * 3 * 96 * 96];
    planes[96 * 96 + 5 * 96 + 2] = 9;
    let half = |half| {
        [
            (format!("stl10_binary/{half}_X.bin"), planes.clone()),
            (format!("stl10_binary/{half}_y.bin"), vec![10; images]),
        ]
    };
    [half("train"), half("test")].concat()
}

fn sandbox() -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store {
        offline: true,
        ..Store::new(folder.path().join("store"))
    };
    (folder, store)
}

#[test]
fn cifar_is_read_line_by_line_and_only_its_own_files_are_unpacked() {
    let (folder, store) = sandbox();
    let mut record = vec![0; 3073];
    record[0] = 7;
    record[1 + 1024 + 5 * 32 + 2] = 9;
    let names = (1..=5)
        .map(|batch| format!("data_batch_{batch}.bin"))
        .chain(["test_batch.bin", "../../../../stray", "notes"].map(String::from));
    tar_gz(
        &folder.path().join(CIFAR_10.file),
        &Vec::from_iter(names.map(|name| (format!("cifar-10-batches-bin/{name}"), record.clone()))),
    );
    store.import_archive(&CIFAR_10, folder.path()).unwrap();
    let train = load(&store, "cifar-10:train");
    assert_eq!((labels(&train), lit(&train)), (&[7; 5][..], [1, 5, 2]));
    assert_eq!(
        "cifar-10:train"
            .parse::<NamedSet>()
            .unwrap()
            .whole_rows_if_sample(&train),
        Some(50_000)
    );
    let files = walkdir::WalkDir::new(folder.path())
        .into_iter()
        .filter(|entry| entry.as_ref().unwrap().path().is_file());
    assert_eq!(files.count(), 7);
}

#[test]
fn stl_is_read_column_by_column_and_never_replaced_by_less() {
    let (folder, store) = sandbox();
    let path = folder.path().join("any.tgz");
    let mut cut = stl(3);
    let import = |members: &[_]| {
        tar_gz(&path, members);
        store
            .import_archive(&STL_10, &path)
            .map_err(|error| error.to_string())
    };
    import(&stl(2)).unwrap();
    cut[0].1.pop();
    assert!(
        import(&stl(1)).unwrap_err().contains("fewer images")
            && import(&cut).unwrap_err().contains("sound files")
    );
    let test = load(&store, "stl-10:test");
    assert_eq!((labels(&test), lit(&test)), (&[9; 2][..], [1, 2, 5]));
}

#[test]
fn pets_are_split_by_number_and_broken_ones_skipped() {
    let (folder, store) = sandbox();
    let path = folder.path().join("pets.zip");
    let photo = Thumbnail::new(
        &[99; 6],
        ImageShape {
            channels: 1,
            height: 2,
            width: 3,
        },
    )
    .0;
    let mut zip = zip::ZipWriter::new(File::create(&path).unwrap());
    for name in [
        "Cat/0.jpg",
        "Cat/1.jpg",
        "Cat/Thumbs.db",
        "Dog/2.jpg",
        "Dog/4.jpg",
        "Dog/666.jpg",
    ] {
        zip.start_file(
            format!("PetImages/{name}"),
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
        zip.write_all(if name.len() == 9 { &photo } else { b"" })
            .unwrap();
    }
    zip.finish().unwrap();
    store.import_archive(&DOGS_VS_CATS, &path).unwrap();
    let train = load(&store, "dogs-vs-cats:train");
    let test = load(&store, "dogs-vs-cats:test");
    assert_eq!((labels(&train), labels(&test)), (&[0, 1, 1][..], &[0][..]));
    assert!(
        train
            .features
            .photos()
            .unwrap()
            .skipped_note()
            .unwrap()
            .contains("`666.jpg` in `Dog`")
    );
}

#[cfg(feature = "download")]
#[test]
fn a_download_is_kept_only_if_its_checksum_is_the_published_one() {
    use std::io::Read;

    use sha2::Digest;

    let (folder, store) = sandbox();
    tar_gz(&folder.path().join("served"), &stl(1));
    let bytes = fs::read(folder.path().join("served")).unwrap();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let sha256 = String::from_iter(
        sha2::Sha256::digest(&bytes)
            .iter()
            .map(|byte| format!("{byte:02x}")),
    )
    .leak();
    let store = Store {
        offline: false,
        mirror: Some(format!("http://{}", listener.local_addr().unwrap())),
        ..store
    };
    let reply = [
        format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", bytes.len()).into_bytes(),
        bytes,
    ]
    .concat();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().take(2) {
            let _ = stream
                .read(&mut [0; 4096])
                .and_then(|_| stream.write_all(&reply));
        }
    });
    assert!(
        store
            .fetch_archive(&STL_10, &mut |_| {})
            .unwrap_err()
            .to_string()
            .contains("checksum")
    );
    assert_eq!(fs::read_dir(store.root.join("stl-10")).unwrap().count(), 0);
    store
        .fetch_archive(&Archive { sha256, ..STL_10 }, &mut |_| {})
        .unwrap();
    assert_eq!(load(&store, "stl-10:train").rows(), 1);
}
