import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.english import phrases
from gapcoref.eval.errors.clusters import CLASSES, find_cluster_errors
from gapcoref.eval.errors.corrections import CORRECTIONS, Corrector
from gapcoref.eval.errors.mentions import MentionDescriber
from gapcoref.eval.metrics.document_pairs import pair_documents

pytestmark = pytest.mark.filterwarnings("ignore::gapcoref.GapcorefWarning")
#       0   1   2   3   4   5   6     7   8    9  10    11 12     13 14  15
TEXT = "Ann saw the old dog . | She fed it . | It liked her , she said"
ANN, DOG = [0, 6, 12, 14], [(2, 4), 8, 10]
clusterings = st.lists(
    st.lists(
        st.tuples(st.integers(0, 13), st.integers(0, 2)).map(lambda s: (s[0], sum(s))), min_size=1, max_size=5
    ),
    max_size=6,
)


@pytest.fixture
def analyse(document):
    def run(response, key=(ANN, DOG), **options):
        pairs = pair_documents(
            [document(TEXT, *key, genre="fiction")], [document(TEXT, *response)], **options
        )
        return find_cluster_errors(pairs, **options)

    return run


@pytest.mark.parametrize(
    ("kind", "response", "mention", "related"),
    [
        ("span_error", [ANN, [(3, 5), 8, 10]], (3, 5), (2, 4)),
        ("span_error", [ANN, [4, 8, 10]], (4, 4), (2, 4)),
        ("conflated_entities", [ANN + DOG], (2, 4), (0, 0)),
        ("divided_entity", [[0, 6], [12, 14], DOG], (12, 12), (6, 6)),
        ("extra_mention", [[*ANN, 7], DOG], (7, 7), (6, 6)),
        ("extra_entity", [ANN, DOG, [1, 7]], (1, 1), (7, 7)),
        ("extra_entity", [ANN, DOG, [1]], (1, 1), None),
        ("missing_mention", [ANN[1:], DOG], (0, 0), (6, 6)),
        ("missing_entity", [ANN], (2, 4), (8, 8)),
    ],
)
def test_one_error_has_one_class_which_gains_all_that_was_lost(analyse, kind, response, mention, related):
    analysis = analyse(response)
    assert [error.fault for error in analysis.errors] == [(kind, mention, related)]
    assert analysis.conll_f1 < 100
    assert analysis.gains == pytest.approx(dict.fromkeys(CLASSES, 0) | {kind: 100 - analysis.conll_f1})


def test_a_mention_in_the_wrong_entity_is_a_split_and_a_merge(analyse):
    analysis = analyse([[*ANN, 10], DOG[:2]])
    assert {kind: n for kind, n in analysis.counts().items() if n} == {
        "conflated_entities": 1,
        "divided_entity": 1,
    }
    assert analysis.gains["divided_entity"] == 0


def test_singletons_are_entities_unless_dropped(analyse):
    key, response = [ANN, [8]], [ANN[:3], [14]]
    assert [error.kind for error in analyse(response, key).errors] == ["missing_entity", "divided_entity"]
    assert [error.kind for error in analyse(response, key, drop_singletons=True).errors] == [
        "missing_mention"
    ]


def test_errors_carry_type_distance_genre_and_context(analyse):
    analysis = analyse([[0, 6], [12, 14], DOG])
    found = analysis.errors[0].to_json()
    assert (found["type"], found["distance"], found["genre"]) == ("pronoun", "1 sentence", "fiction")
    assert found["mention"]["context"] == "dog . She fed it . It liked [her] , she said"
    assert analysis.breakdown("type")["pronoun"]["divided_entity"] == 1


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(clusterings, clusterings)
def test_correcting_every_class_gives_the_key(document, key, response):
    (pair,) = pair_documents([document(TEXT, *key)], [document(TEXT, *response)])
    corrector = Corrector(pair)
    kinds = {fault.kind for fault in corrector.faults()}
    entities = [list(entity) for entity in pair.response]
    for kind, correct in CORRECTIONS.items():
        before, entities = entities, correct(corrector, entities)
        assert (sorted(map(sorted, before)) != sorted(map(sorted, entities))) == (kind in kinds)
    assert tuple(sorted(tuple(sorted(entity)) for entity in entities)) == pair.key


@pytest.mark.parametrize(
    ("words", "head", "kind"),
    [
        ("the President of France", "President", "name"),
        ("Mary 's", "Mary", "name"),
        ("Mary 's brother", "brother", "noun phrase"),
        ("a man who knew her", "man", "noun phrase"),
        ("Ann , the baker ,", "Ann", "name"),
        ("Ann , Bo and Cy", "and", "name"),
        ("the US", "US", "name"),
        ("Their", "Their", "pronoun"),
        ("Dogs", "Dogs", "noun phrase"),
        (",", ",", "noun phrase"),
    ],
)
def test_heads_and_types(document, words, head, kind):
    mentions, span = MentionDescriber(document(f"{words} | dogs")), (0, len(words.split()) - 1)
    assert (mentions.document.words[phrases.head(mentions.document.words, span)], mentions.type_of(span)) == (
        head,
        kind,
    )
