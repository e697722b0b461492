"""Grading a class: from hand-ins to results, and from results and the instructor's adjustments to grades."""
