"""Record simulations as small, seekable replays, and read replays as Arrow and NumPy.

`record` writes a replay, `open` reads one, and `dataset` makes one set of tables from many.
"""

from ._datasets import Dataset, dataset, find
from ._errors import (
    DamagedError,
    Error,
    InvalidError,
    LimitError,
    OutOfRangeError,
    ReplayWarning,
    ServerError,
    UnsupportedError,
)
from ._native import __version__
from ._recording import Recording, record
from ._replay import Replay, convert, open
from ._samples import Column, Samples
from ._schema import EntityId, Quat, Vec2, Vec3, Vec4
from ._state import Entity, Event, Player, World
from ._view import View

__all__ = [
    "Column",
    "DamagedError",
    "Dataset",
    "Entity",
    "EntityId",
    "Error",
    "Event",
    "InvalidError",
    "LimitError",
    "OutOfRangeError",
    "Player",
    "Quat",
    "Recording",
    "Replay",
    "ReplayWarning",
    "Samples",
    "ServerError",
    "UnsupportedError",
    "Vec2",
    "Vec3",
    "Vec4",
    "View",
    "World",
    "__version__",
    "convert",
    "dataset",
    "find",
    "open",
    "record",
]
