#!/usr/bin/env bash
# Sets up .venv, then runs the linters and the tests. Other arguments go to pytest.
#   --quick  as the first argument: leave out the tests that are marked slow
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ "${1:-}" == --quick ]]; then set -- -m "not slow" "${@:2}"; fi
unset PYTHONDONTWRITEBYTECODE # the tests start hundreds of processes, and each would compile our package again
scripts/setup.sh
export PATH="$PWD/.venv/bin:$PATH"

ruff check
ruff format --check
lint-imports
mypy &
types=$!
OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist loadfile "$@"
wait $types
