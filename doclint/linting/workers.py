"""Reading many files on every core."""

import os
import signal
import sys
from collections.abc import Callable, Generator

Job = tuple[str, bytes]

# Below this much text, starting workers costs more than it saves.
_PARALLEL_BYTES = 400_000
_FILES_PER_BATCH = 24


def _start_worker() -> None:
    import multiprocessing
    import threading

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # Ctrl-C reaches the whole process group, and only the parent should answer it. If the parent
    # is killed outright, a worker would otherwise wait for work for ever.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def read_all(
    read: Callable[[list[Job]], list[bytes]], jobs: list[Job], noun: str
) -> Generator[bytes, None, None]:
    workers = min(_cores(), sum(len(data) for _, data in jobs) // (_PARALLEL_BYTES // 2))
    if workers < 2:
        yield from read(jobs) if jobs else ()
        return
    from concurrent.futures import ProcessPoolExecutor

    batches = [jobs[at : at + _FILES_PER_BATCH] for at in range(0, len(jobs), _FILES_PER_BATCH)]
    pool = ProcessPoolExecutor(min(workers, 61), initializer=_start_worker)
    show_progress = sys.stderr.isatty()
    try:
        done = 0
        for batch in pool.map(read, batches):
            yield from batch
            done += len(batch)
            if show_progress:
                print(f"\rReading {noun}: {done}/{len(jobs)}", end="", file=sys.stderr, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
        if show_progress:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
