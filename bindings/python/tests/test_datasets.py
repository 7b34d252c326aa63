import copy
import os
from pathlib import Path

import duckdb
import polars as pl
import pytest
from conftest import DUEL, FRAMES, HEADER, body, lines

import retake


@pytest.fixture
def season():
    patched = copy.deepcopy(HEADER)
    patched["components"]["Body"]["fields"] |= {"health": {"type": "f32"}, "mana": {"type": "i64"}}
    Path("season/june").mkdir(parents=True)
    Path("season/a.jsonl").write_bytes(DUEL)
    frame = FRAMES[0] | {"set": [body(1, health=0.5, mana=3)]}
    Path("season/june/b.jsonl").write_bytes(lines(patched, frame))
    Path("season/notes.txt").write_text("dear diary")
    return "season"


def test_every_reader_takes_a_season_with_one_glob(season):
    dataset = retake.dataset(season, "out", tables=["Body", "Kill"])
    assert (sorted(os.listdir("out")), dataset.failures) == (["Body", "Kill"], {})
    wanted = [("a.jsonl", 100, None), ("june/b.jsonl", 0.5, 3)]
    first = (pl.col("tick") == 10) & (pl.col("entity") == 1)
    for frame in [pl.read_parquet("out/Body/*.parquet"), pl.DataFrame(dataset.table("Body"))]:
        assert frame.filter(first).select("replay", "health", "mana").rows() == wanted
    query = (
        f"SELECT replay, health, mana FROM '{dataset.glob('Body')}' WHERE tick = 10 AND entity = 1"
    )
    assert duckdb.sql(query).fetchall() == wanted


def test_a_bad_file_is_reported_and_the_others_go_on(season):
    Path("season/0.retake").write_bytes(b"dear diary")
    with pytest.warns(retake.ReplayWarning, match="0.retake is left out"):
        dataset = retake.dataset(season, tables="Body", rate=2)
    assert isinstance(dataset.failures["0.retake"], retake.InvalidError)
    assert dataset.table("Body")["replay"].value_counts().field("counts").to_pylist() == [12, 1]
    folder = dataset.path
    del dataset
    assert not folder.exists()


def test_a_file_that_is_there_in_part_is_listed(season):
    Path("season/cut.jsonl").write_bytes(DUEL[:-9])
    with pytest.warns(retake.ReplayWarning, match="cut short"):
        assert list(retake.dataset(season).warnings) == ["cut.jsonl"]


def test_a_list_of_files_and_one_thread_give_the_same_rows(season):
    files = retake.find(season)
    assert files == [Path("season/a.jsonl"), Path("season/june/b.jsonl")]
    tables = [retake.dataset(season).table("Body"), retake.dataset(files, threads=1).table("Body")]
    assert tables[0].drop_columns("replay") == tables[1].drop_columns("replay")


def test_only_tables_are_replaced_and_only_by_a_whole_dataset(season):
    retake.dataset(season, "out", tables="Kill")
    with pytest.raises(FileExistsError, match="overwrite"):
        retake.dataset(season, "out")
    with pytest.raises(FileExistsError, match="not a table"):
        retake.dataset(season, season, overwrite=True)
    with pytest.raises(retake.InvalidError, match="nearest is `Body`"):
        retake.dataset(season, "out", tables="Bdy", overwrite=True)
    assert (sorted(os.listdir()), os.listdir("out")) == (["out", "season"], ["Kill"])
    retake.dataset(season, "out", tables="Body", overwrite=True)
    assert os.listdir("out") == ["Body"]


def test_progress_is_shown_and_ctrl_c_leaves_nothing(season, monkeypatch):
    seen = []

    def update(bar, step):
        bar.n += step
        seen.append((bar.n, bar.total))
        if bar.n == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr("tqdm.auto.tqdm.update", update)
    with pytest.raises(KeyboardInterrupt):
        retake.dataset(season, "out")
    assert (seen, os.listdir()) == ([(1, 4), (2, 4), (3, 4)], ["season"])
