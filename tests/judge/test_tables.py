"""Tables by meaning, row order and ties, through the sandbox."""

import itertools

import pytest

from tests.building import asking, block, outcome, told

STATS = "from grader.stats import *\nimport statsmodels.api as sm\nimport statsmodels.formula.api as smf\n"
FAVSTATS = asking("Summarise `Y`.", STATS + "favstats(Y)")
BY_GROUP = asking("Summarise mass by species.", STATS + "favstats('body_mass_kg ~ species', penguins)")
ANOVA = asking("Show the ANOVA table.", STATS + "supernova(lm('body_mass_kg ~ species', penguins))")
TWO_WAY = asking("Count each species on each island.", "pd.crosstab(penguins.species, penguins.island)")
IN_ROWS = asking("Count them, with species in the rows.", "pd.crosstab(penguins.species, penguins.island)")
NAMED = asking(
    "Make `t`, with the column `heft`.", "t = Y.groupby(penguins.species).mean().to_frame('heft')", "expect=t"
)
COUNTS = asking("Count each island's penguins.", "penguins.island.value_counts()")
COUNTS_IN_ORDER = asking("Count each species, the largest first.", "penguins.species.value_counts()")
ARGSORT = asking("", "penguins.iloc[np.argsort(X.to_numpy())]")
PICKED = asking("Keep two columns.", "penguins[['species', 'island']]")
LONGEST = asking("Show the three longest flippers' rows.", "penguins.nlargest(3, 'flipper_length_m')")
GENTOOS = asking("Show the two lightest Gentoos.", "penguins[penguins.gentoo == 1].nsmallest(2, 'flipper_length_m')")
FIT = STATS + "fit = smf.ols('body_mass_kg ~ species', penguins).fit()\n"
TIED = "penguins[X == X.nlargest(2).iloc[1]]"  # Seven rows, for the last two places.

CASES = [
    (FAVSTATS, "Y.describe()", True),
    (FAVSTATS, "penguins[['body_mass_kg', 'flipper_length_m']].describe().T", True),
    (FAVSTATS, "Y.agg(['mean', 'std'])", False),
    (FAVSTATS, "Y.describe().rename({'25%': '75%', '75%': '25%'})", False),
    (BY_GROUP, "Y.groupby(penguins.species).describe().round(2)", True),
    (BY_GROUP, "Y.groupby(penguins.species).describe().T", True),
    (BY_GROUP, "Y.groupby(penguins.island).describe()", False),
    (ANOVA, FIT + "sm.stats.anova_lm(fit)", True),
    (ANOVA, FIT + "sm.stats.anova_lm(fit, typ=2)", True),
    (ANOVA, FIT + "fit.summary()", False),
    (TWO_WAY, "pd.crosstab(penguins.island, penguins.species, margins=True)", True),
    (TWO_WAY, "penguins.groupby(['species', 'island']).size()", True),
    (TWO_WAY, "pd.crosstab(penguins.species, penguins.island, normalize=True)", False),
    (IN_ROWS, "pd.crosstab(penguins.island, penguins.species)", False),
    (NAMED, "t = penguins.groupby('species', as_index=False).agg(heft=('body_mass_kg', 'mean'))", True),
    (NAMED, "t = penguins.groupby('species').agg(mass=('body_mass_kg', 'mean'))", False),
    (COUNTS, "penguins.island.value_counts().sort_values()", True),
    (COUNTS_IN_ORDER, "penguins.groupby('species').size()", False),
    (COUNTS_IN_ORDER, "penguins.groupby('species').size().sort_values(ascending=False)", True),
    (ARGSORT, "penguins.sort_values(['flipper_length_m', 'body_mass_kg'])", True),
    (ARGSORT, "penguins.sort_values('flipper_length_m', ascending=False)", False),
    (PICKED, "penguins[['species', 'island', 'female']]", False),
    (LONGEST, "penguins.sort_values('flipper_length_m').tail(3)[::-1][['species', 'flipper_length_m']]", True),
    (LONGEST, f"pd.concat([penguins.nlargest(1, 'flipper_length_m'), {TIED}.iloc[[3, 3]]])", False),
    (LONGEST, "penguins.nlargest(3, 'flipper_length_m').assign(island='Dream')", False),
    (GENTOOS, "penguins[X.isin(X[penguins.gentoo == 1].nsmallest(2))].drop_duplicates('flipper_length_m').sort_values('flipper_length_m')", False),
]  # fmt: skip


@pytest.mark.parametrize(("exercise", "code", "is_right"), CASES, ids=[code[-70:] for _, code, _ in CASES])
def test_a_table_is_judged_by_meaning(exercise_of, exercise, code, is_right):
    result = exercise_of(exercise).grade(code)
    assert (outcome(result) == "passed") == is_right, told(result)


@pytest.mark.parametrize("ending", ["", ".body_mass_kg.mean()"])
def test_every_way_in_which_a_tie_can_fall_passes(make_grader, ending):
    exercise = make_grader(asking("The top three.", f"penguins.nlargest(3, 'flipper_length_m'){ending}"))
    for pair in itertools.combinations(range(7), 2):
        code = f"ranked = penguins.sort_values('flipper_length_m', ascending=False)\nranked.iloc[[0, {pair[0] + 1}, {pair[1] + 1}]]"
        assert outcome(exercise.grade(code + ending)) == "passed", pair
    assert exercise.grade(code.replace("[0, ", "[300, ") + ending).score == 0


@pytest.mark.parametrize(
    "solution",
    [
        "pets.mode()[0]",
        "pets.value_counts().index[0]",
        "Counter(pets).most_common(1)[0][0]",
        "max(sorted(set(pets)), key=list(pets).count)",
        "names[np.argmax(counts)]",
        "names[np.argsort(counts)[-1]]",
    ],
)
def test_either_of_two_commonest_words_passes(make_grader, solution):
    setup = "import numpy as np, pandas as pd\nfrom collections import Counter\npets = pd.Series(['cat', 'dog', 'emu', 'dog', 'cat'])\nnames, counts = np.unique(pets, return_counts=True)"
    exercise = make_grader(block("setup", setup) + block("solution", solution))
    assert [exercise.grade(f"sorted(set(pets))[{place}]").score for place in range(3)] == [1, 1, 0]
