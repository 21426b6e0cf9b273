"""The `fit`, `predict` and `export` commands. They import heavy libraries only when they run."""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fuzzyrepro._files import csv_bytes, write_atomically

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def add_commands(commands: Any) -> None:
    """Add `fit`, `predict` and `export` to argparse's subparsers."""
    about = "learn fuzzy rules from a table, and print them with a held-out score"
    parser = commands.add_parser("fit", help=about, description=f"{about.capitalize()}.")
    add = parser.add_argument
    add("data", metavar="DATA", help="CSV, TSV, xlsx, ARFF or KEEL; or a bundled table: penguins")
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add("--model", required=True, metavar="FILE.json", help="where to save the rules")
    add("--task", choices=("classification", "regression"), help="default: chosen from the target")
    add("--max-rules", type=int, metavar="N", help="default: the estimator's own")
    add("--seed", type=int, default=0, metavar="N", help="for the splits and the search (0)")
    add("--split", choices=("random", "last"), default="random", help="which rows to score on")
    add("--ignore", **_columns("leave these columns out"))
    add("--use", **_columns("keep these, though they look like identifiers, dates or free text"))
    add("--text", **_columns("read these as categories, whatever they hold"))
    _add_file_options(parser, fit)

    about = "apply saved rules to a table, and write one prediction per row as CSV"
    parser = commands.add_parser("predict", help=about, description=f"A{about[1:]}.")
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved model, or a Sugeno system in FLL or .fis")
    add("data", metavar="DATA", help="a table with the model's columns")
    add("--out", metavar="FILE", help="default: standard output")
    add("--keep", **_columns("copy these columns, such as an identifier, to the output"))
    add("--probabilities", action="store_true", help="add the probability of each class")
    _add_file_options(parser, predict)

    about = "write saved rules for fuzzylite, for MATLAB or Octave, or in C"
    parser = commands.add_parser("export", help=about, description=f"W{about[1:]}.")
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved model, or a Sugeno system in FLL or .fis")
    add("file", metavar="FILE", help="ends in .fll, .fis or .c")
    add("--force", action="store_true", help="replace FILE even if it has been edited")
    parser.set_defaults(run=export)


def _columns(about: str, each: str = "COLUMN") -> dict[str, Any]:
    return {"nargs": "+", "action": "extend", "default": [], "metavar": each, "help": about}


def _add_file_options(parser: argparse.ArgumentParser, run: Callable[..., None]) -> None:
    add = parser.add_argument
    add("--missing", **_columns("further values that mean none, such as -200", "VALUE"))
    add("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ',', if DATA is ambiguous")
    add("--encoding", metavar="NAME", help="if DATA is not UTF-8, UTF-16 or Windows-1252")
    add("--sheet", metavar="NAME", help="if several worksheets hold such a table")
    add("--force", action="store_true", help="replace a file that this command did not write")
    parser.set_defaults(run=run)


def fit(args: argparse.Namespace) -> None:
    """Learn rules from all rows and save them; print them with a score on held-out rows."""
    _check_output(args.model, [args.data], args.force, b'{\n "format": "fuzzyrepro model"')
    from fuzzyrepro.learn.examples import read_examples

    names = ("ignore", "use", "text", "missing", "decimal", "encoding", "sheet")
    options = {name: getattr(args, name) for name in names}
    examples = read_examples(args.data, args.target, args.task, **options)
    from fuzzyrepro.learn.scoring import estimator_for, held_out

    model = estimator_for(examples.task, args.max_rules, args.seed)
    _say("\n".join(examples.notes))
    rows, columns = examples.X.shape
    _say(f"Learning from {rows:,} rows of {columns:,} columns ...", sys.stderr)
    with _warnings_said(sys.stdout):
        model.fit(examples.X, examples.y)
    score = held_out(model, examples.X, examples.y, args.seed, args.split)
    model.save(args.model)
    _say(f"\n{model}\n\n{score}\nSaved the rules, learned from all {rows:,} rows, to {args.model}.")


