"""A reader at a browser, who sees only what the page shows."""

import csv
import io
import re
from urllib.parse import urlencode

import pytest


class Reader:
    def __init__(self, page, url):
        self.page, self.url = page, url

    def visit(self, **state):
        """As from a link that someone sent."""
        self.page.goto("about:blank")
        self.page.goto(f"{self.url}#{urlencode(state)}")
        return self.settled()

    def settled(self):
        self.page.wait_for_selector("main[aria-busy=false]")
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.page.wait_for_selector("main[aria-busy=false]")
        return self

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()
        return self.settled()

    def search(self, text):
        self.page.get_by_role("searchbox").fill(text)
        return self.settled().text

    def choose(self, subset):
        self.page.get_by_role("combobox", name="Subset").select_option(subset)
        return self.settled()

    @property
    def text(self):
        return self.page.inner_text("main")

    @property
    def heading(self):
        return " ".join(self.page.inner_text("h1").split())

    def rows(self, title):
        """The table of this name, as a mapping from heading to text for each row."""
        table = self.page.locator(f'table[aria-label^="{title}"]')
        if not table.count():
            return []
        headings = table.locator("th").evaluate_all(
            "(cells) => cells.map((cell) => cell.innerText || cell.textContent)"
        )
        cells = table.locator("tbody tr").evaluate_all(
            "(rows) => rows.map((r) => [...r.cells].map((c) => c.textContent))"
        )
        return [dict(zip((text.split("\n")[0] for text in headings), row, strict=True)) for row in cells]

    def figure(self, title):
        return self.page.locator("figure", has=self.page.get_by_role("heading", name=title))

    def save(self, button):
        with self.page.expect_download() as download:
            button.click()
        self.saved_as = download.value.suggested_filename
        return download.value.path().read_text("utf-8-sig")

    def saved_csv(self):
        """The first table's rows, and the lines of its caption."""
        text = self.save(self.page.get_by_role("button", name="Save as CSV").first)
        table, caption = text.split("\n\n")
        return list(csv.DictReader(io.StringIO(table))), caption


def numbers(text):
    return [float(number.replace(",", "")) for number in re.findall(r"-?\d[\d,]*\.?\d*", text)]


def as_shown(*scores):
    return pytest.approx(list(scores), rel=0.005, abs=0.0051)
