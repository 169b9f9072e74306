import json
import pickle

import pytest

from gapcoref import Chunk, GapcorefWarning, InputError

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
        Chunk(76, 113, "Ann Li has a dog. She walks it. It barks.", ("Ann Li",)),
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
    second |= {"headings": [], "speakers": []}
    assert json.loads(resolve(text, "--chunks", "5").out)["chunks"][1] == second
    assert resolve(text, "--chunks", "5", "--no-json").out.endswith(
        "[25:38] Mary Smith\nMary Smith is proud.\n"
    )
    page = "# Staff\n\n## Prizes\n\nMary Smith won."
    assert "] Staff > Prizes | Mary Smith\n" in resolve(page, "--chunks", "--no-json").out
    assert "cannot hold chunks" in resolve(text, "--chunks", "5", "-o", tmp_path / "a.conll").err
    assert "goes with --rewrite" in resolve(text, "--chunks", "5", "--phrases").err
    parquet = pytest.importorskip("pyarrow.parquet")
    assert resolve(text, "--chunks", "5", "-o", tmp_path / "a.parquet").code == 0
    assert parquet.read_table(tmp_path / "a.parquet")["chunks"].to_pylist()[0][1] == second


def test_a_table_is_cut_between_rows_that_have_attributes(resolver):
    chunks = resolver.resolve(
        "<html><table>" + '<tr class="a">\n<td>Row</td><td>it won</td></tr>\n' * 3
    ).chunks(4)
    assert [chunk.text[:4] for chunk in chunks] == ["<htm", "<tr ", "<tr "]


def test_markup_that_is_only_named_stops_no_edit_and_a_link_keeps_its_label(marked):
    text = "⟦1 Mary⟧ put a <script> in Al`s page. ⟦1 She⟧ hid Bo`s. See [⟦1 her⟧ page][].\n\n[her page]: /a"
    assert [edit.text for edit in marked(text).edits(every=True, threshold=0.5)] == ["She"]


def test_the_size_of_a_chunk_has_a_default(resolve, resolver):
    text = "Rain fell on the town. " * 50
    assert [len(chunk.text.split()) for chunk in resolver.resolve(text).chunks()] == [200, 50]
    for arguments in (["--chunks", text], [text, "--chunks"], ["--chunks", "--json", text]):
        assert [chunk["end"] for chunk in json.loads(resolve(*arguments).out)["chunks"]] == [919, 1149]
    assert "--chunks" in resolve("--chunks", "0", text).err


def test_entities_are_whole_names_each_once(open_resolver):
    text = "**Mary Smith** fed her dog on Monday. Smith's son flew to New York, and Smith stayed."
    chunks = open_resolver.resolve(text).chunks(7)
    assert [chunk.entities for chunk in chunks] == [("Mary Smith",), ("Mary Smith", "New York")]


def test_a_chunk_has_the_path_of_its_headings(marked):
    page = "Intro.\n\n# Birds\n\n## The *Kestrel*\n\nIt hovers.\n\nIt dives."
    page += "\n\n## Osprey\n\nIt fishes.\n\n# Fish"
    assert [chunk.headings for chunk in marked(page).chunks(2)] == [
        (),
        ("Birds", "The Kestrel"),
        ("Birds", "The Kestrel"),
        ("Birds", "Osprey"),
        ("Fish",),
    ]


def test_a_chunk_within_a_turn_names_its_speaker(open_resolver):
    text = "Ada: I have two tickets. Both are cheap.\nBill: Good.\nAda: Come along then."
    assert [(chunk.text, chunk.speakers) for chunk in open_resolver.resolve(text).chunks(6)] == [
        ("Ada: I have two tickets.", ("Ada",)),
        ("Ada: Both are cheap.\nBill: Good.", ("Ada", "Bill")),
        ("Ada: Come along then.", ("Ada",)),
    ]
    given = open_resolver.resolve([{"speaker": "Ada", "text": "Rain fell. Snow fell."}])
    assert [(own.text, own.speakers) for own in given.chunks(2)][1] == ("Snow fell.", ("Ada",))


def test_passages_are_found_without_their_offsets(marked):
    result = marked("⟦1 Ann⟧ ran.\n\n⟦1 She⟧ won. ⟦2 Eve⟧ ran.\n⟦2 She⟧ won.")
    passages = ["Ann ran.  \nShe won.", "She won. Eve ran.", "She won.", ""]
    assert result.standalone_many(passages) == ("Ann ran.\n\nShe won.", "Ann won. Eve ran.", "Eve won.", "")
    with pytest.warns(GapcorefWarning, match="not in the text.*She lost"):
        assert result.standalone_many(["She lost."]) == ("She lost.",)
    for wrong in ("She won.", [None]):
        with pytest.raises(InputError, match="string"):
            result.standalone_many(wrong)
