import contextlib
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.brat import linked, parse_standoff
from gapcoref.data_prep.formats.raw_text import TextClusters, as_documents, as_text
from gapcoref.data_prep.formats.reading import read, read_documents
from gapcoref.data_prep.formats.writing import write_documents
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError

TEXT = "Zoë came.\nShe met the old\nman. He left."
MENTIONS = "T1\tPER 0 3\tZoë\nT2\tPER 10 13\tShe\nT3\tPER 18 25;26 29\tthe old man\nT4\tPER 31 33\tHe\n"
LINKS = "R1\tCoreference Arg1:T2 Arg2:T1\t\nR2\tCoreference Arg1:T4 Arg2:T3\n"
CLUSTERS = (((0, 3), (10, 13)), ((18, 29), (31, 33)))
SEEDED = settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def project(saved):
    def save(annotation, text=TEXT):
        saved(text, "project/a.txt")
        return saved(annotation, "project/a.ann").parent

    return save


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("annotation", "text"),
    [
        (MENTIONS + LINKS, TEXT),
        (LINKS + "#1\tAnnotatorNotes T1\tsure\nA1\tNew T1\n\n" + MENTIONS, TEXT),
        (MENTIONS + "*\tAlias T1 T2\nE1\tAct:T3\nR1\tcoref Anaphor:T4 Antecedent:E1\n", TEXT),
        ("\ufeff" + (MENTIONS + LINKS).replace("\n", "\r\n"), "\ufeff" + TEXT.replace("\n", "\r\n")),
        ((MENTIONS + LINKS).replace("\t", "    "), TEXT),
        (MENTIONS + MENTIONS.replace("T", "T1").replace("PER", "Zoe-1", 2).replace("PER", "man-2"), TEXT),
    ],
    ids=["plain", "remarks", "other links", "saved again on Windows", "spaces", "LitBank's labels"],
)
def test_clusters_are_the_connected_mentions(project, annotation, text):
    folder = project(annotation, text)
    assert read(folder) == read(folder / "a.ann") == [TextClusters("a", TEXT, CLUSTERS)]


@pytest.mark.parametrize(
    ("links", "message"),
    [
        (LINKS.replace("Coreference", "Link"), "the only relation, Link, is read as coreference"),
        (LINKS + "R3\tBridging_anaphora Arg1:T1 Arg2:T3\n", "passed over 1 link .*Bridging"),
    ],
)
def test_other_relations_are_warned_of(project, links, message):
    with pytest.warns(GapcorefWarning, match=message):
        assert read(project(MENTIONS + links))[0].clusters == CLUSTERS


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (
            MENTIONS.replace("10 13", "11 14"),
            "a.ann, line 2: the mention at 11 14 is 'She', but the text there",
        ),
        (MENTIONS + "T5\tPER 90 95\n", "line 5: the mention at 90 95"),
        (MENTIONS + LINKS.replace("T4", "T9"), "line 6: this links T9"),
        (MENTIONS + "T1\tPER 0 3\tZoë", "line 5: two mentions have the id T1"),
        (MENTIONS + "T5\tPER 3\tx", "line 5: expected a mention"),
        (
            MENTIONS + "R1\tOwns Arg1:T1 Arg2:T3\nR2\tLikes Arg1:T1 Arg2:T3",
            "which of the relations Owns, Likes",
        ),
        ("MENTION\tT1\t0\t0\t0\t0\tZoë\tPER\tPROP\n", "LitBank's TSV"),
    ],
)
def test_faults_are_named(project, annotation, message):
    with pytest.raises(InputError, match=message):
        read(project(annotation))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("annotation", ["A.ANN", "A.ann"])
def test_suffixes_may_be_in_capitals(saved, annotation):
    saved(TEXT, "project/A.TXT")
    path = saved(MENTIONS + LINKS, f"project/{annotation}")
    assert read(path) == [TextClusters("A", TEXT, CLUSTERS)]
    assert read(path.parent) == read(path)


def test_an_annotation_needs_its_text(saved):
    with pytest.raises(InputError, match="beside its text"):
        read(saved(MENTIONS, "a.ann"))


def test_a_text_that_lost_its_annotation_is_warned_of(project, saved):
    saved("Bo left.", "project/b.txt")
    with pytest.warns(GapcorefWarning, match="passed over .*b.txt"):
        assert len(read(project(MENTIONS))) == 1


def test_a_corpus_beside_its_brat_files_is_still_read(project, saved):
    saved("#begin document (c)\nBo (1)\n#end document\n", "project/c.conll")
    with pytest.warns(GapcorefWarning, match="passed over .*a.ann"):
        assert [document.key for document in read(project(MENTIONS))] == ["c"]


def test_a_project_has_the_size_limit(project, monkeypatch):
    monkeypatch.setattr("gapcoref.data_prep.utilities.text_files.SIZE_LIMIT", len(MENTIONS) + 10)
    for path in (project(MENTIONS), project(MENTIONS) / "a.ann"):
        with pytest.raises(InputError, match="size limit"):
            read(path)


