"""Changed rows: the walk over a row's leaves and cells."""

from collections import Counter, defaultdict

from .arithmetic import ONE, ZERO, Single, clamp, guess
from .lanes import Change, Lane
from .leaves import Cell, Leaf, Path, get, leaves_of, put
from .schema import LANES, Node, Schema, Value
from .streams import Name, Stream
from .validity import checked
from .values import different


class Motion:
    """What is remembered of a row while it is on the roster `changed`."""

    def __init__(self, changed_at: float) -> None:
        self.changed_at = changed_at
        self.last_span = ZERO
        self.extra = 0
        self.differed: Counter[Leaf | Cell] = Counter()
        self.lanes: dict[Cell, list[Lane]] = {}

    def rest(self, cells: list[Cell]) -> None:
        for cell in cells:
            for lane in self.lanes.get(cell, []):
                lane.rest()


class Changes:
    """Reads one component's changed rows in one segment."""

    def __init__(self, stream: Stream, schema: Schema, component: Node) -> None:
        self.stream, self.schema = stream, schema
        self.leaves = leaves_of(component)
        self.usual: dict[Name, Single] = defaultdict(lambda: Single(2096))
        cells = [cell for leaf in self.leaves for cell in leaf.cells]
        stepped = any(cell.rate and cell.node.kind != "quat" for cell in cells)
        self.step_rate = schema.step_rate if stepped else None

    def newcomer(self, changed_at: float) -> Motion:
        motion = Motion(changed_at)
        for leaf in self.leaves:
            if leaf.plain:
                self.start(motion, leaf)
        return motion

    def start(self, motion: Motion, leaf: Leaf) -> None:
        for cell in leaf.cells:
            names = [(cell.node, i) for i in range(LANES[cell.node.kind])]
            motion.lanes[cell] = [Lane(name, self.usual[name]) for name in names]
            motion.differed[cell] = 0

    def begin(self, motion: Motion, seconds: float) -> Change:
        elapsed = max(0, seconds - motion.changed_at)
        steps = guess(elapsed * self.schema.tick_rate)
        if self.step_rate:
            expected = min(guess(elapsed * self.step_rate), 4096)
            steps = self.stream.near(expected, self, "steps", clamp(motion.extra, -2, 2))
            steps = clamp(steps, 0, 4096)
            elapsed, motion.extra = steps / self.step_rate, steps - expected
        span = Single(elapsed)
        stretch = min(span / motion.last_span, Single(4)) if motion.last_span > 0 else ONE
        if abs(stretch - 1) < Single(1e-6):
            stretch = ONE
        weight = Single(0.5) + Single(0.5) / Single(max(steps, 1))
        motion.changed_at, motion.last_span = seconds, span
        return Change(self.stream, span, stretch, weight)

    def differs(self, motion: Motion, part: Leaf | Cell, only: bool, before: bool) -> bool:
        differed = motion.differed[part] & 3
        model = part if isinstance(part, Leaf) else part.node
        differs = only or self.stream.flag(model, "changed", differed * 2 + before)
        motion.differed[part] = differed << 1 | differs
        return differs

    def read(self, motion: Motion, seconds: float, old: Value) -> Value:
        change = self.begin(motion, seconds)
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
            lanes, rate, travel = motion.lanes[cell], cell.rate, None
            for lane in lanes:
                self.usual[lane.name] = min(lane.costs)
            if rate and rate.path not in replaced and get(row, rate.path) is not None:
                travel = change.travel(
                    cell.node, rate.node, get(old, rate.path), get(row, rate.path)
                )
            words = change.cell(cell.node, lanes, get(old, cell.path), travel)
            row = put(row, cell.path, checked(cell.node, words))
        return row
