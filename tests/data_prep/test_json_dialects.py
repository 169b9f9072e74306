import json
from itertools import accumulate

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.formats.json_documents import parse_json
from gapcoref.data_prep.formats.reading import read, read_documents
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError

pytestmark = pytest.mark.filterwarnings("error")
SENTENCE = st.lists(st.sampled_from(["Zoë", "quayside", "'s", "(", "#", "a"]), min_size=1, max_size=4)


def mapped(clusters, change):
    return [[change(*span) for span in cluster] for cluster in clusters]


def spanbert(sentences, clusters):
    """A segment a sentence, and a piece for every three letters."""
    segments, word_of, sentence_of, first, last = [], [], [], [], []
    for number, sentence in enumerate(sentences):
        segments.append(["[CLS]"])
        word_of.append(max(0, len(first) - 1))
        for word in sentence:
            pieces = [word[:3], *("##" + word[at : at + 3] for at in range(3, len(word), 3))]
            segments[-1] += pieces
            first.append(len(word_of))
            word_of += [len(last)] * len(pieces)
            last.append(len(word_of) - 1)
        segments[-1].append("[SEP]")
        word_of.append(word_of[-1])
        sentence_of += [number] * (len(segments[-1]) - 1) + [number + 1]
    predicted = mapped(clusters, lambda a, b: [first[a], last[b]])
    maps = {"subtoken_map": word_of, "sentence_map": sentence_of}
    return {"sentences": segments, "clusters": [[]], "predicted_clusters": predicted, **maps}


def records(sentences, clusters):
    words = [word for sentence in sentences for word in sentence]
    numbers = [n for n, sentence in enumerate(sentences) for _ in sentence]
    starts = list(accumulate(map(len, sentences), initial=0))
    exclusive = mapped(clusters, lambda a, b: [a, b + 1])
    quotes = mapped(clusters, lambda a, b: " ".join(words[a : b + 1]))
    in_sentence = mapped(
        clusters, lambda a, b: [2 * numbers[a], *(at - starts[numbers[a]] for at in (a, b + 1))]
    )
    return {
        "wl-coref": {"cased_words": words, "sent_id": numbers, "span_clusters": exclusive},
        "SpanBERT": spanbert(sentences, clusters),
        "PreCo": {
            "sentences": [row for s in sentences for row in (s, [" "])],
            "mention_clusters": in_sentence,
        },
        "Maverick": {"tokens": words, "clusters_token_offsets": clusters, "clusters_token_text": quotes},
        "AllenNLP": {"document": ["\n", *words], "clusters": mapped(clusters, lambda a, b: [a + 1, b + 1])},
        "fastcoref": {"text": words, "clusters": exclusive, "clusters_strings": quotes},
        "fastcoref's scripts": {"text": " ".join(words), "tokens": words, "clusters": clusters},
    }


@settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(sentences=st.lists(SENTENCE, min_size=1, max_size=3), data=st.data())
def test_every_dialect_gives_the_same_document(parsed, sentences, data):
    starts = list(accumulate(map(len, sentences), initial=0))
    spans = [
        (a, b) for n, s in enumerate(starts[:-1]) for b in range(s, starts[n + 1]) for a in range(s, b + 1)
    ]
    clusters = data.draw(
        st.lists(st.lists(st.sampled_from(spans), min_size=1, max_size=3).map(sorted), max_size=3)
    )
    (expected,) = parsed(json.dumps({"sentences": sentences, "clusters": clusters}))
    for tool, record in records(sentences, clusters).items():
        (document,) = parsed(json.dumps(record))
        assert (document.words, document.clusters) == (expected.words, expected.clusters), tool
        if tool in ("wl-coref", "SpanBERT", "PreCo"):
            assert document == expected, tool


def test_names_speakers_and_guessed_sentences(parsed):
    record = {"document_id": "nw/a", "part_id": 2, "cased_words": ["Hi", "Bo"], "speaker": ["Al", "_"]}
    (document,) = parsed(json.dumps(record))
    assert (document.key, document.genre, document.speakers) == ("nw/a_2", "nw", ("Al", ""))
    assert parsed('{"tokens": ["Bo", "ran", ".", "He", "won"]}')[0].sentences == (
        ("Bo", "ran", "."),
        ("He", "won"),
    )


