"""The page in a browser, on small made-up evaluations whose every error is known."""

import random
from urllib.parse import parse_qsl, urlsplit

import pytest

from gapcoref.data_prep.core.gap import GapAnswer, TextSpan
from gapcoref.data_prep.formats.raw_text import TextClusters
from gapcoref.data_prep.utilities.errors import GapcorefWarning
from gapcoref.eval.evaluation import (
    Evaluation,
    Evidence,
    Explanation,
    HistoryPoint,
    Link,
    MentionExplanation,
    NameEvidence,
    RowExplanation,
    Vote,
)
from gapcoref.eval.report import write_report
from gapcoref.eval.report.gap_tab import gap_section
from gapcoref.eval.report.plots import calibration_plot, training_plots

HOSTILE = "</script><script>window.ran=1</script><img/src=x/onerror=window.ran=1>\"'&amp;<!--"
TEXT = f"Ann saw her old dog . | She fed it {HOSTILE} . | It liked her"
# The larger piece of the conflated entity comes second, so the error points at a mention in its right entity.
MEETING = "Zoë came . | Bo said he left the café . | He waved to him . | Nothing happened ."


@pytest.fixture(scope="module")
def report(tmp_path_factory, document, row):
    key = [
        document(TEXT, [0, 2, 6, 13], [(2, 4), 8, 11], name=HOSTILE, genre=HOSTILE),
        document("Bo said he left", [0, 2]),
        document(MEETING, [0], [3, 5, 10], name="meeting"),
    ]
    # The second entity has mentions that cross each other and a sentence's end.
    response = [
        document(TEXT, [0, 2, 6], [(2, 4), 8, 13], [(4, 6), 9], name=HOSTILE),
        document("Bo said he left"),
        document(MEETING, [0, 3, 5, 10, 13], name="meeting"),
    ]
    why = Explanation(
        (
            MentionExplanation((2, 4), (Link(None, 1.0),), (0.1, 0.2, 0.7)),
            MentionExplanation((13, 13), (Link((6, 6), 0.25), Link((8, 8), 0.75)), (1.0,)),
        )
    )
    rows = [row(f"row-{n}", "A", "he" if n % 2 else "she") for n in range(59)]
    rows.append(odd := row(HOSTILE, "A", text=f"😀 Ann {HOSTILE} Beth and {{}} left"))
    answers = [GapAnswer.from_probabilities(r.id, (0.5, n / 59, 0)) for n, r in enumerate(rows)]
    names = NameEvidence(pruned=True), NameEvidence((odd.b, odd.pronoun), 2.5, 0.9, -1.25)
    attention = ((odd.a, 0.1), (odd.b, 0.6), (TextSpan(len(odd.text) - 4, len(odd.text)), 0.3))
    votes = (Vote(HOSTILE, 0.75, (0.1, 0.9, 0)), Vote("cnn", 0.25, (0.8, 0.1, 0.1)))
    reasons = {HOSTILE: RowExplanation(Evidence(names[1].cluster, names, attention), votes)}
    history = [
        HistoryPoint(HOSTILE, n, {"loss": 1 / n, "train/x": 10 * n, "dev/x": 9 * n}) for n in (1, 2, 3)
    ]
    path = tmp_path_factory.mktemp("report") / "report.html"
    evaluations = [
        Evaluation(HOSTILE, key, response, {HOSTILE: why}),
        Evaluation("GAP", rows, answers, reasons),
    ]
    with pytest.warns(GapcorefWarning, match="singleton"):
        write_report(path, evaluations, title=HOSTILE, history=history)
    return path


@pytest.fixture
def page(visit, report):
    return visit(report)


@pytest.fixture
def gap(visit, report):
    return visit(report, "#tab=gap")


def texts(page, selector):
    found = page.locator(f"{selector} >> visible=true").all_text_contents()
    return [" ".join(text.split()) for text in found]


