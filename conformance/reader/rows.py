"""Rows: what both codecs keep of them in a segment."""

from abc import ABC, abstractmethod
from collections.abc import Container

from .errors import require
from .rosters import Names, Roster
from .schema import Node, Schema
from .streams import Stream
from .world import Row, World


class Rows(ABC):
    def __init__(self, stream: Stream, schema: Schema, stale: Roster) -> None:
        self.stream, self.schema, self.stale = stream, schema, stale
        self.added = Names(stream)
        self.roster = Roster(stream)

    @abstractmethod
    def start_block(self) -> None: ...

    @abstractmethod
    def read_added(self, world: World, entities: Container[int]) -> None:
        """The rows must belong to `entities`."""

    @abstractmethod
    def read_changed(self, world: World, old: Container[Row], before: float, now: float) -> None:
        """Takes the rows and the seconds of the frame before, and the seconds of this one."""

    def take_off(self, departed: set[int], removed: set[Row]) -> None:
        self.roster.take_off(departed, removed)

    def component(self, number: int) -> Node:
        require(number < len(self.schema.components), "a component is unknown")
        return self.schema.components[number]

    def added_names(self, entities: Container[int]) -> list[Row]:
        rows = self.added.read()
        require(all(row.entity in entities for row in rows), "a row's entity is absent")
        return rows

    def attend(self, row: Row) -> bool:
        stale = self.stale.histories.get(Row(0, row.entity))
        return self.roster.attend(row, row.component, None if stale is None else stale & 1)
