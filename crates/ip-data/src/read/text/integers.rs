//! The fast path for short integers, which fill most large tables.

/// The number of up to four digits that `text` starts with, and its length, if `separator` follows.
/// One with a leading zero may be a code, and is left for the general path.
/// All lengths take the same steps, since they cannot be predicted.
#[inline(always)]
pub(crate) fn short_integer(text: &[u8], separator: u8) -> Option<(u32, usize)> {
    let bytes: &[u8; 5] = text.first_chunk()?;
    let digits = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) ^ 0x3030_3030;
    let length =
        ((digits | digits.wrapping_add(0x0606_0606)) & 0xF0F0_F0F0).trailing_zeros() as usize / 8;
    let is_padded = (bytes[0] == b'0') & (length > 1);
    ((length > 0) & !is_padded && bytes[length] == separator).then(|| {
        let pairs = (digits << (32 - 8 * length)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF;
        (pairs.wrapping_mul(100 << 16 | 1) >> 16, length)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn short_integers_read_as_the_standard_library_reads_them() {
        let odd = [
            "", "-7", "1.5", "1e2", "12/3", "1:", ":1", "007", " 1", "é", "123a",
        ]
        .map(String::from);
        for cell in (0..12_000).map(|number| number.to_string()).chain(odd) {
            let expected = cell
                .parse::<u16>()
                .ok()
                .filter(|&number| number < 10_000 && number.to_string() == cell)
                .map(|number| (number.into(), cell.len()));
            assert_eq!(
                super::short_integer(format!("{cell},9876").as_bytes(), b','),
                expected,
                "{cell}"
            );
        }
    }
}
