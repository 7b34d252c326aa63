"""Keys: small numbers that stand for a leaf's words."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import pairwise

from ..arithmetic import guess, wrap, wrap32
from ..errors import Refused, require
from ..numbers import Floats
from ..schema import Node
from ..streams import Stream
from .members import Member, Pace, halves, joined
from .planes import Plane
from .raw import number, power_of_ten, word

PALETTE, SUCCESSORS, SINGLES, DECIMALS, STEPS = range(5)
SINGLE, DOUBLE = Floats(32, None), Floats(64, None)

# A key's start from the old word, and the new word from the old one and the key.
Transform = tuple[Callable[[int], int], Callable[[int, int], int]]


class Palette:
    def __init__(self, stream: Stream) -> None:
        self.stream, self.middle = stream, 0
        self.words: list[int] = []
        self.successors: list[int] = []

    def read(self, numbers: int) -> None:
        if self.stream.flag(self, "is_new"):
            count = self.stream.number(self, "count")
            require(count <= min(numbers, 4096), "a palette is too large")
            words = [0]
            for _ in range(count):
                words.append(self.stream.near(words[-1], self, "entry"))
            self.words, self.middle = words[1:], count >> 1
            self.successors = [place - self.middle for place in range(count)]
            require(all(a < b for a, b in pairwise(self.words)), "a palette does not rise")
        require(bool(self.words), "a palette is empty")

    def place(self, old: int) -> int:
        return min(bisect_left(self.words, old), len(self.words) - 1)

    def word(self, _old: int, key: int) -> int:
        require(0 <= self.middle + key < len(self.words), "a key is outside its palette")
        return self.words[self.middle + key]


class Keys:
    def __init__(self, stream: Stream, node: Node, plane: Plane) -> None:
        self.stream, self.node, self.plane = stream, node, plane
        self.palette, self.last_exception = Palette(stream), 0

    def read(self, members: list[Member], paces: list[Pace], group: Iterable[Member]) -> None:
        planes = (member.planes[self.plane.predictors.place] for member in members)
        numbers = [each for lanes in planes for each in zip(*lanes, strict=True)]
        olds = [joined(low, high) for low, high, _ in numbers]
        keys = [key for _, _, key in numbers]
        symbol = self.stream.symbol(self, "transform")
        start, gives = self.transform(symbol, len(numbers))
        for old, key in zip(olds, keys, strict=True):
            key.value = wrap32(start(old))
        self.plane.read(members, paces, group)
        news = [gives(old, key.value) for old, key in zip(olds, keys, strict=True)]
        if symbol in (PALETTE, SUCCESSORS):
            for old, key in zip(olds, keys, strict=True):
                self.palette.successors[self.palette.place(old)] = key.value
        self.read_exceptions(olds, news)
        for (low, high, _), new in zip(numbers, news, strict=True):
            for each, half in zip((low, high), halves(new), strict=True):
                each.move, each.value, each.bend = wrap32(half - each.value), half, 0

    def read_exceptions(self, olds: list[int], news: list[int]) -> None:
        stream, place = self.stream, -1
        for _ in range(stream.number(self, "exceptions")):
            place = stream.after(place, self, "gap")
            require(place < len(news), "an exception is past the last number")
            if stream.flag(self, "stays"):
                news[place] = olds[place]
            else:
                news[place] = self.last_exception = stream.near(self.last_exception, self, "word")

    def transform(self, symbol: int, numbers: int) -> Transform:
        palette, floats = self.palette, self.node.numbers
        if symbol == PALETTE:
            palette.read(numbers)
            return lambda old: palette.place(old) - palette.middle, palette.word
        if symbol == SUCCESSORS:
            palette.read(numbers)
            return lambda old: palette.successors[palette.place(old)], palette.word
        if isinstance(floats, Floats) and not floats.precise and self.node.kind != "quat":
            if symbol == SINGLES and floats.width == 64:
                return singles()
            if symbol == DECIMALS and (places := self.stream.number(self, "places")) <= 22:
                return decimals(floats, power_of_ten(places))
            if symbol == STEPS:
                return steps(floats, number(DOUBLE, wrap(self.stream.bits(64))))
        raise Refused("a leaf has a transform that it cannot have")


def singles() -> Transform:
    return (
        lambda old: word(SINGLE, number(DOUBLE, old)) or 0,
        lambda _, key: DOUBLE.word(number(SINGLE, key)),
    )


def decimals(floats: Floats, power: float) -> Transform:
    return lambda old: guess(number(floats, old) * power), lambda _, key: floats.word(key / power)


def steps(floats: Floats, step: float) -> Transform:
    def gives(old: int, key: int) -> int:
        stepped = word(floats, number(floats, old) + step)
        return wrap((old if stepped is None else stepped) + key)

    return lambda _: 0, gives
