from dataclasses import replace

import pytest
import udapi
from udapi.block.corefud.movehead import MoveHead

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.english.heads import head_of
from gapcoref.data_prep.formats.reading import read
from gapcoref.data_prep.formats.writing import write_documents
from gapcoref.data_prep.utilities.errors import GapcorefWarning


def conllu(*rows):
    """Each row is an id, a parent and brackets."""
    lines = (
        f"{id}\tw\t_\t_\t_\t_\t{parent}\t_\t_\t{'Entity=' + cell if cell else '_'}"
        for id, parent, cell in rows
    )
    return "\n".join(["# global.Entity = eid-etype-head-other", *lines, ""])


def in_udapi(path):
    document = udapi.Document()
    document.from_conllu_string(path.read_text())
    return document


@pytest.mark.parametrize(
    ("phrase", "head"),
    [
        ("the old man in the hat", "man"),
        ("Ann 's dog", "dog"),
        ("the cats and the dog", "cats"),
        ("the robe I brought", "robe"),
        ("Ann Lee 's", "Ann"),
        ("The Red Cross", "Cross"),
        ("and", "and"),
    ],
)
def test_a_head_is_guessed_where_there_is_no_tree(phrase, head):
    document = Document("d", (("See", *phrase.split()),))
    assert document.words[head_of((1, len(document.words) - 1), document)] == head


@pytest.mark.parametrize(
    ("parents", "head"),
    [
        ((2, 0, 2, 2), 1),
        ((4, 4, 4, 0), 0),
        ((4, 3, 0, 3), 2),
        ((0, 0, 0, 0), 2),
        ((2, 3, 1, 0), 2),
        ("____", 2),
    ],
    ids=["subtree", "siblings", "through a word outside", "no tree", "cycle", "blank"],
)
def test_the_tree_gives_the_head(parsed, parents, head):
    (document,) = parsed(conllu(*zip("1234", parents, ["(e1", "", "e1)", ""], strict=True)))
    assert head_of((0, 2), document) == head


def test_a_stated_head_counts_empty_nodes_and_skips_gaps(parsed):
    rows = [
        ("1", 0, "(e1--3(e2[1/2]--2)"),
        ("1.1", "_", ""),
        ("2", 1, ""),
        ("3", 1, "e1)"),
        ("4", 1, "(e2[2/2]--2)"),
    ]
    with pytest.warns(GapcorefWarning, match="discontinuous"):
        (document,) = parsed(conllu(*rows))
    assert document.heads == {(0, 2): 1, (0, 3): 3}


def test_a_head_outside_its_mention_is_warned_of(parsed):
    with pytest.warns(GapcorefWarning, match="the head of 1 mention"):
        assert parsed(conllu(("1", 0, "(e1--2)")))[0].heads is None


@pytest.mark.filterwarnings("error")
def test_udapi_reads_our_mentions_and_heads(tmp_path, caplog):
    words = (("the", "dog", "of", "Ann"), ("It", "bit", "her"))
    first = Document("nw/wsj/00/wsj_0001", words, (((0, 3), (4, 4)), ((3, 3), (6, 6))))
    write_documents(tmp_path / "out.conllu", [first, replace(first, part=1)])
    entities = in_udapi(tmp_path / "out.conllu").coref_entities
    found = [[(len(mention.words), mention.head.form) for mention in entity.mentions] for entity in entities]
    assert found == [[(4, "dog"), (1, "It")], [(1, "Ann"), (1, "her")]] * 2
    assert not caplog.records
    assert read(tmp_path / "out.conllu")[1].heads == {(0, 3): 1, (4, 4): 4, (3, 3): 3, (6, 6): 6}


@pytest.mark.parametrize(("given", "written"), [("nw/x/00/y-1", "nw_x_00_y-1"), ("s1/en", "s1/en")])
def test_a_slash_in_a_sentence_id_stays_only_before_a_language(parsed, tmp_path, given, written):
    write_documents(tmp_path / "out.conllu", parsed(f"# sent_id = {given}\n" + conllu(("1", 0, "(e1--1)"))))
    assert [tree.sent_id for tree in in_udapi(tmp_path / "out.conllu").trees] == [written]


def test_a_mention_over_two_sentences_is_warned_of(tmp_path):
    with pytest.warns(GapcorefWarning, match="1 mention.* Udapi"):
        write_documents(tmp_path / "out.conllu", [Document("d", (("a",), ("b",)), (((0, 1),),))])


def test_heads_from_real_trees_are_udapis(shared, tmp_path):
    write_documents(
        tmp_path / "out.conllu",
        [read(next(shared.rglob(f"GUM_{name}.conllu")))[0] for name in ("bio_byron", "news_iodine")],
    )
    mentions = in_udapi(tmp_path / "out.conllu").coref_mentions
    assert len(mentions) > 100
    assert [m for m in mentions if MoveHead().find_head(m)[0] is not m.head] == []
