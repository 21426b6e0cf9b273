"""A Sphinx extension: an example's copied text can be pasted at Python's prompt.

There a block such as a `def` ends only with an empty line, which doctest does without.
"""

import re
from typing import Any

from docutils import nodes

_BLOCK = re.compile(
    r"(?m)^>>> (?:@|(?:def|class|for|while|with|if|try)\b).*+(?:\n\.\.\. .+)*+(?!\n\.\.\.$)"
)


def end_blocks(example: str) -> str:
    return _BLOCK.sub(r"\g<0>\n...", example)


def _end_all_blocks(app: Any, page: nodes.document) -> None:
    for block in page.findall(nodes.FixedTextElement):
        if (text := end_blocks(block.astext())) != block.astext():
            block[:] = [nodes.Text(text)]
            block.rawsource = text  # or Sphinx would not highlight it


def setup(app: Any) -> None:
    app.connect("doctree-read", _end_all_blocks)
