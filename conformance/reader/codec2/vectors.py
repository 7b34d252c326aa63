"""Vector units: vectors and rotations that have a precision."""

import math

from ..arithmetic import ZERO, Single, clamp, log, wrap
from ..errors import require
from ..numbers import Words
from ..rotations import read_rotation
from ..schema import LANES, Node
from ..streams import Stream
from ..timing import Change, Rate
from .memory import Dictionary, Link, Registers
from .residuals import Residuals

SAME, LINKED, RELINKED, KNOWN = range(4)
MODE_WEIGHTS = (92, 8, 8, 8) + (1,) * 12


class VectorModel:
    def __init__(
        self, stream: Stream, residuals: Residuals, registers: Registers, node: Node
    ) -> None:
        self.stream, self.residuals, self.registers, self.node = stream, residuals, registers, node
        self.usual = [Single(2160)] * LANES[node.kind]
        self.dictionary = Dictionary(stream, LANES[node.kind])


class Lane:
    def __init__(self, model: VectorModel, part: int) -> None:
        self.model, self.part = model, part
        self.last = model.usual[part]
        self.costs = [self.last] * 4
        self.move = self.drift = ZERO

    def guesses(self, change: Change, by_rate: Single | None) -> list[Single]:
        straight = self.move * change.stretch
        if by_rate is not None:
            return [by_rate, by_rate + self.drift * 0.5, by_rate + self.drift, straight]
        return [ZERO, straight * 0.625, straight, straight + self.drift]

    def best(self, guesses: list[Single]) -> int:
        guessed = guesses[self.costs.index(min(self.costs))]
        return round(max(-(2.0**30), min(float(guessed), 2.0**30)))

    def read(self, change: Change, old: int, by_rate: Single | None) -> int:
        least = min(self.costs)
        cost = math.floor(least + (self.last - least) * 0.375) - 2032
        skipped = clamp((cost >> 4) - 8, 0, 32)
        level = clamp((cost - 16 * skipped + change.surprise + 8) >> 4, 0, 11)
        context = 4 * level + 2 * change.after_zero + (float(self.last) == 2032)
        miss = self.model.residuals.read(context, skipped)
        change.surprised(miss, cost)
        new = wrap(old + self.best(self.guesses(change, by_rate)) + miss)
        self.learn(change, old, new, by_rate)
        return new

    def learn(self, change: Change, old: int, new: int, by_rate: Single | None) -> None:
        moved, guesses = Single(wrap(new - old)), self.guesses(change, by_rate)
        self.model.usual[self.part] = min(self.costs)
        self.last = log(moved - Single(self.best(guesses)))
        for i, guessed in enumerate(guesses):
            self.costs[i] += (log(moved - guessed) - self.costs[i]) * 0.25
        self.drift = moved - (self.move if by_rate is None else by_rate)
        self.move = moved


class Vector:
    def __init__(self, model: VectorModel, words: Words) -> None:
        self.model, self.part = model, slice(None)
        self.lanes = [Lane(model, part) for part in range(len(words))]
        self.last_change = [ZERO] * 4
        self.history = 0
        self.register = model.registers.start(words)
        self.link = Link(self.register, False)

    def rest(self) -> None:
        for lane in self.lanes:
            lane.move = lane.drift = ZERO

    def read(
        self, change: Change, old: Words, rates: list[Rate], differs: bool, certain: bool
    ) -> Words | None:
        """Returns the new words if it has changed."""
        model, travel = self.model, change.corrected_travel(rates, self.last_change)
        moves = model.stream.flag(model, "moves", self.history * 2 + differs)
        self.history = (self.history << 1 | moves) & 3
        if moves:
            new = self.move(change, old, travel)
            model.dictionary.insert(new)
        else:
            new = self.recall(old)
            for lane, before, after in zip(self.lanes, old, new, strict=True):
                lane.move, lane.drift = Single(wrap(after - before)), ZERO
            if new == old:
                return None
        model.registers.set(self.register, old, new)
        return new

    def move(self, change: Change, old: Words, travel: list[Single]) -> Words:
        model, lanes = self.model, self.lanes
        if model.node.kind == "quat":
            return read_rotation(model.stream, change, model.node, lanes, old, travel, self.implied)
        return tuple(
            lane.read(change, old[i], travel[i] if travel else None) for i, lane in enumerate(lanes)
        )

    def implied(self) -> int:
        return self.model.residuals.read(48, 0)

    def recall(self, old: Words) -> Words:
        model, registers = self.model, self.model.registers
        linked = registers.given(self.link, len(old)) != old
        mode = model.stream.expecting(MODE_WEIGHTS, 0, model, "modes", linked)
        require(mode <= KNOWN, "a vector's mode is unknown")
        if mode == SAME:
            return old
        if mode == KNOWN:
            return model.dictionary.known()
        if mode == RELINKED:
            self.link = registers.read_link()
        return registers.given(self.link, len(old))
