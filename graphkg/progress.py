"""Notes and progress bars, on stderr so that stdout holds only results."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

T = TypeVar("T")
R = TypeVar("R")

_THREADS = 2  # each holds its item's arrays, so more would cost memory

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(message: str) -> None:
    console.print(message)


@contextmanager
def bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    ) as progress:
        task = progress.add_task(description, total=total)
        yield lambda amount: progress.advance(task, amount)


def track(items: Iterable[T], description: str) -> Iterator[T]:
    listed = list(items)
    with bar(description, len(listed)) as advance:
        for item in listed:
            yield item
            advance(1)


def in_threads(work: Callable[[T], R], items: Iterable[T], description: str) -> Iterator[R]:
    """`map` with a bar, for work that is mostly in numpy, scipy or Neo4j."""
    from threadpoolctl import threadpool_limits

    listed, pool = list(items), ThreadPoolExecutor(_THREADS)
    try:
        # BLAS's own threads would spin on the cores that these need.
        with threadpool_limits(1, "blas"), bar(description, len(listed)) as advance:
            for result in pool.map(work, listed):
                yield result
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
