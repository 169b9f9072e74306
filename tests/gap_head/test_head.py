from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from e2e_coref.batching import Instance, make_batch
from e2e_coref.clustering.decoder import unconstrained
from e2e_coref.network import Ranking
from e2e_coref.scores import SpanScores
from e2e_coref.weights import get_weights, set_weights
from gap_head.answering import score_questions
from gap_head.calibration import Calibration
from gap_head.evidence import EvidenceReader
from gap_head.funnel import Funnel
from gap_head.questions import ask, prepare_rows, row_of
from gap_head.ranker_tuning import PartialLabels, make_partial_labels, partial_label_loss
from gap_head.rescoring import NameLogits, rescore
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.english.phrases import stands_for
from gapcoref.data_prep.formats.reading import read_examples
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.draft import Request
from gapcoref.store.models import load_model

NEVER = -1e9


@pytest.fixture(scope="module")
def base():
    return load_model("base")


@pytest.fixture(scope="module")
def rows(samples):
    return read_examples(samples / "gap-dev.tsv")


def test_each_funnel_layer_sees_the_input_again(tiny):
    funnel, random = Funnel(tiny().gap.funnel, 5), np.random.default_rng(0)
    w = {name: random.normal(size=array.shape) for name, array in get_weights(funnel).items()}
    set_weights(funnel, w)
    evidence = random.normal(size=(6, 5)).astype(np.float32)
    x = (evidence - w["standardise.mean"]) / w["standardise.spread"]
    first = np.maximum(x @ w["hidden.0.kernel"] + w["hidden.0.bias"], 0)
    second = np.maximum(np.hstack([x, first]) @ w["hidden.1.kernel"] + w["hidden.1.bias"], 0)
    expected = np.hstack([x, second]) @ w["last.kernel"] + w["last.bias"]
    assert funnel(evidence, training=False).numpy() == pytest.approx(expected[:, 0], rel=1e-3)


def test_calibration_finds_the_scale_that_made_the_labels():
    random = np.random.default_rng(0)
    logits = random.normal(0, 4, (5000, 2))
    truth = softmax(np.hstack([0.5 * logits + 1, np.zeros((5000, 1))]), axis=1)
    labels = random.multinomial(1, truth)[:, :2].astype(bool)
    assert Calibration().fitted(logits, labels) == pytest.approx((0.5, 1, 0), abs=0.1)
    assert Calibration(0.7, 0.2, 0.1).fitted(logits[:0], labels[:0]) == pytest.approx((0.7, 0.2, 0.1))


def test_doubt_keeps_a_share_for_every_answer():
    assert Calibration(doubt=0.03).distribution(np.array([50.0, -50])) == pytest.approx([0.98, 0.01, 0.01])
    assert Calibration(doubt=0.03).distribution(np.zeros(0)) == pytest.approx([1])


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        ("Mary", True),
        ("the actress Mary", True),
        ("Mary Smith 's", True),
        ("Mary 's brother", False),
        ("a friend of Mary", False),
        ("Jane and Mary", False),
    ],
)
def test_a_training_label_reaches_the_name_itself_only(mention, expected):
    words = mention.split()
    name = words.index("Mary")
    assert stands_for((0, len(words) - 1), (name, name), words) is expected


def test_partial_labels_reward_any_chain_to_the_true_name():
    # Spans: A, B, a pronoun that surely takes A, and the asked pronoun, which spreads its belief.
    scores = np.array([[0, NEVER, NEVER, NEVER]] * 2 + [[0, 30, 0, NEVER], np.log([1, 2, 3, 4])], np.float32)
    antecedents = np.tile(np.arange(3, dtype=np.int32), (4, 1))
    ranking = Ranking(None, None, np.array([0, 1, 3, 4], np.int32), None, None, antecedents, scores, None)
    names = np.eye(5, dtype=bool)[[0, 1, 2]]  # The third name was pruned, so it costs nothing.
    labels = PartialLabels(np.full(3, 4, np.int32), names, np.array([True, False, True]))
    assert float(partial_label_loss(ranking, labels)) == pytest.approx(-np.log(0.601 * 0.701), abs=1e-4)


def test_partial_labels_point_at_each_rows_own_spans(tiny_model, rows):
    ranker = load_model(tiny_model).ranker
    prepared = prepare_rows(ranker, rows[:2], "samples")
    features = ranker.reader.read([row.question.text for row in prepared])
    batch = make_batch([Instance(own, "ontonotes") for own in features], ranker.settings)
    labels = make_partial_labels(batch, prepared)
    words = [word for row in prepared for word in row.text.document.words]
    texts = [" ".join(words[start : end + 1]) for start, end in zip(batch.starts, batch.ends, strict=True)]
    assert [texts[index] for index in labels.pronoun] == ["her", "her", "him", "him"]
    assert [texts[index] for index in np.flatnonzero(labels.name[3])] == ["Emil Roth"]
    assert labels.label.tolist() == [True, False, False, True]


def test_rescoring_moves_a_pronoun_to_the_entity_of_the_favoured_name():
    # Spans: A, B, a second mention of B, the pronoun. Only B's first mention is judged.
    scores = np.array([[0, NEVER, NEVER, NEVER], [0, -9, NEVER, NEVER], [0, -9, 9, NEVER], [0, 3, -9, 2]])
    unused = np.zeros((4, 1))
    spans = ((0, 0), (1, 1), (2, 2), (3, 3))
    before = SpanScores(spans, np.zeros(4), unused, unused, np.tile(np.arange(3), (4, 1)), scores)
    name_logits = [NameLogits(3, np.array([0, 1]), np.array([-2.0, 2.0]))]
    assert unconstrained(rescore(before, name_logits, 0)).clusters() == (((0, 0), (3, 3)), ((1, 1), (2, 2)))
    assert unconstrained(rescore(before, name_logits, 1)).clusters() == (((1, 1), (2, 2), (3, 3)),)


