"""A decision lands on what the person saw, however fast they are and however slow the server or the graph."""

import asyncio
import random
import threading

import pytest
from playwright.sync_api import expect

from tests.support.files import EXAMPLES
from tests.web.browser import (
    SAVES,
    choose,
    go,
    network,
    notice,
    on_card,
    opened,
    press,
    saved,
    search,
    second_tab,
    shown,
    skip_to,
)
from tests.web.client import CITIES, FILMS, SPRINGFIELD, TOKYO, Table, served, wait_for

pytestmark = pytest.mark.slow
ONE_COLUMN = {"NE": {"0": "LOCATION"}}
TBILISI = "Q994"


def decisions(table):
    return {(each["text"], *each["rows"]): each["answer"]["id"] for each in table.get("/decisions", limit=500)["data"]}


@pytest.fixture
def films(own, page):
    own.send_file(FILMS.read_bytes())
    go(page, own.done(), "review")
    return own


@pytest.mark.parametrize("option", [".option:not(.none) strong", ".option.none strong", ".tools button"])
def test_a_double_click_decides_one_group(page, films, option):
    first = shown(page)
    page.wait_for_load_state("networkidle")
    page.locator(option).first.dblclick(delay=150)
    saved(page)
    assert [text for text, *_ in decisions(films)] == [first]


def test_keys_for_a_card_that_is_not_on_show_are_refused_and_a_search_takes_its_letters(page, films):
    shown(page)
    expect(page.locator(".evidence", has_text="…")).to_have_count(0)
    network(page, held="/cells/")
    press(page, "ArrowRight")  # To the one card that is loaded ahead.
    first = shown(page)
    for key in ("Enter", "n", "1", "ArrowRight", "ArrowRight", "n"):
        page.keyboard.press(key)
    notice(page, "Not decided")
    page.keyboard.type("/Indiana Jones")
    page.keyboard.press("Enter")
    network(page, held=None)
    shown(page)
    expect(page.get_by_label("Search the graph")).to_have_value("Indiana Jones")
    saved(page)
    assert [text for text, *_ in decisions(films)] == [first]


def test_digits_pick_the_results_on_show_and_selecting_an_id_decides_nothing(page, own):
    go(page, own.link(CITIES, ONE_COLUMN), "0-0")
    shown(page)
    entity_id = page.locator(".option .id > span").first
    entity_id.dblclick()
    assert page.evaluate("String(getSelection())").strip() == TOKYO
    name = page.locator(".option strong").first.bounding_box()
    page.mouse.move(name["x"] + 1, name["y"] + 8)
    page.mouse.down()
    page.mouse.move(name["x"] + name["width"], name["y"] + 8, steps=3)
    page.mouse.up()
    saved(page)
    assert decisions(own) == {}

    search(page, "Springfield")
    second = page.locator(".option .id > span").nth(1).inner_text()
    page.locator("h2").click()
    press(page, "2")
    wait_for(lambda: decisions(own) == {("Tokyo", 0): second})


def test_a_second_tab_overwrites_nothing_and_shows_what_changed(page, own):
    go(page, own.link(CITIES, ONE_COLUMN), "review")
    other = second_tab(page)
    for each in (page, other):
        skip_to(each, "Tokyo")
    network(other, held="/status|lookup")
    press(page, "Enter")
    saved(page)
    press(other, "n")
    notice(other, f'Not saved. "Tokyo" has been decided as Tokyo ({TOKYO})')
    network(other, held=None)
    skip_to(other, "Tokyo")
    expect(other.locator(".verdict")).to_have_text(f"Decided: Tokyo ({TOKYO})")
    other.keyboard.press("u")
    notice(other, "nothing to undo")

    # Having seen it, the second may change it. The first can then no longer take its own decision back.
    press(other, "n")
    saved(other)
    page.keyboard.press("u")
    notice(page, "has been decided as none")
    expect(page.locator(".verdict")).to_have_text("Decided: none")
    assert decisions(own) == {("Tokyo", 0): None}


