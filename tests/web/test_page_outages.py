"""No decision is lost, or said to be, when the server restarts or a reply goes missing."""

import pytest
from playwright.sync_api import expect

from tests.web.browser import go, network, notice, opened, press, saved, shown
from tests.web.client import AMMAN, CITIES, RABAT, TOKYO, Table, served

pytestmark = pytest.mark.slow
ONE_COLUMN = {"NE": {"0": "LOCATION"}}


def answers(table):
    return [each["answer"]["id"] for each in table.get("/decisions")["data"]]


@pytest.mark.parametrize("way", ["form", "address", "new tab"])
def test_decisions_wait_for_the_token_of_a_restarted_server(browser, example_index, way):
    with served("--graph", example_index) as (process, link, api), opened(browser, link) as page:
        go(page, Table(api).link(CITIES, ONE_COLUMN), "review")
        shown(page)
        expect(page.locator(".evidence", has_text="…")).to_have_count(0)
        page.wait_for_load_state("networkidle")
        process.kill()
        press(page, "n n")
        with served("--graph", example_index, "--port", api.base_url.port) as (_, new_link, new_api):
            page.get_by_label("Token").fill("wrong")
            page.keyboard.press("Enter")
            expect(page.get_by_label("Token")).to_have_value("")
            page.get_by_text("The server does not take that token").click()
            page.keyboard.press("u")  # It must not reach the table, which is out of sight.
            expect(page.locator("#saving")).to_have_text("Saving 2 changes…")
            if way == "form":
                page.get_by_label("Token").fill(new_link)
                page.keyboard.press("Enter")
            else:
                (page if way == "address" else page.context.new_page()).goto(new_link)
            saved(page)
            assert answers(Table(new_api)) == [None, None]
            expect(page.locator(".queue li.decided")).to_have_count(2)
            page.keyboard.press("u")
            saved(page)
            assert answers(Table(new_api)) == [None]


@pytest.mark.parametrize("part", ["whole", "body"])
def test_a_decision_and_its_undo_are_saved_though_their_replies_are_lost(page, own, part):
    go(page, own.link(CITIES, ONE_COLUMN), "review")
    for key, expected in (("n", [None]), ("u", [])):
        network(page, lost={"pattern": "POST .*/decisions(/withdraw)?$", "part": part})
        press(page, key)
        saved(page)
        assert page.evaluate("network.lost") is None and answers(own) == expected
        assert "Not saved" not in page.get_by_role("status").inner_text()
        expect(page.locator(".queue li.decided")).to_have_count(len(expected))


def test_so_is_a_decision_on_all_that_a_filter_shows(page, own):
    go(page, own.link(CITIES, ONE_COLUMN))
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Outcome").select_option("matched")
    network(page, lost={"pattern": "POST .*/decisions/all", "part": "whole"})
    page.get_by_role("button", name="Accept all 3").click()
    notice(page, "Accepted 3 cells")
    assert set(answers(own)) == {TOKYO, AMMAN, RABAT}
    network(page, lost={"pattern": "PATCH", "part": "whole"})
    page.keyboard.press("u")
    notice(page, "Taken back: 3 cells")
    assert page.evaluate("network.lost") is None and answers(own) == []


def test_a_relink_whose_reply_is_lost_is_not_said_to_have_changed_nothing(page, own):
    go(page, own.link(CITIES, ONE_COLUMN))
    page.evaluate(
        "said = []; new MutationObserver(() => said.push(notice.innerText)).observe(notice, {childList: true})"
    )
    network(page, lost={"pattern": "POST .*/relink", "part": "whole"})
    page.get_by_label("What Country holds").select_option("entities")
    expect(page.get_by_label("What Country holds")).to_have_value("NE name")
    assert page.evaluate("said[0]").startswith("The server did not answer")
