import json
import os
import sysconfig
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
COMMAND = str(Path(sysconfig.get_path("scripts"), "retake"))

HEADER = {
    "retake": 1,
    "tick_rate": 1,
    "meta": {"title": "Duel", "players": [{"owner": 7, "name": "North", "team": 0}]},
    "components": {
        "Body": {
            "fields": {
                "position": {"type": "vec2", "role": "position"},
                "health": {"type": "i64", "default": 100},
            }
        }
    },
    "events": {"Kill": {"fields": {"weapon": {"type": "string"}}}},
}


def body(entity, **fields):
    return {"id": entity, "components": {"Body": fields}}


# From 10 s: North walks, is killed, and comes back under another name. The ball lies still.
FRAMES = [
    {
        "tick": 10,
        "spawn": [{"id": 1, "template": "knight", "owner": 7}, {"id": 2, "template": "ball"}],
        "set": [body(1, position=[0, 0]), body(2, position=[9, 9])],
    },
    {"tick": 11, "set": [body(1, position=[4, 2], health=40)]},
    {
        "tick": 12,
        "despawn": [1],
        "events": [{"name": "Kill", "subject": 1, "fields": {"weapon": "bow"}}],
    },
    {
        "tick": 13,
        "meta": {"players": [{"owner": 7, "name": "East", "team": 0}]},
        "spawn": [{"id": 3, "template": "knight", "owner": 7}],
        "set": [body(3, position=[-1, -1])],
    },
]


def lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects).encode()


DUEL = lines(HEADER, *FRAMES)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def matches():
    """The real matches, which are kept beside the repository."""
    folder = Path(os.environ.get("RETAKE_CORPUS", REPOSITORY.parent / "shared/corpus"))
    if not folder.is_dir():
        assert os.environ.get("CI") != "true", f"{folder} is absent, and CI must not skip it"
        pytest.skip(f"{folder} is absent")
    return folder / "rocket-league"
