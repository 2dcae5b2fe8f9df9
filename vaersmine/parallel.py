"""Threads for work that releases the GIL. Results keep their order, so none depends on the thread count."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Each worker holds a share of the data, so more would cost a laptop more memory than they save time.
WORKERS = min(os.cpu_count() or 1, 4)
_this_thread = threading.local()
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # From glibc's malloc.h.
_HAS_GLIBC = sys.platform == "linux" and hasattr(ctypes.CDLL(None), "gnu_get_libc_version")


def tune_heap() -> None:
    """Fresh memory is slow, so freed arrays are to be kept. In one heap, or each thread would keep its own.

    Polars has jemalloc, which reads its options when Polars is first imported. NumPy has glibc.
    """
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,oversize_threshold:0,dirty_decay_ms:2000,muzzy_decay_ms:0")
    if _HAS_GLIBC:
        for option, value in {_M_TRIM_THRESHOLD: 128 << 20, _M_MMAP_THRESHOLD: 32 << 20, _M_ARENA_MAX: 1}.items():
            ctypes.CDLL(None).mallopt(option, value)


def trim_heap() -> None:
    """Give back the holes in that heap. For after a large step, whose arrays the next cannot reuse."""
    if _HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    if _cores() == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(_cores())
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def prefetch_map(function: Callable[[T], R], items: Iterable[T], alike: bool = False) -> Iterator[R]:
    """As `map`, one item ahead. For large tasks that use threads themselves, but leave a core idle in between.

    Tasks that are `alike` in length keep two threads busy, so each then gets half of the cores.
    """
    cores = max(WORKERS // 2, 1) if alike else WORKERS
    with ThreadPoolExecutor(2, initializer=setattr, initargs=(_this_thread, "cores", cores)) as pool:
        for this, _ in pairwise(chain((pool.submit(function, item) for item in items), [None])):
            assert this is not None
            yield this.result()


def in_parallel(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    if _cores() == 1:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()


def _cores() -> int:
    return getattr(_this_thread, "cores", WORKERS)


def slices(length: int, size: int) -> list[slice]:
    """Consecutive slices that cover `length` items; one empty slice where there are none."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, max(length, 1), size)]
