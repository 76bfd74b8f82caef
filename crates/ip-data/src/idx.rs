//! The IDX format of MNIST: two zero bytes, a type, the number of axes, each axis's length as a
//! big-endian `u32`, and then the values.

const UNSIGNED_BYTE: u8 = 0x08;

/// The shape and values of an array of bytes.
pub(crate) fn parse(mut bytes: Vec<u8>) -> Result<(Vec<usize>, Vec<u8>), String> {
    let &[0, 0, UNSIGNED_BYTE, axes, ref rest @ ..] = bytes.as_slice() else {
        return Err("not an IDX file of bytes".into());
    };
    let (lengths, values) =
        rest.split_at_checked(4 * usize::from(axes)).ok_or("the IDX header is cut short")?;
    let shape: Vec<usize> =
        lengths.as_chunks().0.iter().map(|&length| u32::from_be_bytes(length) as usize).collect();
    if shape.iter().try_fold(1usize, |count, &length| count.checked_mul(length)) != Some(values.len()) {
        return Err(format!("the IDX header gives the shape {shape:?}, but {} values follow", values.len()));
    }
    bytes.drain(..4 + 4 * shape.len());
    Ok((shape, bytes))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn only_a_whole_file_parses() {
        let file = [0, 0, 8, 2, 0, 0, 0, 1, 0, 0, 0, 3, 7, 8, 9];
        assert_eq!(parse(file.to_vec()), Ok((vec![1, 3], vec![7, 8, 9])));
        assert!((0..file.len()).all(|length| parse(file[..length].to_vec()).is_err()));
    }
}
