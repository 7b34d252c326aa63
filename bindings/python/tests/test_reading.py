import io
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import COMMAND, DUEL

import retake


def test_every_kind_of_source_opens():
    Path("duel.jsonl").write_bytes(DUEL)
    retake.convert("duel.jsonl", "duel.retake")
    stored = Path("duel.retake").read_bytes()
    text = io.StringIO(DUEL.decode())
    for source in [
        "duel.jsonl",
        Path("duel.retake"),
        DUEL,
        bytearray(stored),
        io.BytesIO(stored),
        text,
    ]:
        replay = retake.open(source)
        assert (replay.meta["title"], replay.frames, replay.complete) == ("Duel", 4, True)
    assert (replay.start_time, replay.end_time, replay.duration) == (10, 13, 3)
    assert (replay.components, replay.event_names) == (["Body"], ["Kill"])
    assert replay.players == {7: retake.Player(7, "East", 0)}
    with pytest.raises(FileExistsError, match="overwrite"):
        retake.convert("duel.jsonl", "duel.retake")


def test_a_replay_can_be_closed():
    with retake.open(DUEL) as replay:
        assert replay.events()
    with pytest.raises(retake.InvalidError, match="closed"):
        replay.events()


def test_templates_that_match_nothing_get_a_warning():
    with pytest.warns(retake.ReplayWarning, match="matches 'Knight'"):
        assert retake.open(DUEL).sample("Body", templates="Knight").values.shape == (4, 0, 3)


def test_a_replay_from_a_path_can_be_pickled():
    Path("duel.jsonl").write_bytes(DUEL)
    assert pickle.loads(pickle.dumps(retake.open("duel.jsonl"))).frames == 4


def test_following_the_owner_of_a_squad_gets_a_warning():
    with retake.record("squad.retake") as recording:
        recording.set_many(recording.spawn_many("unit", 3, owner=1), "Body", x=0.0)
    with pytest.warns(retake.ReplayWarning, match="leaves out 2 samples"):
        retake.open("squad.retake").sample("x", by="owner")


