"""Scalar units: each word that is not part of a vector unit."""

from ..arithmetic import clamp, guess, wrap
from ..errors import Refused, require
from ..numbers import Floats, Words
from ..schema import Node
from ..streams import Stream
from ..timing import Change, Rate
from . import raw
from .memory import Dictionary, Link, Pairs, Registers

GUESSED, STEPPED, LINKED, SWAPPED, RELINKED, SUCCESSOR, KNOWN = range(7)
SAME_PLACES, MORE_PLACES, FEWER_PLACES, NEW_PLACES, FOLLOW, SINGLE = range(7, 13)
F32 = Floats(32, None)


def mode_weights(j: int) -> list[int]:
    weights = [16, 8, 1, 4, 4, 1, 12, 4, 2, 2, 5, 1, 1, 1, 1, 1]
    weights[j >> 2] += 32
    weights[2 if j & 2 else j >> 2] += 16
    weights[5 if j & 1 else j >> 2] += 16
    return weights


MODE_WEIGHTS = [mode_weights(j) for j in range(32)]


class ScalarModel:
    def __init__(self, stream: Stream, registers: Registers, pairs: Pairs, node: Node) -> None:
        self.stream, self.registers, self.pairs = stream, registers, pairs
        numbers = node.numbers
        # The type of a raw scalar, and None for any other.
        self.floats = numbers if isinstance(numbers, Floats) and not numbers.precise else None
        self.dictionary = Dictionary(stream, 1)
        self.usual, self.usual_places = 128, 0
        self.salt: int | None = None

    def distance(self, a: int, b: int) -> float:
        if self.floats:
            return raw.number(self.floats, b) - raw.number(self.floats, a)
        return float(wrap(b - a))


