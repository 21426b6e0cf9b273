"""Build FOLDER/source into FOLDER/BUILDER: `python -m THIS_MODULE FOLDER BUILDER OWNER_PID`.

It is a process of its own because jupyter-book's extensions keep state from one run to the next.
"""

import sys
from pathlib import Path

from jupyter_book.sphinx import build_sphinx

from fuzzyrepro.parallel.exit_with_owner import exit_with

if __name__ == "__main__":
    folder, builder = Path(sys.argv[1]), sys.argv[2]
    exit_with(int(sys.argv[3]))
    failed = build_sphinx(
        folder / "source",
        folder / builder,
        noconfig=True,
        path_config=folder / "source" / "_config.yml",
        confoverrides={"external_toc_path": "_toc.yml", "latex_individualpages": False},
        builder=builder,
        quiet=True,
        warningiserror=True,
        keep_going=True,
    )
    sys.exit(bool(failed))
