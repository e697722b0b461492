import functools

import pytest


@pytest.fixture(scope="session")
def exercise_of(make_grader):
    """Loads each text once, however many answers a test puts to it."""
    return functools.cache(make_grader)
