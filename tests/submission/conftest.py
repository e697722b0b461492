import pytest

from grader.exercise import read_exercise
from tests.submission.notebooks import WITH_WRITING


@pytest.fixture(scope="session")
def exercise(tmp_path_factory):
    path = tmp_path_factory.mktemp("course") / "steps.md"
    path.write_text(WITH_WRITING)
    return read_exercise(path)
