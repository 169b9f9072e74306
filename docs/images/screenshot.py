"""Takes the README's pictures.

python docs/images/screenshot.py REPORT.html [DOCUMENT]   # report.png
python docs/images/screenshot.py http://127.0.0.1:8000    # serve.png, from a running `gapcoref serve`
"""

import re
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright


def show_report(page: Page, report: str, document: str = "") -> None:
    page.set_viewport_size({"width": 1400, "height": 1040})
    page.goto(Path(report).resolve().as_uri())
    chooser = page.locator(".chooser").first
    chooser.select_option(chooser.locator("option", has_text=document).first.get_attribute("value"))
    # Choosing a pronoun lights its entity, and shows its candidate antecedents.
    mentions = page.locator(".predicted .mention")
    pronouns = mentions.filter(has_text=re.compile(r"^(he|she|his|her|they)$", re.IGNORECASE))
    (pronouns.nth(2) if pronouns.count() > 2 else mentions.first).focus()
    page.evaluate("window.scrollTo(0, 0)")
    page.screenshot(path=Path(__file__).with_name("report.png"))


def show_service(page: Page, address: str) -> None:
    page.set_viewport_size({"width": 1000, "height": 300})
    page.goto(address)
    page.get_by_role("button", name="Resolve").click()
    page.locator("#rewrite").wait_for()
    page.screenshot(path=(path := Path(__file__).with_name("serve.png")), full_page=True)
    Image.open(path).quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def main(source: str, *rest: str) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        (show_service if source.startswith("http://") else show_report)(page, source, *rest)


if __name__ == "__main__":
    main(*sys.argv[1:])
