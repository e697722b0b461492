"""LMS registrations, invitations, used nonces and the outbox of scores."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "lti_registrations",
        sa.Column("id", sa.Integer),
        sa.Column("issuer", sa.String, nullable=False),
        sa.Column("client_id", sa.String, nullable=False),
        sa.Column("authorization_url", sa.String, nullable=False),
        sa.Column("token_url", sa.String, nullable=False),
        sa.Column("keys_url", sa.String, nullable=False),
        sa.Column("audience", sa.String, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("enabled", sa.Boolean, nullable=False),
        sa.Column("deployments", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_lti_registrations"),
        sa.UniqueConstraint("issuer", "client_id", name="uq_lti_registrations_issuer"),
    )
    op.create_table(
        "lti_invitations",
        sa.Column("digest", sa.String),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_lti_invitations"),
    )
    op.create_table(
        "lti_nonces",
        sa.Column("nonce", sa.String),
        sa.Column("expires", sa.Double, nullable=False, index=True),
        sa.PrimaryKeyConstraint("nonce", name="pk_lti_nonces"),
    )
    registration = sa.ForeignKey("lti_registrations.id", name="fk_lti_deliveries_registration_id")
    op.create_table(
        "lti_deliveries",
        sa.Column("id", sa.Integer),
        sa.Column("registration_id", sa.Integer, registration, nullable=False),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id", name="fk_lti_deliveries_user_id"), nullable=False),
        sa.Column("line_item", sa.String, nullable=False),
        sa.Column("exercise_id", sa.String, nullable=False, index=True),
        sa.Column("readable", sa.Boolean, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("detail", sa.String, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("due", sa.Double, index=True),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("conflicts", sa.Integer, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("busy_until", sa.Double, nullable=False),
        sa.Column("score", sa.Double),
        sa.Column("max_score", sa.Double),
        sa.Column("timestamp", sa.Double),
        sa.Column("arrived", sa.Boolean, nullable=False),
        sa.Column("known_share", sa.Double),
        sa.Column("known_submission", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_lti_deliveries"),
        sa.UniqueConstraint("user_id", "line_item", name="uq_lti_deliveries_user_id"),
    )
