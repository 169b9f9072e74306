import json
import pickle

import pytest

from gapcoref import Chunk, InputError

STORY = (
    "⟦1 Ann Li⟧ runs ⟦2 Acme Labs⟧. ⟦1 She⟧ says that ⟦2 the company⟧ is fine, and ⟦1 she⟧ likes ⟦2 it⟧. "
    "⟦1 Li⟧ has ⟦3 a dog⟧. ⟦1 She⟧ walks ⟦3 it⟧. ⟦3 It⟧ barks."
)
PAGE = (
    "---\ntitle: Birds\n---\n# Kestrel\n\nOne two three. **Four five six.** Seven [eight. Nine](x) ten.\n\n"
    "Short one.\n\n```\na b c d e f g\n```\n\n## Osprey\n\n| a | b |\n|---|---|\n| c d e | f g h |\n"
)


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("She says", "likes it.", "Ann Li says that Acme Labs is fine, and she likes it."),
        ("Li has", "barks.", "Ann Li has a dog. She walks it. It barks."),
        ("She walks", "barks.", "Ann Li walks the dog. It barks."),
        (
            "Ann Li",
            "likes it.",
            "Ann Li runs Acme Labs. She says that the company is fine, and she likes it.",
        ),
        ("he says", "the comp", "he says that the comp"),
    ],
)
def test_an_entity_is_named_once(marked, first, last, expected):
    result = marked(STORY)
    assert result.standalone(result.text.index(first), result.text.index(last) + len(last)) == expected


def test_a_verb_outside_the_span_keeps_its_pronoun(marked):
    result = marked("⟦1 Alex⟧ came. ⟦1 They⟧ are late.")
    assert result.standalone(11, 25) == "Alex is late."
    assert result.standalone(11, 15) == "They"


@pytest.mark.parametrize("span", [(-1, 5), (5, 4), (0, 10_000), (0.5, 3), (None, 3)])
def test_a_span_must_lie_in_the_text(marked, span):
    with pytest.raises(InputError, match="whole numbers in order"):
        marked(STORY).standalone(*span)


def test_chunks_have_offsets_and_entities(marked):
    result = marked(STORY)
    assert result.chunks(11)[1:] == (
        Chunk(23, 75, "Ann Li says that Acme Labs is fine, and she likes it.", ("Ann Li", "Acme Labs")),
        Chunk(76, 113, "Ann Li has a dog. She walks it. It barks.", ("Ann Li", "the dog")),
    )
    assert pickle.loads(pickle.dumps(result)).chunks(11) == result.chunks(11)
    assert marked(" ").chunks(5) == ()
    with pytest.raises(InputError, match="at least 1"):
        result.chunks(0)


def test_cuts_fall_at_headings_then_paragraphs_then_sentences(marked):
    result = marked(PAGE)
    assert [chunk.start for chunk in result.chunks(1000)] == [0, PAGE.index("## Osprey")]
    assert [chunk.text for chunk in result.chunks(4)] == [
        "---\ntitle: Birds\n---\n# Kestrel\n\nOne two three.",
        "**Four five six.**",
        "Seven [eight. Nine](x) ten.",
        "Short one.",
        "```\na b c d e f g\n```",
        "## Osprey\n\n| a | b |\n|---|---|",
        "| c d e | f g h |",
    ]


def test_the_command_writes_chunks(resolve, tmp_path):
    text = "Mary Smith has two sons. She is proud."
    second = {"start": 25, "end": 38, "text": "Mary Smith is proud.", "entities": ["Mary Smith"]}
    assert json.loads(resolve(text, "--chunks", "5").out)["chunks"][1] == second
    assert resolve(text, "--chunks", "5", "--no-json").out.endswith(
        "[25:38] Mary Smith\nMary Smith is proud.\n"
    )
    assert "cannot hold chunks" in resolve(text, "--chunks", "5", "-o", tmp_path / "a.conll").err
    assert "goes with --rewrite" in resolve(text, "--chunks", "5", "--phrases").err
    parquet = pytest.importorskip("pyarrow.parquet")
    assert resolve(text, "--chunks", "5", "-o", tmp_path / "a.parquet").code == 0
    assert parquet.read_table(tmp_path / "a.parquet")["chunks"].to_pylist()[0][1] == second


def test_an_entity_is_called_the_same_in_every_chunk(marked):
    result = marked("⟦1 Mary⟧ fed ⟦2 ⟦1 her⟧ dog⟧. ⟦2 It⟧ sat.")
    assert [chunk.entities for chunk in result.chunks(4)] == [("Mary", "Mary's dog"), ("Mary's dog",)]


def test_a_table_is_cut_between_rows_that_have_attributes(resolver):
    chunks = resolver.resolve(
        "<html><table>" + '<tr class="a">\n<td>Row</td><td>it won</td></tr>\n' * 3
    ).chunks(4)
    assert [chunk.text[:4] for chunk in chunks] == ["<htm", "<tr ", "<tr "]


def test_markup_that_is_only_named_stops_no_edit_and_a_link_keeps_its_label(marked):
    text = "⟦1 Mary⟧ put a <script> in Al`s page. ⟦1 She⟧ hid Bo`s. See [⟦1 her⟧ page][].\n\n[her page]: /a"
    assert [edit.text for edit in marked(text).edits()] == ["She"]
