"""The cast and the quotations: in Python, as lists and tables, and on the page."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

from e2e_coref.names.scorer import shipped_coefficients
from gapcoref import Character
from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.batch.writers import OutputPart, writer_of
from gapcoref.resolving.quotes import Quote

TALK = '"Where were you?" asked Tom.\n\n"I was at home," said Ann Li. She lied.\n\n"I called you twice."'


def saying(result, *lines):
    """Gives the result these quotations, each with the index of its speaker's cluster."""
    quotes = [
        Quote(at := result.text.index(said), at + len(said), said, result.clusters[index], index, 1.0)
        for said, index in lines
    ]
    return replace(result, quotes=tuple(quotes))


def written(result, path, **options):
    options = JobOptions("base", output_format=Path(path).suffix[1:], **options)
    writer = writer_of(options.output_format)
    part = OutputPart("story", None, writer.render(InputRecord("story", None, result.text), result, options))
    writer.write([part], Job([], path, options))
    return path


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_cast_is_the_people_by_weight_under_their_bare_names(marked):
    result = marked(
        "⟦1 Tom⟧ left ⟦2 Paris⟧, as ⟦1 he⟧ hated ⟦2 it⟧. ⟦3 Emma Woodhouse⟧ stayed. We pity ⟦3 poor Emma⟧. "
        "⟦3 Miss Woodhouse's⟧ father loves ⟦3 her⟧, and ⟦3 Emma⟧ knows."
    )
    assert result.characters == (
        Character("Emma Woodhouse", ("Emma", "Miss Woodhouse"), ("her",), mentions=5, quotes=0, cluster=2),
        Character("Tom", (), ("he",), mentions=2, quotes=0, cluster=0),
    )


def test_one_wrong_link_gives_no_alias_and_no_pronoun(marked):
    text = "⟦1 Ann⟧ sang. " * 2 + "⟦1 She⟧ sang. " * 25 + "⟦1 Tom⟧ says ⟦1 he⟧ sang. " + "⟦2 Tom⟧ ran. " * 4
    ann, tom = marked(text).characters
    assert (ann.name, ann.aliases, ann.pronouns, tom.name) == ("Ann", (), ("she",), "Tom")


@pytest.mark.parametrize(
    ("more", "name"),
    [
        ("⟦1 The Coroner⟧ nodded.", "I"),
        ("⟦1 The old man⟧ nodded.", "I"),
        ("⟦1 Holmes⟧ nodded.", "I"),
        ('"Come, ⟦1 Monsieur⟧," she said.', "I"),
        ('"Come, ⟦1 Watson⟧," she said.', "Watson"),
    ],
)
def test_only_others_name_a_narrator(marked, more, name):
    result = marked("⟦1 My⟧ day began. " + "⟦1 I⟧ waited. " * 6 + more)
    assert [result.clusters[0].main.text, *map(str, result.characters)] == [name, name]


def test_the_writer_of_a_note_keeps_the_name_that_signs_it(marked):
    [writer] = marked("⟦1 I⟧ will pay when ⟦1 I⟧ can. Yours, ⟦1 Ann Li⟧").characters
    assert writer.name == "Ann Li"


def test_a_mark_is_no_speaker(open_resolver):
    record = {"text": '"I won," said ".', "mentions": [[14, 15]]}
    result = open_resolver.resolve(record, mentions="given")
    assert ([quote.speaker for quote in result.quotes], result.characters) == ([None], ())


def test_a_quotation_has_its_addressee_and_counts_for_its_speaker(open_resolver):
    result = open_resolver.resolve('Tom turned to Ann Li. "Where were you, Ann?" he asked.')
    first = result.quotes[0]
    assert (first.speaker.main.text, first.addressee.main.text) == ("Tom", "Ann Li")
    assert result.clusters[first.addressee_cluster] is first.addressee
    assert {own.name: own.quotes for own in result.characters} == {"Ann Li": 0, "Tom": 1}


def test_a_speaker_who_is_mentioned_once_is_in_the_cast(open_resolver):
    assert open_resolver.resolve('Mona said, "Goodbye."').characters == (
        Character("Mona", (), (), 1, 1, None),
    )


