"""Fills the page's templates. Tables and plots are made here; examples and documents by its scripts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from gapcoref.data_prep.utilities.atomic import write_text
from gapcoref.data_prep.utilities.pages import script_hash, templates_of
from gapcoref.data_prep.utilities.text_files import FilePath
from gapcoref.eval.bias.findings import Audit
from gapcoref.eval.comparison import Comparison
from gapcoref.eval.evaluation import Evaluation, HistoryPoint
from gapcoref.eval.report.bias_tab import bias_overview
from gapcoref.eval.report.cluster_tab import cluster_section
from gapcoref.eval.report.comparison_tab import TITLE, comparison_overview
from gapcoref.eval.report.gap_tab import gap_section
from gapcoref.eval.report.plots import training_plots
from gapcoref.eval.report.sections import Overview, Section, TrainingTab
from gapcoref.eval.stage_results import StageResult

_SCRIPTS = (
    "common",
    "address",
    "search",
    "entities",
    "sentences",
    "inspector",
    "documents",
    "quotes",
    "rows",
    "examples",
    "page",
)


def write_report(
    path: FilePath,
    evaluations: Sequence[Evaluation],
    *,
    title: str,
    history: Sequence[HistoryPoint] = (),
    results: Mapping[str, StageResult] | None = None,
) -> None:
    """Writes one tab for each evaluation, and one for any training: its history, and each stage's result."""
    training = [TrainingTab(training_plots(history), results or {})] if history or results else []
    _write(path, title, [*map(_section, evaluations), *training])


def write_bias_report(path: FilePath, audits: Sequence[Audit], *, title: str) -> None:
    _write(path, title, [bias_overview(audits)])


def write_comparison_report(
    path: FilePath, comparison: Comparison, systems: Sequence[Evaluation], *, title: str
) -> None:
    """Writes the comparison's tab, and then each system's own."""
    names = _tab_names([TITLE, *(system.title for system in systems)])[1:]
    overview = comparison_overview(comparison, dict(zip(names, systems, strict=True)))
    _write(path, title, [overview, *map(_section, systems)])


def _section(evaluation: Evaluation) -> Section:
    return gap_section(evaluation) if evaluation.is_gap else cluster_section(evaluation)


def _tab_names(titles: Iterable[str]) -> list[str]:
    """Names the tabs in URLs after their titles, so that a link outlives a report with other tabs."""
    names: list[str] = []
    for title in titles:
        name = "-".join(re.findall(r"\w+", title.lower())) or "tab"
        while name in names:
            name += "-again"
        names.append(name)
    return names


def _asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text(encoding="utf-8")


def _write(path: FilePath, title: str, tabs: Sequence[Section | Overview | TrainingTab]) -> None:
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    template = templates_of(__package__).get_template("page.html")
    page = template.render(
        title=title,
        tabs=dict(zip(_tab_names(tab.title for tab in tabs), tabs, strict=True)),
        holds_texts=any(tab.holds_texts for tab in tabs),
        style=_asset("page.css"),
        script=script,
        script_hash=script_hash(script),
    )
    # A file name that is not valid UTF-8 reaches the title as lone surrogates.
    write_text(Path(path), page.encode(errors="replace").decode())
