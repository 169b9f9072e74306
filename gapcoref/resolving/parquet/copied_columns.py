"""From Parquet to Parquet the user's columns are copied as Arrow data, so no value or type can change."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from data_prep.errors import InputError, warn
from gapcoref.resolving.answers import Answer
from gapcoref.resolving.options import Options
from gapcoref.resolving.parquet.reading import batches_of, opened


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
