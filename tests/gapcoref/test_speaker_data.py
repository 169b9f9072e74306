from gapcoref.data_prep.corpora.quoted_corpora import QuotedDocument
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.training.speakers import with_entities


def test_a_teachers_cluster_is_the_character_that_it_names():
    document = tokenise(
        '" I see , " she said . Lizzy saw him and Jane , and Lizzy left . " I go . "'
    ).document
    text = QuotedDocument(document, {(0, 4): "Jane", (18, 22): "Darcy"}, {})
    clusters = [[(at, at) for at in own] for own in ((1, 5, 8, 12, 15), (10, 19), (6,))]

    entities = with_entities(text, clusters, {"lizzy": "Elizabeth", "jane": "Jane"}).entities

    assert [entities[at, at] for at in (5, 12, 10, 6)] == ["Elizabeth", "Jane", "Darcy", "2"]
