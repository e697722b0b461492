"""Datasets: the built-in ones, those read from an author's files, and their altered twins."""
