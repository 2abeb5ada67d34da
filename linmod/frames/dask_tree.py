"""Merge the results of Dask's partitions in a tree, on the workers, so that the client receives only one."""

import functools
import itertools
import uuid
from collections.abc import Callable
from typing import Any

lazy import dask
lazy from dask.delayed import Delayed
lazy from dask.distributed import as_completed
lazy from dask.task_spec import Task, TaskRef
lazy from tqdm import tqdm
lazy from tqdm.dask import TqdmCallback

BRANCHES = 4  # results that one task merges, and so holds at once
STEPS = 100  # of the progress bar on a cluster


def reduce_tree[T](
    frame: Any, function: Callable[[int, Any], T], merge: Callable[[T, T], T], progress: dict[str, Any]
) -> T:
    """`function` takes a partition and its number, from 0. Only neighbours are merged, the earlier on the left."""
    frame, name = frame.optimize(), f"linmod-{uuid.uuid4().hex}"
    graph = dict(frame.__dask_graph__())

    def add(label: str, action: Callable[..., Any], arguments: list[tuple[Any, ...]]) -> list[Any]:
        keys = [(f"{label}-{name}", number) for number in range(len(arguments))]
        graph.update({key: Task(key, action, *own) for key, own in zip(keys, arguments)})
        return keys

    leaves = level = add("read", function, list(enumerate(map(TaskRef, frame.__dask_keys__()))))
    merge_all = functools.partial(_merge_all, merge)
    while len(level) > 1:
        groups = itertools.batched(map(TaskRef, level), BRANCHES, strict=False)
        level = add(f"merge{len(level)}", merge_all, list(groups))
    client: Any = getattr(dask.base.get_scheduler(), "__self__", None)
    if not hasattr(client, "submit"):
        with TqdmCallback(tqdm_class=tqdm, **progress):
            return Delayed(level[0], graph).compute(scheduler=dask.base.get_scheduler() or "threads")
    # The cluster keeps whatever has a future, so progress is read from tasks that return nothing.
    signs = add("sign", _nothing, [(TaskRef(key),) for key in leaves[:: len(leaves) // STEPS + 1]])
    futures = client.get(graph, level + signs, sync=False)
    try:
        for future in tqdm(as_completed(futures, loop=client.loop), total=len(futures), unit=" steps", **progress):
            if future.status != "finished":
                future.result()
        return futures[0].result()
    finally:
        client.cancel(futures)


def _merge_all[T](merge: Callable[[T, T], T], *results: T) -> T:
    return functools.reduce(merge, results)


def _nothing(result: Any) -> None:
    pass
