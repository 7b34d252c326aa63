"""Writes the sprite sheet of the orchard and the models of the yard, beside this file."""

import base64
import json
import math
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Colour = tuple[int, int, int, int]
Vector = tuple[float, float, float]

CELL = 16
CLEAR: Colour = (0, 0, 0, 0)
FLOAT = 5126


def apple(x: int, y: int, frame: int) -> Colour:
    """The leaf goes round the apple in four frames."""
    angle = frame * math.tau / 4
    if math.hypot(x - 7.5 - 5.5 * math.sin(angle), y - 7.5 + 5.5 * math.cos(angle)) < 2.2:
        return (90, 200, 70, 255)
    return (225, 55, 50, 255) if math.hypot(x - 7.5, y - 7.5) < 5.5 else CLEAR


def basket(x: int, y: int) -> Colour:
    if y < 6 or abs(x - 7.5) > 8 - (y - 6) / 3:
        return CLEAR
    return (205, 150, 80, 255) if (x // 2 + y // 2) % 2 else (160, 105, 50, 255)


def sprite_sheet() -> bytes:
    """Four frames of an apple, and then a basket."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    pixels = bytearray()
    for y in range(CELL):
        pixels.append(0)
        for cell, x in (divmod(column, CELL) for column in range(5 * CELL)):
            pixels.extend(apple(x, y, cell) if cell < 4 else basket(x, y))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 5 * CELL, CELL, 8, 6, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(pixels))
    return b"\x89PNG\r\n\x1a\n" + header + body + chunk(b"IEND", b"")


class Gltf:
    """A glTF document with its buffer inside it."""

    def __init__(self) -> None:
        self.buffer = b""
        self.lists: dict[str, list[dict[str, Any]]] = {}

    def add(self, kind: str, **fields: Any) -> int:
        self.lists.setdefault(kind, []).append(fields)
        return len(self.lists[kind]) - 1

    def accessor(self, rows: Sequence[Sequence[float]]) -> int:
        data = b"".join(struct.pack(f"<{len(row)}f", *row) for row in rows)
        view = self.add("bufferViews", buffer=0, byteOffset=len(self.buffer), byteLength=len(data))
        self.buffer += data
        columns = list(zip(*rows, strict=True))
        return self.add(
            "accessors",
            bufferView=view,
            componentType=FLOAT,
            count=len(rows),
            type="SCALAR" if len(columns) == 1 else f"VEC{len(columns)}",
            min=[min(column) for column in columns],
            max=[max(column) for column in columns],
        )

    def box(self, size: Vector, colour: Vector, centre: Vector = (0, 0, 0)) -> int:
        """Adds a mesh, and a material with the same index."""
        positions, normals = [], []
        for axis in range(3):
            for side in (-1, 1):
                for u, v in [(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)][::side]:
                    corner = {axis: side, (axis + 1) % 3: u, (axis + 2) % 3: v}
                    positions.append([centre[n] + corner[n] * size[n] / 2 for n in range(3)])
                    normals.append([side * (n == axis) for n in range(3)])
        surface = {"baseColorFactor": [*colour, 1], "metallicFactor": 0}
        material = self.add("materials", pbrMetallicRoughness=surface)
        attributes = {"POSITION": self.accessor(positions), "NORMAL": self.accessor(normals)}
        return self.add("meshes", primitives=[{"attributes": attributes, "material": material}])

    def swing(self, name: str, seconds: float, angles: dict[int, float]) -> None:
        """Adds a clip in which each node swings about x, as far as its angle."""
        times = self.accessor([[seconds * key / 4] for key in range(5)])
        samplers, channels = [], []
        for index, (node, angle) in enumerate(angles.items()):
            halves = [angle * share / 2 for share in (0, 1, 0, -1, 0)]
            turns = self.accessor([[math.sin(half), 0, 0, math.cos(half)] for half in halves])
            samplers.append({"input": times, "output": turns})
            channels.append({"sampler": index, "target": {"node": node, "path": "rotation"}})
        self.add("animations", name=name, samplers=samplers, channels=channels)

    def text(self) -> str:
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.buffer).decode()
        buffers = [{"byteLength": len(self.buffer), "uri": uri}]
        return json.dumps({"asset": {"version": "2.0"}, **self.lists, "buffers": buffers}) + "\n"


def robot() -> Gltf:
    model = Gltf()
    limb = model.box((0.22, 0.7, 0.22), (0.8, 0.8, 0.85), (0, -0.35, 0))
    limbs = {
        model.add("nodes", name=name, mesh=limb, translation=[x, y, 0]): angle
        for name, x, y, angle in [
            ("left arm", -0.47, 0.45, 0.9),
            ("right arm", 0.47, 0.45, -0.9),
            ("left leg", -0.18, -0.2, -0.7),
            ("right leg", 0.18, -0.2, 0.7),
        ]
    }
    skull = model.box((0.4, 0.35, 0.4), (0.95, 0.75, 0.2), (0, 0.2, 0))
    head = model.add("nodes", name="head", mesh=skull, translation=[0, 0.52, 0])
    chest = model.box((0.7, 0.7, 0.4), (0.1, 0.3, 0.9), (0, 0.15, 0))
    body = model.add("nodes", name="body", mesh=chest, children=[head, *limbs])
    model.add("scenes", nodes=[body])
    model.swing("idle", 2.0, {head: 0.25} | {node: angle / 12 for node, angle in limbs.items()})
    model.swing("walk", 0.8, {head: 0.05} | limbs)
    return model


def props() -> Gltf:
    model = Gltf()
    model.box((9, 0.4, 9), (0.15, 0.35, 0.15))
    model.box((0.8, 0.8, 0.8), (0.7, 0.35, 0.1))
    return model


if __name__ == "__main__":
    folder = Path(__file__).parent
    (folder / "orchard.png").write_bytes(sprite_sheet())
    (folder / "robot.gltf").write_text(robot().text())
    (folder / "props.gltf").write_text(props().text())
