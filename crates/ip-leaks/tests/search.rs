//! Seeded tables whose true groups are known.

use std::collections::BTreeSet;

use ip_leaks::{Found, Identifiers, Naming, Search, Sets, telltale_columns};
use ip_prob::{Inputs, Labels, Splitter};
use ndarray::{Array2, Axis, concatenate};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

type Generator = Xoshiro256PlusPlus;

/// Runs a check on tables of many sizes and widths.
fn for_each_shape(mut check: impl FnMut(&mut Generator, usize, usize)) {
    for seed in 0..24 {
        let rows = [100, 300, 1500][seed % 3];
        let width = [4, 6, 12, 40][seed % 4];
        println!("seed {seed}: {rows} rows of {width}");
        check(&mut Generator::seed_from_u64(seed as u64), rows, width);
    }
}

fn noise(rng: &mut Generator, rows: usize, width: usize) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, width), || rng.sample(StandardNormal))
}

fn coin_labels(rng: &mut Generator, rows: usize) -> Labels {
    Labels::new((0..rows).map(|_| rng.random_range(0..2)).collect(), 2).unwrap()
}

/// Columns that all follow the first, which decides the label.
fn correlated(rng: &mut Generator, rows: usize, width: usize) -> (Array2<f64>, Labels) {
    let mut values = noise(rng, rows, width);
    for mut row in values.outer_iter_mut() {
        for column in 1..width {
            row[column] = row[0] + row[column] / column as f64;
        }
    }
    let classes = values
        .column(0)
        .iter()
        .map(|&value| u32::from(value > 0.3))
        .collect();
    (values, Labels::new(classes, 2).unwrap())
}

fn search(values: &Array2<f64>, labels: &Labels) -> (Found, Vec<u32>) {
    let mut groups = Sets::of_single_rows(labels.rows());
    let found = Search::new(values, labels).join_related_rows(&mut groups);
    (found, groups.leaders())
}

/// The share of the rows that are in the group of the first row with the same origin.
fn share_kept_together(groups: &[u32], origins: &[usize]) -> f64 {
    let first_with = |origin: &usize| origins.iter().position(|other| other == origin).unwrap();
    let together = origins
        .iter()
        .zip(groups)
        .filter(|&(origin, &group)| groups[first_with(origin)] == group);
    together.count() as f64 / origins.len() as f64
}

fn repeated_and_shuffled(rng: &mut Generator, rows: usize, times: usize) -> Vec<usize> {
    let mut origins = Vec::from_iter((0..rows * times).map(|row| row % rows));
    origins.shuffle(rng);
    origins
}

#[test]
fn independent_rows_are_left_alone_however_they_are_sorted() {
    for_each_shape(|rng, rows, width| {
        let (values, labels) = correlated(rng, rows, width);
        let shuffled = Vec::from_iter(0..rows);
        let mut by_class = shuffled.clone();
        by_class.sort_by_key(|&row| labels.indices()[row]);
        let mut by_feature = shuffled.clone();
        by_feature.sort_by(|&a, &b| values[[b, 0]].total_cmp(&values[[a, 0]]));
        let mut by_both = shuffled.clone();
        by_both.sort_by_key(|&row| (labels.indices()[row], (values[[row, 2]] * 1e9) as i64));
        for order in [shuffled, by_class, by_feature, by_both] {
            assert_eq!(
                search(&values.select(Axis(0), &order), &labels.select(&order)).0,
                Found::default()
            );
        }
    });
}

#[test]
fn repeated_and_oversampled_rows_are_exactly_the_groups() {
    for_each_shape(|rng, rows, width| {
        let values = noise(rng, rows, width);
        let labels = coin_labels(rng, rows);
        let in_turn = Vec::from_iter((0..3 * rows).map(|row| row / 3));
        let oversampled =
            Vec::from_iter((0..rows).chain((0..rows).map(|_| rng.random_range(0..rows / 10))));
        for origins in [repeated_and_shuffled(rng, rows, 2), in_turn, oversampled] {
            let (_, groups) = search(&values.select(Axis(0), &origins), &labels.select(&origins));
            assert_eq!(share_kept_together(&groups, &origins), 1.0);
            assert_eq!(BTreeSet::from_iter(groups).len(), rows);
        }
    });
}

