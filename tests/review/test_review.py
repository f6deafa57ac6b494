from alligator_tasks.graphs.building.builder import build_index
from tests.support.files import read_records, write_rows
from tests.web.client import (
    BOTH_ENTITIES,
    CITIES,
    RABAT,
    SPRINGFIELD,
    TOKYO,
    Table,
)

REPEATED = [*CITIES[:2], ["Tokyo", "Nippon"], CITIES[3], CITIES[1], ["Xqzzy", "Morocco"], ["", "Morocco"]]


def groups(table, **query):
    return {(each["text"], *sorted(each["rows"])) for each in table.get("/queue", limit=100, **query)["data"]}


def test_the_queue_groups_equal_mentions_least_certain_first(table):
    assert groups(table.link(REPEATED), column=0) == {("Tokyo", 0, 1, 3), ("Rabat", 2), ("Xqzzy", 4)}
    whole = table.get("/queue", limit=100)
    doubts = [each["doubt"] for each in whole["data"]]
    assert doubts == sorted(doubts, reverse=True) and whole["remaining"] == 6

    # A page begins where the last one ended, whatever was decided in between.
    first = table.get("/queue", limit=2)
    table.decide(first["data"][0]["idColumn"], first["data"][0]["rows"], None)
    rest = table.get("/queue", limit=100, cursor=first["pagination"]["next_cursor"])
    assert rest["data"] == whole["data"][2:] and rest["remaining"] == 5


def test_a_decision_shows_at_once_and_stays_after_a_relink(each_server, table):
    table.link(REPEATED).decide(0, [0, 3], SPRINGFIELD)
    table.decide(0, [2], None)
    table.decide(0, [4], "Q994")
    assert table.get("/queue")["pending"] == 4
    before = table.download()
    assert [row["City_id"] for row in before] == [
        SPRINGFIELD,
        TOKYO,
        "",
        SPRINGFIELD,
        "Q994",
        "",
    ]
    assert [before[4][f"City_{each}"] for each in ("name", "match", "types")] == ["Tbilisi", "true", "Q515"]
    cell = table.get()["data"]["rows"][4]["linked_entities"][0]
    assert (cell["status"], cell["decided"], cell["candidates"][0]["id"]) == ("matched", True, "Q994")

    after = table.relink().download()
    decided = [name for name in before[0] if name.startswith("City")]
    assert [[after[row][name] for name in decided] for row in (0, 2, 4)] == [
        [before[row][name] for name in decided] for row in (0, 2, 4)
    ]
    assert table.get("/queue")["pending"] == 0 and groups(table, column=0) == {("Tokyo", 1)}


def test_undo_brings_back_what_was_there(table):
    linked = table.link(REPEATED).ids()
    first = table.decide(0, [0, 1, 3], SPRINGFIELD)
    decided = table.ids()
    second = table.decide(0, [1], None)
    third = table.decide(0, [0, 1, 3], "Q994")
    assert table.ids()[:2] == ["Q994", "Q994"]
    table.change(third)
    assert table.ids()[:2] == [SPRINGFIELD, ""]
    table.change(second)
    assert table.ids() == decided
    table.relink().change(first)
    assert table.get("/queue")["pending"] == 3 and table.get("/corrections")["data"] == []
    assert table.relink().ids() == linked


def test_a_relink_lets_a_decision_settle_its_row(table):
    table.link([["City", "Place"], ["Athens", "Georgia"]])

    def score_of_the_us_state(city):
        table.decide(0, [0], city)
        candidates = table.relink().get("/cells/0/1")["cell"]["candidates"]
        return sum(each["score"] for each in candidates if each["id"] == "Q1428")

    in_that_state, in_the_caucasus = "Q203263", "Q994"
    assert score_of_the_us_state(in_that_state) > score_of_the_us_state(in_the_caucasus)


def test_a_relink_lets_decisions_settle_their_column(table):
    table.link([["Name"], ["Brazil"], ["Chicago"], ["Casablanca"], ["Luxembourg"], ["Titanic"]], {"NE": {"0": "OTHER"}})

    def score_of(kind):
        candidates = table.get("/cells/1/0")["cell"]["candidates"]
        return sum(each["score"] for each in candidates if kind in each["description"])

    as_film, as_city = score_of("film"), score_of("city")
    for row, film in {0: "Q25057", 2: "Q132689", 4: "Q44578"}.items():
        table.decide(0, [row], film)
    table.relink()
    assert score_of("film") > as_film and score_of("city") < as_city


