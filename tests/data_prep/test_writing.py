import time
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapAnswer, GapExample, TextSpan
from gapcoref.data_prep.formats.reading import read
from gapcoref.data_prep.formats.writing import check_output, write_answers, write_documents, write_examples
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError

SUFFIXES = [".conll", ".conllu", ".jsonl"]
WORDS = st.sampled_from(
    ["Zoë", "#", "(", ")", "(1)", "-", "_", "*", "|", "0", "New York", "a\u2028b", "=", "{"]
)
PLAIN = Document("d", (tuple("abcde"),))
ALIGNED = """\
#begin document (bc/x/00/x_0000); part 001
bc/x/00/x_0000   1   0   -LRB-   -LRB-   (TOP(S*   -   -   -   Al   (PERSON)   (ARG0*)   {}
bc/x/00/x_0000   1   1      /.       .       *))   -   -   -   Al          *         *   {}

#end document
"""


@st.composite
def documents(draw):
    sentences = draw(st.lists(st.lists(WORDS, min_size=1, max_size=4).map(tuple), min_size=1, max_size=3))
    sentences = (("w",), *sentences)
    length = sum(map(len, sentences))
    span = st.tuples(*[st.integers(0, length - 1)] * 2).map(sorted).map(tuple)
    cluster = st.lists(span, min_size=1, max_size=3).map(sorted).map(tuple)
    speaker = st.sampled_from(["", "Ann Lee", "a|b=100%", "Speaker#1"])
    speakers = tuple(draw(st.lists(speaker, min_size=length, max_size=length)))
    return Document(
        name=draw(st.sampled_from(["d", "d_0", "d_1", "my (old) notes", "#1", "xx/a/00/a_0001"])),
        part=draw(st.integers(0, 1)),
        sentences=sentences,
        clusters=tuple(sorted(draw(st.lists(cluster, max_size=3)))),
        speakers=speakers if any(speakers) else None,
    )


@pytest.mark.filterwarnings("ignore:.*run over a sentence")
@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(
    derandomize=True,
    max_examples=80,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(document=documents())
def test_documents_round_trip_unless_mentions_of_one_cluster_cross(tmp_path, suffix, document):
    path = tmp_path / f"out{suffix}"
    slack = suffix == ".conll"
    cross = any(
        a < c < b + slack and b < d for spans in document.clusters for a, b in spans for c, d in spans
    )
    if cross and suffix != ".jsonl":
        with pytest.raises(InputError, match="of one cluster cross"):
            write_documents(path, [document])
    else:
        write_documents(path, [document])
        (copy,) = read(path)
        assert copy.with_clusters(tuple(sorted(copy.clusters))) == document


@pytest.mark.parametrize("suffix", [".conllu", ".jsonl"])
def test_genre_and_spacing_round_trip(tmp_path, suffix):
    document = replace(PLAIN, genre="law", space_after=(True, False, True, True, False))
    write_documents(tmp_path / f"out{suffix}", [document])
    assert read(tmp_path / f"out{suffix}") == [document]


def test_a_long_document_with_no_words_is_written_in_linear_time(tmp_path):
    document, start = Document("d", (("",) * 20,) * 1000, (((0, 1), (19_999, 19_999)),)), time.process_time()
    write_documents(tmp_path / "out.conllu", [document])
    assert time.process_time() - start < 5
    assert read(tmp_path / "out.conllu")[0].clusters == document.clusters


def test_conll_keeps_its_columns_alignment_and_escapes(parsed, tmp_path):
    (document,) = parsed(ALIGNED.format("(5)", "-"))
    write_documents(tmp_path / "out.v4_auto_conll", [document.with_clusters((((1, 1),),))])
    assert (tmp_path / "out.v4_auto_conll").read_text() == ALIGNED.format("-", "(1)")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_source_that_no_longer_fits_is_set_aside(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_documents(path, [PLAIN])
    changed = replace(read(path)[0], name="e", sentences=(("x", "y"),), clusters=(((0, 1),),))
    write_documents(path, [changed])
    assert read(path) == [changed]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([replace(PLAIN, sentences=(("a", "b\tc"),))], r"cannot hold .*'b\\tc'"),
        ([replace(PLAIN, sentences=(("a", "b\nc"),))], r"cannot hold .*'b\\nc'"),
        ([replace(PLAIN, sentences=(("\ud800",),))], "lone surrogate"),
        ([PLAIN.with_clusters((((0, 5),),))], r"no mention at \(0, 5\)"),
        ([replace(PLAIN, speakers=("a",))], "5 words, but 1 speakers"),
        ([PLAIN, PLAIN], "two documents are named 'd'"),
    ],
)
@pytest.mark.parametrize("suffix", [".conll", ".conllu"])
def test_a_refusal_leaves_the_old_file_alone(saved, tmp_path, suffix, documents, message):
    path = saved("old", f"out{suffix}")
    with pytest.raises(InputError, match=message):
        write_documents(path, documents)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_answers(tmp_path):
    answers = [GapAnswer.from_probabilities("t-1", (0.1, 0.7, 0.2)), GapAnswer("=1+1", (False, False))]
    write_answers(tmp_path / "out.tsv", answers)
    write_answers(tmp_path / "out.csv", answers)
    assert (tmp_path / "out.tsv").read_text() == "t-1\tFALSE\tTRUE\n'=1+1\tFALSE\tFALSE\n"
    assert (tmp_path / "out.csv").read_text() == "ID,A,B,NEITHER\nt-1,0.1,0.7,0.2\n'=1+1,0.0,0.0,1.0\n"
    assert [answer.id for answer in read(tmp_path / "out.csv")] == ["t-1", "=1+1"]
    with pytest.warns(GapcorefWarning, match="TRUE for both"):
        write_answers(tmp_path / "out.csv", [GapAnswer("t", (True, True))])


@pytest.mark.parametrize("suffix", [".tsv", ".csv"])
@pytest.mark.parametrize("labels", [None, (True, False)])
@pytest.mark.parametrize("text", ["=Jo Al he", '"Jo Al he', '"Jo Al he"', " Jo,Al\the\nran ", "\nJo Al he"])
def test_examples_round_trip_and_stay_text(tmp_path, suffix, labels, text):
    example = GapExample("t", text, TextSpan(7, 9), TextSpan(1, 3), TextSpan(4, 6), labels, {"note": "@x"})
    write_examples(tmp_path / f"out{suffix}", [example])
    (copy,) = read(tmp_path / f"out{suffix}")
    assert (copy, copy.columns["note"]) == (example, "@x")
    assert not any(start in (tmp_path / f"out{suffix}").read_text() for start in ("\t=", ",=", "\t@", ",@"))


def test_check_output(saved, tmp_path):
    check_output(tmp_path / "new/out.CONLL", "documents")
    assert not (tmp_path / "new").exists()
    for path, kind, message in [
        (tmp_path / "out.tsv", "documents", r"\.conll, \.conllu or \.jsonl"),
        (tmp_path / "out.conll", "answers", "Kaggle"),
        (tmp_path, "examples", "this is a folder"),
        (saved("") / "out.tsv", "answers", "cannot write here"),
    ]:
        with pytest.raises(InputError, match=message):
            check_output(path, kind)
