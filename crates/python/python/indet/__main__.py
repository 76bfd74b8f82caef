"""The `indet` command."""

import signal
import sys

from indet._indet import run_command


def main() -> int:
    """Runs the command line, and returns its exit status."""
    # The command has its own handler, which deletes half-written files.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["indet", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
