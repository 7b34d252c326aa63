"""Columns: the groups of components whose rows change together."""

from collections.abc import Container
from functools import cache

from ..errors import limit, require
from ..leaves import Leaf, by_height, fixed_size, get, leaves_of, put
from ..rosters import Names
from ..schema import Node, Value
from ..streams import Stream
from ..values import any_value
from ..world import Row, World
from .flat import flatten, unflatten
from .keys import Keys
from .members import Calendar, Member, Number, Pace, halves, joined
from .misses import TableCount
from .planes import Plane
from .predictors import HIGH, KEYS, LOW, Predictors


class Group:
    def __init__(self, stream: Stream, tables: TableCount, number: int, component: Node) -> None:
        self.stream, self.number = stream, number
        self.leaves = leaves_of(component)
        self.names = Names(stream)
        self.members: dict[int, Member] = {}
        self.swept = 0
        # By the place of each leaf that has lanes.
        self.planes = {
            place: [
                Plane(stream, tables, Predictors(self.leaves, place, plane))
                for plane in (LOW, HIGH, KEYS)
            ]
            for place, leaf in enumerate(self.leaves)
            if fixed_size(leaf.node) <= 64
        }
        self.keys = {
            place: Keys(stream, self.leaves[place].node, planes[KEYS])
            for place, planes in self.planes.items()
        }

    def read(self, world: World, old: Container[Row], calendar: Calendar) -> None:
        n = calendar.now
        if n - self.swept >= 32:
            self.swept = n
            self.members = {id: each for id, each in self.members.items() if n - each.last <= 32}
        for name in self.names.read():
            row = Row(self.number, name.entity)
            require(name.component == 0, "a component is unknown")
            require(row in old and row in world.rows, "a row that changes is absent")
            self.members[row.entity] = self.newcomer(row.entity, world.rows[row], n)
        members = self.changing(n)
        pace = cache(calendar.pace)
        paces = [pace(member.last, member.before) for member in members]
        rows = [Row(self.number, member.entity) for member in members]
        for leaf in by_height(self.leaves):
            olds = [get(world.rows[row], leaf.path) for row in rows]
            for row, new in zip(rows, self.read_leaf(leaf, members, paces, olds), strict=True):
                world.rows[row] = put(world.rows[row], leaf.path, new)
        for member in members:
            member.before, member.last = member.last, n

    def newcomer(self, entity: int, row: Value, n: int) -> Member:
        member = Member(entity, n - 1, n - 2)
        for place in self.planes:
            leaf = self.leaves[place]
            words = flatten(leaf.node, get(row, leaf.path))
            lows, highs = ([Number(halves(word)[half]) for word in words] for half in (LOW, HIGH))
            member.planes[place] = lows, highs, [Number(0) for _ in words]
        return member

    def changing(self, n: int) -> list[Member]:
        stream, members = self.stream, [self.members[id] for id in sorted(self.members)]
        by_habit = stream.flag(self, "by_habit")
        changes = [by_habit and n - each.last == each.last - each.before for each in members]
        place = -1
        for _ in range(limit(stream.number(self, "exceptions"), "entities")):
            place = stream.after(place, self, "gap")
            require(place < len(members), "an exception is past its group's members")
            require(not members[place].gone, "a row that changes is absent")
            changes[place] = not changes[place]
        return [member for member, changed in zip(members, changes, strict=True) if changed]

    def read_leaf(
        self, leaf: Leaf, members: list[Member], paces: list[Pace], olds: list[Value]
    ) -> list[Value]:
        place = self.leaves.index(leaf)
        if place not in self.planes:
            return [any_value(self.stream, leaf.node, old) for old in olds]
        (low, high, _), group = self.planes[place], self.members.values()
        if low.read(members, paces, group):
            high.read(members, paces, group)
        else:
            self.keys[place].read(members, paces, group)
        planes = (member.planes[place] for member in members)
        return [unflatten(leaf.node, map(joined, lows, highs)) for lows, highs, _ in planes]


class Columns:
    """All the groups of one segment."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self.tables = stream, TableCount()
        self.groups: dict[int, Group] = {}
        self.calendar: Calendar | None = None
        self.seconds = 0.0, 0.0

    def next_frame(self, before: float, now: float) -> None:
        self.seconds = before, now
        if self.calendar:
            self.calendar.seconds.append(now)

    def read(self, world: World, old: Container[Row], number: int, component: Node) -> None:
        self.calendar = self.calendar or Calendar(*self.seconds)
        if number not in self.groups:
            self.groups[number] = Group(self.stream, self.tables, number, component)
        self.groups[number].read(world, old, self.calendar)

    def drop_group(self, number: int) -> None:
        self.groups.pop(number, None)

    def mark_gone(self, departed: set[int], removed: set[Row]) -> None:
        for number, group in self.groups.items():
            for entity in departed | {row.entity for row in removed if row.component == number}:
                if member := group.members.get(entity):
                    member.last = member.before = 0
