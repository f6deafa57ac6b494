#!/usr/bin/env bash
# Brings .venv up to date: the locked dependencies, this package (editable) and the spaCy model.
set -euo pipefail
cd "$(dirname "$0")/.."

python=.venv/bin/python
stamp=.venv/.installed
model=en_core_web_sm

# The folder is part of the fingerprint because a virtual environment does not survive being moved.
fingerprint="$(cat requirements.lock setup.cfg scripts/install.sh | cksum) $(pwd -P)"
if [[ -x $python && -f $stamp && $(<"$stamp") == "$fingerprint" ]]; then
  exit 0
fi

has_model() {
  "$python" -c "import importlib.util, sys; sys.exit(importlib.util.find_spec('$model') is None)"
}

# The time limit is Python's because macOS has no `timeout`. spaCy installs with pip, or with nothing.
model_from_spacy() {
  scripts/uv.sh pip install --quiet --python "$python" pip
  "$python" -c "
import subprocess, sys, urllib.request
from spacy.about import __compatibility__ as index
urllib.request.urlopen(index, timeout=5).close()
subprocess.run([sys.executable, '-m', 'spacy', 'download', '$model'], timeout=60, check=True)"
}

model_from_conda_forge() {
  command -v micromamba || return
  local prefix site
  prefix=$(mktemp -d)
  site=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")
  # The model is plain data, so the x86_64 package serves every machine.
  micromamba create --yes --quiet --prefix "$prefix/env" --override-channels --channel conda-forge \
    --platform linux-64 --no-deps "spacy-model-$model=3.8.0" &&
    find "$prefix/env" -name "$model*" -prune -exec cp -RL {} "$site" \;
  rm -rf "$prefix"
}

echo "Setting up .venv (about 2 GB the first time)" >&2
if [[ ! -x $python || (-f $stamp && $(<"$stamp") != *" $(pwd -P)") ]]; then
  scripts/uv.sh venv --quiet --clear --no-project --python '>=3.11,<3.13' .venv
fi
# Without compiled bytecode, importing TensorFlow takes three times as long.
scripts/uv.sh pip install --quiet --python "$python" --compile-bytecode \
  --requirement requirements.lock --editable .
"$python" -m compileall -q alligator_tasks # An editable install leaves that to a run, which may not be allowed to write.

has_model || model_from_spacy &>/dev/null || model_from_conda_forge &>/dev/null || true
has_model || echo "Carrying on without the spaCy model. To add it: $python -m spacy download $model" >&2

echo "$fingerprint" >"$stamp"
