"""Compiles kernels with numba, behind a cache that survives what happens to small nodes."""

import contextlib
import hashlib
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}  # NaN and infinity keep their meaning
_OPTIONS: dict[str, Any] = {
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_INTERNAL: dict[str, Any] = {"no_cpython_wrapper": True}


@cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(folder.rglob("*.py"))))).hexdigest()


class _CheckedFiles(caching.IndexDataCacheFile):
    """Cache files with a checksum: damaged machine code would crash rather than raise."""

    def save(self, key: Any, data: Any) -> None:
        payload = self._dump((key, data))
        super().save(key, zlib.compress(payload, 0))

    def load(self, key: Any) -> Any:
        stored = super().load(key)
        if stored is None:
            return None
        stored_key, data = caching.pickle.loads(zlib.decompress(stored))
        return data if stored_key == key else None


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only a kernel's own file, but kernels inline their neighbours' code.
        stamp = _digest(Path(__file__).parent), _digest(Path(function.__code__.co_filename).parent)
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class first loads the whole compiler, which finished code does not need.
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling damaged bytes can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk only costs the next start some time
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile a function that releases the GIL. It cannot allocate: pass its outputs in."""
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable folder: compile at each start
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inline(function: Function, *, reorder: bool = True) -> Function:
    """Compile a helper that kernels call. `reorder` lets the compiler regroup its arithmetic."""
    exactness: dict[str, Any] = {} if reorder else {"fastmath": {"contract"}}
    options = _OPTIONS | _INTERNAL | exactness
    return cast(Function, numba.njit(forceinline=True, **options)(function))


class _FirstCompile(event.Listener):
    def __init__(self, callback: Callable[[], object]) -> None:
        self._pending = [callback]

    def on_start(self, _: event.Event) -> None:
        while self._pending:
            self._pending.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


def on_compile(callback: Callable[[], object]) -> None:
    """Call back once if a kernel is missing from the cache and has to be compiled."""
    event.register("numba:compile", _FirstCompile(callback))
