"""The tagger's accuracy on gold mentions."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from e2e_coref.features import FeatureReader
from e2e_coref.mentions.names import name_in
from e2e_coref.tagging.parser import Parser
from e2e_coref.tagging.tagged_words import TaggedWords
from e2e_coref.tagging.tagger import Tagger
from gapcoref.data_prep.corpora.tagged_corpora import TaggedDocument, load_tagged, short_texts, with_her
from gapcoref.store.manifest import read_manifest
from gapcoref.store.side_heads import frozen_head, shallow_encoder


def judged(text: TaggedDocument, tags: TaggedWords) -> Iterator[tuple[str, bool]]:
    document, gold = text
    for at, word in enumerate(document.words if gold.upos else ()):
        yield "UPOS", tags.upos[at] == gold.upos[at]
        yield "XPOS", tags.xpos[at] == gold.xpos[at]
        if gold.upos[at] in ("NOUN", "PROPN"):
            yield "number of nouns", tags.number[at] == gold.number[at]
        if word.lower() == "her":
            yield '"her"', tags.xpos[at] == gold.xpos[at]
    for (span, head), (found, _) in zip(
        gold.heads.items(), tags.heads_and_types(list(gold.heads)), strict=True
    ):
        if span[0] < span[1]:
            yield "heads of several words", found == head
        if gold.upos[head] != "PRON":
            yield "name or not", bool(name_in(span, tags)) == (gold.upos[head] == "PROPN")
    for kind, (_, found_kind) in zip(
        gold.types.values(), tags.heads_and_types(list(gold.types)), strict=True
    ):
        yield "types", found_kind == kind
        yield f"types, {kind}", found_kind == kind


def report(
    title: str, texts: Sequence[TaggedDocument], reader: FeatureReader, heads: tuple[Tagger, Parser]
) -> None:
    right = defaultdict(list)
    prepared = [reader.prepare(text.document) for text in texts]
    reader.fill_cache(prepared, title)
    for text, own in zip(texts, prepared, strict=True):
        tags = TaggedWords(text.document, *heads)
        tags.read(*reader.read([own]))
        for name, is_right in judged(text, tags):
            right[name].append(is_right)
    print(f"== {title}")
    for name, found in sorted(right.items()):
        print(f"{name:32}{np.mean(found):7.1%} of {len(found):,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="base")
    parser.add_argument("--split", default="dev", choices=("dev", "test"))
    arguments = parser.parse_args()
    manifest = read_manifest(arguments.model)
    encoder = shallow_encoder(manifest, tuple(manifest.side_heads["tagger"]["settings"]["layers"]))
    reader = FeatureReader(encoder, manifest.settings["ranker"])
    tagger, dependencies = (frozen_head(manifest, name, encoder) for name in ("tagger", "parser"))
    assert isinstance(tagger, Tagger)
    assert isinstance(dependencies, Parser)
    heads = tagger, dependencies
    gum, litbank = (load_tagged(f"{corpus}:{arguments.split}") for corpus in ("ontogum", "litbank"))
    report("OntoGUM", gum, reader, heads)
    report(
        "OntoGUM, short and in lower case", short_texts(gum, 0.5, 1, np.random.default_rng(0)), reader, heads
    )
    report('OntoGUM, with "her" for him, his, me and my', with_her(gum), reader, heads)
    report("LitBank", litbank, reader, heads)
