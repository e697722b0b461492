"""Plots compared by what is drawn, whichever library made them."""

from grader.compare.plots.panels import compare_apart_from_data, compare_plots

__all__ = ["compare_apart_from_data", "compare_plots"]
