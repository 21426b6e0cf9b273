"""`fuzzyrepro build`: run the notebooks, then make the book. Start reading at `book.py`."""

import re

COLOUR = re.compile(r"\x1b\[[\d;]*m")  # terminal codes in other programs' messages


class BuildError(ValueError):
    """The build cannot go on, for a reason that the message gives in full."""
