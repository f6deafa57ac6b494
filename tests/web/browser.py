"""Headless Chromium on the review page, with a network that a test can slow down."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.faults.mongod import require
from tests.web.client import PATIENCE

WAIT = PATIENCE * 200  # Milliseconds.
expect.set_options(timeout=WAIT)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# A request that fits `network.held` waits until that changes, and one that fits `network.broken` gets an error.
# The next that fits `network.lost.pattern` reaches the server, and its reply or the body of that does not come back.
NETWORK = """
window.network = { held: null, broken: null, lost: null, delay: () => 0 };
// The page shows what a promise throws, so a fault of its own would pass for a message.
addEventListener("unhandledrejection", ({ reason }) => {
  if (reason instanceof TypeError || reason instanceof ReferenceError) console.error(`Uncaught: ${reason.stack}`);
});
const direct = window.fetch, pause = (time) => new Promise((resolve) => setTimeout(resolve, time));
window.fetch = async (url, options) => {
  const fits = (pattern) => pattern && new RegExp(pattern).test(`${options.method} ${url}`);
  await pause(network.delay());
  while (fits(network.held)) await pause(10);
  if (fits(network.broken)) return new Response('{"detail": "The database failed"}', { status: 503 });
  const response = await direct(url, options);
  await pause(network.delay());
  if (!fits(network.lost?.pattern)) return response;
  const [{ part }, failure] = [network.lost, new TypeError("Failed to fetch")];
  network.lost = null;
  if (part === "whole") throw failure;
  return new Response(new ReadableStream({ start: (stream) => stream.error(failure) }), response);
};
"""
_FAULT = re.compile("Content Security Policy|^Uncaught")
SAVES = "POST .*/decisions(/withdraw)?$"


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=QUIET)


@contextmanager
def opened(browser, link):
    """Yields a page at the printed link. No script of any tab may fail, or ask another host for anything."""
    faults, hosts = [], set()
    with browser.new_context() as context:
        context.set_default_timeout(WAIT)
        context.add_init_script(NETWORK)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: _FAULT.search(message.text) and faults.append(message.text))
        context.on("request", lambda request: request.url.startswith("http") and hosts.add(request.url.split("/")[2]))
        (page := context.new_page()).goto(link)
        page.wait_for_selector(".home")
        yield page
    assert faults == [] and hosts == {link.split("/")[2]}, (faults, hosts)


def network(page, **settings):
    page.evaluate("settings => Object.assign(network, settings)", settings)


def go(page, table, tab=""):
    page.goto(f"{page.url.partition('#')[0]}#/{table.dataset}/{table.name}{tab and '/'}{tab}")
    page.wait_for_selector(".page")
    return page


def second_tab(page):
    (other := page.context.new_page()).goto(page.url)
    other.wait_for_selector(".page")
    return other


def shown(page):
    """The name on the card, once a person can have read it."""
    return page.locator(".item[aria-busy=false] h2").inner_text()


def on_card(page, text):
    expect(page.locator(".item[aria-busy=false] h2")).to_have_text(text)


def press(page, keys):
    """Each key as a person would, who looks at the card first."""
    for key in keys.split():
        shown(page)
        page.keyboard.press(key)


def skip_to(page, text):
    page.locator(".queue li", has=page.get_by_text(text, exact=True)).first.click()
    on_card(page, text)


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    page.wait_for_selector(".options")
    shown(page)


def choose(page, text):
    """Clicks an option, once the facts have come and the options have stopped moving."""
    (option := page.locator(".option", has_text=text)).wait_for()
    expect(page.locator(".evidence", has_text="…")).to_have_count(0)
    page.wait_for_timeout(250)
    option.locator("strong").click()


def saved(page):
    expect(page.locator("#saving")).to_be_empty()


def notice(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)
