"""Records: a file's framing."""

import json
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from .errors import CutShort, Refused, limit, require

MAGIC = b"\x89RETAKE\n"
MARKER = bytes.fromhex("A71E534547D35CF0")
HEADER, SEGMENT, BLOCK, SCHEMA = 0x01, 0x02, 0x03, 0x04
META, ATTACHMENT, INDEX, END, SKIPPED = 0x81, 0x82, 0x83, 0x84, 0x85
AUDIENCE = 0x87
# By their numbers in a file.
CODECS = {1: 1, 3: 2, 4: 2}
PREFACED = 4

Json = Any
# A stream: its coded bytes and its plain bytes.
Pair = tuple[bytes, bytes]


class Stamp(NamedTuple):
    tick: int
    time: int

    def plus(self, tick: int, time: int) -> "Stamp":
        stamp = Stamp(self.tick + tick, self.time + time)
        require(tick >= 0 and time >= 0, "the clock runs backwards")
        require(max(stamp) < 1 << 53, "a stamp is too large")
        return stamp


ORIGIN = Stamp(0, 0)


class Cursor:
    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data = data
        self.at = at

    def left(self) -> int:
        return len(self.data) - self.at

    def take(self, count: int) -> bytes:
        if count > self.left():
            raise CutShort("a record is cut short")
        self.at += count
        return self.data[self.at - count : self.at]

    def rest(self) -> bytes:
        return self.take(self.left())

    def fixed(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def varint(self) -> int:
        value = 0
        for shift in range(0, 63, 7):
            byte = self.fixed(1)
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise Refused("a varint is too long")

    def sized(self) -> bytes:
        return self.take(self.varint())

    def pair(self) -> Pair:
        return self.sized(), self.sized()

    def stamp(self, base: Stamp = ORIGIN) -> Stamp:
        return base.plus(self.varint(), self.varint())

    def packed_json(self) -> Json:
        length = limit(self.varint(), "value_bytes")
        try:
            text = zlib.decompressobj(-15).decompress(self.sized(), length + 1)
            require(len(text) == length, "packed JSON has the wrong length")
            return json.loads(text.decode())
        except (zlib.error, ValueError, RecursionError) as error:
            raise Refused(f"packed JSON cannot be read: {error}") from error

    def packed_object(self) -> dict[str, Json]:
        found = self.packed_json()
        require(isinstance(found, dict), "packed JSON is not an object")
        return dict(found)


class Record(NamedTuple):
    kind: int
    payload: Cursor
    crc: int
    start: int
    end: int


def record_at(data: bytes, start: int, previous_crc: int = 0) -> Record:
    cursor = Cursor(data, start)
    kind, payload = cursor.fixed(1), cursor.sized()
    crc = zlib.crc32(data[start : cursor.at], previous_crc if kind == BLOCK else 0)
    require(cursor.fixed(4) == crc, "a checksum does not match")
    return Record(kind, Cursor(payload), crc, start, cursor.at)


def header(data: bytes) -> Record:
    require(data.startswith(MAGIC), "it is not a Retake replay")
    version = Cursor(data, len(MAGIC)).fixed(1)
    require(version == 1, f"the format version {version} is unknown")
    record = record_at(data, len(MAGIC) + 1)
    require(record.kind == HEADER, "the first record is not a header")
    return record


def is_finished(data: bytes) -> bool:
    try:
        return record_at(data, len(data) - 14).kind == END
    except Refused:
        return False


def records(data: bytes, at: int) -> Iterator[Record]:
    crc = 0
    while at < len(data):
        try:
            record = record_at(data, at, crc)
        except CutShort:
            if is_finished(data):
                raise
            return
        if record.kind in (SEGMENT, BLOCK):
            crc = record.crc
        yield record
        at = record.end


class SegmentHead(NamedTuple):
    codec: int
    prefaced: bool
    first: Stamp


def segment_head(payload: Cursor) -> SegmentHead:
    require(payload.take(len(MARKER)) == MARKER, "a segment lacks its marker")
    number = payload.varint()
    require(number in CODECS, f"the codec {number} is unknown")
    return SegmentHead(CODECS[number], number == PREFACED, payload.stamp())


class Block(NamedTuple):
    frames: int
    last: Stamp
    event_frames: int
    events: Pair
    state: Pair


def block(payload: Cursor, before: Stamp) -> Block:
    frames, last, event_frames = payload.varint(), payload.stamp(before), payload.varint()
    require(1 <= frames <= 4096 and event_frames <= frames, "a block's counts are wrong")
    events = payload.pair() if event_frames else (b"", b"")
    return Block(frames, last, event_frames, events, (payload.sized(), payload.rest()))
