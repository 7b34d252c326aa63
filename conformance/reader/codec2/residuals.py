"""Tabled residuals, which come from the end of the state stream's plain bytes."""

from ..arithmetic import residual
from ..errors import require
from ..streams import Stream
from .first_tables import FIRST_SHARES
from .tables import Backwards, Table, table

ESCAPE = 15


def table_of(shares: list[int]) -> Table:
    return table(8, tuple(enumerate(shares)), ESCAPE)


class Residuals:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.restore_first_tables()
        self.start_block()

    def restore_first_tables(self) -> None:
        self.tables = [table_of(shares) for shares in FIRST_SHARES]

    def start_block(self) -> None:
        self.bits: Backwards | None = None
        # The stream's own state, and then those that only bodies have.
        self.states: list[int] = []

    def open(self) -> Backwards:
        plain = self.stream.plain
        require(plain and plain[-1], "the tabled residuals lack their end mark")
        bits = Backwards(plain, 8 * (len(plain) - 1) + plain[-1].bit_length() - 1)
        last = -1
        while bits.take(1):
            context = bits.take(6)
            require(last < context < len(self.tables), "a table's context is out of place")
            self.tables[context] = table_of([read_share(bits) for _ in range(ESCAPE)])
            last = context
        self.states = [bits.take(8)]
        return bits

    def read(self, context: int, skipped: int) -> int:
        bits = self.bits = self.bits or self.open()
        s, width, base = self.tables[context][self.states[0]]
        if s == ESCAPE:
            self.states[0] = base + bits.take(width)
            n = min(64, bits.take(7))
            p = bits.take(min(n, 32))
            p += bits.take(max(0, n - 32)) << 32
        else:
            n = s + skipped if s else 0
            p = bits.take(n)
            self.states[0] = base + bits.take(width)
        return residual(n, p)

    def length(self, vector: int, context: int, skipped: int) -> int:
        """The length of a miss in one of a body's vectors."""
        bits = self.bits = self.bits or self.open()
        while len(self.states) < 4:
            self.states.append(bits.take(8))
        s, width, base = self.tables[context][self.states[vector]]
        self.states[vector] = base + bits.take(width)
        if s == ESCAPE:
            return min(30, bits.take(7))
        return min(30, s + skipped) if s else 0


def read_share(bits: Backwards) -> int:
    if not bits.take(1):
        return 0
    top = bits.take(3)
    return (1 << top) + bits.take(top)
