"""Writes answers as Parquet: the user's own columns, and then the results in one fixed schema."""

import gzip
import json
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gapcoref.batch.answers import Answer, Options
from gapcoref.batch.parquet_reading import batches_of, opened
from gapcoref.batch.records import is_parquet
from gapcoref.data_prep.errors import InputError, warn
from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.grouping import groups_of

_SPAN = {"start": pa.int64(), "end": pa.int64(), "text": pa.string()}
_WORDS = {"word_start": pa.int64(), "word_end": pa.int64()}
_HEAD = {"head": pa.string(), "head_start": pa.int64()}
_MENTION = pa.struct(_SPAN | _WORDS | {"kind": pa.string(), "confidence": pa.float64()} | _HEAD)
_CLUSTER = pa.struct(
    {"main": _MENTION, "mentions": pa.list_(_MENTION), "type": pa.string(), "pronouns": pa.list_(pa.string())}
)
_QUOTE = pa.struct(_SPAN | {"speaker": _MENTION, "cluster": pa.int64(), "confidence": pa.float64()})
_EDIT = pa.struct(_SPAN | {"replacement": pa.string(), "confidence": pa.float64()})
_CHUNK = pa.struct(_SPAN | {"entities": pa.list_(pa.string())})
_MOST_KEYS, _DEEPEST = 1000, 16
_BYTES_A_BATCH, _BYTES_A_ROW_GROUP = 2**22, 2**26

Rows = list[dict[str, Any]]


def result_schema(*, rewrite: bool, chunks: bool = False) -> pa.Schema:
    rewritten = {"rewritten": pa.string()} if rewrite else {}
    return pa.schema(
        {"text": pa.string(), "clusters": pa.list_(_CLUSTER), "quotes": pa.list_(_QUOTE)}
        | rewritten
        | ({"edits": pa.list_(_EDIT)} if rewrite else {})
        | ({"chunks": pa.list_(_CHUNK)} if chunks else {})
        | {"turn_results": pa.list_(pa.struct({"text_start": pa.int64()} | rewritten))}
    )


class ParquetOutput:
    def __init__(self, inputs: Sequence[Path], options: Options, *, scratch: Path):
        """Refuses at once the inputs that could not be joined at the end."""
        self._results = result_schema(rewrite=options.rewrite, chunks=bool(options.chunks))
        self._scratch = scratch
        tables = [path for path in inputs if is_parquet(path, options.input_format)]
        if tables and (others := set(inputs) - set(tables)):
            raise InputError("for Parquet output, give Parquet files alone, or none", min(others))
        self._copied = joint_columns(tables, self._results.names, options) if tables else None

    def save(self, answers: Iterable[Answer], output: Any) -> None:
        if self._copied is not None:
            self._write(beside_their_rows(answers, self._copied), self._copied, output)
            return
        # A JSON field's type is known only after the last record.
        with tempfile.TemporaryFile(dir=self._scratch) as spool:
            with gzip.open(spool, "wb", 1) as lines:
                lines.writelines(answer.data for answer in answers)
            types = _json_types(partial(_batches_in, spool), self._results.names)
            own = pa.schema({name: pa.string() if kind is None else kind for name, kind in types.items()})
            self._write(((_json_columns(rows, types), rows) for rows in _batches_in(spool)), own, output)

    def _write(self, parts: Iterable[tuple[list[Any], Rows]], own: pa.Schema, output: Any) -> None:
        schema = pa.schema([*own, *self._results], own.metadata)
        tables = (
            pa.table([*arrays, *pa.Table.from_pylist(rows, self._results).columns], schema=schema)
            for arrays, rows in parts
        )
        with pq.ParquetWriter(output, schema, compression="zstd") as writer:
            for group in groups_of(tables, _BYTES_A_ROW_GROUP, lambda table: table.nbytes):
                writer.write_table(pa.concat_tables(group))


