"""How well quotations are found, and attributed to their speakers, on a split of LitBank."""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence

import gapcoref
from e2e_coref.clustering.decoder import Clustering
from e2e_coref.speakers.speech import UNQUOTED, Speech
from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.corpora.quoted_corpora import QuotedDocument, load_quoted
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", default="litbank:dev")
    parser.add_argument("--model", default="base")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gapcoref.GapcorefWarning)
    texts = load_quoted(arguments.dataset)
    key = [grouped(text.document, text.speakers) for text in texts]
    marked = score_documents(key, [outermost_quotations(text.document) for text in texts]).mentions
    requests = (Request(text.document, quotations=list(text.speakers)) for text in texts)
    analyses = load_model(arguments.model, precision="int8").analyse(requests, "litbank")
    print(f"{sum(len(text.speakers) for text in texts)} quotations in {len(texts)} documents")
    print(f"Found: recall {marked.recall:.1f}, precision {marked.precision:.1f}")
    print(f"B³ of the speakers: {speaker_score(texts, [analysis.clustering for analysis in analyses]):.1f}")


if __name__ == "__main__":
    main()
