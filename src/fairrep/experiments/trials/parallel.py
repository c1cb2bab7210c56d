"""Independent jobs in this process, in several, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from fairrep.errors import InputError

T = TypeVar("T")


def as_finished(
    jobs: Sequence[Callable[[], T]], n_processes: int = 1, cluster: str | None = None
) -> Iterator[T]:
    """Each job's result, as soon as there is one. `cluster` is a Dask scheduler's address.

    A job carries its data. joblib would scatter a large argument to one Dask worker, and it would
    die with that worker; a job is kept by the scheduler, which hands it to another.
    """
    if not jobs:
        return
    with ExitStack() as stack:
        if cluster is not None:
            stack.enter_context(_client(cluster))
            stack.enter_context(parallel_config(backend="dask"))
            n_processes = -1
        elif len(jobs) == 1:
            n_processes = 1
        parallel = Parallel(n_processes, return_as="generator_unordered", batch_size=1)
        yield from parallel(delayed(job)() for job in jobs)


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'fairrep[cluster]'.") from None
    try:
        return Client(address)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}.") from None
