import textwrap
import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.raw_text import TextClusters, as_documents
from gapcoref.data_prep.text.reading import read_text, read_turns
from gapcoref.data_prep.text.tokenising import tokenise

seeded = settings(derandomize=True, max_examples=150, deadline=None)


def shown(text, text_format="auto"):
    return " | ".join(map(" ".join, read_text(text, text_format)[0].document.sentences))


def parts(text, spans):
    return [text[span.start : span.end] for span in spans]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Kestrel\n\nIt runs\nfast", "Kestrel | It runs fast"),
        ("Kestrel\r\n \r\nIt runs\r\nfast", "Kestrel | It runs fast"),
        ("---\ntitle: Ann\n---\n# Zoë\nShe **won**'t", "Zoë | She wo n't"),
        (
            "The [Falcon](https://a.org/it 'It') ![a cat](c.png) won[^1].\n\n[^1]: Yes",
            "The Falcon won . | Yes",
        ),
        ("See [it][1].\n\n[1]: https://a.org/it", "See it ."),
        ("Buy:\n- eggs\n  1. six\n- [x] milk\n\n> Go\n> on", "Buy : | eggs | six | milk | Go on"),
        ("| Ann | Bo |\n|---|---|\n| she | he |", "Ann | Bo | she | he"),
        (
            "Call `it.next()` now\n```\nuse it\n```\n\n    it = f(x)\n\nEnd",
            "Call it.next() now | it = f(x) | End",
        ),
        ("<!doctype html><!--><p>Ann &amp Co</><![endif]> won<!-- b --><a href='", "Ann & Co won"),
        ("<html><p hidden>a</p><i style='display: none'>b</i><script src=a /><p>c &notit", "c ¬ it"),
        ("Hi\n<script>\n// It ends.\n</script>\n<!--\nOld.\n\nText.\n-->\nBye", "Hi | Bye"),
        ("a|b\n-|-\nc|d|She won", "a | b | c | d | She won"),
        ("Use `<script>` here, and `</script>`.", "Use <script> here , and </script> ."),
        ("    # Ann\n    She *won*.\n", "Ann | She won ."),
        (
            'A **term**{: #id} <img src="{{ "/a" | url }}"> {% if x %}for {{ name }}',
            "A term for { { name } }",
        ),
        (
            "<h2>Kestrel</h2><p>AT&amp;T&#39;s<br><b>n</b>ew<!-- it --><li>a<td>b",
            "Kestrel | AT&T 's new | a | b",
        ),
        ("<!DOCTYPE html><style>p {}</style><p>* a\n\nb<pre><code>it</code></pre><script>it", "* a b"),
        ("<pre>She came home late.</pre><p>Ann<sup>1</sup> won", "She came home late . | Ann 1 won"),
        ("• eggs\n• milk", "eggs | milk"),
        ("## Steps\n\n4. Open it\n5. Close it", "Steps | Open it | Close it"),
        ('<div>\n\n    Ann sent <a href="x">a link</a>.\n</div>', "Ann sent a link ."),
        ("<!-- saved -->\n<!doctype html>\n\n    x = Ann", "x = Ann"),
    ],
)
def test_the_model_sees_the_prose(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "If a<b and c>d, write <your name> or List<String> < 3.",
        "The <script> tag runs it. <!-- never closed",
        "2*3*4 is a_b_c, #1 in R&D &notes; &c.",
        "    It was dark\nand x = 3.\n\n\tShe left (for good).",
        "She left\n- and so did he. In\n1984. It rained on the\n# of days.",
        "1984. That was the year.",
        "One.\n\n~~~\n\nTwo came.\n\n~~~\n\nThree.",
        "``Hi,'' he said. ``Bye [sic](really).''",
        "[Laughter]: Yes.",
        "    The curfew[1] tolls the knell,\n    The lowing herd wind slowly,",
        "---\nShe left.\n",
    ],
)
def test_plain_prose_loses_no_word(text):
    words = read_text(text)[0].document.words
    assert words == tuple(word for word in tokenise(text).document.words if word != "---")


def test_a_format_that_is_named_is_not_doubted():
    assert shown("Run\n\n    make it\n\n<it>x", "markdown") == "Run | x"
    assert shown("# <b>Ann</b> &amp;", "plain") == "# < b > Ann < / b > & amp ;"
    assert shown("# <it>Ann *won*", "html") == "# Ann * won *"
    assert read_text("Ann: Hello", "transcript")[0].document.speakers == ("Ann",) * 3
    assert read_text("Ann: I won.\nBo: I lost.", "plain")[0].document.speakers is None


