"""The index: a summary of the other records."""

from dataclasses import dataclass, field

from .records import ORIGIN, Cursor, Json, Stamp


@dataclass
class Span:
    start: int
    end: int
    first: Stamp


@dataclass
class Index:
    frames: int = 0
    last: Stamp = ORIGIN
    segments: list[Span] = field(default_factory=list)
    additions: dict[str, Json] = field(default_factory=lambda: {"components": {}, "events": {}})
    meta: dict[str, Json] = field(default_factory=dict)
    attachments: list[Json] = field(default_factory=list)
    skipped: tuple[int, int] | None = None


def read_index(payload: Cursor) -> Index:
    index = Index(payload.varint(), payload.stamp())
    span = Span(0, 0, ORIGIN)
    for _ in range(payload.varint()):
        start = span.end + payload.varint()
        span = Span(start, start + payload.varint(), payload.stamp(span.first))
        index.segments.append(span)
    index.additions |= payload.packed_object()
    index.meta = payload.packed_object()
    index.attachments = payload.packed_json()
    if payload.left():
        index.skipped = (payload.varint(), payload.varint())
    return index
