"""Airflow as its users meet it: `alligator airflow` in a terminal, and the REST API."""

import re
import signal
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import quote

import httpx

from tests.support.files import ALLIGATOR

PATIENCE = 600


def wait_for(condition, what, seconds=PATIENCE, pause=0.3):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
    return value


class Airflow:
    def __init__(self, url, password):
        self.url, self.password = url, password
        self._http = httpx.Client(base_url=url, timeout=120, trust_env=False, limits=httpx.Limits(keepalive_expiry=1))
        login = self._http.post("/auth/token", json={"username": "admin", "password": password}).raise_for_status()
        self._http.headers["Authorization"] = f"Bearer {login.json()['access_token']}"

    def send(self, method, path, body=None, **query):
        return self._http.request(method, f"/api/v2/{path}", json=body, params=query)

    def call(self, method, path, body=None, **query):
        reply = self.send(method, path, body, **query)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def trigger(self, dag_id, **conf):
        conf = {name: str(value) if hasattr(value, "__fspath__") else value for name, value in conf.items()}
        run = self.call("POST", f"dags/{dag_id}/dagRuns", {"logical_date": None, "conf": conf})
        return DagRun(self, dag_id, run["dag_run_id"])

    def runs(self, dag_id):
        """Oldest first."""
        found = self.get(f"dags/{dag_id}/dagRuns", order_by="id")["dag_runs"]
        return [DagRun(self, dag_id, run["dag_run_id"]) for run in found]

    def asset(self, name):
        return next(each for each in self.get("assets", name_pattern=name)["assets"] if each["name"] == name)

    def events(self, asset):
        return self.get("assets/events", asset_id=self.asset(asset)["id"], order_by="timestamp")["asset_events"]


class DagRun:
    def __init__(self, airflow, dag_id, run_id):
        self.airflow, self.dag_id, self.id = airflow, dag_id, run_id
        self.path = f"dags/{dag_id}/dagRuns/{quote(run_id, safe='')}"

    def wait(self, pause=0.5):
        def ended():
            return (state := self.airflow.get(self.path)["state"]) in ("success", "failed") and state

        return wait_for(ended, f"{self.dag_id} to end", pause=pause)

    def succeeds(self):
        assert self.wait() == "success", [self.log(each) for each in self.tasks() if each["state"] == "failed"]
        return self

    def tasks(self, name=""):
        """The task instances whose own name, without their groups', starts so."""
        found = self.airflow.get(f"{self.path}/taskInstances", limit=100)["task_instances"]
        found = [each for each in found if each["task_id"].rpartition(".")[2].startswith(name)]
        return sorted(found, key=lambda each: (each["task_id"], each["map_index"]))

    def task(self, name):
        (only,) = self.tasks(name)
        return only

    def note(self):
        return self.airflow.get(self.path)["note"]

    def summary(self, name="write_output"):
        path = f"{self.path}/taskInstances/{self.task(name)['task_id']}/xcomEntries/return_value"
        return self.airflow.get(path)["value"]

    def log(self, task):
        path = f"{self.path}/taskInstances/{task['task_id']}/logs/{task['try_number']}"
        lines = self.airflow.get(path, map_index=task["map_index"], full_content=True)["content"]
        return "\n".join(f"{line['event']} {line.get('error_detail') or ''}".strip() for line in lines)

    def clear(self, name):
        """What the UI's "Clear task" button sends."""
        body = {"dry_run": False, "only_failed": False, "dag_run_id": self.id, "include_downstream": True}
        body["task_ids"] = [self.tasks(name)[0]["task_id"]]
        self.airflow.call("POST", f"dags/{self.dag_id}/clearTaskInstances", body)
        return self


@contextmanager
def alligator_airflow(environment, folder):
    """Yields the API's client and the command's process."""
    output = folder / "alligator-airflow.txt"
    with output.open("w") as file:
        command = [ALLIGATOR, "airflow", "--port", "0"]
        process = subprocess.Popen(command, env=environment, cwd=folder, stdout=file, stderr=file)

    def banner():
        assert process.poll() is None, output.read_text()
        return re.search(r"Airflow is at (\S+)\nLog in as admin with the password (\S+)\n", output.read_text())

    try:
        yield Airflow(*wait_for(banner, "Airflow to start").groups()), process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
