import doctest
from pathlib import Path

import pytest

BOOK = Path(__file__).parents[3] / "book"


@pytest.mark.parametrize("name", ["fuzzy", "ants", "genes", "efficiency"])
def test_the_worked_examples_give_what_the_page_shows(name):
    page = BOOK / "background" / f"{name}.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed
