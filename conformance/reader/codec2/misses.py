"""A plane's misses, which are read in pairs by its own tables."""

from bisect import bisect_right

from ..arithmetic import residual
from ..errors import require
from ..streams import Stream
from .tables import Backwards, Table, table

ESCAPE = 576
LEVELS = (3, 14, 48, 96)


class TableCount:
    """How many tables in the segment have been a context's first."""

    def __init__(self) -> None:
        self.count = 0

    def add(self) -> None:
        self.count += 1
        require(self.count <= 4096, "a segment has too many tables")


class Misses:
    def __init__(self, stream: Stream, count: TableCount) -> None:
        self.stream, self.count = stream, count
        self.tables: dict[int, Table] = {}

    def read(self, scales: list[int]) -> list[int]:
        self.read_tables()
        levels = [bisect_right(LEVELS, scale) for scale in scales] + [0] * (-len(scales) % 8)
        misses, escaped = self.read_pairs(levels)
        for i in escaped:
            n = self.stream.number("planes", "escaped")
            require(n <= 32, "a miss is too long")
            misses[i] = residual(n, self.stream.bits(n))
        return misses[: len(scales)]

    def read_tables(self) -> None:
        stream, context = self.stream, -1
        while stream.flag("planes", "more_tables"):
            context = stream.after(context, "planes", "context")
            require(context < 25, "a table's context is out of place")
            shares, symbol = [], -1
            for _ in range(stream.number("planes", "count")):
                symbol = stream.after(symbol, "planes", "gap")
                require(symbol < ESCAPE, "a table's symbol is unknown")
                shares.append((symbol, stream.number("planes", "share") + 1))
            if context not in self.tables:
                self.count.add()
            self.tables[context] = table(10, tuple(shares), ESCAPE)

    def read_pairs(self, levels: list[int]) -> tuple[list[int], list[int]]:
        """Returns the misses, and the places of those that escaped."""
        size = self.stream.number("planes", "bits")
        bits = Backwards(self.stream.whole_bytes(size + 7 >> 3), size)
        states = [bits.take(10) for _ in range(4)][::-1]
        empty = table(10, (), ESCAPE)
        misses, escaped = [0] * len(levels), []
        for i in range(0, len(levels), 2):
            turn = i // 2 % 4
            s, width, base = self.tables.get(5 * levels[i] + levels[i + 1], empty)[states[turn]]
            if s == ESCAPE:
                escaped += [i, i + 1]
            elif s:
                first, second = divmod(s, 24)
                misses[i + 1] = residual(second, bits.take(second))
                misses[i] = residual(first, bits.take(first))
            states[turn] = base + bits.take(width)
        require(bits.left == 0, "a plane has bits left over")
        return misses, escaped
