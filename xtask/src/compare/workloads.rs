//! Times indet and the peers in turns, so that a machine's slow spells fall on both.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;
use indet_benches::{Images, WORKLOADS, Workload};
use ip_data::Store;
use ip_terminal::output::{note, print};

use super::peers::{PAUSE, rounded, script};
use crate::reproduce::{Cell, Table};

#[derive(Args)]
pub struct Workloads {
    /// The workloads to time [default: all]
    #[arg(value_name = "WORKLOAD", value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name)))]
    workloads: Vec<String>,

    /// Turns that each contestant gets; the median counts
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
}

/// A peer program, which times one round of its workload for each line that it is sent.
struct Peer {
    name: &'static str,
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Peer {
    fn start(python: &Path, name: &'static str, workload: &str, data: &Path) -> Result<Self> {
        let mut command = script(python, &format!("{name}_peer.py"));
        command
            .arg(workload)
            .arg(data)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command
            .spawn()
            .with_context(|| format!("cannot run {}", python.display()))?;
        let answers = BufReader::new(process.stdout.take().expect("piped"));
        let mut peer = Self {
            name,
            process,
            answers,
        };
        // The first round compiles and warms up.
        peer.round()?;
        Ok(peer)
    }

    /// Milliseconds for each way in which the peer can do the work.
    fn round(&mut self) -> Result<BTreeMap<String, f64>> {
        let mut line = String::new();
        let asked = writeln!(self.process.stdin.as_ref().expect("piped"));
        if asked.is_err() || self.answers.read_line(&mut line)? == 0 {
            bail!(
                "the {} peer stopped. Is --python set up as in docs/performance.md?",
                self.name
            );
        }
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

impl Workloads {
    pub fn run(&self, store: &Store, python: &Path) -> Result<()> {
        let mut table = Table::new([
            "Workload",
            "indet, ms",
            "Fastest peer, ms",
            "Ratio",
            "Target",
            "Each peer, ms",
        ]);
        let chosen = |workload: &&Workload| {
            self.workloads.is_empty() || self.workloads.iter().any(|name| name == workload.name)
        };
        for workload in WORKLOADS.iter().filter(chosen) {
            note(format_args!("Timing {}", workload.name));
            let data = Images::load(store, workload.task.data_set())?;
            table.rows.push(self.time(workload, &data, python)?);
        }
        print(table.markdown())
    }

    fn time(&self, workload: &Workload, data: &Images, python: &Path) -> Result<Vec<Cell>> {
        let folder = tempfile::tempdir()?;
        for (name, bytes) in data.raw_arrays() {
            std::fs::write(folder.path().join(name), bytes)?;
        }
        let start = |&name| Peer::start(python, name, workload.name, folder.path());
        let mut peers = workload
            .task
            .peers()
            .iter()
            .map(start)
            .collect::<Result<Vec<_>>>()?;
        let timer = workload.task.prepare(data)?;
        let repeats = workload.task.repeats();
        timer(repeats)?;

        let mut ours = Vec::new();
        let mut theirs = BTreeMap::<_, Vec<f64>>::new();
        for _ in 0..self.rounds {
            std::thread::sleep(PAUSE);
            ours.push(1e3 * timer(repeats)?.as_secs_f64() / repeats as f64);
            for peer in &mut peers {
                std::thread::sleep(PAUSE);
                for (way, time) in peer.round()? {
                    theirs.entry((peer.name, way)).or_default().push(time);
                }
            }
        }
        let mut best_ways = BTreeMap::new();
        for ((peer, _), times) in theirs {
            let best = best_ways.entry(peer).or_insert(f64::INFINITY);
            *best = median(times).min(*best);
        }
        let ours = median(ours);
        let fastest = best_ways.values().copied().fold(f64::INFINITY, f64::min);
        let verdict = if fastest / ours >= workload.target {
            "met"
        } else {
            "missed"
        };
        let each = Vec::from_iter(
            best_ways
                .iter()
                .map(|(peer, &time)| format!("{peer} {}", rounded(time))),
        );
        let ratio = format!("{:.2}x", fastest / ours);
        let target = format!("{}x, {verdict}", workload.target);
        Ok([
            format!("`{}`", workload.name),
            rounded(ours),
            rounded(fastest),
            ratio,
            target,
            each.join(", "),
        ]
        .map(Cell::from)
        .into())
    }
}