def test_a_url_opens(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    Path("duel.jsonl").write_bytes(DUEL)
    retake.convert("duel.jsonl", "duel.retake")
    serve = [COMMAND, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            upload = [COMMAND, "upload", "duel.retake", server.stdout.readline().strip()]
            url = subprocess.check_output(upload, text=True).strip()
            assert retake.open(url).table("Body") == retake.open(DUEL).table("Body")
            with pytest.raises(retake.ServerError):
                retake.open(url + "0")
        finally:
            server.terminate()


def test_the_world_at_a_moment_has_the_names_of_that_moment():
    replay = retake.open(DUEL)
    world = replay.at(11.9)
    fields = {"Body": {"position": (4, 2), "health": 40}}
    assert world.entities[1] == retake.Entity(1, "knight", None, 7, "North", None, fields)
    assert (world.tick, world.time) == (11, 11)
    assert replay.at(tick=13).entities[3].owner_name == "East"
    assert replay.events() == [retake.Event(12, 12, "Kill", {"weapon": "bow"}, subject=1)]


def test_a_table_goes_to_polars_pandas_and_duckdb_by_its_capsule():
    table = retake.open(DUEL).table("Body")

    class Capsule:
        __arrow_c_stream__ = table.__arrow_c_stream__

    capsule = Capsule()
    health = [100, 100, 40, None, 100]
    names = ["North", None, "North", "North", "East"]
    assert pl.DataFrame(capsule)["health"].to_list() == health
    assert pd.DataFrame.from_arrow(capsule)["owner_name"].dropna().tolist() == list(
        filter(None, names)
    )
    assert duckdb.sql("SELECT health, owner_name FROM capsule").fetchall() == list(
        zip(health, names, strict=True)
    )
    ticks = pl.DataFrame(capsule)["tick"].to_numpy()
    assert np.shares_memory(ticks, table["tick"].chunk(0).to_numpy())


def test_an_event_names_the_owner_of_its_subject():
    [kill] = retake.open(DUEL).table("Kill").to_pylist()
    assert (kill["weapon"], kill["template"], kill["owner_name"]) == ("bow", "knight", "North")


def test_samples_blend_and_have_a_mask():
    samples = retake.open(DUEL).sample("Body", rate=2)
    assert (samples.values.shape, samples.values.dtype) == ((7, 3, 3), np.float32)
    assert samples.features == ["Body.position.x", "Body.position.y", "Body.health"]
    assert samples.times.tolist() == [10, 10.5, 11, 11.5, 12, 12.5, 13]
    assert samples.values[1, 0].tolist() == [2, 1, 100]
    assert samples.present[:, 0].tolist() == [True] * 4 + [False] * 3
    assert np.array_equal(np.isnan(samples).all(axis=2), ~samples.present)


def test_samples_follow_a_player():
    samples = retake.open(DUEL).sample(
        "position.x", by="owner", templates="kn*", start=11, dtype=float
    )
    assert samples.columns == [retake.Column(None, "knight", 7, "East", 0)]
    np.testing.assert_array_equal(samples.values[:, 0, 0], [4, np.nan, -1])
    assert samples.entities[:, 0].tolist() == [1, 0, 3]


def test_the_arrays_of_a_match_equal_its_sampled_table(matches):
    replay = retake.open(matches / "181d6.replay")
    samples = replay.sample(["position", "rotation"], rate=7)
    rows = pl.DataFrame(replay.table("TAGame.RBActor_TA:ReplicatedRBState", rate=7))
    assert rows["entity"].to_list() == samples.entities[samples.present].tolist()
    wanted = np.hstack([rows[name].struct.unnest().to_numpy() for name in ["position", "rotation"]])
    np.testing.assert_allclose(samples.values[samples.present], wanted, rtol=1e-6, atol=1e-3)


def test_exceptions_name_the_cause():
    replay = retake.open(DUEL)
    for call, kind, cause in [
        (lambda: retake.open("absent.retake"), FileNotFoundError, "absent.retake"),
        (lambda: retake.open("."), IsADirectoryError, "directory"),
        (lambda: retake.open(b"dear diary"), retake.InvalidError, "it is not JSON Lines"),
        (
            lambda: retake.open(DUEL.replace(b'"health": 40', b'"hp": 40')),
            ValueError,
            "line 3.*`hp`",
        ),
        (lambda: retake.open(DUEL, limits={"entities": 1}), retake.LimitError, "`entities`"),
        (lambda: retake.open(DUEL, limits={"entity": 1}), ValueError, "nearest is `entities`"),
        (lambda: retake.open(7), TypeError, "found int"),
        (lambda: replay.at(2), retake.OutOfRangeError, "runs from 10.0 to 13.0 s"),
        (lambda: replay.at(tick=99), retake.OutOfRangeError, "tick 99"),
        (lambda: replay.table("Bdy"), retake.InvalidError, "nearest is `Body`"),
        (lambda: replay.events("Kil"), retake.InvalidError, "nearest is `Kill`"),
        (lambda: replay.sample("helth"), retake.InvalidError, "nearest is `health`"),
        (lambda: replay.sample("Body", rate=0), retake.InvalidError, "rate above 0"),
        (lambda: replay.sample("Body", dtype=int), retake.InvalidError, "float32 or float64"),
    ]:
        with pytest.raises(kind, match=cause):
            call()


def test_what_is_cut_or_damaged_warns_and_gives_the_rest():
    with pytest.warns(retake.ReplayWarning, match="line 5: the last line is cut short") as caught:
        assert retake.open(DUEL[:-9]).frames == 3
    assert [each.filename for each in caught] == [__file__]

    write_noise("noise.retake")
    damaged = bytearray(Path("noise.retake").read_bytes())
    damaged[len(damaged) // 2] ^= 1
    replay = retake.open(damaged)
    with pytest.warns(retake.ReplayWarning, match="ticks"):
        gaps = replay.sample("position").gaps
    assert 0 < gaps.sum() < len(gaps) / 2
    with pytest.warns(retake.ReplayWarning, match="ticks"):
        assert replay.table("frames").num_rows == (~gaps).sum()


def write_noise(path):
    dice = np.random.default_rng(1)
    with retake.record(path, tick_rate=10) as recording:
        dots = recording.spawn_many("dot", 50)
        for _ in range(1000):
            recording.set_many(dots, "Body", position=dice.random((50, 3), np.float32))
            recording.end_tick()


def test_other_threads_run_while_it_works():
    write_noise("noise.retake")
    native, steps = retake.open("noise.retake")._native, []
    go = threading.Event()
    other = threading.Thread(target=lambda: (go.wait(), steps.append("other")))
    other.start()
    interval = sys.getswitchinterval()
    # Python then never takes the GIL from a thread that does not let go of it.
    sys.setswitchinterval(1000)
    try:
        go.set()
        native.table("Body", None)
        steps.append("done")
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert steps == ["other", "done"]
