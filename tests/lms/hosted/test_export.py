import io
import json
import zipfile

import pytest
from typer.testing import CliRunner

import grader
from grader.cli.app import make_app
from grader.errors import GraderError
from grader.lms import gradescope, prairielearn
from grader.lms.export import export_gradescope, export_prairielearn
from grader.lms.hosted import grade_folder, read_manifest
from tests.lms.hosted.exercise import EXERCISE, MEAN, RIGHT, RIGHT_IN_PUBLIC, write_exercise


@pytest.fixture(scope="module")
def judge(tmp_path_factory, sandbox):
    return grader.load(write_exercise(tmp_path_factory.mktemp("course")), sandbox=sandbox)


def hand_in(judge, folder, files):
    for name, code in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(code)
    return grade_folder(judge, folder, also_public=True)


def test_the_zip_holds_the_exercise_its_data_and_a_wheel_without_solutions(tmp_path):
    exercise = write_exercise(tmp_path)
    (exercise.parent / "templates").mkdir()
    (exercise.parent / "templates/note.txt").write_text("The course's own.")
    ran = CliRunner().invoke(make_app(), ["export", "gradescope", str(exercise), "--out", str(tmp_path / "new/a.zip")])
    assert "set Autograder Points to 3." in ran.output
    with zipfile.ZipFile(tmp_path / "new/a.zip") as archive:
        names = archive.namelist()
        assert all(archive.getinfo(name).external_attr >> 16 & 0o111 for name in ("setup.sh", "run_autograder"))
        assert b"pandas==" in archive.read("requirements.txt")
        wheel = zipfile.ZipFile(io.BytesIO(archive.read(next(name for name in names if name.endswith(".whl")))))
    assert {name for name in names if name.startswith("exercise/")} == {
        "exercise/week-1/units.py",
        "exercise/week-1/heights.md",
        "exercise/week-1/templates/note.txt",
        "exercise/data/heights.csv",
    }
    assert {"grader/data/penguins.csv", "grader/templates/messages/export.txt"} <= set(wheel.namelist())
    assert not [name for name in wheel.namelist() if name.startswith("grader/exercises/") or name.endswith(".pyc")]


def test_data_that_would_be_missing_on_the_platform_stop_the_export(tmp_path, sandbox):
    path = write_exercise(tmp_path, EXERCISE.replace("../data", str(tmp_path / "data")))
    with pytest.raises(GraderError, match="relative to the exercise"):
        export_gradescope(grader.load(path, sandbox=sandbox), tmp_path / "a.zip", "after_published")
    assert not (tmp_path / "a.zip").exists()


def test_a_question_is_exported_again_under_the_same_uuid_and_never_over_other_files(judge, tmp_path):
    out = tmp_path / "heights"
    export_prairielearn(judge, out, "school/grader:1")
    info = json.loads((out / "info.json").read_text()) | {"topic": "Means"}
    (out / "info.json").write_text(json.dumps(info))
    export_prairielearn(judge, out, "school/grader:2")
    info["externalGradingOptions"]["image"] = "school/grader:2"
    assert json.loads((out / "info.json").read_text()) == info
    assert "{{" not in (out / "question.html").read_text()
    holders = [path for path in out.rglob("*") if path.is_file() and b"MODEL-ANSWER" in path.read_bytes()]
    assert holders == [out / "tests" / read_manifest(out / "tests").exercise]
    with pytest.raises(GraderError, match="Name a new folder"):
        export_prairielearn(judge, tmp_path, "school/grader:1")


def test_gradescope_scores_every_check_but_shows_only_the_public_ones(judge, tmp_path):
    results = gradescope.results(hand_in(judge, tmp_path, {"work/hw.py": RIGHT_IN_PUBLIC}), "after_published")
    assert results["score"] == sum(test.get("score", 0) for test in results["tests"]) == 2.5
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    assert [(test["status"], "score" in test) for test in visible] == [("passed", False)] * 2
    later = [(test["name"], test.get("status")) for test in results["tests"] if test["visibility"] == "after_published"]
    assert later == [("mean", "passed"), ("double", "failed"), ("why", None)]


def test_gradescope_shows_scores_at_once_when_nothing_is_hidden(pre, tmp_path):
    results = gradescope.results(hand_in(pre, tmp_path, {"a.py": "'<script>' + 1"}), "after_published")
    (test,) = results["tests"]
    assert (results["score"], test["score"], test["max_score"], test["visibility"]) == (0, 0, 1, "visible")
    assert "&lt;script&gt;" in test["output"]
    assert "<script>" not in test["output"]


@pytest.mark.parametrize(("code", "score"), [(RIGHT, 1), (RIGHT_IN_PUBLIC, 2.5 / 3), (MEAN, 2 / 3), ("", 0)])
def test_prairielearn_scores_the_automatic_questions_and_keeps_hidden_checks_quiet(judge, tmp_path, code, score):
    results = prairielearn.results(hand_in(judge, tmp_path, {"answer.py": code, "why.md": "Because."}))
    assert results["score"] == pytest.approx(score)
    assert "HIDDEN-MESSAGE" not in json.dumps(results)
    assert ("hidden" in results["tests"][1]["message"]) == (code is RIGHT_IN_PUBLIC)


@pytest.mark.parametrize(
    ("files", "reason"),
    [({"hw.pdf": "%PDF"}, "not a notebook"), ({"a.py": RIGHT, "b.py": MEAN}, "More than one file")],
)
def test_work_that_cannot_be_read_gets_a_reason_and_no_score(judge, tmp_path, files, reason):
    graded = hand_in(judge, tmp_path, files)
    for results in (gradescope.results(graded, "after_published"), prairielearn.results(graded)):
        assert not {"score", "tests"} & set(results)
        assert reason in json.dumps(results)


def test_a_link_to_the_solution_is_not_followed(judge, tmp_path):
    (tmp_path / "hw.py").symlink_to(judge.exercise.path)
    assert not grade_folder(judge, tmp_path).has_score


def test_the_authors_fault_is_no_zero_and_only_staff_read_it(make_grader, tmp_path, capsys):
    graded = hand_in(make_grader("```python solution\nSECRET_NAME\n```"), tmp_path, {"hw.py": "1"})
    for results in (gradescope.results(graded, "after_published"), prairielearn.results(graded)):
        assert not {"score", "tests"} & set(results)
        assert "not your fault" in json.dumps(results)
        assert "SECRET_NAME" not in json.dumps(results)
    assert "SECRET_NAME" in capsys.readouterr().err


def test_a_wrong_plot_is_shown_on_both_platforms(make_grader, tmp_path):
    plot = "import matplotlib.pyplot as plt\nplt.scatter([1, 2, 3], {})\n"
    judge = make_grader(f"```python solution\n{plot.format([4, 6, 5])}```")
    graded = hand_in(judge, tmp_path, {"hw.py": plot.format([9, 1, 7])})
    assert "data:image/png;base64,iVBOR" in gradescope.results(graded, "after_published")["tests"][0]["output"]
    assert prairielearn.results(graded)["tests"][0]["images"][0]["url"].startswith("data:image/png;base64,iVBOR")
