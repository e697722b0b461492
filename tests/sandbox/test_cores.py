"""A submission runs on the cores of the thread that grades it."""

import os
import threading

from grader.sandbox.cores import grading_threads, usable_cores

SHOW_CORES = "import os\nprint(sorted(os.sched_getaffinity(0)))"


def test_with_a_thread_for_every_core_each_has_its_own():
    every, all_started = os.sched_getaffinity(0), threading.Barrier(usable_cores())

    def own_cores(_):
        all_started.wait(30)
        return sorted(os.sched_getaffinity(0))

    with grading_threads(len(every)) as pool:
        assert sorted(pool.map(own_cores, every)) == [[core] for core in sorted(every)]
    with grading_threads(len(every) + 1) as pool:
        assert list(pool.map(own_cores, every)) == [sorted(every)] * len(every)
    assert os.sched_getaffinity(0) == every


def test_a_lane_follows_the_thread_that_takes_it(pre):
    def in_the_sandbox_and_here():
        pre.run(SHOW_CORES)  # This one's process was forked before the fork server moved.
        return pre.run(SHOW_CORES).outputs[0].text.strip(), str(sorted(os.sched_getaffinity(0)))

    with grading_threads(usable_cores()) as pool:
        there, here = pool.submit(in_the_sandbox_and_here).result()
    assert there == here
    there, here = in_the_sandbox_and_here()
    assert there == here
