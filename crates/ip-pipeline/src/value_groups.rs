//! The rows of a table that have about the same value in one column.

use std::cmp::Reverse;

use ip_data::Table;

/// About `count` groups of rising numbers, or the `count` commonest categories, and then any gaps.
/// Equal numbers stay together, and each group's rows are in the order of their values.
pub(crate) fn value_groups(table: &Table, column: usize, count: usize) -> Vec<Vec<usize>> {
    let values = table.values.column(column);
    let (gaps, mut filled): (Vec<usize>, Vec<usize>) =
        (0..values.len()).partition(|&row| values[row].is_nan());
    filled.sort_by(|&first, &second| values[first].total_cmp(&values[second]));
    let ties = filled.chunk_by(|&first, &second| values[first] == values[second]);
    let mut ties = Vec::from_iter(ties);
    if table.categories.contains_key(&column) {
        ties.sort_by_key(|rows| Reverse(rows.len()));
        ties.truncate(count);
    }

    let least_rows = if ties.len() > count {
        filled.len().div_ceil(count)
    } else {
        1
    };
    let mut groups = Vec::<Vec<usize>>::new();
    for rows in ties {
        match groups.last_mut() {
            Some(last) if last.len() < least_rows && rows.len() < least_rows => last.extend(rows),
            _ => groups.push(rows.to_vec()),
        }
    }
    if !gaps.is_empty() {
        groups.push(gaps);
    }
    groups
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn a_common_value_and_the_gaps_stand_alone() {
        let values = [f64::NAN, 0.0, 0.0, 0.0, 0.0, 4.0, 3.0, 2.0, 1.0, -1.0];
        let values = Array2::from_shape_vec((10, 1), values.into()).unwrap();
        let table = Table::of_numbers(vec!["x".into()], values);
        let expected = [&[9][..], &[1, 2, 3, 4], &[8, 7, 6], &[5], &[0]];
        assert_eq!(value_groups(&table, 0, 3), expected);
    }
}
