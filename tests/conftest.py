import io
import logging
import os
import shutil
import signal
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

from gapcoref.cli import main
from gapcoref.data_prep.utilities.progress import log

SHARED = Path(__file__).resolve().parents[2] / "shared"
SLOW_FIXTURES = {"shared", "demo", "tiny_config", "tiny_model", "passage_of", "browser"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks as slow each test that needs a corpus, an encoder, a spaCy pipeline or a browser."""
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps the tests out of the user's own corpus and feature caches."""
    os.environ["GAPCOREF_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell's background job ignores Ctrl-C, and the commands that tests start would inherit that."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def shared(monkeypatch):
    """The folder with the corpora and the reference scorer's cases, set as the download mirror."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the corpora in ../shared")
    monkeypatch.setenv("GAPCOREF_DATA_MIRROR", str(SHARED / "data"))
    return SHARED


@pytest.fixture(params=["generated", pytest.param("the scorer's own", marks=pytest.mark.slow)])
def scorer_cases(request):
    """Keys and responses with the reference scorer's figures. Its own are under CC BY-SA, and not in git."""
    if request.param == "generated":
        return Path(__file__).parent / "fixtures" / "scorer-cases"
    return request.getfixturevalue("shared") / "scorer-cases"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process: `cli("score", key, response)`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    yield run
    log.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder and the outcome of one `run demo`, for every test that needs one."""
    folder = tmp_path_factory.mktemp("demo")
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main(["run", "demo", "--out", str(folder)])
    log.setLevel(logging.NOTSET)
    return folder, Outcome(stop.value.code or 0, out.getvalue(), err.getvalue())


@pytest.fixture(scope="session")
def tiny_config():
    return Path(__file__).parent / "fixtures" / "tiny.conf"


@pytest.fixture(scope="session")
def tiny_model():
    """A folder in format version 1. It must open in every later release, so never write it again."""
    return Path(__file__).parent / "fixtures" / "model-v1"


@pytest.fixture(scope="session")
def tiny(tiny_config):
    """The tiny experiment, with `key=value` overrides."""
    from gapcoref.training.experiments import load_experiment

    return lambda *overrides: load_experiment("tiny", config=tiny_config, overrides=overrides)


@pytest.fixture(scope="session")
def tiny_encoder(tiny):
    from e2e_coref.encoder.encoder import Encoder

    return Encoder(tiny().encoder)


@pytest.fixture(scope="session")
def samples():
    from gapcoref.training.data import SAMPLES

    return SAMPLES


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
