import sys

from fairseq_coref.cli import main

if __name__ == "__main__":
    sys.exit(main())
