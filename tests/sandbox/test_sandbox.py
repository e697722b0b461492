import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

import grader
from grader.errors import SandboxError
from grader.resources import COURSE
from grader.sandbox import Sandbox
from grader.submission.cells import Cell, Submission
from tests.building import PRE_RIGHT, block, on_penguins, told
from tests.sandbox import confinement

QUICK = on_penguins(block("solution", "Y.mean()"), settings="timeout: 0.5")
SLOW = on_penguins(block("solution", "Y.mean()"), settings="timeout: 30\nmemory: 200")


def processes_using(scratch):
    """Every worker has its scratch folder on its command line."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            found += [int(entry.name)] if str(scratch).encode() in (entry / "cmdline").read_bytes() else []
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert condition()


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


def test_students_code_is_confined():
    assert confinement.surprises() == []


MISBEHAVIOUR = [
    ("while True:\n    pass", "timeout", "ran out of time"),
    ("import time\ntime.sleep(100)", "timeout", "ran out of time"),
    ("while True:\n    print('x' * 1000)", "timeout", "printing"),
    ("import os\nwhile True:\n    os.write(1, b'x' * 1000)", "timeout", "ran out of time"),
    ("rows = []\nwhile True:\n    rows.append(bytes(10**7))", "memory", "200 MB"),
    ("np.ones(10**10)", "memory", "200 MB"),
    ("import os\nprint(Y.mean())\nos._exit(0)", "crash", "made Python exit"),
    ("import ctypes\nY.mean()\nctypes.string_at(0)", "crash", "crashed Python"),
    ("import os\nos.closerange(3, 128)", "crash", "exit"),
    ("import itertools\nfor n in itertools.count():\n    open(f'f{n}', 'w').close()", "limit", "files"),
    ("import os\nwhile True:\n    os.mkdir('d')\n    os.chdir('d')", "limit", "files"),
    ("def f():\n    f()\nf()", "runtime-error", "calling itself"),
    ("1" + " + 1" * 100_000, "syntax-error", "could not read"),
]


def test_misbehaviour_costs_only_that_answer_and_leaves_nothing(scratch, tmp_path):
    (tmp_path / "quick.md").write_text(QUICK)
    (tmp_path / "slow.md").write_text(SLOW)
    with Sandbox() as sandbox:
        quick, slow = (grader.load(tmp_path / name, sandbox=sandbox) for name in ("quick.md", "slow.md"))
        for code, diagnosis, words in MISBEHAVIOUR:
            exercise = quick if diagnosis == "timeout" else slow
            result = exercise.grade(code)
            assert (result.status, result.score, result.questions[0].diagnosis) == ("failed", 0, diagnosis), code[:80]
            assert words in told(result), code[:80]
            assert exercise.grade("Y.mean()").status == "passed"
        assert processes_using(scratch)
    assert (processes_using(scratch), list(scratch.iterdir())) == ([], [])


def test_large_files_are_limited(make_grader):
    code = (
        "import itertools\nfor n in itertools.count():\n    open(f'f{n}', 'w').truncate(10**8)\n    sum(range(10**5))"
    )
    assert make_grader(SLOW).grade(code).questions[0].diagnosis == "limit"


def test_a_timeout_points_to_its_line(make_grader):
    assert make_grader(QUICK).grade("x = 1\nwhile x:\n    pass").questions[0].location.line == 2


def test_a_fatal_cell_costs_only_what_depends_on_it(make_grader):
    sources = ["m = Y.sum()", "while True: pass", "import os; os._exit(1)", "(", "m / len(Y)"]
    cells = tuple(Cell(source, number) for number, source in enumerate(sources, 1))
    assert make_grader(QUICK).grade(Submission(cells)).status == "passed"


def test_one_submission_leaves_nothing_for_the_next(make_grader):
    exercise = make_grader(SLOW)
    spoil = "penguins.iloc[:3].to_csv('penguins.csv')\nopen('note', 'w').write('x')\nnp.mean = None\npenguins.drop(0, inplace=True)"
    honest = "import os\nassert os.listdir() == ['penguins.csv']\nnp.mean(pd.read_csv('penguins.csv').body_mass_kg)"
    for _ in range(3):
        assert exercise.grade(spoil).status == "failed"
        result = exercise.grade(honest)
        assert (result.status, result.questions[0].flags) == ("passed", ())


def test_a_much_used_lane_still_confines_and_limits(make_grader):
    exercise = make_grader(SLOW)
    assert {exercise.grade(f"turn = {turn}\nY.mean()").status for turn in range(30)} == {"passed"}
    assert exercise.grade("np.ones(300 << 17)").questions[0].diagnosis == "memory"
    assert "outside its own folder" in told(exercise.grade(f"open({__file__!r}).read()"))


def test_what_one_run_leaves_does_not_count_against_the_next(make_grader):
    result = make_grader(SLOW).grade("large = np.ones(150 << 17)\ndef mean():\n    return Y.mean()\nmean()")
    assert (result.status, result.questions[0].flags) == ("passed", ())


def test_the_solution_is_nowhere_in_the_students_process(make_grader):
    exercise = make_grader(on_penguins(block("solution", "unusual_name = Y.mean()\nunusual_name")))
    exercise.grade("Y.median()")
    search = """import gc, sys
