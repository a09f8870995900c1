"""Shares a long job among cores, and reports its progress."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Work:
    """How to run a long job."""

    jobs: int | None = None  # all cores by default
    cache_dir: Path | None = None  # the user's cache folder by default
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None
    encoder_dir: Path | None = None  # holds Whisper's weights, which are otherwise downloaded

    def map(
        self,
        stage: str,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        *,
        prefer: str = "threads",
    ) -> Iterator[Result]:
        """The results in order, computed in parallel."""
        parallel = Parallel(self.jobs or -1, prefer=prefer, return_as="generator")
        if not items:
            return
        with threadpool_limits(1):  # jobs that share BLAS's threads run twenty times slower
            results = parallel(map(delayed(function), items))
            yield from (result for _, result in zip(self.steps(stage, items), results, strict=True))

    def steps(self, stage: str, items: Sequence[Item]) -> Iterator[Item]:
        """The items, counting each as done when the next is asked for."""
        for done, item in enumerate(items):
            self.progress(stage, done, len(items))
            yield item
        if items:
            self.progress(stage, len(items), len(items))


DEFAULT = Work()
