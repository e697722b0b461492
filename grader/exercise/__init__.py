"""Exercises, and reading them from Markdown files and notebooks."""

from grader.exercise.reading import find_exercises, read_exercise

__all__ = ["find_exercises", "read_exercise"]
