"""What runs on a student's own computer runs here, and what cannot is not counted against them."""

import io
import json
import zipfile

import pytest

from grader.submission.cells import Cell, Submission
from grader.submission.read import grade_file
from tests.building import asking, block, on_penguins, outcome, told

RIGHT = "m = Y.mean()"
READ = "import pandas as pd\nm = pd.read_csv({}).body_mass_kg.mean()"


def notebook(*cells):
    return Submission(tuple(Cell(source, number) for number, source in enumerate(cells, 1)))


@pytest.fixture(scope="module")
def mean(make_grader):
    return make_grader(asking("Set `m` to the mean mass.", RIGHT, "expect=m"))


@pytest.mark.parametrize(
    "cells",
    [
        ["% matplotlib inline\nY.mean?\npd.read_*?\nnames = !ls\nassert 'penguins.csv' in names\n" + RIGHT],
        ["\n\n%%time\n" + RIGHT],
        ["%time m = Y.mean()"],
        ["In [1]: m = Y.mean()"],
        ["%%writefile tools.py\ndef centre(x):\n    return x.mean()", "%run tools.py", "m = centre(Y)"],
        ["%cd /content/drive/MyDrive/Stats", READ.format("'penguins.csv'")],
        ["Y.sum()", "len(Y)", "m = Out[1] / _"],
        ["import asyncio\nasync def f():\n    return await asyncio.to_thread(Y.mean)\nm = asyncio.run(f())"],
        ["import IPython\nIPython.display.display(IPython.display.Markdown('# Hi'))\n" + RIGHT],
        ["from google.colab import files\nimport io\nsent = files.upload()", READ.format("io.BytesIO(sent['penguins.csv'])")],
        ["from IPython.display import Image\nImage('https://a.invalid/logo.png')\nImage('gone.png')\n" + RIGHT],
        ["folder = '/Users/me/Desktop/'", READ.format("folder + 'penguins' + '.csv'")],
        ["import urllib.request as web\nweb.urlretrieve('https://a.invalid/penguins.csv?raw=1', 'p.csv')", READ.format("'p.csv'")],
        ["penguins.to_csv('/Users/me/out/copy.csv')", READ.format("'/Users/me/out/copy.csv'")],
        ["import shutil, os\nos.mkdir('a')\nshutil.copy2('penguins.csv', 'a')\nshutil.copytree('a', 'b')", READ.format("'b/penguins.csv'")],
        ["import absent_one, numpy as numbers\nfrom absent_two.part import thing\nm = numbers.mean(Y)"],
        ["try:\n    import absent_one as lib\nexcept ImportError:\n    import numpy as lib\nm = lib.mean(Y)"],
        ["penguins.to_parquet('p.parquet')\nm = pd.read_parquet('p.parquet').body_mass_kg.mean()"],
        ["import polars as pl\nm = pl.scan_csv('penguins.csv').select(pl.col('body_mass_kg').mean()).collect().item()"],
        ["from sklearn.ensemble import RandomForestRegressor as R\nR(3, n_jobs=-1).fit(X.to_frame(), Y)\n" + RIGHT],
    ],
)  # fmt: skip
def test_an_ordinary_way_of_working_passes_without_remark(mean, cells):
    result = mean.grade(notebook(*cells))
    assert (outcome(result), told(result)) == ("passed", "Well done!")


def test_an_error_keeps_its_line_among_magics(mean):
    result = mean.grade(notebook("\n\n%matplotlib inline\n!pip install x\nm = 1 / 0"))
    assert (result.questions[0].location.line, len(result.notes)) == (5, 1)


@pytest.mark.parametrize(
    ("cells", "needs"),
    [
        (["import absent_one as lib", "m = lib.mean(Y)"], "pip install absent_one"),
        (["from absent_one import *", "m = centre_of(Y)"], "pip install absent_one"),
        ([READ.format("'https://a.invalid/other.csv'")], "the network"),
        (["import polars as pl\nm = pl.read_csv('https://a.invalid/other.csv')['x'].mean()"], "the network"),
        (["!wget https://a.invalid/other.csv", READ.format("'other.csv'")], "the network"),
        (["from multiprocessing import Pool\nm = sum(Pool(2).map(float, Y)) / len(Y)"], "other processes"),
        (["import concurrent.futures as f\nm = sum(f.ProcessPoolExecutor().map(float, Y)) / len(Y)"], "other processes"),
    ],
)  # fmt: skip
def test_what_cannot_run_here_is_ungraded_and_the_instructor_is_told_why(mean, cells, needs):
    result = mean.grade(notebook(*cells))
    assert (result.status, result.score, result.questions[0].diagnosis) == ("ungraded", None, "cannot-run")
    assert needs in result.fault and needs not in str(result.for_student().questions[0].flags)


