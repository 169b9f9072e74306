import io
import re
from dataclasses import replace

import pytest

import gapcoref
from e2e_coref.decoding import Decoded
from gapcoref.data_prep.gap import TextSpan
from gapcoref.resolving.mentions import clusters_of
from gapcoref.resolving.passages import passage_of


@pytest.fixture(scope="session")
def resolver():
    return gapcoref.load()


@pytest.fixture(scope="session")
def tiny_resolver(tiny_model):
    return gapcoref.load(tiny_model)


@pytest.fixture(scope="session")
def marked():
    """A result with the clusters that are marked in the text: "⟦1 Mary⟧ lost ⟦2 ⟦1@0.8 her⟧ book⟧"."""

    def build(markup, *, given=None, common=()):
        text, opened, mentions = "", [], []
        for number, confidence, closing, plain in re.findall(r"⟦(\d+)(?:@([\d.]+))? |(⟧)|([^⟦⟧]+)", markup):
            if number:
                opened.append((number, float(confidence or 1), len(text)))
            elif closing:
                mentions.append((*opened.pop(), len(text)))
            text += plain
        passage = passage_of(text if given is None else given, 10_000)
        clusters, confidences = {}, {}
        for number, confidence, start, end in mentions:
            if span := passage.tokenised.word_span(TextSpan(start, end)):  # Markup holds no words.
                clusters.setdefault(number, []).append(span)
                confidences[span] = confidence
        decoded = Decoded(tuple(map(tuple, clusters.values())), confidences)
        return gapcoref.Resolution(text, clusters_of(passage, decoded), passage, frozenset(common))

    return build


@pytest.fixture
def resolve(cli, resolver, monkeypatch, tmp_path):
    """The command in an empty folder, with the model that is already loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gapcoref.batch.job.load", lambda *_, **__: resolver)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return cli("resolve", *arguments)

    return run


@pytest.fixture(scope="session")
def tagged(marked, resolver):
    """As `marked`, with the tags that the shipped model gives the text."""

    def build(markup, *, given=None, common=()):
        result = marked(markup, given=given, common=common)
        record = {"turns": given} if given else {"text": result.text}
        record["mentions"] = [[m.start, m.end] for cluster in result.clusters for m in cluster]
        read = resolver.resolve(record, mentions="given")
        passage = replace(result._passage, tags=read._passage.tags)
        return replace(result, _passage=passage, _common_words=read._common_words)

    return build
