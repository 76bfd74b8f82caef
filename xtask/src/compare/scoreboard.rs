//! The results on a suite of tables, in Markdown.

use serde::Deserialize;

use super::peers::rounded;
use crate::reproduce::{Cell, Table};

const PEERS: [&str; 2] = ["CatBoost", "LightGBMs"];

const LEGEND: &str =
    "Log loss on the test rows. Seconds are indet's / CatBoost's / the LightGBMs'.";

/// How one model did on one table.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Score {
    /// The log loss on the test rows.
    pub loss: f64,
    pub fit_s: f64,
    pub predict_s: f64,
}

pub struct Contest {
    pub table: String,
    pub ours: Score,
    /// In the order of [`PEERS`].
    pub peers: [Score; 2],
}

impl Contest {
    fn loss_ratio(&self, peer: usize) -> f64 {
        self.ours.loss / self.peers[peer].loss
    }

    fn is_won(&self) -> bool {
        self.peers.iter().all(|peer| self.ours.loss < peer.loss)
    }

    fn cells(&self) -> Vec<Cell> {
        let scores = [self.ours, self.peers[0], self.peers[1]];
        let seconds = |of: fn(Score) -> f64| scores.map(|score| rounded(of(score))).join(" / ");
        let mut cells = vec![format!("`{}`", self.table)];
        cells.extend(scores.map(|score| format!("{:.4}", score.loss)));
        cells.extend((0..PEERS.len()).map(|peer| format!("{:.3}", self.loss_ratio(peer))));
        cells.push(seconds(|score| score.fit_s));
        cells.push(seconds(|score| score.predict_s));
        cells.into_iter().map(Cell::from).collect()
    }
}

/// One row a table, and then the figures over all of them.
pub fn markdown(contests: &[Contest]) -> String {
    let mut each = Table::new([
        "Table",
        "indet",
        PEERS[0],
        PEERS[1],
        "To CatBoost",
        "To LightGBMs",
        "Fit, s",
        "Prediction, s",
    ]);
    each.rows.extend(contests.iter().map(Contest::cells));
    let each = each.markdown();
    let totals = totals(contests).markdown();
    let won = contests.iter().filter(|contest| contest.is_won()).count();
    let count = contests.len();
    format!("{LEGEND}\n\n{each}\n{totals}\nindet beats both on {won} of {count} tables.\n")
}

fn totals(contests: &[Contest]) -> Table {
    let mut table = Table::new([
        "Against",
        "Log loss ratio, geometric mean",
        "Tables won",
        "Speed of all fits",
        "Speed of all predictions",
    ]);
    for (peer, name) in PEERS.into_iter().enumerate() {
        let ratios = Vec::from_iter(contests.iter().map(|contest| contest.loss_ratio(peer)));
        let won = ratios.iter().filter(|&&ratio| ratio < 1.0).count();
        let speed = |seconds: fn(Score) -> f64| {
            let theirs: f64 = contests
                .iter()
                .map(|contest| seconds(contest.peers[peer]))
                .sum();
            let ours: f64 = contests.iter().map(|contest| seconds(contest.ours)).sum();
            format!("{:.2}x", theirs / ours)
        };
        let cells = [
            name.into(),
            format!(
                "{:.3}",
                coupled::information::generalised_mean(&ratios, 0.0)
            ),
            won.to_string(),
            speed(|score| score.fit_s),
            speed(|score| score.predict_s),
        ];
        table.rows.push(cells.map(Cell::from).into());
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn losses_are_averaged_geometrically_and_seconds_are_summed() {
        let score = |loss, fit_s| Score {
            loss,
            fit_s,
            predict_s: 0.5,
        };
        let contest = |ours, peers| Contest {
            table: "t".into(),
            ours,
            peers,
        };
        let contests = [
            contest(score(0.1, 1.0), [score(0.4, 10.0), score(0.2, 1.0)]),
            contest(score(0.6, 3.0), [score(0.6, 10.0), score(0.3, 1.0)]),
        ];
        let line = |cells: &Vec<Cell>| Vec::from_iter(cells.iter().map(Cell::to_string)).join(" ");
        assert_eq!(
            Vec::from_iter(totals(&contests).rows.iter().map(line)),
            [
                "CatBoost 0.500 1 5.00x 1.00x",
                "LightGBMs 1.000 1 0.50x 1.00x"
            ]
        );
        assert!(markdown(&contests).ends_with("beats both on 1 of 2 tables.\n"));
    }
}
