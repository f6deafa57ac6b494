"""Runs of the DAG `link_tables`, through Airflow's REST API."""

import time
from collections.abc import Callable
from typing import Any

import httpx

from alligator_tasks.errors import AlligatorError
from alligator_tasks.settings import Settings

DAG = "link_tables"
_POLL_SECONDS = 1.0
_PATIENCE_SECONDS = 120.0  # For an Airflow that is restarting.


class DagRuns:
    """`pause` waits for some seconds, and raises if the caller has lost interest."""

    def __init__(self, settings: Settings, pause: Callable[[float], None]) -> None:
        self._settings, self._pause = settings, pause
        self._client = httpx.Client(base_url=settings.airflow_url or "", timeout=settings.http_timeout)
        self._name = f"Airflow at {self._client.base_url.copy_with(userinfo=b'')}"

    def close(self) -> None:
        self._client.close()

    def _send(self, method: str, path: str, body: Any = None) -> httpx.Response:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                response = self._client.request(method, path, json=body)
                if response.status_code < 500:
                    return response
                cause = f"status {response.status_code}"
            except httpx.TransportError as error:
                cause = type(error).__name__
            if time.monotonic() > deadline:
                raise AlligatorError(f"{self._name} does not answer ({cause})")
            self._pause(_POLL_SECONDS)

    def _log_in(self) -> None:
        login = {"username": self._settings.airflow_username, "password": self._settings.airflow_password or ""}
        response = self._send("POST", "auth/token", login)
        if not response.is_success:
            raise AlligatorError(
                f"{self._name} refuses the login (status {response.status_code}); "
                "check ALLIGATOR_AIRFLOW_USERNAME and ALLIGATOR_AIRFLOW_PASSWORD"
            )
        self._client.headers["Authorization"] = f"Bearer {response.json()['access_token']}"

    def _ask(self, method: str, path: str = "", body: Any = None) -> dict[str, Any]:
        path = f"api/v2/dags/{DAG}{path}"
        response = self._send(method, path, body)
        if response.status_code in (401, 403):  # Not logged in yet, or for too long.
            self._log_in()
            response = self._send(method, path, body)
        # A conflict is our own run, triggered before this server restarted.
        if not response.is_success and response.status_code != 409:
            raise AlligatorError(f"{self._name} answers {response.status_code} for {DAG}: {response.text[:300]}")
        answer: dict[str, Any] = response.json()
        return answer

    def complete(self, run_id: str, conf: dict[str, Any]) -> bool:
        """Triggers the run unless it exists, waits for its end, and tells whether it succeeded."""
        if self._ask("GET")["is_paused"]:
            raise AlligatorError(f"The DAG {DAG} is paused; unpause it in Airflow, and link the table again")
        self._ask("POST", "/dagRuns", {"dag_run_id": run_id, "logical_date": None, "conf": conf})
        while (state := self._ask("GET", f"/dagRuns/{run_id}")["state"]) not in ("success", "failed"):
            self._pause(_POLL_SECONDS)
        return bool(state == "success")
