"""The `fairseq-coref` command.

Every module here whose name has no leading underscore is a subcommand. Its docstring is its help, and it defines
`add_arguments(parser)` and `run(args)`. It imports torch, fairseq and spaCy inside `run`, so that help is instant.
"""

import argparse
import atexit
import gc
import importlib
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence

from fairseq_coref import __version__
from fairseq_coref.errors import InputError, describe
from fairseq_coref.output import whole_stdout


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # the process is ours; searching torch's objects for garbage would take a fifth of a short run
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    arguments = list(sys.argv[1:] if argv is None else argv)
    args = _build_parser(arguments[0] if arguments else None).parse_args(arguments)
    _log_to_stderr()
    try:
        with whole_stdout():
            args.run(args)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        return 141
    except (InputError, OSError) as error:
        print(f"fairseq-coref: error: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        _settle_stdout()
    return 0


def _settle_stdout() -> None:
    """Drop what standard output has refused, or Python would try it again at exit and print a second error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _build_parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fairseq-coref", description="Resolve coreference, and translate with it.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    for name in [chosen] if chosen in names else names:
        module = importlib.import_module(f"{__name__}.{name}")
        description = module.__doc__ or ""
        command = commands.add_parser(name, help=description.partition("\n")[0], description=description)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _log_to_stderr() -> None:
    """Show our notes and everyone's warnings. A root handler also disarms fairseq's calls to `basicConfig`."""
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s: %(message)s", stream=sys.stderr)
    logging.getLogger("fairseq_coref").setLevel(logging.INFO)
