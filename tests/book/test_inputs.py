import gc
import time
from concurrent.futures import ThreadPoolExecutor

from fuzzyrepro_book.inputs import imported_names


def test_notebooks_that_end_together_can_list_their_imports_at_once():
    def list_imports(depth):
        code = "import json\n" + "x = [[[1]]]\n" * 2000
        return list_imports(depth - 1) if depth else imported_names(code)

    def let_another_thread_run(*_):
        time.sleep(0.001)

    gc.callbacks.append(let_another_thread_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(list_imports, range(8))) == [{"json"}] * 8
    finally:
        gc.callbacks.remove(let_another_thread_run)
