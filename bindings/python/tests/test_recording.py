import enum
import signal
import subprocess
import sys
from dataclasses import dataclass, make_dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from conftest import COMMAND, DUEL

import retake


class Stance(enum.IntEnum):
    IDLE = 0
    RUN = 1


@dataclass
class Gear:
    name: str
    charges: list[int]


@dataclass
class Hero:
    position: Annotated[retake.Vec3, {"precision": 0.25}]
    speed: float
    stance: Stance
    gear: Gear | None
    scores: dict[str, int]
    target: retake.EntityId
    seed: bytes


@dataclass
class Kill:
    killer: retake.EntityId


def test_dataclasses_come_back():
    hero = Hero(np.array([1.2, 0, 3]), 0.1, Stance.RUN, Gear("bow", []), {"a": 1}, None, b"\0")
    with retake.record("run.retake", tick_rate=10, meta={"title": "Run"}) as recording:
        recording.set_player(7, "North", team=1)
        entity = recording.spawn("hero", hero, owner=7)
        recording.end_tick()
        recording.set(entity, "Hero", gear=None, target=entity, speed=2)
        recording.emit(Kill(entity), subject=entity)
    replay = retake.open("run.retake")
    first = {
        "position": (1.25, 0, 3),
        "speed": 0.1,
        "stance": "RUN",
        "gear": {"name": "bow", "charges": []},
        "scores": {"a": 1},
        "target": None,
        "seed": b"\0",
    }
    assert replay.at(0).entities[entity].components == {"Hero": first}
    last = replay.at(0.1).entities[entity]
    assert last.components["Hero"] == first | {"gear": None, "target": entity, "speed": 2}
    assert (last.owner_name, replay.meta["title"], replay.complete) == ("North", "Run", True)
    assert replay.events() == [retake.Event(1, 0.1, "Kill", {"killer": entity}, entity)]


def test_dicts_are_exact_unless_given_a_precision():
    fields = {
        "position": [0, 0],
        "heat": 0.1,
        "id": 2**62 + 1,
        "tags": ["a"],
        "in": {"on": np.True_},
    }
    with retake.record("run.retake", precision={"position": 0.5}) as recording:
        entity = recording.spawn("dot")
        recording.set(entity, "Body", fields)
        recording.end_tick(tick=5, time=2.5)
        recording.set(entity, "Body", position=(1.3, np.float32(2)))
        assert recording.end_tick(time=3) == 6
    replay = retake.open("run.retake")
    assert replay.at(3).entities[entity].components["Body"] == fields | {"position": [1.5, 2]}
    assert replay.sample("position.y", rate=4).values.ravel().tolist() == [0, 1, 2]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f4", "i1", "i8", "u2", "u8", "?"])
def test_arrays_of_any_type_and_layout_come_back(dtype):
    steps = np.random.default_rng(1).uniform(0, 100, (5, 3, 200)).astype(dtype)
    with retake.record("run.retake") as recording:
        dots = recording.spawn_many("dot", 100)
        for step in steps:
            recording.set_many(dots, "Body", value=step.T[::2])
            recording.end_tick()
    samples = retake.open("run.retake").sample("Body", dtype=np.float64)
    np.testing.assert_array_equal(samples.values, steps.transpose(0, 2, 1)[:, ::2])


def test_many_rows_come_from_records_frames_lists_and_single_values():
    records = np.array([((1, 2), 3), ((4, 5), 6)], [("position", "f4", 2), ("health", "u1")])
    with retake.record("run.retake") as recording:
        dots = recording.spawn_many("dot", 2)
        recording.set_many([], "Body", position=[])
        recording.set_many(dots, "Body", records)
        recording.set_many(dots, "Card", pd.DataFrame({"name": ["a", "b"]}), alive=True)
        recording.set_many(dots, Gear(["x", "y"], [[1], []]))
        recording.set_many(dots, Kill(dots[::-1]))
        recording.end_tick()
        recording.remove(dots[0], Gear)
        recording.despawn(dots[1:])
    replay = retake.open("run.retake")
    assert replay.at(0).entities[dots[1]].components == {
        "Body": {"position": (4, 5), "health": 6},
        "Card": {"name": "b", "alive": True},
        "Gear": {"name": "y", "charges": []},
        "Kill": {"killer": dots[0]},
    }
    [last] = replay.at(tick=1).entities.values()
    assert list(last.components) == ["Body", "Card", "Kill"]


