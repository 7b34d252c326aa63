"""A plane: one half of each word of a leaf, for all the members that change."""

from ..arithmetic import wrap32
from ..errors import require
from ..streams import Stream
from .members import Member, Pace
from .misses import Misses, TableCount
from .predictors import EARLIER, SOURCE, Predictors


class Plane:
    def __init__(self, stream: Stream, tables: TableCount, predictors: Predictors) -> None:
        self.stream, self.predictors = stream, predictors
        self.misses = Misses(stream, tables)

    def read(self, members: list[Member], paces: list[Pace]) -> None:
        stream, predictors = self.stream, self.predictors
        numbers = [number for member in members for number in predictors.numbers(member)]
        if not stream.flag(self, "changes"):
            for number in numbers:
                number.move = 0
            return
        predictor = stream.symbol(self, "predictor")
        require(predictor <= EARLIER, "a predictor is unknown")
        source = stream.number(self, "source") if predictor >= SOURCE else 0
        guesses = predictors.guesses(predictor, source, members, paces)
        across = stream.flag(self, "across")
        misses = self.misses.read([number.scale for number in numbers])
        for number, miss in zip(numbers, misses, strict=True):
            n = min(24, miss.bit_length())
            number.scale = 4 * n if number.scale == 255 else (3 * number.scale + 8 * n + 2) >> 2
        if across:
            for i in range(predictors.lanes, len(misses)):
                misses[i] += misses[i - predictors.lanes]
        for number, guessed, miss in zip(numbers, guesses, misses, strict=True):
            number.move = wrap32(guessed + miss)
            number.value = wrap32(number.value + number.move)
