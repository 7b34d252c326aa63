"""Bodies: rows whose spin, velocity, position and rotation are read side by side."""

import math
from typing import NamedTuple

from ..arithmetic import ZERO, Single, clamp, residual, usable, wrap32
from ..errors import require
from ..leaves import Leaf, fixed_size, get, leaves_of, put
from ..numbers import Floats
from ..rotations import turn
from ..schema import Node, Schema, Value
from ..streams import Stream
from ..timing import Change, Rate, Timer, Timing, gain
from ..values import different
from .residuals import Residuals

SPIN, VELOCITY, POSITION, ROTATION = VECTORS = range(4)
FREE = Single(0.625).bits()
REACH = 1 << 27


def vectors_of(component: Node) -> dict[int, Leaf]:
    """The leaf of each vector that a body has. Empty if the component cannot be read as bodies."""

    def precise(kind: str) -> list[Leaf]:
        plain = (leaf for leaf in leaves if leaf.node.kind == kind)
        return [
            leaf
            for leaf in plain
            if isinstance(leaf.node.numbers, Floats) and leaf.node.numbers.precise
        ]

    def rate(leaf: Leaf) -> Leaf | None:
        cell = leaf.cells[0].rate
        return next((other for other in triples if cell and other.path == cell.path), None)

    leaves = leaves_of(component)
    triples = precise("vec3")
    position = next(filter(rate, triples), None)
    if not position or fixed_size(component) == math.inf:
        return {}
    rotation = next(iter(precise("quat")), None)
    spin = rotation and rate(rotation)
    found = (None if spin is position else spin, rate(position), position, rotation)
    return {number: leaf for number, leaf in enumerate(found) if leaf}


class Lane:
    def __init__(self, usual: int) -> None:
        self.word = 0
        self.move = self.drift = ZERO
        self.costs, self.last = [usual] * 3, usual

    def best(self, guesses: list[Single]) -> int:
        guessed = guesses[self.costs.index(min(self.costs))]
        return round(max(-(2.0**22), min(float(guessed), 2.0**22)))

    def learn(self, new: int, guesses: list[Single], aim: Single) -> None:
        require(abs(new) <= REACH, "a body moves out of reach")
        moved = Single(new - self.word)

        def length(guessed: Single) -> int:
            return (abs(moved - guessed) + 0.625).bits()

        self.last = length(Single(self.best(guesses)))
        for i, guessed in enumerate(guesses):
            self.costs[i] += (length(guessed) - self.costs[i]) >> 2
        self.word, self.move, self.drift = new, moved, moved - aim


class Body:
    """What is remembered of a row while it is on the roster `changed`."""

    def __init__(self, changed_at: float, usual: list[list[int]], moves: int) -> None:
        self.timing, self.moves = Timing(changed_at), moves
        self.vectors = [[Lane(each) for each in lanes] for lanes in usual]
        self.last_change = {SPIN: [ZERO] * 3, VELOCITY: [ZERO] * 3}

    def singles(self, vector: int) -> list[Single]:
        return [Single(lane.word) for lane in self.vectors[vector]]

    def travel(self, change: Change, rate: int, old: list[Single], gain: Single) -> list[Single]:
        rates = [Rate(old[i], self.singles(rate)[i], gain) for i in range(3)]
        return change.corrected_travel(rates, self.last_change[rate])


class Misses(NamedTuple):
    """Those of each lane of each vector. The rotation's largest lane has the implied one."""

    lanes: list[list[int]]
    largest: int


