"""The review page, in headless Chromium."""

import codecs
import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from alligator_tasks.graphs.building.builder import build_index
from tests.support.files import write_rows
from tests.web.browser import choose, go, on_card, opened, press, search, skip_to
from tests.web.client import CITIES, FILMS, SPRINGFIELD, TOKYO, Table, records, served, wait_for
from tests.web.people import CASTS, NAMES, people_index

pytestmark = pytest.mark.slow


@pytest.fixture
def browsing(browser):
    """For a test that needs a server of its own."""

    @contextmanager
    def started(*arguments):
        with served(*arguments) as (_, link, api), opened(browser, link) as page:
            yield page, api

    return started


def downloaded(page, name):
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    content = download.value.path().read_bytes()
    assert content.startswith(codecs.BOM_UTF8)
    return records(content.decode("utf-8-sig"))


def test_upload_correct_by_keyboard_relink_and_download(page, own):
    page.get_by_label("Upload tables").set_input_files(FILMS)
    expect(page.locator("[data-status=done] tbody tr")).to_have_count(14)
    expect(page.locator("thead .type")).to_have_text(["film", "human"])
    expect(page.locator(".relations")).to_contain_text("Title director → Director")
    assert "token" not in page.url
    table = Table(own.api, "films", "uploads")
    linked = table.get("/status")["version"]

    page.keyboard.press("q")
    skip_to(page, "Steve McQueen")
    expect(page.locator(".option", has_text="British artist")).to_contain_text("director of 12 Years a Slave")
    search(page, "Q159347")
    press(page, "Enter")
    expect(page.locator(".badge")).to_have_text("1")
    page.keyboard.press("r")
    expect(page.get_by_role("status")).to_have_text("Linked again")
    assert table.get("/status")["version"] != linked and table.get("/queue")["pending"] == 0

    row = next(row for row in downloaded(page, "Table, as CSV to open in Excel") if row["Director"] == "Steve McQueen")
    assert (row["Director_id"], row["Director_match"]) == ("Q159347", "true")
    (correction,) = downloaded(page, "Corrections, as CSV")
    assert (correction["value"], correction["id"]) == ("Steve McQueen", "Q159347")


def test_every_key_of_the_queue(page, own):
    rows = [["City", "Year"], ["Springfield", "1990"], ["Springfield", "2000"]]
    table = own.link(rows, {"NE": {"0": "LOCATION"}}, settings={"raw_min_confidence": 0})
    first, second = (each["id"] for each in table.get("/cells/0/0")["cell"]["candidates"][:2])
    page.goto(f"{page.url}d/t/review")

    def after(keys, decisions):
        press(page, keys)
        wait_for(lambda: sorted(each["id"] for each in table.get("/corrections")["data"]) == sorted(decisions))

    after("Enter", [first])
    on_card(page, "That was the last one")
    after("u", [])
    after("2", [second])
    after("u ArrowDown ArrowDown ArrowUp Enter u", [])
    after("s n ArrowDown Enter", ["", second])
    assert table.ids() == ["", second]
    after("u ArrowLeft 1", [first])
    after("u", [""])


def test_a_cell_is_decided_from_the_table_and_a_column_reclassified(page, own):
    table = own.link(CITIES, {"NE": {"0": "LOCATION"}})
    page.reload()
    page.get_by_role("link", name="t", exact=True).click()
    page.get_by_role("link", name="Amman").click()
    on_card(page, "Amman")
    search(page, "Springfield")
    choose(page, "in Ohio")
    expect(page.locator(".badge")).to_have_text("1")
    expect(page.locator("tbody tr").nth(1)).to_contain_text("Springfield")

    page.get_by_label("What Country holds").select_option("entities")
    expect(page.get_by_role("status")).to_have_text("Linked again")
    assert table.ids()[:2] == [TOKYO, SPRINGFIELD] and table.ids("Country")[0] == "Q17"


def test_text_from_cells_graphs_and_names_stays_text(browsing, tmp_path):
    markup = "<b id=injected>Bold</b> <img src=x>"
    graph = [["id", "label", "description", "type"], ["Q1", markup, markup, "Q2"], ["Q2", markup[:24], "", ""]]
    build_index([write_rows(tmp_path / "graph.csv", graph)], tmp_path / "index")
    with browsing("--graph", tmp_path / "index") as (page, api):
        Table(api, markup, markup).link([[markup], [markup]], {"NE": {"0": "OTHER"}})

        def shown_as_text(selector):
            expect(page.locator(selector).first).to_contain_text(markup)
            assert page.locator("#injected, img").count() == 0

        page.reload()
        shown_as_text(".dataset li")
        page.get_by_role("link", name=markup).click()
        shown_as_text("tbody td")
        page.keyboard.press("q")
        shown_as_text(".option:not(.none)")
        press(page, "1")
        shown_as_text("#notice")


