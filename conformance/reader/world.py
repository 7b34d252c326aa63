"""The world as it is after a frame."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .errors import require
from .schema import ALL, Value


class Row(NamedTuple):
    component: int
    entity: int


class Key(NamedTuple):
    home: int | None
    name: str


class Info(NamedTuple):
    template: str
    parent: int | None
    owner: int | None
    key: Key | None
    audience: int


class Guard(NamedTuple):
    """Who may see something, and the player that `team` and `owner` refer to."""

    audience: int = ALL
    owner: int | None = None


@dataclass
class World:
    entities: dict[int, Info] = field(default_factory=dict)
    rows: dict[Row, Value] = field(default_factory=dict)
    gone_keys: dict[Key, int] = field(default_factory=dict)

    def copy(self) -> "World":
        return World(self.entities.copy(), self.rows.copy(), self.gone_keys.copy())

    def check_parents(self) -> None:
        for id in self.entities:
            self.lineage(id)

    def lineage(self, id: int | None) -> list[Info]:
        """An entity and then its ancestors."""
        passed: dict[int, Info] = {}
        while id is not None:
            require(id in self.entities, "a parent is absent")
            require(id not in passed, "an entity is its own ancestor")
            passed[id] = self.entities[id]
            id = passed[id].parent
        return list(passed.values())
