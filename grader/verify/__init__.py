"""Tests an exercise against itself: that its checks are neither lax nor brittle."""

from grader.verify.self_tests import Case, cases

__all__ = ["Case", "cases"]
