"""Defines `gapcoref-scorer`, a drop-in for the CoNLL-2012 reference scorer's `scorer.pl`."""

from typing import Annotated

import typer

from gapcoref.cli import app_of, options, run_as_command
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.utilities.errors import InputError, blaming
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.eval.metrics.cluster_scores import count_pairs
from gapcoref.eval.metrics.document_pairs import pair_documents
from gapcoref.eval.metrics.reference_layout import REFERENCE_METRICS, reference_text
from gapcoref.evaluating.inputs import as_documents, contents, load_key

_CHOICES = (*REFERENCE_METRICS, "all")


def _header(document: Document) -> str:
    return f"({document.name}); part {document.part:03d}"


def _is_named(document: Document, wanted: str) -> bool:
    name = document.name
    spellings = [document.key, _header(document), f"({name}); part {document.part}"]
    if not document.part:
        spellings += [f"({name});", f"({name})"]
    return wanted.strip() in spellings


def _scorer(
    metric: Annotated[str, typer.Argument(metavar="METRIC", help=f"One of {', '.join(_CHOICES)}.")],
    key: options.Key,
    response: options.Response,
    name: Annotated[
        str | None,
        typer.Argument(metavar="none|DOCUMENT", help="`none` for totals alone, or one document to score."),
    ] = None,
) -> None:
    """Score clusters, and print them as the CoNLL-2012 reference scorer does."""
    if metric.lower() not in _CHOICES:
        raise InputError(f"there is no metric {metric!r}; choose one of {', '.join(_CHOICES)}")
    gold = load_key(key)
    if not all(isinstance(document, Document) for document in gold):
        raise InputError("this holds GAP rows; score them with `gapcoref score`", key)
    with blaming(response):
        gold, system = as_documents(gold, contents(response))
        # The reference scorer never reads the words, and scripts that call it rely on that.
        pairs = pair_documents(gold, system, refuse_other_words=False)
    if name is not None and name != "none":
        pairs = [pair for pair in pairs if _is_named(pair.document, name)]
        if not pairs:
            raise InputError(f"no document is named {name!r}; there are {listed(d.key for d in gold)}", key)
    documents = dict(zip((_header(pair.document) for pair in pairs), count_pairs(pairs), strict=True))
    options.show(reference_text(metric.lower(), documents, totals_only=name == "none"))


def main(arguments: list[str] | None = None) -> None:
    app = app_of(_scorer, no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]})
    run_as_command(lambda: app(arguments, prog_name="gapcoref-scorer"))
