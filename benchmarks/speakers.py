"""How well quotations are found, and attributed to their speakers, on a split of LitBank or PDNC.

PDNC's novels are resolved whole, from their raw text. A name is right if it is one of the character's
aliases, whatever its case, "the" and "'s". A first-person narrator's may also be "I".
"""

import argparse
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import gapcoref
from e2e_coref.clustering.decoder import Clustering
from e2e_coref.speakers.speech import UNQUOTED, Speech
from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.corpora.pdnc import Novel, load_novels, name_key
from gapcoref.data_prep.corpora.quoted_corpora import QuotedDocument, load_quoted
from gapcoref.data_prep.english.words import FIRST_PERSON_SINGULAR
from gapcoref.draft import Request
from gapcoref.eval.metrics.cluster_scores import score_documents
from gapcoref.store.models import load_model


def grouped(document: Document, speakers: Mapping[Span, object]) -> Document:
    """The quotations of one speaker as a cluster. One without a speaker is alone."""
    clusters = defaultdict(list)
    for span, speaker in speakers.items():
        clusters[speaker or span].append(span)
    return Document(document.name, document.sentences, tuple(map(tuple, clusters.values())))


def speaker_score(texts: Sequence[QuotedDocument], found: Sequence[Clustering]) -> float:
    """B³ F1 over the gold quotations, grouped by their speakers' predicted entities."""
    response = [
        grouped(
            text.document,
            {own.span: entity for own, entity in each.entity_of.items() if own.is_quoted_speaker},
        )
        for text, each in zip(texts, found, strict=True)
    ]
    return score_documents([grouped(text.document, text.speakers) for text in texts], response).bcub.f1


def outermost_quotations(document: Document) -> Document:
    speech = Speech(document)
    return grouped(document, {speech.spans[number]: None for number in speech.siblings.get(UNQUOTED, ())})


def score_litbank(dataset: str, model: str) -> None:
    texts = load_quoted(dataset)
    key = [grouped(text.document, text.speakers) for text in texts]
    marked = score_documents(key, [outermost_quotations(text.document) for text in texts]).mentions
    requests = (Request(text.document, quotations=list(text.speakers)) for text in texts)
    analyses = load_model(model, precision="int8").analyse(requests, "litbank")
    print(f"{sum(len(text.speakers) for text in texts)} quotations in {len(texts)} documents")
    print(f"Found: recall {marked.recall:.1f}, precision {marked.precision:.1f}")
    print(f"B³ of the speakers: {speaker_score(texts, [analysis.clustering for analysis in analyses]):.1f}")


def score_novel(novel: Novel, quotes: Sequence[gapcoref.Quote]) -> Counter[str]:
    """Each measure's sum over the quotations. One that "she said" splits is judged by its first part."""
    names = {
        own.name: {*map(name_key, own.aliases), *(FIRST_PERSON_SINGULAR if own.is_narrator else ())}
        for own in novel.characters
    }

    def is_named(cluster: gapcoref.Cluster | None, *people: str) -> bool:
        return cluster is not None and any(name_key(cluster.main.text) in names[own] for own in people)

    sums = Counter[str]()
    key: dict[Span, object] = {}
    response: dict[Span, object] = {}
    for number, gold in enumerate(own for own in novel.quotations if own.speaker):
        middle = sum(gold.spans[0]) // 2
        found = next((own for own in quotes if own.start <= middle < own.end), None)
        speaker, addressee = (found.speaker, found.addressee) if found else (None, None)
        key[number, number], response[number, number] = gold.speaker, speaker and speaker.main
        sums["found"] += found is not None
        sums["right name"] += is_named(speaker, str(gold.speaker))
        sums["right addressee"] += is_named(addressee, *gold.addressees)
    document = Document(novel.name, (("_",) * len(key),))
    b_cubed = score_documents([grouped(document, key)], [grouped(document, response)]).bcub.f1
    return Counter({"quotations": len(key), "B³": b_cubed / 100 * len(key), **sums})


def show(name: str, sums: Counter[str]) -> None:
    count = sums["quotations"]
    shares = (f"{key} {100 * value / count:.1f}" for key, value in sums.items() if key != "quotations")
    print(f"{name}: {count} quotations", *shares, sep=", ", flush=True)


def score_novels(dataset: str, model: str) -> None:
    resolver, total = gapcoref.load(model), Counter[str]()
    for novel in load_novels(dataset):
        show(novel.name, sums := score_novel(novel, resolver.resolve(novel.text).quotes))
        total.update(sums)
    show("All", total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", default="litbank:dev")
    parser.add_argument("--model", default="base")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gapcoref.GapcorefWarning)
    score = score_novels if arguments.dataset.startswith("pdnc:") else score_litbank
    score(arguments.dataset, arguments.model)


if __name__ == "__main__":
    main()
