"""The datasets that an exercise can use by name. Their sources are credited in docs/datasets.md."""

from collections.abc import Mapping
from pathlib import Path

BUILTIN: Mapping[str, Path] = {"penguins": Path(__file__).resolve().with_name("penguins.csv")}
