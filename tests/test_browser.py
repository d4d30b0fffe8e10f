"""Neo4j Browser and the reports, in headless Chromium."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import graphkg

FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def page():
    found = [shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome")]
    if not any(found) and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(filter(None, found)), args=FLAGS)
        opened = browser.new_page(viewport={"width": 1300, "height": 900})
        opened.set_default_timeout(60_000)
        opened.outside = []

        def keep_to_loopback(route):
            if route.request.url.startswith(("http://127.0.0.1:", "file:")):
                route.continue_()
            else:
                opened.outside.append(route.request.url)
                route.abort()

        opened.route("**/*", keep_to_loopback)
        yield opened
        browser.close()


def log_in(page, workspace):
    page.goto(graphkg.browser(workspace, show=False)["url"])
    page.get_by_test_id("password").fill(workspace.server.password_file.read_text())
    page.get_by_test_id("connect").click()
    page.get_by_text("Each page holds a ready query").wait_for()


def run_editor(page):
    page.get_by_test_id("editor-Run").click()
    page.locator("g.relationship").first.wait_for(state="attached")


def test_the_guide_and_the_readme_query_show_predicted_edges(sample, page):
    if sample.remote:
        pytest.skip("only the local server serves the guide")
    log_in(page, sample)
    page.get_by_test_id("nextSlide").first.click()
    page.locator("pre.runnable").first.click()
    run_editor(page)
    expect(page.locator("g.relationship")).to_have_count(10)
    expect(page.locator("g.relationship path.b-outline").first).to_have_attribute("fill", "#E8710A")
    assert {circle.get_attribute("fill") for circle in page.locator("g.node circle.b-outline").all()} == {
        "#2F6FB3",
        "#6B2D86",
    }

    (query,) = re.findall(r"```cypher\n(.*?)```", (Path(__file__).parents[1] / "README.md").read_text(), re.S)
    page.locator("#monaco-main-editor").click()
    page.keyboard.insert_text(query)
    run_editor(page)
    expect(page.locator("g.relationship")).to_have_count(20)
    assert page.outside == []


def test_reports_open_offline_and_sort(sample, page, tmp_path):
    page.goto(graphkg.report(sample, "cystic fibrosis", out=tmp_path / "disease.html").as_uri())
    expect(page.get_by_role("img", name="Evidence graph")).to_have_count(20)
    table = page.locator("table").first
    for _ in range(2):
        table.get_by_role("columnheader", name="rank").click()
    ranks = list(map(int, table.locator("td:first-child").all_inner_texts()))
    assert ranks == sorted(ranks, reverse=True)
    page.goto(graphkg.report(sample, run="ranker", out=tmp_path / "run.html").as_uri())
    expect(page.get_by_text("Calibration on the test split")).to_be_visible()
    assert page.outside == []
