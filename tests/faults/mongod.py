"""A real MongoDB of a test's own, which it may kill."""

import os
import platform
import shutil
import subprocess
import threading

import pytest
from pymongo import MongoClient

from alligator_tasks.airflow.standalone import free_port
from tests.support.files import ROOT

_FETCHED = ROOT / ".tools" / f"mongodb-{platform.machine()}"  # By scripts/mongod.sh.


def require(program, *folders):
    """A program's path. CI has installed them all, so there a missing one is no reason to skip."""
    found = shutil.which(program) or shutil.which(program, path=os.pathsep.join(map(str, folders)))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed; see .ci/run")
    return found


class Mongod:
    """It is started again whenever it dies, as a service manager would."""

    def __init__(self, folder):
        port, self.pid_file, self._closing = free_port(), folder / "pid", False
        self.uri = f"mongodb://127.0.0.1:{port}"
        self._command = [require("mongod", _FETCHED / "bin"), "--dbpath", folder, "--port", str(port)]
        self._command += ["--bind_ip", "127.0.0.1", "--nounixsocket", "--wiredTigerCacheSizeGB", "0.25"]
        self._command += ["--pidfilepath", self.pid_file]
        self._lock = threading.Lock()
        folder.mkdir()
        self._start()
        self._keeper = threading.Thread(target=self._keep, daemon=True)
        self._keeper.start()

    def _start(self):
        environment = os.environ | {"LD_LIBRARY_PATH": str(_FETCHED / "openssl")}
        self._process = subprocess.Popen(self._command, env=environment, stdout=subprocess.DEVNULL)

    def _keep(self):
        while True:
            self._process.wait()
            with self._lock:
                if self._closing:
                    return
                self._start()

    def __enter__(self):
        with MongoClient(self.uri, serverSelectionTimeoutMS=120_000) as client:
            client.admin.command("ping")
        return self

    def __exit__(self, *error):
        with self._lock:
            self._closing = True
            self._process.kill()
        self._keeper.join()
