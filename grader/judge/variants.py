"""The variations of one question's solution, as programs that run when their values are first needed."""

from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

from grader.compare.problem import Problem
from grader.diagnose.mix_ups import VOCABULARY, MixUp, MixUps
from grader.diagnose.variations import Variation, vary
from grader.evidence import values as v
from grader.evidence.restore import restore
from grader.exercise.spec import Question
from grader.judge.bench import PLAIN, Seat
from grader.judge.reference import Reference
from grader.judge.solution import Solution
from grader.judge.target import DRAWS

_MAX_VARIATIONS, _MAX_SLOW_VARIATIONS = 80, 12
_MAX_MIX_UPS, _MAX_SLOW_MIX_UPS = 16, 2  # For one answer.
_ANSWERS_KEPT = 4


class Variants:
    def __init__(self, reference: Reference, question: Question) -> None:
        self._reference, self._question = reference, question
        self._sources = [question.solution.source, *(code.source for code in question.accepts)]
        earlier = [cell.text for cell in reference.needed_cells(question)]
        is_slow = reference.bench.is_large or any(map(DRAWS.search, [*earlier, question.solution.source]))
        self._most, self._most_mix_ups = (
            (_MAX_SLOW_VARIATIONS, _MAX_SLOW_MIX_UPS) if is_slow else (_MAX_VARIATIONS, _MAX_MIX_UPS)
        )
        self._mixed_up = lru_cache(_ANSWERS_KEPT * self._most_mix_ups)(self._mix_up)
        # While it is held, they run in one process, which is several times as quick.
        self.seat = Seat(reference.bench, "\n".join(earlier + self._sources))

    @cached_property
    def usual(self) -> list[tuple[Variation, Solution]]:
        found = vary(self._sources, self._question.starter)[: self._most]
        return [(variation, self._solution(variation.source)) for variation in found]

    def suggested_by(self, code: str, kinds: Collection[str]) -> Iterator[tuple[Problem, Solution]]:
        for mix_up in [each for each in self._mix_ups.suggested_by(code) if each.kind in kinds][: self._most_mix_ups]:
            yield from self._mixed_up(mix_up)

    @cached_property
    def _mix_ups(self) -> MixUps:
        source = self._question.solution.source
        answers = self._solution(f"{source}\n{VOCABULARY}", sliced=False).runs[PLAIN].evidence.seen
        found = next((seen.value for seen in answers if seen.name == "vocabulary_"), None)
        vocabulary = restore(found) if isinstance(found, v.Items) else []
        return MixUps(source, self._question.starter, vocabulary)

    def _mix_up(self, mix_up: MixUp) -> list[tuple[Problem, Solution]]:
        sliced = mix_up.kind not in ("name", "column")  # A variable or a column may come from any earlier answer.
        return [(named, self._solution(source, sliced)) for source, named in self._mix_ups.variations(mix_up)]

    def _solution(self, source: str, sliced: bool = True) -> Solution:
        reference = self._reference
        seat = None if reference.bench.is_large else self.seat  # Their garbage could fill the memory.
        return reference.solution_in(reference.program(self._question, source, sliced, seat), self._question)
