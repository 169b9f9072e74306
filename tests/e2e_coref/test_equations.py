"""The factorised network against the papers' equations, written out one span and one pair at a time."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax

from e2e_coref.batching import Instance
from e2e_coref.encoder.joining import WORDS_BEFORE
from e2e_coref.ranker import Ranker
from e2e_coref.weights import get_weights, set_weights
from gapcoref.data_prep.text.tokenising import tokenise

TEXT = "Mary told Jane that she had won. Jane thanked her. The prize, a small café, pleased them both."
PUBLISHED = [
    "ranker.match_features=false",
    "ranker.pronoun_attention=false",
    "ranker.max_antecedents=4",
    "ranker.max_span_width=4",
]
SIZES_OF_THE_PAPER = [
    "ranker.word_size=0",
    "ranker.span_size=0",
    "ranker.lstm_layers=3",
    "ranker.mention_depth=2",
]
# So that the pairs include pronouns, equal words and nested spans.
EVERY_PAIR = ["ranker.spans_per_word=30", "ranker.max_antecedents=50"]
VARIANTS = {
    "shipped": ["ranker.match_features=true", "ranker.pronoun_attention=true", *EVERY_PAIR],
    "projected": [],
    "tan and zhao": [
        *SIZES_OF_THE_PAPER,
        "ranker.head_attention=ffnn",
        "ranker.layer_mix=scalar",
        "ranker.refine_all_scores=true",
    ],
    "lee": [*SIZES_OF_THE_PAPER, "ranker.head_over=static", "ranker.refinements=2"],
    "no refinement, coarse score or heads": [
        "ranker.refinements=0",
        "ranker.coarse_to_fine=false",
        "ranker.head_attention=off",
    ],
}


def bucket(distance):
    return distance if distance < 5 else min(9, int(np.log2(distance)) + 3)


class Literal:
    def __init__(self, weights, settings, features):
        self.w = {name: array.astype(np.float64) for name, array in weights.items()}
        self.settings, self.features, self.document = settings, features, features.document

    def linear(self, name, x):
        return x @ self.w[f"{name}.kernel"] + self.w.get(f"{name}.bias", 0)

    def tail(self, name, x):
        for layer in range(sum(key.startswith(f"{name}.later") for key in self.w) // 2):
            x = self.linear(f"{name}.later.{layer}", np.maximum(x, 0))
        return x

    def standardised(self, name, x):
        return (x - self.w[f"{name}.mean"]) / self.w[f"{name}.spread"]

    def word(self, t):
        letters = self.w["words.char_cnn.embedding.table"][
            list(self.document.words[t].encode().ljust(24, b"\0"))
        ]
        spelling = [
            np.max(
                [
                    self.linear(f"words.char_cnn.filters.{n}", letters[i : i + k].ravel())
                    for i in range(25 - k)
                ],
                0,
            )
            for n, k in enumerate(self.settings.char_widths)
        ]
        static = self.standardised("words.static", self.features.static[t]) / 2
        lexical = np.concatenate([static, np.maximum(np.concatenate(spelling), 0)])
        layers = self.standardised("words.mix.standardise", self.features.vectors[t])
        mixed = self.w["words.mix.gain"] * (softmax(self.w["words.mix.logits"], axis=0) * layers).sum(0)
        x = np.concatenate([lexical, mixed])
        x = self.linear("words.projection", x) if self.settings.word_size else x
        return x + self.w["words.scheme.table"][0], lexical

    def lstm(self, name, xs, direction):
        h = c = np.zeros(self.settings.lstm_size)
        for x in xs:
            given = np.split(self.linear(f"{name}.gates", x), 2)[direction]
            f, candidate, o = np.split(given + h @ self.w[f"{name}.recurrent"][direction], 3)
            c = expit(f) * np.tanh(candidate) + (1 - expit(f)) * c
            h = expit(o) * np.tanh(c)
            yield h

    def context(self, xs):
        for layer in range(self.settings.lstm_layers):
            name = f"context.lstms.{layer}"
            out = np.hstack([list(self.lstm(name, xs, 0)), list(self.lstm(name, xs[::-1], 1))[::-1]])
            gate = expit(self.linear(f"context.highways.{layer - 1}", out)) if layer else None
            xs = out if gate is None else gate * out + (1 - gate) * xs
        return xs

    def span_vectors(self):
        vectors, first, self.heads = {}, 0, {}
        for sentence in self.document.sentences:
            x, lexical = map(
                np.array, zip(*(self.word(first + t) for t in range(len(sentence))), strict=True)
            )
            star = self.context(x)
            off = self.settings.head_attention == "off"
            alpha = 0 * x if off else self.tail("headedness.tail", self.linear("headedness.first", star))
            for i in range(len(sentence)):
                for j in range(i, min(i + self.settings.max_span_width, len(sentence))):
                    values = lexical if self.settings.head_over == "static" else x
                    head = softmax(alpha[i : j + 1, 0]) @ values[i : j + 1]
                    self.heads[first + i, first + j] = first + i + int(np.argmax(alpha[i : j + 1, 0]))
                    head *= 1 if self.settings.span_size else 0.1
                    g = np.concatenate([star[i], star[j], head, self.w["spans.width.table"][j - i]])
                    vectors[first + i, first + j] = (
                        self.linear("spans.projection", g) if self.settings.span_size else g
                    )
            first += len(sentence)
        return vectors

    def s_m(self, g):
        return self.tail("mentions.tail", self.linear("mentions.first", g))[0]

    def prune(self, vectors):
        kept = []
        for a, b in sorted(vectors, key=lambda span: -self.s_m(vectors[span])):
            if not any(a < c <= b < d or c < a <= d < b for c, d in kept):
                kept.append((a, b))
        return sorted(kept[: int(self.settings.spans_per_word * len(self.document.words))])

    def coarse(self, g_i, g_j, anaphor, antecedent, distance):
        s_c = g_i @ self.w["coarse.bilinear.kernel"] @ g_j if self.settings.coarse_to_fine else 0
        if self.settings.match_features:
            own, other = (self.document.words[last].lower() for _, last in (anaphor, antecedent))
            s_c += 10 * self.w["coarse.prior.table"][2 * bucket(distance) + (own == other), 0]
        return self.s_m(g_i) + self.s_m(g_j) + s_c

    def landmarks(self, span):
        return span[0], self.heads[span], span[1]

    def match_features(self, anaphor, antecedent):
        words = [word.lower() for word in self.document.words]
        sentence = [n for n, sentence in enumerate(self.document.sentences) for _ in sentence]
        # Whole spans are compared by a sum of hashes, which ignores the order of the words.
        own, other = (sorted(words[first : last + 1]) for first, last in (anaphor, antecedent))
        return [
            self.w["pair_features.sentences.table"][bucket(sentence[anaphor[0]] - sentence[antecedent[0]])],
            [words[a] == words[b] for a in self.landmarks(anaphor) for b in self.landmarks(antecedent)],
            [own == other, anaphor[0] <= antecedent[1]],
        ]

    def attention(self, span, other):
        """What the span, if it is a pronoun, exchanges with the other's first, head and last word."""
        bands = {
            (t, t): band for t, band in zip(self.features.pronouns, self.features.attention, strict=True)
        }
        for word in self.landmarks(other):
            if span in bands:
                shares = bands[span][WORDS_BEFORE + word - span[0]].astype(np.float64)
                yield self.linear("pair_features.attention.summary", np.log1p(1000 * shares))
            else:
                yield 0 * self.w["pair_features.attention.summary.bias"]

    def s_a(self, g_i, g_j, anaphor, antecedent, distance):
        same_speaker = self.document.speakers[anaphor[0]] == self.document.speakers[antecedent[0]]
        genre = self.w["pair_features.genre.table"][1 + self.settings.genres.index("news")]
        phi = [
            self.w["pair_features.distance.table"][bucket(distance)],
            genre + self.w["pair_features.scheme.table"][0],
            self.w["pair_features.speaker.table"][1 if same_speaker else 2],
        ]
        if self.settings.match_features:
            phi += self.match_features(anaphor, antecedent)
        if self.settings.pronoun_attention:
            phi += [*self.attention(anaphor, antecedent), *self.attention(antecedent, anaphor)]
        kernel = np.vstack(
            [self.w[f"fine.{p}.kernel"] for p in ("anaphor", "antecedent", "product", "features")]
        )
        hidden = np.concatenate([g_i, g_j, g_i * g_j, *phi]) @ kernel + self.w["fine.anaphor.bias"]
        return self.tail("fine.tail", hidden)[0]

    def scores(self):
        vectors = self.span_vectors()
        spans = self.prune(vectors)
        first = g = [vectors[span] for span in spans]

        def pair(g, i, j):
            return g[i], g[j], spans[i], spans[j], i - j

        @functools.cache
        def candidates(i):
            merit = (
                (lambda j: self.coarse(*pair(first, i, j))) if self.settings.coarse_to_fine else (lambda j: j)
            )
            return sorted(range(i), key=merit, reverse=True)[: self.settings.max_antecedents]

        def s(g, i, j):
            coarse = g if self.settings.refine_all_scores else first
            return self.coarse(*pair(coarse, i, j)) + self.s_a(*pair(g, i, j))

        def refined(g, i):
            probabilities = softmax([0, *(s(g, i, j) for j in candidates(i))])
            a = probabilities @ np.array([g[j] for j in (i, *candidates(i))])
            f = expit(self.linear("refinement.gate", np.concatenate([g[i], a])))
            return f * g[i] + (1 - f) * a

        for _ in range(self.settings.refinements):
            g = [refined(g, i) for i in range(len(spans))]
        links = {(i, j): s(g, i, j) for i in range(len(spans)) for j in candidates(i)}
        return spans, [self.s_m(vector) for vector in first], links