class Bodies:
    """Reads one component's changed rows in one segment."""

    def __init__(self, stream: Stream, schema: Schema, residuals: Residuals, node: Node) -> None:
        self.stream, self.residuals, self.node = stream, residuals, node
        self.timer = Timer(stream, schema, leaves_of(node))
        self.leaves = vectors_of(node)
        require(self.leaves, "a component that cannot be a body changes as one")
        self.all = sum(1 << vector for vector in self.leaves)
        self.usual = [[FREE + (1 << 26)] * 4 for _ in VECTORS]
        self.gains = {
            rate: gain(self.leaves[of].node, self.leaves[rate].node)
            if rate in self.leaves
            else ZERO
            for rate, of in ((SPIN, ROTATION), (VELOCITY, POSITION))
        }

    def newcomer(self, changed_at: float, row: Value) -> Body:
        body = Body(changed_at, self.usual, self.all)
        self.take_words(body, row)
        return body

    def take_words(self, body: Body, row: Value) -> None:
        for vector, leaf in self.leaves.items():
            for lane, word in zip(body.vectors[vector], get(row, leaf.path), strict=False):
                lane.word = clamp(word, -REACH, REACH)

    def read(self, body: Body, seconds: float, row: Value) -> Value:
        stream, change = self.stream, self.timer.begin(body.timing, seconds)
        patched, whole = False, body.moves == self.all
        if not stream.flag(self, "usual", whole):
            body.moves = stream.symbol(self, "moves", whole)
            require(not body.moves & ~self.all, "a vector moves that its body lacks")
            if body.moves >> ROTATION and stream.flag(self, "flips"):
                for lane in body.vectors[ROTATION]:
                    lane.word, lane.move, lane.drift = -lane.word, -lane.move, -lane.drift
            patched = stream.flag(self, "patched")
        moving = [vector for vector in VECTORS if body.moves >> vector & 1]
        for vector in set(VECTORS).difference(moving):
            for lane in body.vectors[vector]:
                lane.move = lane.drift = ZERO
        if moving:
            misses = self.read_misses(body, moving)
            before = [body.singles(vector) for vector in VECTORS]
            for vector in moving:
                self.move(body, change, vector, self.aims(body, change, vector, before), misses)
                words = tuple(lane.word for lane in body.vectors[vector])
                row = put(row, self.leaves[vector].path, words if vector == ROTATION else words[:3])
        if patched:
            row = different(stream, self.node, row)
            self.take_words(body, row)
        return row

    def read_misses(self, body: Body, moving: list[int]) -> Misses:
        sizes = [abs(word) for word in body.singles(ROTATION)]
        largest = sizes.index(max(sizes))
        places = [[0, 1, 2]] * 3 + [[(largest + i) % 4 for i in (1, 2, 3)]]
        lengths = [[0] * 4 for _ in VECTORS]
        surprises, after_zero = [0] * 4, [False] * 4
        for step in range(3):
            for vector in VECTORS:
                place, n, excess = places[vector][step], 0, 0
                if vector in moving:
                    lane = body.vectors[vector][place]
                    cost = (min(lane.costs) + lane.last - 2 * FREE) >> 20
                    skipped = max(0, (cost >> 4) - 8)
                    level = clamp(((cost + surprises[vector] + 8) >> 4) - skipped, 0, 11)
                    context = 4 * level + 2 * after_zero[vector] + (lane.last == FREE)
                    n = lengths[vector][place] = self.residuals.length(vector, context, skipped)
                    excess = 16 * n - cost
                surprises[vector] = (3 * surprises[vector] + 5 * excess) >> 3
                after_zero[vector] = n == 0
            surprises = [(4 * surprise + sum(surprises)) >> 3 for surprise in surprises]
        lanes = [[0] * 4 for _ in VECTORS]
        for vector in moving:
            for place in places[vector]:
                n = lengths[vector][place]
                lanes[vector][place] = residual(n, self.stream.bits(n))
        if ROTATION in moving:
            lanes[ROTATION][largest] = self.residuals.read(48, 0)
        return Misses(lanes, largest)

    def aims(
        self, body: Body, change: Change, vector: int, before: list[list[Single]]
    ) -> list[Single]:
        """`before` has the words of each vector before this change."""
        if vector == SPIN:
            return [ZERO] * 4
        if vector == VELOCITY:
            factor = change.span * self.gains[SPIN] * 0.5
            spins = zip(before[SPIN], body.singles(SPIN), strict=True)
            t = [usable((old + new) * factor) for old, new in spins]
            a = cross(t, before[VELOCITY])
            return [usable(p + q * 0.5) for p, q in zip(a, cross(t, a), strict=True)]
        rate = VELOCITY if vector == POSITION else SPIN
        travel = body.travel(change, rate, before[rate], self.gains[rate])
        if vector == POSITION:
            return [*travel, ZERO]
        return turn(tuple(lane.word for lane in body.vectors[ROTATION]), travel)

    def guesses(self, change: Change, vector: int, lane: Lane, aim: Single) -> list[Single]:
        straight = lane.move * change.stretch
        if vector == VELOCITY:
            return [ZERO, straight, aim + lane.drift * (change.stretch * 0.875)]
        if vector == POSITION or (vector == ROTATION and SPIN in self.leaves):
            return [aim, aim + lane.drift * 0.75, straight]
        return [ZERO, straight * 0.5, straight]

    def move(
        self, body: Body, change: Change, vector: int, aims: list[Single], misses: Misses
    ) -> None:
        lanes, missed = body.vectors[vector], misses.lanes[vector]
        guesses = [self.guesses(change, vector, *pair) for pair in zip(lanes, aims, strict=True)]
        new = [lane.word + lane.best(guesses[i]) + missed[i] for i, lane in enumerate(lanes)]
        if vector == ROTATION:
            largest = misses.largest
            new[largest] = 0
            size = self.implied_size(new)
            new[largest] = wrap32((-size if lanes[largest].word < 0 else size) + missed[largest])
        for i, lane in enumerate(lanes):
            lane.learn(new[i], guesses[i], aims[i])
            self.usual[vector][i] = min(lane.costs)

    def implied_size(self, others: list[int]) -> int:
        floats = self.leaves[ROTATION].node.numbers
        assert isinstance(floats, Floats)
        x, y, z, w = (Single(word) * Single(word) for word in others)
        square = Single(floats.scale) * Single(floats.scale) - ((x + z) + (y + w))
        return math.floor(min(Single(math.sqrt(max(0, square))) + 0.5, REACH))


def cross(a: list[Single], b: list[Single]) -> list[Single]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], ZERO]
