"""Any value: a value of any type, read against an old one."""

from .errors import limit, require
from .schema import Node, Value
from .spelling import read_text
from .streams import Stream
from .validity import checked

KEEP, DROP, INSERT, EDIT = range(4)


def any_value(stream: Stream, node: Node, old: Value) -> Value:
    return different(stream, node, old) if stream.flag(node, "differs") else old


def different(stream: Stream, node: Node, old: Value) -> Value:
    return checked(node, unchecked(stream, node, old))


def unchecked(stream: Stream, node: Node, old: Value) -> Value:
    if node.numbers:
        return tuple(stream.near(word, node, "number") for word in old)
    match node.kind:
        case "bool":
            return not old
        case "entity":
            return stream.maybe(node, "entity") or 0
        case "string" | "bytes":
            return read_text(stream, old)
        case "optional":
            if old is None:
                return any_value(stream, node.inner, node.inner.default)
            return any_value(stream, node.inner, old) if stream.flag(node, "present") else None
        case "enum":
            number = stream.number(node, "number")
            require(number < len(node.parts), "a variant is unknown")
            variant = node.parts[number]
            base = old[1] if number == old[0] else variant.default
            return number, different(stream, variant, base)
        case "list" | "map":
            return items(stream, node, old)
    return tuple(any_value(stream, *pair) for pair in zip(node.parts, old, strict=True))


def items(stream: Stream, node: Node, old: tuple[Value, ...]) -> Value:
    count = stream.near(len(old), node, "number")
    limit(8 * count, "value_bytes")
    require(count >= 0 and node.length in (None, count), "a list has the wrong length")
    new: list[Value] = []
    used = 0
    while len(new) < count:
        action, run = stream.number(node, "action"), stream.number(node, "run") + 1
        require(action <= EDIT, "a list's action is unknown")
        require(action == DROP or len(new) + run <= count, "a list has too many items")
        if action == INSERT:
            for _ in range(run):
                new.append(any_value(stream, node.inner, new[-1] if new else node.inner.default))
            continue
        require(used + run <= len(old), "a list's old items run out")
        taken, used = old[used : used + run], used + run
        if action == KEEP:
            new += taken
        elif action == EDIT:
            new += [any_value(stream, node.inner, item) for item in taken]
    return tuple(new)
