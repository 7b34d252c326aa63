"""Whole arrays as the columns of many rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ._errors import InvalidError
from ._schema import is_instance, plain, typical

_WIDE = {"b": np.int64, "i": np.int64, "u": np.uint64, "f": np.float64}
_NATIVE = {np.dtype(kind) for kind in (np.float32, *_WIDE.values())}


def as_mapping(value: Any) -> Mapping[str, Any] | None:
    """The fields of a dict, a dataclass, a structured array or a data frame."""
    if isinstance(value, Mapping):
        return value
    if is_instance(value):
        return dict(plain(value))
    is_structured = isinstance(value, np.ndarray | np.void)
    names = value.dtype.names if is_structured else getattr(value, "columns", None)
    if names is None or not all(isinstance(name, str) for name in names):
        return None
    return {name: value[name] for name in names}


def first_row(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A value of each field, to tell its type by."""
    row = {}
    for name, value in fields.items():
        if (inner := as_mapping(value)) is not None:
            row[name] = first_row(inner)
        else:
            column = _as_column(value)
            row[name] = value if column is None else typical(column)
    return row


def columns(fields: Mapping[str, Any], rows: int, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each field's path, with its values as a list or as an array that the native module takes."""
    for name, value in fields.items():
        path = f"{prefix}{name}"
        if type(value) is np.ndarray and value.dtype in _NATIVE and value.shape[:1] == (rows,):
            # The usual case, once a step, is spared the questions below.
            yield path, value if value.flags.aligned else value.copy()
            continue
        if (inner := as_mapping(value)) is not None:
            yield from columns(inner, rows, f"{path}.")
            continue
        if isinstance(value, tuple):
            raise InvalidError(
                f"{path}: a tuple could be one vector or many rows: give a list or an array"
            )
        column = _as_column(value)
        if column is None:
            column = [value] * rows
        if len(column) != rows:
            raise InvalidError(
                f"{path}: expected a row for each of {rows} entities, found {len(column)}"
            )
        if isinstance(column, np.ndarray) and column.dtype.kind in _WIDE:
            dtype = np.float32 if column.dtype == np.float32 else _WIDE[column.dtype.kind]
            yield path, np.require(column, dtype, ["C", "ALIGNED"])
        else:
            yield path, list(column)


def _as_column(value: Any) -> Any:
    """None for a single value, which serves every row."""
    if isinstance(value, str | bytes):
        return None
    if isinstance(value, Sequence):
        return value
    if np.ma.is_masked(value):
        return value.tolist()
    array = np.asarray(value)
    return array if array.ndim else None
