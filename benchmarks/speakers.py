"""How well quotations are found, and given to their speakers, on a split of LitBank."""

import argparse
import warnings

import gapcoref
from e2e_coref.linking.aliases import NO_ALIASES
from e2e_coref.linking.entities import Entity, Links
from e2e_coref.linking.linker import Linker
from e2e_coref.speakers.attribution import Attribution
from e2e_coref.speakers.speech import UNQUOTED, Speech
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.english import FIRST_PERSON, SECOND_PERSON
from gapcoref.data_prep.quoted_corpora import load_quoted
from gapcoref.store.models import load_model

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("dataset", nargs="?", default="litbank:dev")
parser.add_argument("--model", default="base")
arguments = parser.parse_args()
warnings.simplefilter("ignore", gapcoref.GapcorefWarning)
model = load_model(arguments.model, precision="int8")
texts = load_quoted(arguments.dataset)


def grouped(document: Document, speakers: dict) -> Document:
    """The quotations of one speaker as a cluster. One without a speaker is alone."""
    clusters: dict[object, list] = {}
    for span, speaker in speakers.items():
        clusters.setdefault(speaker or span, []).append(span)
    return Document(document.name, document.sentences, tuple(map(tuple, clusters.values())))


def is_deictic(document: Document, span: tuple[int, int]) -> bool:
    return document.text_of(span).lower() in FIRST_PERSON | SECOND_PERSON


responses: dict[tuple[str, str], list[Document]] = {}
for text, analysis in zip(texts, model.analyse((text.document for text in texts), "litbank"), strict=True):
    for method, head in ("head", model.side_heads.get("speakers")), ("rule", None):
        for mentions in "gold", "predicted":
            linker = Linker(
                Attribution(Speech(text.document, list(text.speakers)), head), model.rules, NO_ALIASES
            )
            if mentions == "predicted":
                linker.add_whole(analysis.features, analysis.scores)
            else:
                linker.attribution.read(analysis.features)
                entities: dict[str, Entity] = {}
                for span, name in sorted(text.entities.items()):
                    # An "I" or a "you" in a quotation would give its speaker away, so it is left out.
                    if linker.attribution.speech.quoted[span[0]] == UNQUOTED or not is_deictic(
                        text.document, span
                    ):
                        linker.add(span, Links(1, {}), 1.0)
                        linker.entities.join(span, entities.setdefault(name, Entity()))
            found = linker.decoded(None).quotations
            of = text.entities if mentions == "gold" else linker.entities
            speakers = {span: who and of[who] for span, who, _ in found}
            responses.setdefault((method, mentions), []).append(grouped(text.document, speakers))

key = [grouped(text.document, text.speakers) for text in texts]
outermost = [
    grouped(text.document, {speech.spans[n]: None for n in speech.siblings.get(UNQUOTED, ())})
    for text in texts
    for speech in [Speech(text.document)]
]
print(f"{sum(len(text.speakers) for text in texts)} quotations in {len(texts)} documents")
marked = gapcoref.score(key, outermost).mentions
print(f"Found: recall {marked.recall:.1f}, precision {marked.precision:.1f}")
for (method, mentions), response in responses.items():
    print(f"B³ by the {method}, {mentions} clusters: {gapcoref.score(key, response).bcub.f1:.1f}")
