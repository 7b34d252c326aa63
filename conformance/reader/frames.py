"""Frames: one segment's state stream, and the world that it builds."""

from dataclasses import dataclass, field

from .codec1.rows import Rows1
from .codec2.rows import Rows2
from .entities import Entities
from .errors import require
from .events import Event, Events
from .records import Block, Json, Stamp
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


class Segment:
    def __init__(self, schema: Schema, codec: int, start: Stamp) -> None:
        self.schema, self.now, self.started = schema, start, False
        self.stream = stream = Stream(codec)
        self.clock = Clock(stream, schema, start)
        self.events = Events(schema, codec, start)
        self.world = World()
        self.entities = Entities(stream)
        self.removed, self.stale = Names(stream), Roster(stream)
        self.rows = (Rows1 if codec == 1 else Rows2)(stream, schema, self.stale)

    def read_block(self, block: Block) -> list[Frame]:
        events = self.events.read_block(block)
        self.stream.start_block(*block.state)
        self.rows.start_block()
        frames = [self.frame() for _ in range(block.frames)]
        for frame in frames:
            frame.events = events.pop(frame.stamp, [])
        require(self.now == block.last and not events, "a block's stamps do not agree")
        return frames

    def seconds(self, stamp: Stamp) -> float:
        even = stamp.time == self.schema.time_of(stamp.tick)
        return stamp.tick / self.schema.tick_rate if even else stamp.time / 1e6

    def frame(self) -> Frame:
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
