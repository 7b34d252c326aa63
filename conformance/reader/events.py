"""Events: one segment's event stream."""

from typing import NamedTuple

from .errors import limit, require
from .records import Block, Stamp
from .schema import Node, Schema, Value
from .streams import Clock, Stream
from .values import any_value
from .world import Guard


class Event(NamedTuple):
    kind: Node
    subject: int | None
    guard: Guard
    late: int
    value: Value


class Events:
    def __init__(self, schema: Schema, codec: int, start: Stamp) -> None:
        self.schema = schema
        self.stream = Stream(codec)
        self.clock = Clock(self.stream, schema, start)
        self.last: dict[Node, Value] = {}

    def read_block(self, block: Block) -> dict[Stamp, list[Event]]:
        self.stream.start_block(*block.events)
        frames = {}
        for _ in range(block.event_frames):
            stamp = self.clock.read()
            count = limit(self.stream.number("count") + 1, "events")
            frames[stamp] = [self.event(stamp.tick) for _ in range(count)]
        return frames

    def event(self, tick: int) -> Event:
        stream = self.stream
        number = stream.number("kind")
        require(number < len(self.schema.events), "an event is unknown")
        kind = self.schema.events[number]
        subject = stream.maybe(kind, "subject")
        guard = Guard()
        if subject is not None and stream.flag(kind, "guarded"):
            guard = Guard(stream.audience(kind), stream.maybe(kind, "owner"))
        late = min(stream.maybe("late") or 0, tick)
        self.last[kind] = any_value(stream, kind, self.last.get(kind, kind.default))
        return Event(kind, subject, guard, late, self.last[kind])
