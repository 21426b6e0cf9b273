"""A notebook's kernel: this Python, in the notebooks' folder, alive no longer than the build."""

import json
import os
from pathlib import Path

from ipykernel.kernelapp import launch_new_instance

from fuzzyrepro.parallel.exit_with_owner import exit_with
from fuzzyrepro_book import reads

if __name__ == "__main__":
    run = json.loads(os.environ["FUZZYREPRO_RUN"])
    exit_with(run["owner"])
    os.chdir(Path(run["source"], "notebooks"))
    reads.watch(Path(run["log"]))
    launch_new_instance()