def cells(page, selector):
    script = "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()))"
    return page.locator(f"{selector} tbody tr >> visible=true").evaluate_all(script)


def address(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def highlighted(page, name):
    return page.evaluate("name => [...CSS.highlights.get(name)].map(String)", name)


def shown(page, selector):
    return page.locator(f"{selector} >> visible=true")


def menu(page, name):
    return page.get_by_role("combobox", name=name)


def focused(page):
    return page.evaluate("document.activeElement.mention?.id ?? document.activeElement.example?.id")


def is_on_screen(page, selector):
    box, window = shown(page, selector).first.bounding_box(), page.viewport_size
    return 0 <= box["y"] < window["height"] - 20 and 0 <= box["x"] < window["width"]


def go_back(page):
    page.evaluate(
        "new Promise((done) => (addEventListener('popstate', () => setTimeout(done)), history.back()))"
    )


def test_the_page_runs_under_its_own_policy_and_loads_nothing(browser, report):
    page, seen = browser.new_page(), []
    page.on("request", lambda request: seen.append(request.url))
    page.on("console", lambda message: seen.append(message.text))
    page.goto(report.as_uri())
    assert page.locator(".examples li").count() == 7
    assert seen == [report.as_uri()]


def test_users_text_stays_text(page):
    assert page.title() == HOSTILE
    assert texts(page, "h1") == [HOSTILE]
    assert HOSTILE in page.locator(".chooser option").first.text_content()
    assert HOSTILE in texts(page, ".sentence .gold")[1]
    page.click("#tab-2")
    assert HOSTILE in texts(page, ".passage")[0]
    assert texts(page, ".examples li:first-child mark") == ["Ann", "Beth", "she"]
    shown(page, ".facts a").first.click()
    page.reload()
    assert focused(page) == HOSTILE
    assert page.locator("img").count() == 0


def test_an_address_of_another_report_is_named_as_text(visit, report):
    page = visit(report, f"#document={HOSTILE[:30]}&class=constructor&mention=gold:99-99&in=toString")
    assert all(part in texts(page, ".notice")[0] for part in (HOSTILE[:30], "constructor", "gold:99-99"))
    assert (len(texts(page, ".sentence .gold")), len(texts(page, ".examples li"))) == (3, 7)


def test_nested_and_crossing_mentions_leave_the_words_whole(page):
    assert texts(page, ".gold .mention .mention") == ["her"]
    words = ["Ann saw her old dog.", f"She fed it {HOSTILE}.", "It liked her"]
    assert texts(page, ".gold") == texts(page, ".predicted") == words


@pytest.mark.parametrize("way", ["link", "reload", "leaving"])
def test_controls_and_content_come_back_together(page, visit, report, way):
    menu(page, "Document").select_option(index=2)
    page.fill(".finder", "he")
    page.check(".only-errors")
    page.locator(".predicted .mention", has_text="him").click()
    menu(page, "Class").select_option("extra_mention")
    shown(page, ".search").fill("waved")
    if way == "link":
        visit(report, page.evaluate("location.hash"))
    elif way == "reload":
        page.reload()
    else:
        page.goto("about:blank")
        page.go_back()
    controls = [shown(page, name).input_value() for name in (".finder", ".search", ".menus select >> nth=0")]
    assert controls == ["he", "waved", "extra_mention"]
    assert menu(page, "Document").input_value().startswith("meeting") and page.is_checked(".only-errors")
    assert texts(page, ".gold") == ["Bo said he left the café.", "He waved to him."]
    assert texts(page, ".current") == texts(page, ".examples .quote:nth-child(2) mark") == ["him"]


def test_back_returns_from_a_document_to_the_example(page):
    page.click("[data-value=missing_mention]")
    assert "lost to pruning" in texts(page, ".facts span")
    page.get_by_text("Open in").click()
    assert "Lost to pruning" in texts(page, ".inspector")[0]
    assert texts(page, ".gold .current") == ["It"] and is_on_screen(page, ".current")
    go_back(page)
    assert focused(page) == address(page)["example"] == f"{HOSTILE}:11-11:missing_mention"
    assert is_on_screen(page, "li[aria-current=true]")


def test_a_link_opens_an_example_on_any_page_or_outside_the_filters(visit, report):
    page = visit(report, "#tab=gap&class=all&example=row-29")
    assert focused(page) == "row-29" and is_on_screen(page, "li[aria-current=true]")
    assert "Showing 51 to 60 of 60" in texts(page, ".status")[0]
    page.get_by_text("Show earlier").last.click()
    assert "Showing 26 to 60 of 60" in texts(page, ".status")[0]
    assert focused(visit(report, "#tab=gap&gender=feminine&example=row-3")) == "row-3"


def test_each_tab_keeps_its_own_choices(gap):
    menu(gap, "Gender").select_option("masculine")
    gap.focus("#tab-2")
    gap.keyboard.press("End")
    assert address(gap) == {"tab": "training"}
    assert texts(gap, "figcaption .key") == ["loss", "train/x", "dev/x"]
    gap.click("#tab-2")
    assert address(gap)["gender"] == menu(gap, "Gender").input_value() == "masculine"


def test_search_is_for_whole_words_in_all_that_an_example_shows(page):
    def found(query):
        shown(page, ".search").fill(query)
        return len(texts(page, ".examples li")), set(highlighted(page, "search"))

    assert found("CAFE") == (2, {"café"})  # In the context, outside any marked span.
    assert found("zoe came") == (2, {"Zoë came"})  # Across the edge of a mark.
    assert found("he") == (3, {"he", "He"})
    assert found("meeting") == (2, {"meeting"})
    assert found("caf") == found("(") == (0, set())
    assert "whole words" in texts(page, ".examples .status")[0]


def test_search_finds_a_correct_row_by_its_id_and_offers_what_filters_hide(gap):
    shown(gap, ".search").fill("row-3 ")
    assert texts(gap, ".facts > *") == ["Correct", "row-3", "masculine"]
    shown(gap, ".search").fill("he left")
    gap.get_by_text("Show 15 more that the filters hide").click()
    assert "of 29" in texts(gap, ".status")[0]


def test_find_says_when_a_document_lacks_the_words_and_where_they_are(page):
    page.fill(".finder", "LIKED")
    assert texts(page, ".sentence .gold") == ["It liked her"]
    assert highlighted(page, "find") == ["liked", "liked"]
    menu(page, "Document").select_option(index=1)
    assert texts(page, ".documents .status")[0].startswith("No sentence of this document has “LIKED”.")
    page.click(".documents .status a")
    assert texts(page, ".sentence .gold") == ["It liked her"]
    shown(page, ".documents .clear").click()
    assert len(texts(page, ".sentence .gold")) == 3


def test_a_figures_link_opens_exactly_the_rows_that_it_counts(gap):
    counted = {row[0]: row[2] for row in cells(gap, "[aria-label=Pronoun]")}
    menu(gap, "Gender").select_option("feminine")
    menu(gap, "Class").select_option("correct")
    shown(gap, ".search").fill("nobody")
    shown(gap, "[data-filter=pronoun][data-value=he]").click()
    assert str(len(texts(gap, "li"))) == counted["he"] == "14"
    shown(gap, "[data-value=wrong_name]").click()
    assert "Showing 1 to 25 of 30" in texts(gap, ".status")[0]


def test_back_undoes_a_menu_and_the_button_that_clears_it(gap):
    menu(gap, "Gender").select_option("masculine")
    menu(gap, "Class").select_option("correct")
    shown(gap, ".clear").click()
    seen = []
    for _ in range(3):
        seen.append(
            (menu(gap, "Gender").input_value(), menu(gap, "Class").input_value(), len(texts(gap, "li")))
        )
        go_back(gap)
    assert seen == [("", "", 25), ("masculine", "correct", 15), ("masculine", "", 14)]
    assert menu(gap, "Gender").input_value() == ""


def test_a_linked_row_is_not_counted_under_filters_that_it_fails(visit, report):
    page = visit(report, "#tab=gap&gender=feminine&example=row-3")
    assert "Showing 1 to 16 of 16" in texts(page, ".status")[0]
    assert (len(texts(page, "li")), texts(page, ".outside .facts span")[0]) == (17, "row-3")
    shown(page, "li:not(.outside) .facts a").first.click()
    assert (len(texts(page, "li")), texts(page, ".outside")) == (16, [])


def test_a_missing_entity_opens_on_the_link_that_failed(visit, report):
    page = visit(report, "#class=missing_entity")
    page.get_by_text("Open in").last.click()
    assert texts(page, ".gold .current") == ["he"]
    page.keyboard.press("Escape")
    page.get_by_text("1: Bo").click()
    assert texts(page, ".gold .current") == ["he"]


def test_the_page_says_at_its_top_that_it_holds_the_texts(page):
    assert "holds the texts" in texts(page, "header .privacy")[0]


def test_show_more_moves_the_focus_to_the_first_new_example(gap):
    shown(gap, ".more").press("Enter")
    assert len(texts(gap, "li")) == 30
    assert shown(gap, "li").nth(25).evaluate("item => item === document.activeElement")
    example = focused(gap)
    gap.reload()
    assert focused(gap) == example and is_on_screen(gap, "li[aria-current=true]")


def test_an_entity_is_lit_and_listed_on_both_sides_and_a_key_steps_through_it(visit, report):
    page = visit(report, "#document=meeting")
    page.locator(".gold .mention", has_text="He").last.click()
    assert texts(page, ".predicted .lit") == ["Zoë", "Bo", "he", "He", "him"]
    assert cells(page, ".listing") == [
        ["Zoë conflated", "1", "1", "2"],
        ["Bo conflated", "2", "2", "2"],
        ["him extra", "3", "none", "2"],
        ["he", "2", "2", "2"],
        ["He", "3", "2", "2"],
    ]
    seen = []
    for key in "nnnnp":
        page.keyboard.press(key)
        seen += texts(page, ".current")
    assert seen == ["Zoë", "Bo", "him", "he", "him"]
    page.keyboard.press("Escape")
    assert cells(page, ".listing") == [["2: Bo", "5", "3"], ["1: Zoë", "1", "1"]]


def test_the_choice_stays_when_another_entity_comes_under_the_pointer(page):
    page.locator(".gold .mention").first.click()
    lit = texts(page, ".lit")
    page.locator(".gold .mention", has_text="It").last.hover()
    assert texts(page, ".lit") == lit
    assert texts(page, ".gold .hovered") == ["her old dog", "it", "It", "her"]


def test_the_keyboard_reaches_mentions_and_their_reasons(page):
    page.focus(".only-errors")
    for key in ("Tab", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert focused(page) == "predicted:2-4"
    assert texts(page, ".heads > *") == ["her 10%", "old 20%", "dog 70%"]
    page.locator(".predicted .mention").last.focus()
    assert texts(page, ".inspector .choice") == ["it 5 words back 75.0%", "She 7 words back ✓ gold25.0%"]


def test_right_then_left_returns_to_a_mention_with_no_twin(visit, report):
    page = visit(report, "#mention=gold:11-11")
    page.keyboard.press("ArrowRight")
    assert focused(page) == "predicted:13-13"
    page.keyboard.press("ArrowLeft")
    assert focused(page) == "gold:11-11"


def test_a_key_steps_through_the_errors_of_a_document(visit, report):
    page, seen = visit(report, "#document=meeting&mention=predicted:5-5"), []
    for key in "eeeE":
        page.keyboard.press(key)
        seen += texts(page, ".current")
    assert seen == ["him", "Zoë", "Bo", "Zoë"]


def test_a_held_key_leaves_the_address_of_where_it_stopped(visit, report):
    page = visit(report, "#mention=gold:0-0")
    for _ in range(3):
        page.keyboard.down("ArrowDown")
    page.keyboard.up("ArrowDown")
    assert address(page)["mention"] == focused(page) == "gold:6-6"


AGREEMENT = """() => {
    const faults = [], more = document.querySelector(".more"), panel = document.querySelector(".about");
    while (!more.hidden) more.click();
    const items = [...document.querySelectorAll(".list li")];
    for (const item of items) {
        item.querySelector(".facts a:last-child").click();
        const node = document.activeElement, label = item.querySelector("b").textContent;
        if (!node.matches(".alone, .mislinked")) faults.push(`${item.example.id} is drawn as correct`);
        if (!node.closest(".sentence").hasError) faults.push(`${item.example.id} would be hidden`);
        if (!panel.textContent.includes(label)) faults.push(`${item.example.id} is not named`);
        for (const other of document.querySelectorAll(".sentence :is(.alone, .moved)")) {
            if (!other.mention.errors.length) faults.push(`${other.mention.id} differs for no error`);
        }
    }
    return [new Set(items.map((item) => item.example.kind)).size, faults];
}"""


def test_the_viewer_and_the_list_agree_on_random_responses(visit, document, tmp_path):
    draw = random.Random(0)
    spans = [(n, n) for n in range(12)] + [(n, n + 1) for n in range(0, 12, 3)]

    def side(name):
        chosen = draw.sample(spans, 11)
        entities = (sorted(chosen[start:stop]) for start, stop in ((0, 4), (4, 8), (8, 10), (10, 11)))
        return document("the cat saw | the dog and | the bird by | the old tree", *entities, name=name)

    key, response = ([side(f"d{n}") for n in range(4)] for _ in range(2))
    write_report(tmp_path / "report.html", [Evaluation("random", key, response)], title="random")
    assert visit(tmp_path / "report.html").evaluate(AGREEMENT) == [7, []]


def test_a_mention_that_only_lies_on_a_gold_ones_words_is_drawn_as_wrong(visit, document, tmp_path):
    key = [document("Ann said she left", [0, 2])]
    # Two mentions cut the word "she", and a third is that word.
    clusters = (((0, 3), (9, 11)), ((4, 8), (9, 10)), ((9, 12), (13, 17)))
    response = [
        TextClusters(
            "story", "Ann said she left", tuple(tuple(TextSpan(*span) for span in own) for own in clusters)
        )
    ]
    with pytest.warns(GapcorefWarning):
        write_report(tmp_path / "report.html", [Evaluation("cut", key, response)], title="cut")
    page = visit(tmp_path / "report.html")
    assert texts(page, ".predicted .alone") == ["said", "she", "she", "left"]
    assert page.evaluate(AGREEMENT)[1] == []


def test_a_row_shows_what_decided_it(gap):
    first = "li:first-child"
    assert cells(gap, f"{first} .answer") == [
        ["Ranker: link score", "none", "+2.50"],
        ["Ranker: same entity", "none", "90.0%"],
        ["Funnel: logit", "none", "−1.25"],
        ["Pronoun's attention", "10.0%", "60.0%"],
        [f"{HOSTILE} × 0.75", "✗ B", "10%", "90%", "0%"],
        ["cnn × 0.25", "✓ A", "80%", "10%", "10%"],
    ]
    lines = ["Beth · she", "lost to pruning", "the pronoun's", "Beth 60% · left 30% · Ann 10%"]
    assert texts(gap, f"{first} .reasons .quote > :last-child") == lines
    assert texts(gap, f"{first} .attended") == ["Ann", "Beth", "left"]
    assert texts(gap, f"{first} u") == ["Beth", "she"]


def test_bars_draw_the_gain(page):
    widths = page.locator("#panel-1 a.bar .track > span").evaluate_all(
        "bars => bars.map((bar) => bar.offsetWidth)"
    )
    gains = [float(text.split()[0]) for text in texts(page, "a.bar b")]
    assert gains == sorted(gains, reverse=True) and len(set(gains)) > 3
    assert widths == pytest.approx([widths[0] * max(gain, 0) / gains[0] for gain in gains], abs=1.5)


def test_the_gain_of_a_gap_class_is_the_f1_with_those_rows_right(row):
    rows = [row(str(n), "A") for n in range(4)]
    labels = [(True, False), (True, False), (False, True), (False, False)]
    section = gap_section(
        Evaluation("", rows, [GapAnswer(r.id, own) for r, own in zip(rows, labels, strict=True)])
    )
    assert list(section.analysis.gains.values()) == pytest.approx([600 / 7 - 400 / 7, 0, 75 - 400 / 7])


def test_bias_is_explained_and_kept_out_of_the_f1_column(gap):
    assert "Bias: feminine F1 over masculine F1; 1 is parity" in texts(gap, ".headlines dt")
    assert [row[0] for row in cells(gap, "[aria-label=Pronouns]")] == ["Overall", "Masculine", "Feminine"]


def test_calibration_shows_the_size_of_each_bin(gap):
    sizes = list(map(int, texts(gap, ".bin text")))
    radii = shown(gap, ".bin circle").evaluate_all("dots => dots.map((dot) => dot.r.baseVal.value)")
    assert sum(sizes) == 60
    assert radii.index(max(radii)) == sizes.index(max(sizes))
    assert len(texts(gap, ".bin path")) == len(sizes)


def test_calibration_bins_confidence_against_accuracy():
    plot = calibration_plot([(1.0, True), (0.9, False), (0.55, True)], "answer")
    assert [each[:4] for each in plot.bins] == [
        pytest.approx((55, 1, 55, 100)),
        pytest.approx((95, 2, 95, 50)),
    ]
    # As scipy.stats.binomtest(k, n).proportion_ci(method="wilson") has them.
    assert [end for each in plot.bins for end in each.interval] == pytest.approx(
        [20.65, 100, 9.45, 90.55], abs=0.01
    )
    assert plot.error == pytest.approx(45)


def test_curves_survive_one_point_and_a_loss_that_is_not_a_number():
    history = [HistoryPoint("a", 0, {"loss": float("nan"), "dev/gap": 0.0}), HistoryPoint("b", 0, {})]
    ((plot,),) = training_plots(history).values()
    assert (plot.title, plot.x.share(0), plot.y.share(0)) == ("F1", 0, 0)


@pytest.mark.parametrize(
    ("constraint", "reason"), [("same name", "constraint “same name” decided"), (None, "count together")]
)
def test_a_conflation_shows_the_link_that_was_taken_and_why(visit, document, tmp_path, constraint, reason):
    text = "Ann said she saw Eve | Then Bo said he left"
    key, response = [document(text, [0, 2], [6, 8])], [document(text, [0, 2, 6, 8])]
    links = Link((4, 4), 0.4), Link((0, 0), 0.35, taken=True), Link((2, 2), 0.25)
    why = {"story": Explanation((MentionExplanation((6, 6), links, (1.0,), constraint),))}
    write_report(tmp_path / "report.html", [Evaluation("taken", key, response, why)], title="taken")
    page = visit(tmp_path / "report.html")
    assert texts(page, ".examples mark") == ["Bo", "Ann"]
    page.get_by_text("Open in").click()
    assert texts(page, ".error .pair") == ["Bo wrongly linked to Ann"]
    assert texts(page, ".about .choice")[0] == "Ann 6 words back ← taken35.0%"
    assert reason in texts(page, ".decision")[0]
