"""What a notebook hands to the book: figures, tables, numbers for the prose, and verdicts.

Each is shown in the notebook as an ordinary output. That output's metadata holds the Markdown
that takes its place in the book, so a notebook needs no Sphinx to run or to read well.
"""

import inspect
import json
import math
import os
import re
import textwrap
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Markdown, display
from matplotlib import pyplot
from matplotlib.figure import Figure

from fuzzyrepro._checks import one_of
from fuzzyrepro._files import csv_bytes
from fuzzyrepro.study import claims, markup, readings, style

SHOWN_ROWS = 60


class Chapter:
    """The link between one notebook and the book.

    Parameters
    ----------
    name : str
        The notebook's name.
    parameters : dict
        The notebook's `globals()`. Files go under its `out_dir`.
    protocol : dict, optional
        The protocol's value of each parameter that bears on the results. With any other value,
        or in a quick build, the page says so and its verdicts are "not comparable".
    """

    def __init__(
        self, name: str, parameters: Mapping[str, Any], protocol: Mapping[str, Any] | None = None
    ) -> None:
        self.name = name
        self.out = Path(parameters["out_dir"]).expanduser()
        self.protocol = dict(protocol or {})
        self.departures = {k: parameters[k] for k, v in self.protocol.items() if parameters[k] != v}
        self.comparable = not self.departures and os.environ.get("FUZZYREPRO_PROFILE") != "quick"
        self.values: dict[str, str] = {}
        self._claims: dict[tuple[str, str], dict[str, Any]] = {}
        self._cluster_file = parameters.get("cluster_file")
        self._engines = parameters.get("engines", 2)
        self._client: Any = None
        self._cleanup = ExitStack()
        for folder in ("figures", "results"):
            (self.out / folder).mkdir(parents=True, exist_ok=True)
        style.use()
        if self.departures:
            changes = "; ".join(
                markup.text(f"{key} is {_setting(given)}, not {_setting(self.protocol[key])}")
                for key, given in self.departures.items()
            )
            notice = (
                f"This run departs from the protocol: {changes}. The discussion is written for "
                "the protocol's settings, and the results are not comparable with the paper's."
            )
            book = markup.directive("admonition", "Other settings", notice, class_="warning")
            _show({"text/markdown": f"> {notice}"}, book, place="top")

    def client(self) -> Any:
        """A client of the cluster at `cluster_file`, or else of `engines` new engines."""
        from fuzzyrepro.parallel.cluster import cluster, connect

        if self._client is None and self._cluster_file:
            self._client = connect(self._cluster_file)
            self._cleanup.callback(self._client.close)
        elif self._client is None:
            self._client = self._cleanup.enter_context(cluster(self._engines))
        return self._client

    def figure(
        self,
        id: str,
        figure: Figure,
        *,
        caption: str,
        alt: str,
        data: pd.DataFrame | None = None,
        lead: bool = False,
    ) -> None:
        """Save a figure as SVG and PNG and its `data` as CSV, and show it.

        `id` names the files and is the HTML id. `caption` is Markdown and `alt` plain text.
        In the book, `lead` moves the figure up, under the opening paragraph.
        """
        body = self._save(id, figure, data, caption)
        book = markup.directive("figure", f"/figures/{id}.*", body, name=id, alt=alt)
        self._show_figure(id, caption, alt, book, lead)

    def live(
        self,
        id: str,
        html: str,
        *,
        still: Figure,
        caption: str,
        alt: str,
        data: pd.DataFrame | None = None,
        lead: bool = False,
    ) -> None:
        """Show `html` in the book on screen, and the `still` figure in print and in Jupyter."""
        body = self._save(id, still, data, caption)
        picture = markup.directive("figure", f"/figures/{id}.*", body, alt=alt)
        screen = markup.directive("raw", "html", f'<div class="live-screen">{html}</div>')
        book = markup.directive("container", "live-figure", f"{screen}\n\n{picture}", name=id)
        self._show_figure(id, caption, alt, book, lead)

    def table(
        self,
        id: str,
        frame: pd.DataFrame,
        *,
        caption: str,
        formats: Mapping[Any, str | Callable[[Any], str]] | None = None,
        data: pd.DataFrame | None = None,
        lead: bool = False,
    ) -> None:
        """Save a table as CSV, and show its first 60 rows. Every cell shows as plain text.

        `formats` gives a column's format, such as ".4f", or a function that formats its cells.
        `data` is saved in place of a table whose cells are text made from numbers.
        """
        frame = self._save_data(id, frame)
        if data is not None:
            self._save_data(id, data)
        specs = [(formats or {}).get(column) for column in frame]
        shown = frame.head(SHOWN_ROWS).itertuples(index=False)
        rows = [[markup.text(cell) for cell in map(_format, row, specs)] for row in shown]
        numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
        grid = markup.table([markup.text(column) for column in frame], rows, numeric)
        caption = " ".join(caption.split())
        if len(frame) > SHOWN_ROWS:
            caption += f" The first {SHOWN_ROWS} of {len(frame):,} rows."
        title = f"{caption} {markup.downloads({'Data': f'results/{id}.csv'})}"
        book = markup.directive("table", title, grid, name=id)
        _show({"text/markdown": f"{caption}\n\n{grid}"}, book, "lead" if lead else "here")

    def source(self, *functions: Any) -> None:
        """Show the real source of library functions or classes, compiled or not."""
        functions = tuple(getattr(function, "py_func", function) for function in functions)
        code = "\n\n".join(textwrap.dedent(inspect.getsource(function)) for function in functions)
        file = f"`{functions[0].__module__.replace('.', '/')}.py`"
        book = markup.directive("code-block", "python", code, caption=f"From {file}")
        _show({"text/markdown": f"From {file}:\n\n````python\n{code}````"}, book)

    def glue(self, **values: Any) -> None:
        """Give the prose its numbers and words: `{{ name }}` on any page becomes the value.

        A value shows as plain text, unless it is an `IPython.display.Markdown`.
        """
        glued = {
            name: value.data if isinstance(value, Markdown) else markup.text(_format(value))
            for name, value in values.items()
        }
        self.values |= glued
        _show({"text/markdown": " · ".join(f"`{k}`: {v}" for k, v in glued.items())}, "")

    def claim(
        self,
        id: str,
        statement: str,
        judgement: claims.Judgement | Sequence[claims.Reading],
        *,
        basis: str | Sequence[str],
        data: str,
        evidence: str,
        comparable: bool = True,
    ) -> str:
        """Record a row of claims.csv and its rows of readings.csv, and return its verdict.

        The prose gets `{{ verdict_ID }}`, `{{ ours_ID }}` and `{{ where_ID }}`, with underscores
        for the hyphens; for the same claim on a second set of `data`, `{{ verdict_ID_2 }}` and so
        on.

        Parameters
        ----------
        judgement : Judgement or list of Reading
            One judgement, or one under each reading of the paper, the main reading first.
        basis : str or list of str
            Any of "exact", "reconstructed", "stand-in" and "emulated".
        evidence : str
            The id of the figure or table that shows it.
        comparable : bool
            False if this row departs from the protocol though the chapter does not.
        """
        bases = re.split(r"[,;]\s*", basis) if isinstance(basis, str) else list(basis)
        for word in bases:
            one_of("basis", word, claims.BASES)
        row = readings.weigh(judgement, self.comparable and comparable)
        row.update(id=id, data=data, statement=statement, basis=", ".join(bases), evidence=evidence)
        self._claims[id, data] = row
        position = [key for key in self._claims if key[0] == id].index((id, data))
        name = id.replace("-", "_") + (f"_{position + 1}" if position else "")
        verdict, where = row["verdict"], markup.text(row["where"])
        ours = claims.number(row["ours"])
        if not math.isnan(row["low"]):
            ours += f" ({claims.number(row['low'])} to {claims.number(row['high'])})"
        self.values |= {f"verdict_{name}": verdict, f"ours_{name}": ours, f"where_{name}": where}
        line = f"**{verdict}** ({markup.text(data)}): {markup.text(statement)} {where}"
        _show({"text/markdown": line}, "")
        return verdict

    def close(self) -> None:
        """Write the chapter's record for the build, and let go of the cluster."""
        self._cleanup.close()
        self._client = None
        record = {
            "protocol": self.protocol,
            "departures": list(self.departures),
            "values": self.values,
            "claims": list(self._claims.values()),
        }
        content = json.dumps(record, indent=1, default=lambda scalar: scalar.item())
        (self.out / f"{self.name}.chapter.json").write_text(content, encoding="utf-8")

    def _save(self, id: str, figure: Figure, data: pd.DataFrame | None, caption: str) -> str:
        """Write a figure's files, and return its caption with links to them."""
        files = {"SVG": f"figures/{id}.svg", "PNG": f"figures/{id}.png"}
        figure.savefig(self.out / files["PNG"])
        figure.set_layout_engine("none")  # laying it out once is enough
        figure.savefig(self.out / files["SVG"], metadata={"Date": None})
        pyplot.close(figure)
        if data is not None:
            self._save_data(id, data)
            files = {"Data": f"results/{id}.csv", **files}
        return f"{' '.join(caption.split())} {markup.downloads(files)}"

    def _save_data(self, id: str, frame: pd.DataFrame) -> pd.DataFrame:
        """Write a CSV file. An index that is named or holds labels becomes a column."""
        if any(frame.index.names):
            frame = frame.reset_index()
        elif not pd.api.types.is_integer_dtype(frame.index):
            frame = frame.reset_index(names=" ")
        rows = frame.astype(object).where(frame.notna(), None).to_numpy()
        (self.out / "results" / f"{id}.csv").write_bytes(csv_bytes(frame.columns, rows))
        return frame

    def _show_figure(self, id: str, caption: str, alt: str, book: str, lead: bool) -> None:
        png = b64encode((self.out / "figures" / f"{id}.png").read_bytes()).decode()
        _show({"image/png": png, "text/plain": alt}, book, "lead" if lead else "here")
        _show({"text/markdown": caption}, "")


def _show(notebook: dict[str, str], book: str, place: str = "here") -> None:
    """Display `notebook`, a MIME bundle. The book puts the Markdown `book` in its place."""
    metadata = {"fuzzyrepro": {"markdown": book, "place": place}, "image/png": {"width": 720}}
    display(notebook, metadata=metadata, raw=True)


def _format(value: Any, spec: str | Callable[[Any], str] | None = None) -> str:
    if pd.isna(value) is True:
        return "–"
    if callable(spec):
        return spec(value)
    if spec is not None and not isinstance(value, str):
        return format(value, spec)
    return claims.number(value) if pd.api.types.is_float(value) else str(value)


def _setting(value: Any) -> str:
    """A parameter as a page shows it, which for a path is the file's name alone."""
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else str(value)
