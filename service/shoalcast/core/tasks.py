"""How pure code asks for many independent pieces of work, without knowing where they run."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Shared = TypeVar("Shared")
Task = TypeVar("Task")


class Executor(Protocol):
    def map(
        self,
        label: str,
        work: Callable[[Shared, Task], Arrays],
        shared: Shared,
        tasks: Sequence[Task],
        *,
        costs: Sequence[float] | None = None,
    ) -> list[Arrays]:
        """`work(shared, task)` for each task, in order. `costs` are rough relative times, for showing progress.

        `work` is a module-level function that changes neither argument and whose result depends on nothing else, since
        it may run in a thread, on another machine, twice, or not at all if its result was kept. Big arrays belong in
        `shared`, which is sent once.
        """