@pytest.mark.parametrize(
    "cells",
    [
        ["import nunpy as n\nm = n.mean(Y)"],
        ["import matplotlib.pylot as plt\nm = 0"],
        ["import absent_one\nm = Y.sum()"],
        ["import absent_one\nabsent_one.draw()", "m = Y.sum()"],
    ],
)
def test_a_slip_is_still_the_students(mean, cells):
    assert mean.grade(notebook(*cells)).status == "failed"


def test_modules_in_a_zip_are_imported_afresh_for_each_set_of_data(mean):
    cell = {"cell_type": "code", "source": "from tools import centre\nm = centre()", "metadata": {}}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("work.ipynb", json.dumps({"cells": [cell]}))
        archive.writestr("tools.py", "import loading\ndef centre():\n    return loading.table.body_mass_kg.mean()")
        archive.writestr("loading.py", "import pandas\ntable = pandas.read_csv('penguins.csv')")
    result = grade_file(mean, packed.getvalue(), "work.zip")
    assert (outcome(result), result.questions[0].flags) == ("passed", ())
    assert mean.grade("from tools import centre\nm = centre()").status == "ungraded"  # The next student lacks them.


@pytest.mark.parametrize(
    ("solution", "right", "wrong"),
    [
        ("import polars as pl\nx = pl.read_csv('penguins.csv').filter(pl.col('female') == 1)", "x = penguins[penguins.female == 1]", "x = penguins"),
        ("from scipy import sparse\nx = sparse.diags(Y.to_numpy())", "from scipy import sparse\nx = sparse.csr_array(np.diag(Y))", "from scipy import sparse\nx = sparse.diags(X.to_numpy())"),
        ("x = penguins.groupby('island').body_mass_kg.agg(list)", "x = penguins.groupby('island').body_mass_kg.apply(np.array)", "x = penguins.groupby('island').body_mass_kg.agg(sorted)"),
        ("import plotly.express as px\nx = px.scatter(x=X, y=Y)", "import plotly.graph_objects as go\nx = go.Figure(go.Scatter(x=X, y=Y))\nx.show()", "import plotly.express as px\nx = px.scatter(x=Y, y=X)"),
        ("class A:\n    def __init__(s): s.n, s._m = len(Y), Y.mean()\nx = A()", "class A:\n    def __init__(s): s.n, s._own = len(Y), 0\nx = A()", "class A:\n    def __init__(s): s.n, s._m = len(Y), 0\nx = A()"),
    ],
)  # fmt: skip
def test_other_libraries_values_are_compared(make_grader, solution, right, wrong):
    exercise = make_grader(asking("Set `x`.", solution, "expect=x"))
    assert [exercise.grade(code).status for code in (right, wrong)] == ["passed", "failed"]


def test_a_package_adds_an_adapter_by_entry_point(make_grader, tmp_path):
    files = {
        "money.py": "class Sum:\n    def __init__(self, cents): self.cents = cents\ndef plain(value): return value.cents",
        "money-1.dist-info/METADATA": "Name: money\nVersion: 1\n",
        "money-1.dist-info/entry_points.txt": "[statgrader.adapters]\nmoney = money:plain\n",
    }
    setup = f"import pathlib\nfor name, text in {files!r}.items():\n    pathlib.Path(name).parent.mkdir(exist_ok=True)\n    pathlib.Path(name).write_text(text)\nimport money"
    exercise = make_grader(on_penguins(block("setup", setup), block("solution expect=x", "x = money.Sum(Y.sum())")))  # fmt: skip
    assert [exercise.grade(f"x = money.Sum(Y.{how}())").status for how in ("sum", "max")] == ["passed", "failed"]


def test_a_value_that_cannot_be_compared_costs_only_its_question(make_grader):
    exercise = make_grader(on_penguins(block("solution expect=g", "g = iter(Y)"), block("solution expect=m", RIGHT)))
    result = exercise.grade("g = iter(Y)\n" + RIGHT)
    assert [(each.status, each.score) for each in result.questions] == [("ungraded", None), ("passed", 1)]
    assert "cannot be compared" in result.questions[0].flags[0]


def test_importing_datascience_does_not_disturb_a_simulation(make_grader):
    solution = "sums = np.random.default_rng().integers(1, 7, (200, 2)).sum(axis=1)"
    dice = make_grader(
        block("setup", "from datascience import *\nimport numpy as np") + block("solution expect=sums", solution)
    )
    answer = "def roll():\n    return np.random.default_rng().integers(1, 7, 2).sum()\nroll()\nsums = [roll() for _ in range(200)]"
    assert outcome(dice.grade(answer)) == "passed"
