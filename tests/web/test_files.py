"""Uploads of files that are hard to read."""

import json

from tests.support.files import as_xlsx, repeating_parquet
from tests.web.client import CITIES, Table

PICKS = [["Our picks"], ["Opus", "Maker"], ["Titanic", "James Cameron"], ["Alien", "Ridley Scott"]]


def test_a_parquet_file_that_unpacks_to_gigabytes_is_refused_on_arrival(table):
    reply = table.send_file(repeating_parquet(3000), "t.parquet")
    assert reply.is_client_error
    assert "expands to over" in reply.text


def test_a_doubtful_sheet_fails_alone_and_can_be_settled_alone(api, table):
    content = as_xlsx(Films=PICKS, Cities=CITIES)
    assert table.send_file(content, "book.xlsx").status_code == 201
    assert "may be a title or a header" in Table(api, "t_Films").ended()["error"]
    assert len(Table(api, "t_Cities").done().download()) == len(CITIES) - 1
    Table(api, "u").send_file(content, "book.xlsx", settings=json.dumps({"read_as": {"Films": {"header_row": 2}}}))
    assert [row["Opus"] for row in Table(api, "u_Films").done().download()] == ["Titanic", "Alien"]
    assert len(Table(api, "u_Cities").done().download()) == len(CITIES) - 1
