"""The `retake` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Run the command with this process's arguments, and exit with its code."""
    # Python's own handler only sets a flag, which nothing would look at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_command(["retake", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
