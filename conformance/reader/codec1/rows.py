"""A frame's added and changed rows."""

from collections.abc import Container

from ..errors import require
from ..rosters import Roster
from ..rows import Rows
from ..schema import Schema
from ..streams import Stream
from ..values import any_value
from ..world import Row, World
from .changes import Changes, Motion


class Rows1(Rows):
    def __init__(self, stream: Stream, schema: Schema, stale: Roster) -> None:
        super().__init__(stream, schema, stale)
        self.changes: dict[int, Changes] = {}
        self.motions: dict[Row, Motion] = {}

    def start_block(self) -> None:
        """Codec 1 reads nothing but the stream."""

    def read_added(self, world: World, entities: Container[int]) -> None:
        last = None
        for row in self.added_names(entities):
            node = self.component(row.component)
            base = world.rows[last] if last and last.component == row.component else node.default
            world.rows[row], last = any_value(self.stream, node, base), row

    def read_changed(self, world: World, old: Container[Row], before: float, now: float) -> None:
        self.motions = {row: self.motions[row] for row in self.roster.histories}
        self.roster.admit()
        for row in [row for row in self.roster.members() if self.attend(row)]:
            require(row in old and row in world.rows, "a row that changes is absent")
            if row.component not in self.changes:
                node = self.component(row.component)
                self.changes[row.component] = Changes(self.stream, self.schema, node)
            changes = self.changes[row.component]
            if row not in self.motions:
                self.motions[row] = changes.newcomer(before)
            world.rows[row] = changes.read(self.motions[row], now, world.rows[row])
