#!/usr/bin/env python3
"""Score a translation system on ContraPro: the same command as `fairseq-coref contrapro`."""

import sys

from fairseq_coref.cli import main

if __name__ == "__main__":
    sys.exit(main(["contrapro", *sys.argv[1:]]))
