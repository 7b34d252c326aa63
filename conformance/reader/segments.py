"""Segments: their blocks, and the shortcuts that must lead to the same frames."""

from .errors import require
from .events import Events
from .frames import Frame, Frames
from .prefaces import Bridge, Preface, Waypoint, read_preface, read_waypoint
from .records import Block, Cursor, SegmentHead
from .schema import Schema

MOST_WAYPOINTS = 16


class Segment:
    def __init__(self, schema: Schema, head: SegmentHead, before: "Segment | None") -> None:
        self.schema, self.head, self.before = schema, head, before
        self.preface, self.waypoints = Preface(), 0
        self.state = self.afresh(None)
        self.events = Events(schema, head.codec, head.first)
        # The checksum and the last frame of the latest block, once there has been one.
        self.crc: int | None = None
        self.last: Frame

    def afresh(self, after: Frame | None) -> Frames:
        """New models, which start at the checkpoint or go on from the frame `after`."""
        stamp, world = (after.stamp, after.world) if after else (self.head.first, None)
        return Frames(self.schema, self.head.codec, self.preface.bodies, stamp, world)

    def read_block(self, block: Block, crc: int) -> list[Frame]:
        coded, plain = block.state[0], Cursor(block.state[1])
        frames, waypoint = [], None
        if self.crc is None:
            frames = self.start(plain)
        elif self.preface.bridge and (waypoint := read_waypoint(plain, self.state.now)):
            self.waypoints += 1
            require(self.waypoints <= MOST_WAYPOINTS, "a segment has too many waypoints")
            self.check_waypoint(self.preface.bridge, waypoint)
            self.state = self.afresh(self.last)
            self.events = Events(self.schema, self.head.codec, self.last.stamp)
        events = self.events.read_block(block)
        self.state.start_block((coded, plain.rest()))
        frames += [self.state.frame() for _ in range(block.frames - len(frames))]
        for frame in frames:
            frame.events = events.pop(frame.stamp, [])
        require(self.state.now == block.last and not events, "a block's stamps do not agree")
        require(not waypoint or waypoint.first == frames[0].stamp, "a waypoint's stamp is wrong")
        self.crc, self.last = crc, frames[-1]
        return frames

    def start(self, plain: Cursor) -> list[Frame]:
        """Returns the checkpoint, if it is in the preface."""
        if self.head.prefaced:
            self.preface = read_preface(plain, len(self.schema.components))
        before, self.before, bridge = self.before, None, self.preface.bridge
        self.state = self.afresh(None)
        if not bridge:
            return []
        self.state.start_block(bridge.checkpoint)
        checkpoint = self.state.frame()
        if before and before.crc == bridge.crc and before.head.codec == 2:
            before.state.start_block(bridge.changes)
            require(before.state.frame() == checkpoint, "a bridge differs from its checkpoint")
        self.state = self.afresh(checkpoint)
        return [checkpoint]

    def check_waypoint(self, bridge: Bridge, waypoint: Waypoint) -> None:
        """Goes the way that a seek does, and compares the result with what was played."""
        seek = self.afresh(None)
        seek.start_block(bridge.checkpoint)
        seek.frame()
        found = seek.waypoint(waypoint.changes)
        same = (found.stamp, found.world) == (self.last.stamp, self.last.world)
        require(same, "a waypoint differs from the frame before it")
