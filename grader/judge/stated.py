"""Finds the answer that a student states, among all that their code shows and holds. docs/judging.md has the rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from grader.caching import once
from grader.compare.shapes import describe, length_of, only_element
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.expect.target import Target
from grader.judge import printed_rows, several, wholes
from grader.judge.attempt import Attempt
from grader.judge.captions import Asked, Claim, Role, lines_for_other_inputs
from grader.judge.readings import as_meant
from grader.judge.working import Working, is_literal
from grader.runner.index import Candidate, narrowed

IsRight = Callable[[Candidate], bool]


@dataclass(frozen=True)
class Statement:
    """What the student states. With nothing right and nothing wrong in it, they state nothing."""

    right: list[Candidate] = field(default_factory=list)  # Each way in which the right value is stated, the best last.
    wrong: Candidate | None = None
    is_unclear: bool = False  # Then `wrong` is the last of the values that might be meant.
    is_misnamed: bool = False  # Then `wrong` is right, but stands under the name of something else.
    is_last_of_several: bool = False
    is_sure: bool = True  # False when it rests on steps of the solution's that are not known.


class AnswerReader:
    """Reads one attempt for one target. `is_right` says whether a value is the target's."""

    def __init__(self, attempt: Attempt, target: Target, is_right: IsRight) -> None:
        self._attempt, self._target, self._is_right = attempt, target, is_right
        self._working = Working(attempt, target)
        self._held = narrowed(attempt.held(), target.subject.path)
        self._shown = self._shown_values()

    def read(self) -> Statement:
        if isinstance(self._target.value, Plot):  # A figure's axes say what it is of, so each figure is its own claim.
            drawn = [each for each in self._held + self._shown if isinstance(each.value, Plot)]
            right = list(filter(self._is_right, drawn))
            return Statement(right, None if right else self._likeliest([], among=drawn))
        alike = [each for each in self._shown if self._is_alike(each)]
        if not any(map(self._is_right, alike)) and (assembled := self._assembled()):
            alike = [each for each in alike if each.seen.step > assembled.seen.step and self._is_right(assembled)]
            alike.insert(0, assembled)
        statement = self._among_other_answers(alike) if self._attempt.is_shared else self._alone(alike)
        is_sure = not self._working.lacked_steps or statement.right or not any(map(self._is_right, alike + self._held))
        return statement if is_sure else Statement(wrong=statement.wrong, is_sure=False)

    def _alone(self, alike: list[Candidate]) -> Statement:
        """Where the code answers this question alone."""
        if len(alike) == 1 and not alike[0].caption.words and self._is_right(alike[0]):
            return Statement(alike)
        alike = self._without_listing(alike) if isinstance(self._target.value, v.Text) else alike
        right = [each for each in alike if self._is_right(each) and self._claim(each).role is not Role.OTHER]
        computed = [each for each in right if not is_literal(each)]
        if computed:
            return self._strongest([each for each in alike if each in computed or self._opposes(each, computed)])
        unshown = self._unshown(alike)
        if unshown and (remade := self._remade(unshown.right)):
            return Statement(wrong=remade)
        if unshown and not any(self._is_displaced(unshown.right or [unshown.wrong], each) for each in alike):
            return unshown
        if contenders := [each for each in alike if each in right or self._opposes(each, [])]:
            return self._strongest(contenders)
        if misnamed := _last(list(filter(self._is_right, alike))):
            return Statement(wrong=misnamed, is_misnamed=True)
        return Statement(wrong=self._likeliest(alike))

    def _without_listing(self, words: list[Candidate]) -> list[Candidate]:
        """A loop that prints every group's name is only working, if another variable holds the chosen name."""
        listed = [each for each in words if any(_share_a_site(each, o) and each.value != o.value for o in words)]
        read = {name for each in listed for name in each.seen.provenance.reads}
        if listed and any(self._is_alike(each) and each.seen.name not in read for each in self._held):
            self._held = [each for each in self._held if each.seen.name not in read]
            return [each for each in words if each not in listed]
        return words

    def _among_other_answers(self, alike: list[Candidate]) -> Statement:
        """In a script of several questions a wrong value may be another question's, so a right one counts anywhere."""
        right = [each for each in alike if self._is_right(each)]
        stated = [each for each in right if self._claim(each).role is not Role.OTHER]
        questions = self._attempt.expectations.questions
        if stated:
            last = stated[-1]
            beside = [each for each in alike if _share_a_line(each, last) and each not in right]
            hedges = [each for each in beside if self._claim(each).role <= Role.NONE and self._opposes(each, stated)]
            if len(hedges) >= len(questions):
                return Statement(wrong=last, is_unclear=True)
            later = alike[alike.index(last) + 1 :] if self._target.question is questions[-1] else []
            final = [
                each for each in later if self._claim(each).role is Role.ANSWER and not self._working.is_given(each)
            ]
            final = [each for each in final if self._opposes(each, stated)]
            return Statement(wrong=final[-1]) if final else Statement(list(filter(self._is_right, self._held)) + stated)
        if right:
            return Statement(wrong=right[-1], is_misnamed=True)
        unshown = [*self._in_whole_results(), *filter(self._is_right, self._held)]
        strays = [each for each in alike if unshown and self._opposes(each, unshown)]
        strays = [each for each in strays if self._claim(each).role is Role.NAMED or self._follows(each, unshown[-1])]
        return (
            Statement(unshown) if unshown and not strays else Statement(wrong=_last(strays) or self._likeliest(alike))
        )

    def _strongest(self, contenders: list[Candidate]) -> Statement:
        """A caption that claims most wins. Without captions the last value does, unless others share its line."""
        claims = {each: self._claim(each) for each in contenders}
        right = list(filter(self._is_right, contenders))
        ranks = {each: _rank(claim) for each, claim in claims.items()}
        top = [each for each in contenders if ranks[each] == max(ranks.values())]
        if any(claim.role is Role.HEDGE for claim in claims.values()) and claims[top[-1]].role is not Role.ANSWER:
            top = contenders
        elif isinstance(self._target.value, v.Text):  # Naming every group picks none, but a list may come first.
            top = [each for each in top if sum(_share_a_site(each, other) for other in top) == 1] or top
        elif claims[top[-1]].role is Role.NONE:
            top = [each for each in top if _share_a_line(each, top[-1])]
        else:  # A loop that prints a running total states its last.
            top = list({(each.seen.site, claims[each]): each for each in top}.values())
        wrong = [each for each in top if each not in right]
        if not wrong:
            return Statement([each for each in right if each not in top] + top)
        if len(wrong) < len(top) or any(not self._target.is_same(each.value, wrong[-1].value) for each in wrong):
            return Statement(wrong=contenders[-1], is_unclear=True)
        return Statement(wrong=wrong[-1], is_last_of_several=len(contenders) > 1 and claims[top[-1]].role is Role.NONE)

    def _opposes(self, candidate: Candidate, right: Sequence[Candidate]) -> bool:
        """Whether a value that is not right may be meant as the answer, beside those that are `right`."""
        claim, working = self._claim(candidate), self._working
        if self._is_right(candidate) or claim.role is Role.OTHER or not self._attempt.is_own(candidate):
            return False
        if isinstance(self._target.value, v.Text) and right and not working.is_other_word(candidate):
            return False
        if claim.role is Role.DOUBTFUL and not any(self._claim(each).words == claim.words for each in right):
            return False
        if right and working.is_restatement(candidate):
            return False
        if claim.role is Role.ANSWER or (claim.role is Role.NAMED and not right):
            return True
        return not working.is_given(candidate) and not working.is_step(candidate, right)

    def _unshown(self, alike: list[Candidate]) -> Statement | None:
        """An answer that stands in a whole result or, failing that, in a variable."""
        held = [each for each in self._held if self._is_alike(each)]
        own = [each for each in held if self._attempt.is_own(each)]
        held = [each for each in own if not is_literal(each)] or own or list(filter(self._is_right, held))
        right = list(filter(self._is_right, held))
        if whole := self._in_whole_results():
            held = [each for each in held if each.seen.site > whole[-1].seen.site and self._opposes(each, whole)]
            if not held:
                return Statement(whole)
        held = _not_used_further(held) if not right else held
        if len(held) > 1:
            held = (
                _not_used_further([each for each in held if each in right or self._opposes(each, right)]) or held[-1:]
            )
        if not held or (alike and not right):
            return None
        wrong = [each for each in held if each not in right]
        if wrong and any(not self._target.is_same(each.value, held[0].value) for each in held):
            return Statement(wrong=held[-1], is_unclear=True)
        return Statement(wrong=wrong[-1]) if wrong else Statement(held)

    def _is_displaced(self, unshown: Sequence[Candidate | None], shown: Candidate) -> bool:
        """Whether a shown value takes the place of an answer that is only held, or only part of a whole result."""
        answers = [each for each in unshown if each]
        if self._is_right(shown):  # It is typed, or misnamed.
            return shown.seen.kind != "label"
        if self._working.is_cut_short(shown):
            return False
        if shown.seen.site < answers[-1].seen.site:
            return answers[-1].seen.kind == "variable" and self._opposes(shown, answers)
        if self._claim(shown).role >= Role.NAMED and shown.seen.kind != "label":
            return True
        is_aside = self._working.is_given(shown) or (shown.seen.kind == "label" and not self._opposes(shown, answers))
        return not is_aside and (
            answers[-1].seen.kind == "variable" or self._claim(shown).role in (Role.NONE, Role.ANSWER)
        )

    def _remade(self, held: list[Candidate]) -> Candidate | None:
        """A table that is made from a held list or column, row for row, and shown. That is the answer, with labels."""
        for variable in (each for each in held if each.seen.kind == "variable" and length_of(each.value)):
            tables = (each for each in self._shown if length_of(each.value) == length_of(variable.value))
            if remade := [
                each for each in tables if self._follows(each, variable) and not self._working.is_given(each)
            ]:
                return remade[-1]
        return None

    def _follows(self, stray: Candidate, unshown: Candidate) -> bool:
        """Whether a shown value was worked out from a variable, or comes after a whole result."""
        if unshown.seen.kind == "variable":
            return unshown.seen.name in stray.seen.provenance.reads
        return stray.seen.step > unshown.seen.step

    @once
    def _in_whole_results(self) -> list[Candidate]:
        """The right value, wherever a whole result that is shown has it under its own label."""
        results = [each for each in self._shown if not isinstance(each.value, v.Scalar | Plot)]
        results = [each for each in results if not (self._attempt.is_shared and self._is_another_answer(each))]
        if not isinstance(self._target.value, v.Scalar):
            return []
        if lone := [part for each in results for part in wholes.of_one_row(each) if self._is_right(part)]:
            return lone
        if not isinstance(self._target.value, v.Number):
            return []
        cells = (cell for each in results for cell in wholes.cells_of(each) if cell.caption is not each.caption)
        return [cell for cell in cells if self._is_right(cell) and self._asked().is_own_label(cell.caption.words)]

    def _assembled(self) -> Candidate | None:
        """Several numbers that are asked for at once, put together from wherever they are shown."""
        shown = [each for each in self._shown if each.seen.kind != "label"] or self._shown
        if not any(isinstance(each.value, v.Scalar) for each in shown) and any(map(self._is_right, self._held)):
            return None
        rows = printed_rows.as_one_value(self._attempt, self._target)
        if rows and self._is_right(rows):
            return rows
        shown = [each for each in shown if not self._is_for_another_input(each)]
        numbers = several.assemble(self._attempt, self._target, shown or self._held, self._may_be_a_part)
        is_beside_a_model = isinstance(self._target.value, Model) and any(map(self._is_alike, self._held))
        return None if numbers and is_beside_a_model and not self._is_right(numbers) else numbers or rows

    def _may_be_a_part(self, number: Candidate) -> bool:
        is_remark = self._claim(number).role in (Role.OTHER, Role.DOUBTFUL)
        return not is_remark and not self._working.is_given(number) and not self._working.is_step(number, [])

    def _likeliest(self, alike: list[Candidate], among: list[Candidate] | None = None) -> Candidate | None:
        """The value that the student most likely meant, when none is right: of the answer's kind, shown, and late."""
        attempt, wanted = self._attempt, self._target.value
        found = [
            each
            for each in (alike + self._shown + self._held if among is None else among)
            if attempt.is_own(each) and _may_answer(each, wanted)
        ]
        named = attempt.expectations.prepared.plan.names
        found = [each for each in found if each.seen.name not in named]
        if attempt.is_shared:  # A variable of another kind is some question's working.
            found = [each for each in found if each.seen.kind != "variable" or _is_meant(each, wanted)]
            found = [each for each in found if not self._is_another_answer(each)]

        def likelihood(candidate: Candidate) -> tuple[object, ...]:
            is_shown, claim = candidate.seen.kind != "variable", self._claim(candidate)
            is_of_its_kind = describe(candidate.value) == describe(wanted)
            is_meant = is_of_its_kind and (is_shown or attempt.is_shared)
            is_whole = (
                candidate.seen.kind == "value"
            )  # A bare `a, b` is meant as a whole, though its items are shown too.
            claims = claim.role >= Role.NAMED, claim.fit
            return is_meant, is_shown, is_of_its_kind, claims, candidate.seen.step, candidate.seen.site, is_whole

        return max(reversed(found), key=likelihood, default=None)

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
        is_anything_computed = bool(computed) or any(attempt.is_own(each) for each in self._held)
        found = []
        for each in attempt.output():
            if each.seen.kind == "label" and isinstance(each.value, v.Number) and is_anything_computed:
                is_alone = each.caption.line_number not in computed
                if is_alone and (self._claim(each).role >= Role.NAMED or self._working.is_restatement(each)):
                    found.append(self._as_meant(each))
            elif each in shown:
                found.append(self._as_meant(each))
        return found

    def _as_meant(self, shown: Candidate) -> Candidate:
        return as_meant(shown, self._target, self._working, self._is_right)

    def _is_alike(self, candidate: Candidate) -> bool:
        """Whether it could be taken for the answer. A table's headings are its caption, so they must be the same."""
        value, wanted = candidate.value, self._target.value
        if isinstance(wanted, v.Scalar):
            return type(only_element(value) or value) is type(wanted)
        return _headings(value) == _headings(wanted) or (not isinstance(value, v.Scalar) and self._is_right(candidate))

    def _claim(self, candidate: Candidate) -> Claim:
        if self._is_for_another_input(candidate):
            return Claim(Role.OTHER)
        return self._asked().claim(candidate.caption.words) if candidate.caption.words else Claim(Role.NONE)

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


