"""Requests generated from our own OpenAPI description, against a real server that has a linked table."""

import subprocess
import sys

import pytest

from tests.web.client import Table, served

pytestmark = pytest.mark.slow
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Without real names, nearly every request would end at a 404.
KNOWN_NAMES = """
[parameters]
"path.dataset" = "d"
"path.table" = "t"
"path.row" = 0
"path.column" = 0
"""


@pytest.mark.parametrize("config", ["", KNOWN_NAMES], ids=["any names", "a linked table"])
def test_no_generated_request_gets_a_server_error(example_index, tmp_path, config):
    (tmp_path / "schemathesis.toml").write_text(config)
    with served("--graph", example_index) as (_, _, api):
        table = Table(api).link()
        command = [sys.executable, "-m", "schemathesis.cli", "run", str(api.base_url.join("/openapi.json"))]
        command += ["--header", f"Authorization: {api.headers['Authorization']}", "--checks", CHECKS]
        command += ["--max-examples", "40", "--generation-deterministic", "--suppress-health-check", "all"]
        command += ["--phases", "examples,coverage,fuzzing", "--request-timeout", "300", "--no-color"]
        command += ["--exclude-method", "DELETE"] if config else []
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        print(run.stdout)
        assert run.returncode == 0, run.stderr
        assert len(table.get()["data"]["rows"]) == 3
