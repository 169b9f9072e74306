"""Decoding's rules, against a ranker whose links are written into the text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from e2e_coref.linking.aliases import Aliases
from e2e_coref.linking.entities import Links
from e2e_coref.linking.linker import Linker
from e2e_coref.linking.rules import Rules
from e2e_coref.speakers.attribution import Attribution
from e2e_coref.speakers.speech import Speech
from gapcoref.data_prep.gap import TextSpan
from gapcoref.data_prep.layout.reading import read_text, read_turns


def entities(markup, *, aliases=(), **rules):
    """A digit for each [mention]. The ranker links one that begins with + to the one before it."""
    text, marked = "", []
    for plus, mention, plain in re.findall(r"\[(\+?)(.*?)\]|([^[]+)", markup):
        marked += [(plus, TextSpan(len(text), len(text + mention)))] if mention else []
        text += mention or plain
    tokenised, _ = read_text(text, "auto")
    linker = Linker(Attribution(Speech(tokenised.document), None), Rules(**rules), Aliases(aliases))
    spans = [tokenised.word_span(span) for _, span in marked]
    for (plus, _), span, before in zip(marked, spans, [None, *spans], strict=False):
        linker.add(span, Links(0.1, {before: 0.9}) if plus and before else Links(1, {}), 0.9)
    decoded = linker.decoded(0.5)
    assert all(0 <= value <= 1 for value in decoded.confidence.values())
    clusters = [cluster for cluster in decoded.clusters if set(cluster) & set(spans)]
    return "".join(str(n) for span in spans for n, cluster in enumerate(clusters) if span in cluster)


def seen(mentions):
    return " ".join(f"We saw [{mention}]." for mention in mentions.split("|"))


@pytest.mark.parametrize(
    ("markup", "expected", "rule"),
    [
        ('"[I] want soup," said [Karl]. "[+I] want salad," said [Mona].', "0011", "quotations"),
        ('[Rita] rose and said, "[I] can."', "00", "quotations"),
        ('"[I] can," said [Rita], "and [I] will."', "000", "quotations"),
        ('"[I] know," said [the guide]. [+I] doubted it, but [I] went.', "0011", "persons"),
        ('[I] like "[+I] Will Survive" a lot.', "01", "persons"),
        ("[I] came. It rained. [I] left.", "00", "narrator"),
        ("[I] liked [+your] talk.", "01", "persons"),
        ("[Sam] came. [+She] saw [+him].", "001", "genders"),
        ("[Ada]: [I] have it.\n[Bill]: [+I] do not.", "0011", "turns"),
        ("[Ada]: Did [I] win?\n[Bill]: [You] did.", "0010", "addressees"),
        ("[The World Health Organization (WHO)] met. Then [WHO] spoke.", "00", "names"),
    ],
)
def test_a_rule_corrects_the_ranker(markup, expected, rule):
    assert entities(markup) == expected
    assert entities(markup, **{rule: False}) != expected


@pytest.mark.parametrize(
    ("mentions", "expected"),
    [
        ("Emma Woodhouse|+Emma|+Miss Woodhouse|+she", "0000"),
        ("Mr. Weston|+Mrs. Weston|+Mr. Weston|+Mrs. Weston", "0101"),
        ("Emma Woodhouse|+she|+Mr. Woodhouse", "001"),
        ("Miss Bates|+Mrs. Bates", "01"),
        ("Emma|+Harriet|+Emma and Harriet", "012"),
        ("Knightley|+John Knightley|+George Knightley", "001"),
        ("Mrs. Weston|+he", "01"),
        ("Bank of New York|+BNY", "00"),
    ],
)
def test_names_that_come_often_overrule_the_ranker(mentions, expected):
    assert entities(seen(mentions) + re.sub(r"[][+]", "", f" {seen(mentions)}") * 5) == expected


def test_between_rare_names_the_ranker_decides():
    assert entities(seen("Mary Evans|+George Eliot")) == "00"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (seen("Ann Li|Ann|+she|Miss Li|Mrs. Li"), "00001"),
        (seen("Ann Li|Ann Wu|Ann|+she"), "0122"),
        (seen("London Bridge|London|+it"), "011"),
        (seen("Mr. Jo Li|Mr. Li"), "00"),
        ("[Mr. Jo Li] met [Mr. Li].", "01"),
        (seen("Mr. Jo Li" + "|Mr. Li" * 5), "011111"),
        (seen("Mr. Jo Li|Jo Li|Mrs. Jo Li"), "001"),
        (seen("Mr. Jo Li|Jo Li|+she"), "011"),
        (seen("Ann Li|Miss Li of York" + "|Miss Li" * 5), "0100000"),
        (seen("Mr. Jo Li|Jo Li|Jo Li" + "|Mr. Li" * 5), "00000000"),
    ],
)
def test_a_part_of_one_persons_name_joins_it_in_the_end(markup, expected):
    assert entities(markup) == expected


@pytest.mark.parametrize(
    ("mentions", "expected"),
    [
        ("Lizzy|Miss Bennet|Lizzy's|poor LIZZY", "0000"),
        ("Lizzy|+Jane", "01"),
        ("Miss Bennet|Lizzy Smith|Lizzy's aunt", "012"),
        ("the Firm|Acme|the firm", "000"),
        ("Will|Jane|a will", "001"),
        ("Ms. Jane|Will", "00"),
        ("Ms. Jane|Mr. Jane|Will", "012"),
    ],
)
def test_aliases(mentions, expected):
    aliases = (("Lizzy", "Miss Bennet"), ("Jane", "Will"), ("Acme", "the firm"))
    assert entities(seen(mentions), aliases=aliases) == expected


def test_a_weekday_is_no_part_of_an_alias():
    markup = "[Lizzy] sat. So on Monday [Miss Bennet] left, and on Friday [Lizzy] came."
    assert entities(markup, aliases=(("Lizzy", "Miss Bennet"),)) == "000"


def of_turns(turns, aliases=()):
    """A digit for each I and you."""
    document = read_turns(*zip(*turns, strict=True))[0].document
    linker = Linker(Attribution(Speech(document), None), Rules(), Aliases(aliases))
    spans = [(at, at) for at, word in enumerate(document.words) if word in ("I", "you")]
    for span in spans:
        linker.add(span, Links(1, {}), 0.9)
    clusters = linker.decoded(0.5).clusters
    return "".join(str(n) for span in spans for n, cluster in enumerate(clusters) if span in cluster)


def test_a_system_prompt_and_a_tool_are_no_party_to_a_chat():
    turns = [("system", "Now you help."), ("user", "I ask you."), ("tool", "7"), ("assistant", "I tell you.")]
    assert of_turns(turns) == "01001"


def test_aliases_join_the_labels_of_turns():
    turns = [("Bob", "I ask you."), ("Ann", "I tell you."), ("Robert", "I see.")]
    assert of_turns(turns, (("Bob", "Robert"),)) == "01100"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["[I]", "[+I]", "[+you]", "[+he]", "[+she]", "[+Ann]", "[+Mr. Li]", "said"]),
        max_size=9,
    )
)
def test_one_voices_i_is_one_entity_and_never_its_you(parts):
    mentions = [part.strip("[+]") for part in parts if part != "said"]
    found = entities("So, " + " , ".join(parts) + ".")
    of = {
        word: {n for own, n in zip(mentions, found, strict=True) if own == word}
        for word in ("I", "you", "he")
    }
    assert len(of["I"]) <= 1
    assert not of["I"] & (of["you"] | of["he"])
