"""A real `rtqa serve`, with its workers, and Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.live_site import LiveSite

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    # Not for the whole session: Django refuses database calls while Playwright's loop is open.
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if chromium is None:
        pytest.skip("no Chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def site(browser, tmp_path):
    """An empty site of the test's own."""
    with LiveSite(tmp_path / "site") as site:
        yield site


@pytest.fixture
def visitor(browser, site):
    """A page that is not logged in. A script error or a request to another host fails the test."""
    context = browser.new_context(base_url=site.url, viewport={"width": 1320, "height": 900})
    page = context.new_page()
    problems = []
    ours = (site.url, "data:", "blob:")
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda said: "Security Policy" in said.text and problems.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(ours) or problems.append(sent.url))
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    context.close()
    assert problems == []


@pytest.fixture
def page(visitor, site):
    """The home page, as the administrator who has just set up the site."""
    visitor.goto(site.setup_url)
    visitor.get_by_label("Username").fill(site.username)
    visitor.get_by_label("Password", exact=True).fill(site.password)
    visitor.get_by_label("Password confirmation").fill(site.password)
    visitor.get_by_role("button", name="Create account").click()
    expect(visitor.get_by_role("heading", name="Welcome to rtqa")).to_be_visible()
    return visitor
