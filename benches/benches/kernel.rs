//! The posterior alone, forward and backward, for a batch of 64 with 2 draws, and for a table's
//! batch against itself under each kind of kernel.

use std::sync::Arc;

use criterion::{Criterion, Throughput};
use ip_core::{Gaussians, Memory, Query, Targets};
use ip_prob::Labels;
use ndarray::Array2;

const BATCH: u64 = 64;
const DRAWS: usize = 2;

/// Targets of this width are an auto-encoder's pixels, and narrower or wider ones are classes.
const PIXELS: usize = 784;

const TABLE_BATCH: usize = 256;
const TABLE_DIMENSIONS: usize = 8;
const KAPPAS: [(&str, f64); 3] = [
    ("gaussian", 0.0),
    ("whole-exponent", -1.0 / 6.0),
    ("fractional-exponent", -0.16),
];

fn normal(seed: u64, shape: (usize, usize), scale: f32) -> Array2<f32> {
    let mut noise = Query::noise(seed);
    Array2::from_shape_simple_fn(shape, || scale * noise.next().expect("endless noise"))
}

fn main() -> anyhow::Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("kernel");
    let seeds: Vec<u64> = (0..BATCH).collect();
    let cases = [
        (3, 3000, 10),
        (3, 3000, 1000),
        (10, 256, 10),
        (100, 500, 10),
        (10_000, 500, 10),
        (2, 3000, PIXELS),
    ];
    for (dimensions, rows, width) in cases {
        let means = normal(1, (rows, dimensions), 6.0);
        let log_vars = normal(2, (rows, dimensions), 0.1);
        let targets: Targets = match width {
            PIXELS => Targets::wide(normal(3, (rows, width), 1.0).view())?,
            _ => Labels::new((0..rows).map(|row| (row % width) as u32).collect(), width)?.into(),
        };
        let memory = Arc::new(Memory::new(
            Gaussians::new(means.view(), log_vars.view())?,
            targets,
        )?);
        let batch = ndarray::s![..seeds.len(), ..];
        let query = Query::sampled(
            Gaussians::new(means.slice(batch), log_vars.slice(batch))?,
            DRAWS,
            &seeds,
        );
        let upstream = normal(4, (seeds.len(), width), 0.1);
        group.throughput(Throughput::Elements((DRAWS * seeds.len() * rows) as u64));
        group.bench_function(
            format!("{dimensions}d-{rows}-rows-{width}-wide"),
            |bencher| {
                bencher.iter(|| {
                    memory
                        .posterior_with_tape(&query, 0.0, &[])
                        .and_then(|(_, tape)| tape.backward(upstream.view()))
                });
            },
        );
    }
    for (name, kappa) in KAPPAS {
        let means = normal(1, (TABLE_BATCH, TABLE_DIMENSIONS), 1.5);
        let log_vars = normal(2, means.dim(), 0.1);
        let ids = Vec::from_iter(0..TABLE_BATCH as u32);
        let labels = Labels::new(ids.iter().map(|id| id % 2).collect(), 2)?;
        let memory = Memory::new(Gaussians::new(means.view(), log_vars.view())?, labels)?;
        let memory = Arc::new(memory.with_kappa(kappa)?);
        let query = Query::at(means.view()).hiding(&ids);
        let rows = Vec::from_iter(0..TABLE_BATCH);
        let upstream = normal(4, (TABLE_BATCH, 2), 0.1);
        group.throughput(Throughput::Elements(TABLE_BATCH.pow(2) as u64));
        group.bench_function(format!("table-batch-{name}"), |bencher| {
            bencher.iter(|| {
                memory
                    .posterior_with_tape(&query, 0.0, &rows)
                    .and_then(|(_, tape)| tape.backward(upstream.view()))
            });
        });
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
