"""The API as its users call it, and `alligator serve` as they start it."""

import csv
import io
import re
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import quote

import httpx

from tests.support.files import ALLIGATOR, EXAMPLES

TOKEN = "t0ken-of-the-tests"
PATIENCE = 300
CITIES = [["City", "Country"], ["Tokyo", "Japan"], ["Amman", "Jordan"], ["Rabat", "Morocco"]]
TOKYO, AMMAN, RABAT, SPRINGFIELD = "Q1490", "Q3805", "Q3551", "Q40325"
BOTH_ENTITIES = {"NE": {"0": "LOCATION", "1": "LOCATION"}}
FILMS = EXAMPLES / "tables" / "films.csv"
FILM_CLASSES = {"NE": {"0": "OTHER", "2": "PERSON"}, "LIT": {"1": "DATETIME"}}


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


class Table:
    def __init__(self, api, name="t", dataset="d"):
        self.api, self.name, self.dataset = api, name, dataset
        self.url = f"/datasets/{quote(dataset, safe='')}/tables/{quote(name, safe='')}"
        self._uploads = f"/dataset/{quote(dataset, safe='')}/table"

    def send_rows(self, rows, classes=BOTH_ENTITIES, **more):
        header, *cells = rows
        data = [dict(zip(header, row, strict=True)) for row in cells]
        body = {"table_name": self.name, "header": header, "total_rows": len(data), "data": data}
        return self.api.post(f"{self._uploads}/json", json=body | {"classified_columns": classes} | more)

    def send_file(self, content, file_name="table.csv", **form):
        files = {"file": (file_name, content)}
        return self.api.post(f"{self._uploads}/csv", params={"table_name": self.name}, files=files, data=form)

    def link(self, rows=CITIES, classes=BOTH_ENTITIES, **more):
        assert self.send_rows(rows, classes, **more).status_code == 201
        return self.done()

    def get(self, part="", **query):
        return self.api.get(f"{self.url}{part}", params=query).raise_for_status().json()

    def ended(self):
        return wait_for(lambda: (status := self.get("/status"))["status"] != "processing" and status)

    def done(self):
        assert self.ended()["error"] is None
        return self

    def relink(self, **options):
        assert self.api.post(f"{self.url}/relink", json=options).status_code == 202
        return self.done()

    def decide(self, column, rows, entity_id, **more):
        body = {"idColumn": column, "rows": rows, "id": entity_id} | more
        return self.api.post(f"{self.url}/decisions", json=body).raise_for_status().json()["undo"]

    def change(self, change):
        self.api.patch(f"{self.url}/corrections", json=change).raise_for_status()

    def download(self):
        return records(self.api.get(f"{self.url}/download").raise_for_status().text)

    def ids(self, column="City"):
        return [row[f"{column}_id"] for row in self.download()]


@contextmanager
def served(*arguments):
    """Yields the process, the link that it printed, and a client with the token."""
    command = [ALLIGATOR, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next(found for line in process.stdout if (found := re.search(r"(http://\S+)/review/\S*", line)))
            headers = {"Authorization": f"Bearer {link[0].partition('#token=')[2] or TOKEN}"}
            limits = httpx.Limits(keepalive_expiry=1)  # Well before the server closes an idle connection.
            with httpx.Client(
                base_url=link[1], headers=headers, timeout=PATIENCE, trust_env=False, limits=limits
            ) as api:
                yield process, link[0], api
        finally:
            process.terminate()
