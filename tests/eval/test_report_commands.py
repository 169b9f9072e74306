"""The pages that the commands really write, in a browser."""

import json
import re
from pathlib import Path

import pytest

from .test_report import cells, focused, go_back, is_on_screen, menu, shown, texts

FIXTURES = Path(__file__).parents[1] / "fixtures"
ANSWERS = FIXTURES / "answers"


@pytest.fixture
def report(demo):
    return demo[0] / "report.html"


def data_of(path):
    return [json.loads(found) for found in re.findall('application/json">(.*?)</script>', path.read_text())]


def test_the_demo_explains_its_links_and_draws_its_training(visit, report):
    page = visit(report)
    page.locator(".predicted .mention").get_by_text("Her", exact=True).click()
    assert any(f"{mark} gold" in texts(page, ".about .choice")[0] for mark in "✓≈")
    page.locator(".about .choice a").first.click()
    assert texts(page, ".current") in (["She"], ["Helen Okafor"])
    page.get_by_role("tab", name="Training").click()
    page.reload()
    assert "loss" in texts(page, ".key") and shown(page, ".plot polyline").count() > 2


@pytest.mark.parametrize("spans", ["given", "detected"])
def test_the_demo_explains_every_gap_row(visit, report, spans):
    page = visit(report, f"#tab=sample-gap-dev-tsv-spans-{spans}&class=all")
    figures = [row[0] for row in cells(page, "li")]
    assert figures.count("Pronoun's attention") == len(texts(page, "li")) == 12
    assert figures.count("Ranker: same entity") == 12
    deciding = texts(page, "tr.decides th" if spans == "given" else ".reasons .quote:has(.decides)")
    label = "Funnel: logit ← decides" if spans == "given" else "Pronoun's cluster"
    assert [text.startswith(label) for text in deciding] == [True] * 12
    assert sum("Link taken" in text for text in texts(page, ".reasons")) == (12 if spans == "detected" else 0)


def test_the_kept_point_of_each_dev_curve_is_the_reports_headline(visit, report):
    page = visit(report, "#tab=training")
    clusters, given, detected = map(float, texts(page, "[role=tab] b"))

    def kept(stage, series):
        card = page.locator(".card", has=page.get_by_role("heading", name=stage, exact=True))
        assert any(
            note.startswith(f"{series} at step 0:") for note in card.locator(".marker").all_text_contents()
        )
        [note] = card.locator(".kept", has_text=series).all_text_contents()
        return float(re.search(r": ([\d.]+), kept", note)[1])

    found = kept("gap-ranker", "dev/sample"), kept("funnel", "dev/gap"), kept("gap-ranker", "dev/gap")
    assert found == pytest.approx((clusters, given, detected), abs=0.06)


def test_a_phone_shows_bars_whole_lines_and_the_panel(visit, report):
    page = visit(report, width=375)
    assert shown(page, "a.bar .track").first.bounding_box()["width"] > 250
    assert shown(page, ".sentence .gold").first.bounding_box()["width"] > 300
    page.locator(".gold .mention").first.click()
    assert all(is_on_screen(page, part) for part in (".current", ".about .chosen", "[data-key=n]"))
    before = focused(page)
    page.click("[data-key=n]")
    assert focused(page) != before and is_on_screen(page, ".current")
    for tab in page.get_by_role("tab").all():
        tab.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_evaluate_shows_each_member_of_an_ensemble(cli, visit, samples, tmp_path):
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's en_core_web_sm")
    html = tmp_path / "report.html"
    assert (
        cli("evaluate", samples / "gap-dev.tsv", "--model", FIXTURES / "ensemble-v1", "--html", html).code
        == 0
    )
    members = cells(visit(html, "#class=all"), "li:first-child")
    assert [row[0].split()[0] for row in members] == ["attention_rnn", "cnn", "awd_lstm"]


@pytest.mark.parametrize(("key", "answers"), [("gap-dev.tsv", "answers.tsv"), ("dev.conll", "answers.conll")])
def test_saved_answers_show_the_same_reasons_as_evaluate(cli, tiny_model, samples, tmp_path, key, answers):
    def reasons(*command):
        assert cli(*command, "--html", tmp_path / "report.html").code == 0
        [data] = data_of(tmp_path / "report.html")
        if "documents" in data:
            return {document["name"]: document["why"] for document in data["documents"]}
        return {example["id"]: example["rows"][0]["why"] for example in data["examples"]}

    key, answers = samples / key, tmp_path / "out" / answers
    cli("predict", key, "--model", tiny_model, "-o", answers)
    plain = answers.read_bytes()
    assert list(answers.parent.iterdir()) == [answers]
    cli("predict", key, "--model", tiny_model, "-o", answers, "--explain")
    assert answers.read_bytes() == plain
    assert cli("score", key, answers.parent).out == cli("score", key, answers).out
    saved = reasons("errors", key, answers)
    assert all(saved.values())
    assert saved == reasons("evaluate", key, "--model", tiny_model)


