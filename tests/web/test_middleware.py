import re

from tests.support.lamapi_server import TOKEN as LAMAPI_TOKEN
from tests.web.client import CITIES, TOKEN, Table


def test_every_route_needs_the_token(table):
    paths = table.link().api.get("/openapi.json").json()["paths"]
    names = {"dataset": "d", "table": "t", "row": 0, "column": 0, "name": "l", "number": 0}
    for token in ("", "Bearer", "Bearer wrong", f"Basic {TOKEN}"):
        answers = {
            table.api.request(method, path.format(**names), headers={"Authorization": token}).status_code
            for path, methods in paths.items()
            for method in methods
        }
        assert answers == {401}
    assert len(table.ids()) == 3


def test_the_pages_are_open_and_load_nothing_from_other_hosts(api):
    for path, title in (("/", "Alligator"), ("/review", "Alligator"), ("/docs", "Swagger")):
        page = api.get(path, headers={"Authorization": "", "Accept": "text/html"})
        assert title in page.text and "//" not in page.text
        assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")
        for source in re.findall(r'(?:src|href)="([^"]+\.(?:js|css))"', page.text):
            assert api.get(page.url.join(source), headers={"Authorization": ""}).status_code == 200


def test_a_request_over_the_limit_is_refused_with_or_without_its_length(start):
    table = Table(start(max_upload_bytes=1000))
    streamed = table.api.post("/datasets", content=iter([b" " * 600] * 2), headers={"Content-Type": "application/json"})
    for answer in (table.send_file(b"City\n" * 300), streamed):
        assert answer.status_code == 413 and "1,000 bytes" in answer.json()["detail"]
    assert table.api.get("/").json()["max_upload_bytes"] == 1000
    assert table.api.get("/datasets").json()["data"] == []


def test_no_answer_shows_a_secret(start, lamapi):
    secrets = {"lamapi_token": f"wrong-{LAMAPI_TOKEN}", "api_token": TOKEN, "airflow_password": "pa55word"}
    table = Table(start(graph=lamapi.url, **secrets))
    table.send_rows(CITIES)
    assert "token" in table.ended()["error"].lower()
    assert table.api.get("/search?text=Paris").status_code == 502
    for path in ("/", "/openapi.json", "/datasets/d/tables", f"{table.url}/download", "/search?text=Paris"):
        text = table.api.get(path).text
        assert not [secret for secret in (*secrets.values(), "s3cret", "mongodb://") if secret in text]


def test_without_a_graph_an_upload_is_told_its_choices(start):
    refusal = Table(start(graph=None)).send_rows(CITIES)
    assert refusal.status_code == 409 and "No graph is set" in refusal.json()["detail"]
