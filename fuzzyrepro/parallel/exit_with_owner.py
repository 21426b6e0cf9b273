"""End a helper process, such as a notebook's kernel, when its owner dies."""

import os
import threading
import time
from contextlib import suppress

import psutil


def exit_with(pid: int) -> None:
    """Exit this process within a second of the death of process `pid`, even by SIGKILL."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            owner = psutil.Process(pid)
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
