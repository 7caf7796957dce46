# Sourced by the examples. Puts the commands on PATH: those of the checkout's .venv, or else those of the active
# environment, or else it makes .venv first. Sets ROOT to the checkout.
ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
if [[ ! -x "$ROOT/.venv/bin/fairseq-coref" ]] && ! command -v fairseq-coref >/dev/null; then
    "$ROOT/scripts/setup.sh"
fi
export PATH="$ROOT/.venv/bin:$PATH"

# Prints --bf16-autocast where the hardware computes in bf16. Elsewhere it would be many times slower than fp32.
bf16_flag() {
    python - <<'PY'
import torch

if torch.cuda.is_available():
    fast = torch.cuda.is_bf16_supported(including_emulation=False)
else:
    fast = torch.cpu._is_avx512_bf16_supported()
print("--bf16-autocast" if fast else "")
PY
}
