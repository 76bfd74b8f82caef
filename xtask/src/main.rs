//! The project's tasks: `cargo xtask reproduce`, `data` and `compare`.

mod compare;
mod data;
mod reproduce;
mod workspace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
struct Arguments {
    #[command(subcommand)]
    task: Task,

    /// Threads to use [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Never download anything (or set INDET_OFFLINE=1)
    #[arg(long, global = true)]
    offline: bool,
}

#[derive(Subcommand)]
enum Task {
    /// Run the papers' experiments, and print our figures beside theirs
    Reproduce(reproduce::Reproduce),
    /// Download or import named data sets
    Data(data::Data),
    /// Time indet beside PyTorch and JAX, or score it beside CatBoost and LightGBM
    Compare(compare::Compare),
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    ip_terminal::interrupt::clean_up_on_signals()?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.map_or(0, usize::from))
        .build_global()?;
    let mut store = ip_data::Store::from_env()?;
    store.offline |= arguments.offline;
    store.other_roots.push(workspace::root().join("datasets"));
    match arguments.task {
        Task::Reproduce(task) => task.run(store),
        Task::Data(task) => task.run(&store),
        Task::Compare(task) => task.run(&store),
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => ip_terminal::failure::report(&error),
    }
}
