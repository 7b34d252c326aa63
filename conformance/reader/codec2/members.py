"""The members of a column group, and the time that their changes take."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..arithmetic import ZERO, Single, wrap, wrap32
from ..timing import steady

FIRST_FRAME = 129


@dataclass(slots=True)
class Number:
    """One lane of one member in one plane."""

    value: int
    move: int = 0
    bend: int = 0
    scale: int = 255


def halves(word: int) -> tuple[int, int]:
    return wrap32(word), wrap32(word - wrap32(word) >> 32)


def joined(low: Number, high: Number) -> int:
    return wrap(low.value + (high.value << 32))


@dataclass
class Member:
    entity: int
    last: int
    before: int
    # The low, the high and the key plane of each leaf, by its place among the fields.
    planes: dict[int, tuple[list[Number], list[Number], list[Number]]] = field(default_factory=dict)

    @property
    def gone(self) -> bool:
        return self.last == 0


class Pace(NamedTuple):
    span: Single
    stretch: Single


class Calendar:
    """Numbers the frames, from the first that has a group."""

    def __init__(self, before: float, now: float) -> None:
        self.seconds = [before] * FIRST_FRAME + [now]

    @property
    def now(self) -> int:
        return len(self.seconds) - 1

    def between(self, start: int, end: int) -> Single:
        return Single(max(0.0, self.seconds[end] - self.seconds[start]))

    def pace(self, last: int, before: int) -> Pace:
        n = self.now
        if n - last >= 32:
            return Pace(self.between(n - 1, n), ZERO)
        span, last_span = self.between(last, n), self.between(before, last)
        if n - before >= 64 or last_span == ZERO or not span / last_span <= 4:
            return Pace(span, ZERO)
        return Pace(span, steady(span / last_span))
