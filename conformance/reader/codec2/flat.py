"""A value of a fixed size as a row of words, and back."""

from collections.abc import Iterator
from itertools import islice

from ..errors import require
from ..schema import LANES, Node, Value
from ..validity import checked


def flatten(node: Node, value: Value) -> list[int]:
    match node.kind:
        case "bool" | "entity":
            return [int(value)]
        case "enum":
            return [value[0]]
        case "list":
            return [len(value), *(word for item in value for word in flatten(node.inner, item))]
        case "struct":
            return [word for pair in zip(node.parts, value, strict=True) for word in flatten(*pair)]
    return list(value)


def unflatten(node: Node, words: Iterator[int]) -> Value:
    if node.numbers:
        return checked(node, tuple(islice(words, LANES[node.kind])))
    if node.kind == "struct":
        return tuple(unflatten(part, words) for part in node.parts)
    word = next(words)
    match node.kind:
        case "bool":
            require(word in (0, 1), "a bool is neither 0 nor 1")
            return bool(word)
        case "enum":
            require(0 <= word < len(node.parts), "a variant is unknown")
            return word, node.parts[word].default
        case "list":
            require(word == node.length, "a list has the wrong length")
            return tuple(unflatten(node.inner, words) for _ in range(word))
    return checked(node, word)
