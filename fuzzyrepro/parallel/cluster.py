"""Start an ipyparallel cluster on loopback, or connect to one that is running."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import ipyparallel

from fuzzyrepro._checks import whole_number

MAX_ENGINES = 256
START_SECONDS = 300
# One engine is one core's worth of work, so its libraries must not start threads of their own.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def connect(file: str | os.PathLike[str]) -> ipyparallel.Client:
    """Connect to a running cluster, given its controller's `ipcontroller-client.json`."""
    try:
        client = ipyparallel.Client(os.fspath(file))
    except TimeoutError as error:
        raise ConnectionError(f"The cluster in {file} does not answer. Is it running?") from error
    except (KeyError, ValueError, TypeError) as error:
        raise ValueError(
            f"{file} is not a cluster's connection file. Give the ipcontroller-client.json "
            "from the security folder of its IPython profile."
        ) from error
    client.connection_file = os.fspath(file)
    return client


@contextmanager
def cluster(engines: int = 4) -> Iterator[ipyparallel.Client]:
    """Run a cluster on this machine for the length of a `with` block.

    It listens on loopback only, and stops when the block ends or this process dies.

    Parameters
    ----------
    engines : int
        How many engines to start, at most 256. Each takes about 200 MB once it is at work.

    Yields
    ------
    ipyparallel.Client
        Pass it, or a slice such as `client[:2]`, as `client=`. Another process can `connect`
        to its `connection_file`.
    """
    engines = whole_number("engines", engines, high=MAX_ENGINES)
    _allow_open_files(engines)
    folder = Path(tempfile.mkdtemp(prefix="fuzzyrepro-cluster-"))  # private; the owner removes it
    file = folder / "security" / "ipcontroller-client.json"
    # Engines import what this process can, such as a module beside the user's script.
    import_path = os.pathsep.join(os.fspath(Path(entry).absolute()) for entry in sys.path)
    inherited = {name: value for name, value in os.environ.items() if name != "IPP_CONNECTION_INFO"}
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile())
        owner = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "fuzzyrepro.parallel.cluster_owner",
                str(folder),
                str(engines),
            ],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env={**inherited, **ONE_THREAD, "PYTHONPATH": import_path, "IPYTHONDIR": str(folder)},
            # Ctrl-C must not reach the owner before it has cleaned up.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        stack.callback(owner.communicate, b"\n")
        deadline = time.monotonic() + START_SECONDS

        def wait_until(ready: Callable[[], bool]) -> None:
            while not ready():
                ended = owner.poll() is not None or (folder / "engine-ended").exists()
                if ended or time.monotonic() > deadline:
                    log.seek(0)
                    output = log.read().decode(errors="replace")[-2000:]
                    raise ConnectionError(f"The cluster did not start. Its output:\n{output}")
                time.sleep(0.05)

        wait_until(lambda: _is_written(file))
        client = stack.enter_context(closing(connect(file)))
        wait_until(lambda: len(client.ids) >= engines)
        yield client


def _allow_open_files(engines: int) -> None:
    """Raise the limit that the cluster inherits. macOS starts programs with only 256."""
    if sys.platform != "win32":
        import resource

        needed = 112 + 8 * engines  # an engine has up to eight for each link
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= hard < needed:
            raise ValueError(
                f"{engines} engines need {needed} open files, but the limit is {hard}. "
                "Use fewer engines, or raise `ulimit -n`."
            )
        if 0 <= soft < needed:
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))


def _is_written(file: Path) -> bool:
    with suppress(OSError, ValueError):
        return bool(json.loads(file.read_bytes()))
    return False
