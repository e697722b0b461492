"""The variations of one question's solution, as programs that run when their values are first needed."""

from collections.abc import Iterator
from functools import lru_cache

from grader.caching import once
from grader.compare.problem import Problem
from grader.evidence import values as v
from grader.evidence.restore import restore
from grader.exercise.spec import Question
from grader.expect.from_solution import SolutionExpectations
from grader.expect.solution import Solution
from grader.mistakes.mix_ups import VOCABULARY, MixUp, MixUps
from grader.mistakes.variations import Variation, vary
from grader.runner.runner import SharedSession

_MAX_VARIATIONS, _MAX_SLOW_VARIATIONS = 80, 12
_MAX_MIX_UPS, _MAX_SLOW_MIX_UPS = 16, 2  # For one answer.
_ANSWERS_KEPT = 4


class VariedSolutions:
    def __init__(self, expectations: SolutionExpectations, question: Question) -> None:
        self._expectations, self._question = expectations, question
        self._sources = [question.solution.source, *(code.source for code in question.accepts)]
        earlier = expectations.needed_cells(question)
        is_slow = expectations.prepared.is_large or expectations.draws_in((*earlier, expectations.cells[len(earlier)]))
        self._most, self._most_mix_ups = (
            (_MAX_SLOW_VARIATIONS, _MAX_SLOW_MIX_UPS) if is_slow else (_MAX_VARIATIONS, _MAX_MIX_UPS)
        )
        self._mixed_up = lru_cache(_ANSWERS_KEPT * self._most_mix_ups)(self._mix_up)
        # While this is held, the variations run in one process, which is several times as quick.
        self.session = SharedSession(expectations.prepared, "\n".join([cell.text for cell in earlier] + self._sources))

    @once
    def usual(self) -> list[tuple[Variation, Solution]]:
        found = vary(self._sources, self._question.starter)[: self._most]
        return [(variation, self._solution(variation.source)) for variation in found]

    def suggested_by(self, code: str) -> Iterator[tuple[Problem, Solution]]:
        for mix_up in self._mix_ups().suggested_by(code)[: self._most_mix_ups]:
            yield from self._mixed_up(mix_up)

    @once
    def _mix_ups(self) -> MixUps:
        source = self._question.solution.source
        answers = self._solution(f"{source}\n{VOCABULARY}", sliced=False).runner.run().evidence.seen
        found = next((seen.value for seen in answers if seen.name == "vocabulary_"), None)
        vocabulary = restore(found) if isinstance(found, v.Items) else []
        return MixUps(source, self._question.starter, vocabulary)

    def _mix_up(self, mix_up: MixUp) -> list[tuple[Problem, Solution]]:
        sliced = mix_up.kind not in ("name", "column")  # A variable or a column may come from any earlier answer.
        return [(named, self._solution(source, sliced)) for source, named in self._mix_ups().variations(mix_up)]

    def _solution(self, source: str, sliced: bool = True) -> Solution:
        expectations, question = self._expectations, self._question
        session = None if expectations.prepared.is_large else self.session  # Their garbage could fill the memory.
        return Solution(expectations.program(question, source, sliced, session), expectations.cell_of(question))
