"""The tables. Times are seconds since the epoch.

Students' text is JSON in bytes, since PostgreSQL's text holds no NUL. The schema's revision is that JSON's version too.
"""

from sqlalchemy import JSON, Double, ForeignKey, Index, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    # Named constraints can be altered by later migrations, on SQLite too.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map = {float: Double}  # noqa: RUF012


class User(Base):
    __tablename__ = "users"
    __table_args__ = (UniqueConstraint("realm", "student_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    realm: Mapped[str]  # Who vouches for them: "link", "api", "preview", or "lti:" and a registration.
    student_id: Mapped[str]  # What the realm calls them. It also picks their personal data.
    name: Mapped[str]
    email: Mapped[str] = mapped_column(default="")
    section: Mapped[str] = mapped_column(default="")
    password_hash: Mapped[str | None]
    generation: Mapped[int] = mapped_column(default=0)  # Raising it ends every token issued so far.


class StoredAttempt(Base):
    __tablename__ = "attempts"
    __table_args__ = (Index(None, "user_id", "exercise_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))  # None when the hook names no student.
    exercise_id: Mapped[str] = mapped_column(index=True)
    submitted_at: Mapped[float]
    retry_key: Mapped[str | None] = mapped_column(unique=True)
    # Each regrade starts a new round, so that a grading from before it cannot settle the attempt.
    round: Mapped[int] = mapped_column(default=0)
    waiting: Mapped[bool] = mapped_column(default=True, index=True)
    version: Mapped[str | None]  # Of the exercise that graded it.
    faulted: Mapped[bool] = mapped_column(default=False)  # Grading failed through no fault of the student's.
    status: Mapped[str | None]
    score: Mapped[float | None]
    max_score: Mapped[float | None]
    written_questions: Mapped[int] = mapped_column(default=0)
    # What the student was told, which leaves out hidden checks.
    public_status: Mapped[str | None]
    public_score: Mapped[float | None]
    work: Mapped[bytes]
    result: Mapped[bytes | None]
    public_result: Mapped[bytes | None]  # None when it is the same as `result`.


class Score(Base):
    """What counts for one student on one exercise."""

    __tablename__ = "scores"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    exercise_id: Mapped[str] = mapped_column(primary_key=True, index=True)
    attempt_id: Mapped[int | None] = mapped_column(ForeignKey("attempts.id"))  # The best, and of those the first.
    marks: Mapped[dict[str, float]] = mapped_column(JSON, default=dict)  # For written answers, by question id.
    rewritten: Mapped[bool] = mapped_column(default=False)  # A written answer has changed since it was marked.
    override: Mapped[float | None]
    counted: Mapped[float | None]
    max_score: Mapped[float]
    awaits_marks: Mapped[bool] = mapped_column(default=False)
    submitted_at: Mapped[float | None]  # That attempt's time.


class StoredDraft(Base):
    __tablename__ = "drafts"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    exercise_id: Mapped[str] = mapped_column(primary_key=True)
    answers: Mapped[bytes]
    saved_at: Mapped[float]