def test_a_second_tab_overwrites_no_column_class(page, own):
    go(page, own.link([[*row, "Note"] for row in CITIES], ONE_COLUMN))
    other = second_tab(page)
    network(other, held="/status")
    page.get_by_label("What Country holds").select_option("entities")
    notice(page, "Linked again")
    other.get_by_label("What Note holds").select_option("values")
    notice(other, "Nothing was changed")
    network(other, held=None)
    expect(other.get_by_label("What Country holds")).to_have_value("NE name")
    assert own.get("/status")["classified_columns"]["IGNORED"] == ["2"]


def test_slow_saves_get_no_tick_and_leaving_is_warned_of(page, films):
    network(page, held=SAVES)
    press(page, "Enter n Enter n Enter")
    expect(page.locator(".queue li.saving")).to_have_count(5)
    expect(page.locator(".queue li.decided")).to_have_count(0)
    expect(page.locator("#saving")).to_have_text("Saving 5 changes…")
    with page.expect_event("dialog") as warning:
        page.close(run_before_unload=True)
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    network(page, held=None)
    expect(page.locator(".queue li.decided")).to_have_count(5)
    assert len(decisions(films)) == 5


def test_enter_keeps_what_a_search_decided(page, own):
    go(page, own.link([["City"], ["Xqzzy"]], ONE_COLUMN), "0-0")
    shown(page)
    search(page, TBILISI.lower())
    press(page, "Enter")
    wait_for(lambda: decisions(own))
    for _ in ("before a relink", "and after it"):
        go(page, own, "0-0").reload()
        expect(page.locator(".option[aria-selected=true]")).to_contain_text("Tbilisi")
        press(page, "Enter")
        saved(page)
        assert own.relink().ids() == [TBILISI]


@pytest.mark.parametrize("answer", [TBILISI, None])
def test_the_decision_that_enter_would_keep_is_in_view_above_many_candidates(page, own, answer):
    own.link([["City"], ["Springfield"]], ONE_COLUMN, settings={"raw_min_confidence": 0}).decide(0, [0], answer)
    page.set_viewport_size({"width": 1280, "height": 480})
    shown(go(page, own, "0-0"))
    highlighted = page.locator(".option[aria-selected=true]")
    expect(highlighted).to_contain_text("Tbilisi" if answer else "None")
    expect(highlighted).to_be_in_viewport()
    expect(page.locator(".option").last).not_to_be_in_viewport()


def test_equal_rows_stay_together_in_a_split(page, own):
    rows = [["City", "Year"], *[["Tokyo", "1990"]] * 3, ["Tokyo", "2000"]]
    go(page, own.link(rows, ONE_COLUMN), "review")
    press(page, "s")
    expect(page.locator(".queue li")).to_have_count(2)
    expect(page.locator(".item")).to_contain_text("3 rows, equal throughout")
    press(page, "n Enter")
    wait_for(lambda: own.ids() == ["", "", "", TOKYO])
    press(page, "u")
    expect(page.locator(".verdict")).to_have_count(0)
    wait_for(lambda: decisions(own) == {("Tokyo", 0, 1, 2): None})


def test_decisions_can_be_changed_and_withdrawn_after_a_reload_and_a_relink(page, own):
    own.link([["City"], ["Springfield"], ["Tokyo"], ["Tokyo"]], ONE_COLUMN, settings={"raw_min_confidence": 0})
    offered = [each["id"] for each in own.get("/cells/0/0")["cell"]["candidates"]]
    own.decide(0, [0], None)
    own.decide(0, [1, 2], None)
    go(page, own.relink(), "decisions")
    on_card(page, "Tokyo")
    expect(page.locator(".standing")).to_contain_text("3 not found")
    press(page, "x")
    expect(page.locator(".standing")).to_contain_text("1 not found")
    skip_to(page, "Springfield")
    expect(page.locator(".option .id > span")).to_have_text(offered)
    press(page, "2")
    expect(page.locator(".standing")).to_contain_text("0 not found")
    assert own.ids() == [offered[1], TOKYO, TOKYO] and decisions(own) == {("Springfield", 0): offered[1]}