#[test]
fn copies_with_a_little_noise_stay_together() {
    for_each_shape(|rng, rows, width| {
        for jitter in [1e-6, 0.003, 0.03] {
            let origins = repeated_and_shuffled(rng, rows, 3);
            let values = noise(rng, rows, width).select(Axis(0), &origins)
                + noise(rng, 3 * rows, width) * jitter;
            let (found, groups) = search(&values, &coin_labels(rng, rows).select(&origins));
            assert!(found.near_copies.is_some(), "{jitter}");
            assert!(share_kept_together(&groups, &origins) > 0.93, "{jitter}");
            assert!(
                BTreeSet::from_iter(groups).len() > rows * 8 / 10,
                "{jitter}"
            );
        }
    });
}

#[test]
fn switches_repeat_by_nature_even_when_read_with_noise() {
    for (seed, switches) in [1, 2, 3, 4, 5, 6].into_iter().enumerate() {
        let rng = &mut Generator::seed_from_u64(seed as u64);
        let random =
            Array2::from_shape_simple_fn((640, switches), || f64::from(rng.random::<bool>()));
        let designed =
            Array2::from_shape_fn((640, switches), |(row, switch)| (row >> switch & 1) as f64);
        for values in [random, designed] {
            let parities = values.outer_iter().map(|row| row.sum() as u32 % 2);
            let labels = Labels::new(parities.collect(), 2).unwrap();
            assert_eq!(search(&values, &labels).0, Found::default(), "{switches}");
            let noisy = values + noise(rng, 640, switches) * 0.01;
            assert_eq!(search(&noisy, &labels).0.near_copies, None, "{switches}");
        }
    }
}

#[test]
fn a_doubled_table_of_switches_is_grouped_in_pairs() {
    let rng = &mut Generator::seed_from_u64(0);
    let values = Array2::from_shape_simple_fn((300, 6), || f64::from(rng.random::<bool>()));
    let origins = repeated_and_shuffled(rng, 300, 2);
    let (found, _) = search(
        &values.select(Axis(0), &origins),
        &coin_labels(rng, 300).select(&origins),
    );
    assert_eq!(
        found.copies.map(|copies| (copies.rows, copies.groups)),
        Some((600, 300))
    );
}

#[test]
fn drifting_readings_are_cut_where_the_label_changes() {
    for_each_shape(|rng, rows, width| {
        let mut values = noise(rng, rows, width);
        // Half of the columns drift, and the others are noise.
        for column in 0..width / 2 {
            values
                .column_mut(column)
                .accumulate_axis_inplace(Axis(0), |&last, next| *next += last);
        }
        let run = rows / 25;
        let origins = Vec::from_iter((0..rows).map(|row| row / run));
        let labels = Labels::new(
            origins
                .iter()
                .map(|&run| (run * run / 3 % 2) as u32)
                .collect(),
            2,
        )
        .unwrap();
        let (found, groups) = search(&values, &labels);
        assert!(found.runs.is_some());
        assert!(share_kept_together(&groups, &origins) > 0.85);
        assert!(BTreeSet::from_iter(groups).len() >= 8);
    });
}

#[test]
fn visits_of_one_patient_in_a_row_stay_together() {
    for_each_shape(|rng, rows, width| {
        let origins = Vec::from_iter((0..2 * rows).map(|row| row / 6));
        let patients = 2 * rows / 6 + 1;
        let values = noise(rng, patients, width).select(Axis(0), &origins)
            + noise(rng, 2 * rows, width) * 0.4;
        let (_, groups) = search(&values, &coin_labels(rng, patients).select(&origins));
        assert!(share_kept_together(&groups, &origins) > 0.9);
    });
}

