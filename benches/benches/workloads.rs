//! The workloads of `cargo xtask compare`, without the peers. They need MNIST.

use criterion::Criterion;
use indet_benches::{Images, WORKLOADS};

fn main() -> anyhow::Result<()> {
    let data = Images::load(&ip_data::Store::from_env()?, "mnist")?;
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for workload in WORKLOADS {
        // Prepared on first use, so that a filtered-out workload costs nothing.
        let timer = std::cell::LazyCell::new(|| workload.task.prepare(&data).expect("the set-up succeeds"));
        criterion.bench_function(workload.name, |bencher| {
            bencher.iter_custom(|repeats| timer(repeats as usize).expect("the workload succeeds"));
        });
    }
    criterion.final_summary();
    Ok(())
}