def joint_columns(paths: Sequence[Path], results: Collection[str], options: Options) -> pa.Schema:
    """Every column of any of the files, besides those named as `results` are."""
    schemas: dict[Path, pa.Schema] = {}
    for path in paths:
        with suppress(InputError), opened(path) as file:  # The reader reports a bad file.
            schemas[path] = file.schema_arrow
    types: dict[str, pa.DataType] = {}
    own, unwarned = [], options.replaced_fields - {"text"}  # The records warn of "text", which they hold.
    for path, schema in schemas.items():
        for name in sorted(unwarned.intersection(schema.names)):
            warn(f'{path}: the output replaces the field "{name}"')
            unwarned.remove(name)
        own.append(pa.schema([field for field in schema if field.name not in results], schema.metadata))
        for field in own[-1]:
            if field.type != pa.null() and (known := types.setdefault(field.name, field.type)) != field.type:
                cause = f'the column "{field.name}" is {field.type} here, and {known} in an earlier file'
                raise InputError(cause, path)
    joint = pa.unify_schemas(own or [pa.schema([])])
    return joint if all(map(joint.equals, own)) else pa.schema([field.with_nullable(True) for field in joint])


def beside_their_rows(answers: Iterable[Answer], own: pa.Schema) -> Iterator[tuple[list[Any], Rows]]:
    """Batches of the input's columns without the rejected rows, each with its answers."""
    answers = iter(answers)
    answer = next(answers, None)
    while answer:
        source, first = answer.source, 1
        with opened(Path(source)) as file:
            for batch in batches_of(file):
                kept, rows = [], []
                while answer and answer.source == source and 0 <= (answer.line or 0) - first < len(batch):
                    kept.append(batch.slice((answer.line or 0) - first, 1))
                    rows.append(json.loads(answer.data))
                    answer = next(answers, None)
                if kept:
                    table = pa.Table.from_batches(kept).combine_chunks()
                    yield [_column(table, field) for field in own], rows
                first += len(batch)
                if not (answer and answer.source == source and (answer.line or 0) >= first):
                    break
            else:
                raise InputError("this file changed while the batch ran", source)


def _column(table: pa.Table, field: pa.Field) -> Any:
    if field.name in table.schema.names and table[field.name].type == field.type:
        return table[field.name]
    return pa.nulls(len(table), field.type)


def _batches_in(spool: Any) -> Iterator[Rows]:
    spool.seek(0)
    with gzip.open(spool, "rb") as lines:
        for group in groups_of(lines, _BYTES_A_BATCH, len):
            yield list(map(json.loads, group))


def _json_types(batches: Callable[[], Iterable[Rows]], results: Collection[str]) -> dict[str, Any]:
    """The type of each of the user's fields, or None where no type holds all of its values."""
    types: dict[str, Any] = {}
    for rows in batches():
        for name in dict.fromkeys(name for row in rows for name in row if name not in results):
            if (known := types.get(name, pa.null())) is not None:
                types[name] = _promoted(known, [row.get(name) for row in rows])
    # pyarrow would turn true into 1.0 beside a number, and a string into its letters beside a list.
    for rows in batches():
        for name, kind in types.items():
            if kind is not None and not _holds(kind, [row.get(name) for row in rows]):
                types[name] = None
    for name in (name for name, kind in types.items() if kind is None):
        warn(f'the values of "{name}" fit no one Parquet type, so that column holds them as JSON text')
    return types


def _promoted(known: pa.DataType, values: list[Any]) -> pa.DataType | None:
    try:
        schemas = [pa.schema({"": kind}) for kind in (known, pa.infer_type(values))]
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    except (pa.ArrowException, OverflowError):
        return None


def _holds(kind: pa.DataType, values: list[Any]) -> bool:
    try:
        return _can_be_written(kind) and _is_same(values, pa.array(values, kind).to_pylist())
    except (pa.ArrowException, OverflowError):
        return False


def _can_be_written(kind: pa.DataType, depth: int = 0) -> bool:
    """Parquet has no struct without fields, and a huge one is no use."""
    if not pa.types.is_nested(kind):
        return True
    inner = (_can_be_written(kind.field(index).type, depth + 1) for index in range(kind.num_fields))
    return depth < _DEEPEST and 0 < kind.num_fields <= _MOST_KEYS and all(inner)


def _is_same(given: Any, stored: Any) -> bool:
    if isinstance(stored, dict):
        return isinstance(given, dict) and all(_is_same(item, stored[key]) for key, item in given.items())
    if isinstance(stored, list):
        return isinstance(given, list) and all(map(_is_same, given, stored))
    return isinstance(given, bool) == isinstance(stored, bool)


def _json_columns(rows: Rows, types: dict[str, Any]) -> list[pa.Array]:
    columns = []
    for name, kind in types.items():
        values = [row.get(name) for row in rows]
        if kind is None:
            values, kind = [None if value is None else json_line(value)[:-1] for value in values], pa.string()
        columns.append(pa.array(values, kind))
    return columns
