"""A whole job on the page of a bare server, and the faults that a newcomer met there."""

import subprocess

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.faults.mongod import require
from tests.ids.test_lasting import UNKNOWN
from tests.ids.test_server import as_csv, linked, upload_list
from tests.support.files import as_xlsx, read_rows
from tests.support.vendors import ORDERED, VENDORS
from tests.web.browser import go, network, notice, on_card, opened, press, saved, search, shown
from tests.web.client import CITIES, FILMS, Table, records, served

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bare_site(tmp_path_factory):
    with served("--home", tmp_path_factory.mktemp("bare")) as (_, link, api):
        yield link, api


@pytest.fixture
def bare(browser, bare_site):
    link, api = bare_site
    with opened(browser, link) as page:
        yield page, api
    for kind, name in (("datasets", "dataset_name"), ("lists", "name")):
        for each in api.get(f"/{kind}").json()["data"]:
            api.delete(f"/{kind}/{each[name]}")


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def downloaded(page, name):
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value


def in_libreoffice(download, folder):
    download.save_as(path := folder / download.suggested_filename)
    command = [require("soffice"), f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    subprocess.run(
        [*command, "--convert-to", "xlsx", "--outdir", folder / "opened", path], check=True, capture_output=True
    )
    header, *rows = openpyxl.load_workbook(folder / "opened" / f"{path.stem}.xlsx").active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_from_two_spreadsheets_to_a_download_with_ids_and_an_added_column(bare, tmp_path):
    page, _ = bare
    rows = [["Kreditor", "Firma", *VENDORS[0][2:]], *VENDORS[1:]]
    page.get_by_label("Upload a list").set_input_files(file("vendors.xlsx", as_xlsx(Vendors=rows)))
    expect(page.locator(".lists").get_by_role("alert")).to_contain_text('Choose it as "Id column"')
    page.get_by_label("Id column of vendors").select_option("Kreditor")
    page.get_by_label("Label column of vendors").select_option("Firma")
    page.get_by_role("button", name="Use these columns").click()
    expect(page.get_by_label("Link to")).to_have_value("list:vendors")
    page.get_by_label("Upload tables").set_input_files(file("orders.csv", as_csv([*UNKNOWN, ["7009", "CSW", ""]])))
    expect(page.locator(".standing")).to_contain_text("linked to vendors")
    expect(page.locator("[data-status=done] tbody tr")).to_have_count(9)

    page.get_by_text("Linking", exact=True).click()
    page.get_by_label("Word", exact=True).fill("CSW")
    page.get_by_label("Its synonym").fill("Corvane Software")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("tbody tr").last).to_contain_text("V-003")
    page.get_by_text("Linking", exact=True).click()
    page.get_by_label("Give new ids").click()
    expect(page.locator(".standing")).to_contain_text("2 new ids")

    page.get_by_role("link", name="Add columns").click()
    expect(page.get_by_role("row", name="Tax ID")).to_contain_text("GB104")
    page.get_by_label("Tax ID").check()
    notice(page, "now have the column Tax ID")
    for name in ("Table, as Excel", "Table, as CSV to open in Excel", "Table, as exact CSV"):
        found = in_libreoffice(downloaded(page, name), tmp_path)
        assert [row["Supplier_id"] for row in found[:4]] == ORDERED[:4] and found[4]["Supplier_id"].startswith("new-")
        assert found[0]["Supplier_Tax_ID"] == "GB104"
    assert [row["Firma"] for row in in_libreoffice(downloaded(page, "New entities"), tmp_path)] == [
        "Zyxt Quarry",
        "Wexcombe Glass",
    ]


def test_groups_are_split_merged_and_taken_back(bare):
    page, api = bare
    go(page, table := linked(api, graph="none")).locator("tbody a", has_text="Zyxt Qarry").click()
    expect(page.locator(".group")).to_have_count(1)
    page.get_by_label("Zyxt Qarry").check()
    page.get_by_role("button", name="Split off the ticked").dblclick()
    notice(page, "Split off as new-")
    page.get_by_label("Find a group").fill("")
    expect(page.locator(".group")).to_have_count(7)
    page.locator(".group", has_text="Zyxt Qarry").get_by_role("button", name="Merge…").click()
    page.locator(".group", has_text="Wexcombe").get_by_role("button", name="Merge with this").click()
    expect(page.locator(".group", has_text="Wexcombe")).to_contain_text("Zyxt Qarry")
    assert len({*table.ids("Supplier")[6:]}) == 1
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".group")).to_have_count(7)


def test_an_audit_is_answered_blind_and_reported(bare):
    page, api = bare
    upload_list(api, VENDORS)
    go(page, table := linked(api, UNKNOWN[:6]), "audit").get_by_role("button", name="Draw a sample").click()
    for number in range(1, 6):
        expect(page.locator(".item")).to_contain_text(f"Question {number} of 5")
        text = shown(page)
        assert "%" not in page.locator(".item").inner_text()
        question = table.get("/audit")["questions"][number - 1]
        right = [each["id"] for each in question["candidates"]]
        press(page, "n" if "Zyxt" in text else str(right.index(ORDERED[question["row"]]) + 1))
    expect(page.get_by_role("row", name="Precision of matches")).to_contain_text("100.0%")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    assert "vendors.xlsx" in download.value.path().read_text() and table.get("/corrections")["data"] == []


