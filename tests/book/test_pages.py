"""From a Chapter's calls to the book's pages."""

import csv
import html
import io
import json
import re
import shutil

import nbformat
import pytest

from fuzzyrepro_book.build import benchmarks, provenance
from fuzzyrepro_book.build.pages import substitute
from fuzzyrepro_book.build.source import packaged_source

NASTY = "<script>*a* $x$ `b` [c](d) {{ e }} | & ~~~"
CHAPTER = f"""
import sys
import pandas as pd
from fuzzyrepro.study import claims, style
from fuzzyrepro.study.chapter import Chapter
chapter = Chapter("total", globals(), protocol={{"runs": 2}})
assert "sphinx" not in sys.modules
print("before the figure")
fig, ax = style.subplots()
frame = pd.DataFrame({{{NASTY!r}: [{NASTY!r}, "=1+1"], "E": [-0.5, None]}})
chapter.figure("mock-fig", fig, data=frame, caption="Of {{{{ word }}}}.", alt='A "b": c', lead=True)
chapter.table("mock-table", frame, caption="On `E` of {{{{ word }}}}.", formats={{"E": ".2f"}})
chapter.live("mock-live", "<canvas></canvas>", still=fig, caption="Live.", alt="Still")
chapter.source(claims.fact)
chapter.glue(word={NASTY!r})
for data, basis, holds in (("a", "exact", True), ("b", "stand-in", False)):
    judgement = claims.fact(holds)
    chapter.claim("it-holds", "It holds", judgement, basis=basis, data=data, evidence="mock-fig")
chapter.close()
"""


def text_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


def verdicts(book):
    return [row["verdict"] for row in csv.DictReader(io.StringIO(book.read("results/claims.csv")))]


def test_a_chapter_reaches_its_page_and_the_verdicts(book):
    prose = "It is {{ verdict_it_holds }} and {{ verdict_it_holds_2 }}."
    book.notebook("total", 'runs = 2\nout_dir = "."', CHAPTER, prose=prose)
    book.write("book/index.md", "# Front\n\n{{ claims_changed }}\n\n## All\n\n{{ claims_all }}")
    published = "id,data,verdict\nit-holds,a,reproduced\nit-holds,b,inconclusive\n"
    book.write("book/published-claims.csv", published)
    book.build()

    page = book.read("html/notebooks/total.html")
    assert all(f'id="mock-{kind}"' in page for kind in ("fig", "table", "live"))
    assert page.index("The opening.") < page.index('id="mock-fig"') < page.index("The rest.")
    assert "<canvas></canvas>" in page and 'alt="A &quot;b&quot;: c"' in page
    assert "It is reproduced and contradicted." in page
    assert f"Of {NASTY}." in text_of(page) and "<script>*a*" not in page
    assert text_of(page[page.index('id="mock-table"') :]).count(NASTY) == 3
    assert book.read("results/mock-table.csv").splitlines()[1:] == [f"{NASTY},-0.5", "'=1+1,"]
    assert verdicts(book) == ["reproduced", "contradicted"]
    front = book.read("html/index.html")
    assert "total.html#mock-fig" in front and "published build’s: 1." in front
    executed = nbformat.reads(book.read("notebooks/total.ipynb"), as_version=4)
    nbformat.validate(executed)
    assert "It is reproduced" in executed.cells[0].source

    drawn = book.read("figures/mock-fig.svg")
    book.build(parameters={"runs": "3"})
    assert verdicts(book) == ["not comparable"] * 2
    assert "runs is 3, not 2" in book.read("html/notebooks/total.html")
    assert book.read("figures/mock-fig.svg") == drawn


def test_a_new_result_reaches_a_page_whose_text_is_unchanged(book):
    book.write("book/index.md", "# Front\n\n{download}`/results/total.csv`")
    book.build()
    book.write("data/numbers.csv", "1 2 4")
    book.build()
    assert [path.read_text() for path in book.out.glob("html/**/total.csv")] == ["14"]


def test_the_benchmark_page_shows_a_missed_target(tmp_path):
    row = {"what": "A *b*", "value": 3.14159, "unit": "x", "target": "at least 4", "met": False}
    report = {"title": "T", "method": "M", "command": "c", "machine": "m", "date": "d"}
    report |= {"versions": {"peer": "1.2"}, "rows": [row | {"note": ""}]}
    (tmp_path / "data/benchmarks").mkdir(parents=True)
    (tmp_path / "data/benchmarks/a.json").write_text(json.dumps(report))
    page = benchmarks.substitutions(tmp_path)["benchmark_reports"]
    assert r"| A \*b\* | 3.14 x | [missed]" in page and "peer 1.2" in page


def test_headlines_and_misses_are_drawn_from_all_reports(tmp_path):
    (tmp_path / "data/benchmarks").mkdir(parents=True)
    row = {"value": 1, "unit": "s", "target": "at most 2", "met": True, "note": ""}
    for name in "ab":
        rows = [row | {"what": f"{name} plain"}, row | {"what": f"{name} lost", "met": False}]
        rows += [row | {"what": f"{name} top", "headline": True, "target": None, "met": None}]
        report = dict.fromkeys(["title", "method", "command", "machine", "date"], name)
        content = json.dumps(report | {"versions": {}, "rows": rows})
        (tmp_path / f"data/benchmarks/{name}.json").write_text(content)
    page = benchmarks.substitutions(tmp_path)
    rows = {name: re.findall(r"\| (\w \w+) .*#(benchmark-\w)", text) for name, text in page.items()}
    assert rows["benchmark_headlines"] == [("a top", "benchmark-a"), ("b top", "benchmark-b")]
    assert rows["benchmark_misses"] == [("a lost", "benchmark-a"), ("b lost", "benchmark-b")]


