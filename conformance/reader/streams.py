"""Streams: the range decoder and its models.

A model is named by the arguments of the call that reads it, and starts when it is first named.
"""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from itertools import accumulate

from .arithmetic import residual, wrap
from .errors import limit, require
from .records import Stamp
from .schema import Schema

Name = tuple[Hashable, ...]


def miss_weights(j: int) -> list[int]:
    weights = [2] * 16
    for i, weight in enumerate((8, 14, 22, 26, 18, 8), 2 * j - 3):
        weights[max(0, i)] += weight
    return weights


MISS_WEIGHTS = [miss_weights(j) for j in range(5)]


class Stream:
    """The state stream or the event stream of one segment."""

    def __init__(self, codec: int) -> None:
        self.codec = codec
        self.flags: dict[Name, tuple[int, int]] = {}
        self.symbols: dict[Name, tuple[list[int], int]] = {}
        self.maybes: dict[Name, int] = {}
        # What Text remembers.
        self.seen: list[bytes] = []
        self.history = bytearray()

    def start_block(self, coded: bytes, plain: bytes) -> None:
        self.coded, self.coded_at = coded, 0
        self.plain, self.plain_at = plain, 0
        self.code, self.range = self.take(8), (1 << 64) - 1

    def take(self, count: int) -> int:
        taken = self.coded[self.coded_at : self.coded_at + count]
        self.coded_at += count
        require(self.coded_at <= len(self.coded) + 8, "the coded bytes run out")
        return int.from_bytes(taken.ljust(count, b"\0"), "big")

    def bits(self, n: int) -> int:
        byte, bit = divmod(self.plain_at, 8)
        self.plain_at += n
        require(self.plain_at <= 8 * len(self.plain), "the plain bits run out")
        return int.from_bytes(self.plain[byte : byte + 9], "little") >> bit & (1 << n) - 1

    def whole_bytes(self, n: int) -> bytes:
        start = self.plain_at + 7 >> 3
        require(start + n <= len(self.plain), "the plain bytes run out")
        self.plain_at = 8 * (start + n)
        return self.plain[start : start + n]

    def narrow(self, start: int, size: int) -> None:
        self.code -= start
        self.range = size
        if self.range < 1 << 32:
            self.code = (self.code << 32 | self.take(4)) % (1 << 64)
            self.range <<= 32

    def flag(self, *name: Hashable) -> bool:
        low, seen = self.flags.get(name, (16384, 0))
        split = (self.range >> 15) * low
        value = self.code >= split
        shift = (seen + 2).bit_length() - 1
        if value:
            self.narrow(split, self.range - split)
            low -= low >> shift
        else:
            self.narrow(0, split)
            low += (32768 - low) >> shift
        self.flags[name] = low, min(seen + 1, 62)
        return value

    def symbol(self, *name: Hashable) -> int:
        below, seen = self.symbols.get(name) or ([2048 * i for i in range(17)], 0)
        unit = self.range >> 15
        s = bisect_right(below, self.code // unit, hi=16) - 1
        self.narrow(unit * below[s], unit * (below[s + 1] - below[s]))
        shift = (seen + 4).bit_length() - 1
        for i in range(16):
            below[i] += ((i if i <= s else 32752 + i) - below[i]) >> shift
        self.symbols[name] = below, min(seen + 1, 124)
        return s

    def expecting(self, weights: Sequence[int], seen: int, *name: Hashable) -> int:
        """Reads a Symbol that expects these weights."""
        if name not in self.symbols:
            self.symbols[name] = [256 * total for total in accumulate(weights, initial=0)], seen
        return self.symbol(*name)

    def number(self, *name: Hashable) -> int:
        s = self.symbol(name, "a")
        if s < 15:
            return s
        top = self.symbol(name, "b")
        if top == 15:
            top = min(63, 15 + 4 * self.symbol(name, "c") + self.bits(2))
        return ((1 << top) + self.bits(top) + 14) % (1 << 64)

    def near(self, base: int, *name: Hashable) -> int:
        z = self.number(*name)
        return wrap(base - (z + 1) // 2 if z & 1 else base + z // 2)

    def after(self, id: int, *name: Hashable) -> int:
        return id + 1 + self.number(*name)

    def maybe(self, *name: Hashable) -> int | None:
        if not self.flag(*name):
            return None
        self.maybes[name] = self.near(self.maybes.get(name, 0), *name) % (1 << 64)
        return self.maybes[name]

    def audience(self, *name: Hashable) -> int:
        audience = self.symbol(*name, "audience")
        require(audience < 4, "an audience is unknown")
        return audience

    def id_list(self, name: str) -> list[int]:
        if self.flag(name, "none"):
            return []
        ids = [0]
        for _ in range(limit(self.number(name, "count"), "entities")):
            ids.append(self.after(ids[-1], name, "id"))
        require(ids[-1] < 1 << 53, "an entity's id is out of range")
        return ids[1:]

    def miss(self, name: Name, expected: int, after_zero: bool) -> int:
        j = min(expected, 8) >> 1
        s = self.expecting(MISS_WEIGHTS[j], 12, name, j, after_zero)
        if s == 0:
            return 0
        n = self.bits(6) + 1 if s == 15 else min(64, s + max(0, expected - 8))
        return residual(n, self.bits(n))


class Clock:
    def __init__(self, stream: Stream, schema: Schema, start: Stamp) -> None:
        self.stream, self.time_of, self.now = stream, schema.time_of, start
        self.tick_step = self.time_step = 0

    def read(self) -> Stamp:
        self.tick_step = self.stream.near(self.tick_step, "clock", "ticks")
        tick = self.now.tick + self.tick_step
        if self.stream.flag("clock", "even"):
            self.time_step = self.time_of(tick) - self.time_of(self.now.tick)
        else:
            self.time_step = self.stream.near(self.time_step, "clock", "micros")
        self.now = self.now.plus(self.tick_step, self.time_step)
        return self.now
