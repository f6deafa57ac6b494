"""The `alligator` command. Each subcommand imports what it needs only when it runs."""

import argparse
import gc
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from alligator_tasks import __version__, commands
from alligator_tasks.errors import AlligatorError
from alligator_tasks.plumbing.processes import claim_process
from alligator_tasks.plumbing.terminal import ConsoleHandler


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="alligator", description="Link tables to a knowledge graph.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{name}")
        command = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(command=module.main)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if argv is None:  # The process is ours to tune.
        claim_process()
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    log, handler = logging.getLogger("alligator_tasks"), ConsoleHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    log.propagate = argv is not None  # TensorFlow gives the root logger a handler, which would repeat each line.
    try:
        arguments.command(arguments)
    except AlligatorError as error:
        log.error("alligator: %s", " ".join(str(error).splitlines()))
        return 1
    except KeyboardInterrupt:
        log.error("alligator: interrupted")
        return 130
    finally:
        log.removeHandler(handler)
        if argv is None:
            gc.freeze()  # Spares the interpreter a last search through every object.
    return 0


if __name__ == "__main__":
    sys.exit(main())
