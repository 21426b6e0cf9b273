"""Put a recording and the scripts that replay it into a page."""

import json
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

FOLDER = "../_static/live"  # where the build puts book/_live, seen from a notebook's page


class LiveFigure(TypedDict):
    """The arguments of `Chapter.live` that come from a recording."""

    html: str
    still: Figure
    data: pd.DataFrame


def embed(kind: str, recording: dict[str, Any], needs: tuple[str, ...] = ()) -> str:
    """The HTML in which the script `kind`, after those that it `needs`, shows `recording`."""
    content = json.dumps(
        recording, separators=(",", ":"), allow_nan=False, default=lambda array: array.tolist()
    )
    content = content.replace("<", r"\u003c")  # so that no text can close the script element
    scripts = [
        f'<script defer src="{FOLDER}/{name}.js"></script>' for name in ("live", *needs, kind)
    ]
    return (
        f'<link rel="stylesheet" href="{FOLDER}/live.css">'
        "<noscript><style>.live{display:none}.live-figure figure img{display:block!important}"
        "</style></noscript>"
        f'<div class="live live-{kind} mathjax_ignore" data-plotly="{FOLDER}/plotly.min.js">'
        f'<script type="application/json">{content}</script></div>{"".join(scripts)}'
    )


def digits(values: ArrayLike, count: int = 4) -> list[float]:
    """Round to `count` significant digits, which keeps a page light."""
    return [float(f"{value:.{count}g}") for value in np.ravel(values)]
