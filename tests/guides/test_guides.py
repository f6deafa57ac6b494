"""The guides' commands run as printed, and give the output that is shown."""

import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.airflow.client import alligator_airflow
from tests.airflow.environment import clean_environment
from tests.support.databases import Sqlite
from tests.support.files import ALLIGATOR, ROOT, read_records
from tests.support.wikidata_server import CONTACT, WikidataServer
from tests.web.client import Table, served


class Terminal:
    """Keeps its variables from one command to the next."""

    def __init__(self, folder, environment):
        path = os.pathsep.join([str(Path(ALLIGATOR).parent), environment["PATH"]])
        self.folder, self.environment, self.printed = folder, environment | {"PATH": path}, ""

    def run(self, script):
        command = ["sh", "-ec", f"{script}\nenv -0 > .variables"]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        self.printed = done.stdout
        self.environment = dict(
            each.split("=", 1) for each in (self.folder / ".variables").read_text().split("\0")[:-1]
        )


def follow(guide, terminal, run, read):
    """`read` gives the records of the file or table that the sentence above a printed table names."""
    parts = re.split(r"^```(sh|text)\n(.*?)^```\n", (ROOT / "docs" / "guides" / guide).read_text(), flags=re.S | re.M)
    tables = 0
    for language, block, prose in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if language == "sh":
            run(block)
        else:
            assert [line for line in block.splitlines() if line not in terminal.printed] == [], terminal.printed
        for name, table in re.findall(r"`([^`]+)`[^`|]*\n\n((?:\|.*\n)+)", prose):
            header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
            found, tables = [[str(each[column]) for column in header] for each in read(name)], tables + 1
            assert [row for row in rows if row not in found] == [], found
    assert tables


def test_from_a_spreadsheet_to_wikidata(example_index, tmp_path):
    with closing(WikidataServer(example_index)) as server:
        site = {"URL": server.url, "SPARQL_URL": server.sparql_url, "REQUESTS_PER_MINUTE": str(server.limit)}
        terminal = Terminal(tmp_path, os.environ | {f"ALLIGATOR_WIKIDATA_{name}": v for name, v in site.items()})
        follow(
            "wikidata.md",
            terminal,
            lambda block: terminal.run(block.replace("YOUR_EMAIL", CONTACT)),
            lambda name: read_records(tmp_path / name),
        )
    assert server.breaches == []


def answer_the_audit(table):
    truth = {"7001": "V-001", "7002": "V-004", "7003": "V-003"}
    sheet = table.get("/audit")
    for number, question in enumerate(sheet["questions"]):
        named = (each["id"] for each in question["candidates"] if question["text"].startswith(each["name"]))
        answer = {"audit": sheet["key"], "id": truth.get(question["data"][0]) or next(named)}
        table.api.put(f"{table.url}/audit/answers/{number}", json=answer).raise_for_status()


def test_from_orders_to_a_vendor_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    terminal = Terminal(tmp_path, dict(os.environ))

    def run(block):
        if not block.startswith("alligator serve"):
            return terminal.run(block)
        with served(*block.split()[2:]) as (_, _, api):
            return answer_the_audit(Table(api, "orders", "tables"))

    follow("vendors.md", terminal, run, lambda name: read_records(tmp_path / name))
    assert "vendors.csv" in (tmp_path / "audit.html").read_text()


@pytest.mark.slow
def test_a_scheduled_sql_pipeline(tmp_path):
    terminal, shop = (
        Terminal(tmp_path, clean_environment(ALLIGATOR_HOME=tmp_path / "home")),
        Sqlite(tmp_path / "shop.db"),
    )

    def run(block):
        terminal.run(before := block.removesuffix("alligator airflow\n"))
        if before != block:
            with alligator_airflow(terminal.environment, tmp_path) as (airflow, _):
                assert not airflow.get("dags/link_orders")["is_paused"]
                terminal.printed = airflow.trigger("link_orders").succeeds().note()

    def read(name):
        columns = [each for (each,) in shop(f"SELECT name FROM pragma_table_info('{name}')")]
        return [dict(zip(columns, row, strict=True)) for row in shop(f"SELECT * FROM {name}")]

    follow("airflow.md", terminal, run, read)
    assert [each["Vendor Name"] for each in read("orders_linked_new_entities")] == ["Wexcombe Glass"]
