import pytest

from gapcoref.data_prep.core.documents import Document, spaces_after


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("She did n't see Ann 's dog ( a pug ) .", "She didn't see Ann's dog (a pug). "),
        ('" Go , " he said , " Now . "', '"Go," he said, "Now." '),
        ("the boys ' well - made $ 5 toy", "the boys' well-made $5 toy "),
    ],
)
def test_missing_spacing_is_guessed_as_english_has_it(words, text):
    document = Document("d", (tuple(words.split()),))
    assert (
        "".join(w + " " * space for w, space in zip(document.words, spaces_after(document), strict=True))
        == text
    )


def test_recorded_spacing_is_kept():
    assert spaces_after(Document("d", (("a", ",", "b"),), space_after=(True, False, True))) == (
        True,
        False,
        True,
    )
