"""Airflow's UI, in headless Chromium."""

from contextlib import contextmanager
from urllib.parse import unquote

from playwright.sync_api import sync_playwright

from tests.airflow.client import PATIENCE, DagRun
from tests.faults.mongod import require

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def logged_in(airflow, dag_id):
    """Yields a page that shows the DAG."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require("chromium"), args=_QUIET)
        page = browser.new_page(viewport={"width": 1500, "height": 1200}, locale="en-US")
        page.set_default_timeout(PATIENCE * 1000 / 4)
        page.goto(f"{airflow.url}/dags/{dag_id}")
        page.locator("input[name=username]").fill("admin")
        page.locator("input[name=password]").fill(airflow.password)
        page.locator("button[type=submit]").click()
        page.wait_for_url(f"{airflow.url}/dags/{dag_id}")
        yield page
        browser.close()


def trigger_from_form(page, airflow, dag_id, **fields):
    """Fills in the form, and waits until the run's page shows how it ended."""
    page.get_by_role("button", name="Trigger Dag").click()
    form = page.get_by_role("dialog")
    for name, value in fields.items():
        if name == "target_columns":
            form.get_by_role("button", name="Hints", exact=True).click()
        form.locator(f"#element_{name}").fill(str(value))
        form.locator(f"#element_{name}").blur()
    form.get_by_role("button", name="Trigger", exact=True).click()
    page.wait_for_url(f"**/dags/{dag_id}/runs/*")
    return DagRun(airflow, dag_id, unquote(page.url.rstrip("/").rpartition("/")[2]))
