"""`grader import`, on small samples of our own in each of the three formats."""

import json

import pytest
from typer.testing import CliRunner

import grader
from grader.cli.app import make_app
from grader.submission.read import grade_file
from grader.verify import cases
from tests.building import told
from tests.release.handouts import release

LOAD = "import pandas as pd\nfrom units import to_cm\nplants = pd.read_csv('data/plants.csv')"
MEAN, CM = "m = plants.height.mean()", "cm = to_cm(m)"
PIXEL = b"\x89PNG\r\n\x1a\n"


def cell(kind, source, shows=None, **nbgrader):
    outputs = [{"output_type": "execute_result", "data": {"text/plain": shows}}] if shows else []
    return {
        "cell_type": kind,
        "source": source,
        "outputs": outputs,
        "metadata": {"nbgrader": nbgrader} if nbgrader else {},
    }


def code(source, shows=None, **nbgrader):
    return cell("code", source, shows, **nbgrader)


def prose(source, **nbgrader):
    return cell("markdown", source, **nbgrader)


def between(name, *cells, config=""):
    return [cell("raw", f"# BEGIN {name}\n{config}"), *cells, cell("raw", f"# END {name}")]


def saved(cells, **metadata):
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}).encode()


def ok(*cases):
    return {"points": 2, "suites": [{"cases": [{"code": each, "hidden": False} for each in cases]}]}


MASTER = [
    prose("# Plants\n![a leaf](leaf.png)"), code(LOAD), code("# IGNORE\nSECRET = 1"),
    *between("QUESTION", prose("Set `m` to the mean height."), *between("SOLUTION", code(MEAN + " # SOLUTION")),
             *between("TESTS", code("m > 0", "True"), code("# HIDDEN\nround(m, 1)", "4.0")), config="name: mean\npoints: 2"),
    *between("QUESTION", prose("Why the mean?"), *between("SOLUTION", prose("SECRET reasons.")), config="name: why\nmanual: true"),
    *between("QUESTION", prose("Set `cm`."), *between("SOLUTION", code(f"# BEGIN SOLUTION\n{CM}\n# END SOLUTION")),
             *between("TESTS", code("def test_cm(cm):\n    assert cm == 400\n\ntest_cm(cm)")), config="name: cm\npoints: 2"),
]  # fmt: skip
OK_TESTS = {"mean": ok(">>> m > 0\nTrue", ">>> round(m, 1)\n4.0"), "cm": ok(">>> cm\n400.0")}


def under_otter(mean, cm, why="_Type your answer here, replacing this text._"):
    return [
        code('# Initialize Otter\nimport otter\ngrader = otter.Notebook("lab.ipynb")'), prose("# Plants\n![a leaf](leaf.png)"),
        code(LOAD), prose("Set `m` to the mean height."), code(mean), code('grader.check("mean")'),
        prose("<!-- BEGIN QUESTION -->\n\nWhy the mean?"), prose(why), prose("<!-- END QUESTION -->\n\nSet `cm`."),
        code(cm), code('grader.check("cm")'), code("m = None"), code("grader.export(\n    pdf=False)"),
    ]  # fmt: skip


def under_nbgrader(mean, cm, why, hidden=""):
    return [
        prose("# Plants\n![a leaf](leaf.png)"), code(LOAD, locked=True, grade_id="load"), prose("Set `m` to the mean height."),
        code(mean, solution=True, grade_id="mean"),
        code("from nose.tools import assert_true\nassert_true(m > 0)" + hidden, grade=True, grade_id="t1", points=2),
        prose("Why the mean?"), prose(why, solution=True, grade=True, grade_id="why", points=1),
        prose("Set `cm`."), code(cm, solution=True, grade_id="cm"), code("### AUTOTEST cm", grade=True, grade_id="t2", points=2),
        code("m = None"),
    ]  # fmt: skip


SOURCES = {
    "master": saved(MASTER),
    "released": saved(under_otter("m = ...", "cm = ..."), otter={"tests": OK_TESTS}),
    "nbgrader": saved(under_nbgrader(
        *(f"### BEGIN SOLUTION\n{each}\n### END SOLUTION" for each in (MEAN, CM)), "SECRET reasons.",
        "\n### BEGIN HIDDEN TESTS\nassert m == 4\n### END HIDDEN TESTS",
    )),
}  # fmt: skip


def run_import(source, out):
    return CliRunner().invoke(make_app(), ["import", str(source), "--out", str(out)])


