#!/usr/bin/env bash
# Runs uv. On a machine without it, first installs a private copy into .tools/.
set -euo pipefail

if command -v uv >/dev/null; then
  exec uv "$@"
fi

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
if [[ ! -x $tools/bin/uv ]]; then
  echo "Installing uv into .tools" >&2
  # Some distributions ship Python without pip, others without venv.
  if python3 -m pip --version &>/dev/null; then
    python3 -m pip install --quiet --upgrade --only-binary :all: --target "$tools" uv >&2
  elif python3 -m venv "$tools" >&2; then
    "$tools/bin/python" -m pip install --quiet --only-binary :all: uv >&2
  else
    echo "Setting up needs uv, or a python3 with pip or venv. Install one of them and try again." >&2
    exit 1
  fi
fi
exec "$tools/bin/uv" "$@"
