"""Airflow's REST API. Airflow need not be imported to call it."""

from typing import Any

import msgspec
from yarl import URL

from alligator_tasks.errors import AlligatorError
from alligator_tasks.plumbing.http import HttpClient, PassingFaultError, Reply
from alligator_tasks.settings import Settings


class AirflowApi:
    """Each call is one attempt, and raises PassingFaultError if Airflow does not answer."""

    def __init__(self, settings: Settings) -> None:
        self._url = URL(settings.airflow_url or "")
        self._login = {"username": settings.airflow_username, "password": settings.airflow_password or ""}
        self.name = f"Airflow at {self._url.with_user(None) if self._url.absolute else self._url}"
        self._http, self._headers = HttpClient(self.name, settings), {"Content-Type": "application/json"}

    def _send(self, path: str, body: Any) -> Reply:
        url = str(self._url.with_user(None) / path if self._url.absolute else self._url)
        reply = self._http.wait(self._http.send(url, body and msgspec.json.encode(body), self._headers))
        if reply.status >= 500:
            raise PassingFaultError(f"status {reply.status}")
        return reply

    def _log_in(self) -> None:
        if (reply := self._send("auth/token", self._login)).status >= 300:
            raise AlligatorError(
                f"{self.name} refuses the login (status {reply.status}); "
                "check ALLIGATOR_AIRFLOW_USERNAME and ALLIGATOR_AIRFLOW_PASSWORD"
            )
        self._headers["Authorization"] = f"Bearer {msgspec.json.decode(reply.body)['access_token']}"

    def call(self, path: str, body: Any = None, allowed: int = 0) -> Any:
        """A GET, or a POST if there is a body. With the `allowed` status, the answer is None."""
        reply = self._send(f"api/v2/{path}", body)
        if reply.status in (401, 403):  # Not logged in yet, or for too long.
            self._log_in()
            reply = self._send(f"api/v2/{path}", body)
        if reply.status >= 300 and reply.status != allowed:
            said = reply.body[:300].decode(errors="replace")
            raise AlligatorError(f"{self.name} answers {reply.status} for {path}: {said}")
        return None if reply.status == allowed else msgspec.json.decode(reply.body)

    def close(self) -> None:
        self._http.close()
