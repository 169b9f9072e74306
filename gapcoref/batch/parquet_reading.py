"""A Parquet file's rows are read as records, with values that JSON can hold."""

import base64
import math
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gapcoref.data_prep.utilities.errors import InputError

_TEXTS = ("text", "turns", "sentences", "messages")
ROWS_A_BATCH, _BUFFER_BYTES = 256, 2**20


@contextmanager
def opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        # Given a name and not a file, pyarrow would take "s3:..." for an address.
        with path.open("rb") as source:
            file = pq.ParquetFile(
                source, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
            )
            for name, count in Counter(file.schema_arrow.names).items():
                if count > 1:
                    raise InputError(f"the column {name!r} occurs twice", path)
            yield file
    except (pa.ArrowException, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().splitlines()[0]
        raise InputError(f"cannot read this as Parquet: {cause}", path) from error


def batches_of(file: pq.ParquetFile, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    for group in range(file.num_row_groups):
        yield from file.iter_batches(ROWS_A_BATCH, [group], columns, use_threads=False)


def read_rows(
    path: Path, text_field: str | None, *, all_columns: bool
) -> Iterator[dict[str, Any] | InputError]:
    """A row is read whole, or only for its id and its text."""
    texts = {*_TEXTS, "speakers", text_field}
    with opened(path) as file:
        names = file.schema_arrow.names
        wanted = [name for name in names if name in texts or name == "id"]
        has_text = {text_field} & {*names} if text_field else {*_TEXTS} & {*names}
        for batch in batches_of(file, wanted if has_text and not all_columns else None):
            yield from _rows(batch, texts)


def _rows(batch: pa.RecordBatch, texts: Collection[str | None]) -> Iterator[dict[str, Any] | InputError]:
    # Casting a list of nulls, even to its own type, drops some of them (apache/arrow#43838).
    kinds = map(_with_times_as_text, batch.schema.types)
    columns = [
        own if own.type == kind else own.cast(kind) for own, kind in zip(batch.columns, kinds, strict=True)
    ]
    for index in range(len(batch)):
        row = {}
        try:
            for name, column in zip(batch.schema.names, columns, strict=True):
                row[name] = _plain(column[index].as_py(), is_text=name in texts)
        except UnicodeDecodeError:
            yield InputError(f'"{name}" is not valid UTF-8')
            continue
        # A table has every column in every row, so a null "text" must not hide the row's "turns".
        has_text = any(row.get(key) is not None for key in _TEXTS)
        yield {k: v for k, v in row.items() if v is not None or k not in _TEXTS or not has_text}


def _with_times_as_text(kind: pa.DataType) -> pa.DataType:
    """Python's own times would lose nanoseconds, and years past 9999."""
    if pa.types.is_temporal(kind):
        return pa.string()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_times_as_text(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_with_times_as_text(kind.key_type), _with_times_as_text(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        inner = _with_times_as_text(kind.value_type)
        return kind if inner == kind.value_type else pa.large_list(inner)
    return kind


def _plain(value: Any, *, is_text: bool) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item, is_text=is_text) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, is_text=is_text) for item in value]
    if isinstance(value, bytes):  # Some writers do not mark their strings as such.
        return (value if is_text else base64.b64encode(value)).decode()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
