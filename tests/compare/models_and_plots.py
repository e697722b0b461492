"""The labelled answers, and a way to record them in this process, which is quick enough to run them all."""

import ast
import functools
import os
import tomllib
import warnings
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from grader.data.builtin import BUILTIN
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.worker.models import record_model, watch_fits
from grader.worker.plots import Watcher

os.environ.setdefault("MPLBACKEND", "agg")

DATA = """
df = penguins.copy()
X, Y = df["flipper_length_m"], df["body_mass_kg"]
sales = pd.DataFrame({"month": pd.date_range("2020-01-31", periods=24, freq="ME")})
sales["sold"], sales["returned"] = (Y[:24] * 20).astype(int), (X[:24] * 200).astype(int)
"""
PLOTTING = """
import matplotlib.pyplot as plt
import seaborn as sns
import seaborn.objects as so
from plotnine import *
from grader.stats import lm, plot_model
"""
MODELLING = """
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from grader.stats import glm, lm
"""


def questions(name):
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text())


def answers(name):
    """The question, the code and the problem expected (None when it is right) of each answer."""
    for title, question in questions(name).items():
        yield from ((title, code, None) for code in question["right"])
        yield from ((title, code, f"{name}.{key}") for key, code in question["wrong"])


@functools.cache
def _penguins():
    return pd.read_csv(BUILTIN["penguins"])


def namespace(imports):
    np.random.seed(0)
    names = {"penguins": _penguins(), "np": np, "pd": pd}
    exec(imports + DATA, names)
    return names


def through_the_wire(value, kind):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(value), type=kind)


@functools.cache
def draw(code):
    """The one plot that this code leaves, as a notebook's cell."""
    plots, names = [], namespace(PLOTTING)
    with Watcher(plots.append, None) as watcher, warnings.catch_warnings(action="ignore"):
        names["print"] = watcher.show
        for statement in ast.parse(code).body:
            if isinstance(statement, ast.Expr):
                watcher.show(eval(ast.unparse(statement), names))
            else:
                exec(ast.unparse(statement), names)
        watcher.flush()
    (plot,) = [plot for plot in plots if not plot.is_empty] or plots
    return through_the_wire(plot, Plot)


@functools.cache
def fit(code):
    watch_fits()
    names = namespace(MODELLING)
    with warnings.catch_warnings(action="ignore"):
        exec(code, names)
    return through_the_wire(record_model(names["model"]), Model)
