"""Changed rows: guessing each word of a cell from how it has moved."""

import math
from dataclasses import dataclass

from .arithmetic import ONE, ZERO, Single, guess, usable, wrap
from .numbers import Floats, Words
from .schema import Node
from .streams import Name, Stream

Rates = list[Single] | list[None]


class Lane:
    def __init__(self, name: Name, usual: Single) -> None:
        self.name = name
        self.costs = [usual] * 3
        self.rest()

    def rest(self) -> None:
        self.move = self.drift = ZERO

    def guesses(self, by_rate: Single | None, stretch: Single) -> list[Single]:
        straight = self.move * stretch
        if by_rate is not None:
            return [by_rate, by_rate + self.drift, straight]
        return [ZERO, straight, straight + self.drift]

    def learn(self, old: int, new: int, by_rate: Single | None, stretch: Single) -> None:
        moved = Single(wrap(new - old))
        for i, guessed in enumerate(self.guesses(by_rate, stretch)):
            bits = (abs(moved - guessed) * 1.5 + 1).bits()
            self.costs[i] += (Single(bits >> 19) - self.costs[i]) * 0.25
        self.drift = moved - (self.move if by_rate is None else by_rate)
        self.move = moved


@dataclass
class Change:
    """What the lanes of one changed row share."""

    stream: Stream
    span: Single
    stretch: Single
    weight: Single
    surprise: int = 0
    after_zero: bool = False

    def travel(self, cell: Node, rate: Node, olds: Words, news: Words) -> list[Single]:
        floats, rates = cell.numbers, rate.numbers
        assert isinstance(floats, Floats) and isinstance(rates, Floats)
        gain = Single((1 if cell.kind == "quat" else floats.scale) / rates.scale)
        parts = [
            [Single(word) if rates.precise else usable(Single(rates.value(word))) for word in pair]
            for pair in zip(olds, news, strict=True)
        ]
        return [
            usable((old + (new - old) * self.weight) * (self.span * gain)) for old, new in parts
        ]

    def cell(self, node: Node, lanes: list[Lane], old: Words, travel: list[Single] | None) -> Words:
        floats = node.numbers
        by_rate: Rates = [None] * len(old)
        if isinstance(floats, Floats):
            if node.kind == "quat" and floats.precise:
                by_rate = turn(old, travel) if travel else by_rate
                return self.rotation(node, floats.scale, lanes, old, by_rate)
            if node.kind != "quat" and travel:
                by_rate = [in_words(floats, *pair) for pair in zip(old, travel, strict=True)]
        return tuple(self.lane(lanes[i], old[i], by_rate[i]) for i in range(len(old)))

    def lane(self, lane: Lane, old: int, by_rate: Single | None) -> int:
        k = lane.costs.index(min(lane.costs))
        cost = math.floor(lane.costs[k]) - 2032
        miss = self.stream.miss(lane.name, max(0, cost + self.surprise + 8) >> 4, self.after_zero)
        self.surprise = (3 * self.surprise + 4 * (16 * miss.bit_length() - cost)) >> 3
        self.after_zero = miss == 0
        new = wrap(old + guess(lane.guesses(by_rate, self.stretch)[k]) + miss)
        lane.learn(old, new, by_rate, self.stretch)
        return new

    def rotation(
        self, node: Node, scale: float, lanes: list[Lane], old: Words, rates: Rates
    ) -> Words:
        by_rate: list[Single | None] = list(rates)
        g = [
            Single(word) + (lane.move * self.stretch if rate is None else rate)
            for word, lane, rate in zip(old, lanes, by_rate, strict=True)
        ]
        largest = max(range(4), key=lambda i: abs(g[i]))
        negative = g[largest] < 0
        if self.stream.flag(node, "flipped", negative):
            old = tuple(-word for word in old)
            by_rate = [None if rate is None else -rate for rate in by_rate]
            for lane in lanes:
                lane.move, lane.drift = -lane.move, -lane.drift
            negative = not negative
        new = list(old)
        square = scale * scale
        for i in range(4):
            if i != largest:
                new[i] = self.lane(lanes[i], old[i], by_rate[i])
                square -= float(new[i]) * float(new[i])
        size = guess(math.sqrt(max(0, square)))
        new[largest] = wrap((-size if negative else size) + self.stream.miss((node, 4), 0, False))
        lanes[largest].learn(old[largest], new[largest], by_rate[largest], self.stretch)
        return tuple(new)


def in_words(floats: Floats, old: int, travel: Single) -> Single:
    if floats.precise:
        return travel
    reached = floats.value(old) + float(travel)
    if travel == ZERO or math.isnan(reached):
        return ZERO
    return Single(wrap(floats.word(reached) - old))


def turn(old: Words, travel: list[Single]) -> list[Single]:
    x, y, z, w = map(Single, old)
    a, b, c = (part * 0.5 for part in travel)
    t = a * a + b * b + c * c
    k = t * (ONE / 2 - t * (ONE / 24 - t * (ONE / 720)))
    s = ONE - t * (ONE / 6 - t * (ONE / 120 - t * (ONE / 5040)))
    columns = zip([w, -z, y, -x], [z, w, -x, -y], [-y, x, w, -z], [x, y, z, w], strict=True)
    return [usable((p * a + q * b + r * c) * s - part * k) for p, q, r, part in columns]
