"""What each constraint of decoding is worth. The networks read each text once, and only decoding is repeated.

The columns are CoNLL F1 on the dev splits, F1 on GAP validation and the gender control set with spans
detected, B³ of the speakers of LitBank dev's quotations, and the cases that pass in each file that is named.
A constraint's row is what all of them score, less what the others score without it.
"""

import argparse
import warnings
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cases import passes, read_cases
from speakers import speaker_score

import gapcoref
from e2e_coref.clustering.decoder import Clustering, cluster
from gap_head.answering import GAP_SCHEME, Analysis, detected_answer
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.corpora.bias_sets import load_control
from gapcoref.data_prep.corpora.datasets import load_documents, load_examples
from gapcoref.data_prep.corpora.quoted_corpora import load_quoted
from gapcoref.data_prep.text.reading import read_text
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.draft import Request
from gapcoref.eval.metrics.cluster_scores import score_documents
from gapcoref.eval.metrics.gap_scores import score_answers
from gapcoref.model import Model
from gapcoref.store.models import load_model

SMALL_BLOCK_WORDS = 1000


class Column(NamedTuple):
    analyses: list[Analysis]
    score: Callable[[list[Clustering]], float]

    def without(self, names: Container[str]) -> float:
        return self.score(
            [cluster(own.links, [c for c in own.constraints if c.name not in names]) for own in self.analyses]
        )


def analysed(model: Model, documents: Sequence[Document], scheme: str) -> list[Analysis]:
    return list(model.analyse(map(Request, documents), scheme))


def corpus_column(model: Model, key: list[Document], scheme: str) -> Column:
    def score(found: list[Clustering]) -> float:
        threshold = model.ranker.threshold_in(scheme)
        response = [own.with_clusters(each.clusters(threshold)) for own, each in zip(key, found, strict=True)]
        return score_documents(key, response).conll_f1

    return Column(analysed(model, key, scheme), score)


def gap_column(model: Model, rows: list[GapExample]) -> Column:
    texts = [tokenise(row.text) for row in rows]
    return Column(
        analysed(model, [text.document for text in texts], GAP_SCHEME),
        lambda found: score_answers(rows, list(map(detected_answer, rows, texts, found))).overall.f1,
    )


def speakers_column(model: Model) -> Column:
    texts = load_quoted("litbank:dev")
    requests = (Request(text.document, quotations=list(text.speakers)) for text in texts)
    return Column(list(model.analyse(requests, "litbank")), lambda found: speaker_score(texts, found))


def cases_column(model: Model, path: Path) -> Column:
    cases = read_cases(path, "link-")
    texts = [read_text(case["text"], "auto")[0] for case in cases]

    def score(found: list[Clustering]) -> float:
        return sum(
            passes(case, [list(map(text.text_span, spans)) for spans in own.clusters()])
            for case, text, own in zip(cases, texts, found, strict=True)
        )

    return Column(analysed(model, [text.document for text in texts], "ontonotes"), score)


def columns(model: Model, case_files: Sequence[Path]) -> dict[str, Column]:
    gum, litbank = load_documents("ontogum:dev"), load_documents("litbank:dev")
    return {
        "OntoGUM": corpus_column(model, gum, "ontonotes"),
        "no labels": corpus_column(model, [replace(own, speakers=None) for own in gum], "ontonotes"),
        "LitBank": corpus_column(model, litbank, "litbank"),
        "in segments": corpus_column(replace(model, block_words=SMALL_BLOCK_WORDS), litbank, "litbank"),
        "GAP": gap_column(model, load_examples("gap:validation")),
        "control": gap_column(model, load_control()),
        "speakers": speakers_column(model),
        **{path.stem: cases_column(model, path) for path in case_files},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="files in the format of cases.py")
    parser.add_argument("--model", default="base")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gapcoref.GapcorefWarning)
    table = columns(load_model(arguments.model, precision="int8"), arguments.cases)

    def show(title: str, figures: Sequence[str]) -> None:
        print(f"{title:24}", *(f"{figure:>11}" for figure in figures), flush=True)

    show("Constraints", list(table))
    names = [own.name for own in table["OntoGUM"].analyses[0].constraints]
    show("none", [f"{column.without(names):.2f}" for column in table.values()])
    whole = [column.without(()) for column in table.values()]
    show("all", [f"{value:.2f}" for value in whole])
    for name in names:
        gains = (value - column.without([name]) for value, column in zip(whole, table.values(), strict=True))
        show(f"  {name}", [f"{gain:+.2f}" for gain in gains])


if __name__ == "__main__":
    main()