def test_the_page_is_usable_while_a_remote_graph_is_slow(browser, lamapi):
    answering = threading.Event()

    async def wait(_):
        while not answering.is_set():
            await asyncio.sleep(0.01)

    with served("--graph", lamapi.url) as (_, link, api), opened(browser, link) as page:
        table = Table(api).link(CITIES, ONE_COLUMN)
        lamapi.fault = wait
        go(page, table, "review")
        first = shown(page)
        page.keyboard.type("/Springfield")
        press(page, "Enter")
        notice(page, "the search has no results yet")
        press(page, "Escape Enter")
        second = shown(page)
        page.keyboard.type("/Springfield")
        expect(page.locator(".item")).to_contain_text("Searching…")
        answering.set()
        choose(page, "in Ohio")
        saved(page)
        found = {text: each for (text, _), each in decisions(table).items()}
        assert found.keys() == {first, second} and found[second] == SPRINGFIELD != found[first]


# Both lists, line by line: the column, the rows, the state and the answer.
LINES = """lines => lines.map(line =>
    [line.item.idColumn, line.item.rows, line.className, line.querySelector(".answer").textContent])"""
KEYS = [*["Enter", "n"] * 3, *"1123sxuu", "ArrowDown", *["ArrowLeft"] * 3, "ArrowRight", "Escape"]
TARGETS = [".option strong", ".option strong", ".tools button:enabled", ".queue li", ".queue li"]


def act(page, chance):
    if (roll := chance.random()) < 0.6:
        page.keyboard.press(chance.choice(KEYS))
    elif roll < 0.65:
        page.keyboard.type(f"/{chance.choice(['Paris', 'Athens'])}")
        page.wait_for_timeout(chance.choice([0, 900]))
        page.keyboard.press(chance.choice(["Enter", "Escape"]))
    else:
        places = "all => all.map(each => each.getBoundingClientRect()).map(box => [box.x + 9, box.y + 9])"
        found = page.locator(chance.choice(TARGETS)).evaluate_all(places) or [(0, 0)]
        page.mouse.click(*chance.choice(found), click_count=chance.choice([1, 1, 2]))
    page.wait_for_timeout(chance.choice([0, 0, 60, 260]))


def on_screen(page):
    lines = page.locator(".queue li").evaluate_all(LINES)
    answers = (
        (column, rows, text.rpartition("(")[2].rstrip(")")) for column, rows, state, text in lines if state != "open"
    )
    columns = ("City", "Country")  # A line without an answer names its column.
    return {(row, column): each for column, rows, each in answers for row in rows if not each.startswith(columns)}


@pytest.mark.parametrize("seed", [1, 2])
def test_random_clicks_and_keys_in_two_tabs_leave_the_store_equal_to_both_screens(page, own, seed):
    cities = [line.split(",") for line in (EXAMPLES / "tables" / "cities.csv").read_text().splitlines()]
    own.link([*cities[:7], cities[1], cities[1]], {"NE": {"0": "LOCATION", "2": "LOCATION"}, "rest": "LIT"})
    tabs, chance, reached = [go(page, own, "review"), second_tab(page)], random.Random(seed), set()
    for each in tabs:
        shown(each)
        each.evaluate("state => { network.delay = () => (state = state * 16807 % 2147483647) % 7 * 15 }", seed)

    def stored():
        groups = own.get("/decisions", limit=500)["data"]
        return {(row, each["idColumn"]): each["answer"]["id"] or "none" for each in groups for row in each["rows"]}

    for _ in range(4):
        for _ in range(30):
            act(chance.choice(tabs), chance)
        for each in tabs:
            saved(each)
        expected = stored()
        reached |= expected.items()
        wait_for(lambda: all(on_screen(each) == expected for each in tabs))  # noqa: B023
        linked = {0: own.ids("City"), 2: own.ids("Country")}
        assert {(row, at): linked[at][row] or "none" for row, at in expected} == expected == stored()
    assert len(reached) > 5
