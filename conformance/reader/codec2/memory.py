"""Where units find values that they have seen before: registers, dictionaries and pairs."""

from typing import NamedTuple

from ..errors import require
from ..numbers import Words
from ..streams import Stream

M = 0x9E3779B97F4A7C15
WORDS = 1 << 64


class Link(NamedTuple):
    register: int
    earlier: bool


class Registers:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.present, self.earlier = [0] * 2051, [0] * 2051
        self.next = 0

    def start(self, words: Words) -> int:
        """Returns the register of a unit that starts."""
        register, self.next = self.next, (self.next + len(words)) % 2048
        self.set(register, words, words)
        return register

    def set(self, register: int, old: Words, new: Words) -> None:
        self.earlier[register : register + len(old)] = old
        self.present[register : register + len(new)] = new

    def read_link(self) -> Link:
        return Link(self.stream.bits(11), bool(self.stream.bits(1)))

    def given(self, link: Link, lanes: int) -> Words:
        words = self.earlier if link.earlier else self.present
        return tuple(words[link.register : link.register + lanes])


class Dictionary:
    def __init__(self, stream: Stream, lanes: int) -> None:
        self.stream = stream
        self.capacity = {1: 256, 2: 128}.get(lanes, 64)
        self.values: list[Words] = []
        self.replaced = 0

    def insert(self, value: Words) -> None:
        if len(self.values) < self.capacity:
            self.values.append(value)
        else:
            half = self.capacity // 2
            self.values[half + self.replaced % half] = value
            self.replaced += 1

    def known(self) -> Words:
        values, place = self.values, self.stream.number(self, "place")
        require(place < len(values), "a value is not in its dictionary")
        values[place], values[place >> 1] = values[place >> 1], values[place]
        return values[place >> 1]


class Pairs:
    """What each scalar's value was last followed by."""

    def __init__(self) -> None:
        self.pairs = [(0, 0)] * 2048
        self.salts = 0

    def next_salt(self) -> int:
        self.salts += 1
        return self.salts * M % WORDS

    def successor(self, salt: int, old: int) -> int | None:
        key = old % WORDS ^ salt
        found, successor = self.pairs[key * M % WORDS >> 53]
        return successor if found == key else None

    def set(self, salt: int, old: int, new: int) -> None:
        key = old % WORDS ^ salt
        self.pairs[key * M % WORDS >> 53] = key, new
