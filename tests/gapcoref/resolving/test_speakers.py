import json
import re
from pathlib import Path

import pytest

import gapcoref
from e2e_coref.mentions.aliases import Aliases
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.draft import Request


def speakers(result):
    return [(quote.text, quote.speaker and quote.speaker.main.text) for quote in result.quotes]


def test_a_quote_has_its_speakers_cluster(resolver):
    result = resolver.resolve('"It is late," said Karl. He rose. Mona said, "Goodbye."')
    assert speakers(result) == [('"It is late,"', "Karl"), ('"Goodbye."', "Mona")]
    first, second = result.to_json()["quotes"]
    assert result.clusters[first["cluster"]] is result.quotes[0].speaker
    assert (second["speaker"]["text"], second["cluster"]) == ("Mona", None)
    assert result.text[second["start"] : second["end"]] == '"Goodbye."'


def test_turns_without_said_alternate(resolver):
    turns = [
        '"Where were you?" asked Tom.',
        '"I was at home," said Ann.',
        '"I called twice."',
        '"I was asleep."',
    ]
    result = resolver.resolve("\n\n".join(turns))
    assert [name for _, name in speakers(result)] == ["Tom", "Ann", "Tom", "Ann"]
    assert [[mention.text for mention in cluster] for cluster in result.clusters] == [
        ["you", "I", "Ann", "I"],
        ["Tom", "I"],
    ]


def test_a_later_tag_settles_the_turns_before_it(resolver):
    turns = [
        "Holmes looked at Watson.",
        '"It is cold."',
        '"Very cold."',
        '"Shall we go out?"',
        '"No," said {}.',
    ]
    for last, other in (("Holmes", "Watson"), ("Watson", "Holmes")):
        result = resolver.resolve("\n\n".join(turns).format(last))
        assert [name for _, name in speakers(result)][1:] == [last, other, last]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Practice beats talent every time." - Vera Lund', ["Vera Lund"]),
        ('Statement by Imani Cole:\n\n"The road will reopen on Friday."', ["Imani Cole"]),
        ('"Happy birthday!" shouted Nils and Freya.', ["Nils and Freya"]),
        ('"No," said Tom, and Ann left.', ["Tom"]),
        ('The ministry said: "No decision has been taken."', ["The ministry"]),
        ("—Where were you? asked Tom.\n\n—At home, said Ann.\n\n—I called twice.", ["Tom", "Ann", "Tom"]),
    ],
)
def test_who_speaks(resolver, text, expected):
    assert [name for _, name in speakers(resolver.resolve(text))] == expected


def test_a_bystander_is_neither_the_speaker_nor_the_i(resolver):
    result = resolver.resolve('"I am afraid not," came the answer, and Dominic hung up.')
    assert (result.quotes[0].speaker, result.clusters) == (None, ())


def test_nobody_says_a_quoted_word(resolver):
    assert speakers(resolver.resolve('Ann read the so-called "final" report.')) == [('"final"', None)]


def test_given_mentions_are_the_only_speakers(resolver):
    record = {"text": '"I won," said Karl.', "mentions": [[1, 2], [14, 18]]}
    result = resolver.resolve(record, mentions="given")
    assert result.quotes[0].speaker is result.clusters[0]
    assert [mention.text for mention in result.clusters[0]] == ["I", "Karl"]
    assert speakers(resolver.resolve(record | {"mentions": []}, mentions="given")) == [('"I won,"', None)]


@pytest.mark.parametrize(
    ("mentions", "expected"),
    [
        ("Lizzy|Miss Bennet|Lizzy's hat|poor LIZZY", ["Lizzy", "Miss Bennet", "Lizzy", "poor LIZZY"]),
        ("Miss Bennet|Lizzy Smith", ["Miss Bennet"]),
        ("the Firm|Acme|the firm", ["the Firm", "Acme", "the firm"]),
        ("Will|Jane|a will", ["Will", "Jane"]),
        ("Ms. Jane|Will", ["Ms. Jane", "Will"]),
        ("Ms. Jane|Mr. Jane|Will", ["Will"]),
        ("that on Monday Miss Bennet left|Lizzy", ["Miss Bennet", "Lizzy"]),
    ],
)
def test_where_a_text_uses_an_alias(resolver, mentions, expected):
    aliases = Aliases((("Lizzy", "Miss Bennet"), ("Jane", "Will"), ("Acme", "the firm")))
    document = tokenise(" ".join(f"We saw {mention}." for mention in mentions.split("|"))).document
    [analysis] = resolver._model.analyse([Request(document)], "ontonotes", aliases)
    uses = [span for span, mention in analysis.mentions.items() if mention.alias is not None]
    assert [document.text_of(span).removesuffix(" 's") for span in uses] == expected
    assert len({analysis.clustering.entity_of[analysis.mentions[span]] for span in uses}) == 1