def _rank(claim: Claim) -> tuple[int, int, int]:
    """A caption that shares more words with the question beats one that only names the statistic."""
    if claim.role in (Role.DOUBTFUL, Role.NAMED):
        return Role.NAMED, claim.fit, claim.role
    return max(claim.role, Role.NONE), 0, 0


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


def _share_a_line(one: Candidate, other: Candidate) -> bool:
    return (one.seen.step, one.caption.line_number) == (other.seen.step, other.caption.line_number)


def _share_a_site(one: Candidate, other: Candidate) -> bool:
    return (one.seen.step, one.seen.site) == (other.seen.step, other.seen.site)


def _not_used_further(variables: list[Candidate]) -> list[Candidate]:
    """Those from which none of the others was worked out."""
    used = {name for each in variables for name in each.seen.provenance.reads if name != each.seen.name}
    return [each for each in variables if each.seen.name not in used] or variables[-1:]


def _may_answer(candidate: Candidate, wanted: v.Value) -> bool:
    if isinstance(candidate.value, v.Function):
        return candidate.value.from_library or candidate.seen.kind != "variable"
    is_caption = isinstance(candidate.value, v.Text) and candidate.seen.kind in ("label", "printed")
    return not is_caption or isinstance(wanted, v.Text)


def _is_meant(variable: Candidate, wanted: v.Value) -> bool:
    return describe(variable.value) == describe(wanted) or isinstance(variable.value, v.Function)


def _last(candidates: Sequence[Candidate]) -> Candidate | None:
    return candidates[-1] if candidates else None
