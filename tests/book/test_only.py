"""A build of some chapters: its pages agree with its results, and say what has not run."""

import csv
import json
import re
import shutil

import pytest

from fuzzyrepro_book.build import BuildError
from fuzzyrepro_book.build.jobs import Job
from fuzzyrepro_book.build.unrun import Unrun

CHAPTER = """
import pandas as pd
from fuzzyrepro.study import chapter, claims, style
page = chapter.Chapter("NAME", globals())
figure, data = style.subplots()[0], pd.DataFrame({"a": [1]})
page.figure("NAME-fig", figure, data=data, caption="C.", alt="A")
page.glue(NAME_size=open("NAME.txt").read())
holds = claims.fact(True)
page.claim("NAME-holds", "It holds", holds, basis="exact", data="d", evidence="NAME-fig")
page.close()
"""
CONFIG = """
parse: {myst_enable_extensions: [attrs_inline]}
sphinx: {config: {myst_heading_anchors: 3}}
"""
QUOTES = """# Front

Size {{ other_size }}, {{ badge_other_holds }}, [a link](#other-fig), {ref}`a role <other-fig>`,
[a section](../notebooks/other.ipynb#other), {download}`Data </results/other-fig.csv>`.
Mine is {{ mine_size }}: [here](#mine-fig), [below](#all-claims), `{{ code }}`.

![A figure](/figures/other-fig.*)

## All claims

{{ claims_all }}
"""


@pytest.fixture
def book(book):
    shutil.rmtree(book.out)
    (book.source / "notebooks/total.ipynb").unlink()
    book.write("_toc.yml", "format: jb-book\nroot: book/index")
    book.write("_config.yml", CONFIG)
    book.write("book/index.md", QUOTES)
    for name, size in ("mine", "small"), ("other", "huge"):
        code = CHAPTER.replace("NAME", name)
        book.notebook(name, 'out_dir = "."', code, prose=f"It is {{{{ verdict_{name}_holds }}}}.")
        book.write(f"notebooks/{name}.txt", size)
    return book


def text(book, page):
    return " ".join(re.sub(r"<[^>]*>", "", book.read(f"html/{page}.html")).split())


def verdicts(book):
    rows = csv.DictReader(book.read("results/claims.csv").splitlines())
    return {row["id"]: row["verdict"] for row in rows}


def assert_only_mine_is_there(book, reason):
    assert verdicts(book) == {"mine-holds": "reproduced"}
    assert json.loads(book.read("results/provenance.json"))["not_run"] == ["other"]
    assert not [*book.out.glob("[frn]*/other*")]
    assert "It is reproduced." in text(book, "notebooks/mine")
    front, other = text(book, "index"), text(book, "notebooks/other")
    assert reason in other
    assert "fuzzyrepro build --only other" in other and "fuzzyrepro build --only other" in front
    gaps = "Size not run, not run, a link (not run), a role (not run), a section (not run), Data ("
    assert gaps in front and "Mine is small: here, below, {{ code }}." in front


def test_a_first_page_then_the_rest_then_a_stale_chapter(book):
    book.build(only=["mine"])
    assert_only_mine_is_there(book, "has not run")

    book.build(only=["notebooks/other.ipynb"])
    assert verdicts(book) == {"mine-holds": "reproduced", "other-holds": "reproduced"}
    assert "Size huge, reproduced" in text(book, "index")
    assert "not run" not in text(book, "index").lower()

    book.write("notebooks/other.txt", "vast")
    book.build(only=["mine"])
    assert_only_mine_is_there(book, "out of date: other.txt changed")


def test_no_page_of_a_quick_build_outlives_its_results(book):
    book.build(profile="quick")
    assert "It is not comparable." in text(book, "notebooks/mine")
    book.build(only=["mine"])
    assert_only_mine_is_there(book, "has not run")


def test_a_mistyped_name_is_pointed_out_and_fails_the_full_build(book, capsys):
    book.write("book/index.md", "# Front\n\n{{ mine_sise }} and [this](#mine-fog)")
    book.build(only=["mine"])
    assert "index.md quotes mine_sise, mine-fog: mistyped" in capsys.readouterr().err
    with pytest.raises(BuildError, match="mine_sise"):
        book.build()


@pytest.mark.parametrize(
    ("name", "chapters"),
    [("a-fig", ["a"]), ("badge_a_k10_best", ["a"]), ("b_size", ["b"]), ("c-fig", [])],
)
def test_a_quote_is_traced_to_the_chapter_that_spells_it(tmp_path, name, chapters):
    code = {
        "a": 'chapter.figure("a-fig"); judge(f"a-k{k}-best")',
        "b": 'chapter.glue(b_size=1); judge(evidence="a-fig")',
    }
    notebooks = {n: {"cells": [{"cell_type": "code", "source": c}]} for n, c in code.items()}
    jobs = [
        (Job(n, tmp_path, notebook, {}, {}), "has not run") for n, notebook in notebooks.items()
    ]
    assert Unrun(jobs, "paper", elsewhere=False).makers(name) == chapters