@pytest.mark.parametrize(
    "record",
    [
        {"sentences": [["a", "b"]], "chains": [[[0, 0], [1, 1]]]},
        {"sentences": [["a", "b"]], "chains": {"1": [[0, 0], [1, 1]]}},
        {"tokens": ["a", "b"], "output": [[{"start": 0, "end": 1}]]},
        {"text": "a b", "coref": [{"spans": [0]}]},
    ],
)
def test_clusters_under_an_unknown_key_are_refused_where_they_are_needed(saved, record):
    path = saved(json.dumps(record))
    with pytest.raises(
        InputError, match=f'line 1: the clusters seem to be under "{list(record)[1]}".*rename it'
    ):
        read(path)
    assert read(path, need_clusters=False)[0].clusters == ()


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"sentences": [["a"]], "clusters": [], "my_predictions": [[[0, 0]]]}, 'both "my_predictions" and'),
        ({"text": "Ann ran", "clusters": [[[0, 2]]], "clusters_strings": [["Ann"]]}, "offsets do not give"),
    ],
)
def test_signs_of_a_misreading_are_warned_of(parsed, record, message):
    with pytest.warns(GapcorefWarning, match=message):
        parsed(json.dumps(record))


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (
            {"sentences": [["a"], ["b"]], "mention_clusters": [[[0, 0, 2]]]},
            r"words 0 to 0 \(ends are exclusive",
        ),
        ({"sentences": [["a"]], "mention_clusters": [[[1, 0, 1]]]}, "not within sentences 0 to 0"),
        ({"sentences": [["a"]], "mention_clusters": [[[0, 1]]]}, r"must be \[sentence, start, end\]"),
        ({"document": ["a", " "], "clusters": [[[1, 1]]]}, "holds no word"),
        ({"words": ["a"], "clusters": []}, 'no "sentences" or "text" among the keys .*"cased_words"'),
    ],
)
def test_faults(parsed, record, message):
    with pytest.raises(InputError, match=message):
        parsed(json.dumps(record))


@pytest.mark.parametrize(
    "fields",
    [
        {
            "text": "I won\nI see",
            "turns": [{"speaker": "A", "text": "I won"}, {"speaker": "B", "text": "I see"}],
        },
        {
            "text": "I won I see",
            "sentences": [["I", "won"], ["I", "see"]],
            "speakers": [["A", "A"], ["B", "B"]],
        },
    ],
)
def test_our_own_answers_keep_their_sentences_and_speakers(saved, fields):
    clusters = [{"mentions": [{"start": 0, "end": 1}, {"start": 6, "end": 7}]}]
    (document,) = read_documents(saved(json.dumps({"id": 7, **fields, "clusters": clusters})))
    assert (document.key, document.sentences) == ("7", (("I", "won"), ("I", "see")))
    assert (document.speakers, document.clusters) == (tuple("AABB"), (((0, 0), (2, 2)),))


@pytest.mark.parametrize("misc", ["ClusterId=c1|MentionSpan=1", "coref_chains=unit-repr-id0"])
def test_other_coreference_in_conllu_is_not_read_as_none(saved, misc):
    path = saved(f"1\tBo\t_\t_\t_\t_\t0\t_\t_\t{misc}\n")
    with pytest.raises(InputError, match=misc.partition("=")[0]):
        read(path)
    assert read(path, need_clusters=False)[0].words == ("Bo",)


def test_word_offsets_beside_a_text_are_not_read_as_characters():
    with pytest.raises(InputError, match="Maverick"):
        parse_json('{"text": "The old man said that he won.", "clusters": [[[0, 2], [5, 5]]]}', "a")


def test_a_null_mention_is_left_out():
    with pytest.warns(GapcorefWarning, match="null in place of a mention"):
        [record] = parse_json('{"text": "Ann lost her key.", "clusters": [[[0, 3], null, [9, 12]]]}', "a")
    assert record.clusters == (((0, 3), (9, 12)),)
