"""A local Airflow for one user: on loopback only, with all its state under ALLIGATOR_HOME.

`airflow standalone` will not do, since it serves logs on every interface and leaves orphans behind.
"""

import ctypes
import json
import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from functools import partial
from importlib import resources
from pathlib import Path

import psutil

from alligator_tasks.airflow.rest import AirflowApi
from alligator_tasks.discovery import IN_ERROR, dag_id_of, get_pipeline_classes
from alligator_tasks.errors import AlligatorError, SettingsError
from alligator_tasks.plumbing.http import PassingFaultError
from alligator_tasks.plumbing.locks import locked
from alligator_tasks.settings import Settings
from alligator_tasks.store.store import open_store
from alligator_tasks.tables.write import replacing

_GRACE_SECONDS = 8.0
_PR_SET_PDEATHSIG = 1
log = logging.getLogger(__name__)
HOST, USER = "127.0.0.1", "admin"
_PASSWORDS = "simple_auth_manager_passwords.json.generated"
_PATIENCE_SECONDS = 300.0
_POLL_SECONDS = 0.3
# These yield to the caller's environment.
_TUNING = {
    "AIRFLOW__CORE__PARALLELISM": "4",
    "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.2",
    "OPENBLAS_NUM_THREADS": "1",
}


def _end_with_parent() -> Callable[[], object] | None:
    """A hook by which a killed parent leaves no child running for ever. Only Linux offers one."""
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGTERM)) if sys.platform == "linux" else None


class Service:
    """One `airflow` command, whose output goes to a file."""

    def __init__(self, arguments: list[str], environment: Mapping[str, str], log: Path) -> None:
        self.name, self.log = arguments[0], log
        with log.open("wb") as file:
            self.process = psutil.Popen(
                # -P, or a folder named `airflow` in the working folder would be imported.
                [sys.executable, "-P", "-m", "airflow", *arguments],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,  # Ctrl-C is for us, so that we end them in order.
                preexec_fn=_end_with_parent(),
            )

    def failure(self) -> AlligatorError:
        lines = self.log.read_text(errors="replace").strip().splitlines() or ["it gave no reason"]
        return AlligatorError(f"`airflow {self.name}` stopped: {lines[-1][:300]} (see {self.log})")

    def family(self) -> list[psutil.Process]:
        """It and all that it started. Tasks leave its session, and orphans leave its tree, so both are searched."""
        found = set()
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getsid(process.pid) == self.process.pid:
                    found |= {process, *process.children(recursive=True)}
        return list(found)


def end(services: list[Service], grace: float = _GRACE_SECONDS) -> None:
    """Asks them to stop, then kills what is left: a scheduler waits for its tasks, and those ignore SIGTERM."""
    family = [process for service in services for process in service.family()]
    for service in services:
        with suppress(psutil.Error):
            service.process.send_signal(signal.SIGTERM if grace else signal.SIGKILL)
    psutil.wait_procs([service.process for service in services], grace)
    for process in [*family, *(process for service in services for process in service.family())]:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs([service.process for service in services], _GRACE_SECONDS)


def _commands(task_port: int) -> dict[str, list[str]]:
    """By the name of their log. Tasks get a server of their own: a trigger's request waits for SQLite on its server's
    event loop, which a task's request would need to give up its lock, and so the trigger would fail."""
    return {
        "api-server": ["api-server", "--apps", "core"],
        "task-api-server": ["api-server", "--apps", "execution", "--port", str(task_port)],
        "scheduler": ["scheduler", "--skip-serve-logs"],
        "dag-processor": ["dag-processor"],
    }


def airflow_environment(folder: Path, port: int, task_port: int) -> dict[str, str]:
    """Overrides whatever the caller's environment says about another Airflow, whose database we must not touch."""
    own = {
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW_CONFIG": str(folder / "airflow.cfg"),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{folder / 'airflow.db'}",
        "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
        "AIRFLOW__CORE__DAGS_FOLDER": str(resources.files("alligator_tasks.dags")),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__AUTH_MANAGER": "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "False",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(folder / _PASSWORDS),
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://{HOST}:{task_port}/execution/",
        "AIRFLOW__API__HOST": HOST,
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": f"http://{HOST}:{port}",
        "AIRFLOW__SCHEDULER__ENABLE_HEALTH_CHECK": "False",
        "no_proxy": ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), HOST])),
    }
    return _TUNING | dict(os.environ) | own


