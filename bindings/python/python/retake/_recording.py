"""Writing a replay."""

import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _columns, _native
from ._arguments import StrPath
from ._errors import InvalidError, warn
from ._schema import Describer, Precision, annotations_of, is_instance

Audience: TypeAlias = Literal["all", "team", "owner", "server"]
_Section: TypeAlias = Literal["components", "events"]


class Recording:
    """A replay that is being written, which `retake.record` gives.

    Change its world, and call `end_tick` once a step. A component or an event is given as an
    instance of a dataclass, or as a name with a dict or keywords. The first use of a name fixes
    its fields and their types.

    Attributes:
        path: The file.
    """

    def __init__(self, native: _native.Recorder, path: Path, precision: Precision) -> None:
        self.path = path
        self._native = native
        self._describer = Describer(precision)
        # Whether each one's fields were told from their first values alone.
        self._is_inferred: dict[tuple[_Section, str], bool] = {}
        self._dataclasses: dict[tuple[_Section, str], type] = {}
        self._players: dict[int, dict[str, Any]] = {}
        weakref.finalize(self, native.close, False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        # A tick that an exception cut short holds a state that the simulation never had.
        self.close(keep_open_tick=failure is None)

    def __repr__(self) -> str:
        return f"<Recording to {str(self.path)!r}>"

    def close(self, *, keep_open_tick: bool = True) -> None:
        """Finish the replay. A tick that is open is ended first, or else discarded."""
        self._native.close(keep_open_tick)
        while keep_open_tick and self._is_inferred and self._describer.unused_precisions:
            name = self._describer.unused_precisions.pop()
            warn(
                f"{self.path}: no field of floats is named `{name}`, so its precision was not used"
            )

    def flush(self) -> None:
        """Wait until every tick that has ended is on the disk."""
        self._native.flush()

    def define(self, component: str | type, /, **fields: Any) -> None:
        """Declare a component before its first use, as a dataclass or as a name with fields.

        A field is a Python type, a type's name such as `"vec3"`, or a dict as in the text format.
        """
        self._declare("components", component, fields)

    def define_event(self, event: str | type, /, **fields: Any) -> None:
        """Declare an event, as `define` does a component."""
        self._declare("events", event, fields)

    def spawn(
        self,
        template: str,
        *components: Any,
        owner: int | None = None,
        parent: int | None = None,
        audience: Audience = "all",
    ) -> int:
        """Make an entity, perhaps with some dataclasses as components, and return its id."""
        [entity] = self._native.spawn(template, 1, owner, parent, audience)
        for component in components:
            self.set(entity, component)
        return entity

    def spawn_many(
        self,
        template: str,
        count: int,
        *,
        owner: int | None = None,
        parent: int | None = None,
        audience: Audience = "all",
    ) -> NDArray[np.int64]:
        """Make several entities alike, and return their ids."""
        return np.array(self._native.spawn(template, count, owner, parent, audience), np.int64)

    def despawn(self, entities: ArrayLike) -> None:
        """End one entity or several, with their descendants."""
        self._native.despawn(_ids(entities).tolist())

    def teleport(self, entities: ArrayLike) -> None:
        """Mark one entity or several as having jumped, so that nothing blends into this tick."""
        self._native.teleport(_ids(entities).tolist())

    def set_parent(self, entity: int, parent: int | None) -> None:
        """Put an entity under another, whose frame its position is then in."""
        self._native.set_parent(entity, parent)

    def set_owner(self, entity: int, owner: int | None) -> None:
        """Give an entity to a player."""
        self._native.set_owner(entity, owner)

    def set(self, entity: int, component: Any, fields: Any = None, /, **keywords: Any) -> None:
        """Add or change an entity's component. A field that is not given keeps its value."""
        name, values = _split(component, fields, keywords)
        self._ensure("components", name, component, values)
        try:
            self._native.set(entity, name, values)
        except InvalidError as error:
            raise self._explained("components", name, error) from None

    def set_many(
        self, entities: ArrayLike, component: Any, fields: Any = None, /, **keywords: Any
    ) -> None:
        """Add or change a component of many entities, from arrays with a row for each.

        The fields may also be a structured array or a data frame. A single number, flag or string
        serves all rows. A row that is refused raises an error, and the others are set.
        """
        ids = _ids(entities)
        name, values = _split(component, fields, keywords)
        columns = list(_columns.columns(values, len(ids)))
        if len(ids) == 0:
            return
        is_known = ("components", name) in self._is_inferred
        self._ensure("components", name, component, {} if is_known else _columns.first_row(values))
        try:
            self._native.set_rows(ids, name, columns)
        except InvalidError as error:
            raise self._explained("components", name, error) from None

    def remove(self, entity: int, component: str | type) -> None:
        """Take a component from an entity, if it has it."""
        self._native.remove(entity, _name_of(component))

    def emit(
        self, event: Any, fields: Any = None, /, *, subject: int | None = None, **keywords: Any
    ) -> None:
        """Record that something happened in this tick, perhaps to the entity `subject`."""
        name, values = _split(event, fields, keywords)
        self._ensure("events", name, event, values)
        try:
            self._native.emit(name, subject, values)
        except InvalidError as error:
            raise self._explained("events", name, error) from None

    def set_meta(self, key: str, value: Any) -> None:
        """Set a metadata key to anything that JSON can hold."""
        self._native.set_meta(key, value)
        if key == "players":
            self._players = {each["owner"]: dict(each) for each in value or ()}

    def set_player(self, owner: int, name: str, team: int | None = None) -> None:
        """Give an owner number a name, and perhaps a team."""
        players = self._players | {owner: {"owner": owner, "name": name, "team": team}}
        self.set_meta("players", list(players.values()))

    def end_tick(self, *, tick: int | None = None, time: float | None = None) -> int:
        """Record the world as a frame, and return its tick.

        Ticks count from 0 at the tick rate, unless the simulation gives its own `tick` or `time`.
        """
        return self._native.end_tick(tick, time)

    def _declare(self, section: _Section, kind: str | type, fields: Mapping[str, Any]) -> None:
        declared = {**({} if isinstance(kind, str) else annotations_of(kind)), **fields}
        self._add(section, _name_of(kind), declared, {})

    def _ensure(self, section: _Section, name: str, given: Any, values: Mapping[str, Any]) -> None:
        if not isinstance(given, str):
            first = self._dataclasses.setdefault((section, name), type(given))
            if (
                first is not type(given)
                and annotations_of(first).keys() != annotations_of(type(given)).keys()
            ):
                raise InvalidError(f"two dataclasses with different fields are named `{name}`")
        if (section, name) not in self._is_inferred:
            self._add(
                section, name, annotations_of(type(given)) if is_instance(given) else {}, values
            )

    def _add(
        self, section: _Section, name: str, declared: Mapping[str, Any], sample: Mapping[str, Any]
    ) -> None:
        fields = self._describer.fields(name, declared, sample)
        self._native.define({section: {name: {"fields": fields}}})
        self._is_inferred[section, name] = not declared

    def _explained(self, section: _Section, name: str, error: InvalidError) -> InvalidError:
        is_misfit = any(
            words in str(error) for words in ("expected", "unknown field", "not an integer")
        )
        if not (is_misfit and self._is_inferred[section, name]):
            return error
        method = "define" if section == "components" else "define_event"
        hint = f"the first use of `{name}` fixed its fields, which `{method}` can declare"
        return InvalidError(f"{error}; {hint}")


def record(
    path: StrPath,
    *,
    tick_rate: float = 60,
    meta: Mapping[str, Any] | None = None,
    precision: Precision = None,
    overwrite: bool = False,
) -> Recording:
    """Start recording to a file. Use it in a `with` block, which finishes the replay.

    After an exception or Ctrl-C, the replay has every tick that ended. If the process is killed, it
    plays up to about a second of game time before the last that the writer's thread had reached.

    Args:
        path: The file, whose folder is made. One that is there moves to a free name, such as
            `run.1.retake`.
        tick_rate: Ticks a second.
        meta: Metadata, such as `title`.
        precision: The step that floats are rounded to: one for all, or by a name such as
            `position` or `Body.position`. That makes a replay several times smaller.
        overwrite: Whether to delete a file that is there, and not move it aside.
    """
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    native = _native.Recorder(path, {"tick_rate": tick_rate}, dict(meta or {}), overwrite)
    recording = Recording(native, Path(path), precision)
    if meta and "players" in meta:
        recording.set_meta("players", meta["players"])
    return recording


def _name_of(kind: str | type) -> str:
    return kind if isinstance(kind, str) else kind.__name__


def _split(given: Any, fields: Any, keywords: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The name and the fields of a component or an event."""
    if isinstance(given, str):
        name = given
    elif is_instance(given) and fields is None:
        name, fields = type(given).__name__, given
    else:
        raise TypeError(f"expected a name or an instance of a dataclass, found {given!r:.80}")
    if fields is None:
        return name, keywords
    values = _columns.as_mapping(fields)
    if values is None:
        raise TypeError(f"expected the fields of `{name}` by name, found {type(fields).__name__}")
    return name, {**values, **keywords}


def _ids(entities: ArrayLike) -> NDArray[np.uint64]:
    ids = np.asarray(entities)
    if ids.ndim > 1 or (ids.size and ids.dtype.kind not in "iu"):
        raise TypeError(f"expected the ids of entities, found {ids.dtype} in the shape {ids.shape}")
    return ids.ravel().astype(np.uint64)
