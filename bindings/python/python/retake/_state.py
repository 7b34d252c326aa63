"""What a replay holds, as plain objects."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Player:
    """Someone who took part. `owner` is the number that their entities have."""

    owner: int
    name: str
    team: int | None


@dataclass(frozen=True, slots=True)
class Entity:
    """An entity at one frame. `components` has each component's fields, less any withheld."""

    id: int
    template: str
    parent: int | None
    owner: int | None
    owner_name: str | None
    key: str | None
    components: dict[str, dict[str, Any]]


@dataclass(frozen=True, slots=True)
class World:
    """Every entity at one frame, by id. `time` is on the game's clock, in seconds."""

    tick: int
    time: float
    entities: dict[int, Entity]


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened, perhaps to the entity `subject`.

    `late` is how many ticks before `tick` it happened, as in a client's recording.
    """

    tick: int
    time: float
    name: str
    fields: dict[str, Any]
    subject: int | None = None
    late: int = 0
