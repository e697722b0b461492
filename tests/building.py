"""Builds the text of small exercises."""

SETUP = """import numpy as np
import pandas as pd

Y = penguins["body_mass_kg"]
X = penguins["flipper_length_m"]
"""
PRE_START = "SSE = sse(Y, -5.872 + 50.153 * X)\nSST = sse(Y, mean(Y))\n"
PRE_RIGHT = PRE_START + "(SST - SSE) / SST\n"


def block(role, code):
    return f"```python {role}\n{code.strip(chr(10))}\n```\n\n"


def on_penguins(*blocks, settings=""):
    return f"---\ndatasets:\n  penguins: penguins\n{settings}\n---\n\n{block('setup', SETUP)}{''.join(blocks)}"


def checked(solution, check, settings=""):
    return on_penguins(block("solution", solution), block("check", check), settings=settings)


def told(result):
    return " ".join(question.message for question in result.questions)


def asking(prompt, solution, options="", *more):
    return on_penguins(f"{prompt}\n\n", block(f"solution {options}".strip(), solution), *more)


def outcome(result):
    """ "passed", or the diagnosis of the first question that is not."""
    assert result.status != "ungraded", result.fault
    return next((each.diagnosis for each in result.questions if each.diagnosis), "passed")
