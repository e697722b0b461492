"""The counted scores as a spreadsheet: a row for each student, and a column for each exercise."""

import csv
import io
from collections.abc import Sequence

from sqlalchemy.orm import Session

from grader.report.grades import csv_bytes, score_cell
from grader.server.instructor import records
from grader.server.storage.tables import Score
from grader.sheets.safety import as_text


def grades_csv(session: Session, exercise_ids: Sequence[str]) -> bytes:
    """A cell is empty, never 0, where there is no score, or a written answer is still to be marked."""
    scores = records.scores(
        session, Score.exercise_id.in_(exercise_ids), Score.counted.is_not(None), ~Score.awaits_marks
    )
    counted = {(score.user_id, score.exercise_id): score.counted for score in scores}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["student", "name", "email", "section", *map(as_text, exercise_ids), "all points"])
    for user in records.students(session):
        points = [counted.get((user.id, exercise_id)) for exercise_id in exercise_ids]
        earned = [value for value in points if value is not None]
        details = map(as_text, (user.student_id, user.name, user.email, user.section))
        writer.writerow([*details, *map(score_cell, [*points, sum(earned) if earned else None])])
    return csv_bytes(text.getvalue())
