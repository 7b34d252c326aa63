"""Holds the reader, and so docs/format.md, to the golden files."""

import json
import subprocess
import sys
import time
import unittest
from pathlib import Path

from reader.errors import Refused
from reader.replay import Replay
from reader.text import lines

HERE = Path(__file__).parent
READ, REFUSE = HERE / "v1/read", HERE / "v1/refuse"


def number(text):
    """A float that equals only the same double, so that -0.0 is not 0.0.

    Both sides write an `f32` as its shortest decimal, so this is exact for those too.
    """
    return "float", float(text).hex()


def parsed(text):
    return [json.loads(line, parse_float=number) for line in text.splitlines()]


class Goldens:
    """The tests of one folder of golden files."""

    folder: Path

    def test_each_replay_reads_as_its_text(self):
        paths = sorted(self.folder.glob("read/*.retake"))
        self.assertTrue(paths)
        texts = self.folder.glob("read/*.jsonl")
        self.assertEqual({path.stem for path in paths}, {path.stem for path in texts})
        for path in paths:
            with self.subTest(path.name):
                found = parsed("\n".join(map(json.dumps, lines(Replay(path.read_bytes())))))
                expected = parsed(path.with_suffix(".jsonl").read_bytes())
                for line, wanted in zip(found, expected, strict=True):
                    self.assertEqual(line, wanted)

    def test_each_bad_file_is_refused_quickly(self):
        bad = self.folder / "refuse"
        names = json.loads((bad / "reasons.json").read_bytes())
        self.assertEqual(set(names), {path.name for path in bad.glob("*.retake")})
        for name in names:
            with self.subTest(name):
                start = time.process_time()
                with self.assertRaises(Refused):
                    Replay((bad / name).read_bytes())
                self.assertLess(time.process_time() - start, 2)


class Codec1(Goldens, unittest.TestCase):
    folder = HERE / "v1"


class Codec2(Goldens, unittest.TestCase):
    folder = HERE / "codec2"


class Prefaces(Goldens, unittest.TestCase):
    folder = HERE / "codec2/prefaces"


class Keys(Goldens, unittest.TestCase):
    folder = HERE / "codec2/keys"


class Records(unittest.TestCase):
    def test_attachments_are_joined_from_their_pieces(self):
        replay = Replay((READ / "attachments.retake").read_bytes())
        pattern = bytes(i % 251 for i in range(65546))
        expected = {"notes.txt": b"Hello.\n", "two pieces": pattern, "empty": b""}
        self.assertEqual(replay.attachments, expected)

    def test_only_the_last_skipped_ticks_hold(self):
        replay = Replay((READ / "skipped.retake").read_bytes())
        self.assertEqual(replay.summary.skipped, (1404, 1500))


class Command(unittest.TestCase):
    def run_on(self, path):
        command = [sys.executable, "-m", "reader", path]
        return subprocess.run(command, cwd=HERE, capture_output=True)

    def test_it_prints_a_replay(self):
        done = self.run_on(READ / "segments.retake")
        self.assertEqual(done.returncode, 0)
        self.assertEqual(parsed(done.stdout), parsed((READ / "segments.jsonl").read_bytes()))

    def test_it_says_why_it_refuses(self):
        done = self.run_on(REFUSE / "wrong-magic.retake")
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertTrue(done.stderr.strip().endswith(b"it is not a Retake replay"))
