#!/usr/bin/env bash
# Sets up .venv, then runs the linters and the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONDONTWRITEBYTECODE # the tests start hundreds of processes, and each would compile our package again
PIP_COMPILE=0 scripts/setup.sh
export PATH="$PWD/.venv/bin:$PATH"

ruff check
ruff format --check
lint-imports
mypy &
types=$!
OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist loadfile "$@"
wait $types
