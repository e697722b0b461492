"""Finds the answer that a student states, among all that their code shows and holds. docs/judging.md has the rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.compare.shapes import length_of
from grader.evidence import values as v
from grader.evidence.plots import Plot
from grader.expect.target import Target
from grader.judge.attempt import Attempt
from grader.judge.captions import Claim, Role
from grader.judge.offered import IsRight, Offered
from grader.judge.working import is_literal
from grader.runner.index import Candidate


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
        self._offered = Offered(attempt, target, is_right)
        self._working, self._held, self._claim = self._offered.working, self._offered.held, self._offered.claim

    def read(self) -> Statement:
        if isinstance(self._target.value, Plot):  # A figure's axes say what it is of, so each figure is its own claim.
            drawn = [each for each in self._held + self._offered.shown if isinstance(each.value, Plot)]
            right = list(filter(self._is_right, drawn))
            return Statement(right, None if right else self._offered.likeliest([], among=drawn))
        alike = [each for each in self._offered.shown if self._offered.is_alike(each)]
        if not any(map(self._is_right, alike)) and (assembled := self._offered.assembled()):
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
        return Statement(wrong=self._offered.likeliest(alike))

    def _without_listing(self, words: list[Candidate]) -> list[Candidate]:
        """A loop that prints every group's name is only working, if another variable holds the chosen name."""
        listed = [each for each in words if any(_share_a_site(each, o) and each.value != o.value for o in words)]
        read = {name for each in listed for name in each.seen.provenance.reads}
        if listed and any(self._offered.is_alike(each) and each.seen.name not in read for each in self._held):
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
        unshown = [*self._offered.in_whole_results(), *filter(self._is_right, self._held)]
        strays = [each for each in alike if unshown and self._opposes(each, unshown)]
        strays = [each for each in strays if self._claim(each).role is Role.NAMED or self._follows(each, unshown[-1])]
        return (
            Statement(unshown)
            if unshown and not strays
            else Statement(wrong=_last(strays) or self._offered.likeliest(alike))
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
        held = [each for each in self._held if self._offered.is_alike(each)]
        own = [each for each in held if self._attempt.is_own(each)]
        held = [each for each in own if not is_literal(each)] or own or list(filter(self._is_right, held))
        right = list(filter(self._is_right, held))
        if whole := self._offered.in_whole_results():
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
            tables = (each for each in self._offered.shown if length_of(each.value) == length_of(variable.value))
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


def _rank(claim: Claim) -> tuple[int, int, int]:
    """A caption that shares more words with the question beats one that only names the statistic."""
    if claim.role in (Role.DOUBTFUL, Role.NAMED):
        return Role.NAMED, claim.fit, claim.role
    return max(claim.role, Role.NONE), 0, 0


def _share_a_line(one: Candidate, other: Candidate) -> bool:
    return (one.seen.step, one.caption.line_number) == (other.seen.step, other.caption.line_number)


def _share_a_site(one: Candidate, other: Candidate) -> bool:
    return (one.seen.step, one.seen.site) == (other.seen.step, other.seen.site)


def _not_used_further(variables: list[Candidate]) -> list[Candidate]:
    """Those from which none of the others was worked out."""
    used = {name for each in variables for name in each.seen.provenance.reads if name != each.seen.name}
    return [each for each in variables if each.seen.name not in used] or variables[-1:]


def _last(candidates: Sequence[Candidate]) -> Candidate | None:
    return candidates[-1] if candidates else None
