"""Frames: a state stream, and the world that it builds."""

from collections.abc import Container
from dataclasses import dataclass, field

from .codec1.rows import Rows1
from .codec2.rows import Rows2
from .entities import Entities
from .errors import require
from .events import Event
from .records import Json, Pair, Stamp
from .rosters import Names, Roster
from .schema import Schema
from .streams import Clock, Stream
from .world import World


@dataclass
class Frame:
    stamp: Stamp
    world: World
    # The entities that entered or left the view, rather than being spawned or despawned.
    crossed: set[int]
    gap: bool = False
    teleported: list[int] = field(default_factory=list)
    stale: list[int] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    meta: Json = field(default_factory=dict)


class Frames:
    """One set of state models. With no `world` to go on from, the first frame is a checkpoint."""

    def __init__(
        self, schema: Schema, codec: int, bodies: Container[int], start: Stamp, world: World | None
    ) -> None:
        self.schema, self.now = schema, start
        self.started, self.world = world is not None, world or World()
        self.stream = stream = Stream(codec)
        self.clock = Clock(stream, schema, start)
        self.entities = Entities(stream)
        self.removed, self.stale = Names(stream), Roster(stream)
        self.rows = (
            Rows1(stream, schema, self.stale)
            if codec == 1
            else Rows2(stream, schema, self.stale, bodies)
        )

    def start_block(self, pair: Pair) -> None:
        self.stream.start_block(*pair)
        self.rows.start_block()

    def waypoint(self, pair: Pair) -> Frame:
        assert isinstance(self.rows, Rows2)
        self.rows.residuals.restore_first_tables()
        self.start_block(pair)
        return self.frame(has_changes=False)

    def seconds(self, stamp: Stamp) -> float:
        even = stamp.time == self.schema.time_of(stamp.tick)
        return stamp.tick / self.schema.tick_rate if even else stamp.time / 1e6

    def frame(self, has_changes: bool = True) -> Frame:
        stream, before, old_rows = self.stream, self.now, self.world.rows
        self.world = world = self.world.copy()
        checkpoint = not self.started
        in_parts = checkpoint and stream.codec == 2
        if self.started:
            self.now, crossed = self.clock.read(), set()
        else:
            self.started, crossed = True, set(stream.id_list("crossed"))
        if in_parts:
            self.parts(crossed)
        frame = Frame(self.now, world, crossed, gap=stream.flag("gap"))
        departed = self.entities.read(world, crossed, checkpoint)
        removed = set(self.removed.read())
        require(not (checkpoint and removed), "a checkpoint removes a row")
        require(removed <= world.rows.keys(), "a row that is removed is absent")
        if departed or removed:
            for row in removed | {row for row in world.rows if row.entity in departed}:
                del world.rows[row]
            self.stale.take_off(departed, set())
            self.rows.take_off(departed, removed)
        frame.teleported = stream.id_list("teleported")
        require(all(row.component == 0 for row in self.stale.admit()), "a component is unknown")
        frame.stale = [row.entity for row in self.stale.members() if self.stale.attend(row)]
        if not in_parts:
            self.rows.read_added(world, world.entities)
        if has_changes and not in_parts:
            self.rows.read_changed(world, old_rows, self.seconds(before), self.seconds(self.now))
        self.stale.take_off_absent()
        self.rows.roster.take_off_absent()
        return frame

    def parts(self, crossed: set[int]) -> None:
        """The entities and rows of a checkpoint in codec 2."""
        last = 0
        while count := self.stream.number("part"):
            require(count <= 1024, "a part of a checkpoint is too large")
            ids = self.entities.arrivals(self.world, crossed, count, last)
            self.rows.read_added(self.world, set(ids))
            last = ids[-1]
        self.world.check_parents()
