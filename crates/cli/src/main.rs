//! The `indet` command.

fn main() -> std::process::ExitCode {
    indet::run_command(std::env::args_os())
}
