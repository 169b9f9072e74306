import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.text.reading import read_text

TIMING = "00:00:01.000 --> 00:00:04.000"


def webvtt(*cues):
    return "WEBVTT\n\n" + "\n\n".join(f"{TIMING}\n{cue}" for cue in cues)


def said(text):
    document = read_text(text)[0].document
    return list(zip(document.speakers or [""] * len(document.words), document.words, strict=True))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "7\n", "intro/1 a\n", "NOTE not\nsaid\n\n", "STYLE\n::cue {}\n\n"]),
            st.sampled_from(["", " align:start line:90%"]),
            st.sampled_from(["{}", "<i>{}</i>", "<c.red>{}</c>", "<00:00:02.000>{}", "{{\\an8}}{}"]),
            st.sampled_from(["and she", "won\nit", "1984", "R&amp;D"]),
        ),
        min_size=1,
    ),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_the_speech_alone_is_read_as_one_sentence(cues, line_end):
    blocks = [f"{before}{TIMING}{settings}\n{tags.format(words)}" for before, settings, tags, words in cues]
    text = "\n\n".join(["\ufeffWEBVTT - a title\nKind: captions", *blocks]).replace("\n", line_end)
    [sentence] = read_text(text)[0].document.sentences
    assert list(sentence) == " ".join(cue[-1] for cue in cues).replace("amp;", "").split()


def test_a_cue_that_is_out_of_shape_loses_no_word():
    text = "1\n0:0:1,5 --> 0:0:4,0\nAnn won\n\nNOTE it\n2\n00:00:04,500 --> 00:00:06,000\nwell"
    assert [word for _, word in said(text)] == ["Ann", "won", "NOTE", "it", "well"]


def test_a_voice_lasts_to_the_end_of_its_cue():
    text = webvtt("<v.loud Li, Al>I</v>", "<v Li, Al>won", "Music", "<v Bo>No</v> <v Cy &amp; Di>Yes")
    assert said(text) == [("Li, Al", "I"), ("Li, Al", "won"), ("", "Music"), ("Bo", "No"), ("Cy & Di", "Yes")]
    assert [turn.speaker for turn in read_text(text)[1].turns] == ["Li, Al", "Bo", "Cy & Di"]


@pytest.mark.parametrize(
    ("cues", "speakers"),
    [
        (["al li: Hi", "Note: Ho", "and"], ["al li"] * 4 + ["Note"] * 4),
        (["AL: Hi", "BO: Ho\n- No"], ["AL"] * 3 + ["BO"] * 3 + [""]),
        (["Look: here", "it", "is"], [""] * 5),
    ],
)
def test_labels_in_cues(cues, speakers):
    assert [speaker for speaker, _ in said(webvtt(*cues))] == speakers
