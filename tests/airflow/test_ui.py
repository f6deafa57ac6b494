"""A newcomer's Airflow, in which no graph is set: its forms and pages in a browser, and SQL through its Connections."""

import json
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.airflow.browser import logged_in, trigger_from_form
from tests.airflow.client import alligator_airflow, wait_for
from tests.airflow.environment import clean_environment
from tests.airflow.test_docs import save_pipeline
from tests.support.databases import PASSWORD, Postgres, Sqlite
from tests.support.files import EXAMPLES, read_records, write_rows

pytestmark = pytest.mark.slow
FILMS, GRAPH = EXAMPLES / "tables" / "films.csv", EXAMPLES / "graph.csv"
REVIEW = "http://127.0.0.1:1"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("newcomer")
    (folder / "examples").symlink_to(EXAMPLES)
    environment = clean_environment(
        ALLIGATOR_HOME=folder / "home",
        ALLIGATOR_PIPELINES=save_pipeline(folder).name,
        ALLIGATOR_REVIEW_URL=REVIEW,
        ALLIGATOR_SQL_CONN_IDS="shop,copy",
    )
    with alligator_airflow(environment, folder) as (airflow, _), logged_in(airflow, "link_tables") as page:
        yield SimpleNamespace(airflow=airflow, page=page, folder=folder)


def trigger(site, dag_id="link_tables", **fields):
    return trigger_from_form(site.page, site.airflow, dag_id, **fields)


def test_the_form_as_it_comes_links_the_examples_and_the_runs_page_shows_the_results(site):
    run, output = trigger(site).succeeds(), site.folder / "home" / "output" / "examples"
    counts = r"\d+ cells matched, \d+ suggested, \d+ not found"
    site.page.get_by_role("cell").get_by_text(re.compile(rf"{counts}\. Results in {output}")).wait_for()
    site.page.reload()
    site.page.get_by_text(re.compile(f"{counts} · Review · {output}")).wait_for()
    expect(site.page.get_by_role("link", name="Review", exact=True)).to_have_attribute("href", f"{REVIEW}/")
    assert read_records(output / "films.csv")[0]["Title_id"] == "Q44578"
    assert f"Results in {output}: cities.csv, cities.annotations.json" in run.log(run.task("write_output"))

    site.airflow.call("PATCH", run.path, {"note": f"Ann's try\n\n{run.note()}"}, update_mask="note")
    run.clear("publish").succeeds()
    site.page.reload()
    site.page.get_by_text("Nothing to announce: this run has announced its output already").wait_for()
    assert [each["source_run_id"] for each in site.airflow.events("linked_tables")].count(run.id) == 1
    assert run.note().startswith("Ann's try\n") and run.note().count("cells matched") == 1


def test_each_dag_has_a_page(site):
    site.page.goto(f"{site.airflow.url}/dags/link_offices")
    site.page.get_by_role("button", name="Dag Docs").click()
    for words in ("Our offices, by city.", "examples/graph.csv", "What the tasks do"):
        site.page.get_by_role("dialog").get_by_text(words).first.wait_for()


def test_a_threshold_out_of_range_is_explained_in_sight(site):
    assert trigger(site, match_threshold="95").wait() == "failed"
    expect(site.page.get_by_text(re.compile('"Match threshold" cannot be .*95.* 1')).first).to_be_in_viewport()


def test_each_example_dag_has_results_of_its_own(site):
    runs = [site.airflow.trigger(each) for each in ("link_tables", "link_films")]
    assert len({run.succeeds().summary()["output"] for run in runs}) == 2


def test_a_failure_is_on_the_runs_page_in_the_forms_words(site, tmp_path):
    (tmp_path / "films.csv").write_text("mine")
    cases = [
        ("link_semtab", {}, 'again with an "Input", such as .*, and a "Graph"'),
        ("link_tables", {"graph": GRAPH}, 'again with an "Input", such as [^"]*$'),
        ("link_tables", {"input": FILMS}, 'again with a "Graph": a file of your own entities'),
        ("link_tables", {"input": FILMS, "graph": GRAPH, "output": tmp_path}, 'replace it with "Overwrite"'),
    ]
    runs = [site.airflow.trigger(dag_id, **conf) for dag_id, conf, _ in cases]
    assert trigger(site, target_columns='{"Title": "OTHER"}').wait() == "failed"
    site.page.get_by_text(re.compile(r'"Target columns" cannot be .* give JSON such as \{"NE"')).first.wait_for()
    for run, (_, _, cause) in zip(runs, cases, strict=True):
        assert (run.wait(), run.task("onboard")["try_number"]) == ("failed", 1)
        assert re.search(cause, run.note())
    (tmp_path / "films.csv").unlink()
    mended = runs[-1].clear("onboard").succeeds()
    assert "Failed" not in mended.note() and "is kept" not in str(mended.task("onboard")["rendered_map_index"])