#[test]
fn an_unnamed_identifier_is_told_from_a_feature_that_decides_the_label() {
    for_each_shape(|rng, rows, width| {
        let origins = repeated_and_shuffled(rng, rows / 2, 4);
        let codes = Array2::from_shape_fn((origins.len(), 1), |(row, _)| origins[row] as f64);
        let labels = coin_labels(rng, rows / 2).select(&origins);
        let is_identifier = |others: Array2<f64>, naming| {
            let values = concatenate![Axis(1), codes, others]
                .as_standard_layout()
                .into_owned();
            Identifiers::among(&values, vec![false; 1 + width], &labels).includes(0, naming)
        };
        let unrelated = noise(rng, origins.len(), width);
        let of_patients = noise(rng, rows / 2, width).select(Axis(0), &origins) + &unrelated * 0.4;
        assert!(is_identifier(of_patients, Naming::Plain));
        assert!(!is_identifier(unrelated.clone(), Naming::Plain));
        assert!(is_identifier(unrelated, Naming::Identifier));

        let (values, labels) = correlated(rng, rows, width);
        let rounded = values.mapv(|value| (value * 10.0).round());
        assert!(
            !Identifiers::among(&rounded, vec![false; width], &labels).includes(0, Naming::Plain)
        );
    });
}

#[test]
fn only_a_column_that_decides_the_label_is_a_telltale() {
    for_each_shape(|rng, rows, width| {
        let labels = coin_labels(rng, rows);
        let mut values = noise(rng, rows, width);
        for (mut row, &class) in values.outer_iter_mut().zip(labels.indices()) {
            row[0] += 2.0 * f64::from(class);
            row[1] += 20.0 * f64::from(class);
            row[2] = if class == 0 { f64::NAN } else { row[2] };
        }
        let telltales = telltale_columns(&values, &labels, &Splitter::default());
        assert_eq!(
            BTreeSet::from_iter(telltales.iter().map(|telltale| telltale.column)),
            [1, 2].into()
        );
    });
}

#[test]
fn an_animal_weighed_every_week_is_told_from_a_postcode_that_decides_the_label() {
    for_each_shape(|rng, rows, width| {
        let weeks = 5;
        let animals = Vec::from_iter((0..rows).map(|row| row / weeks));
        let labels = coin_labels(rng, rows / weeks).select(&animals);
        let mut values = noise(rng, rows, width);
        let mut is_identifier = |week: &mut dyn FnMut(usize) -> usize| {
            for (row, mut cells) in values.outer_iter_mut().enumerate() {
                cells[0] = animals[row] as f64;
                cells[1] = week(row) as f64;
            }
            Identifiers::among(&values, vec![false; width], &labels).includes(0, Naming::Plain)
        };
        assert!(is_identifier(&mut |row| row % weeks));
        assert!(!is_identifier(&mut |_| rng.random_range(0..weeks)));
    });
}

/// Values whose first column holds three categories.
struct WithCategories(Array2<f64>);

impl Inputs for WithCategories {
    fn row_count(&self) -> usize {
        self.0.nrows()
    }

    fn width(&self) -> usize {
        self.0.ncols()
    }

    fn categories(&self, column: usize) -> Option<usize> {
        (column == 0).then_some(3)
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.0.read_row(row, out);
    }
}

#[test]
fn a_file_arranged_by_species_has_no_runs() {
    for_each_shape(|rng, rows, width| {
        let mut values = noise(rng, rows, width);
        for (row, mut cells) in values.outer_iter_mut().enumerate() {
            let species = [0.0, 2.0, 1.0][3 * row / rows];
            cells += 4.0 * species;
            cells[0] = species;
        }
        let labels = coin_labels(rng, rows);
        let found = Search::new(&WithCategories(values), &labels)
            .join_related_rows(&mut Sets::of_single_rows(rows));
        assert_eq!(found.runs, None);
    });
}
