"""The pages that a student works in.

A page starts as an empty shell, and fetches its content with the student's token: inside an LMS's frame there may be
no cookie to say who is asking. Of an exercise, only its prose, setup and starters are ever given to a template.
"""

import secrets
from dataclasses import dataclass

from fastapi import APIRouter, Response
from markupsafe import Markup

from grader.report.prompt import render_prompt
from grader.server.accounts import Account
from grader.server.guards import content_policy
from grader.server.ledger import Standing
from grader.server.services import Services
from grader.server.web import Shared, SignedIn, usable_exercise

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class ShownQuestion:
    id: str
    prompt: Markup
    starter: str
    points: float
    manual: bool


@dataclass(frozen=True)
class Step:
    """One exercise of the course, and how the student has done on it."""

    id: str
    title: str
    max_score: float
    standing: Standing


def enter(services: Services, student: Account, path: str) -> Response:
    """Signs the browser in and takes it to `path`, with the token in no address that its history would keep."""
    return services.page("server/student_enter.html", token=services.accounts.issue(student), path=path)


@router.get("/")
def course_shell(services: Shared) -> Response:
    return shell("", services)


@router.get("/exercises/{exercise_id}")
def shell(exercise_id: str, services: Shared) -> Response:
    nonce = secrets.token_urlsafe(16)  # For the one style sheet that CodeMirror makes.
    response = services.page("server/student.html", exercise_id=exercise_id, nonce=nonce)
    policy = content_policy(style_src=f"'self' 'nonce-{nonce}'", form_action="'none'")
    response.headers["content-security-policy"] = policy
    return response


@router.get("/api/student/page")
def course(services: Shared, student: SignedIn) -> Response:
    return services.page("server/student_course.html", student=student, steps=_steps(services, student))


@router.get("/api/student/exercises/{exercise_id}/page")
def exercise(exercise_id: str, services: Shared, student: SignedIn) -> Response:
    exercise = usable_exercise(services, exercise_id)
    folder = exercise.path.parent
    questions = [
        ShownQuestion(each.id, render_prompt(each.introduction, folder), each.starter, each.points, each.manual)
        for each in exercise.questions
    ]
    return services.page(
        "server/student_exercise.html",
        student=student,
        title=exercise.title,
        tables=list(exercise.datasets),
        setup="\n\n".join(code.source.strip("\n") for code in exercise.setup),
        questions=questions,
        closing=render_prompt(exercise.ending, folder),
    )


@router.get("/api/student/exercises/{exercise_id}/progress")
def progress(exercise_id: str, services: Shared, student: SignedIn, alone: bool = False) -> Response:
    """`alone` leaves out the links to other exercises, which must be opened from the LMS for it to get their scores."""
    steps = _steps(services, student)
    return services.page("server/student_progress.html", student=student, steps=steps, current=exercise_id, alone=alone)


def _steps(services: Services, student: Account) -> list[Step]:
    standings = services.ledger.progress(student.id)
    return [
        Step(entry.id, entry.title, entry.exercise.max_score, standings.get(entry.id, Standing()))
        for entry in services.catalog.entries()
        if entry.exercise
    ]