@pytest.mark.parametrize("overrides", VARIANTS.values(), ids=VARIANTS)
@pytest.mark.parametrize("frozen", [True, False], ids=["numpy", "tensorflow"])
def test_factorised_scores_equal_the_literal_equations(tiny, tiny_encoder, overrides, frozen):
    settings = tiny(*PUBLISHED, *overrides).ranker
    ranker, random = Ranker(tiny_encoder, settings, frozen=frozen), np.random.default_rng(0)
    weights = {
        name: random.uniform(0.5, 1.5, array.shape)
        if name.endswith("spread")
        else random.normal(0, len(array) ** -0.5 if name.endswith("kernel") else 0.3, array.shape)
        for name, array in get_weights(ranker.network).items()
    }
    set_weights(ranker.network, weights)
    document = tokenise(TEXT, genre="news").document
    document = replace(document, speakers=("Ann",) * 8 + ("Bob",) * (len(document.words) - 8))
    [features] = ranker.reader.read([ranker.reader.prepare(document)])

    [found] = ranker.score([Instance(features, "ontonotes")])
    spans, mention_scores, links = Literal(weights, settings, features).scores()

    assert list(found.spans) == spans
    assert found.mention_scores == pytest.approx(mention_scores, abs=1e-3)
    assert not found.scores[:, 0].any()
    found_links = {
        (i, int(j)): float(score)
        for i in range(len(spans))
        for j, score in zip(found.antecedents[i], found.scores[i, 1:], strict=True)
        if score > -1e8
    }
    assert len(links) > 20
    assert found_links == pytest.approx(links, abs=1e-3)
