"""Draws the figures in the course's prompts."""

from io import BytesIO
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from PIL import Image

from grader.data.builtin import BUILTIN
from grader.stats import glm, lm, plot_empty_and_fitted, plot_model, plot_pre


def save(figure, name):
    """With 64 colours, since each figure travels inside every page and notebook that shows it."""
    drawn = BytesIO()
    figure.savefig(drawn, format="png", dpi=90)
    plt.close(figure)
    image = Image.open(drawn).convert("RGB").quantize(64, method=Image.Quantize.MAXCOVERAGE)
    image.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


penguins = pd.read_csv(BUILTIN["penguins"])
line = lm("body_mass_kg ~ flipper_length_m", penguins)

save(plot_model("body_mass_kg ~ 1", penguins, x="flipper_length_m").figure, "empty-model")
save(plot_model("body_mass_kg ~ 1", penguins, x="flipper_length_m", squares=5).figure, "empty-squares")
save(plot_model(line, squares=5).figure, "line-squares")
save(plot_empty_and_fitted(line, squares=5), "empty-and-fitted")
save(plot_pre(line, numbers=False), "pre-circles")
save(plot_empty_and_fitted("body_mass_kg ~ species", penguins, squares=3), "species")
save(plot_model("body_mass_kg ~ island", penguins[penguins["species"] == "Adelie"]).figure, "islands")
save(plot_model(glm("female ~ body_mass_kg", penguins)).figure, "logistic")