@pytest.mark.filterwarnings("ignore::gapcoref.GapcorefWarning")
@SEEDED
@given(place=st.integers(0, 150), length=st.integers(0, 6), piece=st.text("\t\n ;:*TR019-", max_size=3))
def test_a_damaged_file_gives_a_sound_result_or_our_error(project, place, length, piece):
    whole = MENTIONS + LINKS
    with contextlib.suppress(InputError):
        (document,) = read_documents(project(whole[:place] + piece + whole[place + length :]))
        assert all(0 <= a <= b < len(document.words) for cluster in document.clusters for a, b in cluster)


@st.composite
def texts_with_clusters(draw):
    pieces = st.sampled_from(
        ["Zoë", "🙂", "it's", "No.", "U.S.", " ", "  ", "\n", "\r\n", "\t", "\u2028", "(", "T1"]
    )
    text = "A" + "".join(draw(st.lists(pieces, max_size=12)))
    seen = st.sampled_from([at for at, character in enumerate(text) if not character.isspace()])
    spans = draw(
        st.sets(st.tuples(seen, seen).map(lambda ends: TextSpan(min(ends), max(ends) + 1)), max_size=6)
    )
    owners = {span: draw(st.integers(0, 2)) for span in sorted(spans)}
    clusters = sorted(tuple(span for span in owners if owners[span] == n) for n in set(owners.values()))
    return TextClusters(draw(st.sampled_from(["a", "my notes", "nw/x/a.b", "Zoë"])), text, tuple(clusters))


@pytest.mark.filterwarnings("ignore:a word was parted")
@SEEDED
@given(record=texts_with_clusters())
def test_text_and_offsets_round_trip_through_words_and_brat(record):
    (document,) = as_documents([record])
    assert as_text(document) == record
    with tempfile.TemporaryDirectory() as folder:
        write_documents(Path(folder, "out.brat"), [document])
        assert read(Path(folder, "out.brat")) == [record]


def test_no_mention_is_moved_to_fit_our_words_or_sentences():
    record = TextClusters("a", "See Yahoo! Japan. USbased.", ((TextSpan(4, 16), TextSpan(18, 20)),))
    with pytest.warns(GapcorefWarning, match="parted at the edge of 1 mention: 'US' in a"):
        (document,) = as_documents([record])
    assert document.sentences == (("See", "Yahoo", "!", "Japan", "."), ("US", "based", "."))
    assert document.clusters == (((1, 3), (5, 5)),)


def test_words_are_written_a_sentence_a_line_and_stay_in_the_folder(tmp_path):
    document = Document("../.up", (("Bo", "left", "."), ("He", "ran")), (((0, 0), (3, 3)),))
    write_documents(tmp_path / "out.brat", [document])
    assert sorted(file.name for file in (tmp_path / "out.brat").iterdir()) == [
        "_up.ann",
        "_up.txt",
        "annotation.conf",
    ]
    assert read(tmp_path / "out.brat") == [TextClusters("_up", "Bo left.\nHe ran\n", (((0, 2), (9, 11)),))]


def test_a_mention_in_two_clusters_does_not_join_them(tmp_path):
    document = Document("a", (("Bo", "he", "it"),), (((0, 0), (1, 1)), ((0, 0), (2, 2))))
    write_documents(tmp_path / "a.ann", [document])
    assert read_documents(tmp_path / "a.ann")[0].clusters == document.clusters


def test_corrections_and_texts_are_never_replaced(saved, tmp_path):
    document = Document("a", (("Bo",),), (((0, 0),),))
    for kept, out, message in [
        ("old.brat/a.ann", "old.brat", "corrections"),
        ("b.txt", "b.ann", "another text"),
    ]:
        path = saved("mine", kept)
        with pytest.raises(InputError, match=message):
            write_documents(tmp_path / out, [document])
        assert path.read_text() == "mine"


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([Document("a", (("Bo",),)), Document("A", (("Al",),))], "would share the file"),
        ([Document("a", (("_", "_"),))], "has no words"),
        ([Document("a", (("a\0b",),))], "NUL"),
    ],
)
def test_what_brat_would_change_is_refused(tmp_path, documents, message):
    with pytest.raises(InputError, match=message):
        write_documents(tmp_path / "out.brat", documents)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("other", ["Citizen-Resident", "President_of", "Same_employer", "Identifier"])
@pytest.mark.parametrize("kind", ["Coreference", "IDENT", "sameAs", "Co-ref"])
def test_a_relation_is_coreference_by_its_whole_name(kind, other):
    mentions = "T1\tM 0 1\ta\nT2\tM 2 3\tb\nT3\tM 4 5\tc\n"
    links = f"R1\t{kind} Arg1:T1 Arg2:T2\nR2\t{other} Arg1:T2 Arg2:T3\n"
    with pytest.warns(GapcorefWarning, match=other):
        [record] = linked([parse_standoff("a", "a b c", mentions + links, "a")], "a")
    assert record.clusters == (((0, 1), (2, 3)), ((4, 5),))
