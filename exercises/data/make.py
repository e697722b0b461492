"""Writes the course's own datasets, from the public-domain copies that ship with statsmodels."""

from pathlib import Path

import numpy as np
from statsmodels.datasets import elnino, randhie

HERE = Path(__file__).parent

ocean = elnino.load_pandas().data.rename(columns=str.lower).astype({"year": int})
ocean.to_csv(HERE / "ocean.csv", index=False, lineterminator="\n")

people = randhie.load_pandas().data.iloc[::50]
ratings = [people[column] == 1 for column in ("hlthg", "hlthf", "hlthp")]
doctor = people[["mdvis"]].rename(columns={"mdvis": "visits"}).astype(int)
doctor["health"] = np.select(ratings, ["good", "fair", "poor"], default="excellent")
doctor.to_csv(HERE / "doctor.csv", index=False, lineterminator="\n")