def test_blocks_markup_and_code_count_the_text_as_given():
    text = "## Zoë 😀\n\nUse [`it`](/a).\n\n```sh\nls\n```\n<ul><li><p>AT&amp;T</p></li></ul>"
    tokenised, layout = read_text(text)
    assert [(block.kind, block.level) for block in layout.blocks] == [
        ("heading", 2),
        ("paragraph", 0),
        ("item", 0),
    ]
    assert parts(text, layout.blocks) == ["## Zoë 😀", "Use [`it`](/a).", "<p>AT&amp;T</p>"]
    assert parts(text, layout.code) == ["`it`", "```sh\nls\n```"]
    assert parts(text, layout.inline) == ["[`it`](/a)", "`it`"]
    assert parts(text, tokenised.offsets) == ["Zoë", "😀", "Use", "it", ".", "AT&amp;T"]
    assert tokenised.document.paragraph_starts == (0, 2, 5)


@pytest.mark.parametrize(
    ("text", "expected", "speakers"),
    [
        ("Ada: I have it\nBill: I do too", "Ada : I have it | Bill : I do too", "Ada,Bill"),
        ("MS. LI: I object.\nTHE COURT: No.", "MS. LI : I object . | THE COURT : No .", "MS. LI,THE COURT"),
        ("[00:01] Ada: so [00:04] yes\nBo (9:05 AM): no", "Ada : so yes | Bo : no", "Ada,Bo"),
        ("1/2/23, 10:32 - Ada: hi\n\u200e[10:33]\xa0Bo:\xa0yo", "Ada : hi | Bo : yo", "Ada,Bo"),
        ("Ada Li  0:03\nHi\n\nSpeaker 2  0:09\nYo", "Ada Li | Hi | Speaker 2 | Yo", "Ada Li,Speaker 2"),
        (" 1  Q. Were you\n 2  in?\n 3  A. I was.", "Q. Were you in ? | A. I was .", "Q,A"),
        (
            "WEBVTT\n\n1\n00:01.000 --> 00:03.000\nAda: Hi\n\n00:04.000 --> 00:05.000\nBo: Yo",
            "Ada : Hi | Bo : Yo",
            "Ada,Bo",
        ),
        (
            "**Ann Li:** You?\n\n**Bo:** Me.\n\n**Ann Li:** Oh",
            "Ann Li : You ? | Bo : Me . | Ann Li : Oh",
            "Ann Li,Bo,Ann Li",
        ),
        (
            "user: I paid.\nNote: late.\nagent: I see.",
            "user : I paid . | Note : late . | agent : I see .",
            "user,Note,agent",
        ),
        ("[Al Li] 10:32:01\nHi\n[Bo] 10:32:09\nYo", "[ Al Li ] | Hi | [ Bo ] | Yo", "Al Li,Bo"),
        ("[0:01] Al: buy\nFruit: figs\n[0:02] Bo: no", "Al : buy Fruit : figs | Bo : no", "Al,Bo"),
        ("Al 10:32\nHi\nBo (Guest) 10:33\nYo", "Al | Hi | Bo ( Guest ) | Yo", "Al,Bo"),
        (
            "(speaker 0) I won\n(speaker 1) You?",
            "( speaker 0 ) I won | ( speaker 1 ) You ?",
            "speaker 0,speaker 1",
        ),
    ],
)
def test_transcripts(text, expected, speakers):
    tokenised, layout = read_text(text)
    assert shown(text) == expected
    assert ",".join(turn.speaker for turn in layout.turns) == speakers
    document = tokenised.document
    assert ",".join(document.speakers[first] for first, _ in document.speaker_names) == speakers
    assert {tokenised.word_span(TextSpan(*turn[1:]))[0] for turn in layout.turns} <= {
        *document.paragraph_starts
    }


