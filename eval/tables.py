"""A table of formatted cells, for the terminal and for the report."""

from collections.abc import Sequence
from dataclasses import dataclass

from eval.wording import one_line


@dataclass(frozen=True)
class Table:
    """The first column names the rows; the others hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [[one_line(cell) for cell in row] for row in (self.header, *self.rows)]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        return "\n".join(
            "  ".join([name.ljust(first), *map(str.rjust, figures, widths)]).rstrip()
            for name, *figures in lines
        )
