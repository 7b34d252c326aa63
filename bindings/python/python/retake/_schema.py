"""Python's types and values as Retake's fields, in the form of the text format's header."""

import dataclasses
import datetime
import enum
import types
import typing
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._errors import InvalidError

Vec2: TypeAlias = Annotated[ArrayLike, {"type": "vec2"}]
Vec3: TypeAlias = Annotated[ArrayLike, {"type": "vec3"}]
Vec4: TypeAlias = Annotated[ArrayLike, {"type": "vec4"}]
Quat: TypeAlias = Annotated[ArrayLike, {"type": "quat"}]
"""A rotation, as x, y, z and w."""
EntityId: TypeAlias = Annotated[int | None, {"type": "entity"}]
"""A reference to an entity, or None."""

Field: TypeAlias = dict[str, Any]
Precision: TypeAlias = Mapping[str, float] | float | None

# A field with one of these names has it as its role, so that the viewer draws it.
_POINT_ROLES = {"position", "line_to"}
_ROLES = {"rotation", "scale", "size", "radius", "shape", "color", "team", "opacity", "label"}
_FLOATS = {"f32", "f64", "vec2", "vec3", "vec4", "quat"}
_MOST_DEPTH = 32
_BUILTINS: list[tuple[tuple[type, ...], Callable[[Any], Any]]] = [
    ((str,), str),
    ((int,), int),
    ((float,), float),
    ((bytearray, memoryview), bytes),
    ((Mapping,), dict),
    ((Set,), sorted),
    ((Sequence,), list),
]


def is_instance(value: object) -> bool:
    """Whether it is an instance of a dataclass."""
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def plain(value: Any) -> Any:
    """The nearest built-in value, for the native module. What it holds is converted in turn."""
    if isinstance(value, enum.Flag):
        return value.value
    if isinstance(value, enum.Enum):
        return value.name
    if hasattr(value, "tolist") and not isinstance(value, memoryview):
        return value.tolist()
    if is_instance(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, datetime.datetime):
        return value.isoformat()
    for kinds, builtin in _BUILTINS:
        if isinstance(value, kinds):
            return builtin(value)
    raise TypeError(f"a value of the type {type(value).__name__} cannot be recorded")


def annotations_of(dataclass: type) -> dict[str, Any]:
    """The type of each field of a dataclass, with its default if that is a plain value."""
    hints = typing.get_type_hints(dataclass, include_extras=True)
    declared = {}
    for field in dataclasses.fields(dataclass):
        kind = hints[field.name]
        if isinstance(field.default, int | float | str | tuple | enum.Enum):
            kind = Annotated[kind, {"default": field.default}]
        declared[field.name] = kind
    return declared


