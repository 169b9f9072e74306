import shutil

import pytest

from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.gap import GapExample, TextSpan


@pytest.fixture(scope="session")
def document():
    """Builds a document from words with `|` between sentences. A mention is a span or one word's index."""

    def build(text, *clusters, name="story", **fields):
        sentences = tuple(tuple(sentence.split()) for sentence in text.split("|"))
        spans = tuple(tuple((m, m) if isinstance(m, int) else m for m in cluster) for cluster in clusters)
        return Document(name, sentences, spans, **fields)

    return build


@pytest.fixture(scope="session")
def row():
    """Builds a GAP row whose answer is "A", "B" or "neither"."""

    def build(
        id, answer, pronoun="she", *, text="Ann met Beth before {} left.", a="Ann", b="Beth", **columns
    ):
        start = text.index("{}")
        text = text.replace("{}", pronoun)
        names = (TextSpan(text.index(name), text.index(name) + len(name)) for name in (a, b))
        labels = (answer == "A", answer == "B")
        return GapExample(id, text, TextSpan(start, start + len(pronoun)), *names, labels, columns)

    return build


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="module")
def tab(browser):
    # With the page's security policy off, only our own escaping keeps the text from running.
    page = browser.new_page(bypass_csp=True)
    page.set_default_timeout(10_000)
    return page


@pytest.fixture
def visit(tab):
    """Opens a report afresh. The test fails if a script does, or if a user's text runs as one."""
    failures = []

    def note(error):
        failures.append(error)

    def open_report(path, address="", *, width=1280):
        tab.set_viewport_size({"width": width, "height": 720})
        tab.goto("about:blank")
        tab.goto(path.as_uri() + address)
        return tab

    tab.on("pageerror", note)
    yield open_report
    tab.remove_listener("pageerror", note)
    assert not failures
    assert tab.evaluate("window.ran") is None
