"""What several functions take alike."""

import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]
Limits: TypeAlias = Mapping[str, int] | None
Names: TypeAlias = str | Iterable[str]


def names(given: Names | None) -> list[str]:
    """One name or several, as a list."""
    if given is None:
        return []
    return [given] if isinstance(given, str) else list(given)
