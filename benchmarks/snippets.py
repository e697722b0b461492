"""Runs the examples in libraries' own docstrings in plain IPython and in the sandbox, and lists those that differ."""

import ast
import contextlib
import doctest
import importlib
import io
import os
import random
import re
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

import grader

EACH = 30
OPENING = "import numpy as np\nimport pandas as pd\n"
SOURCES = {
    "numpy": "", "pandas": "", "pandas:DataFrame": "", "pandas:Series": "", "scipy.stats": "", "scipy.optimize": "",
    "scipy.sparse": "", "sklearn.cluster": "", "sklearn.ensemble": "", "sklearn.linear_model": "",
    "sklearn.model_selection": "", "sklearn.neighbors": "", "sklearn.decomposition": "", "statsmodels.api": "",
    "statsmodels.stats.api": "", "statsmodels.tsa.api": "", "polars": "import polars as pl\n",
    "polars:DataFrame": "import polars as pl\n", "polars:LazyFrame": "import polars as pl\n",
    "datascience:Table": "from datascience import *\n",
}  # fmt: skip


def snippets(seed):
    for source, opening in SOURCES.items():
        module, _, kind = source.partition(":")
        owner = getattr(importlib.import_module(module), kind) if kind else importlib.import_module(module)
        found = []
        for name in (name for name in dir(owner) if name[0] != "_"):
            with contextlib.suppress(Exception):
                examples = doctest.DocTestParser().get_examples(getattr(owner, name).__doc__)
                code = "".join(each.source for each in examples if not each.exc_msg)
                if code and not re.search(r"https?:|s3:|get_rdataset|fetch_|clipboard|electrocardiogram", code):
                    found.append((f"{source}.{name}", OPENING + opening + printing(code)))
        yield from random.Random(seed).sample(found, min(EACH, len(found)))


def printing(code):
    statements = ast.parse(code).body
    return "\n".join(
        f"print(repr({ast.unparse(s)}))" if isinstance(s, ast.Expr) else ast.unparse(s) for s in statements
    )


def at_home(code):
    """What it prints, or None when it fails even here."""
    shell, printed = InteractiveShell.instance(), io.StringIO()
    shell.reset(new_session=False)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stdout(printed):
        result = shell.run_cell(code, silent=True)
    return printed.getvalue() if result.success else None


def forked(code):
    """In a process of its own, since examples change their library's options."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        first, second = at_home(code), at_home(code)
        os.write(writing, repr((first, first == second and "random" not in code)).encode()[:60_000])
        os._exit(0)
    os.close(writing)
    with open(reading) as pipe:  # noqa: PTH123
        text = pipe.read()
    os.waitpid(child, 0)
    return ast.literal_eval(text) if text.endswith(("True)", "False)")) else (None, False)


def main():
    warnings.simplefilter("ignore")
    os.environ["MPLBACKEND"] = "agg"
    InteractiveShell.instance()
    ran = [(name, code, *forked(code)) for name, code in snippets(int(sys.argv[1]) if sys.argv[1:] else 0)]
    ran = [each for each in ran if each[2] is not None]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        Path(folder, "any.md").write_text("---\ntimeout: 60\n---\n```python solution\n1\n```\n")
        results = list(pool.map(grader.load(Path(folder, "any.md")).run, (code for _, code, _, _ in ran)))
    failed = differed = 0
    for (name, _, printed, is_steady), result in zip(ran, results, strict=True):
        shown = "".join(each.text for each in result.outputs if each.kind == "text")
        if result.error:
            failed += 1
            print(f"fails: {name}: {result.error}")
        elif is_steady and re.sub(r"0x\w+|\s", "", shown) != re.sub(r"0x\w+|\s", "", printed):
            differed += 1
            print(f"prints otherwise: {name}")
    print(f"{len(ran)} run in IPython; in the sandbox {failed} fail and {differed} print something else")


if __name__ == "__main__":
    main()