def test_refusals_are_shown_and_a_missing_token_is_asked_for(page, own, tmp_path):
    (tmp_path / "empty.csv").touch()
    page.get_by_label("Upload tables").set_input_files(tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("empty.csv is empty")

    page.get_by_label("Other settings").fill(json.dumps({"target_rows": [99]}))
    page.get_by_label("Upload tables").set_input_files(FILMS)
    expect(page.get_by_role("alert")).to_contain_text("no row 99")

    page.goto(f"{page.url.partition('#')[0]}#token=wrong")
    page.get_by_label("Token").fill(own.api.headers["Authorization"].split()[1])
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Alligator").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label('Delete the table "films"').click()
    expect(page.locator(".dataset")).to_contain_text("0 tables")

    page.get_by_role("link", name="API").click()
    expect(page.locator(".opblock-summary-path", has_text="/search").first).to_be_visible()


def test_the_examples_can_be_reviewed_but_their_graph_takes_no_uploads(browsing):
    with browsing("--examples") as (page, api):
        expect(page.locator(".dataset li a")).to_have_text(["cities", "countries", "films"])
        expect(page.locator("main")).to_contain_text("Uploads are off")
        assert Table(api).send_rows(CITIES).status_code == 409
        assert Table(api, "films", "examples").relink().ids("Director")[0] == "Q42574"


def test_withheld_corrections_are_shown_and_can_be_applied(page, own):
    own.link().decide(0, [0], None)
    again = Table(own.api, "again").link()
    page.goto(f"{page.url}d/again")
    expect(page.get_by_role("note")).to_contain_text('1 correction not applied: they are for "t"')
    page.get_by_role("button", name="Apply them here").click()
    expect(page.locator(".standing")).to_contain_text("1 correction applied")
    expect(page.get_by_role("note")).to_have_count(0)
    assert again.ids()[0] == ""


def test_members_of_a_list_are_decided_one_by_one(browsing, tmp_path):
    with browsing("--graph", people_index(tmp_path)) as (page, api):
        table = Table(api).link(CASTS, None)
        go(page, table)
        expect(page.locator("thead .reading")).to_have_text(["names, linked", "lists of names, linked"])
        page.get_by_role("link", name="Xqzzy Wvut").click()
        on_card(page, "Xqzzy Wvut")
        expect(page.locator(".listed .current")).to_have_text("Xqzzy Wvut")
        search(page, "Ada")
        choose(page, "writer")
        wait_for(lambda: table.ids("Cast") == ["cora|dev", "dev|eli|ada", "dev"])

        page.keyboard.press("q")
        expect(page.locator(".queue header")).to_contain_text("5 to review")
        skip_to(page, "Dev Okafor")
        expect(page.locator(".option", has_text="actor")).to_contain_text("cast of")
        page.keyboard.press("n")
        wait_for(lambda: table.ids("Cast") == ["cora|", "|eli|ada", ""])
        page.keyboard.press("u")
        wait_for(lambda: table.ids("Cast") == ["cora|dev", "dev|eli|ada", "dev"])

        page.keyboard.press("t")
        page.get_by_role("link", name="Cora Marsh").click()
        on_card(page, "Cora Marsh")
        page.keyboard.press("w")
        on_card(page, "Cora Marsh; Dev Okafor")
        search(page, "duo")
        choose(page, "comedy duo")
        wait_for(lambda: table.ids("Cast") == ["duo", "dev|eli|ada", "dev"])


def test_a_name_in_parts_is_shown_whole_and_survives_a_new_class(browsing, tmp_path):
    with browsing("--graph", people_index(tmp_path)) as (page, api):
        table = Table(api).link([*NAMES, ["Ben", "Quill", "1964"]], None)
        go(page, table)
        page.get_by_label("What Born holds").select_option("ignored")
        readings = ['part of the name in "Last name"', 'names, together with "First name", linked', "ignored"]
        expect(page.locator("[data-status=done] thead .reading")).to_have_text(readings)
        page.keyboard.press("q")
        skip_to(page, "Ada Quill")
        expect(page.locator(".context td.current")).to_have_text(["Ada", "Quill"] * 2)
        page.keyboard.press("n")
        wait_for(lambda: table.ids("Last name") == ["", "cora", "", "eli", "ben"])
