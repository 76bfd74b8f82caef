//! Where the named sets come from, and how their files are recognised.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

/// A published data set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Source {
    /// Its name, and that of its folder.
    pub name: &'static str,
    /// Addresses that a file's name is appended to, tried in order.
    pub mirrors: &'static [&'static str],
    /// Its place on the Hugging Face Hub, if it is published there and not on mirrors.
    pub repository: Option<Repository>,
    /// Whether the mirrors serve each file gzipped, as `NAME.gz`.
    pub gzipped: bool,
    /// Its files.
    pub files: &'static [SourceFile],
    /// The Debian package that installs it under `/usr/share/datasets`, if any.
    pub debian_package: Option<&'static str>,
}

/// One revision of a model on the Hugging Face Hub.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Repository {
    /// Its owner and name, with a slash between them.
    pub id: &'static str,
    /// The hash of a commit.
    pub revision: &'static str,
}

/// One file of a [`Source`]. Mirrors compress differently, so it is known by its plain bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SourceFile {
    /// Its name without `.gz`.
    pub name: &'static str,
    /// The size of its largest edition.
    pub most_bytes: u64,
    /// The checksum of each accepted edition, in lower-case hexadecimal.
    pub sha256: &'static [&'static str],
}

impl SourceFile {
    /// The plain bytes if they are this file's, or what is wrong with them.
    pub(crate) fn verified(&self, reader: impl Read, gzipped: bool) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::with_capacity(self.most_bytes as usize + 1);
        let limit = self.most_bytes + 1;
        let read = if gzipped {
            MultiGzDecoder::new(reader)
                .take(limit)
                .read_to_end(&mut bytes)
        } else {
            reader.take(limit).read_to_end(&mut bytes)
        };
        read.map_err(|error| error.to_string())?;
        check_digest(Sha256::new_with_prefix(&bytes), self.sha256)?;
        Ok(bytes)
    }
}

pub(crate) fn check_digest(hash: Sha256, accepted: &[&str]) -> Result<(), String> {
    let digest: String = hash
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    if accepted.contains(&digest.as_str()) {
        Ok(())
    } else {
        Err("its checksum is not the published one".into())
    }
}

/// Everything that comes as single files.
pub const SOURCES: [&Source; 4] = [&MNIST, &FASHION_MNIST, &MFEAT, &RESNET50];

/// ImageNet weights for ResNet-50, by Ross Wightman, Hugo Touvron and Hervé Jégou.
pub const RESNET50: Source = Source {
    name: "resnet50",
    mirrors: &[],
    repository: Some(Repository {
        id: "timm/resnet50.a1_in1k",
        revision: "767268603ca0cb0bfe326fa87277f19c419566ef",
    }),
    gzipped: false,
    files: &[SourceFile {
        name: "model.safetensors",
        most_bytes: 102_469_840,
        sha256: &["773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"],
    }],
    debian_package: None,
};

/// Handwritten digits, by LeCun, Cortes and Burges.
pub const MNIST: Source = Source {
    name: "mnist",
    mirrors: &[
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
    ],
    repository: None,
    gzipped: true,
    files: &[
        SourceFile {
            name: "train-images-idx3-ubyte",
            most_bytes: 47_040_016,
            sha256: &["ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"],
        },
        SourceFile {
            name: "train-labels-idx1-ubyte",
            most_bytes: 60_008,
            sha256: &["65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"],
        },
        SourceFile {
            name: "t10k-images-idx3-ubyte",
            most_bytes: 7_840_016,
            sha256: &["0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"],
        },
        SourceFile {
            name: "t10k-labels-idx1-ubyte",
            most_bytes: 10_008,
            sha256: &["ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"],
        },
    ],
    debian_package: None,
};

/// Photos of clothes, by Zalando Research.
pub const FASHION_MNIST: Source = Source {
    name: "fashion-mnist",
    mirrors: &[
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
    ],
    repository: None,
    gzipped: true,
    files: &[
        SourceFile {
            name: "train-images-idx3-ubyte",
            most_bytes: 47_040_016,
            sha256: &["c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"],
        },
        SourceFile {
            name: "train-labels-idx1-ubyte",
            most_bytes: 60_008,
            sha256: &["bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"],
        },
        SourceFile {
            name: "t10k-images-idx3-ubyte",
            most_bytes: 7_840_016,
            sha256: &["5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b"],
        },
        SourceFile {
            name: "t10k-labels-idx1-ubyte",
            most_bytes: 10_008,
            sha256: &["0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"],
        },
    ],
    debian_package: Some("dataset-fashion-mnist"),
};

/// UCI Multiple Features, by R. Duin. The second edition of each file is the bundled, rounded one.
pub const MFEAT: Source = Source {
    name: "mfeat",
    mirrors: &["https://archive.ics.uci.edu/ml/machine-learning-databases/mfeat/"],
    repository: None,
    gzipped: false,
    files: &[
        SourceFile {
            name: "mfeat-fou",
            most_bytes: 1_826_000,
            sha256: &[
                "d2bed48a4d302efe77bd80d52e16a211e99efe6fee9baf1c28dcc199c43c50ad",
                "ab09233b93df29fef4dd85bd5c2e7a82eea2df0964fa0124627df796b2f82d34",
            ],
        },
        SourceFile {
            name: "mfeat-fac",
            most_bytes: 2_162_000,
            sha256: &[
                "83be9bc9fd50c6dd0b0532f6b6101956f1cf51c71b33f22d3f0cd2b5befb31b5",
                "45853e2ddbb690d9f82a043ab916ad95e160d4e7d0a2d5404ecf099d633e839f",
            ],
        },
        SourceFile {
            name: "mfeat-kar",
            most_bytes: 1_922_000,
            sha256: &[
                "db832668544497d0c06a2c1d1bfa0e17ba672812b7cfa6ed19f0941e19e1d7fa",
                "4a59b77369b991a8ddcff64068010e7122795f23f361821bfa17c939bfe29542",
            ],
        },
        SourceFile {
            name: "mfeat-pix",
            most_bytes: 1_442_000,
            sha256: &[
                "70a1cd033add46614464a8740ddc23c3693765985bde52ccb6b702bff23b64f1",
                "a5ea6ccf4202175f3dd8e8c07fbec6a3975a6447e01b2c8612822b75411d1524",
            ],
        },
        SourceFile {
            name: "mfeat-zer",
            most_bytes: 1_318_000,
            sha256: &[
                "d4a0e302f2f61e823b906f78818c7c0ef078c0bbc23022affd6607d60ecfe4f3",
                "6f00608edea2d1434eeb800cc466769e2f5373132173ce77d8e30449995e6d16",
            ],
        },
        SourceFile {
            name: "mfeat-mor",
            most_bytes: 182_000,
            sha256: &[
                "8767b326d874f096de06d525a2df4e610f4e9dfe91e29c250d8a3054907e3b61",
                "96fbcd7e0b411223671013a2267ce0b4670f739001df6b9e7b812165ca436880",
            ],
        },
    ],
    debian_package: None,
};