def test_decisions_are_applied_by_later_runs_and_can_be_taken_elsewhere(api, link_files, tmp_path):
    path = write_rows(tmp_path / "cities.csv", CITIES)
    link_files(path, target_columns=BOTH_ENTITIES)
    table = Table(api, "cities", "tables")
    table.decide(0, [1], SPRINGFIELD)
    table.relink()
    (corrections := tmp_path / "corrections.csv").write_bytes(api.get(f"{table.url}/corrections.csv").content)

    write_rows(path, [CITIES[0], ["Ankara", "Turkey"], *reversed(CITIES[1:])])
    for settings in ({}, {"dataset_name": "elsewhere", "corrections": corrections}):
        linked = read_records(link_files(path, target_columns=BOTH_ENTITIES, **settings) / "cities.csv")
        assert [row["City_id"] for row in linked] == ["Q3640", RABAT, SPRINGFIELD, TOKYO]
    assert [each["table_name"] for each in api.get("/datasets/tables/tables").json()["data"]] == ["cities"]


def test_a_relink_keeps_the_hints_of_the_first_run(api, link_files, tmp_path, store):
    hints = {"column_types": {"Name": "Q11446"}, "target_rows": [0, 1], "correct_qids": {"1-0": "Q90"}}
    path = write_rows(tmp_path / "t.csv", [["Name", "Country"], *[["Titanic", "France"]] * 3])
    link_files(path, target_columns={"NE": {"Name": "OTHER"}}, raw_min_confidence=0, **hints)
    table = Table(api, "t", "tables")
    before = table.download()
    assert [row["Name_id"] for row in before] == ["Q25173", "Q90", ""]
    assert table.relink().download() == before
    assert len(store.db.tables.ids()) == 1

    refusal = api.post(f"{table.url}/decisions", json={"idColumn": 0, "rows": [1], "id": None})
    assert refusal.status_code == 409 and "correct_qids" in refusal.text
    classes = {"NE": {"Name": "OTHER", "Country": "LOCATION"}}
    assert table.relink(classified_columns=classes).ids("Country") == ["Q142", "Q142", ""]
    assert table.ids("Name") == ["Q25173", "Q90", ""]


def test_a_relink_to_another_graph_has_to_be_asked_for(start, table, tmp_path):
    build_index([write_rows(tmp_path / "graph.csv", [["id", "label"], ["mine:1", "Rabat"]])], tmp_path / "index")
    linked, other = table.link().ids(), Table(start(graph=tmp_path / "index", raw_min_confidence=0))
    refusal = other.api.post(f"{other.url}/relink")
    assert refusal.status_code == 409 and "change_graph" in refusal.text and other.ids() == linked
    other.decide(0, [2], "mine:1")
    assert other.relink(change_graph=True).ids() == ["", "", "mine:1"]


def test_wrong_decisions_are_refused(table):
    table.link(REPEATED)
    cases = [
        ({"rows": [0, 2]}, 400, "Row 2"),
        ({"rows": [5]}, 400, "Row 5"),
        ({"rows": [6]}, 404, "row 6"),
        ({"idColumn": 2}, 404, "column 2"),
        ({"id": "Paris"}, 400, "not the id of an entity"),
        ({"version": "older"}, 409, "linked again"),
    ]
    for change, status, cause in cases:
        answer = table.api.post(f"{table.url}/decisions", json={"idColumn": 0, "rows": [0], "id": "Q90"} | change)
        assert answer.status_code == status and cause in answer.text
    answer = table.api.patch(f"{table.url}/corrections", json={"add": [{"column": "Cty", "value": "Paris", "id": ""}]})
    assert answer.status_code == 400 and "its columns are City, Country" in answer.text
    assert table.get("/corrections")["data"] == []


def test_search_finds_by_name_by_typo_and_by_id(api):
    for text in ("Tbilisi", "Tiflis", "Tbilsi", "Q994"):
        found = api.get("/search", params={"text": text}).json()["data"][0]
        assert (found["id"], found["name"], found["types"][0]["name"]) == ("Q994", "Tbilisi", "city")
    assert api.get("/search", params={"text": "  "}).json()["data"] == []


