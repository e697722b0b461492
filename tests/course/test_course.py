import inspect
import re
import subprocess
import sys

import pytest

from grader.checks import chains
from grader.exercise import find_exercises, read_exercise
from grader.resources import COURSE

PATHS = find_exercises(COURSE)


@pytest.mark.corpus
def test_every_exercise_is_sound():
    command = [sys.executable, "-c", "from grader.cli import main; main()", "verify", str(COURSE)]
    verified = subprocess.run(command, capture_output=True, text=True, check=False)
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert f"{len(PATHS)} sound" in verified.stdout


def test_the_readme_lists_the_exercises_in_teaching_order():
    listed = re.findall(r"^\| (\d+) \| \[(.+?)\]\((.+?)\)", (COURSE / "README.md").read_text(encoding="utf-8"), re.M)
    assert len(listed) > 24
    assert listed == [(str(place), read_exercise(path).title, path.name) for place, path in enumerate(PATHS, 1)]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_each_question_has_a_starter_an_alternative_and_a_hint(path):
    for question in read_exercise(path).questions:
        has_hint = any(mistake.hint for mistake in question.mistakes)
        assert question.manual or (question.starter and question.accepts and has_hint), question.id
        assert "hint=" not in question.prompt


def test_each_figure_is_used_and_described():
    text = "".join(path.read_text(encoding="utf-8") for path in PATHS)
    images = re.findall(r"!\[(.*?)\]\((.*?)\)", text)
    assert all(description for description, _ in images)
    assert {COURSE / name for _, name in images} == set(COURSE.glob("figures/*.png"))


def test_each_kind_of_check_appears():
    text = "".join(path.read_text(encoding="utf-8") for path in PATHS)
    used = set(re.findall(r"(\w+)\(", "".join(re.findall(r"```python check.*?```", text, re.S))))
    kinds = [kind for _, kind in inspect.getmembers(chains, inspect.isclass) if issubclass(kind, chains.Chain)]
    offered = {name for kind in kinds for name in vars(kind) if name.startswith("check_")}
    assert offered and (offered | {"override_solution", "success_msg", "worth", "hidden"}) - used == set()
