//! Where results go, and what is left when writing fails or is interrupted.

use std::fs::{self, File};

use crate::Sandbox;

const TABLE: &str = "x,label\n1,a\n2,a\n3,a\n7,b\n8,b\n9,b\n";

fn with_model() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("d.csv"), TABLE).unwrap();
    sandbox.run("fit d.csv --model coupled -o m");
    sandbox
}

fn appending_to(sandbox: &Sandbox, name: &str) -> File {
    File::options()
        .append(true)
        .open(sandbox.path(name))
        .unwrap()
}

#[test]
fn a_dash_is_standard_output() {
    let sandbox = with_model();
    assert_eq!(
        sandbox.run("predict m d.csv -o -"),
        sandbox.run("predict m d.csv")
    );
    assert!(
        sandbox
            .run("report m d.csv -o -")
            .starts_with("<!doctype html>")
    );
    let model = sandbox
        .command("fit d.csv --model coupled -o -")
        .output()
        .unwrap()
        .stdout;
    assert!(model == fs::read(sandbox.path("m")).unwrap());
    assert!(!sandbox.path("-").exists());

    let onto_input = sandbox
        .command("predict m d.csv -o -")
        .stdout(appending_to(&sandbox, "d.csv"))
        .output();
    assert_eq!(onto_input.unwrap().status.code(), Some(2));
    assert_eq!(fs::read_to_string(sandbox.path("d.csv")).unwrap(), TABLE);
}

#[test]
fn training_goes_on_without_checkpoints() {
    let sandbox = crate::photos::with_photos();
    let fit = "fit test --encoder cnn --epochs 2 -o";
    assert!(!sandbox.notes(&format!("{fit} with")).contains("checkpoint"));
    fs::remove_dir(sandbox.path("checkpoints")).unwrap();
    fs::write(sandbox.path("checkpoints"), "a file in the folder's place").unwrap();
    let notes = sandbox.notes(&format!("{fit} without"));
    assert_eq!(
        notes.matches("A checkpoint cannot be written").count(),
        1,
        "{notes}"
    );
    assert!(fs::read(sandbox.path("with")).unwrap() == fs::read(sandbox.path("without")).unwrap());
}

#[cfg(unix)]
mod unix {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_standard_stream_by_any_name_is_appended_to() {
        let sandbox = with_model();
        std::os::unix::fs::symlink("/dev/stdout", sandbox.path("link")).unwrap();
        let expected = format!("earlier\n{}", sandbox.run("predict m d.csv"));
        for name in ["-", "/dev/stdout", "/dev/fd/1", "link", "/dev/stderr"] {
            fs::write(sandbox.path("log"), "earlier\n").unwrap();
            let mut command = sandbox.command(&format!("predict m d.csv -o {name}"));
            let log = appending_to(&sandbox, "log");
            if name == "/dev/stderr" {
                command.stderr(log)
            } else {
                command.stdout(log)
            };
            assert!(command.status().unwrap().success());
            assert_eq!(
                fs::read_to_string(sandbox.path("log")).unwrap(),
                expected,
                "{name}"
            );
        }
    }

    #[test]
    fn a_signal_leaves_the_old_file_and_no_partial_one() {
        let sandbox = with_model();
        fs::create_dir(sandbox.path("out")).unwrap();
        fs::write(sandbox.path("out/p.csv"), "old").unwrap();
        let file_count = || fs::read_dir(sandbox.path("out")).unwrap().count();

        let mut child = sandbox
            .command("predict m - -o out/p.csv")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut input = child.stdin.take().unwrap();
        // This is more than a pipe holds, so the command is at work when it has been written.
        input
            .write_all(format!("x\n{}", "5\n".repeat(100_000)).as_bytes())
            .unwrap();
        while file_count() < 2 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        // Not SIGINT, which is ignored where the tests run in the background of a script.
        let kill = format!("kill -TERM {}", child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        // In a pipeline, the same signal ends the input.
        drop(input);
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
        assert_eq!(file_count(), 1);
        assert_eq!(
            fs::read_to_string(sandbox.path("out/p.csv")).unwrap(),
            "old"
        );
    }
}
