"""Many replays as one set of tables."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from . import _native
from ._arguments import Limits, Names, StrPath, names
from ._errors import InvalidError, warn

if TYPE_CHECKING:
    import pyarrow


class Dataset:
    """Tables of many replays, as Parquet in a folder. Each has a column `replay`.

    Attributes:
        path: The folder.
        tables: Each table's own folder, by its name.
        failures: Why each file that is left out could not be read, by its name.
        warnings: What is amiss with each file that is there only in part, by its name.
    """

    def __init__(
        self,
        path: Path,
        tables: dict[str, Path],
        failures: dict[str, Exception],
        warnings: dict[str, list[str]],
    ) -> None:
        self.path = path
        self.tables = tables
        self.failures = failures
        self.warnings = warnings

    def __repr__(self) -> str:
        return f"<Dataset of {len(self.tables)} tables in {str(self.path)!r}>"

    def glob(self, name: str) -> str:
        """The pattern by which DuckDB, Polars or Spark reads a table."""
        return str(self._folder(name) / "*.parquet")

    def table(self, name: str) -> "pyarrow.Table":
        """A whole table, read into memory."""
        import pyarrow.parquet

        files = sorted(map(str, self._folder(name).iterdir()))
        return pyarrow.parquet.read_table(files, partitioning=None)

    def _folder(self, name: str) -> Path:
        found = self.tables.get(name) or (self.path / name)
        if found not in self.tables.values():
            raise InvalidError(f"unknown table `{name}`: the dataset has {', '.join(self.tables)}")
        return found


def find(folder: StrPath) -> list[Path]:
    """The files in a folder and below it that are replays or can be imported, in order."""
    return [path for _, path in _native.find_replays(folder)]


def dataset(
    source: StrPath | Iterable[StrPath],
    out: StrPath | None = None,
    *,
    tables: Names | None = None,
    rate: float | None = None,
    threads: int | None = None,
    progress: bool = True,
    overwrite: bool = False,
    limits: Limits = None,
) -> Dataset:
    """Turn many replays into one set of tables, on all cores.

    A file that cannot be read gives a `ReplayWarning` and is listed in `Dataset.failures`.

    Args:
        source: A folder, or some files. They may be anything that `retake.open` takes from a path.
        out: The folder to write, which appears whole or not at all. Without it, the tables are in
            a temporary folder for as long as the dataset is.
        tables: The tables to write. The default is all of them.
        rate: Samples the components this many times a second, as for `Replay.table`.
        threads: The most threads that work. The default is one for each core.
        progress: Whether to show a progress bar, once the work has taken half a second.
        overwrite: Whether to replace `out`, which must then hold nothing but Parquet files.
        limits: Changes to the limits on each replay.
    """
    from tqdm.auto import tqdm

    replays = _replays_of(source)
    if threads is not None and threads < 1:
        raise InvalidError(f"expected at least 1 thread, found {threads}")
    if out is not None:
        _check_replaceable(Path(out), overwrite)
    options = {
        "tables": names(tables),
        "rate": rate,
        "threads": threads,
        "limits": dict(limits or {}),
    }
    failures: dict[str, Exception] = {}
    warnings: dict[str, list[str]] = {}

    def on_warning(name: str, message: str) -> None:
        warnings.setdefault(name, []).append(message)
        warn(f"{name}: {message}")

    def on_failure(name: str, error: Exception) -> None:
        failures[name] = error
        warn(f"{name} is left out: {error}")

    target = None if out is None else Path(out).resolve()
    if target:
        target.parent.mkdir(parents=True, exist_ok=True)
    scratch = tempfile.mkdtemp(prefix=".retake-", dir=target.parent if target else None)
    try:
        folder = Path(scratch, "new")
        folder.mkdir()
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        label = f"{len(replays)} replays"
        with tqdm(total=1, desc=label, bar_format=layout, delay=0.5, disable=not progress) as bar:

            def on_progress(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            written = _native.export_dataset(
                replays, folder, options, on_progress, on_warning, on_failure
            )
        if target:
            _check_replaceable(target, overwrite)
            folder = _move_over(folder, target)
    except BaseException:
        shutil.rmtree(scratch)
        raise
    folders: dict[str, Path] = {}
    for name, path in written:
        folders[path.name if name in folders else name] = folder / path.name
    result = Dataset(folder, folders, failures, warnings)
    if target:
        shutil.rmtree(scratch)
    else:
        weakref.finalize(result, shutil.rmtree, scratch, ignore_errors=True)
    return result


def _replays_of(source: StrPath | Iterable[StrPath]) -> list[tuple[str, Path]]:
    if not isinstance(source, str | os.PathLike):
        return [(os.fspath(path), Path(path)) for path in source]
    if os.path.isfile(source):
        return [(os.fspath(source), Path(source))]
    return _native.find_replays(source)


def _check_replaceable(out: Path, overwrite: bool) -> None:
    if out.is_file():
        raise FileExistsError(f"{out} is a file: name a folder for the tables")
    for path in out.rglob("*"):
        if not path.is_dir() and path.suffix != ".parquet":
            raise FileExistsError(f"{out} holds {path}, which is not a table: name a new folder")
        if not overwrite:
            raise FileExistsError(f"{out} exists: pass overwrite=True to replace it")


def _move_over(new: Path, target: Path) -> Path:
    """What was at `target` goes beside `new`, and comes back if the move fails."""
    old = target.rename(new.with_name("old")) if target.exists() else None
    try:
        return new.rename(target)
    finally:
        if old and not target.exists():
            old.rename(target)