needle = 'unusual' + chr(95) + 'name'
texts = (x for o in gc.get_objects() for x in gc.get_referents(o) if isinstance(x, str | bytes) and x is not needle)
gc.unfreeze()
raise ValueError(f"found {sum(needle in str(x) for x in texts)}")"""
    assert "found 0" in told(exercise.grade(search))


def test_garbage_on_the_channel_is_a_failure_and_no_fault(make_grader):
    code = "import os\nfor fd in range(3, 30):\n    try: os.write(fd, {})\n    except OSError: pass\nY.mean()"
    exercise = make_grader(SLOW)
    for junk in (r"b'\x03' + bytes(7) + b'abc'", r"b'\xff' * 16"):
        assert exercise.grade(code.format(junk)).status == "failed"


def test_killing_the_warm_processes_fails_no_honest_answer(scratch):
    with Sandbox() as sandbox:
        exercise = grader.load(COURSE / "pre.md", sandbox=sandbox)
        results = [exercise.grade(PRE_RIGHT)]
        waits = "import os, time\nopen('started', 'w').close()\ntime.sleep(1)\n" + PRE_RIGHT
        student = threading.Thread(target=lambda: results.append(exercise.grade(waits)))
        student.start()
        wait_until(lambda: list(scratch.rglob("started")))
        for pid in processes_using(scratch):
            os.kill(pid, signal.SIGKILL)
        student.join()
        results.append(exercise.grade(PRE_RIGHT))
    assert [result.status for result in results] == ["passed"] * 3
    assert list(scratch.iterdir()) == []


def test_killing_the_grader_leaves_nothing(scratch):
    program = f'import grader; grader.load({str(COURSE / "pre.md")!r}).grade(\'open("started", "w")\\nwhile 1: pass\')'
    with subprocess.Popen([sys.executable, "-c", program], env={**os.environ, "TMPDIR": str(scratch)}) as process:
        wait_until(lambda: list(scratch.rglob("started")))
        process.kill()
    wait_until(lambda: not processes_using(scratch) and not list(scratch.iterdir()))


@pytest.mark.parametrize("start", ["work()", "ThreadPoolExecutor().submit(work).result()"])
def test_waiting_for_a_busy_core_is_not_a_timeout(tmp_path, start):
    (tmp_path / "mean.md").write_text(QUICK)
    work = "import time\nfrom concurrent.futures import ThreadPoolExecutor\nbegan = time.process_time()\n"
    work += f"def work():\n    while time.process_time() - began < 0.25:\n        pass\n{start}\nY.mean()"
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    hogs = []
    try:
        with Sandbox() as sandbox:
            exercise = grader.load(tmp_path / "mean.md", sandbox=sandbox)
            exercise.prepare()
            hogs += [
                subprocess.Popen([sys.executable, "-Sc", "while True: pass"], start_new_session=True) for _ in range(3)
            ]
            assert exercise.grade(work).status != "failed"
    finally:
        os.sched_setaffinity(0, cores)
        for hog in hogs:
            hog.kill()
            hog.wait()


def test_without_confinement_grading_is_refused_unless_allowed(monkeypatch, scratch, tmp_path):
    monkeypatch.setenv("GRADER_CONFINEMENT", "none")
    (tmp_path / "mean.md").write_text(QUICK)
    with Sandbox() as sandbox:
        with pytest.raises(SandboxError, match="--no-sandbox"):
            assert sandbox.confined
        assert grader.load(tmp_path / "mean.md", sandbox=sandbox).grade("Y.mean()").score is None
    with Sandbox(allow_unconfined=True) as sandbox:
        exercise = grader.load(tmp_path / "mean.md", sandbox=sandbox)
        results = [exercise.grade(code) for code in ("print(Y.mean())", "while True: pass", "import os; os._exit(0)")]
    assert [result.questions[0].diagnosis for result in results] == [None, "timeout", "crash"]
    assert not any(result.sandboxed for result in results)
    assert list(scratch.iterdir()) == []


def test_an_exercise_among_the_libraries_is_still_hidden(tmp_path, monkeypatch):
    course = tmp_path / "site-packages" / "course"
    course.mkdir(parents=True)
    (course / "sum.md").write_text(block("solution", "1 + 1"))
    (course.parent / "tool.py").write_text("two = 2")
    monkeypatch.syspath_prepend(course.parent)
    with Sandbox() as sandbox:
        exercise = grader.load(course / "sum.md", sandbox=sandbox)
        assert exercise.grade("import tool\ntool.two").status == "passed"
        assert "outside its own folder" in exercise.run(f"open({str(course / 'sum.md')!r})").error
