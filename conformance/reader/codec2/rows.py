"""A frame's added and changed rows."""

import math
from collections.abc import Callable, Container
from functools import partial
from itertools import groupby

from ..errors import require
from ..leaves import leaves_of
from ..rosters import Roster
from ..rows import Rows
from ..schema import Schema, Value
from ..streams import Stream
from ..world import Row, World
from .added import Additions
from .bodies import Bodies
from .changes import Changes
from .columns import Columns
from .residuals import Residuals
from .units import Units


class Rows2(Rows):
    def __init__(
        self, stream: Stream, schema: Schema, stale: Roster, bodies: Container[int]
    ) -> None:
        super().__init__(stream, schema, stale)
        self.residuals = Residuals(stream)
        self.units = Units(stream, self.residuals)
        self.columns = Columns(stream)
        self.additions: dict[int, Additions] = {}
        self.body_numbers = bodies
        self.bodies: dict[int, Bodies] = {}
        self.changes: dict[int, Changes] = {}
        # For each member of the roster, what reads its change from the seconds and its old row.
        self.readers: dict[Row, Callable[[float, Value], Value]] = {}

    def start_block(self) -> None:
        self.residuals.start_block()

    def take_off(self, departed: set[int], removed: set[Row]) -> None:
        super().take_off(departed, removed)
        self.columns.mark_gone(departed, removed)

    def read_added(self, world: World, entities: Container[int]) -> None:
        for number, group in groupby(self.added_names(entities), lambda row: row.component):
            if number not in self.additions:
                node = self.component(number)
                leaves = leaves_of(node)
                self.additions[number] = Additions(self.stream, self.residuals, node, leaves)
            rows = list(group)
            require(self.roster.histories.keys().isdisjoint(rows), "a row on the roster is added")
            world.rows.update(zip(rows, self.additions[number].read(len(rows)), strict=True))

    def read_changed(self, world: World, old: Container[Row], before: float, now: float) -> None:
        in_columns = self.read_columns(world, old, before, now)
        self.readers = {row: self.readers[row] for row in self.roster.histories}
        for row in self.roster.admit():
            require(row.component not in in_columns, "a component changes in columns and in rows")
            self.columns.drop_group(row.component)
        for row in self.present():
            require(row in old and row in world.rows, "a row that changes is absent")
            if row not in self.readers:
                self.readers[row] = self.newcomer(row.component, before, world.rows[row])
            world.rows[row] = self.readers[row](now, world.rows[row])

    def newcomer(self, number: int, before: float, row: Value) -> Callable[[float, Value], Value]:
        stream, schema, node = self.stream, self.schema, self.component(number)
        if number in self.body_numbers:
            if number not in self.bodies:
                self.bodies[number] = Bodies(stream, schema, self.residuals, node)
            bodies = self.bodies[number]
            return partial(bodies.read, bodies.newcomer(before, row))
        if number not in self.changes:
            self.changes[number] = Changes(stream, schema, self.units, leaves_of(node))
        changes = self.changes[number]
        return partial(changes.read, changes.newcomer(before, row))

    def read_columns(
        self, world: World, old: Container[Row], before: float, now: float
    ) -> list[int]:
        """Returns the components that were read."""
        self.columns.next_frame(before, now)
        numbers: list[int] = []
        while self.stream.flag("columns", "more", not numbers):
            number = self.stream.after(numbers[-1] if numbers else -1, "columns", "component")
            self.columns.read(world, old, number, self.component(number))
            numbers.append(number)
        if numbers:
            rows = {row for row in self.roster.histories if row.component in numbers}
            self.roster.take_off(set(), rows)
        return numbers

    def present(self) -> list[Row]:
        present, woken, gap = [], 0, self.wake(0)
        for row in self.roster.members():
            history = self.roster.histories[row]
            if history == 0 or history & 15:
                if self.attend(row):
                    present.append(row)
                continue
            self.roster.histories[row] = (history << 1 | (gap == 0)) % (1 << 32)
            if gap == 0:
                present.append(row)
                woken += 1
                gap = self.wake(woken)
            else:
                gap -= 1
        return present

    def wake(self, woken: int) -> float:
        wakes = self.stream.flag("wakes", min(woken, 2))
        return self.stream.number("wakes", "gap") if wakes else math.inf