class Scalar:
    def __init__(self, model: ScalarModel, part: int, word: int) -> None:
        self.model, self.part = model, slice(part, part + 1)
        self.move = self.drift = self.raw_step = 0.0
        self.step = self.mode = self.history = 0
        self.errors: list[int] = []
        self.places: int | None = None
        self.register = model.registers.start((word,))
        self.links = [Link(self.register, False), Link(self.register, True)]

    def rest(self) -> None:
        self.move = self.drift = 0.0

    def read(
        self, change: Change, old: Words, rates: list[Rate], differs: bool, certain: bool
    ) -> Words | None:
        """Returns the new word if it has changed."""
        model = self.model
        linked = model.registers.given(self.links[0], 1) != old
        context = self.history * 4 + differs * 2 + linked
        changed = certain or model.stream.flag(model, "changes", context)
        self.history = (self.history << 1 | changed) & 3
        if not changed:
            self.rest()
            return None
        if model.salt is None:
            model.salt = model.pairs.next_salt()
        successor = model.pairs.successor(model.salt, old[0])
        self.read_mode(linked, successor is not None)
        travel = float(change.travel(rates[0])) if rates else None
        guessed = self.mode == GUESSED or self.mode >= SAME_PLACES
        new = self.guessed(change, old[0], travel) if guessed else self.recalled(old[0], successor)
        moved = model.distance(old[0], new)
        if guessed or moved == self.move:
            self.raw_step, self.step = moved, wrap(new - old[0])
        model.pairs.set(model.salt, old[0], new)
        self.move, self.drift = moved, moved - (self.move if travel is None else travel)
        model.registers.set(self.register, old, (new,))
        return (new,)

    def read_mode(self, linked: bool, paired: bool) -> None:
        model = self.model
        j = min(self.mode, 7) * 4 + linked * 2 + paired
        self.mode = model.stream.expecting(MODE_WEIGHTS[j], 0, model, "modes", j)
        if self.mode == FOLLOW:
            self.links = [model.registers.read_link(), self.links[0]]
            if self.errors:
                self.errors[3] = min(self.errors[:3]) - 64
            self.mode = model.stream.symbol(model, "modes", j)
        last = KNOWN if not model.floats else NEW_PLACES if model.floats.width == 32 else SINGLE
        require(self.mode <= last and self.mode != FOLLOW, "a scalar's mode is unknown")

    def recalled(self, old: int, successor: int | None) -> int:
        model, floats = self.model, self.model.floats
        new: int | None
        if self.mode == STEPPED and floats:
            new = raw.word(floats, raw.number(floats, old) + self.raw_step)
        elif self.mode == STEPPED:
            new = wrap(old + self.step)
        elif self.mode == SUCCESSOR:
            new = successor
        elif self.mode == KNOWN:
            [new] = model.dictionary.known()
        else:
            if self.mode == SWAPPED:
                self.links.reverse()
            elif self.mode == RELINKED:
                self.links = [model.registers.read_link(), self.links[0]]
            [new] = model.registers.given(self.links[0], 1)
        if new is None:
            raise Refused("a scalar's mode names no word")
        return new

    def guesses(self, change: Change, travel: float | None) -> list[float]:
        registers, register = self.model.registers, self.links[0].register
        straight = self.move * float(change.stretch)
        followed = self.model.distance(registers.earlier[register], registers.present[register])
        if travel is not None:
            return [travel, travel + self.drift, straight, followed]
        return [0.0, straight, straight + self.drift, followed]

    def guessed(self, change: Change, old: int, travel: float | None) -> int:
        model, floats = self.model, self.model.floats
        guesses = self.guesses(change, travel)
        best = guesses[self.errors.index(min(self.errors)) if self.errors else 0]
        if not floats:
            new, scored = wrap(old + guess(best) + self.miss(change, "words", 1)), 1.0
        elif self.mode == GUESSED:
            new, scored = self.nearby(change, floats, old, best)
        elif self.mode == SINGLE:
            new, scored = self.single(change, floats, raw.number(floats, old), best)
        else:
            new, scored = self.decimal(change, floats, raw.number(floats, old) + best)
        model.dictionary.insert((new,))
        moved = model.distance(old, new)
        latest = [raw.log2(abs(moved - each) * 1.5 + scored) for each in guesses]
        pairs = zip(self.errors or latest, latest, strict=True)
        self.errors = [error + ((now - error + 2) >> 2) for error, now in pairs]
        return new

    def nearby(self, change: Change, floats: Floats, old: int, best: float) -> tuple[int, float]:
        """The new word of a raw scalar in mode 0, and its `scored`."""
        g = raw.number(floats, old) + best
        base = raw.word(floats, g)
        miss = self.miss(change, "words", raw.spacing(floats, g))
        new = wrap((old if base is None else base) + miss)
        size = max(abs(raw.number(floats, old)), abs(raw.number(floats, new)))
        return new, raw.spacing(floats, size)

    def single(self, change: Change, floats: Floats, old: float, best: float) -> tuple[int, float]:
        """The new word of an `f64` that has an `f32`'s value, and its `scored`."""
        g = old + best
        miss = self.miss(change, "digits", raw.spacing(F32, g))
        x = raw.number(F32, (raw.word(F32, g) or 0) + miss)
        return floats.word(x), raw.spacing(F32, max(abs(old), abs(x)))

    def decimal(self, change: Change, floats: Floats, g: float) -> tuple[int, float]:
        """The new word, and its `scored`."""
        model = self.model
        if self.mode == NEW_PLACES:
            places = model.stream.number(model, "places")
        else:
            last = model.usual_places if self.places is None else self.places
            places = last + {SAME_PLACES: 0, MORE_PLACES: 1, FEWER_PLACES: -1}[self.mode]
        require(0 <= places <= 37, "a decimal's places are out of range")
        self.places = model.usual_places = places
        power = raw.power_of_ten(places)
        digits = wrap(guess(g * power) + self.miss(change, "digits", 1 / power))
        require(abs(digits) < 1 << 53, "a decimal has too many digits")
        return floats.word(digits / 10**places), 1 / power

    def miss(self, change: Change, which: str, grain: float) -> int:
        model = self.model
        usual = min(self.errors) - raw.log2(grain) if self.errors else model.usual
        model.usual = clamp(usual, 0, 448 if model.floats and model.floats.width == 32 else 960)
        expected = max(0, model.usual + change.surprise + 8) >> 4
        miss = model.stream.miss((model, which), expected, change.after_zero)
        change.surprised(miss, model.usual)
        return miss
