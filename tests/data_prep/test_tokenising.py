import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.tokenising import MAX_SENTENCE_WORDS, tokenise


def shown(text):
    return " | ".join(" ".join(sentence) for sentence in tokenise(text).document.sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. and Mrs. Smith left. They’d won.", "Mr. and Mrs. Smith left . | They ’d won ."),
        ("I can't. Itʼs J. K. Li's.", "I ca n't . | It ʼs J. K. Li 's ."),
        ("“Go!” she said. So did I. He went.", "“ Go ! ” she said . | So did I . | He went ."),
        (
            "She left.--He stayed--Tom too.”--But why?",
            "She left . -- | He stayed -- Tom too . ” -- | But why ?",
        ),
        ("See https://a.org/it?x=1, or a@b.org.", "See https://a.org/it?x=1 , or a@b.org ."),
        ("\ufeffMa\xadry \u200ewon\x00 3.5 Jose\u0301 👩‍👩‍👧🇬🇧", "Ma\xadry won 3.5 Jose\u0301 👩‍👩‍👧 🇬🇧"),
        ("\x1b[32mAnn\x1b[0m won", "Ann won"),
        ("Ask Li & Co. They know... Or not?! Yes.", "Ask Li & Co. They know ... Or not ? ! | Yes ."),
        ('(He left.) "Why?" In 1990. Then', '( He left . ) | " Why ? " | In 1990 . | Then'),
        ("On the 3. , he came. 4 went.", "On the 3 . , he came . | 4 went ."),
        ("Title " + "=" * 60, "Title " + "=" * 60),
    ],
)
def test_words_and_sentences(text, expected):
    assert shown(text) == expected


def test_text_without_punctuation_is_cut():
    lengths = [len(sentence) for sentence in tokenise("word " * 400).document.sentences]
    assert lengths == [MAX_SENTENCE_WORDS, MAX_SENTENCE_WORDS, 100]


@pytest.mark.parametrize("shift", range(9))
def test_a_long_text_is_split_as_its_sentences_are(shift):
    first, *rest = tokenise("So " * shift + "Go. " + 'He said, "Ask Mr. Li." ' * 500).document.sentences
    assert (len(first), rest) == (shift + 2, [("He", "said", ",", '"', "Ask", "Mr.", "Li", ".", '"')] * 500)


def test_splitting_imports_only_punkt_and_leaves_nltk_whole_for_the_user():
    script = """
import sys
from gapcoref.data_prep.text.tokenising import tokenise
assert len(tokenise("She left. He stayed.").document.sentences) == 2
assert not {"nltk", "scipy"} & set(sys.modules)
import nltk
assert nltk.tokenize.wordpunct_tokenize("a, b") == ["a", ",", "b"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_spans_map_both_ways():
    text = tokenise("Mary  Smith won")
    assert text.word_span(TextSpan(2, 8)) == (0, 1)
    assert text.word_span(TextSpan(4, 6)) is None
    assert text.text_span((0, 1)) == (0, 11)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(alphabet="aI.Mr’'\"!- é😀", max_size=40), st.sampled_from(["  ", "\r\n", "\n\n\t", "\xa0"]))
def test_offsets_are_right_and_layout_changes_nothing(text, space):
    tokenised = tokenise(text)
    assert tuple(text[start:end] for start, end in tokenised.offsets) == tokenised.document.words
    assert "".join(tokenised.document.words) == text.replace(" ", "")
    assert tokenise(text.replace(" ", space)).document == tokenised.document
