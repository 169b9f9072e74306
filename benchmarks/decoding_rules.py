"""What each rule of decoding adds on the dev splits. The ranker reads each text once."""

import argparse
import warnings
from dataclasses import fields, replace

import gapcoref
from e2e_coref.linking.rules import Rules
from gap_head.answering import Analysis, detected_answer
from gapcoref.data_prep.corpora import load_documents, load_examples
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.tokenising import tokenise
from gapcoref.model import Model
from gapcoref.store.models import load_model

RULES = [field.name for field in fields(Rules)]


def variants(model: Model) -> dict[str, Model]:
    no_head = {name: head for name, head in model.side_heads.items() if name != "speakers"}
    return {
        "none": replace(model, rules=Rules(**dict.fromkeys(RULES, False))),
        "all": model,
        **{f"without {rule}": replace(model, rules=Rules(**{rule: False})) for rule in RULES},
        "without genders and names": replace(model, rules=Rules(genders=False, names=False)),
        "without the speaker head": replace(model, side_heads=no_head),
    }


def decodings(model: Model, analyses: list[Analysis], scheme: str) -> list:
    linkers = [model.linker(analysis.features.document) for analysis in analyses]
    for linker, analysis in zip(linkers, analyses, strict=True):
        linker.add_whole(analysis.features, analysis.scores)
    return [linker.decoded(model.ranker.threshold_in(scheme)) for linker in linkers]


def conll_column(model: Model, key: list[Document], scheme: str) -> list[float]:
    analyses = list(model.analyse(key, scheme))
    responses = (
        [
            own.with_clusters(found.clusters)
            for own, found in zip(key, decodings(one, analyses, scheme), strict=True)
        ]
        for one in variants(model).values()
    )
    return [gapcoref.score(key, response).conll_f1 for response in responses]


def gap_column(model: Model) -> list[float]:
    rows = load_examples("gap:validation")
    texts = [tokenise(row.text) for row in rows]
    analyses = list(model.analyse((text.document for text in texts), "ontonotes"))
    answers = (
        map(detected_answer, rows, texts, decodings(one, analyses, "ontonotes"))
        for one in variants(model).values()
    )
    return [gapcoref.score(rows, list(own)).overall.f1 for own in answers]


def main(model: Model) -> None:
    warnings.simplefilter("ignore", gapcoref.GapcorefWarning)
    gum = load_documents("ontogum:dev")
    columns = {
        "LitBank": conll_column(model, load_documents("litbank:dev"), "litbank"),
        "OntoGUM": conll_column(model, gum, "ontonotes"),
        "no labels": conll_column(model, [replace(own, speakers=None) for own in gum], "ontonotes"),
        "GAP": gap_column(model),
    }
    print(f"{'Rules':26}", *(f"{name:>10}" for name in columns))
    for name, *scores in zip(variants(model), *columns.values(), strict=True):
        print(f"{name:26}", *(f"{score:10.2f}" for score in scores))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="base")
    main(load_model(parser.parse_args().model, precision="int8"))