def test_two_cpus_of_one_name_are_told_apart(tmp_path):
    def name(text):
        (tmp_path / "cpuinfo").write_text(text)
        return provenance.cpu_name(tmp_path / "cpuinfo")

    lines = "cpu family\t: {}\nmodel\t\t: {}\nmodel name\t: EPYC\nflags\t\t: avx2 {}\n".format
    assert name(lines(26, 2, "avx512f")) == "EPYC (family 26, model 2, AVX-512)"
    assert name(lines(25, 1, "fma")) == "EPYC (family 25, model 1, no AVX-512)"
    assert name("model name\t: ARMv8\n") == "ARMv8" and name("")


GLOSSARY = "# Words\n\n```{glossary}\nseed\n  A.\n\nrule\n  B.\n\nrule base\n  C.\n\nSGA\n  D.\n```"
USES = """# A seed

`seed`, [seed](words.md), seeded, a rule, and {term}`SGA`. Seeds of a rule
base, a seed, SGA, a *rule* and a mask.
"""


def test_a_terms_first_use_in_prose_leads_to_the_glossary(book):
    def links():
        book.build()
        link = r'class="first-use[^>]*words.html#term-([\w-]+)">([^<]*)'
        return re.findall(link, book.read("html/index.html"))

    book.write("_config.yml", "sphinx: {extra_extensions: [fuzzyrepro_book.build.terms]}")
    book.write("_toc.yml", book.source.joinpath("_toc.yml").read_text() + "\n- file: book/words")
    book.write("book/index.md", USES)
    book.write("book/words.md", GLOSSARY)
    assert links() == [("seed", "Seeds"), ("rule-base", "rule\nbase"), ("rule", "rule")]
    book.write("book/words.md", GLOSSARY.replace("SGA\n", "SGA\nmask\nAND\n"))
    assert links()[-1] == ("mask", "mask")


@pytest.mark.skipif(not shutil.which("latexmk"), reason="needs TeX")
def test_the_pdf_takes_figures_tables_and_tagged_equations_and_never_goes_stale(book):
    book.write("_config.yml", (packaged_source() / "_config.yml").read_text(encoding="utf-8"))
    book.write("book/references.bib", "@misc{paper, author = {An Author}, title = {A paper}}")
    book.write("book/bibliography.md", "# Bibliography\n\n```{bibliography}\n```")
    book.write("book/index.md", "# Front\n\n$$\nx = 1 \\tag{2}\n$$\n\n## All\n\n{{ claims_all }}")
    book.notebook("total", 'runs = 2\nout_dir = "."', CHAPTER)
    found = "{{ badge_it_holds }} [see](/index.md) {cite:p}`paper`"
    book.write("book/article.md", f"# [Re] It\n\n## Found\n\n{found}")
    pages = "\n- file: book/article\n- file: book/bibliography"
    book.write("_toc.yml", (book.source / "_toc.yml").read_text() + pages)
    book.build(pdf=True)
    book.build()
    assert (book.out / "article.pdf").read_bytes().startswith(b"%PDF")
    assert (book.out / "fuzzyrepro.pdf").read_bytes().startswith(b"%PDF")
    book.write("book/index.md", "# Front\n\nOther words.")
    book.build()
    assert not (book.out / "fuzzyrepro.pdf").exists()


@pytest.mark.parametrize("url", ["", "https://github.com/owner/repository"])
def test_launch_buttons_appear_once_a_repository_is_configured(book, url):
    config = (packaged_source() / "_config.yml").read_text(encoding="utf-8")
    book.write("_config.yml", re.sub(r"(?m)^  url: .*", f'  url: "{url}"', config))
    book.write("book/references.bib", "")
    book.build()
    assert ("mybinder.org/v2/gh/owner" in book.read("html/notebooks/total.html")) == bool(url)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("{{ a }} and {{a}}, `{{ b }}`", "1 and 1, `{{ b }}`"),
        ("```python\n{{ b }}\n```\n{{ a }}", "```python\n{{ b }}\n```\n1"),
        ("```{note} {{ a }}\n{{ a }}\n```\n{{ a }}", "```{note} 1\n1\n```\n1"),
        ("````{tip}\n```\n{{ b }}\n```\n{{ a }}\n````", "````{tip}\n```\n{{ b }}\n```\n1\n````"),
        ("~~~{raw} html\n{{ b }}\n~~~", "~~~{raw} html\n{{ b }}\n~~~"),
    ],
)
def test_values_fill_prose_and_leave_code_alone(markdown, expected):
    assert substitute(markdown, {"a": "1"}, "page") == expected


def test_what_a_solution_prints_and_draws_folds_with_it(book):
    tags = [["blank"], ["solution", "hide-cell"], ["check", "hide-input"]]
    draw = "from IPython.display import HTML\nprint('answer', 6 * 7)\nHTML('plot' * 2)"
    book.notebook("total", 'out_dir = "."', "a = ...", "print('step', 3 * 7)", draw)
    notebook = nbformat.read(book.source / "notebooks/total.ipynb", 4)
    for cell, each in zip(notebook.cells[2:], tags, strict=True):
        cell.metadata["tags"] = each
    book.write("notebooks/total.ipynb", nbformat.writes(notebook))
    book.build()

    page = book.read("html/notebooks/total.html")
    unfolded = re.sub(r"<details.*?</details>", "", page, flags=re.DOTALL)
    for output in "step 21", "answer 42", "plotplot":
        assert output in page and output not in unfolded
    assert "a = ..." in text_of(unfolded)
