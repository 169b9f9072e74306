import contextlib
import gzip

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.formats.reading import read, read_answers, read_documents, read_examples
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError

CONLL = "#begin document (a); part 000\na 0 0 Bo (1\na 0 1 Li 1)|(2)\n\na 0 0 He (1)\n#end document\n"
ANSWERS = "t-1\tTRUE\tFALSE\n"
SAMPLES = [
    CONLL,
    CONLL.replace(" ", "\t").partition("\n")[2],
    "# newdoc id = a\n# global.Entity = eid-x\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\ta\t_\t_\t_\t_\t_\t_\t_\tEntity=(e1-x\n2\tb\t_\t_\t_\t_\t_\t_\t_\tEntity=e1)|SpaceAfter=No\n",
    '{"doc_key": "a", "sentences": [["a", "b"]], "speakers": [["x", "y"]], "clusters": [[[0, 1]]]}\n',
    '{"id": "a", "text": "Bo", "clusters": [{"mentions": [{"start": 0, "end": 2, "text": "Bo"}]}]}\n',
    'ID,Text,Pronoun,Pronoun-offset,A,B,A-coref,B-coref\nt,"Bo, Al, he",he,8,Bo,Al,1,0\n',
    "ID\tA\tB\tNEITHER\nt\t0.5\t0.25\t0.25\n",
    ANSWERS,
    '{"cased_words": ["a", "b"], "sent_id": [0, 1], "speaker": ["x", "y"], "span_clusters": [[[0, 2]]]}',
    '{"sentences": [["a"], [" "], ["b"]], "mention_clusters": [[[0, 0, 1], [2, 0, 1]]]}',
    '{"sentences": [["[CLS]", "a", "##b"]], "subtoken_map": [0, 0, 0], "predicted_clusters": [[[1, 2]]]}',
    '{"tokens": ["a", "b"], "clusters_token_offsets": [[[0, 1]]], "clusters_token_text": [["a b"]]}',
    "# global.Entity = eid-etype-head\n1\ta\t_\t_\t_\t_\t2\t_\t_\tEntity=(e1[1/2]--2)\n"
    "2\tb\t_\t_\t_\t_\t0\t_\t_\tEntity=(e1[2/2]--2)\n",
]
PIECES = [*'\t\n\r ,;"()|#-_*=[]{}019²٣\0\ufeff\xa0é', "null", "1e999", "9" * 5000, "#end document", "[1/2]"]
EDITS = st.lists(
    st.tuples(st.integers(0, 200), st.integers(0, 12), st.sampled_from(["", *PIECES])), max_size=4
)
FUZZ = settings(
    derandomize=True,
    max_examples=80,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.mark.filterwarnings("ignore::gapcoref.GapcorefWarning")
@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
@FUZZ
@given(edits=EDITS, tail=st.just(b"") | st.binary(max_size=3))
def test_damaged_files_give_a_sound_result_or_our_error(parsed, sample, edits, tail):
    for place, length, piece in edits:
        place %= len(sample) + 1
        sample = sample[:place] + piece + sample[place + length :]
    with contextlib.suppress(InputError):
        items = parsed(sample.encode() + tail)
        assert len({type(item) for item in items}) == 1
        for document in (item for item in items if isinstance(item, Document)):
            assert all(0 <= start <= end < len(document.words) for c in document.clusters for start, end in c)


@pytest.mark.parametrize("text", ["", " \r\n", "[]", "ID,A,B,NEITHER\n"])
def test_an_empty_file_is_an_error(saved, text):
    with pytest.raises(InputError, match="empty"):
        read(saved(text))


@pytest.mark.parametrize(
    "text", ["Mary said she would come.\nShe did (twice)\n", "Hello\n", "<p>A B text</p>"]
)
def test_prose_is_not_taken_for_data(parsed, text):
    with pytest.raises(InputError, match="this is not CoNLL, CoNLL-U"):
        parsed(text)


def test_typed_readers_say_what_the_file_is(saved):
    with pytest.raises(InputError, match="holds GAP answers, but documents with clusters are needed"):
        read_documents(saved(ANSWERS, "named.conll"))
    for reader in (read_examples, read_answers):
        with pytest.raises(InputError, match="holds documents with clusters, but GAP"):
            reader(saved(CONLL))


def test_a_folder_is_read_in_order_without_its_clutter(saved, tmp_path):
    saved(gzip.compress(CONLL.replace("(a)", "(b)").encode()), "sub/b.txt.gz")
    saved(CONLL, "a.v4_gold_conll")
    saved(CONLL, ".git/a")
    saved("About these files.", "README")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    with pytest.warns(GapcorefWarning, match="no known format: README$"):
        assert [document.key for document in read(tmp_path)] == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(CONLL, "'a' occurs also in .*a.conll"), (ANSWERS, "holds GAP answers, but"), ("Oops", "is not CoNLL")],
)
def test_a_wrong_file_in_a_folder_is_named(saved, tmp_path, content, message):
    saved(CONLL, "a.conll")
    saved(content, "b.conll")
    with pytest.raises(InputError, match=f"b.conll.*{message}"):
        read(tmp_path)