def test_a_run_that_links_nothing_says_why(site, tmp_path):
    table = write_rows(tmp_path / "crops.csv", [["Crop"], ["Quinoa"], ["Sorghum"], ["Teff"], ["Amaranth"], ["Fonio"]])
    run = site.airflow.trigger("link_tables", input=table, graph=GRAPH, output=tmp_path / "output").succeeds()
    assert "0 cells matched" in run.note() and run.summary()["advice"][0][:20] in run.note().replace("\\", "")


def test_values_may_be_typed_as_people_do(site):
    fields = {"input": f" {FILMS} ", "graph": f"{GRAPH} ", "output": " typed ", "target_rows": "0, 1, 2"}
    trigger(site, **fields, delimiter="comma").succeeds()
    site.page.reload()
    site.page.get_by_text(str(site.folder / "typed" / "films.csv"), exact=True).wait_for()
    link = site.page.get_by_role("link", name="Review", exact=True)
    expect(link).to_have_attribute("href", f"{REVIEW}/#/tables/films/review")
    assert sum(bool(row["Title_id"]) for row in read_records(site.folder / "typed" / "films.csv")) == 3


def test_a_number_counts_however_it_is_typed(site):
    typed = {"match_threshold": ".9", "raw_min_confidence": "0,3", "match_margin_delta": "0.05"}
    trigger(site, input=FILMS, graph=GRAPH, output="numbers", **typed).succeeds()
    used = json.loads((site.folder / "numbers" / "films.annotations.json").read_text())["produced_by"]["settings"]
    assert [used[name] for name in typed] == [0.9, 0.3, 0.05]


def test_the_manuals_scheduled_pipeline_runs_as_printed(site):
    """A backfill is the schedule's run for a day that has passed, and so spares the wait for six o'clock."""
    day = {"from_date": "2025-01-01T00:00:00Z", "to_date": "2025-01-01T23:00:00Z"}
    site.airflow.call("POST", "backfills", {"dag_id": "link_offices"} | day)
    wait_for(lambda: site.airflow.runs("link_offices"), "the run")[0].succeeds()
    assert read_records(site.folder / "linked" / "cities.csv")[0]["State_name"] == "Illinois"


def test_sql_goes_through_the_allowed_connections_and_no_password_is_left_behind(site, postgres_port, tmp_path):
    shop, copy, airflow = Postgres(postgres_port).with_films(2), Sqlite(tmp_path / "copy.db"), site.airflow
    server = {"conn_type": "postgres", "host": "127.0.0.1", "port": postgres_port, "schema": shop.name}
    for conn_id in ("shop", "payroll"):
        airflow.call(
            "POST", "connections", server | {"connection_id": conn_id, "login": shop.name, "password": PASSWORD}
        )
    airflow.call("POST", "connections", {"connection_id": "copy", "conn_type": "sqlite", "host": str(copy.path)})
    conf = {
        "input": "conn://shop?table=films",
        "output": "conn://shop?table=linked",
        "graph": GRAPH,
        "key_column": "id",
    }
    conf["dataset_name"] = "shop"
    first = airflow.trigger("link_tables", **conf)
    store = f"sqlite:///{site.folder}/home/store/alligator_tasks.sqlite?table=tables"
    refused = [
        airflow.trigger("link_tables", **conf | {"input": each}) for each in ("conn://payroll?table=films", store)
    ]
    assert all(
        run.wait() == "failed" and "ALLIGATOR\\_SQL\\_CONN\\_IDS allows are: shop, copy" in run.note()
        for run in refused
    )
    first.succeeds()

    shop("INSERT INTO films VALUES (100, 'Dune', 1984, 'David Lynch'); DELETE FROM films WHERE id = 1")
    second = airflow.trigger("link_tables", **conf)
    query = "conn://shop?query=SELECT title, year\nFROM films\nWHERE year > 2000"
    third = trigger(site, input=query, output="conn://copy?table=recent", graph=GRAPH)
    assert second.succeeds().summary()["rows_linked"] == 1
    assert shop("SELECT id, title_name FROM linked WHERE id IN (1, 100)") == [(100, "Dune")]
    assert "conn://copy?table=recent" in third.succeeds().note()
    assert copy("SELECT count(*), min(year), max(title_match) FROM recent") == [(12, 2001, 1)]
    kept = [path for path in (site.folder / "home").rglob("*") if path.is_file() and "airflow.db" not in path.name]
    assert [path for path in kept if b"w0rd" in path.read_bytes()] == []
