"""Fills the page's template. Tables and plots are made here; examples and documents by its script."""

import base64
import hashlib
import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gapcoref.data_prep.atomic import write_text
from gapcoref.eval.evaluation import Evaluation, HistoryPoint
from gapcoref.eval.report.plots import training_plots
from gapcoref.eval.report.sections import cluster_section, gap_section

_SCRIPTS = ("common.js", "examples.js", "documents.js", "page.js")


def _asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text(encoding="utf-8")


def write_report(
    path: str | os.PathLike[str],
    evaluations: Sequence[Evaluation],
    *,
    title: str,
    history: Sequence[HistoryPoint] = (),
) -> None:
    """Writes one tab for each evaluation, and one for the training history if there is any."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    script = "".join(map(_asset, _SCRIPTS))
    page = environment.get_template("page.html").render(
        title=title,
        sections=[gap_section(each) if each.is_gap else cluster_section(each) for each in evaluations],
        stages=training_plots(history),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    # A file name that is not valid UTF-8 reaches the title as lone surrogates.
    write_text(Path(path), page.encode(errors="replace").decode())
