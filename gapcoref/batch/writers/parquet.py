"""A Parquet file has the user's own columns, and then the results in one fixed schema."""

import gzip
import json
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.parquet_reading import ROWS_A_BATCH, batches_of, opened
from gapcoref.batch.records import InputRecord, is_parquet
from gapcoref.batch.writers import OutputPart, output_stream
from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.resolving.passages import kept_name, with_results
from gapcoref.resolving.results import Resolution

_SPAN = {"start": pa.int64(), "end": pa.int64(), "text": pa.string()}
_WORDS = {"word_start": pa.int64(), "word_end": pa.int64()}
_HEAD = {"head": pa.string(), "head_start": pa.int64()}
_MENTION = pa.struct(_SPAN | _WORDS | {"kind": pa.string(), "confidence": pa.float64()} | _HEAD)
_CLUSTER = pa.struct(
    {"main": _MENTION, "mentions": pa.list_(_MENTION), "type": pa.string(), "pronouns": pa.list_(pa.string())}
)
_ADDRESSEE = {"addressee": _MENTION, "addressee_cluster": pa.int64()}
_QUOTE = pa.struct(
    _SPAN | {"speaker": _MENTION, "cluster": pa.int64(), "confidence": pa.float64()} | _ADDRESSEE
)
_CHARACTER = pa.struct(
    {"name": pa.string()}
    | dict.fromkeys(("aliases", "pronouns"), pa.list_(pa.string()))
    | dict.fromkeys(("mentions", "quotes", "cluster"), pa.int64())
)
_EDIT = pa.struct(_SPAN | {"replacement": pa.string(), "confidence": pa.float64()})
_CHUNK = pa.struct(_SPAN | dict.fromkeys(("entities", "headings", "speakers"), pa.list_(pa.string())))
_MOST_KEYS, _DEEPEST = 1000, 16
_BYTES_A_BATCH, _BYTES_A_ROW_GROUP = 2**22, 2**26

JsonRows = list[dict[str, Any]]


def render(_: InputRecord, result: Resolution, options: JobOptions) -> bytes:
    """What JSON adds to each turn gets a column of its own, so that the user's `turns` keeps its type."""
    row, name = result.to_json(**options.for_json), result._passage.turns_field
    turn_results = None
    if result._passage.turns:
        added = ("text_start", *["rewritten"] * options.rewrite)
        turn_results = [{key: turn[key] for key in added} for turn in row[name]]
        row[name] = result.fields[name]
    # JSON has `unresolved` only where it is set, so elsewhere a user's field of that name is still in place.
    row = with_results(
        row, {"turn_results": turn_results} | ({} if result.unresolved else {"unresolved": None})
    )
    return f"{json.dumps(row)}\n".encode()  # Unlike `json_line`, this keeps NaN, which Parquet can hold.


def write(parts: Iterable[OutputPart], job: Job) -> None:
    assert job.out
    results = _result_schema(job.options)
    from_parquet = [path for path in job.inputs if is_parquet(path, job.options.input_format)]
    if from_parquet and (others := set(job.inputs) - set(from_parquet)):
        raise InputError("for Parquet output, give Parquet files alone, or none", min(others))
    with output_stream(job.out) as stream, tempfile.TemporaryFile(dir=job.out.resolve().parent) as spool:
        if from_parquet:
            own = _joint_schema(job, results.names)
            batches = _beside_input_rows(parts, _input_rows(job, own, results.names))
        else:  # A JSON field's type is known only after the last record.
            with gzip.open(spool, "wb", 1) as lines:
                lines.writelines(part.data for part in parts)
            types = _json_types(lambda: _batches_in(spool), results.names)
            own = pa.schema({name: pa.string() if kind is None else kind for name, kind in types.items()})
            batches = ((_json_columns(rows, types), rows) for rows in _batches_in(spool))
        schema = pa.schema([*own, *results], own.metadata)
        tables = (
            pa.table([*columns, *pa.Table.from_pylist(rows, results).columns], schema=schema)
            for columns, rows in batches
        )
        with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
            for group in groups_of(tables, _BYTES_A_ROW_GROUP, lambda table: table.nbytes):
                writer.write_table(pa.concat_tables(group))


