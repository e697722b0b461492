"""What a student has typed and not yet submitted. It is kept here because school computers are shared."""

import time

import msgspec

from grader.server.storage.database import Database
from grader.server.storage.tables import StoredDraft


class Drafts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, user_id: int, exercise_id: str) -> tuple[dict[str, str], float | None]:
        """The answers by question id, and when they were saved."""
        with self._db.read() as session:
            draft = session.get(StoredDraft, (user_id, exercise_id))
        return (msgspec.json.decode(draft.answers), draft.saved_at) if draft else ({}, None)

    def save(self, user_id: int, exercise_id: str, answers: dict[str, str]) -> None:
        stored = msgspec.json.encode(answers)
        with self._db.write() as session:
            session.merge(StoredDraft(user_id=user_id, exercise_id=exercise_id, answers=stored, saved_at=time.time()))
