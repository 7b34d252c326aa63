"""Guessing each word of a cell from how it has moved."""

import math

from ..arithmetic import ZERO, Single, guess, log, wrap
from ..numbers import Floats, Words
from ..rotations import read_rotation
from ..schema import Node
from ..streams import Name, Stream
from ..timing import Change, Rate


class Lane:
    def __init__(self, stream: Stream, name: Name, usual: Single) -> None:
        self.stream, self.name = stream, name
        self.costs = [usual] * 3
        self.rest()

    def rest(self) -> None:
        self.move = self.drift = ZERO

    def guesses(self, change: Change, by_rate: Single | None) -> list[Single]:
        straight = self.move * change.stretch
        if by_rate is not None:
            return [by_rate, by_rate + self.drift, straight]
        return [ZERO, straight, straight + self.drift]

    def read(self, change: Change, old: int, by_rate: Single | None) -> int:
        k = self.costs.index(min(self.costs))
        cost = math.floor(self.costs[k]) - 2032
        expected = max(0, cost + change.surprise + 8) >> 4
        miss = self.stream.miss(self.name, expected, change.after_zero)
        change.surprised(miss, cost)
        new = wrap(old + guess(self.guesses(change, by_rate)[k]) + miss)
        self.learn(change, old, new, by_rate)
        return new

    def learn(self, change: Change, old: int, new: int, by_rate: Single | None) -> None:
        moved = Single(wrap(new - old))
        for i, guessed in enumerate(self.guesses(change, by_rate)):
            self.costs[i] += (log(moved - guessed) - self.costs[i]) * 0.25
        self.drift = moved - (self.move if by_rate is None else by_rate)
        self.move = moved


def read_cell(
    stream: Stream, change: Change, node: Node, lanes: list[Lane], old: Words, rates: list[Rate]
) -> Words:
    floats, travel = node.numbers, [change.travel(rate) for rate in rates]
    if isinstance(floats, Floats) and node.kind == "quat" and floats.precise:
        return read_rotation(
            stream, change, node, lanes, old, travel, lambda: stream.miss((node, 4), 0, False)
        )
    by_rate: list[Single | None] = [None] * len(old)
    if isinstance(floats, Floats) and travel:
        by_rate = [in_words(floats, *pair) for pair in zip(old, travel, strict=True)]
    return tuple(lane.read(change, old[i], by_rate[i]) for i, lane in enumerate(lanes))


def in_words(floats: Floats, old: int, travel: Single) -> Single:
    if floats.precise:
        return travel
    reached = floats.value(old) + float(travel)
    if travel == ZERO or math.isnan(reached):
        return ZERO
    return Single(wrap(floats.word(reached) - old))
