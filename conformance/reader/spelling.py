"""Streams: Text, which is spelled out where it is not kept from an older one."""

from .errors import limit, require
from .streams import Stream

EVEN = (8,) * 16
# The weights that codec 2 expects, and the `seen` that goes with them.
HIGH = (4, 2, 6, 12, 12, 12, 48, 24, 1, 1, 1, 1, 1, 1, 1, 1), 4
LOW = {
    6: ((1, 16, 4, 8, 7, 22, 4, 4, 6, 13, 1, 2, 8, 6, 12, 14), 28),
    7: ((10, 1, 28, 24, 32, 12, 4, 4, 2, 5, 1, 1, 1, 1, 1, 1), 28),
}


def read_text(stream: Stream, old: bytes) -> bytes:
    back = stream.number("text", "base")
    require(back <= len(stream.seen), "a text refers to one that was not seen")
    source = stream.seen[-back] if back else old
    if stream.flag("text", "exact"):
        return source
    if len(stream.history) > 1 << 20:
        stream.history.clear()
    head, tail = stream.number("text", "head"), stream.number("text", "tail")
    require(head + tail <= len(source), "a text keeps more than there is")
    text, at = bytearray(), head
    keep(stream, text, source[:head])
    count, more = "count", "more"
    while True:
        n = stream.number("text", count)
        limit(len(text) + n, "value_bytes")
        kept = len(source) - head - tail >= 16 and stream.flag("text", more)
        fresh(stream, text, n)
        if not kept:
            break
        start = stream.near(at + n, "text", "start")
        at = start + stream.number("text", "length") + 1
        require(start >= 0 and at <= len(source), "a text keeps more than there is")
        keep(stream, text, source[start:at])
        count, more = "next_count", "next_more"
    keep(stream, text, source[len(source) - tail :])
    if len(text) <= 255 and len(stream.seen) < 4096:
        stream.seen.append(bytes(text))
    return bytes(text)


def keep(stream: Stream, text: bytearray, piece: bytes) -> None:
    text += piece
    stream.history += piece[:64]


def fresh(stream: Stream, text: bytearray, n: int) -> None:
    history = stream.history
    while n > 0:
        named = stream.number("text", "literals") if stream.codec == 2 and n >= 4 else 0
        literals = named - 1 if named else n
        require(literals <= n, "a text has more bytes than it claims")
        spell(stream, text, literals)
        n -= literals
        if named:
            at = stream.bits(len(history).bit_length())
            repeat = stream.number("text", "repeat") + 4
            require(at < len(history), "a text repeats bytes that were not seen")
            require(repeat <= n, "a text has more bytes than it claims")
            for i in range(at, at + repeat):
                text.append(history[i])
                history.append(history[i])
            n -= repeat


def spell(stream: Stream, text: bytearray, n: int) -> None:
    for _ in range(n):
        before = text[-1] >> 4 if text else 0
        if stream.codec == 1:
            high = stream.symbol("text", "high", before)
            low = stream.symbol("text", "low", high)
        else:
            high = stream.expecting(*HIGH, "text", "high", before)
            low = stream.expecting(*LOW.get(high, (EVEN, 12)), "text", "low", high)
        text.append(high << 4 | low)
        stream.history.append(high << 4 | low)