def test_saved_reasons_are_never_shown_for_other_answers_or_texts(cli, tiny_model, samples, tmp_path):
    def explained(key):
        outcome = cli("errors", key, answers, "--html", tmp_path / "report.html")
        return sum(
            bool(each["rows"][0]["why"]) for each in data_of(tmp_path / "report.html")[0]["examples"]
        ), outcome.err

    key, other, answers = samples / "gap-dev.tsv", tmp_path / "other.tsv", tmp_path / "answers.tsv"
    cli("predict", key, "--model", tiny_model, "-o", answers, "--explain")
    answers.write_bytes(b"\xef\xbb\xbf" + answers.read_bytes().replace(b"\n", b"\r\n"))
    assert explained(key)[0] == 12
    other.write_text(key.read_text().replace(" beat ", " lost ", 1))
    count, message = explained(other)
    assert count == 11 and "no reasons for 1 row" in message
    answers.write_bytes(b"\n".join(answers.read_bytes().split(b"\n")[:5]))
    count, message = explained(key)
    assert count == 0 and "answers.tsv has changed since" in message
    Path(f"{answers}.why").write_text('{"answers": ')
    assert cli("errors", key, answers).code == 0
    outcome = cli("errors", key, answers, "--html", tmp_path / "report.html")
    assert outcome.code == 2 and "answers.tsv.why: this is not as `predict --explain` wrote it" in outcome.err


def test_the_comparison_draws_its_intervals_and_leads_to_each_systems_row(cli, visit, tmp_path):
    files, html = (ANSWERS / name for name in ("gap-key.tsv", "first.csv", "second.tsv")), tmp_path / "c.html"
    found = json.loads(cli("compare", *files, "--html", html, "--json").out)
    page, difference = visit(html), found["differences"][0]
    low, high = difference["interval"]
    assert texts(page, ".estimate")[0].startswith(
        f"second minus first {difference['difference']:+.2f} {low:+.2f} to"
    )
    line, dot, zero = (
        shown(page, ".intervals").first.locator(part).bounding_box()
        for part in (".interval", "circle", ".null")
    )
    for box, value in ((dot, difference["difference"]), (zero, 0)):
        assert (box["x"] + box["width"] / 2 - line["x"]) / line["width"] == pytest.approx(
            (value - low) / (high - low), abs=0.02
        )
    assert len(texts(page, "li")) == sum(own["count"] for own in found["alone_right"].values())
    assert [row[1][0] for row in cells(page, "li:first-child")] == ["✓", "✗"]
    page.get_by_text("Open in second").first.click()
    row = found["alone_right"]["first"]["examples"][0]["id"]
    assert focused(page) == row and texts(page, "[aria-selected=true]")[0].startswith("second")
    go_back(page)
    assert focused(page) == row and texts(page, "[aria-selected=true]") == ["Comparison"]


def test_a_comparison_of_clusters_leads_to_each_systems_document(cli, visit, tmp_path):
    files = (ANSWERS / name for name in ("key.jsonl", "first.jsonl", "second.jsonl"))
    assert cli("compare", *files, "--html", tmp_path / "c.html").code == 0
    page = visit(tmp_path / "c.html", width=375)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    mention = texts(page, "li mark")[0]
    page.get_by_text("Open in second").first.click()
    assert texts(page, ".gold .current") == [mention]


def test_the_audit_draws_each_figure_and_lists_the_flips(cli, visit, tmp_path):
    files, html = (
        (ANSWERS / name for name in ("gap-key.tsv", "first.csv", "swapped.csv")),
        tmp_path / "b.html",
    )
    found = json.loads(cli("bias", *files, "--html", html, "--json").out)
    page = visit(html)
    intervals = [each for own in found.values() for each in own["intervals"].values()]
    assert page.locator(".interval").count() == sum(map(bool, intervals)) > 6
    assert f"{found['gap']['bias']:.3f}" in texts(page, ".intervals:has-text('With no bias: 1') b")
    menu(page, "Set").select_option("swap")
    assert len(texts(page, "li")) == round(found["swap"]["flips"] * found["swap"]["rows"] / 100) > 0
    assert len(texts(page, "li:first-child .passage")) == 2
    assert "Sets that were not run: winobias, winogender, control." in texts(page, ".note")[0]
    assert any("be told from none" in line for line in texts(page, ".conclusions p"))
    assert "second command" in cli("bias", "--export", tmp_path, "--html", html).err
