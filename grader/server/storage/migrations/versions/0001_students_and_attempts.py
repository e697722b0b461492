"""Students, their attempts, scores and drafts."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("id", sa.Integer),
        sa.Column("realm", sa.String, nullable=False),
        sa.Column("student_id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("email", sa.String, nullable=False),
        sa.Column("section", sa.String, nullable=False),
        sa.Column("password_hash", sa.String),
        sa.Column("generation", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_users"),
        sa.UniqueConstraint("realm", "student_id", name="uq_users_realm"),
    )
    op.create_table(
        "attempts",
        sa.Column("id", sa.Integer),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id", name="fk_attempts_user_id")),
        sa.Column("exercise_id", sa.String, nullable=False),
        sa.Column("submitted_at", sa.Double, nullable=False),
        sa.Column("retry_key", sa.String),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("waiting", sa.Boolean, nullable=False),
        sa.Column("version", sa.String),
        sa.Column("faulted", sa.Boolean, nullable=False),
        sa.Column("status", sa.String),
        sa.Column("score", sa.Double),
        sa.Column("max_score", sa.Double),
        sa.Column("written_questions", sa.Integer, nullable=False),
        sa.Column("public_status", sa.String),
        sa.Column("public_score", sa.Double),
        sa.Column("work", sa.LargeBinary, nullable=False),
        sa.Column("result", sa.LargeBinary),
        sa.Column("public_result", sa.LargeBinary),
        sa.PrimaryKeyConstraint("id", name="pk_attempts"),
        sa.UniqueConstraint("retry_key", name="uq_attempts_retry_key"),
        sa.Index("ix_attempts_user_id", "user_id", "exercise_id"),
        sa.Index("ix_attempts_exercise_id", "exercise_id"),
        sa.Index("ix_attempts_waiting", "waiting"),
    )
    op.create_table(
        "scores",
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id", name="fk_scores_user_id")),
        sa.Column("exercise_id", sa.String),
        sa.Column("attempt_id", sa.Integer, sa.ForeignKey("attempts.id", name="fk_scores_attempt_id")),
        sa.Column("marks", sa.JSON, nullable=False),
        sa.Column("rewritten", sa.Boolean, nullable=False),
        sa.Column("override", sa.Double),
        sa.Column("counted", sa.Double),
        sa.Column("max_score", sa.Double, nullable=False),
        sa.Column("awaits_marks", sa.Boolean, nullable=False),
        sa.Column("submitted_at", sa.Double),
        sa.PrimaryKeyConstraint("user_id", "exercise_id", name="pk_scores"),
        sa.Index("ix_scores_exercise_id", "exercise_id"),
    )
    op.create_table(
        "drafts",
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id", name="fk_drafts_user_id")),
        sa.Column("exercise_id", sa.String),
        sa.Column("answers", sa.LargeBinary, nullable=False),
        sa.Column("saved_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "exercise_id", name="pk_drafts"),
    )
