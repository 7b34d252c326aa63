"""Prefaces: what comes before a state stream's own plain bytes."""

from itertools import pairwise
from typing import NamedTuple

from .errors import require
from .records import Cursor, Pair, Stamp


class Bridge(NamedTuple):
    """`crc` is that of the block which `changes` go on from."""

    crc: int
    changes: Pair
    checkpoint: Pair


class Preface(NamedTuple):
    bodies: frozenset[int] = frozenset()
    bridge: Bridge | None = None


class Waypoint(NamedTuple):
    first: Stamp
    changes: Pair


def read_preface(plain: Cursor, components: int) -> Preface:
    count, bridged = divmod(plain.varint(), 2)
    bodies = [plain.varint() for _ in range(count)]
    rising = all(a < b for a, b in pairwise([*bodies, components]))
    require(rising, "a preface's bodies are not components, or do not rise")
    bridge = Bridge(plain.fixed(4), plain.pair(), plain.pair()) if bridged else None
    return Preface(frozenset(bodies), bridge)


def read_waypoint(plain: Cursor, before: Stamp) -> Waypoint | None:
    ticks = plain.varint()
    return Waypoint(before.plus(ticks, plain.varint()), plain.pair()) if ticks else None
