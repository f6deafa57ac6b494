"""The table's own tab, uploads, and the page in trouble or on a small screen."""

import pytest
from playwright.sync_api import expect

from tests.support.files import as_xlsx
from tests.web.browser import go, network, notice, on_card, opened, press, saved, second_tab, shown
from tests.web.client import CITIES, FILMS, TOKYO, Table, served, wait_for

pytestmark = pytest.mark.slow
ONE_COLUMN = {"NE": {"0": "LOCATION"}}
LONG = [
    ["City", *(f"Note {n}" for n in range(12))],
    *([city, *[f"row {n} of many"] * 12] for n, city in enumerate(["Tokyo", "Xqzzy"] * 70)),
]


def test_a_file_is_really_dragged_onto_the_page(page, own):
    box, devtools = page.locator(".drop").bounding_box(), page.context.new_cdp_session(page)
    drag = {
        "x": box["x"] + 20,
        "y": box["y"] + 20,
        "data": {"items": [], "files": [str(FILMS)], "dragOperationsMask": 1},
    }
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", drag | {"type": step})
    expect(page.locator("[data-status=done] tbody tr")).to_have_count(14)


def test_filtered_cells_are_decided_at_once_and_taken_back(page, own):
    go(page, own.link(LONG, ONE_COLUMN))
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Outcome").select_option("not found")
    expect(page.locator(".pager")).to_contain_text("1 to 50 of 70 rows found")
    page.get_by_role("button", name="Last").click()
    expect(page.locator("tbody tr").last).to_contain_text("row 139")
    page.get_by_label("Find text").fill("row 13")
    page.get_by_role("button", name="Reject all 6").click()
    notice(page, "Rejected 6 cells")
    assert own.get(outcome="decided")["data"]["fitting"]["rows"] == 6
    page.keyboard.press("u")
    notice(page, "Taken back: 6 cells")

    page.get_by_label("Go to row").fill("120")
    page.keyboard.press("Enter")
    expect(page.locator(".sought")).to_be_in_viewport()
    page.get_by_text("Scores", exact=True).click()
    page.get_by_label("Threshold").fill("40")
    expect(page.locator(".scores")).to_contain_text("would accept 70 of 70")
    page.get_by_role("button", name="Show these").click()
    page.get_by_role("button", name="Accept all 70").click()
    notice(page, "Accepted 70 cells")
    assert [each["answer"]["id"] for each in own.get("/decisions")["data"]] == [TOKYO]


def test_the_table_keeps_its_place_and_fits_a_laptop_and_a_phone(page, own):
    go(page, own.link(LONG, ONE_COLUMN))
    expect(page.locator(".pager")).to_be_in_viewport(ratio=1)
    page.keyboard.press("ArrowRight")
    row = page.locator("tbody tr", has_text="row 90 ")
    expect(row).to_contain_text(TOKYO)
    row.scroll_into_view_if_needed()
    top = row.bounding_box()["y"]
    row.get_by_role("link").click()
    press(page, "n")
    expect(row).to_contain_text("decided")
    assert row.bounding_box()["y"] == top
    page.locator(".sheet").evaluate("sheet => sheet.scrollTo(9999, sheet.scrollTop)")
    expect(row.locator("th")).to_be_in_viewport()

    page.set_viewport_size({"width": 340, "height": 640})
    for menu in ("Download", "File", "Linking", "Scores"):
        page.get_by_text(menu, exact=True).click()
        expect(page.locator(".menu[open] .card")).to_be_in_viewport(ratio=1)
        page.keyboard.press("Escape")
        expect(page.locator(".menu[open]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_the_reading_is_changed_by_choosing(page, own):
    own.send_file("City\nTokyo\nÅmman\nRabat\n".encode(), settings='{"column_types": {"City": "film"}}')
    go(page, own.done())
    page.get_by_label("Drop the type hint of City").click()
    expect(page.locator("[data-status=done] tbody")).to_contain_text(TOKYO)
    expect(page.locator(".hint")).to_have_count(0)
    for name, choice, cell in [("Encoding", "cp1252", "Ã…mman"), ("Header row", "none", "City")]:
        page.get_by_text("File", exact=True).click()
        page.get_by_label(name).select_option(choice)
        expect(page.locator("[data-status=done] tbody")).to_contain_text(cell)


def test_uploads_report_wherever_the_person_has_gone(page, own, tmp_path):
    (tmp_path / "empty.csv").touch()
    own.link()
    for file, report in [(tmp_path / "empty.csv", "empty.csv is empty"), (FILMS, "films.csv is uploaded")]:
        network(page, held="POST")
        page.get_by_label("Upload tables").set_input_files(file)
        address = go(page, own).url
        network(page, held=None)
        notice(page, report)
        assert page.url == address
        page.get_by_role("link", name="Alligator").click()
        expect(page.locator(".reports")).to_contain_text(file.name)

    (tmp_path / "book.xlsx").write_bytes(as_xlsx(A=CITIES, B=CITIES))
    page.get_by_label("Table name").fill("mine")
    page.get_by_label("Upload tables").set_input_files(tmp_path / "book.xlsx")
    expect(page.locator(".reports a")).to_have_text(["Open mine_A", "Open mine_B"])
    expect(page.get_by_label("Table name")).to_have_value("")
    page.get_by_role("link", name="Open mine_A").click()
    page.get_by_text("File", exact=True).click()
    expect(page.locator(".file select")).to_have_count(1)  # A workbook has neither an encoding nor a delimiter.


def test_a_new_tab_needs_no_token_and_another_browser_takes_the_printed_link(browser, page, own, site):
    expect(second_tab(go(page, own.link())).locator("tbody tr")).to_have_count(3)
    with browser.new_page() as stranger:
        stranger.goto(page.url)
        stranger.get_by_label("Token").fill(site[0])
        stranger.keyboard.press("Enter")
        expect(stranger.locator("tbody tr")).to_have_count(3)


def test_a_card_that_failed_to_load_recovers(page, own):
    network(page, broken="/cells/")
    go(page, own.link(CITIES[:2], ONE_COLUMN), "review")
    expect(page.get_by_role("alert")).to_contain_text("The database failed")
    network(page, broken=None)
    on_card(page, "Tokyo")


def test_a_stopped_server_is_said_to_be_away_and_gets_the_decision_when_it_is_back(browser, example_index, monkeypatch):
    with served("--graph", example_index) as (process, link, api), opened(browser, link) as page:
        go(page, Table(api).link(CITIES[:2], ONE_COLUMN), "review")
        shown(page)
        process.kill()
        expect(page.locator("#away")).to_be_visible()
        press(page, "n")
        monkeypatch.setenv("ALLIGATOR_API_TOKEN", link.partition("#token=")[2])
        with served("--graph", example_index, "--port", api.base_url.port):
            saved(page)
            expect(page.locator("#away")).to_be_hidden()
            wait_for(lambda: Table(api).ids() == [""])
