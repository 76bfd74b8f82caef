//! From bytes to text.

use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::bytes::Bytes;
use crate::message::quote::quoted;

/// The encoding of a text file. It is parsed from a name such as `windows-1252` or `shift_jis`,
/// and is UTF-8 by default. A byte-order mark overrules it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Encoding(
    /// None for UTF-8, which is passed through so that a bad byte can be given its line.
    Option<&'static encoding_rs::Encoding>,
);

impl FromStr for Encoding {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let find = |name: &str| encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        // Python spells some with other hyphens, such as `latin-1` and `euc_kr`.
        let found = find(name)
            .or_else(|| find(&name.replace('_', "-")))
            .or_else(|| find(&name.replace('-', "")));
        match found {
            Some(encoding) if encoding == encoding_rs::UTF_8 => Ok(Self(None)),
            Some(encoding) => Ok(Self(Some(encoding))),
            None => Err(format!(
                "there is no encoding {}; usual ones are utf-8, windows-1252, macintosh, utf-16le, shift_jis and gbk",
                quoted(name)
            )),
        }
    }
}

impl Encoding {
    /// The bytes as UTF-8.
    pub(crate) fn decode(self, bytes: Bytes) -> Bytes {
        let mut builder = DecodeReaderBytesBuilder::new();
        Box::new(
            builder
                .encoding(self.0)
                .bom_override(true)
                .strip_bom(true)
                .utf8_passthru(true)
                .build(bytes),
        )
    }
}