class Describer:
    """Works out fields from their declared types, and where those say too little, from a value."""

    def __init__(self, precision: Precision) -> None:
        self._precision = dict(precision) if isinstance(precision, Mapping) else {}
        self._default_precision = None if isinstance(precision, Mapping) else precision
        self.unused_precisions = set(self._precision)

    def fields(
        self, path: str, declared: Mapping[str, Any], sample: Mapping[str, Any]
    ) -> dict[str, Field]:
        """The fields of a component, an event or a struct."""
        fields = {}
        for name in {**declared, **sample}:
            inner = f"{path}.{name}"
            field = self._declared(inner, declared.get(name, Any), sample.get(name))
            if name in _ROLES or (name in _POINT_ROLES and _is_point(field)):
                field.setdefault("role", name)
            step = self._precision.get(inner, self._precision.get(name, self._default_precision))
            if step is not None and _has_floats(field):
                field.setdefault("precision", step)
                self.unused_precisions -= {inner, name}
            fields[name] = field
        return fields

    def _declared(self, path: str, kind: Any, sample: Any) -> Field:
        if path.count(".") > _MOST_DEPTH:
            raise InvalidError(f"{path}: it is nested too deeply, or holds itself")
        if kind in (dict, Mapping):
            kind = dict[Any, Any]
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if isinstance(kind, str):
            return {"type": kind}
        if isinstance(kind, Mapping):
            return dict(kind)
        if origin is Annotated:
            given = [each for each in arguments[1:] if isinstance(each, Mapping)]
            options = {key: value for each in given for key, value in each.items()}
            base = {} if "type" in options else self._declared(path, arguments[0], sample)
            return base | options
        if (
            origin in (typing.Union, types.UnionType)
            and len(arguments) == 2
            and type(None) in arguments
        ):
            inner = next(each for each in arguments if each is not type(None))
            return self._declared(path, inner, sample) | {"optional": True}
        if origin is Literal and all(isinstance(each, str) for each in arguments):
            return {"type": "enum", "variants": list(arguments)}
        if origin is tuple and arguments and Ellipsis not in arguments:
            if len(set(map(repr, arguments))) > 1:
                raise InvalidError(f"{path}: a tuple's items must be alike: use a dataclass")
            item = self._declared(path, arguments[0], _first(sample))
            return {"type": "list", "of": item, "length": len(arguments)}
        if isinstance(origin, type) and arguments and issubclass(origin, Mapping):
            key = self._declared(path, arguments[0], _first(sample))
            item = self._declared(path, arguments[1], typical(sample.values() if sample else None))
            return {"type": "map", "key": key, "of": item}
        if isinstance(origin, type) and arguments and issubclass(origin, Sequence | Set):
            field = {
                "type": "list",
                "of": self._declared(f"{path}.0", arguments[0], _first(sample)),
            }
            is_point = _names_point(path) and arguments[0] is float and sample is not None
            return field | ({"length": len(sample)} if is_point else {})
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            values = plain(sample) if is_instance(sample) else sample or {}
            return {"type": "struct", "fields": self.fields(path, annotations_of(kind), values)}
        return (isinstance(kind, type) and _scalar(kind)) or self._inferred(path, sample)

    def _inferred(self, path: str, value: Any) -> Field:
        if scalar := _scalar(type(value)):
            return scalar
        if is_instance(value):
            return self._declared(path, type(value), value)
        if isinstance(value, Mapping) and value:
            if all(isinstance(key, str) for key in value):
                return {"type": "struct", "fields": self.fields(path, {}, value)}
            return self._declared(path, dict[Any, Any], value)
        is_point = _names_point(path)
        if hasattr(value, "__array__"):
            array = np.asarray(value)
            if field := _array(
                array.astype(float) if is_point and array.dtype.kind in "iu" else array
            ):
                return field
        elif isinstance(value, Sequence | Set) and value:
            numbers = [each for each in value if isinstance(each, int | float | np.number)]
            has_floats = isinstance(typical(numbers), float | np.floating) or (is_point and numbers)
            item = (
                {"type": "f64"} if has_floats else self._declared(f"{path}.0", Any, _first(value))
            )
            is_fixed = isinstance(value, tuple) or (is_point and numbers)
            return {"type": "list", "of": item} | ({"length": len(value)} if is_fixed else {})
        found = "nothing" if value is None else f"this {type(value).__name__}"
        raise InvalidError(
            f"{path}: its type cannot be told from {found}: declare the type in full"
        )


def _first(items: Any) -> Any:
    return None if items is None else next(iter(items), None)


def _scalar(kind: type) -> Field | None:
    if issubclass(kind, enum.Flag):
        return {"type": "i64"}
    if issubclass(kind, enum.Enum):
        return {"type": "enum", "variants": [member.name for member in kind]}
    for kinds, name in [
        ((bool, np.bool_), "bool"),
        ((np.uint64,), "u64"),
        ((int, np.integer), "i64"),
        ((np.float16, np.float32), "f32"),
        ((float,), "f64"),
        ((str,), "string"),
        ((bytes, bytearray), "bytes"),
    ]:
        if issubclass(kind, kinds):
            return {"type": name}
    return None


def _array(array: np.ndarray[Any, Any]) -> Field | None:
    shape, field = array.shape, _scalar(array.dtype.type)
    if field == {"type": "f32"} and shape and 2 <= shape[-1] <= 4:
        shape, field = shape[:-1], {"type": f"vec{shape[-1]}"}
    if field is None or 0 in shape:
        return None
    for length in reversed(shape):
        field = {"type": "list", "of": field, "length": length}
    return field


def _names_point(path: str) -> bool:
    return path.rpartition(".")[2] in _POINT_ROLES


def _is_point(field: Field) -> bool:
    return field.get("type") in ("vec2", "vec3") or field.get("length") in (2, 3)


def _has_floats(field: Field) -> bool:
    inner = [*field.get("fields", {}).values(), *([field["of"]] if "of" in field else [])]
    return field.get("type") in _FLOATS or any(map(_has_floats, inner))


def typical(values: Any) -> Any:
    """The first value, unless a later one shows that the numbers are floats."""
    if values is None or isinstance(values, np.ndarray):
        return _first(values)
    return next((each for each in values if isinstance(each, float | np.floating)), _first(values))
