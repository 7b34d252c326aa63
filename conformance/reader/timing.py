"""Rows: how each change starts, and how far a rate says that a cell has travelled."""

from dataclasses import dataclass
from typing import NamedTuple

from .arithmetic import ONE, ZERO, Single, clamp, guess, usable
from .leaves import Cell, Leaf, Path, get
from .numbers import Floats
from .schema import Node, Schema, Value
from .streams import Stream


@dataclass
class Timing:
    """When a row on the roster `changed` last changed."""

    changed_at: float
    last_span: Single = ZERO
    extra: int = 0


class Rate(NamedTuple):
    """One part of a cell's rate, before and after a change."""

    old: Single
    new: Single
    gain: Single


@dataclass
class Change:
    """What the lanes of one changed row share."""

    span: Single
    stretch: Single
    weight: Single
    bend: Single
    surprise: int = 0
    after_zero: bool = False

    def surprised(self, miss: int, cost: int) -> None:
        self.surprise = (3 * self.surprise + 4 * (16 * miss.bit_length() - cost)) >> 3
        self.after_zero = miss == 0

    def travel(self, rate: Rate, bent: Single = ZERO) -> Single:
        mean = rate.old + (rate.new - rate.old) * self.weight - bent
        return usable(mean * (self.span * rate.gain))

    def corrected_travel(self, rates: list[Rate], last_change: list[Single]) -> list[Single]:
        """The travel of each part in codec 2. It brings `last_change` up to date."""
        travel = []
        for i, rate in enumerate(rates):
            step = rate.new - rate.old
            travel.append(self.travel(rate, (step - last_change[i] * self.stretch) * self.bend))
            last_change[i] = step
        return travel


class Timer:
    """Starts the changes of one component's rows."""

    def __init__(self, stream: Stream, schema: Schema, leaves: list[Leaf]) -> None:
        self.stream, self.tick_rate = stream, schema.tick_rate
        cells = [cell for leaf in leaves for cell in leaf.cells]
        stepped = any(cell.rate and cell.node.kind != "quat" for cell in cells)
        self.step_rate = schema.step_rate if stepped else None

    def begin(self, timing: Timing, seconds: float) -> Change:
        elapsed = max(0, seconds - timing.changed_at)
        steps = guess(elapsed * self.tick_rate)
        if self.step_rate:
            expected = min(guess(elapsed * self.step_rate), 4096)
            steps = clamp(self.stream.near(expected, self, "steps", timing.extra), 0, 4096)
            elapsed = steps / self.step_rate
            carried = timing.extra if self.stream.codec == 2 else 0
            timing.extra = clamp(steps - expected + carried, -2, 2)
        span = Single(elapsed)
        stretch = min(span / timing.last_span, Single(4)) if timing.last_span > 0 else ONE
        half = Single(0.5) / Single(max(steps, 1))
        timing.changed_at, timing.last_span = seconds, span
        return Change(span, steady(stretch), half + 0.5, (Single(0.25) - half * half) * 0.25)


def steady(stretch: Single) -> Single:
    return ONE if abs(stretch - 1) < Single(1e-6) else stretch


def gain(cell: Node, rate: Node) -> Single:
    assert isinstance(cell.numbers, Floats) and isinstance(rate.numbers, Floats)
    return Single((1 if cell.kind == "quat" else cell.numbers.scale) / rate.numbers.scale)


def rates_of(cell: Cell, old: Value, new: Value, replaced: set[Path]) -> list[Rate]:
    """Empty if the cell's rate counts as none. `new` is the row as far as it has been read."""
    rate = cell.rate
    if not rate or rate.path in replaced or get(new, rate.path) is None:
        return []
    floats, rates = cell.node.numbers, rate.node.numbers
    assert isinstance(floats, Floats) and isinstance(rates, Floats)
    if cell.node.kind == "quat" and not floats.precise:
        return []

    def part(word: int) -> Single:
        return Single(word) if rates.precise else usable(Single(rates.value(word)))

    pairs = zip(get(old, rate.path), get(new, rate.path), strict=True)
    return [Rate(part(before), part(after), gain(cell.node, rate.node)) for before, after in pairs]
