"""Added rows, which are read leaf by leaf."""

from ..arithmetic import clamp, wrap
from ..errors import require
from ..leaves import Leaf, get, put
from ..schema import LANES, Node, Value
from ..streams import Stream
from ..validity import checked
from ..values import any_value
from .residuals import Residuals


class AddedLeaf:
    def __init__(self, stream: Stream, residuals: Residuals, leaf: Leaf, last: Value) -> None:
        self.stream, self.residuals, self.leaf = stream, residuals, leaf
        self.last = last
        self.source = 4
        self.usual = [32] * LANES.get(leaf.node.kind, 0)

    def read(self) -> Value:
        node = self.leaf.node
        self.last = self.plain() if self.leaf.plain else any_value(self.stream, node, self.last)
        return self.last

    def plain(self) -> Value:
        self.source = self.stream.symbol("sources", self.source)
        require(self.source <= 3, "the source of an added value is unknown")
        base = self.leaf.node.default if self.source & 1 else self.last
        if self.source < 2:
            return base
        words = tuple(wrap(word + self.miss(lane)) for lane, word in enumerate(base))
        return checked(self.leaf.node, words)

    def miss(self, lane: int) -> int:
        expected = self.usual[lane] >> 2
        miss = self.residuals.read(49 + min(expected, 8), clamp(expected - 8, 0, 32))
        if miss:
            self.usual[lane] = (self.usual[lane] + 4 * miss.bit_length()) >> 1
        return miss


class Additions:
    """Reads one component's added rows in one segment."""

    def __init__(
        self, stream: Stream, residuals: Residuals, component: Node, leaves: list[Leaf]
    ) -> None:
        self.default = component.default
        self.leaves = [
            AddedLeaf(stream, residuals, leaf, get(self.default, leaf.path)) for leaf in leaves
        ]

    def read(self, count: int) -> list[Value]:
        rows = [self.default] * count
        for added in self.leaves:
            rows = [put(row, added.leaf.path, added.read()) for row in rows]
        return rows
