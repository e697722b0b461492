"""What we keep about each LMS. Times are seconds since the epoch."""

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from grader.lms.lti.platform import Platform
from grader.server.storage.tables import Base

WHOLE_COURSE = ""  # In place of an exercise's id, for a link that names none.


class Registration(Base):
    __tablename__ = "lti_registrations"
    __table_args__ = (UniqueConstraint("issuer", "client_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    issuer: Mapped[str]
    client_id: Mapped[str]
    authorization_url: Mapped[str]
    token_url: Mapped[str]
    keys_url: Mapped[str]
    audience: Mapped[str]
    private: Mapped[bool]
    enabled: Mapped[bool] = mapped_column(default=True)
    # Whether each deployment is allowed. One that is not has tried to launch, and waits for the instructor.
    deployments: Mapped[dict[str, bool]] = mapped_column(JSON)

    @property
    def platform(self) -> Platform:
        urls = self.authorization_url, self.token_url, self.keys_url
        return Platform(self.issuer, self.client_id, *urls, self.audience, self.private)


class Invitation(Base):
    __tablename__ = "lti_invitations"

    digest: Mapped[str] = mapped_column(primary_key=True)
    private: Mapped[bool]
    expires: Mapped[float]


class UsedNonce(Base):
    __tablename__ = "lti_nonces"

    nonce: Mapped[str] = mapped_column(primary_key=True)
    expires: Mapped[float] = mapped_column(index=True)


class Delivery(Base):
    """One student's cell in one column of an LMS's gradebook, and how far it has got."""

    __tablename__ = "lti_deliveries"
    __table_args__ = (UniqueConstraint("user_id", "line_item"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    registration_id: Mapped[int] = mapped_column(ForeignKey("lti_registrations.id"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    line_item: Mapped[str]
    exercise_id: Mapped[str] = mapped_column(index=True)
    readable: Mapped[bool]

    state: Mapped[str]  # "idle" (no score yet), "waiting", "retrying", "sent" or "refused".
    detail: Mapped[str] = mapped_column(default="")
    time: Mapped[float]  # Of the last change of state.
    due: Mapped[float | None] = mapped_column(index=True)  # None when there is nothing to do.
    failures: Mapped[int] = mapped_column(default=0)
    conflicts: Mapped[int] = mapped_column(default=0)
    revision: Mapped[int] = mapped_column(default=0)  # Counts changes, so that one made during a request is not lost.
    turn: Mapped[int] = mapped_column(default=0)  # Counts tries, so that only the latest can report.
    busy_until: Mapped[float] = mapped_column(default=0)  # A sender's lease, or the pause after its request.

    # The last score that was tried.
    score: Mapped[float | None]
    max_score: Mapped[float | None]
    timestamp: Mapped[float | None]
    arrived: Mapped[bool] = mapped_column(default=False)
    # The last that arrived: its share of the maximum, and when its work was handed in.
    known_share: Mapped[float | None]
    known_submission: Mapped[float] = mapped_column(default=0)
