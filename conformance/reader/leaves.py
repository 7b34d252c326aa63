"""Rows: how a component divides into leaves and cells."""

from collections.abc import Iterator
from dataclasses import dataclass

from .schema import LANES, Node, Value

# The field and item numbers that lead to a value. An optional adds none.
Path = tuple[int, ...]


@dataclass(eq=False)
class Cell:
    node: Node
    path: Path
    rate: "Cell | None" = None

    def height(self) -> int:
        return self.rate.height() + 1 if self.rate else 0


@dataclass(eq=False)
class Leaf:
    node: Node
    path: Path
    cells: list[Cell]

    @property
    def plain(self) -> bool:
        return self.node.numbers is not None


def get(value: Value, path: Path) -> Value:
    for step in path:
        value = value[step]
    return value


def put(value: Value, path: Path, new: Value) -> Value:
    if not path:
        return new
    step = path[0]
    return (*value[:step], put(value[step], path[1:], new), *value[step + 1 :])


def present(node: Node) -> Node:
    return node.inner if node.kind == "optional" else node


def fixed_size(node: Node) -> float:
    """Infinite for a node that has none."""
    match node.kind:
        case "bool" | "entity":
            return 1
        case "enum" if all(fixed_size(variant) == 0 for variant in node.parts):
            return 1
        case "struct":
            return sum(map(fixed_size, node.parts))
        case "list" if node.length is not None and fixed_size(node.inner) < float("inf"):
            return 1 + node.length * fixed_size(node.inner)
    return LANES.get(node.kind, float("inf"))


def cell_at(node: Node, path: Path, beside: list[Node]) -> Cell:
    """The cell for a field of `beside`, with its chain of rates."""
    for i, other in enumerate(beside):
        if other.rate_of == node.name:
            return Cell(present(node), path, cell_at(other, (*path[:-1], i), beside))
    return Cell(present(node), path)


def cells_in(node: Node, path: Path, beside: list[Node]) -> Iterator[Cell]:
    value = present(node)
    if value.numbers:
        yield cell_at(node, path, beside)
    elif value.kind == "struct":
        for i, part in enumerate(value.parts):
            yield from cells_in(part, (*path, i), value.parts)
    elif value.kind == "list":
        for i in range(value.length or 0):
            yield from cells_in(value.inner, (*path, i), value.parts)


def leaves_in(struct: Node, path: Path) -> Iterator[Leaf]:
    for i, node in enumerate(struct.parts):
        if node.kind == "struct":
            yield from leaves_in(node, (*path, i))
        elif fixed_size(present(node)) <= 1024:
            cells = cells_in(node, (*path, i), struct.parts)
            yield Leaf(node, (*path, i), sorted(cells, key=Cell.height))
        else:
            yield Leaf(node, (*path, i), [])


def leaves_of(component: Node) -> list[Leaf]:
    """In the order of its fields."""
    return list(leaves_in(component, ()))


def by_height(leaves: list[Leaf]) -> list[Leaf]:
    return sorted(leaves, key=lambda leaf: leaf.cells[0].height() if leaf.cells else 0)
