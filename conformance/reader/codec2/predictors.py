"""A plane's predictors, which guess how far each number moves."""

from ..arithmetic import ONE, ZERO, Single, usable
from ..errors import Refused, require
from ..leaves import Leaf, fixed_size
from ..numbers import Floats
from ..timing import gain
from .members import Member, Number, Pace

STILL, STRAIGHT, BY_RATE, SOURCE, EARLIER, CURVED, TO_ZERO = range(7)
LOW, HIGH, KEYS = range(3)


def nearest(x: Single) -> int:
    return round(x) if abs(x) < 1 << 22 else 0


def straight(move: int, stretch: Single) -> int:
    if stretch == ZERO:
        return 0
    return move if stretch == ONE else move + nearest(Single(move) * (stretch - 1))


class Predictors:
    """Those of one plane of the leaf at `place`."""

    def __init__(self, leaves: list[Leaf], place: int, plane: int) -> None:
        self.leaves, self.place, self.plane = leaves, place, plane
        self.lanes = int(fixed_size(leaves[place].node))

    def numbers(self, member: Member) -> list[Number]:
        return member.planes[self.place][self.plane]

    def guesses(
        self, predictor: int, source: int, members: list[Member], paces: list[Pace]
    ) -> list[int]:
        if predictor == STILL:
            return [0] * (len(members) * self.lanes)
        if predictor in (STRAIGHT, CURVED):
            return [
                straight(own.move, stretch) + (own.bend if predictor == CURVED and stretch else 0)
                for own, stretch in self.stretched(members, paces)
            ]
        if predictor == TO_ZERO:
            return [-own.value for member in members for own in self.numbers(member)]
        require(self.plane != HIGH, "a high plane has a predictor of a low one")
        if predictor == BY_RATE:
            require(self.plane == LOW, "keys are predicted by a rate")
            return self.by_rate(members, paces)
        fits = source != self.place and source < len(self.leaves)
        fits = fits and fixed_size(self.leaves[source].node) == self.lanes
        require(fits, "a predictor's source does not fit its plane")
        return [
            other.value - (other.move if predictor == EARLIER else 0) - own.value
            for own, other, _ in self.beside(source, members, paces)
        ]

    def stretched(self, members: list[Member], paces: list[Pace]) -> list[tuple[Number, Single]]:
        """Each number, and its member's stretch."""
        paced = zip(members, paces, strict=True)
        return [(own, pace.stretch) for member, pace in paced for own in self.numbers(member)]

    def beside(
        self, source: int, members: list[Member], paces: list[Pace]
    ) -> list[tuple[Number, Number, Single]]:
        """Each number, the same one of another leaf, and their member's span."""
        return [
            (own, other, pace.span)
            for member, pace in zip(members, paces, strict=True)
            for own, other in zip(self.numbers(member), member.planes[source][LOW], strict=True)
        ]

    def by_rate(self, members: list[Member], paces: list[Pace]) -> list[int]:
        node, source = self.leaves[self.place].node, self.rate()
        rate = self.leaves[source].node
        floats, rates = node.numbers, rate.numbers
        assert isinstance(floats, Floats) and isinstance(rates, Floats)
        numbers = self.beside(source, members, paces)
        if floats.precise and rates.precise:
            factor = gain(node, rate)
            return [nearest(Single(other.value) * (span * factor)) for _, other, span in numbers]
        raw = all(each.width == 32 and not each.precise for each in (floats, rates))
        require(raw, "a plane is predicted by a rate that does not fit it")

        def single(number: Number) -> Single:
            return usable(Single(floats.value(number.value)))

        return [
            floats.word(usable(single(own) + usable(single(other) * span))) - own.value
            for own, other, span in numbers
        ]

    def rate(self) -> int:
        """The place of the leaf that is this one's rate."""
        leaf = self.leaves[self.place]
        if leaf.plain and leaf.node.kind != "quat" and (rate := leaf.cells[0].rate):
            for place, other in enumerate(self.leaves):
                if other.path == rate.path and other.plain and other.node.kind != "quat":
                    return place
        raise Refused("a plane is predicted by a rate that does not fit it")
