#!/usr/bin/env bash
# Makes .venv in the checkout, with the package installed editable. Does nothing if .venv is up to date.
#   PYTHON  the interpreter to use (default: python3)
#   TORCH   what to pass to `pip install` for torch (default: the version that we test with)
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

stamp="$(cat setup.py requirements*.txt scripts/setup.sh | cksum) $PWD"
[[ -f .venv/stamp && "$(cat .venv/stamp)" == "$stamp" ]] && exit 0

[[ -x .venv/bin/python ]] || "${PYTHON:-python3}" -m venv .venv
# Compiling every installed module is slow. Where Python may keep bytecode, it compiles those that it imports.
[[ -n "${PYTHONDONTWRITEBYTECODE:-}" ]] || export PIP_COMPILE=0
install() { .venv/bin/python -m pip install --quiet "$@" >&2; }
has() { .venv/bin/python -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))"; }

echo "Installing into $PWD/.venv; this takes a few minutes." >&2
# shellcheck disable=SC2086
has torch || install ${TORCH:-torch==2.13.0}
install "setuptools>=77" --requirement requirements.txt --requirement requirements-dev.txt
if has fairseq; then
    # It stays as it is. conda-forge's build would otherwise have pip put an old hydra under it.
    install --no-build-isolation --no-deps --editable .
else
    # It is compiled against the torch that is installed: an isolated build would download a second one.
    install wheel cython
    install --no-build-isolation --editable .
fi

# fairseq looks for `--user-dir fairseq_coref` beside itself, where an editable install puts nothing.
ln -sfn "$PWD/fairseq_coref" "$(.venv/bin/python -c "import sysconfig; print(sysconfig.get_path('purelib'))")/fairseq_coref"
echo "$stamp" >.venv/stamp