def test_only_the_kinds_of_pronoun_that_it_trained_on_are_rescored(base):
    document = tokenise("Mary met John. She gave him a book and they read it.").document
    [analysis] = base.analyse([Request(document)], "ontonotes")
    _, _, scores, judged = analysis.scored
    assert [document.text_of(scores.spans[judgement.pronoun]) for judgement in judged] == ["She", "him"]


def test_the_clusters_input_is_the_spans_and_the_padded_clusters(base, tiny):
    text = tokenise("Mary said that she was tired.")
    question = ask(base.ranker, text, TextSpan(15, 18), [TextSpan(0, 4)])
    [(_, features, scores)] = score_questions(base.ranker, [question])
    settings = tiny("gap.funnel.input=clusters", "gap.funnel.cluster_offsets=3").gap.funnel
    found = EvidenceReader(settings, base.ranker.reader).read(features, scores, (3, 3), [(0, 0)])
    assert found.tolist() == [[3, 3, 0, 0, 0, 0, 3, 3, 0, 0]]


def test_spans_that_pruning_would_drop_are_still_scored(base, rows):
    odd = replace(rows[0], a=TextSpan(6, 15), b=TextSpan(0, len(rows[0].text)))  # "Berg beat", and everything
    [answer] = base.answer([odd], "given")
    assert sum(answer.probabilities) == pytest.approx(1)
    assert row_of(base.ranker, odd).question.candidates[0] == (1, 2)


def test_the_detected_setting_sees_the_text_alone(base, rows, monkeypatch):
    seen, analyse = [], base.analyse

    def spying(*arguments, **options):
        for analysis in analyse(*arguments, **options):
            seen.append(analysis.clustering.clusters())
            yield analysis

    monkeypatch.setattr(base, "analyse", spying)
    answers = base.answer(rows, "detected")
    base.answer([replace(row, pronoun=row.a, a=TextSpan(0, 1), b=row.pronoun) for row in rows], "detected")
    assert seen[: len(rows)] == seen[len(rows) :]
    assert all(seen)
    assert answers[0].labels == (True, False)


def test_swapping_a_and_b_swaps_the_given_probabilities(base, rows):
    straight, swapped = base.answer([rows[1], replace(rows[1], a=rows[1].b, b=rows[1].a)], "given")
    a, b, neither = straight.probabilities
    assert swapped.probabilities == pytest.approx((b, a, neither), abs=1e-3)
    assert b > 0.5


@pytest.mark.parametrize("spans", ["given", "detected"])
def test_explaining_gives_the_same_answers_from_one_reading(base, rows, spans, monkeypatch):
    monkeypatch.setattr(base, "swaps_genders", False)
    expected, read, start = base.answer(rows[:3], spans), [], base.ranker.reader.encoder.start
    monkeypatch.setattr(base.ranker.reader.encoder, "start", lambda texts: read.extend(texts) or start(texts))
    answers, explanations = base.explain(rows[:3], spans)
    assert (answers, len(read)) == (expected, 3)
    row, evidence = rows[0], explanations[rows[0].id].evidence
    a, b = evidence.names
    assert {row.a, row.pronoun} <= set(evidence.cluster) == set(a.cluster)
    assert a.link > 0 and a.same_entity > 0.5 > b.same_entity and a.logit > b.logit
    assert sum(share for _, share in evidence.attention) == pytest.approx(1, abs=0.03)
    paid = [
        sum(share for word, share in evidence.attention if name.contains(word)) for name in (row.a, row.b)
    ]
    assert paid[0] > paid[1]
    if spans == "given":
        doubt = base.scorer.calibration.doubt
        assert answers[0].probabilities == pytest.approx(
            (1 - doubt) * softmax([a.logit, b.logit, 0]) + doubt / 3
        )


def test_the_evidence_of_a_long_row_has_the_offsets_of_the_whole_text(base, rows):
    row, lead = rows[0], "It rained all day long. " * 110
    moved = {
        name: TextSpan(*(len(lead) + end for end in getattr(row, name))) for name in ("pronoun", "a", "b")
    }
    long = replace(row, text=lead + row.text, **moved)
    evidence = base.explain([long], "given").explanations[row.id].evidence
    assert {long.a, long.pronoun} <= set(evidence.cluster)
    assert any(long.a.contains(word) for word, _ in evidence.attention)


def test_paid_columns_are_those_that_attention_to_a_candidate_changes(base, rows):
    [(question, features, scores)] = score_questions(base.ranker, [row_of(base.ranker, rows[0]).question])
    attention = features.attention.copy()
    attention[..., 5] += 0.25
    before, after = (
        base.scorer.evidence.read(own, scores, question.pronoun, question.candidates)[0]
        for own in (features, replace(features, attention=attention))
    )
    assert np.flatnonzero(before != after).tolist() == base.scorer.evidence.paid_columns()[:, 5].tolist()


def test_a_ranker_without_word_vectors_still_gives_evidence(base, rows):
    [(question, features, scores)] = score_questions(base.ranker, [row_of(base.ranker, rows[0]).question])
    whole, bare = (
        base.scorer.evidence.read(own, scores, question.pronoun, question.candidates)
        for own in (features, replace(features, vectors=features.vectors[..., :0]))
    )
    assert np.array_equal(bare, whole[:, : -2 * features.vectors.shape[2]])
