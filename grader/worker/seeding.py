"""Makes random numbers repeatable, and lets a run draw other ones even where its code sets a seed."""

import ast
import itertools
import random
from typing import Any

import numpy as np

from grader.worker.syntax import call_hook

HOOK = "@seed"
_SEEDERS = {"seed", "default_rng", "RandomState", "Random", "PCG64", "MT19937", "SeedSequence"}
_SEED_OPTIONS = {"seed", "random_state", "rng"}
_REPEATED = (ast.For, ast.While, ast.FunctionDef, ast.Lambda, ast.ListComp, ast.GeneratorExp, ast.DictComp)
_FIRST_SEED = 20_240_229  # Not one that a person would choose, so that no one's stream repeats the setup's.
_seed_generator = random.Random.seed


class Seeding:
    """The source of every seed that code does not choose itself."""

    def __init__(self, offset: int) -> None:
        self._offset = offset
        self._seeds = itertools.count(_FIRST_SEED)

    def take_over(self) -> None:
        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            _seed_generator(generator, next(self._seeds) if a is None else a, version)

        np.random.bit_generator.randbits = lambda bits: next(self._seeds)  # type: ignore[attr-defined]
        random.Random.seed = seed  # type: ignore[method-assign, assignment]
        random.seed = random._inst.seed
        self._seed_globals()

    def diverge(self, namespace: dict[str, Any]) -> None:
        """From here on the run draws its own numbers, from generators that already exist too."""
        self._seeds = itertools.count(next(self._seeds) + self._offset * 100_003)
        self._seed_globals()
        for generator in namespace.values():
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = type(generator.bit_generator)().state
            elif isinstance(generator, np.random.RandomState | random.Random):
                generator.seed(next(self._seeds))

    def shift(self, seed: object) -> object:
        return (int(seed) + self._offset * 1_000_003) % 2**32 if isinstance(seed, int | np.integer) else seed

    def _seed_globals(self) -> None:
        _seed_generator(random._inst, next(self._seeds))
        np.random.seed(next(self._seeds))


def shift_seeds(statement: ast.stmt) -> None:
    """Passes the seeds in a statement through `Seeding.shift`.

    A lone `sample(random_state=1)` is left alone: it names particular rows, and is no simulation.
    """
    repeated = {id(inner) for outer in ast.walk(statement) if isinstance(outer, _REPEATED) for inner in ast.walk(outer)}
    for call in [node for node in ast.walk(statement) if isinstance(node, ast.Call)]:
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
        if name in _SEEDERS and call.args and not isinstance(call.args[0], ast.Starred):
            call.args[0] = call_hook(HOOK, call.args[0])
        if name in _SEEDERS or name in ("bootstrap", "permutation_test", "rvs") or id(call) in repeated:
            for option in call.keywords:
                if option.arg in _SEED_OPTIONS:
                    option.value = call_hook(HOOK, option.value)
