//! Kinds of file that are not read, but are named for what they are.

const SAVE_AS_CSV: &str = "save the table as CSV";
const UNPACK: &str = "unpack it first, or compress it with gzip or zip";

/// The first bytes of each kind, its name, and what to do about it.
const SIGNATURES: [(&[u8], &str, &str); 14] = [
    (
        b"\xD0\xCF\x11\xE0",
        "an old or encrypted workbook",
        "save it as xlsx or CSV",
    ),
    (b"\xFD7zXZ", "compressed with xz", UNPACK),
    (b"\x28\xB5\x2F\xFD", "compressed with Zstandard", UNPACK),
    (b"7z\xBC\xAF", "a 7-Zip archive", UNPACK),
    (b"Rar!\x1A", "a RAR archive", UNPACK),
    (
        b"FEA1\0",
        "a file of Feather 1",
        "save it as Feather 2 or Parquet",
    ),
    (b"\x89HDF", "an HDF5 file", SAVE_AS_CSV),
    (b"SQLite format 3\0", "an SQLite database", SAVE_AS_CSV),
    (b"X\n\0\0\0", "an RDS file of R's", SAVE_AS_CSV),
    (b"RDX3\n", "an RData file", SAVE_AS_CSV),
    (b"$FL2", "an SPSS file", SAVE_AS_CSV),
    (b"<stata_dta>", "a Stata file", SAVE_AS_CSV),
    (b"MATLAB 5.0", "a MATLAB file", SAVE_AS_CSV),
    (b"%PDF-", "a PDF document", SAVE_AS_CSV),
];

/// Why a file that starts with these bytes is refused, if it is of such a kind.
pub(crate) fn refusal(start: &[u8]) -> Option<String> {
    let (kind, remedy) = match start {
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => ("compressed with bzip2", UNPACK),
        _ if is_arff(start) => ("an ARFF file", SAVE_AS_CSV),
        _ => {
            let &(_, kind, remedy) = SIGNATURES
                .iter()
                .find(|(bytes, ..)| start.starts_with(bytes))?;
            (kind, remedy)
        }
    };
    Some(format!("this is {kind}; {remedy}"))
}

fn is_arff(start: &[u8]) -> bool {
    const KEYWORD: &[u8] = b"@relation";
    let mut lines = start.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first_statement = lines.find(|line| !line.is_empty() && !line.starts_with(b"%"));
    first_statement
        .and_then(|line| line.get(..KEYWORD.len()))
        .is_some_and(|word| word.eq_ignore_ascii_case(KEYWORD))
}
