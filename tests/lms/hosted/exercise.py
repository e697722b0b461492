"""An exercise with data beside it, a module, a test, a hidden check, a written question and a course's own wording."""

EXERCISE = """\
---
title: Heights
datasets:
  heights: ../data/heights.csv
files: [units.py]
---
Find the mean height, $\\bar{x}$. {{not_a_tag}}

```python starter
average = ...
```

```python solution expect=average id=mean points=2
average = heights["cm"].mean()  # MODEL-ANSWER
```

```python given
from units import CM
```

Write `double`.

```python solution id=double
def double(x):
    return 2 * x
```

```python check
ex().check_expr("double(2)").check_result().check_equal()
```

```python check hidden
ex().check_expr("double(5)").check_result().check_equal(incorrect_msg="HIDDEN-MESSAGE")
```

```python test points=0
assert CM == 100
```

Why the mean?

```text solution id=why points=4
It has the least squared error.
```
"""
MEAN = "average = heights.cm.sum() / len(heights)\n"
RIGHT = MEAN + "def double(x):\n    return x + x\n"
RIGHT_IN_PUBLIC = MEAN + "def double(x):\n    return x * x\n"


def write_exercise(course, text=EXERCISE):
    for folder in ("week-1", "data"):
        (course / folder).mkdir(parents=True, exist_ok=True)
    (course / "data/heights.csv").write_text("cm\n151.5\n163.0\n170.2\n158.8\n181.1\n166.4\n")
    (course / "week-1/units.py").write_text("CM = 100\n")
    (course / "week-1/other.md").write_text("Another exercise, which is no part of the export.")
    (course / "week-1/heights.md").write_text(text)
    return course / "week-1/heights.md"
