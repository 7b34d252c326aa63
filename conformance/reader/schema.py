"""Values: the schema's JSON as a tree of nodes, each with its default.

A value is made of tuples, so that `==` compares it and rows can share it:

    bool: bool    numbers: words    entity: int    string, bytes: bytes    optional: None or a value
    enum: (variant, fields)    list, map: items    struct, variant, map entry: fields
"""

import base64
import math
from dataclasses import dataclass, field
from typing import Any

from .arithmetic import clamp
from .errors import Refused, limit, require
from .numbers import Floats, Integers
from .records import Json

Value = Any

AUDIENCES = ("all", "team", "owner", "server")
ALL, TEAM, OWNER, SERVER = range(4)
LANES = {"i64": 1, "u64": 1, "f32": 1, "f64": 1, "vec2": 2, "vec3": 3, "vec4": 4, "quat": 4}
MAX_HEIGHT = 8
WITHHELD = "$withheld"


@dataclass(eq=False)
class Node:
    """`parts` holds the fields or variants, or the one item or inner value."""

    kind: str
    parts: list["Node"] = field(default_factory=list)
    default: Value = None
    name: str = ""
    audience: int = ALL
    rate_of: str | None = None
    length: int | None = None
    numbers: Integers | Floats | None = None

    @property
    def inner(self) -> "Node":
        return self.parts[0]

    def least_words(self) -> int:
        if self.kind == "struct":
            return sum(part.least_words() for part in self.parts)
        if self.length:
            return 1 + self.length * max(1, self.inner.least_words())
        return LANES.get(self.kind, 1)

    def restricted(self) -> bool:
        return any(part.audience != ALL or part.restricted() for part in self.parts)


def struct(fields: list[Node], name: str = "") -> Node:
    return Node("struct", fields, tuple(part.default for part in fields), name)


def fields_of(spec: Json, precision: float | None, depth: int) -> list[Node]:
    fields = spec.get("fields", {})
    for name in fields:
        check_rates(name, fields)
    return [declared(name, fields[name], precision, depth + 1) for name in fields]


def check_rates(name: str, fields: Json) -> None:
    for _ in range(MAX_HEIGHT + 1):
        if "rate_of" not in fields[name]:
            return
        name = fields[name]["rate_of"]
    raise ValueError("a chain of rates is too long, or a circle")


def declared(name: str, spec: Json, precision: float | None, depth: int) -> Node:
    limit(depth, "depth")
    node = typed(spec, spec.get("precision", precision), depth)
    if spec.get("optional") and node.kind != "entity":
        node = Node("optional", [node])
    if "default" in spec:
        node.default = overlay(node, node.default, spec["default"])
    node.name, node.rate_of = name, spec.get("rate_of")
    node.audience = AUDIENCES.index(spec.get("audience", "all"))
    return node


def typed(spec: Json, precision: float | None, depth: int) -> Node:
    match kind := spec["type"]:
        case "bool":
            return Node(kind, default=False)
        case "entity":
            return Node(kind, default=0)
        case "string" | "bytes":
            return Node(kind, default=b"")
        case "i64" | "u64":
            whole = (-(1 << 63), (1 << 63) - 1) if kind == "i64" else (0, (1 << 64) - 1)
            least, greatest = map(int, spec.get("range", whole))
            step = max(1, math.floor(spec.get("precision", 1)))
            integers = Integers(kind == "i64", step, least, greatest)
            return Node(kind, default=(integers.word(clamp(0, least, greatest)),), numbers=integers)
        case "f32" | "f64" | "vec2" | "vec3" | "vec4" | "quat":
            finest, coarsest = (1e-12, 0.25) if kind == "quat" else (1e-18, 1e18)
            if precision is not None and not finest <= precision <= coarsest:
                raise ValueError("a precision is out of range")
            floats = Floats(64 if kind == "f64" else 32, precision)
            zero = floats.rotation([0, 0, 0, 1]) if kind == "quat" else (0,) * LANES[kind]
            return Node(kind, default=zero, numbers=floats)
        case "struct":
            return struct(fields_of(spec, precision, depth))
        case "enum":
            specs = [{"name": v} if isinstance(v, str) else v for v in spec["variants"]]
            variants = [struct(fields_of(v, precision, depth), v["name"]) for v in specs]
            return Node(kind, variants, (0, variants[0].default))
        case "list":
            item, length = declared("", spec["of"], precision, depth + 1), spec.get("length")
            node = Node(kind, [item], length=length)
            limit(8 * node.least_words(), "value_bytes")
            node.default = (item.default,) * (length or 0)
            return node
        case "map":
            key = declared("key", spec["key"], None, depth + 1)
            value = declared("value", spec["of"], precision, depth + 1)
            return Node(kind, [struct([key, value])], ())
    raise ValueError(f"the type {kind!r} is unknown")


