"""The format's arithmetic: words that wrap, and singles."""

import struct
from array import array
from typing import Self


def wrap(word: int) -> int:
    return (word + (1 << 63)) % (1 << 64) - (1 << 63)


def wrap32(number: int) -> int:
    return (number + (1 << 31)) % (1 << 32) - (1 << 31)


def residual(n: int, p: int) -> int:
    """It does not wrap, so that its length is always `n`."""
    if n == 0:
        return 0
    size = (1 << n - 1) + (p >> 1)
    return -size if p & 1 else size


def clamp(x: int, least: int, greatest: int) -> int:
    return max(least, min(x, greatest))


def guess(x: float) -> int:
    return round(x) if abs(x) < 1 << 50 else 0


class Single(float):
    """A float whose arithmetic rounds to 32 bits after each step."""

    def __new__(cls, x: float) -> Self:
        if isinstance(x, int) and abs(x) > 1 << 53 and x & 2047:
            # A sticky bit, so that passing through a double does not round twice.
            x = x & ~2047 | 2048
        return super().__new__(cls, array("f", [x])[0])

    def __add__(self, other: float) -> "Single":
        return Single(float(self) + float(other))

    def __sub__(self, other: float) -> "Single":
        return Single(float(self) - float(other))

    def __mul__(self, other: float) -> "Single":
        return Single(float(self) * float(other))

    def __truediv__(self, other: float) -> "Single":
        return Single(float(self) / float(other))

    def __neg__(self) -> "Single":
        return Single(-float(self))

    def __abs__(self) -> "Single":
        return Single(abs(float(self)))

    def bits(self) -> int:
        return int.from_bytes(struct.pack("<f", self), "little")


ZERO = Single(0)
ONE = Single(1)
SMALLEST, LARGEST = Single(1e-18), Single(1e18)


def usable(x: Single) -> Single:
    return x if SMALLEST < abs(x) < LARGEST else ZERO


def log(x: Single) -> Single:
    return Single((abs(x) * 1.5 + 1).bits() >> 19)
