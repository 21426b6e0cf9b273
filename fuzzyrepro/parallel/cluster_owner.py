"""The process that owns a local cluster: `python -m THIS_MODULE FOLDER ENGINES`.

It starts the controller and the engines, and ends them as soon as its standard input gives a
byte or closes. The system closes that pipe however the owner dies, SIGKILL included.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

CONTROLLER = [
    "--ip=127.0.0.1",
    "--location=127.0.0.1",
    "--nodb",
    "--IPController.broadcast_scheduler_depth=0",
    # An engine that misses 8 beats of half a second counts as dead.
    "--HeartMonitor.period=500",
    "--HeartMonitor.max_heartmonitor_misses=8",
    "--IPController.registration_timeout=120",
]
ENGINE = [
    "--IPEngine.enable_nanny=False",  # a second process per engine; the heartbeat does its job
    # ipyparallel would put the current folder ahead of the owner's import path.
    "--IPEngine.startup_command=import sys; sys.path[:] = filter(None, sys.path)",
    "--IPEngine.timeout=120",
    "--IPEngine.wait_for_url_file=120",
]


def run_cluster(folder: Path, engines: int) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())

    def stop_with_owner() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    threading.Thread(target=stop_with_owner, daemon=True).start()

    def start(part: str, options: list[str]) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-m", f"ipyparallel.{part}", f"--profile-dir={folder}"]
        return subprocess.Popen([*command, "--log-level=30", *options], stdin=subprocess.DEVNULL)

    controller = start("controller", CONTROLLER)
    workers = [start("engine", ENGINE) for _ in range(engines)]
    while not stop.wait(0.2) and controller.poll() is None:
        if any([worker.poll() is not None for worker in workers]):
            (folder / "engine-ended").touch()
    family = psutil.Process().children(recursive=True)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    for child in [controller, *workers]:
        child.wait()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    run_cluster(Path(sys.argv[1]), int(sys.argv[2]))
