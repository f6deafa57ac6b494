"""Debian's OpenRefine as the client, driven through its own page in a browser."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.faults.mongod import require
from tests.reconciliation.client import KEY
from tests.support.files import write_rows
from tests.web.browser import QUIET
from tests.web.client import FILMS, PATIENCE, records, served, wait_for

pytestmark = pytest.mark.slow
WEBAPP = Path("/usr/share/openrefine/webapp")
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


class OpenRefine(httpx.Client):
    def is_up(self):
        try:
            return self.get("/command/core/get-version").is_success
        except httpx.TransportError:
            return False

    def command(self, name, params=(), **body):
        token = self.get("/command/core/get-csrf-token").json()["token"]
        return self.post(f"/command/core/{name}", params={"csrf_token": token, **dict(params)}, **body)

    def rows(self, project):
        return self.get("/command/core/get-rows", params={"project": project, "limit": 100}).json()["rows"]


@contextmanager
def openrefine(folder):
    """Without its extensions, which talk to Wikidata and Google, and unable to look up any other host."""
    program, webapp = require("openrefine"), folder / "webapp"
    (webapp / "extensions").mkdir(parents=True)
    for name in ("WEB-INF", "modules"):
        (webapp / name).symlink_to(WEBAPP / name)
    (folder / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"-Drefine.headless=true -Djdk.net.hosts.file={folder / 'hosts'} -XX:TieredStopAtLevel=1"
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "JAVA_TOOL_OPTIONS": options}
    command = [program, "-i", "127.0.0.1", "-p", str(port), "-m", "300M", "-w", webapp, "-d", folder / "data"]
    client = OpenRefine(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE, trust_env=False)
    with client, subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            wait_for(lambda: client.is_up() or process.poll() is not None)
            # With no service at all, its page would register Wikidata's.
            placeholder = {
                "name": "None",
                "url": f"{client.base_url}/none",
                "ui": {"handler": "ReconStandardServicePanel"},
            }
            preference = {"name": "reconciliation.standardServices"}
            client.command("set-preference", preference, data={"value": json.dumps([placeholder])})
            yield client
        finally:
            os.killpg(process.pid, 9)


def choose(page, column, *items):
    page.locator("th.column-header", has_text=column).locator(".column-header-menu").click()
    for item in items:
        page.locator(".menu-item", has_text=item).last.click()


def suggested(page, field, typed, shown):
    field.press_sequentially(typed)
    page.locator(".fbs-item:visible", has_text=shown).first.click()


@contextmanager
def project_page(folder, table):
    with openrefine(folder) as refine, sync_playwright() as driver:
        form = {"project-name": "table", "format": "text/line-based/*sv"}
        address = refine.command("create-project-from-upload", files={"project-file": ("t.csv", table)}, data=form)
        browser = driver.chromium.launch(executable_path=require("chromium"), args=[*QUIET, LOOPBACK_ONLY])
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(PATIENCE * 200)
        page.goto(f"{refine.base_url}/project?project={address.headers['Location'].partition('project=')[2]}")
        yield page


def add_service(page, column, service):
    choose(page, column, "Reconcile", "Start reconciling")
    page.get_by_role("button", name="Add standard service").click()
    page.locator(".dialog-frame").last.locator("input").fill(service)
    page.get_by_role("button", name="Add service").click()


def reconcile_titles(page, service):
    add_service(page, "Title", service)
    expect(page.locator("input[name=type-choice]:checked")).to_have_value("Q11424")
    for column, typed, shown in (("Year", "public", "publication date"), ("Director", "dir", "director")):
        page.locator(f"input[name=include][columnname={column}]").check()
        suggested(page, page.locator(f"input[name=property][columnname={column}]"), typed, shown)
    page.get_by_role("button", name="Start reconciling").click()


def test_openrefine_reconciles_a_column_and_adds_one(example_index, tmp_path, monkeypatch):
    monkeypatch.setenv("ALLIGATOR_RECONCILE_KEY", KEY)
    with served("--graph", example_index) as (_, _, api), openrefine(tmp_path) as refine, sync_playwright() as driver:
        upload = {"files": {"project-file": ("films.csv", FILMS.read_bytes())}, "data": {"project-name": "films"}}
        address = refine.command("create-project-from-upload", **upload).headers["Location"]
        project, hosts = address.partition("project=")[2], set()
        browser = driver.chromium.launch(executable_path=require("chromium"), args=[*QUIET, LOOPBACK_ONLY])
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(PATIENCE * 200)
        page.on("request", lambda request: request.url.startswith("http") and hosts.add(request.url.split("/")[2]))
        page.goto(f"{refine.base_url}/project?project={project}")

        reconcile_titles(page, f"{api.base_url}/reconcile/{KEY}")
        first, second = (page.locator(f".data-table a[href$='={each}']") for each in ("Q44578", "Q1197729"))
        expect(second.first).to_have_text("Titanic")
        first.first.hover()
        expect(page.frame_locator("iframe").locator("table")).to_contain_text("James Cameron")

        choose(page, "Title", "Edit column", "Add columns from reconciled values")
        page.locator(".suggested-property a", has_text="country of origin").click()
        expect(page.locator(".dialog-frame table a", has_text="United States").first).to_be_visible()
        page.get_by_role("button", name="OK").click()
        expect(page.locator("th.column-header", has_text="country of origin")).to_be_visible()

        table = records(refine.command("export-rows", data={"project": project, "format": "csv"}).text)
        assert (table[0]["Title"], table[0]["country of origin"]) == ("Titanic", "United States")
        assert "The Godfather" in [row["Title"] for row in table]  # The table has a typo there.
        assert hosts == {str(each.base_url).split("/")[2] for each in (api, refine)}


def test_openrefine_previews_an_id_with_a_hash(tmp_path, monkeypatch):
    monkeypatch.setenv("ALLIGATOR_RECONCILE_KEY", KEY)
    names = {"https://example.org/crops#maize": "Maize", "C#": "Sharp", "C": "Plain", "a#b#c%20&d+é": "Oddity"}
    graph = write_rows(tmp_path / "list.csv", [["id", "label"], *names.items()])
    with served("--graph", graph) as (_, _, api), project_page(tmp_path, "\n".join(["Name", *names.values()])) as page:
        statuses = []
        page.on("response", lambda reply: reply.request.resource_type == "document" and statuses.append(reply.status))
        add_service(page, "Name", f"{api.base_url}/reconcile/{KEY}")
        expect(page.locator("input[name=type-choice]").first).to_be_visible()
        page.get_by_role("button", name="Start reconciling").click()
        for entity_id, name in names.items():
            page.locator(".data-table a", has_text=name).first.hover()
            preview = page.frame_locator("iframe")
            expect(preview.locator("h1")).to_have_text(name)
            expect(preview.locator("small")).to_have_text(entity_id)
            page.mouse.move(0, 0)
        assert set(statuses) == {200}
