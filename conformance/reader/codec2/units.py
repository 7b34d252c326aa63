"""How cells are cut into units, and the models that those share in a segment."""

from ..numbers import Floats, Words
from ..schema import Node
from ..streams import Stream
from .memory import Pairs, Registers
from .residuals import Residuals
from .scalars import Scalar, ScalarModel
from .vectors import Vector, VectorModel

Unit = Scalar | Vector


class Units:
    def __init__(self, stream: Stream, residuals: Residuals) -> None:
        self.stream, self.residuals = stream, residuals
        self.registers, self.pairs = Registers(stream), Pairs()
        self.vectors: dict[Node, VectorModel] = {}
        self.scalars: dict[Node, list[ScalarModel]] = {}

    def start(self, node: Node, words: Words) -> list[Unit]:
        """Starts the units of a cell. Each one's `part` says which of the words are its own."""
        stream, registers = self.stream, self.registers
        if len(words) > 1 and isinstance(node.numbers, Floats) and node.numbers.precise:
            if node not in self.vectors:
                self.vectors[node] = VectorModel(stream, self.residuals, registers, node)
            return [Vector(self.vectors[node], words)]
        if node not in self.scalars:
            self.scalars[node] = [ScalarModel(stream, registers, self.pairs, node) for _ in words]
        return [Scalar(self.scalars[node][part], part, word) for part, word in enumerate(words)]
