"""The walk over a changed row's leaves and cells."""

from collections import Counter, defaultdict

from ..arithmetic import Single
from ..leaves import Cell, Leaf, Path, by_height, get, leaves_of, put
from ..schema import LANES, Node, Schema, Value
from ..streams import Name, Stream
from ..timing import Change, Timer, Timing, rates_of
from ..validity import checked
from ..values import different
from .lanes import Lane, read_cell


class Motion:
    """What is remembered of a row while it is on the roster `changed`."""

    def __init__(self, changed_at: float) -> None:
        self.timing = Timing(changed_at)
        self.differed: Counter[Leaf | Cell] = Counter()
        self.lanes: dict[Cell, list[Lane]] = {}

    def rest(self, cells: list[Cell]) -> None:
        for cell in cells:
            for lane in self.lanes.get(cell, []):
                lane.rest()


class Changes:
    """Reads one component's changed rows in one segment."""

    def __init__(self, stream: Stream, schema: Schema, component: Node) -> None:
        self.stream = stream
        self.leaves = by_height(leaves_of(component))
        self.usual: dict[Name, Single] = defaultdict(lambda: Single(2096))
        self.timer = Timer(stream, schema, self.leaves)

    def newcomer(self, changed_at: float) -> Motion:
        motion = Motion(changed_at)
        for leaf in self.leaves:
            if leaf.plain:
                self.start(motion, leaf)
        return motion

    def start(self, motion: Motion, leaf: Leaf) -> None:
        for cell in leaf.cells:
            names = [(cell.node, i) for i in range(LANES[cell.node.kind])]
            motion.lanes[cell] = [Lane(self.stream, name, self.usual[name]) for name in names]
            motion.differed[cell] = 0

    def differs(self, motion: Motion, part: Leaf | Cell, only: bool, before: bool) -> bool:
        differed = motion.differed[part] & 3
        model = part if isinstance(part, Leaf) else part.node
        differs = only or self.stream.flag(model, "changed", differed * 2 + before)
        motion.differed[part] = differed << 1 | differs
        return differs

    def read(self, motion: Motion, seconds: float, old: Value) -> Value:
        change = self.timer.begin(motion.timing, seconds)
        row, differs = old, False
        replaced: set[Path] = set()
        for leaf in self.leaves:
            differs = self.differs(motion, leaf, len(self.leaves) == 1, differs)
            value = get(old, leaf.path)
            if not differs:
                motion.rest(leaf.cells)
            elif leaf.plain or leaf.cells and value is not None and self.stream.flag(leaf, "moved"):
                row = self.move(change, motion, leaf, old, row, replaced)
            else:
                row = put(row, leaf.path, different(self.stream, leaf.node, value))
                replaced.add(leaf.path)
                for cell in leaf.cells:
                    motion.lanes.pop(cell, None)
        return row

    def move(
        self,
        change: Change,
        motion: Motion,
        leaf: Leaf,
        old: Value,
        row: Value,
        replaced: set[Path],
    ) -> Value:
        if leaf.cells[0] not in motion.lanes:
            self.start(motion, leaf)
        changed = False
        for cell in leaf.cells:
            changed = self.differs(motion, cell, len(leaf.cells) == 1, changed)
            if not changed:
                motion.rest([cell])
                continue
            lanes, rates = motion.lanes[cell], rates_of(cell, old, row, replaced)
            for lane in lanes:
                self.usual[lane.name] = min(lane.costs)
            words = read_cell(self.stream, change, cell.node, lanes, get(old, cell.path), rates)
            row = put(row, cell.path, checked(cell.node, words))
        return row