def overlay(node: Node, base: Value, given: Json) -> Value:
    """Lays a default in JSON over `base`."""
    if isinstance(node.numbers, Floats) and node.kind == "quat":
        return node.numbers.rotation(given)
    if node.numbers:
        return tuple(map(node.numbers.word, given if LANES[node.kind] > 1 else [given]))
    match node.kind:
        case "bool":
            return given
        case "entity":
            return int(given or 0)
        case "string":
            return given.encode()
        case "bytes":
            return base64.b64decode(given)
        case "optional":
            if given is None:
                return None
            return overlay(node.inner, node.inner.default if base is None else base, given)
        case "enum":
            [(name, fields)] = [(given, {})] if isinstance(given, str) else given.items()
            number = [variant.name for variant in node.parts].index(name)
            return number, fresh(node.parts[number], fields)
        case "list":
            return tuple(fresh(node.inner, item) for item in given)
        case "map":
            key, value = node.inner.parts
            entries = [(fresh(key, k), fresh(value, v)) for k, v in given]
            return tuple(sorted(entries, key=lambda entry: order(key, entry[0])))
    return tuple(
        overlay(part, old, given[part.name]) if part.name in given else old
        for part, old in zip(node.parts, base, strict=True)
    )


def fresh(node: Node, given: Json) -> Value:
    return overlay(node, None if node.kind == "optional" else node.default, given)


def order(node: Node, key: Value) -> Value:
    """What a map's key sorts by."""
    match node.kind:
        case "u64":
            return key[0] % (1 << 64)
        case "optional":
            return () if key is None else (order(node.inner, key),)
        case "enum":
            return key[0], order(node.parts[key[0]], key[1])
        case "list" | "map":
            return [order(node.inner, item) for item in key]
        case "struct":
            return [order(part, value) for part, value in zip(node.parts, key, strict=True)]
    return key


def definition(name: str, spec: Json) -> Node:
    fields = fields_of(spec, None, 0)
    if struct(fields).restricted():
        fields.append(declared(WITHHELD, {"type": "i64", "range": [0, 3]}, None, 1))
    node = struct(fields, name)
    node.audience = AUDIENCES.index(spec.get("audience", "all"))
    return node


def is_rate(rate: Json) -> bool:
    return isinstance(rate, int | float) and 1e-6 <= rate <= 1e6


class Schema:
    def __init__(self, json: dict[str, Json]) -> None:
        self.json = json.copy()
        self.tick_rate: float = json.get("tick_rate", 60)
        self.step_rate: float | None = json.get("step_rate")
        require(is_rate(self.tick_rate) and is_rate(json.get("step_rate", 1)), "a rate is invalid")
        self.components: list[Node] = []
        self.events: list[Node] = []
        self.add(json)

    def add(self, json: dict[str, Json]) -> None:
        """Takes the definitions that are new. The others keep their nodes, and so their models."""
        try:
            for group, nodes in ("components", self.components), ("events", self.events):
                known = {node.name for node in nodes}
                for name, spec in json.get(group, {}).items():
                    if name not in known:
                        nodes.append(definition(name, spec))
                        self.json[group] = self.json.get(group, {}) | {name: spec}
        except (AttributeError, ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise Refused(f"the schema is invalid: {error}") from error

    def time_of(self, tick: int) -> int:
        """The page's `T`."""
        micros = tick * 1e6 / self.tick_rate
        return math.floor(micros) + (micros % 1 >= 0.5)
