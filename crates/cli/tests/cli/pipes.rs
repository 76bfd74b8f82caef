//! `predict` on a pipe that stays open.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::*;

/// Only keeps a broken build from hanging the tests.
const PATIENCE: Duration = Duration::from_secs(60);

const HEADER: &str = "id,height,weight,label\n";

struct Service {
    child: Child,
    input: ChildStdin,
    answers: Receiver<String>,
}

impl Service {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.command("predict m -");
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, answers) = channel();
        std::thread::spawn(move || lines.try_for_each(|line| sender.send(line.unwrap())));
        let input = child.stdin.take().unwrap();
        Self {
            child,
            input,
            answers,
        }
    }

    fn ask(&mut self, text: impl AsRef<[u8]>) -> String {
        self.input.write_all(text.as_ref()).unwrap();
        self.answers.recv_timeout(PATIENCE).expect("an answer")
    }

    /// The remaining answers, and the notes.
    fn close(self) -> (Vec<String>, String) {
        drop(self.input);
        let output = self.child.wait_with_output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{notes}");
        (self.answers.iter().collect(), notes)
    }
}

fn rows(count: usize) -> String {
    let line = |row: usize| {
        let height = (row % 2) as f64 + (row as f64).sin();
        let label = ["a", "b"][row % 2];
        format!("{row:05},{height:.4},{},{label}\n", row * 7 % 11)
    };
    (0..count).map(line).collect()
}

fn fitted(header: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("train.csv"), format!("{header}{}", rows(60))).unwrap();
    sandbox.run("fit train.csv -o m --model coupled --label last");
    sandbox
}

/// Sends each piece only once the last has its answer. The answers must be those for a file.
#[track_caller]
fn converse(sandbox: &Sandbox, pieces: &[&str]) -> String {
    fs::write(sandbox.path("new.csv"), pieces.concat()).unwrap();
    let expected = sandbox.run("predict m new.csv");
    let mut service = Service::start(sandbox);
    let mut answers = Vec::from_iter(pieces.iter().map(|piece| service.ask(piece)));
    let (rest, notes) = service.close();
    answers.extend(rest);
    assert_eq!(answers, Vec::from_iter(expected.lines()));
    let notes_on_file = sandbox.notes("predict m new.csv");
    assert_eq!(
        BTreeSet::from_iter(notes.lines()),
        BTreeSet::from_iter(notes_on_file.lines())
    );
    notes
}

#[test]
fn the_header_and_each_row_are_answered_before_the_next_is_sent() {
    let sandbox = fitted(HEADER);
    let conversations: [&[&str]; 6] = [
        &[HEADER, "007,1.5,3,a\n", ",,,\n", "008,,4,\n"],
        &[
            "\u{FEFF}Sizes, by height\r\n\r\nWeight;ID;Height\r\n",
            "3;a;1,5\r\n",
            "4;b;0,25\r\n",
        ],
        &["height weight\n", "1.5 3\n", "0.5 4\n"],
        &["height,weight\n", "metres,kilos\n1.5,3\n", "0.5,4\n"],
        &["\"height\" \"weight\"\n", "\"1\" 1.5 3\n", "\"2\" 0.5 4\n"],
        // A piece may end within a quoted cell of the next row.
        &[
            "note,height,weight\n",
            "x,1.5,3\n\"two\nli",
            "nes\",0.5,4\n",
        ],
    ];
    for pieces in conversations {
        converse(&sandbox, pieces);
    }
}

#[test]
fn only_the_very_last_row_can_be_a_total() {
    let sandbox = fitted(HEADER);
    for total in ["9,3,7,Total\n", "Total,3,7,\n"] {
        let notes = converse(&sandbox, &[HEADER, "1,1.5,3,a\n", total]);
        assert_has(&notes, "looks like a total");
        assert_eq!(
            converse(&sandbox, &[HEADER, total, "1,1.5,3,a\n", total]),
            ""
        );
    }
}

#[test]
fn rows_without_a_header_are_answered_from_the_first() {
    let sandbox = fitted("");
    converse(&sandbox, &[HEADER, "1,1.5,3,a\n"]);
    let mut service = Service::start(&sandbox);
    assert_has(&service.ask("007,1.5,3\n"), "row,column 1,prediction,");
    assert_has(&service.ask(""), "1,007,b,");
    assert_has(&service.ask("008,-0.5,3\n"), "2,008,a,");
    service.close();
}

#[test]
fn a_missing_column_is_an_error_while_the_pipe_is_open() {
    let sandbox = fitted(HEADER);
    let mut service = Service::start(&sandbox);
    service.input.write_all(b"height,mass\n1.5,3\n").unwrap();
    let ending = service.answers.recv_timeout(PATIENCE);
    assert_eq!(ending, Err(std::sync::mpsc::RecvTimeoutError::Disconnected));
    let output = service.child.wait_with_output().unwrap();
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        "the model needs `weight`",
    );
}

#[test]
fn gzip_is_answered_when_flushed_and_a_large_pipe_equals_its_file() {
    let sandbox = fitted(HEADER);
    let rows = rows(60_000) + ",,,\n,,,\n";
    fs::write(sandbox.path("new.csv"), format!("{HEADER}{rows}")).unwrap();
    let expected = sandbox.run("predict m new.csv");

    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let mut service = Service::start(&sandbox);
    let mut answers = Vec::new();
    let (first_row, others) = rows.split_at(rows.find('\n').unwrap() + 1);
    for piece in [HEADER, first_row] {
        encoder.write_all(piece.as_bytes()).unwrap();
        encoder.flush().unwrap();
        answers.push(service.ask(std::mem::take(encoder.get_mut())));
    }
    encoder.write_all(others.as_bytes()).unwrap();
    service.input.write_all(&encoder.finish().unwrap()).unwrap();
    answers.extend(service.close().0);
    assert!(answers == Vec::from_iter(expected.lines()));
}
