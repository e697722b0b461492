"""The one way through: run the solution and the submission under one plan, compare, score and explain."""

from grader.judge.grader import Grader

__all__ = ["Grader"]
