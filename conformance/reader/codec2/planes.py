"""A plane: one half of each word of a leaf, or its key, for all the members that change."""

from collections.abc import Iterable

from ..arithmetic import wrap32
from ..errors import require
from ..streams import Stream
from .members import Member, Pace
from .misses import Misses, TableCount
from .predictors import CURVED, EARLIER, LOW, SOURCE, TO_ZERO, Predictors, straight

BY_KEYS = 7


class Plane:
    def __init__(self, stream: Stream, tables: TableCount, predictors: Predictors) -> None:
        self.stream, self.predictors = stream, predictors
        self.misses = Misses(stream, tables)

    def read(self, members: list[Member], paces: list[Pace], group: Iterable[Member]) -> bool:
        """`members` are those of the `group` that change. False if the leaf's keys come instead."""
        stream, predictors = self.stream, self.predictors
        numbers = [number for member in members for number in predictors.numbers(member)]
        if not stream.flag(self, "changes"):
            for number in numbers:
                number.move = number.bend = 0
            return True
        predictor = stream.symbol(self, "predictor")
        if predictor == BY_KEYS and predictors.plane == LOW:
            return False
        require(predictor <= TO_ZERO, "a predictor is unknown")
        source = stream.number(self, "source") if predictor in (SOURCE, EARLIER) else 0
        guesses = predictors.guesses(predictor, source, members, paces)
        across = stream.flag(self, "across")
        misses = self.misses.read([number.scale for number in numbers])
        lengths = [min(24, miss.bit_length()) for miss in misses]
        if across:
            for i in range(predictors.lanes, len(misses)):
                misses[i] += misses[i - predictors.lanes]
        moves = [wrap32(guessed + miss) for guessed, miss in zip(guesses, misses, strict=True)]
        if predictor == CURVED:
            self.learn_bends(members, paces, moves)
        else:
            for member in group:
                for number in predictors.numbers(member):
                    number.bend = 0
        for number, move, n in zip(numbers, moves, lengths, strict=True):
            number.move, number.value = move, wrap32(number.value + move)
            number.scale = 4 * n if number.scale == 255 else (3 * number.scale + 8 * n + 2) >> 2
        return True

    def learn_bends(self, members: list[Member], paces: list[Pace], moves: list[int]) -> None:
        stretched = self.predictors.stretched(members, paces)
        for (number, stretch), move in zip(stretched, moves, strict=True):
            known = stretch and number.scale != 255
            number.bend = wrap32(move - straight(number.move, stretch)) if known else 0
