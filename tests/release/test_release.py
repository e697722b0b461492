import base64
import json
import sys
import zipfile
from contextlib import nullcontext

import nbformat
import pandas as pd
import pytest
from openpyxl import Workbook

import grader
from grader.cli import main
from grader.data.tables import read_table
from grader.errors import GraderError
from grader.release.prose import for_students
from grader.resources import COURSE
from grader.submission import grade_file
from tests.release.handouts import SCORES, cell, release

PRIVATE = """---
title: Points
datasets: {games: games.csv}
---
Total the points. <!-- PRIVATE_note -->

```python twin
PRIVATE_twin = 1
```
```python starter
total = ___
```
```python solution expect=total
def PRIVATE_helper(x):
    return x.sum() + 0.375
total = PRIVATE_helper(games.points)
PRIVATE_name = "PRIVATE_value"
```
```python check
ex().check_object("total").check_equal(incorrect_msg="PRIVATE_message")
ex().check_function("PRIVATE_helper")
ex().check_code("PRIVATE_h")
ex().check_expr("total - PRIVATE_helper(games.points)").check_result().check_equal()
ex().override_solution("total = games.points.sum() + 0.375  # PRIVATE").check_object("total").check_equal()
success_msg("PRIVATE_praise")
```
```python check hidden
ex().check_object("PRIVATE_name").check_equal()
```
```python accept
total = "PRIVATE_accept"
```
```python mistake hint="PRIVATE_hint"
total = "PRIVATE_mistake"
```
Say why.
```text solution
PRIVATE_essay
```
That is all.
"""
MEAN = "---\ndatasets: {{games: {}}}\n{}---\nFind the mean.\n```python solution\ngames.minutes.mean()\n```\n"


@pytest.fixture
def load(sandbox, tmp_path):
    def load(text):
        (tmp_path / "source").mkdir(exist_ok=True)
        (tmp_path / "source/games.csv").write_text(SCORES)
        (tmp_path / "source/games.md").write_text(text)
        return grader.load(tmp_path / "source/games.md", sandbox=sandbox)

    return load


