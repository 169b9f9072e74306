from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.text.quotations import find_quotations
from gapcoref.data_prep.text.reading import read_text, read_turns


def quoted(text):
    tokenised, _ = read_text(text, "plain")
    return [text[slice(*tokenised.text_span(span))] for span in find_quotations(tokenised.document)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Go," she said, "now."', ['"Go,"', '"now."']),
        ("“He said, ‘Go home.’ So I did.”", ["“He said, ‘Go home.’ So I did.”", "‘Go home.’"]),
        (
            "'I won't,' said Tom. 'The boys' room is 'orrible.'",
            ["'I won't,'", "'The boys' room is 'orrible.'"],
        ),
        ("It was the 'best' way, and 'cheap too' in the '90s.", ["'best'", "'cheap too'"]),
        ("'Tis the boys' day.", []),
        ('A 5" nail and a 6" one. "Ouch"', ['"Ouch"']),
        ('"Wait--" "No--"she said.', ['"Wait--"', '"No--"']),
        ('"One.\n\n"Two," he said. "Three."', ['"One.\n\n"Two,"', '"Three."']),
        ("``Yes,'' he said. «No.»", ["``Yes,''", "«No.»"]),
        ('"One. He left. "Two."', ['"Two."']),
        ('"Soup.\n\nKarl left.\n\n"Salad," said Mona.', ['"Salad,"']),
        ("'I'm goin', and I won't be back,' said Karl.", ["'I'm goin', and I won't be back,'"]),
        ("‘It is the Joneses’, I think,’ he said.", ["‘It is the Joneses’, I think,’"]),
        ("'Yes', said Karl, 'and no.'", ["'Yes'", "'and no.'"]),
        ("'Come in', said Karl. It was the boys', he knew.", ["'Come in'"]),
        ('He said "never and left.', []),
        ("„I won,“ said Ann. ‚No,‘ said Bo. »Yes.«", ["„I won,“", "‚No,‘", "»Yes.«"]),
        ('It rained . " I left , " said Al . " I too , " said Bo .', ['" I left , "', '" I too , "']),
        ('An empty "" string.', []),
        ('"One.\n\n" Two.\n\n"Three."', ['"One.\n\n" Two.\n\n"Three."']),
        ('"One.\n\n"Two.\n\nHe left.', ['"One.\n\n"Two.']),
        ("—I won, said Ann.", ["—I won,"]),
        ("—I won —said Ann—. Go home.", ["—I won", "Go home."]),
        ("— I won, — said Ann. — Go home.", ["— I won,", "— Go home."]),
        ("--Yes, the old man said, I will.\n\nHe left.", ["--Yes,", "I will."]),
        ("— At home, she said, looking away. I slept.", ["— At home,", "I slept."]),
        ("—Are you in?\n\n—Well, I said so.", ["—Are you in?", "—Well, I said so."]),
        ("—Who is it?\n—It is I, said Ann.\n—Come in.", ["—Who is it?", "—It is I,", "—Come in."]),
        ("—I—well—like “it”, said Ann.", ["—I—well—like “it”,", "“it”"]),
        ("— Milk is dear.\n\n— Eggs are cheap.", []),
        ("“Be brief.”\n\n— Ann Li", ["“Be brief.”"]),
    ],
)
def test_quotations(text, expected):
    assert quoted(text) == expected


def test_words_without_their_spacing():
    sentences = ['" Go . "', '" Why ? " said the boys \' aunt .', "' No , ' I said ."]
    document = Document("", tuple(tuple(sentence.split()) for sentence in sentences))
    assert list(map(document.text_of, find_quotations(document))) == ['" Go . "', '" Why ? "', "' No , '"]


def test_a_quotation_ends_with_its_turn():
    assert find_quotations(read_turns(["a", "b"], ['He said "go', 'and stay".'], "plain")[0].document) == []


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"\"'“”‘’,. ", " ", "\n\n", "\n\n—", "Go", "on", ", said I"]), max_size=30))
def test_quotations_never_cross(parts):
    spans = find_quotations(read_text("".join(parts), "plain")[0].document)
    assert all(b < c or (a < c and d <= b) for (a, b), (c, d) in combinations(spans, 2))
