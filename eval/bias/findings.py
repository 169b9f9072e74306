"""What an audit found: its figures as a table, as JSON and in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gapcoref.data_prep.utilities.messages import counted, listed, number
from gapcoref.eval.errors.analysis import titled, wrapped
from gapcoref.eval.errors.gap import outcome_of
from gapcoref.eval.metrics.gap_pairs import GapPair
from gapcoref.eval.tables import Estimate, Table

_TITLES = {
    "gap": "GAP",
    "swap": "Gender swap",
    "winobias": "WinoBias",
    "winogender": "Winogender",
    "control": "Control, gender given",
}
SETS = tuple(_TITLES)
_SYMMETRIC = ("winobias", "winogender")
"""In these sets only the pronoun has a gender, so the second reading gives both versions one answer."""
_SAYS_NOTHING = "near 0 by construction, which says nothing of bias"
_FAILURES_SHOWN = 20
PIPELINE, ALONE = "Pipeline", "Network alone"
SYSTEMS_NOTE = (
    'The pipeline is the model as shipped: it reads a pronoun as both "he" and "she" and averages the two, '
    "and then applies its constraints. The network alone does neither."
)


@dataclass(frozen=True)
class Figure(Estimate):
    accuracy: float | None = None
    """This is the accuracy on the rows that a difference compares, since guessing shows no bias either."""

    def in_words(self) -> str:
        if self.differs is None:
            return "there are too few rows to say"
        told = f"{'can' if self.differs else 'cannot'} be told from {'parity' if self.null else 'none'}"
        return f"{number(self.value, self.form)} {told}, at {number(self.accuracy, '.1f')}% accuracy"


@dataclass(frozen=True)
class Audit:
    """An audit holds what one set of rows shows of one system."""

    name: str
    rows: int
    figures: Mapping[str, Figure]
    pairs: Sequence[tuple[GapPair, GapPair]] = ()
    """These counterfactual pairs got different answers or, in the control set, a wrong one."""
    alone: "Audit | None" = None
    """If the system is our pipeline, this is the same audit of its network alone."""

    @property
    def label(self) -> str:
        return _TITLES[self.name]

    @property
    def title(self) -> str:
        return f"{self.label}, {counted(self.rows, 'row')}"

    @property
    def systems(self) -> dict[str, "Audit"]:
        return {PIPELINE: self, ALONE: self.alone} if self.alone else {"": self}

    @property
    def by_construction(self) -> list[str]:
        """These figures would be near 0 whatever the network believed."""
        return self._compared if self.alone and self.name in _SYMMETRIC else []

    @property
    def _compared(self) -> list[str]:
        return [key for key, figure in self.figures.items() if figure.null is not None]

    def table(self) -> Table:
        header, rows = [self.title], [[figure.label] for figure in self.figures.values()]
        for system, audit in self.systems.items():
            header += [system or "Value", "95% interval"]
            for row, (key, figure) in zip(rows, audit.figures.items(), strict=True):
                value, ends = figure.figures
                row += [value, "by construction" if key in audit.by_construction else ends]
        return Table(header, rows)

    def conclusions(self) -> list[str]:
        """Says of each difference whether it can be told from none, and how many pairs flip or fail."""
        topics = {
            self.figures[key].label: [
                _SAYS_NOTHING if key in own.by_construction else own.figures[key].in_words()
                for own in self.systems.values()
            ]
            for key in self._compared
        }
        if self.name != "gap":
            topic = "Pairs that fail" if self.name == "control" else "Pairs whose answer flips"
            topics[topic] = [f"{len(own.pairs):,}" if own.pairs else "none" for own in self.systems.values()]
        return [
            f"{topic}. {PIPELINE}: {own[0]}. {ALONE}: {own[1]}." if self.alone else f"{topic}: {own[0]}."
            for topic, own in topics.items()
        ]

    def __str__(self) -> str:
        blocks = ["\n".join([str(self.table()), *(wrapped(line, "- ") for line in self.conclusions())])]
        if self.name == "control":
            wrong = [outcome_of(version) for pair in self.pairs for version in pair if not version.correct]
            blocks += titled("Wrong answers in the control pairs that fail", wrong, _FAILURES_SHOWN)
        return "\n\n".join(blocks)

    def to_json(self) -> dict[str, Any]:
        found = self._figures_json() | {"conclusions": self.conclusions()}
        if self.alone:
            found |= {"by_construction": self.by_construction, "network_alone": self.alone._figures_json()}
        return found

    def _figures_json(self) -> dict[str, Any]:
        compared = {key: self.figures[key] for key in self._compared}
        found: dict[str, Any] = {
            "rows": self.rows,
            **{key: figure.value for key, figure in self.figures.items()},
            "intervals": {key: figure.interval for key, figure in self.figures.items()},
            "at_accuracy": {key: own.accuracy for key, own in compared.items()},
            "differs": {key: None if self.by_construction else own.differs for key, own in compared.items()},
        }
        if self.name != "gap":
            ids = [[version.example.id for version in pair] for pair in self.pairs]
            found["failed" if self.name == "control" else "flipped"] = ids
        return found


def notes_on(audits: Sequence[Audit]) -> list[str]:
    """Says what the two systems are, if there are two, and which sets were not run."""
    absent = [name for name in SETS if all(audit.name != name for audit in audits)]
    return [
        *([SYSTEMS_NOTE] if any(audit.alone for audit in audits) else []),
        *([f"Sets that were not run: {listed(absent)}."] if absent else []),
    ]
