"""Frames: one segment's state stream, and the world that it builds."""

from dataclasses import dataclass, field

from .changes import Changes, Motion
from .errors import limit, require
from .events import Event, Events
from .records import Block, Json, Stamp
from .rosters import Names, Roster
from .schema import Schema
from .streams import Clock, Stream
from .validity import entity_id, utf8
from .values import any_value
from .world import Info, Key, Row, World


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
    def __init__(self, schema: Schema, start: Stamp) -> None:
        self.schema, self.now, self.started = schema, start, False
        self.stream = stream = Stream()
        self.clock = Clock(stream, schema, start)
        self.events = Events(schema, start)
        self.world = World()
        self.last_template = self.last_key = b""
        self.removed, self.added = Names(stream), Names(stream)
        self.stale, self.changed = Roster(stream), Roster(stream)
        self.changes: dict[int, Changes] = {}
        self.motions: dict[Row, Motion] = {}

    def read_block(self, block: Block) -> list[Frame]:
        events = self.events.read_block(block)
        self.stream.start_block(*block.state)
        frames = [self.frame() for _ in range(block.frames)]
        for frame in frames:
            frame.events = events.pop(frame.stamp, [])
        require(self.now == block.last and not events, "a block's stamps do not agree")
        return frames

    def seconds(self, stamp: Stamp) -> float:
        even = stamp.time == self.schema.time_of(stamp.tick)
        return stamp.tick / self.schema.tick_rate if even else stamp.time / 1e6

    def frame(self) -> Frame:
        stream, before = self.stream, self.now
        self.world = world = self.world.copy()
        if self.started:
            self.now, crossed = self.clock.read(), set()
        else:
            self.started, crossed = True, set(stream.id_list("crossed"))
        frame = Frame(self.now, world, crossed, gap=stream.flag("gap"))
        departed = self.entities(crossed)
        removed = set(self.removed.read())
        require(removed <= world.rows.keys(), "a row that is removed is absent")
        if departed or removed:
            for row in removed | {row for row in world.rows if row.entity in departed}:
                del world.rows[row]
            self.stale.take_off(departed, set())
            self.changed.take_off(departed, removed)
        frame.teleported = stream.id_list("teleported")
        frame.stale = [row.entity for row in self.stale.admit() if self.stale.attend(row)]
        self.added_rows()
        self.changed_rows(before)
        self.stale.take_off_absent()
        self.changed.take_off_absent()
        return frame

    def entities(self, crossed: set[int]) -> set[int]:
        """Returns those that depart."""
        stream, entities = self.stream, self.world.entities
        departed: set[int] = set()
        if not stream.flag("any"):
            return departed
        arrivals, relinks, departures, keys = (
            limit(stream.number("counts", i), "entities") for i in range(4)
        )
        id = 0
        for _ in range(arrivals):
            id = entity_id(stream.after(id, "arrival"))
            require(id not in entities, "an entity arrives twice")
            entities[id] = self.info()
            if stream.flag("entered"):
                crossed.add(id)
        id = 0
        for _ in range(relinks):
            id = stream.after(id, "relink")
            require(id in entities, "an entity that is relinked is absent")
            entities[id] = self.info()
        id = 0
        for _ in range(departures):
            id = stream.after(id, "departure")
            require(entities.pop(id, None), "an entity that departs is absent")
            departed.add(id)
            if stream.flag("left"):
                crossed.add(id)
        for _ in range(keys):
            key = self.key(None)
            if stream.flag("gone"):
                self.world.gone_keys[key] = stream.audience()
            else:
                self.world.gone_keys.pop(key, None)
        self.world.check_parents()
        return departed

    def info(self) -> Info:
        stream = self.stream
        self.last_template = stream.text(self.last_template)
        parent, owner = stream.maybe("parent"), stream.maybe("owner")
        key = self.key(parent) if stream.flag("keyed") else None
        return Info(utf8(self.last_template), parent, owner, key, stream.audience())

    def key(self, parent: int | None) -> Key:
        stream = self.stream
        self.last_key = stream.text(self.last_key)
        return Key(parent if stream.flag("at_home") else stream.maybe("home"), utf8(self.last_key))

    def added_rows(self) -> None:
        world, last = self.world, None
        for row in self.added.read():
            require(row.component < len(self.schema.components), "a component is unknown")
            require(row.entity in world.entities, "a row's entity is absent")
            node = self.schema.components[row.component]
            base = world.rows[last] if last and last.component == row.component else node.default
            world.rows[row], last = any_value(self.stream, node, base), row

    def changed_rows(self, before: Stamp) -> None:
        rows = self.world.rows
        self.motions = {row: self.motions[row] for row in self.changed.histories}
        members = self.changed.admit()
        present = [row for row in members if self.changed.attend(row, *self.flags_for(row))]
        for row in present:
            require(row in rows, "a row that changes is absent")
            if row.component not in self.changes:
                node = self.schema.components[row.component]
                self.changes[row.component] = Changes(self.stream, self.schema, node)
            changes = self.changes[row.component]
            if row not in self.motions:
                self.motions[row] = changes.newcomer(self.seconds(before))
            rows[row] = changes.read(self.motions[row], self.seconds(self.now), rows[row])

    def flags_for(self, row: Row) -> tuple[int, int | None]:
        history = self.stale.histories.get(Row(0, row.entity))
        return row.component, None if history is None else history & 1
