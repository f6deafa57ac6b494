"""Airflow's UI, in headless Chromium."""

from contextlib import contextmanager
from urllib.parse import unquote

from playwright.sync_api import sync_playwright

from alligator_tasks.settings import SETTINGS
from alligator_tasks.settings.declared import MAIN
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


def submit_form(page, **fields):
    """Opens the trigger form, fills it in, and returns it."""
    page.get_by_role("button", name="Trigger Dag").click()
    form = page.get_by_role("dialog")
    for name, value in fields.items():
        if (section := SETTINGS[name].group) is not MAIN:
            button = form.get_by_role("button", name=section.title, exact=True)
            if button.get_attribute("aria-expanded") != "true":
                button.click()
        field = form.locator(f"[name=element_{name}]")
        if SETTINGS[name].schema["type"][0] in ("number", "integer"):
            field.press_sequentially(str(value))  # A field may rewrite its text after each key.
        else:
            field.fill(str(value))
        field.blur()
    form.get_by_role("button", name="Trigger", exact=True).click()
    return form


def trigger_from_form(page, airflow, dag_id, **fields):
    """Returns once the run's page is shown."""
    page.goto(f"{airflow.url}/dags/{dag_id}")
    submit_form(page, **fields)
    page.wait_for_url(f"**/dags/{dag_id}/runs/*")
    return DagRun(airflow, dag_id, unquote(page.url.rstrip("/").rpartition("/")[2]))
