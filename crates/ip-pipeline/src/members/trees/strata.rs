//! Choosing a few rows to stand for a class, with less noise than a random sample has.

/// A row of one class.
pub(super) struct Row {
    pub place: usize,
    pub weight: f64,
    /// Its log loss under the trees' own probabilities.
    pub loss: f64,
}

/// Even shares of a budget. What a small class cannot use goes to the larger ones.
pub(super) fn quotas(class_rows: &[usize], mut budget: usize) -> Vec<usize> {
    let mut classes = Vec::from_iter(0..class_rows.len());
    classes.sort_by_key(|&class| class_rows[class]);
    let mut quotas = vec![0; classes.len()];
    for (index, &class) in classes.iter().enumerate() {
        quotas[class] = class_rows[class].min(budget / (classes.len() - index));
        budget -= quotas[class];
    }
    quotas
}

/// Cuts the rows, in order of loss, into at most `count` strata. Returns the place of each stratum's
/// middle row, with the stratum's share of the weight.
///
/// Half of the strata are spread by weight, and half by the chance of a mistake. By weight alone, a
/// common class would keep no row near a rare one, which would then win every vote in between.
pub(super) fn stratify(mut rows: Vec<Row>, count: usize) -> Vec<(usize, f64)> {
    let total_weight: f64 = rows.iter().map(|row| row.weight).sum();
    let share = |row: &Row| row.weight / total_weight;
    if rows.len() <= count {
        return rows.iter().map(|row| (row.place, share(row))).collect();
    }
    rows.sort_by(|a, b| a.loss.total_cmp(&b.loss));
    let doubt = |row: &Row| share(row) * (1.0 - (-row.loss).exp()).max(f64::EPSILON);
    let total_doubt: f64 = rows.iter().map(doubt).sum();

    let mut numbered = Vec::new();
    let mut passed = 0.0;
    for row in &rows {
        let size = f64::midpoint(share(row), doubt(row) / total_doubt);
        let stratum = ((passed + size / 2.0) * count as f64) as usize;
        numbered.push((stratum, row));
        passed += size;
    }
    let mut chosen = Vec::new();
    for stratum in numbered.chunk_by(|a, b| a.0 == b.0) {
        let (_, middle) = stratum[stratum.len() / 2];
        chosen.push((
            middle.place,
            stratum.iter().map(|(_, row)| share(row)).sum(),
        ));
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_class_leaves_its_share_to_the_others() {
        assert_eq!(quotas(&[500, 10, 0, 80], 100), [45, 10, 0, 45]);
    }

    #[test]
    fn the_few_doubtful_rows_of_a_large_class_stand_for_themselves() {
        const ROWS: usize = 10_000;
        const DOUBTFUL: usize = 5;
        let row = |place| Row {
            place,
            weight: 3.0,
            loss: if place < DOUBTFUL { 1.0 } else { 1e-9 },
        };
        let chosen = stratify((0..ROWS).map(row).collect(), 100);
        assert!(chosen.len() <= 100);
        let total: f64 = chosen.iter().map(|(_, share)| share).sum();
        assert!((total - 1.0).abs() < 1e-9);
        for place in 0..DOUBTFUL {
            assert!(chosen.contains(&(place, 1.0 / ROWS as f64)));
        }
    }
}
