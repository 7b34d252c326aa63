"""Values: those that a stream can spell out but a type does not allow."""

from itertools import pairwise

from .errors import Refused, require
from .schema import Node, Value, order


def utf8(text: bytes) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        raise Refused("a text is not UTF-8") from error


def entity_id(id: int) -> int:
    require(0 < id < 1 << 53, "an entity's id is out of range")
    return id


def checked(node: Node, value: Value) -> Value:
    """Checks one value, but not its parts, which were checked as they were read."""
    if node.numbers:
        require(all(map(node.numbers.allows, value)), "a number is out of range")
    elif node.kind == "entity" and value:
        entity_id(value)
    elif node.kind == "string":
        utf8(value)
    elif node.kind == "map":
        keys = [order(node.inner.parts[0], key) for key, _ in value]
        require(all(a < b for a, b in pairwise(keys)), "a map's keys do not rise")
    return value
