"""The `fuzzyrepro` command. Each subcommand imports what it needs only when it runs."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from fuzzyrepro import __version__
from fuzzyrepro.learn.commands import add_commands


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. A user's mistake gets one message and the exit status 1."""
    options = _parsers()[0].parse_args(arguments)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    try:
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("fuzzyrepro: interrupted", file=sys.stderr)
        return 130
    except (ValueError, OSError) as error:
        print(f"fuzzyrepro: {_describe(error)}", file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def command_reference() -> dict[str, str]:
    """Each command's help, for the book's `{{ help_COMMAND }}`."""
    reference = {}
    for name, parser in _parsers()[1].items():
        parser.formatter_class = lambda prog: argparse.HelpFormatter(prog, width=80)
        vars(parser)["color"] = False  # Python 3.14 would add terminal codes
        reference[f"help_{name}"] = f"```text\n{parser.format_help()}```"
    return reference


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="fuzzyrepro",
        description="Build the book that replicates two papers on fuzzy systems, or learn "
        "readable rules from your own table.",
    )
    parser.add_argument("--version", action="version", version=f"fuzzyrepro {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    summary = "run the notebooks that changed, and build the book"
    build = commands.add_parser("build", help=summary, description=f"{summary.capitalize()}.")
    build.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="the book's folder (default: this one if it holds the book, else the packaged copy)",
    )
    build.add_argument("--out", default="_build", metavar="DIR", help="default: _build")
    build.add_argument(
        "--profile",
        choices=["paper", "quick"],
        default="paper",
        help="the full protocol (default), or few and short runs",
    )
    build.add_argument(
        "--only",
        nargs="+",
        action="extend",
        default=[],
        metavar="NOTEBOOK",
        help="rerun these alone; a chapter with no current results says so on its page",
    )
    build.add_argument(
        "-p",
        nargs=2,
        action="append",
        default=[],
        dest="parameters",
        metavar=("NAME", "VALUE"),
        help="set a parameter in every notebook that declares it; may be repeated",
    )
    build.add_argument(
        "--cluster", metavar="FILE", help="the ipcontroller-client.json of a running cluster to use"
    )
    build.add_argument("--pdf", action="store_true", help="also write the PDFs; needs TeX")
    build.set_defaults(run=_build)

    summary = "copy the book's sources and data out, for editing and publishing"
    init = commands.add_parser("init", help=summary, description=f"{summary.capitalize()}.")
    init.add_argument("folder", metavar="DIR", help="where to; nothing in it is overwritten")
    init.set_defaults(run=_init)

    add_commands(commands)
    return parser, commands.choices


def _require_book() -> None:
    if find_spec("fuzzyrepro_book.build") is None:
        raise ValueError(
            "This is the student pack's library, which lacks the book. For `build` and `init`, "
            "run `pip install .` in a copy of the project."
        )


def _build(options: argparse.Namespace) -> None:
    _require_book()
    from fuzzyrepro_book.build.book import build

    build(
        options.source,
        options.out,
        profile=options.profile,
        only=options.only,
        parameters=dict(options.parameters),
        cluster_file=options.cluster,
        pdf=options.pdf,
        values=command_reference(),
    )


def _init(options: argparse.Namespace) -> None:
    _require_book()
    from fuzzyrepro_book.build.init import init

    init(Path(options.folder).expanduser())
    print(f"Copied the book to {options.folder}. Run `fuzzyrepro build` there.", file=sys.stderr)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)
