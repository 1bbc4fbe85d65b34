"""The connection to the Dask cluster that --scheduler names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from meshbake import MeshbakeError

if TYPE_CHECKING:
    from concurrent.futures import Executor


@contextmanager
def cluster_executor(address: str | None) -> Iterator["Executor | None"]:
    """An executor on the cluster, or None if there is no address."""
    if not address:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise MeshbakeError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    import logging

    logging.disable(logging.ERROR)  # Dask logs tracebacks for what the report tells in a line
    try:
        client: Any = Client(address)  # type: ignore[no-untyped-call, unused-ignore]
    except (OSError, ValueError) as error:
        raise MeshbakeError(f"--scheduler {address}: cannot be reached ({error!s:.200}). Check the address.") from None
    with client:
        yield client.get_executor(pure=False)
