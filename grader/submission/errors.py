"""Why a student's files gave nothing to grade."""

from typing import TYPE_CHECKING, Literal

from grader.errors import GraderError

if TYPE_CHECKING:
    from grader.report.wording import Wording

State = Literal["empty", "unreadable", "ambiguous"]


class SubmissionError(GraderError):
    """`cause` names a macro of templates/messages/submission.txt, which takes `facts`."""

    def __init__(self, state: State, cause: str, **facts: object) -> None:
        super().__init__(state, cause)
        self.state, self.cause, self.facts = state, cause, facts

    def explain(self, wording: "Wording") -> str:
        return wording.say(f"submission.{self.cause}", **self.facts)

    def __str__(self) -> str:
        from grader.report.wording import Wording

        return self.explain(Wording(None))