@pytest.mark.parametrize(
    "text",
    [
        "Note: I tested this.\nWarning: you may not.",
        "Ingredients: my eggs\nMethod: you mix them",
        "From: London\nTo: Paris\nDate: whenever you like",
        "January: I moved.\nFebruary: I met her.\nApril: I left.",
        "Psalm 23:10\nI shall not want.\n\nIsaiah 40:31\nI will mount up.",
        "Darwin wrote:\n> I think.\n\nI doubt it, and so does this:\n> I know.",
        "(Laughs) I know.\n(Pause) I did.",
        "On 4 May, Ann wrote:\n\nI am well.\n\nShe was not.",
        "Kestrel: a web server\nOsprey: a database",
        "Colour: red\nSize: big\nColour: blue\nSize: small",
        "9:00 a.m.: I wake.\n1:00 p.m.: I eat.",
        "10:00:01 INFO: started\n10:00:02 ERROR: stopped",
        "He turned and said to\nMary: I am off, and then to\nJohn: you stay.",
        "A. You go.\nB. I stay.",
        "Monday: I went to the shop.\nTuesday: I stayed in.",
        "- **Speed**: you get more.\n- **Price**: you pay less.",
        "Ada asked: are you in?\nBo said: I am.\nAda asked: why?\nBo said: I like it.",
        "What To Do: you wait.\nWhere To: you choose.",
    ],
)
def test_what_is_no_transcript(text):
    assert read_text(text)[0].document.speakers is None


@pytest.mark.parametrize(
    ("labels", "speakers"),
    [
        ("Speaker A|Speaker B", None),
        ("I|R|I|R", None),
        ("Anh Do|Bill He", None),
        ("Customer Service|Customer", None),
        ("Ann Li|Bo|AL|Bo|AL", "Ann Li|Bo|Ann Li|Bo|Ann Li"),
        ("Emma Davis|Bob|Ed|Bob|Ed", None),
        ("Mary Evans|Bob|Me|Bob|Mary", None),
        ("Ann|Bob|Mr. Weeks|Day|bo chen|my wife|🙂|李明", None),
        ("Weeks|Ann|Weeks", None),
        ("Ann|Support agent|Ann", None),
        ("Ann (host)|Bo (he/him)|ANN|~ Tom|Mum ❤️", "Ann|Bo|Ann|Tom|Mum"),
        ("Al (Sales)|Bo|Al (Legal)|Bo 🔧", None),
        ("[SPEAKER_00]|[SPEAKER_01]", "SPEAKER_00|SPEAKER_01"),
        ("Support agent|Customer|Support agent", None),
        ("Li, Ada|Wu, Bo|Li, Ada|Wu, Bo", None),
        ("[Ada]|[Bo]|[Ada]|[Bo]", "Ada|Bo|Ada|Bo"),
        ("- Ada|- Bo|- Ada", "Ada|Bo|Ada"),
        ("10:32:01 From Ada Li to Everyone|10:32:09 From Bo to Ada Li", "Ada Li|Bo"),
        ("1/2/23, 10:32 - +44 7700 900123|1/2/23, 10:33 - Bo", "+44 7700 900123|Bo"),
    ],
)
def test_each_way_to_name_a_speaker(labels, speakers):
    turns = read_text("\n".join(f"{label}: I have it." for label in labels.split("|")))[1].turns
    assert "|".join(turn.speaker for turn in turns) == (speakers or labels)


@pytest.mark.parametrize("line", ["TypeError: x is undefined", "Tracking: 1Z 55", "- **Restart**: you wait."])
def test_a_label_inside_a_turn_does_not_take_it_over(line):
    text = f"Agent: Can I help?\nCustomer: I get this:\n{line}\nI tried twice.\nAgent: I will call."
    assert [turn.speaker for turn in read_text(text)[1].turns] == ["Agent", "Customer", "Agent"]


def test_a_turn_ends_at_a_heading():
    speakers = read_text("Ann: I won\n\nat last\n\nBo: I lost\n\n# End")[0].document.speakers
    assert speakers == (*["Ann"] * 6, *["Bo"] * 4, "")


def test_markup_does_not_run_from_one_turn_into_the_next():
    tokenised, layout = read_turns(["a", "b", "c"], ["# Hi\n```py\n", "", "I *won*\n<!-- a -->"])
    assert tokenised.document.sentences == (("Hi",), ("I", "won"))
    assert tokenised.document.speakers == ("a", "c", "c")
    assert [block.kind for block in layout.blocks] == ["heading", "paragraph"]


def test_a_corpus_holds_the_prose_unless_a_mention_lies_in_markup():
    text = "# Ann\n[She](/ann) won"
    prose, whole = as_documents(
        TextClusters("a", text, ((TextSpan(2, 5), span),)) for span in (TextSpan(7, 10), TextSpan(13, 16))
    )
    assert (prose.sentences, prose.clusters) == ((("Ann",), ("She", "won")), (((0, 0), (1, 1)),))
    assert list(map(whole.text_of, whole.clusters[0])) == ["Ann", "ann"]


