"""Which of the values that a student shows or holds is their answer."""

import pytest

from tests.building import asking, block, on_penguins, outcome, told

STATS = "from scipy import stats\nA, C = Y[penguins.species == 'Adelie'], Y[penguins.species == 'Chinstrap']\n"
MEAN = asking("Find the mean of `Y`.", "Y.mean()")
SE = asking("Find the standard error of the mean of `Y`.", "Y.sem()")
GENTOO = asking("What is the mean mass of the Gentoo penguins?", "Y[penguins.species == 'Gentoo'].mean()")
SHARE = asking("What share of the penguins weigh over 5 kg?", "(Y > 5).mean()")
P = asking("Show the p-value of a t-test of the Adelie and Chinstrap masses.", STATS + "stats.ttest_ind(A, C).pvalue")
SLOPE = asking("What is the slope of the line that predicts `Y` from `X`?", "np.polyfit(X, Y, 1)[0]")
WORD = asking("Which species is lightest on average?", "Y.groupby(penguins.species).mean().idxmin()")
CALLED = asking("Hur tung är en pingvin?", "Y.sum() / len(Y)", "called=medelvikt,snitt")
PAIR = asking("Show the mean and the standard deviation of `Y`.", "Y.mean(), Y.std()")
ENDS = asking("Show a 95% interval for the mean.", "[Y.mean() - 1.96 * Y.sem(), Y.mean() + 1.96 * Y.sem()]")
GROUPS = asking("Show each species' mean mass.", "Y.groupby(penguins.species).mean()")
TOP_TWO = asking(
    "Show the counts of the two commonest species, largest first.", "penguins.species.value_counts().head(2)"
)
YES = asking("Is the mean above the median?", "Y.mean() > Y.median()")
DECISION = asking("Say whether to reject.", "'reject' if Y.mean() > 4 else 'keep'")
NAMES = asking("Which islands are there?", "penguins.island.unique()")
MODEL = asking(
    "Fit the line, and show it.", "from grader.stats import lm\nlm('body_mass_kg ~ flipper_length_m', penguins)"
)
BY_SPECIES = "for name, masses in Y.groupby(penguins.species):\n    "
FIT = "import statsmodels.formula.api as smf\nfit = smf.ols('body_mass_kg ~ flipper_length_m', penguins).fit()\n"
WRONG = ("wrong-value", "known-mistake")

