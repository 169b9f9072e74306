import io
import re
from dataclasses import replace
from itertools import pairwise

import pytest
from scipy.special import logit

import gapcoref
from e2e_coref.clustering.decoder import cluster
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.draft import Request
from gapcoref.resolving.passages import passage_of


@pytest.fixture(scope="session")
def resolver():
    return gapcoref.load()


@pytest.fixture(scope="session")
def tiny_resolver(tiny_model):
    return gapcoref.load(tiny_model)


@pytest.fixture(scope="session")
def open_resolver():
    """For tests that name exact answers, so that retraining the default model breaks none of them."""
    return gapcoref.load("base_open")


@pytest.fixture(scope="session")
def clustered(open_resolver):
    """Builds a result from given clusters, each a dict from a span of words to the confidence of its link.

    The tags and the mentions' attributes are the model's, unless `retag` changes the analysis.
    """

    def build(passage, clusters, retag=lambda analysis: analysis):
        document = passage.tokenised.document.with_clusters(tuple(map(tuple, clusters)))
        [analysis] = open_resolver._model.analyse([Request(document, mentions_given=True)], "ontonotes")
        analysis = retag(analysis)
        mentions = analysis.mentions
        links = {mentions[span]: {} for span in sorted(mentions)}
        for confidences in clusters:
            for earlier, span in pairwise(sorted(confidences)):
                links[mentions[span]] = {mentions[earlier]: logit(min(confidences[span], 1 - 1e-9))}
        links |= {speaker: {} for speaker in analysis.speakers}
        return open_resolver._result(passage, replace(analysis, clustering=cluster(links, ())), 0)

    return build


@pytest.fixture(scope="session")
def marked(clustered):
    """Builds a result with the clusters that are marked in the text: "⟦1 Mary⟧ lost ⟦2 ⟦1@0.8 her⟧ book⟧"."""

    def build(markup, *, given=None, **options):
        text, opened, mentions = "", [], []
        for number, confidence, closing, plain in re.findall(r"⟦(\d+)(?:@([\d.]+))? |(⟧)|([^⟦⟧]+)", markup):
            if number:
                opened.append((number, float(confidence or 1), len(text)))
            elif closing:
                mentions.append((*opened.pop(), len(text)))
            text += plain
        passage = passage_of(text if given is None else given, 10_000)
        clusters = {}
        for number, confidence, start, end in mentions:
            if span := passage.tokenised.word_span(TextSpan(start, end)):  # Markup holds no words.
                clusters.setdefault(number, {})[span] = confidence
        return clustered(passage, list(clusters.values()), **options)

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
