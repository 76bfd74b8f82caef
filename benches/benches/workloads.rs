//! The workloads of `cargo xtask compare`, without the peers. They need MNIST and Fashion-MNIST.

use criterion::Criterion;
use indet_benches::{Images, WORKLOADS};

fn main() -> anyhow::Result<()> {
    let store = ip_data::Store::from_env()?;
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for workload in WORKLOADS {
        // Prepared on first use, so that a filtered-out workload costs nothing.
        let data = std::cell::LazyCell::new(|| {
            Images::load(&store, workload.task.data_set()).unwrap_or_else(|error| panic!("{error}"))
        });
        let timer =
            std::cell::LazyCell::new(|| workload.task.prepare(&data).expect("the set-up succeeds"));
        criterion.bench_function(workload.name, |bencher| {
            bencher.iter_custom(|repeats| timer(repeats as usize).expect("the workload succeeds"));
        });
    }
    criterion.final_summary();
    Ok(())
}
