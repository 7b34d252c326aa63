"""Tables of asymmetric numeral systems, and the streams that they read backwards."""

from functools import lru_cache
from typing import NamedTuple

from ..errors import require


class State(NamedTuple):
    symbol: int
    width: int
    base: int


Table = tuple[State, ...]


@lru_cache(maxsize=256)
def table(b: int, shares: tuple[tuple[int, int], ...], escape: int) -> Table:
    """`shares` has each symbol but the escape with its share, in rising order."""
    size = 1 << b
    left = size - sum(share for _, share in shares)
    require(left >= 1, "a table's shares leave none for the escape")
    counts = dict(shares) | {escape: left}
    symbols, state = [0] * size, 0
    for symbol, share in counts.items():
        for _ in range(share):
            symbols[state] = symbol
            state = (state + size * 5 // 8 + 3) % size
    states = []
    for symbol in symbols:
        n = counts[symbol]
        counts[symbol] += 1
        width = b + 1 - n.bit_length()
        states.append(State(symbol, width, (n << width) - size))
    return tuple(states)


class Backwards:
    def __init__(self, data: bytes, bits: int) -> None:
        self.data, self.left = data, bits

    def take(self, n: int) -> int:
        self.left -= n
        require(self.left >= 0, "a stream that is read backwards runs out")
        byte, bit = divmod(self.left, 8)
        return int.from_bytes(self.data[byte : byte + 9], "little") >> bit & (1 << n) - 1