def test_a_refusal_is_in_the_pages_words(bare):
    page, _ = bare
    mixed = "City\nZürich\nGenève\n".encode() + "Düsseldorf\n".encode("cp1252")
    page.get_by_label("Upload tables").set_input_files([file("a.pdf", b"%PDF-1.7\n\x00\xff"), file("b.csv", mixed)])
    expect(page.locator(".reports .fault")).to_contain_text(["is a document, not a table", 'or set "Encoding"'])
    assert "\\x" not in page.locator(".reports").inner_text()


def test_a_double_click_saves_once_and_skips_once(page, own):
    go(page, table := own.link(), "review")
    first, second, third = (each["text"] for each in table.get("/queue")["data"][:3])
    for text in (first, second):
        on_card(page, text)
        expect(page.locator(".evidence", has_text="…")).to_have_count(0)
        page.wait_for_timeout(250)
        page.locator(".option strong").first.dblclick()
        notice(page, f"{text} →")
        assert page.evaluate("getSelection().isCollapsed")
    on_card(page, third)
    page.get_by_role("button", name="Skip").dblclick()
    on_card(page, table.get("/queue")["data"][1]["text"])
    saved(page)
    assert table.get("/decisions")["total"] == 2


def test_accept_all_says_its_reach_and_is_taken_back_after_a_reload(page, own):
    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    go(page, own.link()).get_by_label("Find text").fill("tokyo")
    page.get_by_role("button", name="Accept all 2").click()
    notice(page, "Accepted 2 cells")
    assert 'every linked column (City, Country) of the rows that have "tokyo"' in questions[0]
    expect(page.locator(".standing")).to_contain_text("2 cells decided since")
    go(page, own, "decisions").reload()
    expect(page.locator(".queue header")).to_contain_text("2 groups")
    page.get_by_role("button", name="Take back").click()
    expect(page.locator(".queue header")).to_contain_text("0 groups")
    expect(page.locator(".standing")).not_to_contain_text("decided")


def test_a_filter_shows_its_column_and_goes_with_its_table(page, own):
    page.on("dialog", lambda dialog: dialog.accept())
    wide = [[row[0], *(f"{'long note ' * 4}{n}" for n in range(9)), row[1]] for row in CITIES]
    classes = {"NE": {"0": "LOCATION", "10": "LOCATION"}}
    go(page, own.link(wide, classes)).get_by_label("Column", exact=True).select_option("Country")
    expect(page.locator("thead th").last).to_be_in_viewport()
    page.get_by_label("Find text").fill("tokyo")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Alligator").click()
    page.get_by_label('Delete the table "t"').click()
    notice(page, "Deleted")
    expect(go(page, own.link(wide, classes)).locator("tbody tr")).to_have_count(3)


def test_the_exact_file_is_offered_and_a_failed_download_says_so(page, own):
    go(page, own.link([["City", "Phone"], ["Tokyo", "+44 20 7946 (0)"]], {"NE": {"0": "LOCATION"}}))
    assert records(downloaded(page, "Table, as exact CSV").path().read_text())[0]["Phone"] == "+44 20 7946 (0)"
    network(page, broken="download")
    page.get_by_text("Download", exact=True).click()
    page.get_by_role("button", name="A ' goes before").click()
    notice(page, "Nothing was downloaded. The database failed")


def test_an_ignored_column_comes_back_as_what_it_was_and_an_arrow_changes_nothing(page, own):
    rows = [
        ["City", "Lat", "Lon", "Seen"],
        ["Tokyo", "35.69", "139.69", "2020-01-05"],
        ["Rabat", "34.02", "-6.84", "2021-03-09"],
    ]
    go(page, own.link(rows, None))
    version = own.get("/status")["version"]
    page.get_by_label("What Seen holds").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Escape")
    page.wait_for_timeout(300)
    assert (own.get("/status")["status"], own.get("/status")["version"]) == ("done", version)
    for at, (name, choice, reading) in {
        1: ("Lat", "latitude, with Lon", "latitudes"),
        3: ("Seen", "values", "dates"),
    }.items():
        for label, words in (("ignored", "ignored"), (choice, reading)):
            page.get_by_label(f"What {name} holds").select_option(label=label)
            expect(page.locator("[data-status=done] .reading").nth(at)).to_contain_text(words)


def test_leaving_the_queue_while_it_loads_raises_nothing(page, own):
    go(page, own.link(), "review")
    shown(page)
    network(page, held="GET .*/cells/")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    page.get_by_role("link", name="Alligator").click()
    page.wait_for_selector(".home")
    network(page, held=None)
    page.wait_for_timeout(500)
    expect(page.locator("#notice")).to_be_empty()


def test_search_results_offer_no_digits_and_a_long_text_comes_last_on_a_card(page, own):
    header, *rows = read_rows(FILMS)
    table = Table(own.api).link(
        [[header[0], "Plot", *header[1:]], *([r[0], "A long story. " * 9, *r[1:]] for r in rows)], None
    )
    go(page, table, "0-0")
    shown(page)
    expect(page.locator(".context th[scope=col]").last).to_have_text("Plot")
    search(page, "Titanic")
    expect(page.locator(".option kbd")).to_have_count(0)
