"""Records what figures draw. Nothing here imports a plotting library: each is hooked when the student imports it."""

from grader.worker.plots.watcher import Watcher, warm_up

__all__ = ["Watcher", "warm_up"]
