"""Reading one replay."""

import functools
import json
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self, TextIO

import numpy as np
from numpy.typing import DTypeLike

from . import _native, _samples, _view
from ._arguments import Limits, Names, StrPath, names
from ._errors import InvalidError, OutOfRangeError, warn
from ._state import Entity, Event, Player, World

if TYPE_CHECKING:
    import pyarrow


class Replay:
    """A replay, which `retake.open` gives. Several threads may read one at once.

    Every time is on the game's clock, in seconds. That clock need not start at zero.

    Attributes:
        name: What messages call it.
        meta: The metadata, as it was when the recording ended.
        players: Those who took part, by owner number.
        schema: The components and events, as in the header of the text format.
        components: The components' names.
        event_names: The events' names.
        tick_rate: Ticks a second.
        first_tick: The first frame's tick, or None if there are no frames.
        last_tick: The last frame's tick, or None.
        start_time: The first frame's time.
        end_time: The last frame's time.
        duration: Seconds from the first frame to the last.
        frames: How many frames it has.
        complete: False if the recording was cut short, or is still going on.
    """

    def __init__(
        self, native: _native.Replay, name: str, reopen: Callable[[], "Replay"] | None = None
    ) -> None:
        summary = json.loads(native.summary())
        self._opened: _native.Replay | None = native
        self._reopen = reopen
        self.name = name
        self.meta: dict[str, Any] = summary["meta"]
        self.players = {
            each["owner"]: Player(each["owner"], each["name"], each.get("team"))
            for each in summary["players"]
        }
        self.schema: dict[str, Any] = json.loads(summary["schema"])
        self.components: list[str] = list(self.schema.get("components", ()))
        self.event_names: list[str] = list(self.schema.get("events", ()))
        self.tick_rate: float = summary["tick_rate"]
        self.first_tick: int | None = summary["first_tick"]
        self.last_tick: int | None = summary["last_tick"]
        self.start_time: float = summary["start_time"]
        self.end_time: float = summary["end_time"]
        self.duration: float = summary["duration"]
        self.frames: int = summary["frames"]
        self.complete: bool = summary["complete"]

    def __repr__(self) -> str:
        return f"<Replay {self.name!r} of {self.frames} frames over {self.duration:g} s>"

    def __reduce__(self) -> tuple[Callable[[], "Replay"], tuple[()]]:
        if self._reopen is None:
            raise TypeError("only a replay that was opened from a path can be pickled")
        return self._reopen, ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of its file now, and not when it is collected. Its attributes stay."""
        self._opened = None

    @property
    def _native(self) -> _native.Replay:
        if self._opened is None:
            raise InvalidError(f"{self.name}: the replay is closed")
        return self._opened

    def at(self, time: float | None = None, *, tick: int | None = None) -> World:
        """The world at the last frame at or before a time or a tick. Nothing is blended."""
        if (time is None) == (tick is None):
            raise TypeError("give either a time or a tick")
        if time is not None and not self.start_time <= round(time, 6) <= self.end_time:
            span = f"which runs from {self.start_time} to {self.end_time} s"
            raise OutOfRangeError(f"{self.name}: {time} s is outside the replay, {span}")
        if tick is not None and tick < 0:
            raise OutOfRangeError(f"{self.name}: tick {tick} is outside the replay")
        world = self._native.world(time or 0.0, tick)
        entities = {each["id"]: Entity(**each) for each in world["entities"]}
        return World(world["tick"], world["time"], entities)

    def events(self, name: str | None = None) -> list[Event]:
        """Every event in order, or those with one name. It decodes no state, so it is quick."""
        return [Event(**each) for each in self._native.events(name)]

    def table(self, name: str, *, rate: float | None = None) -> "pyarrow.Table":
        """A component or an event, or `entities`, `frames` or `meta`, as an Arrow table.

        Polars, pandas and DuckDB take it through the Arrow PyCapsule interface. The columns are
        those of `retake export`, and include `owner_name`.

        Args:
            name: The table's name.
            rate: Gives a component a row for each entity this many times a second, blended as in
                playback. Without it, there is a row for each change.
        """
        # Importing PyArrow takes longer than all the rest, and recording does without it.
        import pyarrow
        import pyarrow.parquet

        encoded = pyarrow.BufferReader(self._native.table(name, rate))
        return pyarrow.parquet.ParquetFile(encoded).read()

    def sample(
        self,
        features: Names,
        *,
        rate: float | None = None,
        templates: Names | None = None,
        by: Literal["entity", "owner"] = "entity",
        start: float | None = None,
        end: float | None = None,
        dtype: DTypeLike = np.float32,
    ) -> _samples.Samples:
        """An array of time by entity by feature, blended as playback blends.

        Args:
            features: Each is a component, a path such as `Body.position` or `Body.position.x`, a
                role, or a field's name alone. The entities are those that have the first.
            rate: Samples a second. The default is the tick rate.
            templates: Keeps only entities with one of these, in which `*` matches anything.
            by: With `"owner"`, each player has one column, which follows them across respawns.
                Entities with no owner, such as a ball, are followed by their template.
            start: The first sample's time. The default is that of the first frame.
            end: No sample is later than this.
            dtype: `float32`, or `float64` to keep doubles and large integers.
        """
        kind = np.dtype(dtype)
        if kind not in (np.float32, np.float64):
            raise InvalidError(f"expected the dtype float32 or float64, found {kind}")
        if by not in ("entity", "owner"):
            raise InvalidError(f'expected by="entity" or by="owner", found {by!r}')
        query = {
            "features": names(features),
            "rate": rate,
            "templates": names(templates),
            "by_owner": by == "owner",
            "start": start,
            "end": end,
            "doubles": kind == np.float64,
        }
        raw = _native.sample(self._native, query)
        samples = _samples.from_native(raw, kind, self.players)
        # A wreck that lingers beside its successor is no cause for a warning.
        if raw["covered"] > samples.present.sum() / 20:
            warn(
                f"{self.name}: players own several entities alike at once, and a column has only "
                f'the newest, which leaves out {raw["covered"]} samples: use by="entity" for all'
            )
        if templates and not samples.columns:
            warn(f"{self.name}: no entity that has `{samples.features[0]}` matches {templates!r}")
        return samples

    def view(self, *, block: bool | None = None, browser: bool = True, port: int = 0) -> _view.View:
        """Show it in the viewer: inline in a notebook, or else in the browser.

        Args:
            block: Whether to wait for Ctrl-C. By default a script waits, since the viewer ends
                with it, and a notebook or a prompt does not.
            browser: Whether to open a browser, outside a notebook.
            port: The port on 127.0.0.1 to listen on. The default is any that is free.
        """
        return _view.show(self._native, os.path.basename(self.name), block, browser, port)


def open(
    source: StrPath | bytes | bytearray | memoryview | BinaryIO | TextIO,
    *,
    token: str | None = None,
    limits: Limits = None,
) -> Replay:
    """Open a replay, or import JSON Lines, a Rocket League match or BVH in memory.

    One that is unfinished or damaged opens with a `ReplayWarning`.

    Args:
        source: A path, a server's URL for a replay, bytes, or a file that is open for reading.
        token: For a server. The default is the variable `RETAKE_TOKEN`.
        limits: Changes to the limits on input, such as `{"world_bytes": 8 << 30}`.
    """
    changes = dict(limits or {})
    if isinstance(source, str) and source.startswith(("http://", "https://")):
        name = re.sub("://.*@", "://", source)
        token = token or os.environ.get("RETAKE_TOKEN") or None
        return Replay(_native.Replay.from_url(name, source, token, changes), name)
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        reopen = functools.partial(open, os.path.abspath(name), limits=changes)
        return Replay(_native.Replay.from_path(name, source, changes), name, reopen)
    if not isinstance(source, bytes | bytearray | memoryview) and not hasattr(source, "read"):
        raise TypeError(f"expected a path, a URL, bytes or a file, found {type(source).__name__}")
    content = source.read() if hasattr(source, "read") else source
    name = str(getattr(source, "name", "<bytes>"))
    content = content.encode() if isinstance(content, str) else bytes(content)
    return Replay(_native.Replay.from_bytes(name, content, changes), name)


def convert(
    source: StrPath, destination: StrPath, *, overwrite: bool = False, limits: Limits = None
) -> None:
    """Import a file as a replay, as `retake import` does, so that it then opens at once.

    The destination appears whole or not at all. If it exists, that is an error unless `overwrite`.
    """
    target = Path(destination)
    if target.exists() and not overwrite:
        raise FileExistsError(f"{target} exists: pass overwrite=True to replace it")
    content = _native.convert(os.fspath(source), source, dict(limits or {}))
    with tempfile.TemporaryDirectory(prefix=".retake-", dir=target.parent) as scratch:
        whole = Path(scratch, target.name)
        whole.write_bytes(content)
        whole.replace(target)
