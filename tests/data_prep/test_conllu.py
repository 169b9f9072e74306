import pytest

from gapcoref.data_prep.formats.reading import read
from gapcoref.data_prep.formats.writing import write_documents
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError


def conllu(*lines):
    rows = (
        line if isinstance(line, str) else "\t".join([*line[:2], "lemma", *"_" * 6, line[2]])
        for line in lines
    )
    return "\n".join(rows) + "\n\n"


SAMPLE = conllu(
    "# newdoc id = GUM_vlog_dog",
    "# global.Entity = GRP",
    "# speaker = Ann Lee",
    ("1-2", "Zoë's", "_"),
    ("1", "Zoë", "Entity=(1(2)|Gloss=x"),
    ("2", "'s", "_"),
    ("3", "dog", "Bridge=2<1|Entity=1)|SpaceAfter=No"),
    ("3.1", "ran", "_"),
    ("4", "!", "_"),
    "",
    ("1", "#", "Entity=(1)"),
)


def test_words_spacing_speakers_and_clusters(parsed):
    (document,) = parsed(SAMPLE)
    assert document.sentences == (("Zoë", "'s", "dog", "!"), ("#",))
    assert document.space_after == (False, True, False, True, True)
    assert document.speakers == ("Ann Lee",) * 4 + ("",)
    assert document.clusters == (((0, 2), (4, 4)), ((0, 0),))
    assert (document.name, document.genre) == ("GUM_vlog_dog", "vlog")


@pytest.mark.parametrize(("old", "new"), [("\n", "\r\n"), ("\t", "   "), ("(1(2)", "(1|(2)"), ("\n", " \n")])
def test_ordinary_variations(parsed, old, new):
    assert parsed(SAMPLE.replace(old, new)) == parsed(SAMPLE)


@pytest.mark.parametrize(
    ("fields", "opening", "closing", "single"),
    [
        ("eid-etype-head", "(e1-person-2", "e1)", "(e1-person-1)"),
        ("entity-GRP-identity", "(person-1-Bo", "1)", "(person-1)"),
        (None, "(e1-person-2", "e1)", "(e1--1)"),
        (None, "(person-1", "person-1)", "(person-1)"),
    ],
)
def test_attributes_in_brackets(parsed, fields, opening, closing, single):
    rows = [(str(n), "w", f"Entity={cell}") for n, cell in enumerate([opening, closing, single], 1)]
    (document,) = parsed(conllu(f"# global.Entity = {fields}" if fields else "", *rows))
    assert document.clusters == (((0, 1), (2, 2)),)


def test_mentions_that_are_no_run_of_words_are_warned_of(parsed):
    text = conllu(
        ("1", "a", "Entity=(e1[1/2])"),
        ("2", "b", "_"),
        ("2.1", "_", "Entity=(e2)"),
        ("3", "c", "Entity=(e1[2/2])"),
    )
    with pytest.warns(GapcorefWarning) as caught:
        assert parsed(text)[0].clusters == (((0, 2),),)
    assert "1 discontinuous" in str(caught[0].message)
    assert "1 mention(s) on empty nodes" in str(caught[1].message)


@pytest.mark.parametrize(("piece", "lacking"), [("1/2", "last"), ("2/2", "first")])
def test_a_mention_that_lacks_a_piece_is_refused(parsed, piece, lacking):
    with pytest.raises(InputError, match=f"input, line 2: a mention of e1 lacks its {lacking} piece"):
        parsed(conllu(("1", "a", "_"), ("2", "b", f"Entity=(e1[{piece}])")))


def test_new_clusters_change_nothing_else(parsed, tmp_path):
    write_documents(tmp_path / "out.conllu", [parsed(SAMPLE)[0].with_clusters((((1, 1), (2, 3)),))])
    expected = (
        SAMPLE.replace("Entity=(1(2)|", "")
        .replace("\tEntity=(1)", "\t_")
        .replace("Bridge=2<1|Entity=1)", "Entity=(e1--1")
        .replace("GRP", "eid-etype-head-other")
        .replace("\t_\n3\t", "\tEntity=(e1--1)\n3\t")
        .replace("\t_\n\n1\t", "\tEntity=e1)\n\n1\t")
    )
    assert (tmp_path / "out.conllu").read_text() == expected


def test_unnamed_documents_keep_their_names_when_written(parsed, tmp_path):
    documents = parsed(conllu("# newdoc", ("1", "a", "_")) * 2)
    write_documents(tmp_path / "out.conllu", documents)
    assert [document.key for document in read(tmp_path / "out.conllu")] == ["input-1", "input-2"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Entity=1)|", "", r"line 5: the bracket '\(1' is never closed"),
        ("Entity=1)", "Entity=1", "line 7: Entity=1 is not brackets"),
        ("Entity=(1)", "(1)", "line 11: column 10 holds"),
        ("4\t!\tlemma", "4\t!", "line 9: a CoNLL-U line has 10 columns, and this has 9"),
        ("4\t!", "x\t!", "line 9: column 1 holds 'x'"),
    ],
)
def test_faults_are_named_with_their_line(parsed, old, new, message):
    with pytest.raises(InputError, match=message):
        parsed(SAMPLE.replace(old, new))