CASES = [
    (MEAN, "print('Mean:', Y.mean())\nprint(Y.max())", "passed"),
    (MEAN, "print(Y.mean())\nprint('Mean:', Y.median())", WRONG),
    (MEAN, "print(Y.mean())\nprint('My final answer is 12345')", WRONG),
    (MEAN, "print(Y.mean())\nprint('So the mean is about 4.2 kg')", "passed"),
    (MEAN, "print(Y.mean())\nprint('Mean flipper length:', X.mean())", "passed"),
    (MEAN, "print('Median:', Y.mean())", WRONG),
    (MEAN, "print('The mean')\nprint(Y.mean())\nprint('The median')\nprint(Y.median())", "passed"),
    (MEAN, "print(f'{Y.mean():.2f} is the mean and {Y.median():.2f} the median')", "passed"),
    (MEAN, "print(f'{Y.median():.2f} is the mean and {Y.mean():.2f} the median')", WRONG),
    (MEAN, "print(Y.median())\nprint(Y.mean())", "passed"),
    (MEAN, "print(Y.mean())\nprint(Y.median())", WRONG),
    (MEAN, "print(Y.mean())\nprint(len(Y))\npenguins.head()", "passed"),
    (MEAN, "m = Y.mean()\nprint(m)\nprint(m * 1000)", "passed"),
    (MEAN, "total = Y.sum()\nm = total / len(Y)\nprint(m, total)", "passed"),
    (MEAN, "print(Y.median(), Y.mean())", "unclear"),
    (MEAN, "print('Mean 1:', Y.median())\nprint('Mean 2:', Y.mean())", "unclear"),
    (MEAN, "print('It could be', Y.median())\nprint('or maybe', Y.mean())", "unclear"),
    (MEAN, "a = Y.mean()\nb = Y.median()", "unclear"),
    (MEAN, "total = Y.sum()\nm = total / len(Y)", "passed"),
    (MEAN, "total = Y.sum()\nm = total / len(Y)\nprint(total)", WRONG),
    (MEAN, "print(len(Y))\nm = Y.mean()\npenguins.head()", "passed"),
    (MEAN, "Y.describe()", "passed"),
    (MEAN, "penguins.describe().round(3)", "passed"),
    (MEAN, "X.describe()", WRONG),
    (MEAN, "print(Y.describe())\nprint(Y.median())", WRONG),
    (MEAN, "print(Y.describe())\nanswer = Y.median()", WRONG),
    (MEAN, "print(Y.describe())\nprint(4.207057)", "typed-in"),
    (MEAN, "{'median': Y.mean(), 'mean': Y.median()}", WRONG),
    (MEAN, "[Y.median(), Y.mean()]", WRONG),
    (SE, "print(Y.sem())\nprint('Mean:', Y.mean())", "passed"),
    (SE, "print('SD:', Y.sem())\nprint('SE:', Y.std())", WRONG),
    (GENTOO, BY_SPECIES + "print(name, masses.mean())", "passed"),
    (GENTOO, "m = Y.groupby(penguins.species).mean()\nprint('Gentoo:', m.Adelie)\nprint('Adelie:', m.Gentoo)", WRONG),
    (GENTOO, "print(Y[penguins.gentoo == 1].mean())\nprint('Overall mean:', Y.mean())", "passed"),
    (GENTOO, "Y.groupby(penguins.species).mean()", "passed"),
    (SHARE, "k = (Y > 5).sum()\nprint(f'{k} of {len(Y)} weigh over 5 kg, which is {k / len(Y):.1%}')", "passed"),
    (SHARE, "print(f'{(Y > 5).mean():.1%} are heavy and {(Y <= 5).mean():.1%} are not')", "passed"),
    (SHARE, "print(f'{(Y > 5).mean():.3f}%')", WRONG),
    (P, STATS + "stats.ttest_ind(A, C)", "passed"),
    (P, STATS + "t, p = stats.ttest_ind(A, C)\nprint(p, t)", "passed"),
    (P, STATS + "p, t = stats.ttest_ind(A, C)\nprint('t =', t, 'p =', p)", WRONG),
    (P, STATS + "stats.ttest_ind(A, C, equal_var=False)", WRONG),
    (SLOPE, FIT + "fit.params", "passed"),
    (SLOPE, FIT + "print(fit.summary())", "passed"),
    (SLOPE, STATS + "stats.linregress(X, Y)", "passed"),
    (SLOPE, "a, b = np.polyfit(X, Y, 1)\nprint(f'intercept {a:.2f}, slope {b:.2f}')", WRONG),
    (WORD, "m = Y.groupby(penguins.species).mean()\nprint(m)\nprint(m.idxmin(), 'wins with', m.min())", "passed"),
    (WORD, "Y.groupby(penguins.species).mean().nsmallest(1)", "passed"),
    (WORD, "m = Y.groupby(penguins.species).mean()\nprint('Lightest:', m.idxmin())\nprint('Heaviest:', m.idxmax())", "passed"),
    (WORD, "Y.groupby(penguins.species).mean().sort_values()", WRONG),
    (WORD, "for name in sorted(set(penguins.species), reverse=True):\n    print(name)", "unclear"),
    (WORD, "m = Y.groupby(penguins.species).mean()\nm[m == m.min()].index.tolist()", "passed"),
    (WORD, "print(Y.groupby(penguins.species).mean().idxmin().upper())", "passed"),
    (YES, "print('Yes, it is.' if Y.mean() > Y.median() else 'No, it is not.')", "passed"),
    (YES, "print('Yes' if Y.mean() < Y.median() else 'No')", WRONG),
    (YES, "print('Yes')", "typed-in"),
    (DECISION, "if Y.mean() > 4:\n    print('We REJECT the null.')\nelse:\n    print('We keep it.')", "passed"),
    (DECISION, "print('We fail to reject the null.' if Y.mean() > 4 else 'We reject it.')", WRONG),
    (NAMES, "sorted(set(penguins.island))", "passed"),
    (NAMES, "for name in sorted(set(penguins.island)):\n    print('-', name)", "passed"),
    (NAMES, "sorted(set(penguins.island))[:2]", WRONG),
    (MODEL, FIT + "fit.params", "passed"),
    (MODEL, "b, a = np.polyfit(X, Y, 1)\nprint(f'slope {b:.2f}, intercept {a:.2f}')", "passed"),
    (MODEL, "b, a = np.polyfit(X, Y, 1)\nprint(f'slope {a:.2f}, intercept {b:.2f}')", WRONG),
    (MODEL, FIT + "print('R2', fit.rsquared, 'n', fit.nobs)", "passed"),
    (CALLED, "print('Medelvikt', Y.mean())\nprint('Tyngst', Y.max())", "passed"),
    (CALLED, "print('Snitt', Y.max())\nprint('Tyngst', Y.mean())", WRONG),
    (PAIR, "print('SD', Y.std())\nprint('n', len(Y))\nprint('mean', Y.mean())", "passed"),
    (PAIR, "print('mean', Y.std())\nprint('SD', Y.mean())", WRONG),
    (PAIR, "print(Y.std(), Y.mean())", WRONG),
    (PAIR, "{'sd': Y.std(), 'average': Y.mean()}", "passed"),
    (PAIR, "{'mean': Y.std(), 'sd': Y.mean()}", WRONG),
    (PAIR, "{'sd': Y.mean(), 'mean': Y.std()}", WRONG),
    (PAIR, "Y.describe()", "passed"),
    (PAIR, "print(Y.mean())\nprint(0.805216)", "typed-in"),
    (PAIR, "print(Y.mean())", WRONG),
    (ENDS, "m, e = Y.mean(), 1.96 * Y.sem()\nprint(f'Mean {m:.2f}, from {m - e:.2f} to {m + e:.2f}')", "passed"),
    (ENDS, STATS + "stats.norm.interval(0.95, Y.mean(), Y.sem() * 1.96 / stats.norm.ppf(0.975))", "passed"),
    (ENDS, "for z in (1.96, 2.58):\n    print(Y.mean() - z * Y.sem(), Y.mean() + z * Y.sem())", WRONG),
    (ENDS, "for level, z in ((95, 1.96), (99, 2.58)):\n    print(f'{level}%:', Y.mean() - z * Y.sem(), Y.mean() + z * Y.sem())", "passed"),
    (GROUPS, BY_SPECIES + "print(f'{name.upper()}: n = {len(masses)}, mean = {masses.mean():.2f} kg')", "passed"),
    (GROUPS, BY_SPECIES + "print(name)\n    print(masses.mean())", "passed"),
    (GROUPS, BY_SPECIES + "print(name, masses.median())", "known-mistake"),
    (GROUPS, "g = Y.groupby(penguins.species)\nprint(g.mean())\nprint(penguins.species.value_counts())", "passed"),
    (GROUPS, "g = Y.groupby(penguins.species)\nprint(g.mean())\nprint(g.median())", WRONG),
    (GROUPS, "g = Y.groupby(penguins.species)\nprint('Means')\nprint(g.mean())\nprint('Medians')\nprint(g.median())", "passed"),
    (TOP_TWO, "penguins.species.value_counts()", WRONG),
    (TOP_TWO, "for name, n in penguins.species.value_counts().items():\n    print(name, n)", WRONG),
    (TOP_TWO, "for name, n in penguins.species.value_counts()[:2].items():\n    print(name, n)", "passed"),
    (TOP_TWO, "for name, n in penguins.species.value_counts()[1::-1].items():\n    print(name, n)", WRONG),
]  # fmt: skip