def of_turns(resolver, turns, aliases=()):
    """A digit for the entity of each I and you."""
    given = [{"speaker": speaker, "text": text} for speaker, text in turns]
    result = resolver.resolve(given, aliases=aliases)
    found = [result.cluster_at(word.start()) for word in re.finditer(r"\b(I|you)\b", result.text)]
    return "".join(str(result.clusters.index(cluster)) for cluster in found)


def test_a_system_prompt_and_a_tool_are_no_party_to_a_chat(resolver):
    turns = [("system", "Now you help."), ("user", "I ask you."), ("tool", "7"), ("assistant", "I tell you.")]
    assert of_turns(resolver, turns) == "01001"


def test_aliases_join_the_labels_of_turns(resolver):
    turns = [("Bob", "I ask you."), ("Ann", "I tell you."), ("Robert", "I see.")]
    assert of_turns(resolver, turns, [["Bob", "Robert"]]) == "01100"


ALIASED = "Lizzy walked to Meryton. The shops were shut. Miss Bennet went home."


@pytest.mark.parametrize(
    "saved", ['Lizzy | "Miss Bennet"\r\n\r\nJane\tMrs. Bingley\r\n', '\ufeff[["Lizzy", "Miss Bennet"]]']
)
def test_aliases_from_a_file(resolve, saved):
    Path("names").write_bytes(saved.encode())
    [cluster] = json.loads(resolve(ALIASED, "--aliases", "names").out)["clusters"]
    assert [mention["text"] for mention in cluster["mentions"]] == ["Lizzy", "Miss Bennet"]


@pytest.mark.parametrize(
    ("saved", "cause"), [("Lizzy, Miss Bennet", "put | or a tab"), ("[[", "not JSON"), ("\n", "no names")]
)
def test_a_bad_file_of_aliases(resolve, saved, cause):
    Path("names").write_text(saved)
    code, out, err = resolve(ALIASED, "--aliases", "names")
    assert (code, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize(
    ("aliases", "cause"),
    [
        (["Lizzy", "Miss Bennet"], "lists of names"),
        ({"Lizzy": ["Miss Bennet"]}, "lists of names"),
        ([["Lizzy", " "]], "must be a name"),
        ([["Lizzy", "Eliza"], ["LIZZY"]], "two entities"),
    ],
)
def test_bad_aliases(resolver, aliases, cause):
    with pytest.raises(gapcoref.InputError, match=cause):
        resolver.resolve(ALIASED, aliases=aliases)


def test_an_acronym_as_an_alias_takes_no_pronoun(resolver):
    text = "The WHO signed. Who knew? IT called. It was late. The Helpdesk shut."
    clusters = resolver.resolve(text, aliases=[["WHO", "Health Agency"], ["IT", "Helpdesk"]]).clusters
    assert [[mention.head for mention in cluster] for cluster in clusters] == [["IT", "Helpdesk"]]


def test_an_alias_with_no_word_is_refused(resolver):
    with pytest.raises(ValueError, match="an alias must be a name"):
        resolver.resolve("Tom won.", aliases=[["Tom", "\x1b[0m"]])


@pytest.mark.parametrize("marks", ["‘’", "''", "„“"])
def test_any_quotation_marks_give_the_same_edit(resolver, marks):
    opening, closing = marks
    rewritten = resolver.resolve(f"{opening}I won,{closing} said Bob.").rewrite(speakers=True)
    assert rewritten == f"{opening}Bob won,{closing} said Bob."


def test_a_label_with_an_emoji_joins_no_other_speaker(resolver):
    turns = [
        "Ann: I am at home.",
        "Bob: I will come.",
        "Dad ❤️: I paid my bill.",
        "Ann: I see.",
        "li wei: I lost my keys.",
    ]
    result = resolver.resolve("".join(f"[1/2/23, 10:3{at}:01] {turn}\n" for at, turn in enumerate(turns)))
    labels = [{own.text.split()[0] for own in cluster} - {"I", "my"} for cluster in result.clusters]
    assert labels == [{"Ann"}, {"Bob"}, {"Dad"}, {"li"}]
    assert "Li Wei lost Li Wei's keys." in result.rewrite(speakers=True)
