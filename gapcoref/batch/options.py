"""A job is the inputs, the output and the options of one `gapcoref resolve` command."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from e2e_coref.mentions.aliases import Groups
from e2e_coref.precision import Precision
from gapcoref.data_prep.text.blocks import TextFormat
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.resolving.limits import MAX_CHARACTERS
from gapcoref.resolving.resolver import Mentions


@dataclass(frozen=True)
class JobOptions:
    """These decide what is written, so a stopped batch resumes only if they are unchanged."""

    model: str
    scheme: Any = None
    max_characters: int = MAX_CHARACTERS
    precision: Precision | None = None
    second_reading: bool = True
    input_format: str | None = None
    text_field: str | None = None
    text_format: TextFormat = "auto"
    mentions: Mentions = "detected"
    aliases: Groups = ()
    rewrite: bool = False
    threshold: float | None = None
    every: bool = False
    phrases: bool = False
    speakers: bool = False
    chunks: int | None = None
    characters: bool = False
    quotes: bool = False
    several: bool = False
    """The command named several files, or a folder."""
    output_format: str = "json"
    """`writers.choose_format` sets this."""
    output_name: str = ""
    """A corpus is written in the format that this name's suffix stands for."""

    @property
    def for_load(self) -> dict[str, Any]:
        names = ("scheme", "max_characters", "precision", "second_reading")
        return {name: getattr(self, name) for name in names}

    @property
    def for_rewrite(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("threshold", "phrases", "speakers", "every")}

    @property
    def for_json(self) -> dict[str, Any]:
        return self.for_rewrite | {
            "rewrite": self.rewrite,
            "chunks": self.chunks,
            "characters": self.characters,
        }

    def refuse_idle(self, spelt: Callable[[str], str]) -> None:
        """Refuses an option of rewriting that would have no effect. `spelt` gives a name as it is typed."""
        for name, value in self.for_rewrite.items():
            needed = ("rewrite", "chunks") if name in ("threshold", "speakers") else ("rewrite",)
            if value is not None and value is not False and not any(getattr(self, own) for own in needed):
                raise InputError(f"{spelt(name)} goes with {' or '.join(map(spelt, needed))}")


@dataclass(frozen=True)
class Job:
    inputs: Sequence[Path]
    out: Path | None
    """None stands for standard output."""
    options: JobOptions