def _result_schema(options: JobOptions) -> pa.Schema:
    rewritten = {"rewritten": pa.string()} if options.rewrite else {}
    return pa.schema(
        {"text": pa.string(), "clusters": pa.list_(_CLUSTER), "quotes": pa.list_(_QUOTE)}
        | ({"characters": pa.list_(_CHARACTER)} if options.characters else {})
        | rewritten
        | ({"edits": pa.list_(_EDIT)} if options.rewrite else {})
        | ({"chunks": pa.list_(_CHUNK)} if options.chunks else {})
        | {"turn_results": pa.list_(pa.struct({"text_start": pa.int64()} | rewritten))}
        | {"unresolved": pa.string()}
    )


def _kept_names(names: list[str], results: Collection[str], options: JobOptions) -> dict[str, str]:
    """An input's columns, by their names in the output. "text" is the result's, unless that may differ."""
    is_same = options.text_field in (None, "text") and options.text_format != "email"
    own = (name for name in names if name != "text" or not is_same)
    return {kept_name(name, names) if name in results else name: name for name in own}


def _joint_schema(job: Job, results: Collection[str]) -> pa.Schema:
    """Each column of any input is kept."""
    own, types = [], dict[str, pa.DataType]()
    for path in job.inputs:
        try:
            with opened(path) as file:
                schema = file.schema_arrow
        except InputError:  # The reader reports a bad file.
            continue
        names = _kept_names(schema.names, results, job.options)
        own.append(
            pa.schema([schema.field(old).with_name(new) for new, old in names.items()], schema.metadata)
        )
        for field in own[-1]:
            if field.type != pa.null() and (known := types.setdefault(field.name, field.type)) != field.type:
                cause = f'the column "{field.name}" is {field.type} here, and {known} in an earlier file'
                raise InputError(cause, path)
    joint = pa.unify_schemas(own or [pa.schema([])])
    return joint if all(map(joint.equals, own)) else pa.schema([field.with_nullable(True) for field in joint])


def _input_rows(
    job: Job, schema: pa.Schema, results: Collection[str]
) -> Iterator[tuple[str, int, list[pa.Array]]]:
    """Each row comes with its file and number, and with null in the columns that its file lacks."""
    for path in job.inputs:
        with suppress(InputError), opened(path) as file:
            given = file.schema_arrow
            names = _kept_names(given.names, results, job.options)
            own = {new: old for new, old in names.items() if given.field(old).type != pa.null()}
            number = 0
            for batch in batches_of(file):
                columns = [
                    batch[own[f.name]] if f.name in own else pa.nulls(len(batch), f.type) for f in schema
                ]
                for index in range(len(batch)):
                    number += 1
                    yield str(path), number, [column.slice(index, 1) for column in columns]


def _beside_input_rows(
    parts: Iterable[OutputPart], input_rows: Iterator[tuple[str, int, list[pa.Array]]]
) -> Iterator[tuple[list[pa.Array], JsonRows]]:
    """Results are paired with the columns of their input rows, and the rejected rows are passed over."""

    def cells_of(part: OutputPart) -> list[pa.Array]:
        for source, number, cells in input_rows:
            if (source, number) == (part.source, part.line):
                return cells
        raise InputError("this file is damaged, or changed while the batch ran", part.source)

    least = _BYTES_A_BATCH // ROWS_A_BATCH
    for group in groups_of(parts, _BYTES_A_BATCH, lambda part: max(least, len(part.data))):
        columns = zip(*map(cells_of, group), strict=True)
        yield list(map(pa.concat_arrays, columns)), [json.loads(part.data) for part in group]


def _batches_in(spool: Any) -> Iterator[JsonRows]:
    spool.seek(0)
    with gzip.open(spool, "rb") as lines:
        for group in groups_of(lines, _BYTES_A_BATCH, len):
            yield list(map(json.loads, group))


def _json_types(batches: Callable[[], Iterable[JsonRows]], results: Collection[str]) -> dict[str, Any]:
    """Each of the user's fields gets a type that holds all of its values, or None if there is none."""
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


def _json_columns(rows: JsonRows, types: dict[str, Any]) -> list[pa.Array]:
    columns = []
    for name, kind in types.items():
        values = [row.get(name) for row in rows]
        if kind is None:
            values, kind = [None if value is None else json_line(value)[:-1] for value in values], pa.string()
        columns.append(pa.array(values, kind))
    return columns
