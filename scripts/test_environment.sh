#!/usr/bin/env bash
# Runs the tests in another environment, on a copy of the working tree. Needs micromamba.
#   usage: test_environment.sh py312|official FOLDER [arguments for pytest]
#   py312     Python 3.12, with fairseq-fixed
#   official  Python 3.10, with conda-forge's build of the official fairseq
# The environment stays in FOLDER, so a second run starts at once.
set -euo pipefail
case "${1:-}:${2:+folder}" in
    py312:folder) packages=(python=3.12) ;;
    official:folder) packages=(python=3.10 fairseq) ;;
    *) echo "usage: $0 py312|official FOLDER [arguments for pytest]" >&2; exit 2 ;;
esac
root="$(cd "$(dirname "$0")/.." && pwd)"
copy="$(realpath -m "$2")/checkout-$1"
shift 2

# The examples run in their checkout's .venv, so the other environment gets a checkout of its own.
mkdir -p "$copy"
find "$copy" -mindepth 1 -maxdepth 1 ! -name .venv -exec rm -rf {} +
git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --ignore-failed-read -T - -c | tar -C "$copy" -x
[[ -e "$copy/../shared" || ! -d "$root/../shared" ]] || ln -s "$root/../shared" "$copy/../shared"
cd "$copy"

[[ -d .venv ]] ||
    micromamba create --quiet --yes --no-pyc --prefix "$copy/.venv" -c conda-forge "${packages[@]}" 'pytorch=*=cpu*' pip
unset PYTHONDONTWRITEBYTECODE # nothing is compiled at installation
scripts/setup.sh
export PATH="$copy/.venv/bin:$PATH"
python --version
pip list 2>/dev/null | grep -E '^(fairseq|hydra-core|torch |transformers)'
OMP_NUM_THREADS=1 pytest "$@"
