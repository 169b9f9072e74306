"""What holds of any text, clusters and tags, however wrong the model is."""

import re
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gapcoref.data_prep.core.tags import RELATIONS, XPOS
from gapcoref.resolving.passages import passage_of

SEEDED = settings(max_examples=100, deadline=None, derandomize=True, database=None)
ALL = {"phrases": True, "speakers": True, "threshold": 0}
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


def at_random(analysis, chance):
    """The analysis with POS tags, arcs and head words that no model would give."""
    xpos = tuple(chance.choice([*XPOS, *["NN", "NNP"] * 30]) for _ in analysis.tags.xpos)
    links = {replace(own, head=chance.randint(*own.span)): {} for own in analysis.mentions.values()}
    parents = tuple(chance.randrange(-1, len(xpos)) for _ in xpos)
    relations = tuple(chance.choice([*RELATIONS, *["nsubj", "conj"] * 9]) for _ in xpos)
    tags = replace(analysis.tags, xpos=xpos, parents=parents, relations=relations)
    return replace(analysis, tags=tags, links=links)


@pytest.fixture(scope="module")
def result_of(clustered):
    """Builds a result with every pronoun, and some other spans, in one of two clusters."""

    def build(text, chance):
        passage = passage_of([{"speaker": "Bo", "text": text}], 10_000)
        words = passage.tokenised.document.words
        starts = [at for at in range(len(words)) if words[at] not in PRONOUNS and chance.random() < 0.3]
        spans = {(at, min(len(words) - 1, at + chance.randrange(4))) for at in starts}
        spans |= {
            (at, at) for at, word in enumerate(words) if word.lower() in ("she", "it", "her", "they", "its")
        }
        homes = {span: chance.randrange(2) for span in sorted(spans)}
        clusters = [own for n in range(2) if (own := {span: 1.0 for span in homes if homes[span] == n})]
        if chance.random() < 0.5:
            return clustered(passage, clusters)
        return clustered(passage, clusters, retag=lambda analysis: at_random(analysis, chance))

    return build


@SEEDED
@given(st.one_of(pages, jumbles), st.randoms(use_true_random=True))
def test_nothing_outside_the_edits_changes(result_of, text, chance):
    result = result_of(text, chance)
    options = ALL | {"every": chance.random() < 0.5}
    edits = result.edits(**options)
    assert all(a.end <= b.start for a, b in pairwise(edits))
    for edit in reversed(edits):
        assert text[edit.start : edit.end] == edit.text
        assert edit.replacement.strip()
        text = text[: edit.start] + edit.replacement + text[edit.end :]
    assert text == result.rewrite(**options)


@SEEDED
@given(pages, st.randoms(use_true_random=True))
def test_markdown_and_html_keep_their_structure(result_of, text, chance):
    def structure(page):
        """Tags with their attributes, and code blocks. Inline code may be repeated as a name."""
        html = MarkdownIt().enable("table").render(page)
        return [part for part in re.findall(r"(?s)<pre>.*?</pre>|<[^<>]*>", html) if part[-5:] != "code>"]

    assert structure(result_of(text, chance).rewrite(every=True, **ALL)) == structure(text)


@SEEDED
@given(st.one_of(pages, jumbles), st.randoms(use_true_random=True), st.integers(1, 20))
def test_chunks_hold_the_whole_text_once(result_of, text, chance, words):
    result = result_of(text, chance)
    chunks = result.chunks(words)
    assert "".join("".join(text[c.start : c.end] for c in chunks).split()) == "".join(text.split())
    assert [c.text for c in chunks] == [result.standalone(c.start, c.end) for c in chunks]
    assert [c.text.strip() for c in chunks] == [
        own.strip() for own in result.standalone_many(text[c.start : c.end] for c in chunks)
    ]
