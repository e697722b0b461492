"""What the instructor reads."""

import statistics
from collections import defaultdict
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Request, Response
from msgspec.structs import replace

from grader.batch.adjustments import Mark
from grader.batch.policy import with_mark
from grader.report.summary import ReportEntry, summarize
from grader.report.wording import Wording
from grader.result import Result
from grader.server.catalog import CatalogEntry
from grader.server.instructor import records
from grader.server.instructor.export import grades_csv
from grader.server.instructor.records import Activity
from grader.server.ledger import outcome_of, read_work
from grader.server.lti import outbox
from grader.server.refusal import Refusal
from grader.server.services import Services
from grader.server.storage.tables import Score, StoredAttempt
from grader.server.web import Instructor, Shared

router = APIRouter(prefix="/instructor")

UserId = Annotated[int, Path(gt=0, lt=2**31)]

_ATTEMPTS_A_PAGE = 25


@router.get("")
def overview(request: Request, services: Shared, csrf: Instructor) -> Response:
    with services.db.read() as session:
        activity = records.activity(session, StoredAttempt.exercise_id)
        shares = defaultdict(list)
        for score in records.scores(session, Score.counted.is_not(None), Score.max_score > 0):
            shares[score.exercise_id].append(score.counted / score.max_score)
        enrolled = len(records.students(session))
    return services.page(
        "server/instructor/overview.html",
        csrf=csrf,
        entries=services.catalog.entries(),
        shadowed=[path.relative_to(services.catalog.folder) for path in services.catalog.shadowed],
        activity=defaultdict(Activity, activity),
        means={exercise_id: statistics.fmean(values) for exercise_id, values in shares.items()},
        enrolled=enrolled,
        join_link=f"{services.base_url(request)}/join/{services.join_code}",
    )


@router.get("/exercises/{exercise_id}")
def exercise(exercise_id: str, services: Shared, csrf: Instructor) -> Response:
    entry = known_entry(services, exercise_id)
    with services.db.read() as session:
        students = records.students(session)
        results = records.standing_results(session, exercise_id)
        scores = {row.user_id: row for row in records.scores(session, Score.exercise_id == exercise_id)}
        for user_id, score in scores.items():
            if score.marks and user_id in results:
                results[user_id] = _with_marks(results[user_id], score.marks, services.wording)
        handed_in = (
            ReportEntry(str(user.id), results.get(user.id), user.name, work_address(exercise_id, user.id))
            for user in students
        )
        activity = records.activity(session, StoredAttempt.user_id, StoredAttempt.exercise_id == exercise_id)
        return services.page(
            "server/instructor/exercise.html",
            csrf=csrf,
            entry=entry,
            summary=entry.exercise and summarize(entry.exercise, handed_in),
            students=students,
            scores=scores,
            activity=defaultdict(Activity, activity),
            deliveries=outbox.deliveries(session, exercise_id),
            fault=entry.fault or records.latest_fault(session, exercise_id),
            outdated=records.outdated(session, exercise_id, entry.version),
        )


@router.get("/exercises/{exercise_id}/students/{user_id}")
def work(
    exercise_id: str,
    user_id: UserId,
    services: Shared,
    csrf: Instructor,
    skip: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> Response:
    entry = known_entry(services, exercise_id)
    with services.db.read() as session:
        user = records.student(session, user_id)
        attempts = records.attempts(session, user_id, exercise_id, skip, _ATTEMPTS_A_PAGE + 1)
        score = session.get(Score, (user_id, exercise_id))
        deliveries = outbox.deliveries(session, exercise_id).get(user_id, [])
    shown = [(attempt, read_work(attempt.work), outcome_of(attempt)) for attempt in attempts[:_ATTEMPTS_A_PAGE]]
    written = {question: text for _, work, _ in reversed(shown) for question, text in work.written.items() if text}
    return services.page(
        "server/instructor/work.html",
        csrf=csrf,
        entry=entry,
        user=user,
        score=score,
        deliveries=deliveries,
        attempts=shown,
        written=written,
        older=skip + _ATTEMPTS_A_PAGE if len(attempts) > _ATTEMPTS_A_PAGE else None,
        draft=services.drafts.get(user_id, exercise_id),
    )


@router.get("/students")
def roster(services: Shared, csrf: Instructor) -> Response:
    entries = services.catalog.entries()
    totals: dict[int, float] = defaultdict(float)
    with services.db.read() as session:
        for score in records.scores(session, Score.exercise_id.in_([entry.id for entry in entries])):
            totals[score.user_id] += score.counted or 0
        return services.page(
            "server/instructor/students.html",
            csrf=csrf,
            students=records.students(session),
            activity=defaultdict(Activity, records.activity(session, StoredAttempt.user_id)),
            totals=totals,
            possible=sum(entry.exercise.max_score for entry in entries if entry.exercise),
        )


@router.get("/students/{user_id}")
def student(user_id: UserId, services: Shared, csrf: Instructor) -> Response:
    return student_page(services, user_id, csrf)


@router.get("/grades.csv")
def export(services: Shared, _csrf: Instructor, exercise: str | None = None) -> Response:
    entries = [known_entry(services, exercise)] if exercise else services.catalog.entries()
    with services.db.read() as session:
        table = grades_csv(session, [entry.id for entry in entries])
    return Response(table, media_type="text/csv", headers={"Content-Disposition": 'attachment; filename="grades.csv"'})


def student_page(
    services: Services, user_id: int, csrf: str, *, signed_out: bool = False, password: str | None = None
) -> Response:
    with services.db.read() as session:
        return services.page(
            "server/instructor/student.html",
            csrf=csrf,
            user=records.student(session, user_id),
            entries=services.catalog.entries(),
            scores={row.exercise_id: row for row in records.scores(session, Score.user_id == user_id)},
            activity=defaultdict(
                Activity, records.activity(session, StoredAttempt.exercise_id, StoredAttempt.user_id == user_id)
            ),
            signed_out=signed_out,
            password=password,
        )


def known_entry(services: Services, exercise_id: str) -> CatalogEntry:
    if (entry := services.catalog.get(exercise_id)) is None:
        raise Refusal(404, "no_exercise")
    return entry


def work_address(exercise_id: str, user_id: int) -> str:
    return f"/instructor/exercises/{quote(exercise_id)}/students/{user_id}"


def _with_marks(result: Result, marks: dict[str, float], wording: Wording) -> Result:
    questions = tuple(
        with_mark(question, Mark(marks[question.id]), wording) if question.id in marks else question
        for question in result.questions
    )
    return replace(result, questions=questions, score=sum(question.score or 0 for question in questions))