def test_a_mistake_is_named_and_the_recording_goes_on():
    with retake.record("run.retake", precision={"position": 0.1}) as recording:
        dots = recording.spawn_many("dot", 3)
        recording.set_many(dots, "Body", position=np.zeros((3, 2), "f4"), speed=0)
        loop = []
        loop.append(loop)
        for call, kind, cause in [
            (lambda: recording.set(dots[0], "Body", speed=0.5), ValueError, "Body.speed.*`define`"),
            (lambda: recording.set(dots[0], "Body", sped=1), ValueError, "nearest is `speed`"),
            (lambda: recording.set(dots[0], "Body", speed=2**70), ValueError, "out of range"),
            (lambda: recording.set(dots[0], "Body", speed=loop), ValueError, "holds itself"),
            (lambda: recording.set(dots[0], "Body", speed=Path()), TypeError, "Path cannot be"),
            (lambda: recording.set(dots[0], "Body", position=(np.nan, 0)), ValueError, "NaN"),
            (lambda: recording.set(99, "Body", speed=1), ValueError, "entity 99"),
            (lambda: recording.set(dots[0], "Bag", items=[]), ValueError, "Bag.items: its type"),
            (lambda: recording.set(dots[0], "Bag", items=loop), ValueError, "holds itself"),
            (
                lambda: recording.set_many(dots, "Body", position=np.ones((2, 3))),
                ValueError,
                "3 entities",
            ),
            (
                lambda: recording.set_many(dots, "Body", position=np.ones((3, 3))),
                ValueError,
                "rows of 2",
            ),
            (lambda: recording.set_many([0.5], "Body", speed=1), TypeError, "ids of entities"),
            (lambda: recording.despawn([dots[0], 99]), ValueError, "entity 99"),
            (lambda: recording.end_tick(time=-1), ValueError, "negative"),
        ]:
            with pytest.raises(kind, match=cause):
                call()
    assert len(retake.open("run.retake").at(0).entities) == 3
    with pytest.raises(retake.InvalidError, match="closed"):
        recording.end_tick()


def test_lists_and_masked_arrays_keep_their_meaning():
    @dataclass
    class Body:
        position: list[float]

    with retake.record("run.retake") as recording:
        dots = recording.spawn_many("dot", 2)
        recording.set_many(dots, Body([[1, 2], [3, 4]]))
        recording.set_many(dots, "Heat", degrees=[0, 0.5])
        recording.define("Gauge", level=float | None)
        recording.set_many(dots, "Gauge", level=np.ma.array([1.0, 2.0], mask=[True, False]))
    values = retake.open("run.retake").sample(["position", "degrees", "level"]).values
    np.testing.assert_array_equal(values, [[[1, 2, 0, np.nan], [3, 4, 0.5, 2]]])


def test_a_precision_that_names_no_field_gets_a_warning():
    recording = retake.record("run.retake", precision={"postion": 0.1})
    recording.set(recording.spawn("dot"), "Body", position=(0, 0))
    with pytest.warns(retake.ReplayWarning, match="`postion`"):
        recording.close()


def test_a_key_that_leaves_a_dict_is_gone_or_refused():
    @dataclass
    class Bag:
        items: dict

    with retake.record("run.retake") as recording:
        dot = recording.spawn("dot", Bag({"a": 1, "b": 2.5}))
        recording.set(dot, Bag({"a": 1}))
        recording.set(dot, "Box", items={"a": 1, "b": 2}, seed=b"a", count=1)
        for fields, cause in [
            ({"items": {"a": 1}}, "`b` is missing"),
            ({"seed": "test"}, "found a str"),
            ({"count": "7"}, "found a str"),
        ]:
            with pytest.raises(retake.InvalidError, match=cause):
                recording.set(dot, "Box", fields)
        with pytest.raises(retake.InvalidError, match="tuple"):
            recording.set_many([dot], "Box", count=(1,))
    assert retake.open("run.retake").at(0).entities[dot].components["Bag"] == {"items": {"a": 1}}


