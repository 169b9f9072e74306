"""The two pages, in Chromium, and the manual's examples."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

HOSTILE = (
    '\n</textarea><script>window.ran = 1</script> "<img src=x onerror=window.ran=1>," said <b>Zoë</b> &amp;'
    "\n{{ 7 * 7 }} She won."
)


@pytest.fixture(scope="module")
def real_server(serving):
    with serving("base_open") as client:
        yield client


@pytest.fixture
def opened(browser):
    """Opens a page of a server. The test fails if a script does, or if the page asks for another address."""
    faults, pages = [], []

    def open_page(server, path="/", **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.route(
            lambda url: not url.startswith(server.address),
            lambda route: faults.append(route.request.url) or route.abort(),
        )
        page.goto(server.address + path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def submit(page, text):
    page.fill("textarea", text)
    with page.expect_navigation():
        page.get_by_role("button", name="Resolve").click()


def test_a_text_shows_its_entities_speakers_and_rewrite(real_server, opened):
    page = opened(real_server)
    submit(page, '"I have the map," said Mary. She smiled.')
    assert page.inner_text("#rewrite") == '"I have the map," said Mary. Mary smiled.'
    assert page.inner_text("#speakers") == 'Mary "I have the map,"'
    page.click("aside li button")
    assert page.locator("mark.chosen").all_inner_texts() == ["I", "Mary", "She"]
    page.press("textarea", "n")
    assert page.inner_text("output") == "1 of 3"
    page.fill("textarea", "Ann: I won my race.\nBob: Well done.\nAnn: Thanks.")
    page.check("[name=speakers]")
    with page.expect_navigation():
        page.press("textarea", "Control+Enter")
    assert page.inner_text("#rewrite").startswith("Ann: Ann won")
    assert page.is_checked("[name=speakers]")


def test_the_manuals_examples(real_server):
    manual = (Path(__file__).parents[3] / "docs" / "serving.md").read_text("utf-8")
    examples = re.findall(r"^\$ curl (.*)\n(.*)", manual, re.MULTILINE)
    assert examples
    for command, expected in examples:
        address, _, body = shlex.split(command)
        answer = real_server.post(address.partition(":8000")[2], data=body).text.strip()
        assert doctest.OutputChecker().check_output(expected, answer, doctest.ELLIPSIS), answer


def test_the_users_text_stays_text(server, opened):
    page = opened(server, bypass_csp=True)
    submit(page, HOSTILE)
    assert page.input_value("textarea") == HOSTILE
    assert page.text_content("#rewrite").startswith(HOSTILE[:-8])
    assert page.evaluate("[window.ran ?? null, document.images.length, document.scripts.length]") == [
        None,
        0,
        1,
    ]


def test_a_refused_text_stays_in_the_form(server, opened):
    page = opened(server)
    submit(page, text := "word " * 10_001)
    assert "the limit is 50,000" in page.get_by_role("alert").inner_text()
    assert page.input_value("textarea") == text


def test_the_token_is_a_browsers_password(locked_server, opened):
    page = opened(locked_server, http_credentials={"username": "", "password": "open:sesame"})
    submit(page, "Hello.")
    assert page.inner_text("#rewrite") == "Hello."


def test_the_openapi_page_works_with_no_network(server, opened):
    page = opened(server, "/docs#/default/resolve")
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response(re.compile("/resolve")) as answered:
        page.get_by_role("button", name="Execute").click()
    assert answered.value.json()["text"] == "Mary met John before he left."


def test_a_page_of_another_origin_is_refused(server, locked_server, browser):
    page = browser.new_page(http_credentials={"username": "", "password": "open:sesame"})
    page.goto(f"{locked_server.address}/health")
    with page.expect_response(re.compile("/resolve")) as answered:
        page.evaluate(
            "to => fetch(to, {method: 'POST', mode: 'no-cors', body: 'Hi.'})", f"{server.address}/resolve"
        )
    assert answered.value.status == 403
    page.close()
