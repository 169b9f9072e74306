"""Entities' fields, chat messages, and the table and page that show them."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

import gapcoref
from gapcoref.data_prep.formats.tables import unguard_formula

CHAT = [
    {"role": "user", "content": "Mary lost **her** keys."},
    {"role": "assistant", "content": None, "tool_calls": []},
    {"role": "assistant", "name": "Bo", "content": [{"type": "image"}, {"type": "text", "text": "Oh."}]},
]


def write_marked(text, *mentions, **fields):
    spans = [[text.index(mention), text.index(mention) + len(mention)] for mention in mentions]
    Path("in.jsonl").write_text(json.dumps({"text": text, "mentions": spans, **fields}))
    return "-i", "in.jsonl", "--mentions", "given"


def test_a_cluster_has_the_text_s_own_pronouns_a_type_and_a_head(marked):
    mary, dog = marked(
        "⟦1 Mary⟧ has ⟦2 a [big](/a) dog of note⟧. ⟦2 I⟧, ⟦2 Its⟧, ⟦2 it⟧, ⟦2 it⟧, ⟦2 that⟧."
    ).clusters
    assert (mary.pronouns, dog.pronouns, mary.type) == ((), ("it", "its", "I"), "person")
    assert (dog.main.head, dog.main.head_start) == ("dog", 21)


@pytest.mark.parametrize(
    ("markup", "types", "expected"),
    [
        ("⟦1 Tom⟧ says ⟦1 he⟧ lost ⟦1 his⟧ bell.", ("animal", "person", "person"), "animal"),
        ("⟦1 Kestrel⟧ says ⟦1 it⟧ lost ⟦1 its⟧ data.", ("person", "object", "object"), "object"),
        ("⟦1 Paris⟧ is ⟦1 Paris⟧, so go ⟦1 there⟧.", ("person", "place", "place"), "place"),
    ],
)
def test_a_cluster_s_type(marked, markup, types, expected):
    def with_types(analysis):
        mentions = [analysis.mentions[span] for span in sorted(analysis.mentions)]
        typed = [replace(mention, type=own) for mention, own in zip(mentions, types, strict=True)]
        return replace(analysis, links={mention: {} for mention in typed})

    [cluster] = marked(markup, retag=with_types).clusters
    assert cluster.type == expected


def test_a_name_in_markup(resolver):
    text = "[Ann *Li*](/Bo) met Bo before she left."
    result = resolver.resolve(text)
    main = result.cluster_at(text.index("she")).main
    assert (main.text, result.prose(main), main.head) == ("Ann *Li", "Ann Li", "Ann")
    assert resolver.choose("She met [Bo](/Bo).", "She", ["Bo"]).candidates[0].start == 9
    with pytest.raises(gapcoref.InputError, match="text_format must be one of auto, plain"):
        resolver.resolve(text, text_format="md")


def test_messages_are_turns(resolve, resolver):
    assert resolver.resolve(CHAT).turns == (("user", 0, 23), ("assistant", 24, 24), ("Bo", 25, 28))
    Path("chat.json").write_text(json.dumps(CHAT, indent=1))
    answer = json.loads(resolve("-i", "chat.json", "--rewrite", "--every").out)
    assert answer["messages"][0] == CHAT[0] | {"text_start": 0, "rewritten": "Mary lost **Mary's** keys."}
    with pytest.raises(gapcoref.InputError, match=r'turn 1 needs .* or a "role" and a "content"'):
        resolver.resolve([{"role": "user", "body": "Hi"}])


def test_a_table_has_a_row_a_mention_and_runs_no_formula(resolve):
    text = 'Ann: I saw =HYPERLINK("a",\n"b") go\nZoë: I did not'
    mentions = ["Ann", '=HYPERLINK("a",\n"b")', "Zoë"]
    assert resolve(*write_marked(text, *mentions, id="@1"), "-o", "out.csv").code == 0
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())
    assert [unguard_formula(row["text"]) for row in rows] == mentions
    assert [text[int(row["start"]) : int(row["end"])] for row in rows] == mentions
    assert [row["speaker"] for row in rows] == ["Ann", "Ann", "Zoë"]
    assert "none of --rewrite" in resolve("Hi", "--rewrite", "-o", "other.csv").err


def test_the_page_steps_through_an_entity_and_keeps_text_as_text(resolve, visit):
    Path("pages").mkdir()
    Path("pages/<i>.html").write_text(
        "<h1>News</h1><p>Mary lost her keys. &lt;img src=x onerror=window.ran=1&gt;"
        "<script>window.ran=1</script>"
    )
    assert resolve("-i", "pages", "-o", "out.html").code == 0
    page = visit(Path("out.html").resolve())
    assert page.inner_text("h1") == "pages/<i>.html"
    assert page.inner_text("article p") == "Mary lost her keys. <img src=x onerror=window.ran=1>"
    assert "person · 2 mentions · her" in page.inner_text("li button")
    page.click("li button")
    page.keyboard.press("n")
    assert (page.inner_text("mark.current"), page.inner_text("output")) == ("her", "2 of 2")
