"""Add a version of a stored format to the tests: describe its files, and record what today's code makes of them.

Run it as `python -m tests.stored.freeze`, on tiny models. A description is never edited afterwards.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tests.stored.descriptions import describe, output_of, rebuild


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the format and its version, such as resolver-2")
    parser.add_argument("folder", type=Path, help="the stored files, and the inputs of the checks")
    parser.add_argument(
        "--check", nargs=2, action="append", required=True, metavar=("COMMAND", "KEEP"), help="KEEP is a pattern"
    )
    args = parser.parse_args()
    files = describe(args.folder, args.folder.resolve())
    checks = [{"command": command, "keep": keep} for command, keep in args.check]
    with tempfile.TemporaryDirectory() as scratch:
        rebuild(files, Path(scratch), scratch)
        for check in checks:
            check["output"] = output_of(check, scratch)
            assert check["output"], f"{check['keep']} keeps nothing"
            print(*check["output"], sep="\n")
    with Path(__file__).with_name(f"{args.name}.json").open("x", encoding="utf-8") as file:
        file.write(_lines({"checks": checks, "files": files}) + "\n")


def _lines(value, indent=""):
    """JSON that spreads over lines only where it holds long or nested parts."""
    flat = json.dumps(value, ensure_ascii=False)
    parts = list(value.values()) if isinstance(value, dict) else value
    if len(flat) < 240 or not isinstance(value, dict | list) or max(len(json.dumps(part)) for part in parts) < 40:
        return flat
    keys = [f"{json.dumps(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    rows = (f"{indent} {key}{_lines(part, indent + ' ')}" for key, part in zip(keys, parts, strict=True))
    return flat[0] + "\n" + ",\n".join(rows) + flat[-1]


if __name__ == "__main__":
    main()
