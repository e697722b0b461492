"""Makes random numbers repeatable, and lets a run draw other ones even where its code sets a seed."""

import ast
import random
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.trees import function_name
from grader.worker.syntax import call_hook

HOOK = "@seed"
_SEEDERS = {"seed", "default_rng", "RandomState", "Random", "PCG64", "MT19937", "SeedSequence"}
_SIMULATORS = {"bootstrap", "permutation_test", "rvs"}
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_SEED_OPTIONS = {"seed", "random_state", "rng"}
_REPEATED = (ast.For, ast.While, ast.FunctionDef, ast.Lambda, ast.ListComp, ast.GeneratorExp, ast.DictComp)
_FIRST_SEED = 20_240_228  # Not one that a person would choose, so that no one's stream repeats the setup's.
_seed_generator = random.Random.seed


class Seeding:
    """The source of every seed that code does not choose itself."""

    def __init__(self, offset: int) -> None:
        self._offset = offset
        self._last_seed = _FIRST_SEED

    def take_over(self) -> None:
        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            _seed_generator(generator, self._next_seed() if a is None else a, version)

        np.random.bit_generator.randbits = lambda bits: self._next_seed()  # type: ignore[attr-defined]
        random.Random.seed = seed  # type: ignore[method-assign, assignment]
        random.seed = random._inst.seed
        self._seed_globals()

    def diverge(self, namespace: dict[str, Any]) -> None:
        """From here on the run draws its own numbers, from generators that already exist too."""
        self._last_seed += self._offset * 100_003
        self._seed_globals()
        for generator in namespace.values():
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = type(generator.bit_generator)().state
            elif isinstance(generator, np.random.RandomState | random.Random):
                generator.seed(self._next_seed())

    def shift(self, seed: object) -> object:
        return (int(seed) + self._offset * 1_000_003) % 2**32 if isinstance(seed, int | np.integer) else seed

    def state(self, namespace: dict[str, Any]) -> list[object]:
        """Something that changes whenever a random number is drawn."""
        generators = [each for each in namespace.values() if isinstance(each, _GENERATORS)]
        return [self._last_seed, *map(_state_of, (random._inst, np.random.mtrand._rand, *generators))]

    def _next_seed(self) -> int:
        # A library is imported only in a process's first run. If that used up seeds, its later runs would differ.
        if not _is_importing():
            self._last_seed += 1
        return self._last_seed % 2**32

    def _seed_globals(self) -> None:
        _seed_generator(random._inst, self._next_seed())
        np.random.seed(self._next_seed())


def _state_of(generator: Any) -> object:
    if isinstance(generator, np.random.Generator):
        return repr(generator.bit_generator.state)
    if isinstance(generator, np.random.RandomState):
        _, key, *rest = generator.get_state()
        return key[0], rest
    return None if isinstance(generator, random.SystemRandom) else hash(generator.getstate())


def _is_importing() -> bool:
    frame: types.FrameType | None = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def written_seeds(nodes: list[ast.AST]) -> Iterator[tuple[ast.Call, ast.keyword | None, bool]]:
    """Each call that is given a seed, with the option that holds the seed (None for the first argument).

    The flag is true for a lone draw such as `sample(random_state=1)`, which names certain rows and is no simulation.
    """
    for call in [node for node in nodes if isinstance(node, ast.Call)]:
        name = function_name(call)
        if name in _SEEDERS and call.args and not isinstance(call.args[0], ast.Starred):
            yield call, None, False
        for option in call.keywords:
            if option.arg in _SEED_OPTIONS:
                is_repeated = any(call in ast.walk(outer) for outer in nodes if isinstance(outer, _REPEATED))
                yield call, option, not (is_repeated or name in _SEEDERS or name in _SIMULATORS)


def shift_seeds(nodes: list[ast.AST], lone_too: bool) -> None:
    """Passes the seeds among a statement's nodes through `Seeding.shift`."""
    for call, option, is_lone in list(written_seeds(nodes)):
        if option is None:
            call.args[0] = call_hook(HOOK, call.args[0])
        elif lone_too or not is_lone:
            option.value = call_hook(HOOK, option.value)
