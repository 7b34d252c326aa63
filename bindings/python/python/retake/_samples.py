"""Dense samples, as NumPy arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._state import Player


@dataclass(frozen=True, slots=True)
class Column:
    """One place along the entity axis of `Samples`.

    `entity` is None in samples by owner, where one entity follows another. The owner's name and
    team are those at the end of the replay.
    """

    entity: int | None
    template: str
    owner: int | None
    owner_name: str | None
    owner_team: int | None


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Values at a fixed rate. `numpy.asarray` gives its `values`.

    Attributes:
        values: By time, column and feature. What is absent, null or withheld is NaN.
        present: By time and column: whether an entity is there.
        entities: By time and column: that entity's id, or 0.
        times: Each sample's time on the game's clock, in seconds.
        ticks: The tick of the last frame at or before each sample.
        gaps: Whether each sample lies where ticks are missing, so that its values are only held.
        columns: Whose each column is.
        features: Each feature's path, such as `Body.position.x`.
    """

    values: NDArray[np.floating[Any]]
    present: NDArray[np.bool_]
    entities: NDArray[np.int64]
    times: NDArray[np.float64]
    ticks: NDArray[np.int64]
    gaps: NDArray[np.bool_]
    columns: list[Column]
    features: list[str]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __repr__(self) -> str:
        times, columns, _ = self.values.shape
        return f"<Samples of {times} times, {columns} columns and features {self.features}>"


def from_native(
    raw: dict[str, Any], dtype: np.dtype[Any], players: Mapping[int, Player]
) -> Samples:
    """Wrap the native module's memory, with no copy."""
    columns = []
    for entity, template, owner in raw["columns"]:
        player = players.get(owner)
        name, team = (player.name, player.team) if player else (None, None)
        columns.append(Column(entity, template, owner, name, team))
    times = np.frombuffer(raw["times"], np.float64)
    entities = np.frombuffer(raw["entities"], np.int64).reshape(len(times), len(columns))
    return Samples(
        values=np.frombuffer(raw["values"], dtype).reshape(*entities.shape, len(raw["features"])),
        present=entities != 0,
        entities=entities,
        times=times,
        ticks=np.frombuffer(raw["ticks"], np.int64),
        gaps=np.frombuffer(raw["gaps"], np.bool_),
        columns=columns,
        features=raw["features"],
    )