def predict(args: argparse.Namespace) -> None:
    """Write the predictions of a saved model as CSV."""
    import pandas as pd

    from fuzzyrepro.learn.storage import load_estimator
    from fuzzyrepro.learn.tables.reader import Table

    if args.out and Path(args.out).suffix.lower() in (".xlsx", ".xls", ".tsv"):
        raise ValueError(f"--out writes CSV, so {args.out} would mislead; end its name in .csv")
    model = load_estimator(args.model)
    if args.probabilities and not hasattr(model, "classes_"):
        raise ValueError(f"{args.model} predicts a quantity, so it has no --probabilities")
    header = [*args.keep, "prediction"]
    if args.probabilities:
        header += [f"probability of {label}" for label in model.classes_]
    if len(set(header)) < len(header):
        raise ValueError("--keep would give the output two columns of one name")
    if args.out:
        _check_output(args.out, [args.model, args.data], args.force, csv_bytes(header, []))

    names, kinds = model.columns_.names, [column.kind for column in model.columns_]
    text = [*args.keep, *(column.name for column in model.columns_ if column.categories)]
    table = Table(args.data, names, text, args.missing, args.decimal, args.encoding, args.sheet)
    X = pd.concat(map(table.values, names, kinds), axis=1, ignore_index=True)
    X = X.set_axis(names, axis=1) if model.columns_.named else X
    output = [table.cells[table.name(name)].tolist() for name in args.keep]
    with _warnings_said(sys.stderr):
        output.append(list(model.predict(X)))
        output += model.predict_proba(X).T.tolist() if args.probabilities else []
    for note in table.notes + _novelties(model.columns_, X):
        _say(note, sys.stderr)
    if args.out:
        write_atomically(args.out, csv_bytes(header, zip(*output, strict=True)))
    else:
        _write(csv_bytes(header, zip(*output, strict=True)).decode(), sys.stdout)


def export(args: argparse.Namespace) -> None:
    """Write a saved model in the format of a file's suffix."""
    from fuzzyrepro.learn.storage import load
    from fuzzyrepro.models.formats.files import start_if_unedited

    _check_output(args.file, [args.model], args.force, start_if_unedited(args.file))
    model = load(args.model)
    with _warnings_said(sys.stderr):
        model.export(args.file)


@contextmanager
def _warnings_said(stream: Any) -> Iterator[None]:
    """Print the library's warnings as plain notes, each once."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield
    for note in dict.fromkeys(str(warning.message) for warning in caught):
        _say(note, stream)


def _novelties(columns: Any, X: "pd.DataFrame") -> list[str]:
    """Name the columns with values of a kind that the model did not learn from."""
    from fuzzyrepro.learn.columns import OTHER

    notes = []
    for j, (column, values) in enumerate(zip(columns, columns.encode(X).T, strict=True)):
        reach = column.high - column.low
        if column.categories:
            new, what = values == OTHER, "a category that was rare or absent in training"
        else:
            new = (values < column.low - reach) | (values > column.high + reach)
            what = "a value far outside the training range, "
            what += f"{column.spell(column.low)} to {column.spell(column.high)}"
        if new.any():
            example = str(X.iloc[new.argmax(), j])
            notes.append(
                f"Column {column.name!r} has {what}, in {new.sum():,} of {len(X):,} rows, "
                f"such as {example!r}."
            )
    return notes


def _check_output(path: str, inputs: list[str], force: bool, own_start: bytes) -> None:
    """Refuse to replace an input or, unless forced, a file that does not start as ours would."""
    file = Path(path)
    if file.is_dir():
        raise ValueError(f"{path} is a folder; name a file to write")
    if not file.parent.is_dir() or not os.access(file.parent, os.W_OK):
        raise ValueError(f"cannot write {path}: its folder does not exist, or is read-only")
    if not file.is_file():
        return
    if any(Path(source).exists() and file.samefile(source) for source in inputs):
        raise ValueError(f"{path} is an input of this command; name another file to write")
    with file.open("rb") as existing:
        start = existing.read(len(own_start))
    if start not in (b"", own_start) and not force:
        raise ValueError(
            f"{path} exists, and holds something else; name another file, or pass --force"
        )


def _say(text: str, stream: Any = None) -> None:
    """Print text that holds the user's names, without codes that a terminal would obey."""
    _write(_CONTROL.sub(lambda match: repr(match[0])[1:-1], text) + "\n", stream or sys.stdout)


def _write(text: str, stream: Any) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    print(text, end="", file=stream, flush=True)