def test_the_command_lists_them_in_each_format(resolve, resolver):
    result = resolver.resolve(TALK)
    cast = [own.to_json() for own in result.characters]
    assert len(cast) == 2
    assert json.loads(resolve(TALK, "--characters").out)["characters"] == cast
    assert "characters" not in json.loads(resolve(TALK).out)
    lines = resolve(TALK, "--characters", "--quotes", "--no-json").out.splitlines()
    assert (lines[0].split(), len(lines)) == (["Mentions", "Quotes", "Character"], 7)
    assert lines[5].startswith("Ann Li") and lines[5].endswith(': "I was at home,"')
    resolve(TALK, "--characters", "-o", "cast.csv")
    resolve(TALK, "--quotes", "-o", "quotes.csv")
    speakers = [(row["cluster"], row["speaker"]) for row in rows_of("quotes.csv")]
    assert [(row["name"], speakers.count((row["cluster"], row["name"]))) for row in rows_of("cast.csv")] == [
        (own["name"], own["quotes"]) for own in cast
    ]
    parquet = pytest.importorskip("pyarrow.parquet")
    resolve(TALK, "--characters", "-o", "out.parquet")
    [row] = parquet.read_table("out.parquet").to_pylist()
    assert (row["characters"], row["quotes"]) == (cast, result.to_json()["quotes"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--characters --quotes -o a.csv", "one file for each"),
        ("--characters -o a.conll", "does not go with --characters"),
        ("--quotes --rewrite --no-json", "only in JSON"),
    ],
)
def test_what_cannot_hold_a_list_is_refused(resolve, arguments, cause):
    code, _, err = resolve(TALK, *arguments.split())
    assert (code, cause in err, list(Path().iterdir())) == (2, True, [])


def test_the_tables_run_no_formula(marked, tmp_path):
    result = saying(marked("⟦1 @ann⟧ wrote =1+1 and ⟦1 she⟧ left."), ("=1+1", 0))
    result = replace(result, characters=(Character("@ann", ("=A1", "Ann"), (), 2, 1, 0),))
    [character] = rows_of(written(result, tmp_path / "cast.csv", characters=True))
    [quote] = rows_of(written(result, tmp_path / "quotes.csv", quotes=True))
    assert (character["name"], character["aliases"]) == ("'@ann", "'=A1 | Ann")
    assert (quote["text"], quote["speaker"], quote["addressee"]) == ("'=1+1", "'@ann", "")


@pytest.fixture
def story(marked, tmp_path):
    others = " ".join(f"⟦{n} Bo{n}⟧ sat." for n in range(3, 10))
    result = marked(
        '"Hello," said ⟦1 Ann Perry⟧ to ⟦2 the "&gt;&lt;img src=x onerror=window.ran=1&gt; man⟧.\n\n'
        f'"No," said ⟦2 he⟧.\n\n"⟦1 I⟧ will go on.\n\n"And on," said ⟦1 she⟧.\n\n{others}',
    )
    result = saying(result, ('"Hello,"', 0), ('"No,"', 1), ('"I will go on.\n\n"And on,"', 0))
    return written(result, tmp_path / "story.html")


def test_the_page_labels_each_quotation_and_steps_through_a_speaker_s(story, visit):
    page = visit(story)
    labels = page.eval_on_selector_all("q", "all => all.map(q => q.dataset.speaker?.slice(0, 9))")
    assert labels == ["Ann Perry", 'the "><im', "Ann Perry", None]
    page.click("li .quotes")
    page.keyboard.press("n")
    assert (page.inner_text(".current"), page.inner_text("output")) == ('"I will go on.', "2 of 2")
    assert page.locator("q.chosen").count() == 3
    assert page.url.endswith("#text=1&entity=1&quote=2")
    page.keyboard.press("Escape")
    assert (page.locator(".chosen").count(), "#" in page.url) == (0, False)
    page.click("q:not([data-speaker])")
    assert page.inner_text("output") == "2 of 2"


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("#text=1&entity=1&quote=1", ['"Hello,"']),
        ("#entity=1&mention=99", ["she"]),
        ("#entity=3&quote=1", []),
        ('#text=7&entity="]', []),
    ],
)
def test_an_address_opens_the_page_at_its_place(story, visit, address, shown):
    assert visit(story, address).locator(".current").all_inner_texts() == shown


def test_the_keyboard_reaches_each_mention_and_then_the_list(story, visit):
    page = visit(story)
    page.keyboard.press("Tab")
    assert page.inner_text(":focus") == "Ann Perry"
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert (page.inner_text("mark.current"), page.inner_text("output")) == ("he", "2 of 2")
    page.keyboard.press("Tab")
    assert page.locator("aside :focus").count() == 1


@pytest.mark.parametrize(("typed", "shown"), [("per", ["Ann Perry"]), ("she", []), ("mention", [])])
def test_the_filter_matches_names_alone(story, visit, typed, shown):
    page = visit(story)
    page.fill("input", typed)
    assert page.locator("li:visible b").all_inner_texts() == shown


def test_only_a_model_for_non_commercial_use_has_the_names_of_the_novels(resolver, open_resolver):
    assert resolver._model.name_coefficients == shipped_coefficients("novels")
    assert (
        open_resolver._model.name_coefficients
        == shipped_coefficients("open")
        != shipped_coefficients("novels")
    )