def test_an_id_that_the_graph_lacks_is_refused(table):
    table.link()
    decision = {"idColumn": 0, "rows": [0], "id": "Q99999999999"}
    change = {"add": [{"column": "City", "value": "Tokyo", "id": "Q99999999999"}]}
    for answer in (
        table.api.post(f"{table.url}/decisions", json=decision),
        table.api.patch(f"{table.url}/corrections", json=change),
    ):
        assert answer.status_code == 400 and "not the id of an entity in this graph" in answer.text
    assert table.ids()[0] == TOKYO


def own_list(folder, *labels):
    rows = [["id", "label"], *zip((SPRINGFIELD, TOKYO, "c3"), labels, strict=False)]
    build_index([write_rows(folder / "graph.csv", rows)], folder / "index")
    return folder / "index"


def test_decisions_and_known_answers_stay_with_their_graph(start, table, tmp_path):
    table.link(settings={"correct_qids": {"2-0": SPRINGFIELD}}).decide(0, [1], SPRINGFIELD)
    other = Table(start(graph=own_list(tmp_path, "Acme", "Globex")))
    other.decide(0, [0], TOKYO)  # The candidate on show, not what the server's list calls so.
    assert [row["City_name"] for row in other.download()] == ["Tokyo", "Springfield", "Springfield"]

    assert other.relink(change_graph=True).ids() == ["", "", ""]
    listed, status = other.get("/corrections"), other.get("/status")["corrections"]
    assert (len(listed["data"]), len(listed["withheld"]), status["applied"]) == (0, 2, 0)
    assert status["withheld"][0]["remedy"] == {"confirm_corrections": True}
    other.decide(0, [1], TOKYO)
    assert other.relink().ids() == ["", TOKYO, ""]
    assert table.relink(change_graph=True).ids() == [TOKYO, SPRINGFIELD, RABAT]
    assert table.get("/status")["corrections"]["applied"] == 2


def test_a_server_on_a_newer_build_shows_its_decisions_at_once(start, tmp_path):
    Table(start(graph=own_list(tmp_path, "Acme", "Tokyo"))).link()
    newer = Table(start(graph=own_list(tmp_path, "Acme", "Tokyo", "Initech")))
    newer.decide(0, [1], "c3")
    assert newer.download()[1]["City_name"] == "Initech"
    assert newer.relink(change_graph=True).ids()[1] == "c3"


def test_a_server_without_a_graph_takes_only_the_candidates(start, table):
    table.link()
    alone = Table(start(graph=None))
    alone.decide(0, [0], TOKYO)
    alone.decide(0, [1], None)
    assert alone.api.post(f"{alone.url}/decisions", json={"idColumn": 0, "rows": [2], "id": "Q90"}).status_code == 409
    assert alone.ids() == table.relink().ids() == [TOKYO, "", RABAT]


def test_a_relink_can_adopt_the_corrections_of_a_table_like_it(api, table):
    table.link().decide(0, [0], SPRINGFIELD)
    again = Table(api, "again").link()
    (withheld,) = again.get("/status")["corrections"]["withheld"]
    assert again.ids()[0] == TOKYO
    assert again.relink(**withheld["remedy"]).ids()[0] == table.ids()[0] == SPRINGFIELD
    assert again.get("/status")["corrections"] == {"applied": 1, "withheld": []}


def test_a_decision_overrules_a_line_until_that_line_changes(api, link_files, tmp_path):
    path = write_rows(tmp_path / "cities.csv", [["City", "Country", "Note"], ["Tokyo", "Japan", "x"]])

    def linked_with(*ids):
        lines = [["column", "value", "id", "where:Note"], *(["City", "Tokyo", each, "x"] for each in ids)]
        output = link_files(path, target_columns=BOTH_ENTITIES, corrections=write_rows(tmp_path / "fixes.csv", lines))
        return read_records(output / "cities.csv")[0]["City_id"]

    assert linked_with(RABAT) == RABAT
    Table(api, "cities", "tables").decide(0, [0], SPRINGFIELD)
    assert linked_with(RABAT) == linked_with() == SPRINGFIELD
    assert linked_with("Q90") == "Q90"
    assert linked_with() == TOKYO
