import pandas as pd
import pytest

from grader.data.builtin import BUILTIN


@pytest.fixture
def penguins():
    return pd.read_csv(BUILTIN["penguins"])


@pytest.fixture
def small():
    return pd.DataFrame(
        {
            "y": [2.0, 4.0, 5.0, 4.0, 9.0, 12.0],
            "x": [1, 2, 3, 4, 5, 6],
            "z": [3.0, 1.0, 4.0, 1.0, 5.0, 9.0],
            "g": ["b", "a", "b", "a", "c", "c"],
            "won": [0, 1, 0, 0, 1, 1],
        }
    )
