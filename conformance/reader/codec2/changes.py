"""The walk over a changed row's leaves and units."""

from collections import Counter

from ..leaves import Cell, Leaf, Path, by_height, get, put
from ..schema import Schema, Value
from ..streams import Stream
from ..timing import Timer, Timing, rates_of
from ..validity import checked
from ..values import different
from .units import Unit, Units


class Motion:
    """What is remembered of a row while it is on the roster `changed`."""

    def __init__(self, changed_at: float) -> None:
        self.timing = Timing(changed_at)
        self.differed: Counter[Leaf] = Counter()
        self.units: dict[Leaf, dict[Cell, list[Unit]]] = {}


class Changes:
    """Reads one component's changed rows in one segment."""

    def __init__(self, stream: Stream, schema: Schema, units: Units, leaves: list[Leaf]) -> None:
        self.stream, self.units, self.leaves = stream, units, by_height(leaves)
        self.timer = Timer(stream, schema, leaves)

    def newcomer(self, changed_at: float, row: Value) -> Motion:
        motion = Motion(changed_at)
        for leaf in self.leaves:
            if leaf.plain:
                self.start(motion, leaf, row)
        return motion

    def start(self, motion: Motion, leaf: Leaf, row: Value) -> None:
        motion.units[leaf] = {
            cell: self.units.start(cell.node, get(row, cell.path)) for cell in leaf.cells
        }

    def read(self, motion: Motion, seconds: float, old: Value) -> Value:
        walk = Walk(self, motion, seconds, old)
        for leaf in self.leaves:
            if leaf.plain:
                walk.units(leaf, len(self.leaves) == 1)
            else:
                walk.other(leaf, len(self.leaves) == 1)
        return walk.row


class Walk:
    """One change, as far as it has been read."""

    def __init__(self, changes: Changes, motion: Motion, seconds: float, old: Value) -> None:
        self.changes, self.motion = changes, motion
        self.change = changes.timer.begin(motion.timing, seconds)
        self.old = self.row = old
        self.replaced: set[Path] = set()
        self.differs = False

    def other(self, leaf: Leaf, only: bool) -> None:
        stream, motion, value = self.changes.stream, self.motion, get(self.old, leaf.path)
        changed = only or stream.flag(leaf, "changed", motion.differed[leaf] * 2 + self.differs)
        motion.differed[leaf] = (motion.differed[leaf] << 1 | changed) & 3
        if not changed:
            for units in motion.units.get(leaf, {}).values():
                for unit in units:
                    unit.rest()
        elif leaf.cells and value is not None and stream.flag(leaf, "moved"):
            if leaf not in motion.units:
                self.changes.start(motion, leaf, self.old)
            self.differs = False
            self.units(leaf, True)
        else:
            self.row = put(self.row, leaf.path, different(stream, leaf.node, value))
            self.replaced.add(leaf.path)
            motion.units.pop(leaf, None)
        self.differs = changed

    def units(self, leaf: Leaf, known_to_change: bool) -> None:
        cells = self.motion.units[leaf]
        for cell, units in cells.items():
            certain = known_to_change and len(cells) == len(units) == 1
            rates = rates_of(cell, self.old, self.row, self.replaced)
            old = get(self.old, cell.path)
            words = list(old)
            for unit in units:
                new = unit.read(
                    self.change, old[unit.part], rates[unit.part], self.differs, certain
                )
                self.differs = new is not None
                if new is not None:
                    words[unit.part] = new
            if tuple(words) != old:
                self.row = put(self.row, cell.path, checked(cell.node, tuple(words)))
