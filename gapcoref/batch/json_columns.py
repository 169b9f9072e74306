"""Finds a column type for each field of JSON records, from all of its values."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from gapcoref.data_prep.errors import warn

_MOST_KEYS, _DEEPEST = 1000, 16
_NUMBERS = {frozenset(("int", "long")): "long", frozenset(("int", "float")): "float"}
_TYPES = {
    None: pa.null(),
    "bool": pa.bool_(),
    "int": pa.int64(),
    "long": pa.int64(),
    "float": pa.float64(),
    "str": pa.string(),
}

Shape = Any
"""A key of `_TYPES`, a list of one shape, or a dict of shapes. A "long" is too long for a float to hold."""


class _NoOneType(Exception):
    pass


class JsonColumns:
    """pyarrow's own guess sees one batch at a time, and would turn true into 1.0 beside a number."""

    def __init__(self) -> None:
        self._shapes: dict[str, Shape] = {}
        self._as_json: set[str] = set()

    def add(self, fields: Mapping[str, Any]) -> None:
        for name, value in fields.items():
            try:
                self._shapes[name] = _widened(self._shapes.setdefault(name, None), value, 0)
            except _NoOneType:
                self._as_json.add(name)

    def schema(self) -> pa.Schema:
        types = {}
        for name, shape in self._shapes.items():
            try:
                types[name] = _type_of(shape)
            except _NoOneType:
                self._as_json.add(name)
            if name in self._as_json:
                warn(
                    f'the values of "{name}" fit no one Parquet type, so that column holds them as JSON text'
                )
                types[name] = pa.string()
        return pa.schema(types)

    def arrays(self, rows: Sequence[Mapping[str, Any]], schema: pa.Schema) -> list[pa.Array]:
        return [pa.array([self._stored(row, field.name) for row in rows], field.type) for field in schema]

    def _stored(self, row: Mapping[str, Any], name: str) -> Any:
        value = row.get(name)
        return json.dumps(value, ensure_ascii=False) if name in self._as_json and value is not None else value


def _widened(shape: Shape, value: Any, depth: int) -> Shape:
    if value is None:
        return shape
    if isinstance(value, list | dict):
        if depth == _DEEPEST or not (shape is None or type(shape) is type(value)):
            raise _NoOneType
        if isinstance(value, list):
            [inner] = shape or [None]
            for item in value:
                inner = _widened(inner, item, depth + 1)
            return [inner]
        known: Any = shape or {}
        if len(known.keys() | value.keys()) > _MOST_KEYS:
            raise _NoOneType
        return known | {key: _widened(known.get(key), item, depth + 1) for key, item in value.items()}
    kind = type(value).__name__
    if kind == "int" and abs(value) > 2**53:
        kind = "long"
    if isinstance(shape, list | dict) or (kind == "long" and not -(2**63) <= value < 2**63):
        raise _NoOneType
    if not (widened := kind if shape in (None, kind) else _NUMBERS.get(frozenset((shape, kind)))):
        raise _NoOneType
    return widened


def _type_of(shape: Shape) -> pa.DataType:
    if shape == {}:  # Parquet has no struct without fields.
        raise _NoOneType
    if isinstance(shape, dict):
        return pa.struct({key: _type_of(inner) for key, inner in shape.items()})
    return pa.list_(_type_of(shape[0])) if isinstance(shape, list) else _TYPES[shape]
