"""Runs a page in bash. There our commands are functions that hand their arguments to this process, which is warm."""

import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from fairseq_coref.cli import main
from tests import launch
from tests.manual.pages import as_script

_PRELUDE = """
set -euo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
hand_over() {
    local job="$JOBS/$BASHPID"
    cat >"$job.in"
    printf '%s\\0' "$PWD" "$@" >"$job.arguments"
    echo "$job" >&"$REQUESTS"
    read -r <&"$REPLIES"
    cat "$job.out"
}
for command in python_block $COMMANDS; do
    eval "$command() { hand_over $command \\"\\$@\\"; }"
done
for command in curl git hf micromamba pip wget; do
    eval "$command() { echo '$command needs the network: mark the block as not run' >&2; return 1; }"
done
"""


def run_page(page, blocks, shrink):
    """Run the blocks in the working folder, and fail with the first that does. `shrink` changes a command's words."""
    python_blocks, names = {str(block.line): block for block in blocks}, {"__name__": "manual"}

    def answer(job):
        folder, command, *arguments = Path(f"{job}.arguments").read_text(encoding="utf-8").split("\0")[:-1]
        os.chdir(folder)
        with (
            Path(f"{job}.in").open(encoding="utf-8") as stdin,
            Path(f"{job}.out").open("w", encoding="utf-8") as stdout,
        ):
            if command == "python_block":
                block = python_blocks[arguments[0]]
                exec(compile("\n" * (block.line - 1) + block.code, page, "exec"), names)
            else:
                _run_command(command, shrink(command, arguments), stdin, stdout)

    (requests, to_us), (from_us, replies) = os.pipe(), os.pipe()
    with tempfile.TemporaryDirectory() as jobs:
        Path(jobs, "prelude").write_text(_PRELUDE)
        Path(jobs, page.name).write_text(as_script(blocks), encoding="utf-8")
        variables = {"BASH_ENV": f"{jobs}/prelude", "JOBS": jobs, "COMMANDS": " ".join(launch.ENTRY_POINTS)}
        variables |= {"REQUESTS": str(to_us), "REPLIES": str(from_us)}
        variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        shell = subprocess.Popen(
            ["bash", f"{jobs}/{page.name}"],
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            pass_fds=[to_us, from_us],
        )
        os.close(to_us)
        os.close(from_us)
        with shell, os.fdopen(requests) as asked, os.fdopen(replies, "w") as answered:
            for job in asked:
                answer(job.strip())
                print(file=answered, flush=True)
    assert shell.returncode == 0, f"a block of {page.name} failed; its line is on standard error"


def _run_command(command, arguments, stdin, stdout):
    print("$", command, *arguments)
    if command != "fairseq-coref":
        stdout.write(launch.run(command, *arguments, stdin=stdin.read()).stdout)
        return
    with mock.patch.object(sys, "stdin", stdin), redirect_stdout(stdout):
        status = main(arguments)
    assert status == 0, f"failed: {command} {' '.join(arguments)}"
