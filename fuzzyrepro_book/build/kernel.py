"""A notebook's kernel: this Python, in the notebooks' folder, alive no longer than the build."""

import os

from ipykernel.kernelapp import launch_new_instance

from fuzzyrepro.parallel.exit_with_owner import exit_with

if __name__ == "__main__":
    exit_with(int(os.environ["FUZZYREPRO_BUILD_PID"]))
    os.chdir(os.environ["FUZZYREPRO_NOTEBOOKS"])
    launch_new_instance()
