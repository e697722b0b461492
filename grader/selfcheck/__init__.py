"""The self-check in a student's notebook."""

from grader.selfcheck.checker import SelfCheck

__all__ = ["SelfCheck"]
