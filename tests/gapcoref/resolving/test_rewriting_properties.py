"""What holds of any text, clusters and tags, however wrong the model is."""

import re
from dataclasses import replace
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import gapcoref
from e2e_coref.decoding import Decoded
from gapcoref.data_prep.tags import XPOS, Tags
from gapcoref.resolving.mentions import clusters_of
from gapcoref.resolving.passages import passage_of

SEEDED = settings(max_examples=100, deadline=None, derandomize=True, database=None)
WRAPPERS = [
    "{}",
    "{}",
    "*{}*",
    "**{}**",
    "_{}_",
    "[{}](http://a.b/it)",
    '<a title="it is">{}</a>',
    "<b>{}</b>",
]
BLOCKS = ["{}", "# {}", "- {}", "> {}", "1. {}", "<p>{}</p>", "| {} | x |\n|---|---|", "```\n{}\n```"]
NOUNS = [
    "Ann Li",
    "the dog",
    "R&amp;D",
    "C# users",
    "`a|b`",
    "`go()`",
    "a_b",
    "2. Bundesliga",
    "Li's 2*3 plan",
]
PRONOUNS = ["she", "it", "her", "they", "its", "It's", "They're", "I"]
OTHERS = "a the of and called is have who , . ? ( ) \" ' - 's n't own all 😀 é"
WORDS = [*NOUNS, *PRONOUNS, *OTHERS.split()]


def wrapped(words):
    return st.builds(str.format, st.sampled_from(WRAPPERS), st.sampled_from(words))


sentences = st.builds(
    "{} {} saw {} with {}.".format, *map(wrapped, [PRONOUNS + NOUNS, NOUNS, PRONOUNS, PRONOUNS])
)
pages = st.lists(st.builds(str.format, st.sampled_from(BLOCKS), sentences), min_size=1, max_size=3).map(
    "\n\n".join
)
jumbles = st.lists(wrapped(WORDS), max_size=25).map(" ".join)


def result_of(text, chance):
    """With every pronoun, and some other spans, in one of two clusters."""
    passage = passage_of([{"speaker": "Bo", "text": text}], 10_000)
    words = passage.tokenised.document.words
    starts = [at for at in range(len(words)) if words[at] not in PRONOUNS and chance.random() < 0.3]
    spans = {(at, min(len(words) - 1, at + chance.randrange(4))) for at in starts}
    spans |= {
        (at, at) for at, word in enumerate(words) if word.lower() in ("she", "it", "her", "they", "its")
    }
    homes = {span: chance.randrange(2) for span in sorted(spans)}
    clusters = tuple(filter(None, (tuple(span for span in homes if homes[span] == n) for n in range(2))))
    if chance.random() < 0.5:
        xpos = tuple(chance.choice([*XPOS, *["NN", "NNP"] * 30]) for _ in words)
        heads = {span: chance.randint(*span) for span in homes}
        passage = replace(passage, tags=Tags(("X",) * len(words), xpos, ("singular",) * len(words), heads))
    return gapcoref.Resolution(
        text, clusters_of(passage, Decoded(clusters, dict.fromkeys(homes, 1.0))), passage
    )


@SEEDED
@given(st.one_of(pages, jumbles), st.randoms(use_true_random=True))
def test_nothing_outside_the_edits_changes(text, chance):
    result = result_of(text, chance)
    edits = result.edits(phrases=True, speakers=True)
    assert all(a.end <= b.start for a, b in pairwise(edits))
    for edit in reversed(edits):
        assert text[edit.start : edit.end] == edit.text
        assert edit.replacement.strip()
        text = text[: edit.start] + edit.replacement + text[edit.end :]
    assert text == result.rewrite(phrases=True, speakers=True)


@SEEDED
@given(pages, st.randoms(use_true_random=True))
def test_markdown_and_html_keep_their_structure(text, chance):
    def structure(page):
        """Tags with their attributes, and code blocks. Inline code may be repeated as a name."""
        html = MarkdownIt().enable("table").render(page)
        return [part for part in re.findall(r"(?s)<pre>.*?</pre>|<[^<>]*>", html) if part[-5:] != "code>"]

    assert structure(result_of(text, chance).rewrite(phrases=True, speakers=True)) == structure(text)


@SEEDED
@given(st.one_of(pages, jumbles), st.randoms(use_true_random=True), st.integers(1, 20))
def test_chunks_hold_the_whole_text_once(text, chance, words):
    result = result_of(text, chance)
    chunks = result.chunks(words)
    assert "".join("".join(text[c.start : c.end] for c in chunks).split()) == "".join(text.split())
    assert [c.text for c in chunks] == [result.standalone(c.start, c.end) for c in chunks]
