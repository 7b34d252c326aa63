"""Rows: a `quat` with a precision, whose largest part follows from the others."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

from .arithmetic import ONE, Single, guess, usable, wrap
from .numbers import Floats, Words
from .schema import Node
from .streams import Stream
from .timing import Change


class Lane(Protocol):
    """Each codec has its own."""

    move: Single
    drift: Single

    def read(self, change: Change, old: int, by_rate: Single | None) -> int: ...

    def learn(self, change: Change, old: int, new: int, by_rate: Single | None) -> None: ...


def read_rotation(
    stream: Stream,
    change: Change,
    node: Node,
    lanes: Sequence[Lane],
    old: Words,
    travel: list[Single],
    implied_miss: Callable[[], int],
) -> Words:
    assert isinstance(node.numbers, Floats)
    by_rate: Sequence[Single | None] = turn(old, travel) if travel else [None] * 4
    g = [
        Single(word) + (lane.move * change.stretch if rate is None else rate)
        for word, lane, rate in zip(old, lanes, by_rate, strict=True)
    ]
    largest = max(range(4), key=lambda i: abs(g[i]))
    negative = g[largest] < 0
    if stream.flag(node, "flipped", negative):
        old = tuple(-word for word in old)
        by_rate = [None if rate is None else -rate for rate in by_rate]
        for lane in lanes:
            lane.move, lane.drift = -lane.move, -lane.drift
        negative = not negative
    new = list(old)
    square = node.numbers.scale * node.numbers.scale
    for i in range(4):
        if i != largest:
            new[i] = lanes[i].read(change, old[i], by_rate[i])
            square -= float(new[i]) * float(new[i])
    size = guess(math.sqrt(max(0, square)))
    new[largest] = wrap((-size if negative else size) + implied_miss())
    lanes[largest].learn(change, old[largest], new[largest], by_rate[largest])
    return tuple(new)


def turn(old: Words, travel: list[Single]) -> list[Single]:
    x, y, z, w = map(Single, old)
    a, b, c = (part * 0.5 for part in travel)
    t = a * a + b * b + c * c
    k = t * (ONE / 2 - t * (ONE / 24 - t * (ONE / 720)))
    s = ONE - t * (ONE / 6 - t * (ONE / 120 - t * (ONE / 5040)))
    columns = zip([w, -z, y, -x], [z, w, -x, -y], [-y, x, w, -z], [x, y, z, w], strict=True)
    return [usable((p * a + q * b + r * c) * s - part * k) for p, q, r, part in columns]
