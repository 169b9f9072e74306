"""Takes the README's picture of a report: python docs/images/screenshot.py REPORT.html [DOCUMENT]"""

import re
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def main(report: str, document: str = "") -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 1040})
        page.goto(Path(report).resolve().as_uri())
        chooser = page.locator(".chooser").first
        chooser.select_option(chooser.locator("option", has_text=document).first.get_attribute("value"))
        # Choosing a pronoun lights its entity, and shows its candidate antecedents.
        mentions = page.locator(".predicted .mention")
        pronouns = mentions.filter(has_text=re.compile(r"^(he|she|his|her|they)$", re.IGNORECASE))
        (pronouns.nth(2) if pronouns.count() > 2 else mentions.first).focus()
        page.evaluate("window.scrollTo(0, 0)")
        page.screenshot(path=Path(__file__).with_name("report.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
