"""Linear algebra and OpenCV on one thread, so that `jobs` alone says how many cores are used.

The order of a threaded sum, and so a model's bytes, would also vary with the cores.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401  (its own BLAS must be loaded before the libraries are listed)
from threadpoolctl import ThreadpoolController

_libraries = ThreadpoolController()


class _Limit:
    """The limit belongs to the process, so only the last of its users may lift it."""

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._undo.enter_context(_libraries.limit(limits=1, user_api="blas"))
                if cv2 := sys.modules.get("cv2"):  # only the methods that use it pay to import it
                    self._undo.callback(cv2.setNumThreads, cv2.getNumThreads())
                    cv2.setNumThreads(1)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()


one_blas_thread = _Limit()
