"""Imports run one way. Those inside functions and under TYPE_CHECKING count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import fuzzyrepro

ROOT = Path(__file__).parent.parent
FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for package in ("fuzzyrepro", "fuzzyrepro_book")
    for file in (ROOT / package).rglob("*.py")
}
# A part may import its own layer and those before it. Single modules not named here come first.
LAYERS = [
    {"models"},
    {"tuning", "rosa", "selection", "parallel"},
    {"learn", "study"},
    {"fuzzyrepro_book"},
    {"cli", "__main__"},
]


def imports(module):
    names = set()
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}"
                if node.module == "fuzzyrepro" and alias.name in fuzzyrepro._MODULES:
                    name = f"fuzzyrepro.{fuzzyrepro._MODULES[alias.name]}"
                names.add(name if name in FILES else node.module)
    return names & FILES.keys()


def layer(module):
    part = module.removeprefix("fuzzyrepro.").partition(".")[0]
    return next((number for number, parts in enumerate(LAYERS) if part in parts), -1)


def test_every_folder_has_a_layer():
    folders = {file.parent.name for file in ROOT.glob("fuzzyrepro/*/__init__.py")}
    assert folders <= set().union(*LAYERS)


def test_no_module_imports_from_a_higher_layer():
    assert "fuzzyrepro_book.build.book" in imports("fuzzyrepro.cli")  # inside a function
    upward = [(a, b) for a in FILES for b in imports(a) if layer(b) > layer(a)]
    assert not upward


def test_no_module_is_in_a_circle():
    order = TopologicalSorter({module: imports(module) for module in FILES}).static_order()
    assert set(order) == FILES.keys()  # a circle raises an error that lists it
