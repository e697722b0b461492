"""The values that a student offers for one question: what they show and hold, with what each caption claims."""

from collections.abc import Callable

from grader.caching import once
from grader.compare.shapes import describe, only_element
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.expect.target import Target
from grader.judge import printed_rows, several, wholes
from grader.judge.attempt import Attempt
from grader.judge.captions import Asked, Claim, Role, lines_for_other_inputs
from grader.judge.readings import as_meant
from grader.judge.working import Working
from grader.runner.index import Candidate, narrowed

IsRight = Callable[[Candidate], bool]


class Offered:
    """For one attempt at one target. `is_right` says whether a value is the target's."""

    def __init__(self, attempt: Attempt, target: Target, is_right: IsRight) -> None:
        self._attempt, self._target, self._is_right = attempt, target, is_right
        self.working = Working(attempt, target)
        self.held = narrowed(attempt.held(), target.subject.path)
        self.shown = self._shown_values()

    def is_alike(self, candidate: Candidate) -> bool:
        """Whether it could be taken for the answer. A table's headings are its caption, so they must be the same."""
        value, wanted = candidate.value, self._target.value
        if isinstance(wanted, v.Scalar):
            return type(only_element(value) or value) is type(wanted)
        return _headings(value) == _headings(wanted) or (not isinstance(value, v.Scalar) and self._is_right(candidate))

    def claim(self, candidate: Candidate) -> Claim:
        if self._is_for_another_input(candidate):
            return Claim(Role.OTHER)
        return self._asked().claim(candidate.caption.words) if candidate.caption.words else Claim(Role.NONE)

    @once
    def in_whole_results(self) -> list[Candidate]:
        """The right value, wherever a whole result that is shown has it under its own label."""
        results = [each for each in self.shown if not isinstance(each.value, v.Scalar | Plot)]
        results = [each for each in results if not (self._attempt.is_shared and self._is_another_answer(each))]
        if not isinstance(self._target.value, v.Scalar):
            return []
        if lone := [part for each in results for part in wholes.of_one_row(each) if self._is_right(part)]:
            return lone
        if not isinstance(self._target.value, v.Number):
            return []
        cells = (cell for each in results for cell in wholes.cells_of(each) if cell.caption is not each.caption)
        return [cell for cell in cells if self._is_right(cell) and self._asked().is_own_label(cell.caption.words)]

    def assembled(self) -> Candidate | None:
        """Several numbers that are asked for at once, put together from wherever they are shown."""
        shown = [each for each in self.shown if each.seen.kind != "label"] or self.shown
        if not any(isinstance(each.value, v.Scalar) for each in shown) and any(map(self._is_right, self.held)):
            return None
        rows = printed_rows.as_one_value(self._attempt, self._target)
        if rows and self._is_right(rows):
            return rows
        shown = [each for each in shown if not self._is_for_another_input(each)]
        numbers = several.assemble(self._attempt, self._target, shown or self.held, self._may_be_a_part)
        is_beside_a_model = isinstance(self._target.value, Model) and any(map(self.is_alike, self.held))
        return None if numbers and is_beside_a_model and not self._is_right(numbers) else numbers or rows

    def likeliest(self, alike: list[Candidate], among: list[Candidate] | None = None) -> Candidate | None:
        """The value that the student most likely meant, when none is right: of the answer's kind, shown, and late."""
        attempt, wanted = self._attempt, self._target.value
        found = [
            each
            for each in (alike + self.shown + self.held if among is None else among)
            if attempt.is_own(each) and _may_answer(each, wanted)
        ]
        named = attempt.expectations.prepared.plan.names
        found = [each for each in found if each.seen.name not in named]
        if attempt.is_shared:  # A variable of another kind is some question's working.
            found = [each for each in found if each.seen.kind != "variable" or _is_meant(each, wanted)]
            found = [each for each in found if not self._is_another_answer(each)]

        def likelihood(candidate: Candidate) -> tuple[object, ...]:
            is_shown, claim = candidate.seen.kind != "variable", self.claim(candidate)
            is_of_its_kind = describe(candidate.value) == describe(wanted)
            is_meant = is_of_its_kind and (is_shown or attempt.is_shared)
            is_whole = (
                candidate.seen.kind == "value"
            )  # A bare `a, b` is meant as a whole, though its items are shown too.
            claims = claim.role >= Role.NAMED, claim.fit
            return is_meant, is_shown, is_of_its_kind, claims, candidate.seen.step, candidate.seen.site, is_whole

        return max(reversed(found), key=likelihood, default=None)

    def _may_be_a_part(self, number: Candidate) -> bool:
        is_remark = self.claim(number).role in (Role.OTHER, Role.DOUBTFUL)
        return not is_remark and not self.working.is_given(number) and not self.working.is_step(number, [])

    def _is_another_answer(self, candidate: Candidate) -> bool:
        expectations, own = self._attempt.expectations, self._target.question
        others = (each for q in expectations.questions if q is not own for each in expectations.all_targets(q))
        answers = (each for each in others if each.subject.kind in ("object", "answer"))
        return any(each.is_same(candidate.value, each.value) for each in answers)

    def _shown_values(self) -> list[Candidate]:
        """A number in the program's own text counts beside computed ones only where its caption states it."""
        attempt, shown = self._attempt, set(self._attempt.shown())
        if self._target.subject.path or not isinstance(self._target.value, v.Number):
            return list(map(self._as_meant, narrowed(attempt.shown(), self._target.subject.path)))
        computed = {each.caption.line_number for each in attempt.output() if each.seen.kind != "label"}
        is_anything_computed = bool(computed) or any(attempt.is_own(each) for each in self.held)
        found = []
        for each in attempt.output():
            if each.seen.kind == "label" and isinstance(each.value, v.Number) and is_anything_computed:
                is_alone = each.caption.line_number not in computed
                if is_alone and (self.claim(each).role >= Role.NAMED or self.working.is_restatement(each)):
                    found.append(self._as_meant(each))
            elif each in shown:
                found.append(self._as_meant(each))
        return found

    def _as_meant(self, shown: Candidate) -> Candidate:
        return as_meant(shown, self._target, self.working, self._is_right)

    def _is_for_another_input(self, candidate: Candidate) -> bool:
        """As "99% interval: ..." is beside "90% interval: ...", when the question is about 90%."""
        return candidate.caption.line in self._lines_for_other_inputs()

    @once
    def _lines_for_other_inputs(self) -> set[str]:
        lines = {each.caption.line for each in self._attempt.output()}
        return lines_for_other_inputs(lines, self._target.question.prompt) if len(lines) > 1 else set()

    @once
    def _asked(self) -> Asked:
        return Asked(self._attempt.expectations, self._target)


def _headings(value: v.Value) -> object:
    match value:
        case v.Series():
            return "series", value.name, value.index.names
        case v.Table():
            return frozenset(value.names), value.index.names
        case v.Items():
            return value.container, len(value.items)
        case v.Array():
            return value.container, value.shape[0]
    return describe(value)


def _may_answer(candidate: Candidate, wanted: v.Value) -> bool:
    if isinstance(candidate.value, v.Function):
        return candidate.value.from_library or candidate.seen.kind != "variable"
    is_caption = isinstance(candidate.value, v.Text) and candidate.seen.kind in ("label", "printed")
    return not is_caption or isinstance(wanted, v.Text)


def _is_meant(variable: Candidate, wanted: v.Value) -> bool:
    return describe(variable.value) == describe(wanted) or isinstance(variable.value, v.Function)
