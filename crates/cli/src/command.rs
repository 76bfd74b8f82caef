//! The arguments of the `indet` command, and its entry point.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    audit, drift_command, embed, evaluate, explain, fit, fuse, info, predict, reconstruct, report,
    score,
};

/// Classifiers whose probabilities can be trusted and traced
#[derive(Parser)]
#[command(name = "indet", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Threads to use; results do not depend on it [default: one a core]
    #[arg(long, global = true, display_order = 100, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Never download anything (or set INDET_OFFLINE=1)
    #[arg(long, global = true, display_order = 101)]
    offline: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Train a model and save it
    Fit(Box<fit::Fit>),
    /// Write each row's class probabilities as CSV
    Predict(predict::Predict),
    /// Score a model on labelled data
    Evaluate(evaluate::Evaluate),
    /// Score predictions from any tool
    Score(score::Score),
    /// Show what drives the model, or one row's prediction
    Explain(explain::Explain),
    /// Check whether new data has moved from the training data
    Drift(drift_command::Drift),
    /// List the rows whose labels are likely to be wrong
    Audit(Box<audit::Audit>),
    /// Combine several models' predictions with the coupled Bayes rule
    Fuse(fuse::Fuse),
    /// Write one HTML page on how a model does on some data
    Report(report::Report),
    /// Draw images as a cipae or cipnn model rebuilds them
    Reconstruct(reconstruct::Reconstruct),
    /// Write ResNet-50's features of some images
    Embed(embed::Embed),
    /// Describe a model file
    Info(info::Info),
    /// Print a script that completes commands and options
    Completions {
        /// The shell that will run it
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    ip_terminal::interrupt::clean_up_on_signals()?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.map_or(0, usize::from))
        .build_global()?;
    match arguments.command {
        Command::Fit(fit) => fit.run(arguments.offline),
        Command::Predict(predict) => predict.run(arguments.offline),
        Command::Evaluate(evaluate) => evaluate.run(arguments.offline),
        Command::Reconstruct(reconstruct) => reconstruct.run(arguments.offline),
        Command::Score(score) => score.run(),
        Command::Explain(explain) => explain.run(arguments.offline),
        Command::Drift(drift) => drift.run(arguments.offline),
        Command::Audit(audit) => audit.run(arguments.offline),
        Command::Fuse(fuse) => fuse.run(),
        Command::Report(report) => report.run(arguments.offline),
        Command::Embed(embed) => embed.run(arguments.offline),
        Command::Info(info) => info.run(),
        Command::Completions { shell } => {
            // Through memory, as the generator panics at a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "indet", &mut script);
            ip_terminal::output::write_to(None, |out| Ok(out.write_all(&script)?))
        }
    }
}

/// Runs the `indet` command on these arguments, of which the first is the program's name. It takes
/// over the process's signals and global thread pool, and exits at `--help` or wrong usage.
pub fn run_command(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    run(Arguments::parse_from(arguments)).map_or_else(
        |error| ip_terminal::failure::report(&error),
        |()| ExitCode::SUCCESS,
    )
}
