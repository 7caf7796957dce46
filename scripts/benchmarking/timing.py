"""What our workers and fastcoref's share. A worker reads one job from standard input, and prints its figures."""

import json
import resource
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

Job = dict[str, Any]
Figures = dict[str, Any]


class Stopwatch:
    """Sums the time of `with` blocks."""

    def __init__(self, job: Job) -> None:
        self._now = time.process_time if job["cpu_time"] else time.perf_counter
        self.seconds = self._start = 0.0

    def __enter__(self, *_: Any) -> None:
        self._start = self._now()

    def __exit__(self, *_: Any) -> None:
        self.seconds += self._now() - self._start

    def follow(self, module: Any) -> None:
        """Time each forward pass of a torch module."""
        module.register_forward_pre_hook(self.__enter__)
        module.register_forward_hook(self.__exit__)


def serve(measure: Callable[[Job], Figures]) -> None:
    with redirect_stdout(sys.stderr):
        figures = measure(json.load(sys.stdin))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps(figures | {"peak_gb": peak / 1e9}))