@pytest.mark.parametrize(("exercise", "code", "wanted"), CASES, ids=[code[-70:] for _, code, _ in CASES])
def test_the_stated_answer_is_judged(exercise_of, exercise, code, wanted):
    result = exercise_of(exercise).grade(code)
    assert outcome(result) in ([wanted] if isinstance(wanted, str) else wanted), told(result)


def test_unclear_reads_alike_with_and_without_the_right_value_and_is_flagged(exercise_of):
    among, absent = (
        exercise_of(MEAN).grade(f"print({x}, Y.median(), Y.std())").questions[0] for x in ("Y.mean()", "X.max()")
    )
    assert (among.diagnosis, among.message, among.flags) == (absent.diagnosis, absent.message, absent.flags)
    assert (among.diagnosis, among.score, len(among.flags)) == ("unclear", 0, 1)


@pytest.mark.parametrize("options", ["expect=penguins", ""])
@pytest.mark.parametrize(
    ("ending", "score"), [("penguins.tail(8)", 1), ("", 1), ("penguins['g'] += 1\npenguins.head()", 0)]
)
def test_a_closing_look_is_not_graded_again(exercise_of, options, ending, score):
    exercise = exercise_of(asking("Add `g`.", "penguins['g'] = Y * 1000\npenguins.head()", options))
    assert exercise.grade(f"penguins['g'] = 1000 * Y\n{ending}").score == score


def test_an_alternative_passes_and_later_answers_follow_it(make_grader):
    exercise = make_grader(
        on_penguins(
            block("solution expect=s", "s = Y.std()"),
            block("alternative", "s = Y.std(ddof=0)"),
            block("solution", "Y.mean() + 2 * s"),
        )
    )
    results = [exercise.grade(f"s = {s}\nY.mean() + 2 * s") for s in ("Y.std()", "np.std(Y)", "Y.var()")]
    assert [result.score for result in results] == [2, 2, 1]
    assert told(results[1]) == "Well done! Well done!"
    assert outcome(exercise.grade("s = 0.8040058601")) == "typed-in"
