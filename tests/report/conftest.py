"""Headless Chromium. Every test that opens the report also fails on a script error or a request."""

import shutil

import pytest

from exomemory import cli
from exomemory.report import render


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    chromium = shutil.which("chromium") or pytest.fail("these tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def open_report(browser, tmp_path):
    path, trouble, pages = tmp_path / "report.html", [], []

    def open_report(address="", data=None, **options):
        if data:
            path.write_text(render(data), encoding="utf-8")
        else:
            assert cli.main(["report", "--out", str(path)]) == 0
        pages.append(page := browser.new_page(**{"locale": "en", "offline": True} | options))
        page.set_default_timeout(60_000)  # laying out the longest note takes 2 s of an idle core
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url))
        page.goto(f"{path.as_uri()}#{address}")
        return page

    yield open_report
    for page in pages:
        page.close()
    assert trouble == []
