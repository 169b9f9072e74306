"""Writes answers as Parquet: the user's own columns, and then the results in one fixed schema."""

import gzip
import json
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from data_prep.errors import InputError
from e2e_coref.grouping import groups_of
from gapcoref.resolving.answers import Answer
from gapcoref.resolving.options import Options
from gapcoref.resolving.parquet.copied_columns import beside_their_rows, joint_columns
from gapcoref.resolving.parquet.json_columns import JsonColumns
from gapcoref.resolving.records import is_parquet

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
