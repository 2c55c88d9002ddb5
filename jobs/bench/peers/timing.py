"""How the scripts beside this one time a call."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch

Call = Callable[[], Any]


def wait_for_gpu() -> None:
    if torch.cuda.is_available():
        torch.cuda.synchronize()


def milliseconds(call: Call) -> float:
    """The median of up to 21 calls after the first, each with an idle GPU before and after."""
    times: list[float] = []
    while len(times) < 4 or len(times) < 22 and sum(times[1:]) < 0.5:
        wait_for_gpu()
        start = time.perf_counter()
        call()
        wait_for_gpu()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:])
