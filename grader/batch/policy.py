"""From a saved result and the instructor's adjustments to the grade that counts. Worked out afresh each time."""

from collections.abc import Iterator

from msgspec.structs import asdict, replace

from grader.batch.adjustments import Adjustments, Mark, StudentAdjustments
from grader.batch.records import Record
from grader.report.grades import Grade
from grader.report.wording import Wording
from grader.result import QuestionResult, Status

_NOTHING = StudentAdjustments()


def grade_of(record: Record, adjustments: Adjustments, wording: Wording) -> Grade:
    own = adjustments.students.get(record.student, _NOTHING)
    counts_as_zero = record.state == "empty" or (record.state == "missing" and adjustments.zero_missing)
    questions = tuple(
        with_mark(_as_zero(question) if counts_as_zero else question, own.questions.get(question.id), wording)
        for question in record.questions
        if question.id not in adjustments.drop
    )
    waiting = [question for question in questions if question.score is None]
    only_marks_wait = all(question.diagnosis == "manual" for question in waiting)
    max_score = sum(question.max_score for question in questions)
    earned = sum(question.score or 0 for question in questions)
    days = adjustments.late.days_late(record.submitted, record.late) if own.days_late is None else own.days_late
    penalty = min(earned, max_score * adjustments.late.share_lost(days)) if own.score is None else 0

    notes = list(record.notes)
    if record.state == "unchanged":
        notes.append(wording.say("submission.unchanged", name=(record.file or "").rpartition("/")[2]))
    if adjustments.drop:
        notes.append(wording.say("submission.dropped", questions=adjustments.drop))
    if penalty:
        notes.append(
            wording.say("submission.late", days=days, penalty=penalty, score=earned - penalty, max_score=max_score)
        )
    if own.score is not None:
        notes.append(wording.say("submission.score_set", score=own.score, max_score=max_score))
    if own.comment:
        notes.append(wording.say("submission.comment", comment=own.comment))

    has_verdict = (
        own.score is not None
        or not waiting
        or (only_marks_wait and (record.state in ("graded", "unchanged") or _ran(record)))
    )
    so_far = None if not has_verdict else earned - penalty if own.score is None else own.score
    status: Status = "passed" if all(question.status != "failed" for question in questions) else "failed"
    if own.score is not None:
        status = "passed" if own.score >= max_score else "failed"
    result = replace(
        record.result(),
        status=status if has_verdict else "ungraded",
        score=so_far,
        max_score=max_score,
        questions=questions,
        notes=tuple(notes),
    )
    awaits_marks = has_verdict and own.score is None and bool(waiting)
    return Grade(
        student=record.student,
        name=record.name,
        file=record.file,
        state="awaiting marks" if awaits_marks else "graded" if has_verdict and _ran(record) else record.state,
        result=result,
        score=None if awaits_marks else so_far,
        days_late=days,
        penalty=penalty,
        submitted=record.submitted,
        comment=own.comment,
        review=(*record.review, *_reasons_to_review(record, own, adjustments)),
    )


def grade_as_partner(student: str, name: str, work: Record, adjustments: Adjustments, wording: Wording) -> Grade:
    """The grade of another's `work`, with the marks given to that work. The student's own adjustments come first."""
    own, theirs = adjustments.students[student], adjustments.students.get(work.student, _NOTHING)
    changes = {field: value for field, value in asdict(own).items() if value != getattr(_NOTHING, field)}
    merged = replace(theirs, **changes | {"questions": theirs.questions | own.questions})
    note = wording.say("submission.partner", partner=work.name or work.student)
    record = replace(work, student=student, name=name, notes=(*work.notes, note))
    return grade_of(record, replace(adjustments, students={student: merged}), wording)


def _ran(record: Record) -> bool:
    """Whether it is ungraded only because some question could not be run, which a mark for that question settles."""
    return any(question.diagnosis == "cannot-run" for question in record.questions)


def _as_zero(question: QuestionResult) -> QuestionResult:
    unanswered = QuestionResult(question.id, "failed", 0, question.max_score, "unanswered", "")
    return unanswered if question.score is None else question


def with_mark(question: QuestionResult, mark: Mark | None, wording: Wording) -> QuestionResult:
    """The question with the instructor's score and comment in it."""
    if mark is None or mark.score is None:
        if mark and mark.comment:
            comment = wording.say("submission.comment", comment=mark.comment)
            return replace(question, message=f"{question.message}\n\n{comment}".strip())
        return question
    message = wording.say("submission.marked", comment=mark.comment)
    if mark.score >= question.max_score:
        return QuestionResult(
            question.id, "passed", mark.score, question.max_score, None, message, response=question.response
        )
    if question.status == "failed":  # The student still needs to know what was wrong.
        message = f"{question.message}\n\n{message}"
    return replace(question, status="failed", score=mark.score, message=message, flags=())


def _reasons_to_review(record: Record, own: StudentAdjustments, adjustments: Adjustments) -> Iterator[str]:
    if any(mark.work and mark.work != record.work for mark in (own, *own.questions.values())):
        yield "The work has changed since you gave it a score. Your score still counts."
    policy = adjustments.late
    days_matter = 0 < policy.percent_per_day < policy.max_percent and own.days_late is None and own.score is None
    if days_matter and record.late and record.submitted is None:
        yield "The download says that this was late but not by how much, so it counts as one day."
