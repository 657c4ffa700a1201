"""Chains on other processes and machines, one in each task."""

import pickle
import secrets
from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from typing import Any

import xarray as xr

from ._errors import Error, RequestError, RunError, warn
from ._fits import merge, verdict
from ._progress import REFRESH_SECONDS, Progress

_DEFAULT_CHAINS = 4
_MOST_CHAINS = 10_000


def _identity(parcel: bytes) -> bytes:
    return parcel


def _run_chain(parcel: bytes, number: int) -> xr.DataTree:
    sample: Callable[..., xr.DataTree] = pickle.loads(parcel)
    return sample(chain_numbers=[number])


def settle(options: dict[str, Any]) -> list[int]:
    """Fixes in `options` what all chains must agree on, and gives their numbers."""
    for name in ("store", "resume"):
        if options[name] is not None:
            raise RequestError(
                f"`{name}` cannot be used with an executor: save the result with "
                "`ppl.save_trace`"
            )
    if options["seed"] is None:
        options["seed"] = secrets.randbits(63)
    numbers = options.pop("chain_numbers")
    if numbers is None:
        if options["chains"] is None:
            options["chains"] = _DEFAULT_CHAINS
        numbers = range(options["chains"])
    if not 1 <= len(numbers) <= _MOST_CHAINS:
        raise RequestError(f"a run needs from 1 to {_MOST_CHAINS} chains")
    return list(numbers)


def sample_on(
    executor: Any, sample: Callable[..., xr.DataTree], numbers: list[int], *, quiet: bool
) -> xr.DataTree:
    """`sample` must pickle, and take `chain_numbers`."""
    parcel = pickle.dumps(sample)
    if not isinstance(executor, Executor):
        if not hasattr(executor, "get_executor"):
            raise RequestError("`executor` must be a Dask client or an `Executor`")
        # Dask then sends it once to each worker. Unlike scattered data, it outlives them.
        parcel = executor.submit(_identity, parcel, pure=False)
        executor = executor.get_executor(pure=False)
    futures: dict[int, Future[xr.DataTree]] = {}
    lost: dict[int, BaseException] = {}
    interruption = None
    try:
        for number in numbers:
            try:
                futures[number] = executor.submit(_run_chain, parcel, number)
            except RuntimeError as broken:
                lost[number] = broken
        _follow(list(futures.values()), quiet)
    except KeyboardInterrupt as error:
        interruption = error
    finally:
        ended = {
            n: own for n, own in futures.items() if own.done() and not own.cancelled()
        }
        for future in futures.values():
            future.cancel()
    fits = []
    for number, future in ended.items():
        if (failure := future.exception()) is None:
            fits.append(future.result())
        elif not isinstance(failure, KeyboardInterrupt):
            lost[number] = failure
            if isinstance(failure, RunError) and failure.trace is not None:
                fits.append(failure.trace)
    if not fits and (cause := interruption or next(iter(lost.values()), None)):
        raise cause if isinstance(cause, Error | KeyboardInterrupt) else _loss(lost, None)
    fit = merge(fits)
    if lost and not interruption:
        raise _loss(lost, fit)
    if absent := sorted(set(numbers) - set(fit["posterior"]["chain"].to_numpy())):
        warn(f"the run was stopped, and lacks the chains {absent}")
    if not quiet and not (found := verdict(fit)).is_ok:
        warn(str(found))
    return fit


def _follow(futures: list[Future[xr.DataTree]], quiet: bool) -> None:
    with Progress("sampling", "chains", len(futures)) as progress:
        while (state := wait(futures, REFRESH_SECONDS)).not_done:
            if not quiet:
                progress.show(len(state.done))


def _loss(lost: dict[int, BaseException], fit: xr.DataTree | None) -> RunError:
    first = next(iter(lost.values()))
    message = f"the chains {sorted(lost)} did not finish: {type(first).__name__}: {first}"
    if fit is not None:
        message += (
            "\nThe other draws are in this error's `trace`. With its seed, "
            "`chain_numbers` runs absent chains again, and `ppl.merge` adds them."
        )
    error = RunError(message, fit)
    error.__cause__ = first
    return error