def course(folder, content):
    (folder / "data").mkdir(parents=True)
    files = {"data/plants.csv": b"height\n1\n2\n9\n", "units.py": b"def to_cm(m): return 100 * m", "leaf.png": PIXEL}
    for name, data in (files | {"answers.py": b"SECRET", "lab.ipynb": content}).items():
        (folder / name).write_bytes(data)
    return folder / "lab.ipynb"


@pytest.fixture(scope="module", params=SOURCES)
def imported(request, sandbox, tmp_path_factory):
    folder = tmp_path_factory.mktemp("import")
    ran = run_import(course(folder / "old", SOURCES[request.param]), folder / "new")
    assert ran.exit_code == 0, (ran.output, ran.exception)
    return request.param, grader.load(folder / "new/lab.md", sandbox=sandbox)


def test_ids_points_and_files_come_over(imported):
    kind, lab = imported
    written = "written1" if kind == "released" else "why"
    assert [(q.id, q.points, q.manual) for q in lab.exercise.questions] == [("mean", 2, False), (written, 1, True), ("cm", 2, False)]  # fmt: skip
    assert (list(lab.exercise.files), lab.exercise.title) == (["data/plants.csv", "units.py"], "Plants")
    assert [finding for case in cases(lab.exercise) for finding in case.run(lab)] == []


def test_the_handout_holds_no_solution(imported, tmp_path):
    text = str(release(imported[1], tmp_path))
    assert "data:image/png" in text and not any(each in text for each in ("SECRET", MEAN, CM))
    assert not (tmp_path / "answers.py").exists()


def test_a_notebook_begun_under_the_old_tool_is_graded_as_it_is(imported):
    kind, lab = imported
    begun = under_nbgrader if kind == "nbgrader" else under_otter
    right = grade_file(lab, saved(begun(MEAN, CM, "It uses every plant.")), "lab.ipynb")
    assert [q.score for q in right.questions] == [2, None, 2] and "error" not in told(right)
    assert right.questions[1].response == "It uses every plant."
    wrong = grade_file(lab, saved(begun(MEAN.replace("mean", "median"), "cm = 400", "")), "lab.ipynb")
    assert [q.status for q in wrong.questions] == ["failed", "ungraded", "passed"]
    assert ("median" in told(wrong)) == (kind != "released")


def test_what_is_lost_is_listed(tmp_path):
    source = course(
        tmp_path / "old", saved([cell("raw", "# ASSIGNMENT CONFIG\nplugins: [x]\nfiles: [gone.csv]"), *MASTER])
    )
    (tmp_path / "old/leaf.png").unlink()
    ran = run_import(source.parent, tmp_path / "new")
    assert ran.exit_code == 1 and all(each in ran.output for each in ("plugins", "gone.csv", "leaf.png"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{", "not a notebook"), (b"[" * 100_000, "not a notebook"), (saved([5]), "not a notebook"),
        (saved([code("1")]), "no Otter questions"), (saved([code("1")] * 2001), "2,000 cells"),
        (saved(MASTER[:-1]), "no `# END QUESTION`"), (saved(MASTER + MASTER), "two questions"),
        (saved(between("QUESTION", config="name: &a [x]\nb: *a")), "plain YAML"),
        (saved(between("QUESTION", config="points: 1")), "cannot be read"),
        (saved(MASTER, kernelspec={"language": "R"}), "only Python"),
        (saved(under_otter("m = ...", ""), otter={"tests": {"mean": {"suites": 1}}}), "tests of mean"),
        (saved([code("### BEGIN SOLUTION", solution=True)]), "has no `END SOLUTION`"),
    ],
    ids=range(12),
)  # fmt: skip
def test_a_bad_source_is_refused_and_nothing_is_written(tmp_path, content, cause):
    ran = run_import(course(tmp_path / "old", content), tmp_path / "new")
    assert cause in str(ran.exception) and not (tmp_path / "new").exists()


def test_an_edited_exercise_is_never_overwritten(tmp_path):
    source = course(tmp_path / "old", SOURCES["master"])
    assert [run_import(source, tmp_path / "new").exit_code for _ in range(2)] == [0, 0]
    (tmp_path / "new/lab.md").write_text("mine")
    assert "already there" in str(run_import(source, tmp_path / "new").exception)
    assert (tmp_path / "new/lab.md").read_text() == "mine"
