"""Values: how numbers become words, and words numbers."""

import math
import struct
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from .arithmetic import Single, clamp, wrap
from .records import Json

Words = tuple[int, ...]


@dataclass(frozen=True)
class Integers:
    signed: bool
    step: int
    least: int
    greatest: int

    def word(self, x: Json) -> int:
        return wrap(math.floor(Fraction(x) / self.step + Fraction(1, 2)))

    def steps(self, word: int) -> int:
        return word if self.signed else word % (1 << 64)

    def allows(self, word: int) -> bool:
        least, greatest = (self.steps(self.word(x)) for x in (self.least, self.greatest))
        return least <= self.steps(word) <= greatest

    def json(self, word: int) -> Json:
        return clamp(self.steps(word) * self.step, self.least, self.greatest)


class Floats:
    def __init__(self, width: int, precision: float | None) -> None:
        self.width = width
        self.precise = precision is not None
        digits = Decimal(repr(precision or 1)).normalize()
        self.d = 10 ** max(0, -int(digits.as_tuple().exponent))
        self.n = int(digits * self.d)
        self.scale = float(self.d) / float(self.n)
        self.format = "<f" if width == 32 else "<d"

    def rounded(self, x: float) -> float:
        return float(Single(x) if self.width == 32 else x)

    def ordered(self, bits: int) -> int:
        """Turns signed bits into a word, or back."""
        return bits ^ ((1 << self.width - 1) - 1) if bits < 0 else bits

    def word(self, x: Json) -> int:
        if self.precise:
            return round(self.rounded(x) * self.scale)
        if isinstance(x, str) and x.startswith("NaN:"):
            raw = bytes.fromhex(x[4:])[::-1]
        else:
            raw = struct.pack(self.format, self.rounded(float(x)))
        return self.ordered(int.from_bytes(raw, "little", signed=True))

    def allows(self, word: int) -> bool:
        if self.precise:
            return abs(word) <= 1 << 50
        return -(1 << self.width - 1) <= word < 1 << self.width - 1

    def raw(self, word: int) -> bytes:
        return (self.ordered(word) % (1 << self.width)).to_bytes(self.width // 8, "little")

    def value(self, word: int) -> float:
        if self.precise:
            return float(word) * float(self.n) / float(self.d)
        return float(struct.unpack(self.format, self.raw(word))[0])

    def json(self, word: int) -> Json:
        x = self.rounded(self.value(word))
        if math.isnan(x):
            return "NaN" if word == self.word("NaN") else "NaN:" + self.raw(word)[::-1].hex()
        if math.isinf(x):
            return "Infinity" if x > 0 else "-Infinity"
        return shortest(x) if self.width == 32 else x

    def rotation(self, parts: list[Json]) -> Words:
        words = tuple(self.word(x) for x in parts)
        if not self.precise or abs(length(words) - self.scale) <= 1.25 + self.scale * 2.4e-7:
            return words
        singles = tuple(self.rounded(x) for x in parts)
        return tuple(self.word(x / length(singles)) for x in singles)


def length(parts: tuple[float, ...]) -> float:
    x, y, z, w = map(float, parts)
    return math.sqrt(x * x + y * y + z * z + w * w)


def shortest(x: float) -> float:
    """The decimal with the fewest digits that rounds to the single `x`, and is nearest to it."""
    for decimals in range(8):
        nearest = Decimal(f"{x:.{decimals}e}")
        # A power of two has more room on its far side from zero.
        further = nearest + Decimal(1).scaleb(nearest.adjusted() - decimals).copy_sign(nearest)
        for candidate in map(float, (nearest, further)):
            if Single(candidate) == x:
                return candidate
    return float(f"{x:.8e}")
