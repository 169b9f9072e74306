"""Writes answers as Parquet: the user's own columns, and then the results in one fixed schema."""

import gzip
import json
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gapcoref.batch.answers import Answer
from gapcoref.batch.json_columns import JsonColumns
from gapcoref.batch.options import Options
from gapcoref.batch.parquet_reading import batches_of, opened
from gapcoref.batch.records import is_parquet
from gapcoref.data_prep.errors import InputError, warn
from gapcoref.data_prep.grouping import groups_of

_SPAN = {"start": pa.int64(), "end": pa.int64(), "text": pa.string()}
_WORDS = {"word_start": pa.int64(), "word_end": pa.int64()}
_MENTION = pa.struct(_SPAN | _WORDS | {"kind": pa.string(), "confidence": pa.float64()})
_CLUSTER = pa.struct({"main": _MENTION, "mentions": pa.list_(_MENTION)})
_EDIT = pa.struct(_SPAN | {"replacement": pa.string(), "confidence": pa.float64()})
_BYTES_A_BATCH, _BYTES_A_ROW_GROUP = 2**22, 2**26


def result_schema(*, rewrite: bool) -> pa.Schema:
    rewritten = {"rewritten": pa.string()} if rewrite else {}
    return pa.schema(
        {"text": pa.string(), "clusters": pa.list_(_CLUSTER)}
        | rewritten
        | ({"edits": pa.list_(_EDIT)} if rewrite else {})
        | {"turn_results": pa.list_(pa.struct({"text_start": pa.int64()} | rewritten))}
    )


class ParquetOutput:
    def __init__(self, inputs: Sequence[Path], options: Options, *, scratch: Path):
        """Refuses at once the inputs that could not be joined at the end."""
        self._results, self._scratch = result_schema(rewrite=options.rewrite), scratch
        tables = [path for path in inputs if is_parquet(path, options.input_format)]
        if tables and (others := set(inputs) - set(tables)):
            raise InputError("for Parquet output, give Parquet files alone, or none", min(others))
        self._copied = joint_columns(tables, self._results.names, options) if tables else None

    def save(self, answers: Iterable[Answer], output: Any) -> None:
        if self._copied is not None:
            self._write(beside_their_rows(answers, self._copied), self._copied, output)
            return
        # A JSON field's type is known only after the last record.
        columns = JsonColumns()
        with tempfile.TemporaryFile(dir=self._scratch) as spool:
            with gzip.open(spool, "wb", 1) as lines:
                for answer in answers:
                    row = json.loads(answer.data)
                    columns.add({name: row[name] for name in row if name not in self._results.names})
                    lines.write(answer.data)
            spool.seek(0)
            own = columns.schema()
            with gzip.open(spool, "rb") as lines:
                groups = (list(map(json.loads, group)) for group in groups_of(lines, _BYTES_A_BATCH, len))
                self._write(((columns.arrays(rows, own), rows) for rows in groups), own, output)

    def _write(self, parts: Iterable[tuple[list[Any], list[Any]]], own: pa.Schema, output: Any) -> None:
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
    fields: dict[str, pa.Field] = {}
    unwarned = options.replaced_fields - {"text"}  # The records warn of "text", which they hold.
    for path, schema in schemas.items():
        for name in sorted(unwarned.intersection(schema.names)):
            warn(f'{path}: the output replaces the field "{name}"')
            unwarned.remove(name)
        for field in (field for field in schema if field.name not in results):
            known = fields.setdefault(field.name, field).type
            if known == pa.null():
                fields[field.name] = field
            elif field.type not in (known, pa.null()):
                cause = f'the column "{field.name}" is {field.type} here, and {known} in an earlier file'
                raise InputError(cause, path)
    first = next(iter(schemas.values()), pa.schema([]))
    if all(map(first.equals, schemas.values())):
        return pa.schema(fields.values(), first.metadata)
    return pa.schema([field.with_nullable(True) for field in fields.values()])


def beside_their_rows(answers: Iterable[Answer], own: pa.Schema) -> Iterator[tuple[list[Any], list[Any]]]:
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
