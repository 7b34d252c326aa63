"""Prints a replay as JSON Lines: `python3 -m reader FILE`."""

import json
import sys
from pathlib import Path

from .errors import Refused
from .replay import Replay
from .text import lines


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: python3 -m reader FILE")
    try:
        for line in lines(Replay(Path(sys.argv[1]).read_bytes())):
            print(json.dumps(line, separators=(",", ":")))
    except (OSError, Refused) as error:
        sys.exit(f"{sys.argv[1]}: {error}")


main()