def password_in(folder: Path) -> str:
    """Made on first use, and kept."""
    if not (folder / _PASSWORDS).exists():
        with replacing(folder / _PASSWORDS) as partial:
            partial.touch(0o600)
            partial.write_text(json.dumps({USER: secrets.token_urlsafe(16)}))
    password: str = json.loads((folder / _PASSWORDS).read_text())[USER]
    return password


def free_port(wanted: int = 0) -> int:
    try:
        with socket.create_server((HOST, wanted)) as probe:
            port: int = probe.getsockname()[1]
            return port
    except (OSError, OverflowError):
        raise SettingsError(f"Port {wanted} is in use or not allowed; try `alligator airflow --port 0`") from None


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _is_ready(api: AirflowApi, dag_ids: set[str]) -> bool:
    with suppress(PassingFaultError):
        if errors := api.call("importErrors")["import_errors"]:
            cause = errors[0]["stack_trace"].strip().splitlines()[-1]
            log.warning("%s did not load when it was last read: %s", errors[0]["filename"], cause)
            return True
        scheduling = api.call("monitor/health")["scheduler"]["status"] == "healthy"
        if scheduling and all(dags := [api.call(f"dags/{each}", allowed=404) for each in sorted(dag_ids)]):
            for dag in (dag for dag in dags if any(tag["name"] == IN_ERROR for tag in dag["tags"])):
                log.warning("%s", dag["description"])
            return True
    return False


def _watch(services: list[Service], until: Callable[[], bool]) -> None:
    while not until():
        for service in services:
            if service.process.poll() is not None:
                raise service.failure()
        time.sleep(_POLL_SECONDS)


def _run(folder: Path, port: int, services: list[Service]) -> None:
    dag_ids = {"build_graph", *map(dag_id_of, get_pipeline_classes())}
    password, url = password_in(folder), f"http://{HOST}:{port}"
    task_port = next(each for each in iter(free_port, None) if each != port)
    environment = airflow_environment(folder, port, task_port)
    log.info("Starting Airflow; its files and logs are in %s", folder)
    services.append(Service(["db", "migrate"], environment, folder / "migrate.log"))
    if services[0].process.wait():
        raise services[0].failure()
    services.clear()
    commands = _commands(task_port)
    services.extend(Service(each, environment, folder / f"{name}.log") for name, each in commands.items())
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def ready() -> bool:
        if time.monotonic() > deadline:
            raise AlligatorError(f"Airflow was not ready within {_PATIENCE_SECONDS:.0f} s; see the logs in {folder}")
        return _is_listening(task_port) and _is_ready(api, dag_ids)

    with closing(AirflowApi(Settings(airflow_url=url, airflow_password=password))) as api:
        _watch(services, ready)
    log.info("Airflow is at %s\nLog in as %s with the password %s\nCtrl-C ends it.", url, USER, password)
    _watch(services, lambda: False)


def serve(settings: Settings, port: int) -> None:
    """Runs until it is interrupted, or until a part of Airflow stops."""
    folder, services = settings.home_path.absolute() / "airflow", list[Service]()
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    with ExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            alone = stack.enter_context(locked(folder / "lock", wait=False, create=True))
        except OSError as error:
            raise AlligatorError(f"Cannot keep Airflow's files in {folder}: {error.strerror or error}") from None
        if not alone:
            raise AlligatorError(f"An Airflow is already running from {folder}")
        port = free_port(port)
        if not settings.mongo_uri:
            with open_store(settings):  # A migration, or whatever is wrong with it, should not wait for a task.
                pass
        for ending in endings:
            stack.callback(signal.signal, ending, signal.signal(ending, signal.default_int_handler))
        try:
            with suppress(KeyboardInterrupt):
                _run(folder, port, services)
        finally:
            for ending in endings:  # A second Ctrl-C must not cut the clean-up short.
                signal.signal(ending, signal.SIG_IGN)
            end(services)
    log.info("Airflow has stopped.")