@pytest.fixture
def command(monkeypatch, capsys, sandbox, tmp_path):
    """Runs `grader` in this process, on the warm sandbox, and gives its exit status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["grader", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, "".join(capsys.readouterr())

    monkeypatch.setattr("grader.sandbox.Sandbox", lambda **options: nullcontext(sandbox))
    monkeypatch.chdir(tmp_path)
    return run


def test_the_notebook_is_valid_and_is_graded_when_filled_in(pre, tmp_path):
    notebook = release(pre, tmp_path)
    nbformat.validate(json.loads((tmp_path / "pre.ipynb").read_text()))
    figure = base64.b64encode((COURSE / "figures/pre-circles.png").read_bytes()).decode()
    assert figure in cell(notebook, "prompt", "q1").source
    assert grade_file(pre, nbformat.writes(notebook).encode(), "pre.ipynb").questions[0].diagnosis == "unanswered"
    cell(notebook, "answer", "q1").source += "1 - SSE / SST"
    assert grade_file(pre, nbformat.writes(notebook).encode(), "pre.ipynb").status == "passed"
    for each in notebook.cells:  # Once edited, the cells that came with it are run too.
        each.source += "\npass" * (each.cell_type == "code")
    result = grade_file(pre, nbformat.writes(notebook).encode(), "pre.ipynb")
    assert result.questions[0].message == pre.exercise.questions[0].success


def test_the_installer_is_named_in_the_notebook_and_holds_no_exercise(command, tmp_path):
    assert "add --installer" in command("release", COURSE / "pre.md", "--out", "plain")[1]
    assert "pip install" not in (tmp_path / "plain/pre.ipynb").read_text()
    assert command("release", COURSE / "pre.md", "--out", "out", "--installer")[0] == 0
    (wheel,) = (tmp_path / "out").glob("*.whl")
    assert f"%pip install {wheel.name}" in (tmp_path / "out/pre.ipynb").read_text()
    with zipfile.ZipFile(wheel) as archive:
        assert "grader/selfcheck/checker.py" in archive.namelist()
        assert not [name for name in archive.namelist() if "exercises/" in name]


def test_cell_ids_are_unique_whatever_the_questions_are_called(load, tmp_path):
    release(load("```python solution id=all\n1\n```\n"), tmp_path / "out")
    ids = [each["id"] for each in json.loads((tmp_path / "out/games.ipynb").read_text())["cells"]]
    assert len(ids) == len(set(ids))


def test_nothing_private_is_in_any_file(load, tmp_path):
    notebook = release(load(PRIVATE), tmp_path / "out")
    contents = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    contents["key"] = base64.b64decode(json.loads(contents["games.selfcheck"])["key"])
    assert b"total" in contents["key"]
    for name, content in contents.items():
        assert not [word for word in (b"PRIVATE", b".375", b".sum()", b"hidden") if word in content], name
    assert cell(notebook, "written", "q2").source.strip() == "**Your answer to q2:**"
    assert notebook.cells[-1].source == "That is all."


def excel(path, title=False):
    book = Workbook()
    for row in [["Season 1"], []] * title + [["day", "minutes"]]:
        book.active.append(row)
    for n in range(1, 9):
        book.active.append([pd.Timestamp(2024, 1, n).to_pydatetime(), n / 7])
    book.save(path)


FILES = {
    "clean.csv": lambda path: path.write_text(SCORES),
    "it's messy.csv": lambda path: path.write_text(
        "\ufeffSeason 1\n\n" + SCORES.replace(",", ";").replace(".", ",") + ";;\n", "utf-8"
    ),
    "tabs.tsv": lambda path: path.write_text(SCORES.replace(",", "\t")),
    "clean.xlsx": excel,
    "titled.xlsx": lambda path: excel(path, title=True),
    "kinds.parquet": lambda path: pd.DataFrame({"team": pd.Categorical([*"aba"]), "minutes": [1, 2.5, 4]}).to_parquet(
        path
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_the_setup_cell_makes_the_grader_s_table_and_no_other_name(load, tmp_path, monkeypatch, name):
    (tmp_path / "source").mkdir()
    FILES[name](tmp_path / "source" / name)
    setup = cell(release(load(MEAN.format(name, "")), tmp_path / "out"), "setup").source
    is_as_saved = (tmp_path / "out" / name).read_bytes() == (tmp_path / "source" / name).read_bytes()
    assert is_as_saved != (name in ("it's messy.csv", "titled.xlsx"))
    monkeypatch.chdir(tmp_path / "out")
    for is_installed in (True, False):
        if not is_installed:
            monkeypatch.setitem(sys.modules, "grader.data.tables", None)
        exec(setup, names := {})
        pd.testing.assert_frame_equal(names["games"], read_table(tmp_path / "source" / name).frame, check_exact=True)
        assert [each for each in names if not each.startswith("_")] == ["games"]


@pytest.mark.parametrize(
    "written",
    [
        "![a [b]](a.png)",
        '![a](a.png "Title")',
        "![a](<b c.png>)",
        "![a](b%20c.png)",
        '<img width="9" src="b c.png">',
        "<IMG SRC=a.png>",
        "![a][one]\n\n[one]: ./a.png",
    ],
)
def test_a_figure_travels_however_it_is_written(tmp_path, written):
    for name in ("a.png", "b c.png"):
        (tmp_path / name).write_bytes(b"PNG")
    released = for_students(written, tmp_path / "exercise.md")
    assert "data:image/png;base64,UE5H" in released
    assert ".png" not in released


def test_code_and_links_in_prose_are_left_alone(tmp_path):
    prose = "`![a](a.png)` ![b](https://example.org/b.png) [c](c.png)\n\n```html\n<!-- <img src=d.png> -->\n```"
    assert for_students(prose, tmp_path / "exercise.md") == prose
    assert for_students("a<!-- x\n\ny -->b\n\n[//]: # (note)", tmp_path / "exercise.md") == "ab"
    with pytest.raises(GraderError, match=r"'gone\.png' is missing"):
        for_students("![a](gone.png)", tmp_path / "exercise.md")


def test_a_release_replaces_only_what_an_earlier_one_wrote(load, command, tmp_path):
    load(MEAN.format("games.csv", ""))
    arguments, notebook = ("release", "source/games.md", "--out", "out"), tmp_path / "out/games.ipynb"
    assert command(*arguments)[0] == 0
    load(MEAN.format("games.csv", "title: Mended\n"))
    assert command(*arguments)[0] == 0
    assert "Mended" in notebook.read_text()
    notebook.write_text(notebook.read_text().replace("answer to q1", "answer to q1\\n42"))
    before = {path: path.read_bytes() for path in notebook.parent.iterdir()}
    status, said = command(*arguments)
    assert (status, "games.ipynb is already there" in said) == (2, True)
    assert {path: path.read_bytes() for path in notebook.parent.iterdir()} == before


@pytest.mark.parametrize(
    ("settings", "arguments", "words"),
    [
        ("", ["--out", "source"], "with its solutions"),
        ("", ["--out", "."], "with its solutions"),
        ("", ["--out", "source/games.csv"], "games.csv"),
        ("", ["--out", "out", "--student", "a"], "personal: true"),
        ("personal: true\n", ["--out", "out"], "give --roster"),
        ("personal: true\n", ["--out", "out", "--student", "../a"], "cannot be the name of a folder"),
        ("personal: true\n", ["--out", "out", "--student", "a", "--student", "A"], "two students"),
    ],
)
def test_what_cannot_be_released_is_refused_and_writes_nothing(load, command, tmp_path, settings, arguments, words):
    load(MEAN.format("games.csv", settings))
    status, said = command("release", "source/games.md", *arguments)
    assert (status, words in said) == (2, True), said
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["games.csv", "games.md", "source"]


def test_each_student_is_graded_on_the_data_that_they_were_given(load, command, tmp_path):
    load(MEAN.format("games.csv", "personal: true\ntwins: false\n"))
    (tmp_path / "roster.csv").write_text("Username,Name\nstudent-01,Student One\nstudent-02,Student Two\n")
    assert command("release", "source/games.md", "--out", "out", "--roster", "roster.csv")[0] == 0
    means = set()
    for folder in (tmp_path / "out").iterdir():
        notebook = nbformat.read(folder / "games.ipynb", 4)
        means.add(mean := float(pd.read_csv(folder / "games.csv").minutes.mean()))
        cell(notebook, "answer", "q1").source += repr(mean)
        nbformat.write(notebook, folder / "games.ipynb")
    assert len(means) == 2
    assert command("grade", "source/games.md", "out", "--out", "graded", "--roster", "roster.csv")[0] == 0
    rows = map(json.loads, (tmp_path / "graded/results.jsonl").read_text().splitlines())
    assert {row["student"]: row["status"] for row in rows} == {"student-01": "passed", "student-02": "passed"}
