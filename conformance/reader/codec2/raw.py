"""The arithmetic of raw scalars: floats that have no precision."""

import math
import struct

from ..arithmetic import wrap32
from ..numbers import Floats


def in_range(x: float) -> bool:
    return 1e-37 < abs(x) < 1e37


def number(floats: Floats, word: int) -> float:
    x = floats.value(wrap32(word) if floats.width == 32 else word)
    return x if in_range(x) else 0.0


def word(floats: Floats, x: float) -> int | None:
    if x == 0:
        return 0
    return floats.word(x) if in_range(x) else None


def spacing(floats: Floats, x: float) -> float:
    _, exponent = math.frexp(max(abs(x), 1e-37))
    return math.ldexp(1, exponent - 1 - (23 if floats.width == 32 else 52))


def log2(x: float) -> int:
    return (int.from_bytes(struct.pack("<d", x), "little") >> 48) - 16368


def power_of_ten(n: int) -> float:
    """The page's `P`."""
    return float(10**n) if n <= 22 else 1e22 * power_of_ten(n - 22)
