"""Everything besides the input and the model's weights that decides what `resolve` writes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from e2e_coref.precision import Precision
from gapcoref.batch.records import Record, read_records


@dataclass(frozen=True)
class Options:
    model: str
    scheme: Any
    max_characters: int
    input_format: str | None
    text_field: str | None
    rewrite: bool
    threshold: float
    precision: Precision | None = None
    several: bool = False
    """Several files were named, or a folder."""
    output_format: Literal["json", "parquet", "text", "terminal"] = "json"

    @property
    def replaced_fields(self) -> set[str]:
        """A record's own fields of these names give way to the results."""
        return {
            "clusters",
            *["rewritten", "edits"] * self.rewrite,
            *["text"] * (self.text_field not in (None, "text")),
            *["turn_results"] * (self.output_format == "parquet"),
        }

    @property
    def for_load(self) -> dict[str, Any]:
        return {"scheme": self.scheme, "max_characters": self.max_characters, "precision": self.precision}

    def is_batch(self, record: Record) -> bool:
        return self.several or record.line is not None

    def records(self, paths: Iterable[Path]) -> Iterator[Record]:
        for path in paths:
            yield from read_records(
                path,
                kind=self.input_format,
                max_characters=self.max_characters,
                text_field=self.text_field,
                all_columns=self.output_format != "parquet",
            )