PIECES = [
    *"<>[]*_`|:#\\\n\r\t é😀\0\ud800",
    *(
        "<p>",
        "</p>",
        "<b>",
        "</b>",
        "<pre>",
        "</pre>",
        "<script>",
        "<!--",
        "-->",
        "<h1>",
        "(/a)",
        "![",
        "```",
    ),
    *(
        "\n\n",
        "- ",
        "1. ",
        "    ",
        "|-|",
        "&amp;",
        "&#0;",
        "{%",
        "%}",
        "\nAnn: I ",
        "\nBo: you ",
        "[0:01] ",
        "word",
        "\nFrom: word\nSubject: ",
        "\nOn 1 May, word wrote:\n>",
        "\n00:01.000 --> 00:02.000\n",
        "<v Al>",
    ),
]


@seeded
@given(
    st.lists(st.sampled_from(PIECES), max_size=25),
    st.sampled_from(["auto", "markdown", "html", "transcript", "email", "subtitles"]),
)
def test_every_letter_is_in_a_word_or_in_markup_and_every_word_in_a_block(pieces, text_format):
    text = "".join(pieces)
    tokenised, layout = read_text(text, text_format)
    offsets = tokenised.offsets
    assert all(
        a.end <= b.start for spans in (offsets, layout.blocks, layout.turns) for a, b in pairwise(spans)
    )
    covered = {at for start, end in (*offsets, *layout.markup) for at in range(start, end)}
    assert all(at in covered for at, letter in enumerate(text) if letter in "word")
    bounds = pairwise([*tokenised.document.paragraph_starts, len(offsets)])
    for block, (first, stop) in zip(layout.blocks, bounds, strict=True):
        assert block.start <= offsets[first].start < offsets[stop - 1].end <= block.end


@seeded
@given(
    st.lists(
        st.sampled_from(["Ann won", "she left.", "a - b c", "x < y z", "5 * 3 is", "R&D", "in 1984."]),
        min_size=1,
    ),
    st.integers(12, 60),
    st.sampled_from(["", "    ", "\t"]),
)
def test_wrapping_and_indenting_prose_change_nothing(phrases, width, indent):
    text = " ".join(phrases) + " now."
    wrapped = textwrap.indent(textwrap.fill(text, width), indent)
    assert read_text(wrapped)[0].document.words == tokenise(text).document.words


@seeded
@given(
    st.lists(
        st.sampled_from(
            [
                *("<script>", '<script src="a.js">', "<style>", "<textarea>", "<plaintext>", "<svg>", "<!--"),
                *(
                    "Ann`s",
                    "`",
                    "<your name>",
                    "a<b",
                    "c>d",
                    "{{",
                    "{%",
                    "![",
                    "[",
                    "*",
                    "_",
                    "|",
                    "\\",
                    "x = f(y)",
                ),
                *("\n", "\n\n", "\n\n    ", "\n\n\xa0\xa0\xa0\xa0", "\n> ", "\n- ", "\n\n~~~\n\n", "\nAnn:"),
                *(
                    "\n\nThen --> came",
                    "\n\nEnd with </script> here.",
                    "\n---\n",
                    "\n|-|\n",
                    "\nOn 1 May, Al wrote:\n>",
                ),
            ]
        ),
        max_size=12,
    ),
    st.sampled_from(["", "\n\n```", "\n\n```py\n"]),
)
def test_guessing_hides_no_prose(pieces, fence):
    """The pieces hold no whole tag and no closed fence, so every sentence between them must be read."""
    text = "".join(f"She saw w{number} leave. {piece} " for number, piece in enumerate([*pieces, fence, ""]))
    words = read_text(text)[0].document.words
    assert [n for n in range(len(pieces) + 2) if not any(f"w{n}" in word for word in words)] == []


def test_rows_and_link_labels():
    text = "See [her page][] and [it](/a).\n\n[her page]: /b\n\n"
    text += "<table><tr class='a'><td>b</table>\n\n|c|\n|-|\n|d|"
    layout = read_text(text)[1]
    assert parts(text, layout.link_labels) == ["[her page]"]
    assert [text[at : at + 3] for at in layout.rows] == ["<tr", "|c|", "|d|"]


@pytest.mark.parametrize("unit", ["<a ", '<a b="', "<!--", "[a](", "*a ", "> ", "{{", " ", "A: I\n"])
def test_time_stays_linear(unit):
    started = time.process_time()
    read_text(unit * (40_000 // len(unit)))
    assert time.process_time() - started < 3


def test_a_table_of_absurd_width_is_not_filled_up():
    assert len(read_text("|a" * 500 + "\n" + "|-" * 500 + "\n" + "a\n" * 500)[1].blocks) == 1
