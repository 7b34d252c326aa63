"""A whole file: what each record adds to a replay."""

from . import records
from .errors import require
from .frames import Frame
from .index import Index, Span, read_index
from .records import Cursor, Json, Record
from .schema import Schema
from .segments import Segment

PIECE = 65536


class Replay:
    """Reads the records in order, and holds the file's index to what they say."""

    def __init__(self, data: bytes) -> None:
        header = records.header(data)
        self.schema = Schema(header.payload.packed_object())
        self.meta = header.payload.packed_object()
        self.frames: list[Frame] = []
        self.attachments: dict[str, bytes] = {}
        # The audience and the owner of the next attachment, if it has them.
        self.waiting_audience: list[Json] = []
        # By the tick of the frame that sets it.
        self.waiting_meta: dict[int, dict[str, Json]] = {}
        self.summary = Index()
        self.index_at = 0
        # The latest segment, and whether blocks may still follow.
        self.segment: Segment | None = None
        self.in_segment = False
        for record in records.records(data, header.end):
            self.take(record)

    def take(self, record: Record) -> None:
        payload = record.payload
        match record.kind:
            case records.SEGMENT:
                head = records.segment_head(payload)
                self.segment = Segment(self.schema, head, self.segment)
                self.in_segment = True
                self.summary.segments.append(Span(record.start, record.end, head.first))
            case records.BLOCK:
                self.block(payload, record.crc)
                self.summary.segments[-1].end = record.end
            case records.SCHEMA:
                self.summary.additions |= payload.packed_object()
                self.schema.add(self.summary.additions)
            case records.META:
                tick, keys = payload.varint(), payload.packed_object()
                if tick:
                    self.waiting_meta.setdefault(tick - 1, {}).update(keys)
                self.summary.meta |= keys
            case records.ATTACHMENT:
                self.piece(payload, record.start)
            case records.AUDIENCE:
                audience = payload.varint()
                self.waiting_audience = [audience, payload.fixed(8) if payload.left() else None]
            case records.SKIPPED:
                self.summary.skipped = (payload.varint(), payload.varint())
            case records.INDEX:
                require(read_index(payload) == self.summary, "the index is wrong")
                self.index_at = record.start
            case records.END:
                require(payload.fixed(8) == self.index_at, "the index is elsewhere")
            case kind:
                require(kind & 0x80, f"the record kind {kind} is unknown, and may not be skipped")

    def block(self, payload: Cursor, crc: int) -> None:
        require(self.in_segment, "a block is in no segment")
        assert self.segment
        summary = self.summary
        block = records.block(payload, self.segment.state.now)
        for frame in self.segment.read_block(block, crc):
            tick, time = frame.stamp
            rises = tick > summary.last.tick and time >= summary.last.time
            require(rises or not self.frames, "the frames are out of order")
            frame.meta = self.waiting_meta.pop(tick, {})
            self.frames.append(frame)
            summary.frames, summary.last = len(self.frames), frame.stamp
        if summary.skipped and summary.last.tick > summary.skipped[1]:
            summary.skipped = None

    def piece(self, payload: Cursor, offset: int) -> None:
        name = payload.sized().decode(errors="replace")
        size, start, piece = payload.varint(), payload.fixed(8), payload.rest()
        if start == 0:
            self.attachments[name] = b""
            self.summary.attachments.append([name, offset, size, *self.waiting_audience])
            self.waiting_audience = []
        before = self.attachments.get(name, b"")
        fits = start == len(before) and len(piece) == min(PIECE, size - start)
        require(fits, "a piece of an attachment is out of place")
        self.attachments[name] = before + piece
        self.in_segment = False