def test_a_dataclass_gives_its_defaults_and_keeps_its_name():
    flags = enum.IntFlag("Flags", "a b")
    fields = [("mana", float), ("health", int, 100), ("flags", flags, flags.a | flags.b)]
    with retake.record("run.retake", precision=0.5) as recording:
        recording.define(make_dataclass("Stats", fields))
        recording.set(recording.spawn("dot"), "Stats", mana=1.4)
        recording.emit(Kill(None))
        with pytest.raises(retake.InvalidError, match="two dataclasses"):
            recording.emit(make_dataclass("Kill", [])())
    stats = retake.open("run.retake").at(0).entities[1].components["Stats"]
    assert stats == {"mana": 1.5, "health": 100, "flags": 3}


def test_a_file_that_is_there_is_kept():
    Path("run.retake").write_text("precious")
    retake.record("run.retake").close()
    assert Path("run.1.retake").read_text() == "precious"


SIMULATION = """
import sys, retake
{opening}
    dot = recording.spawn("dot")
    for tick in range(500):
        recording.set(dot, "Body", x=tick)
        recording.end_tick()
    recording.set(dot, "Body", x=-1)
    {last}
"""
WITH = 'with retake.record("run.retake") as recording:'
WAIT = "recording.flush(); print(flush=True); sys.stdin.read()"


@pytest.mark.filterwarnings("ignore::retake.ReplayWarning")
@pytest.mark.parametrize(
    ("opening", "last", "stop", "complete"),
    [
        (WITH, "1 / 0", None, True),
        ('if recording := retake.record("run.retake"):', "pass", None, True),
        (WITH, WAIT, signal.SIGINT, True),
        (WITH, WAIT, signal.SIGKILL, False),
    ],
)
def test_a_crash_leaves_every_whole_tick(opening, last, stop, complete):
    script = SIMULATION.format(opening=opening, last=last)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], preexec_fn=heed_ctrl_c, **pipes) as child:
        child.stdout.readline()
        if stop:
            child.send_signal(stop)
        child.wait()
    replay = retake.open("run.retake")
    assert (replay.complete, replay.table("Body")["x"].to_pylist()) == (complete, list(range(500)))


def test_a_slow_simulation_is_flushed_by_the_wall_clock():
    script = """
import os, time, retake
recording = retake.record("run.retake")
for _ in range(12):
    recording.end_tick()
    time.sleep(0.2)
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    with pytest.warns(retake.ReplayWarning, match="unfinished"):
        assert retake.open("run.retake").frames > 1


def test_a_forked_child_leaves_the_recording_to_its_parent():
    script = SIMULATION.format(opening=WITH, last="import os; os.fork() or sys.exit(); os.wait()")
    subprocess.run([sys.executable, "-c", script], check=True, timeout=20)
    assert retake.open("run.retake").frames == 501


def test_a_hang_up_loses_nothing_of_an_import():
    command = [COMMAND, "import", "-", "-o", "run.retake"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        # More than a pipe holds, so the import is under way.
        child.stdin.write(DUEL + b"\n" * 200_000)
        child.stdin.flush()
        child.send_signal(signal.SIGHUP)
    with pytest.warns(retake.ReplayWarning, match="unfinished"):
        assert retake.open("run.retake").frames == 4


def heed_ctrl_c():
    """A shell has its background jobs ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_the_command_comes_along():
    subprocess.run([COMMAND, "import", "-", "-o", "duel.retake"], input=DUEL, check=True)
    assert b"ok, 4 frames" in subprocess.check_output([COMMAND, "check", "duel.retake"])
    failed = subprocess.run(
        [sys.executable, "-m", "retake", "check", "absent"], capture_output=True
    )
    assert (failed.returncode, failed.stderr[:14]) == (2, b"error: absent:")
