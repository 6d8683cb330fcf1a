"""Measure the CPU time of functions on one core."""

import time

from threadpoolctl import threadpool_limits


def measure_min_seconds(*tasks, repeat_count):
    """Return each task's minimum time. Runs are interleaved, so that load affects all equally."""

    def measure_seconds(task):
        start = time.process_time()
        task()
        return time.process_time() - start

    with threadpool_limits(1):  # idle BLAS threads would count as work
        rounds = [[measure_seconds(task) for task in tasks] for _ in range(repeat_count)]
    return [min(times) for times in zip(*rounds, strict=True)]
