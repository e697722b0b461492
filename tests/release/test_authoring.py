"""A notebook with tagged cells is the same exercise as its Markdown twin."""

import base64
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

import grader
from grader.errors import ExerciseError
from grader.exercise import find_exercises, read_exercise
from grader.resources import COURSE
from tests.release.handouts import cell, release

SETTINGS = "---\ntitle: Mass\ndatasets:\n  penguins: penguins\n---"
HINT = "That's a total: divide it."  # Jupyter allows no comma in a tag.
SOLUTION, MISTAKE = "n = len(penguins)\nm = penguins.body_mass_kg.mean()", "n = 333\nm = penguins.body_mass_kg.sum()"
MARKDOWN = f"""{SETTINGS}
Find the mean.
```python solution expect=n,m points=2 id=mass
{SOLUTION}
```
```python mistake hint="{HINT}"
{MISTAKE}
```
"""


def meaning(value):
    """All of it but where it is written, and the space round its text."""
    if is_dataclass(value):
        places = ("path", "place", "line", "cell")
        return {each.name: meaning(getattr(value, each.name)) for each in fields(value) if each.name not in places}
    if callable(value):
        return value.__code__.co_code
    if isinstance(value, dict):
        return {name: meaning(item) for name, item in value.items()}
    return list(map(meaning, value)) if isinstance(value, tuple) else value.strip() if isinstance(value, str) else value


def tagged(source, *tags, new=new_code_cell):
    return new(source, metadata={"tags": list(tags)})


def write(folder, *cells, name="mass", **metadata):
    nbformat.write(new_notebook(cells=list(cells), metadata=metadata), path := folder / f"{name}.ipynb")
    return path


@pytest.fixture
def twin(tmp_path_factory):
    path = tmp_path_factory.mktemp("twin") / "mass.md"
    path.write_text(MARKDOWN)
    return meaning(read_exercise(path))


@pytest.mark.parametrize("path", find_exercises(COURSE), ids=lambda path: path.stem)
def test_the_course_as_notebooks(path, tmp_path):
    _, settings, body = path.read_text("utf-8").split("---\n", 2)
    cells = [new_raw_cell(f"---\n{settings}---")]
    pieces = re.split(r"^[`~]{3}(python|text) (\w+)(.*)\n((?:.*\n)*?)[`~]{3}$", body, flags=re.MULTILINE)
    for start in range(0, len(pieces) - 1, 5):
        prose, language, role, options, source = pieces[start : start + 5]
        new = new_code_cell if language == "python" else new_markdown_cell
        cells += [new_markdown_cell(prose), tagged(f"#|{options}\n" * bool(options) + source, role, new=new)]
    (tmp_path / "data").symlink_to(COURSE / "data")
    notebook = write(tmp_path, *cells, new_markdown_cell(pieces[-1]), name=path.stem)
    assert meaning(read_exercise(notebook)) == meaning(read_exercise(path))


@pytest.mark.parametrize(
    ("line", "tags"),
    [
        ("", ["id=mass", "Solution", "hide-input", "expect=n m", "points=2"]),
        ("", ["solution expect=n expect=m points=2 id=mass"]),
        ("", ["solution", "expect=n m", "points=2", "id=mass"]),
        ("", ["solution", "expect=n", "expect=m", "points=2", "id=mass"]),
        ("", ["solution", "expect=n m", "points = 2", "id=mass"]),
        ("", ["solution", "expect=n m", "points:2", "id: mass"]),
        ("#| expect=n,m points=2 id=mass\n", ["solution"]),
        ("#| solution expect=n, m points=2 id=mass\n", []),
        ("#| solution\n#| expect=n,m\n#| points=2 id=mass\n", []),
        ("#| expect: n, m\n#| points: 2\n#| id: mass\n", ["solution"]),
        ("# | solution expect=n,m points=2 id=mass\n", []),
    ],
)
def test_a_solution_s_options(tmp_path, twin, line, tags):
    mistake = tagged(MISTAKE, "mistake", f"hint={HINT}")
    prompt = new_markdown_cell("Find the mean.")
    path = write(tmp_path, new_raw_cell(SETTINGS), prompt, tagged(line + SOLUTION, *tags), mistake)
    assert meaning(read_exercise(path)) == twin
    assert find_exercises(tmp_path) == [path]


@pytest.mark.parametrize(
    ("line", "tags"),
    [
        ("", ["mistake", f'hint="{HINT}"']),
        ("", [f'mistake hint="{HINT}"']),
        (f'#| hint="{HINT}"\n', ["mistake"]),
        (f'#| mistake hint="{HINT}"\n', []),
    ],
)
@pytest.mark.parametrize("settings", ["raw", "markdown", "metadata"])
def test_hints_and_settings(tmp_path, twin, line, tags, settings):
    opening = {
        "raw": [new_raw_cell(SETTINGS), new_markdown_cell("Find the mean.")],
        "markdown": [new_markdown_cell(f"{SETTINGS}\nFind the mean.")],
        "metadata": [new_markdown_cell("Find the mean."), new_code_cell("")],
    }[settings]
    stored = {"grader": {"title": "Mass", "datasets": {"penguins": "penguins"}}} if settings == "metadata" else {}
    solution = tagged(f"#| expect=n,m points=2 id=mass\n{SOLUTION}", "solution")
    path = write(tmp_path, *opening, solution, tagged(line + MISTAKE, *tags), **stored)
    assert meaning(read_exercise(path)) == twin


@pytest.mark.parametrize("slip", [tagged("2", "soluton"), tagged("#| soluton\n2"), tagged("2", "solution", "hiden")])
def test_a_misspelt_tag_is_an_error_and_never_part_of_a_prompt(tmp_path, slip):
    with pytest.raises(ExerciseError, match="cell 1"):
        read_exercise(write(tmp_path, slip, tagged("3", "solution")))


def test_a_setup_cell_may_hold_magics(tmp_path):
    path = write(tmp_path, tagged("%matplotlib inline\nx = 2", "setup"), tagged("x + 1", "solution"))
    assert "x = 2" in read_exercise(path).setup[0].source


def test_its_release_has_its_attachments_and_none_of_its_outputs_or_metadata(tmp_path, sandbox):
    picture = base64.b64encode(Path(COURSE / "figures/pre-circles.png").read_bytes()).decode()
    prompt = new_markdown_cell("![circles](attachment:a.png)", attachments={"a.png": {"image/png": picture}})
    example, solution = new_code_cell("print(1)"), tagged("6 * 7  # PRIVATE", "solution")
    for each in (example, solution):
        each.metadata["note"], each.outputs = "PRIVATE", [new_output("stream", text="PRIVATE")]
    path = write(tmp_path, prompt, example, solution, note="PRIVATE")
    notebook = release(grader.load(path, sandbox=sandbox), tmp_path / "out")
    assert "PRIVATE" not in nbformat.writes(notebook)
    assert picture in cell(notebook, "prompt", "q1").source
    assert "print(1)" in cell(notebook, "prompt", "q1").source


def test_the_example_in_the_docs(tmp_path, sandbox):
    page = (Path(__file__).parents[2] / "docs/notebooks.md").read_text("utf-8")
    settings, solution, mistake = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:3]
    path = write(tmp_path, new_raw_cell(settings), new_code_cell(solution), new_code_cell(mistake))
    exercise = grader.load(path, sandbox=sandbox)
    assert exercise.grade(solution).score == 2
    assert "That is the middle value, not the mean." in exercise.grade(mistake).questions[0].message
