#!/usr/bin/env bash
# Trains a resolver and two translators in fp32, fp16 and bf16, compares them with the CPU's, and times them. It needs
# no network. It fails on a mismatch, and after eight minutes.
#   usage: check_gpu.sh [DEVICE] [--size small|tiny] [--keep FOLDER]      (default: cuda)
set -uo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
export PATH="$root/.venv/bin:$PATH" HF_HUB_OFFLINE=1

timeout --foreground --signal INT --kill-after 5 470 python "$root/scripts/check_gpu.py" "$@"
status=$?
[[ $status -eq 0 || $SECONDS -lt 470 ]] || echo "check_gpu.sh: not done within eight minutes" >&2
exit $status
