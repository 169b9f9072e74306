import shutil

import pytest

from gapcoref.data_prep.gap import GapAnswer
from gapcoref.eval.evaluation import Evaluation, Explanation, HistoryPoint, Link, MentionExplanation
from gapcoref.eval.report import write_report
from gapcoref.eval.report.plots import calibration_plot, training_plots

HOSTILE = "</script><script>window.ran=1</script><img/src=x/onerror=window.ran=1>\"'&amp;<!--"
TEXT = f"Ann saw her old dog . | She fed it {HOSTILE} . | It liked her"


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="module")
def report(tmp_path_factory, document, row):
    key = [
        document(TEXT, [0, 2, 6, 13], [(2, 4), 8, 11], name=HOSTILE, genre=HOSTILE),
        document("Bo said he left", [0, 2]),
    ]
    # The second entity has mentions that cross each other and a sentence's end.
    response = [
        document(TEXT, [0, 2, 6], [(2, 4), 8, 13], [(4, 6), 9], name=HOSTILE),
        document("Bo said he left"),
    ]
    why = Explanation(
        (
            MentionExplanation((2, 4), (Link(None, 1.0),), (0.1, 0.2, 0.7)),
            MentionExplanation((13, 13), (Link((6, 6), 0.25), Link((8, 8), 0.75)), (1.0,)),
        )
    )
    rows = [row(f"row-{n}", "A", "he" if n % 2 else "she") for n in range(59)]
    rows.append(row(HOSTILE, "A", text=f"😀 Ann {HOSTILE} Beth and {{}} left"))
    answers = [GapAnswer.from_probabilities(r.id, (0.5, n / 59, 0)) for n, r in enumerate(rows)]
    history = [
        HistoryPoint(HOSTILE, n, {"loss": 1 / n, "train/x": 10 * n, "dev/x": 9 * n}) for n in (1, 2, 3)
    ]
    path = tmp_path_factory.mktemp("report") / "report.html"
    evaluations = [Evaluation(HOSTILE, key, response, {HOSTILE: why}), Evaluation("GAP", rows, answers)]
    write_report(path, evaluations, title=HOSTILE, history=history)
    return path


@pytest.fixture(scope="module")
def tab(browser):
    # With the page's security policy off, only our own escaping keeps the text from running.
    return browser.new_page(bypass_csp=True)


@pytest.fixture
def page(tab, report):
    failures = []
    tab.on("pageerror", lambda error: failures.append(error))
    tab.goto(report.as_uri())
    yield tab
    assert not failures
    assert tab.evaluate("window.ran") is None


def texts(page, selector):
    return page.locator(f"{selector} >> visible=true").all_text_contents()


def test_the_page_runs_under_its_own_policy_and_loads_nothing(browser, report):
    page, seen = browser.new_page(), []
    page.on("request", lambda request: seen.append(request.url))
    page.on("console", lambda message: seen.append(message.text))
    page.goto(report.as_uri())
    assert page.locator(".examples li").count() == 5
    assert seen == [report.as_uri()]


def test_users_text_stays_text(page):
    assert page.title() == HOSTILE
    assert texts(page, "h1") == [HOSTILE]
    assert HOSTILE in page.locator(".chooser option").first.text_content()
    assert HOSTILE in texts(page, ".sentence .gold")[1]
    page.click("#tab-2")
    assert HOSTILE in texts(page, ".examples li p")[0]
    assert texts(page, ".examples li:first-child mark") == ["Ann", "Beth", "she"]
    assert page.locator("img").count() == 0


def test_nested_and_crossing_mentions_leave_the_words_whole(page):
    assert texts(page, ".gold .mention .mention") == ["her1"]
    words = page.evaluate("""() => {
        document.querySelectorAll("sub").forEach((label) => label.remove());
        const cells = (side) => [...document.querySelectorAll(side)].map((cell) => cell.textContent);
        return [cells(".gold"), cells(".predicted")];
    }""")
    assert words[0] == words[1] == ["Ann saw her old dog. ", f"She fed it {HOSTILE}. ", "It liked her "]


def test_hovering_lights_an_entity_on_both_sides(page):
    page.locator(".gold .mention").first.hover()
    assert texts(page, ".gold .lit") == ["Ann1", "her1", "She1", "her1"]
    assert texts(page, ".predicted .lit") == ["Ann1", "her1", "She1", "her2"]


def test_the_keyboard_reaches_mentions_and_their_reasons(page):
    page.focus(".only-errors")
    for key in ("Tab", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert page.locator(".predicted .current").count() == 1
    assert texts(page, ".inspector .choice")[1:] == ["her10.0%", "old20.0%", "dog70.0%"]
    page.locator(".predicted .mention").last.focus()
    first, second = texts(page, ".inspector .choice")
    assert first.split() == ["it", "5", "words", "back", "75.0%"]
    assert second.split() == ["She", "7", "words", "back", "✓", "gold25.0%"]
    page.focus("#tab-1")
    page.keyboard.press("End")
    assert texts(page, "figcaption .key") == ["loss", "train/x", "dev/x"]


def test_a_bar_leads_to_its_examples_and_they_to_their_document(page):
    page.click("[data-kind=missing_mention]")
    assert texts(page, ".examples .facts b") == ["Missing mention", "lost to pruning"]
    page.click(".examples .link")
    assert "Lost to pruning" in texts(page, ".inspector")[0]
    page.click("[data-kind=missing_entity]")
    page.click(".examples .link")
    assert texts(page, ".gold .current") == ["Bo1"]


def test_sentences_can_be_searched(page):
    page.fill(".finder", "LIKED")
    assert len(texts(page, ".sentence .gold")) == 1


def test_gap_examples_are_paged_filtered_and_searched(page):
    page.click("#tab-2")
    panel = page.locator("#panel-2")
    assert panel.locator("li").count() == 25
    panel.locator(".more").click()
    assert panel.locator("li").count() == 30
    panel.get_by_role("combobox", name="Gender").select_option("masculine")
    assert panel.locator("li").count() == 14
    panel.get_by_role("searchbox").fill("row-33 ")
    assert texts(page, ".examples .facts span") == ["row-33", "masculine"]


def test_calibration_bins_confidence_against_accuracy():
    plot = calibration_plot([(1.0, True), (0.9, False), (0.55, True)], "answer")
    assert [point[:2] for point in plot.lines[0].points] == [
        pytest.approx((55, 100)),
        pytest.approx((95, 50)),
    ]
    assert "45.0 points" in plot.caption


def test_curves_survive_one_point_and_a_loss_that_is_not_a_number():
    history = [HistoryPoint("a", 0, {"loss": float("nan"), "dev/gap": 0.0}), HistoryPoint("b", 0, {})]
    ((plot,),) = training_plots(history).values()
    assert (plot.title, plot.x.share(0), plot.y.share(0)) == ("F1", 0, 0)
