"""Call a function on an engine, and get back its value or the very error that it raised."""

import _thread
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any

import cloudpickle
import ipyparallel

# What one call leaves on an engine for the next, by the name of the run.
KEPT: dict[str, Any] = {}
KEPT_SECONDS = 24 * 3600  # since its last use, as a killed client never says when it is done
_LAST_USE: dict[str, float] = {}
# How a client refuses to address an engine that is gone.
GONE = IndexError, KeyError, ipyparallel.NoEnginesRegistered
CONTROLLER_SECONDS = 15


class EngineDied(ConnectionError):
    """An engine stopped while it had work."""

    def __init__(self, engines: list[int]) -> None:
        super().__init__(f"Engine {' and engine '.join(map(str, engines))} died during the run.")


def pack(function: Callable[..., Any], *arguments: Any) -> bytes:
    """Pickle a call. Functions from a notebook, or from a module beside it, travel whole."""
    here, whole = Path.cwd(), cloudpickle.list_registry_pickle_by_value()
    names = [file.stem for file in here.glob("*.py") if file.stem not in whole]
    loaded = [sys.modules.get(name) for name in names]
    beside = [m for m in loaded if Path(getattr(m, "__file__", None) or "").parent == here]
    for module in beside:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps((function, arguments))
    except Exception as error:
        raise ValueError(f"The work cannot be sent to the engines: {error}") from error
    finally:
        for module in beside:
            cloudpickle.unregister_pickle_by_value(module)


def _run(call: bytes) -> bytes:
    try:
        function, arguments = cloudpickle.loads(call)
        return cloudpickle.dumps((function(*arguments), None))
    except Exception as error:
        with suppress(Exception):  # an error that does not survive pickling stays a RemoteError
            report = cloudpickle.dumps((traceback.format_exc(), error))
            cloudpickle.loads(report)
            return report
        raise


class Call:
    """A packed call under way on one engine, or on the first of a list that is free."""

    def __init__(self, client: ipyparallel.Client, engine: int | list[int], call: bytes) -> None:
        self.client, self.engines = client, [engine] if isinstance(engine, int) else engine
        self.reply: Any = None
        with suppress(*GONE):  # `value` reports it
            if isinstance(engine, int):
                self.reply = client[engine].apply_async(_run, call)
            elif alive := self.alive():
                view = client.load_balanced_view(alive)
                view.retries = 1  # errors come back as values, so only a death counts
                self.reply = view.apply_async(_run, call)

    def alive(self) -> list[int]:
        return sorted(set(self.client.ids) & set(self.engines))

    def is_over(self) -> bool:
        return self.reply is None or self.reply.done() or not self.alive()

    def value(self) -> Any:
        """The outcome of a call that is over."""
        if self.reply is None or not self.reply.done():
            raise self._death()
        try:
            value, error = cloudpickle.loads(self.reply.get())
        except ipyparallel.RemoteError as failure:
            if failure.ename in ("EngineError", "ImpossibleDependency"):
                raise self._death() from None
            if failure.ename == "ModuleNotFoundError":
                message = f"Engine {self.engines[0]} cannot run fuzzyrepro: {failure.evalue}"
                raise ValueError(message) from None
            raise
        if error is not None:
            error.add_note(f"Raised on engine {self.reply.engine_id}:\n{value}")
            raise error
        return value

    def _death(self) -> EngineDied:
        return EngineDied(sorted(set(self.engines) - set(self.client.ids)) or self.engines)


def abort(calls: Iterable[Call]) -> None:
    """Drop the calls that are waiting, and raise the `abort_signal` of those that are running."""
    unfinished = [call for call in calls if not call.is_over()]
    for call in unfinished:
        with suppress(*GONE):
            call.client.abort(call.reply.msg_ids, targets=call.alive(), block=False)
    _let_arrive(unfinished)


def _let_arrive(calls: list[Call]) -> None:
    """Give messages a moment to get through, as the client may be about to close."""
    wait([call.reply for call in calls if call.reply is not None], timeout=1)


def finished(calls: Iterable[Call]) -> list[Call]:
    """Wait until some of the calls are over, and return those."""
    calls = list(calls)
    asked, question = time.monotonic(), Thread()
    while not (over := [call for call in calls if call.is_over()]):
        # A client never learns that its controller has died, so ask it something now and then.
        if time.monotonic() > asked + CONTROLLER_SECONDS:
            if question.is_alive():
                raise ConnectionError("The cluster's controller no longer answers.")
            asked = time.monotonic()
            question = Thread(target=_ask_controller, args=(calls[0].client,), daemon=True)
            question.start()
        replies = [call.reply for call in calls if call.reply is not None]
        wait(replies, timeout=0.2, return_when=FIRST_COMPLETED)
    return over


def _ask_controller(client: ipyparallel.Client) -> None:
    with suppress(Exception):  # a refusal is an answer too
        client.queue_status()


def on_each(client: ipyparallel.Client, work: dict[int, bytes]) -> list[Any]:
    """Run one packed call on each engine. The first failure, or Ctrl-C, aborts the others."""
    calls: list[Call] = []
    values: dict[Call, Any] = {}
    try:
        for engine, call in work.items():
            calls.append(Call(client, engine, call))
        while len(values) < len(calls):
            for over in finished(call for call in calls if call not in values):
                values[over] = over.value()
    finally:
        abort(calls)
    return [values[call] for call in calls]


def abort_signal() -> Callable[[], bool]:
    """On an engine: a quick test of whether the client has aborted the running call."""
    from IPython import get_ipython

    # ipyparallel promises only to drop calls that have not begun. But its kernel notes every
    # request at once, from its control thread, and the tests hold it to that.
    kernel = get_ipython().kernel
    call = kernel.get_parent()["header"]["msg_id"]
    return lambda: call in kernel.aborted


@contextmanager
def interruptible() -> Iterator[None]:
    """On an engine: end the block, as Ctrl-C would, if the client aborts the running call."""
    aborted, over = abort_signal(), Event()

    def watch() -> None:
        while not over.wait(0.2):
            if aborted():
                return _thread.interrupt_main()

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        try:
            yield
        finally:
            over.set()
            watcher.join()
    except KeyboardInterrupt:
        raise InterruptedError("The run was called off.") from None


def keep(run: str, value: Any) -> None:
    """On an engine: keep a value for a run."""
    for old in [name for name, at in _LAST_USE.items() if time.monotonic() > at + KEPT_SECONDS]:
        drop(old)
    KEPT[run], _LAST_USE[run] = value, time.monotonic()


def kept(run: str) -> Any:
    """On an engine: what was kept for a run."""
    if run not in KEPT:
        raise ConnectionError("The engine let go of this run, which had been idle for too long.")
    _LAST_USE[run] = time.monotonic()
    return KEPT[run]


def forget(client: ipyparallel.Client, engines: Iterable[int], run: str) -> None:
    """Have the engines drop what they kept for a run."""
    _let_arrive([Call(client, engine, pack(drop, run)) for engine in engines])


def drop(run: str) -> None:
    """On an engine: let go of what was kept for a run."""
    _LAST_USE.pop(run, None)
    if hasattr(value := KEPT.pop(run, None), "close"):
        value.close()
