"""What one server is told, and the secrets that it makes for itself."""

import hashlib
import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from grader.errors import GraderError
from grader.evidence.limits import MAX_CELLS, MAX_SOURCE_CHARACTERS


@dataclass(frozen=True)
class Limits:
    """docs/server.md explains each. A rate is (a burst, then so many a second)."""

    request_bytes: int = 20 * 2**20  # A notebook with its pictures.
    small_request_bytes: int = 2**20  # Anything that cannot carry a notebook.
    work_characters: int = MAX_SOURCE_CHARACTERS
    cells: int = MAX_CELLS
    waiting_per_student: int = 5
    grading_rate: tuple[float, float] = (30, 1)
    request_rate: tuple[float, float] = (200, 10)
    password_rate: tuple[float, float] = (10, 1 / 30)
    joining_rate: tuple[float, float] = (1_000, 1)
    reply_seconds: float = 20  # Then a student's page is told to ask again, before a proxy gives up.
    run_seconds: float = 120
    hook_seconds: float = 600


@dataclass(frozen=True)
class ServerSettings:
    folder: Path
    state: Path
    database_url: str | None = None
    broker_url: str | None = None
    public_url: str | None = None  # Without a closing slash.
    api_token: str | None = None
    instructor_password: str | None = None
    jobs: int | None = None
    limits: Limits = field(default_factory=Limits)

    def secret(self, name: str, make: Callable[[], str] = secrets.token_urlsafe) -> str:
        """The secret that is kept under `name` in the state folder. It is made on first use."""
        path = self.state / name
        if not path.exists():
            # Linking a finished file means that a crash, or a second server, never leaves half a secret.
            with tempfile.NamedTemporaryFile("w", dir=self.state) as draft, suppress(FileExistsError):
                draft.write(make())
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, path)
        if not (secret := path.read_text().strip()):
            raise GraderError(f"{path} is empty. Delete it, and a new secret will be made.")
        return secret

    def make_state_folder(self) -> None:
        try:
            self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise GraderError(
                f"Cannot keep grades in {self.state}: {error.strerror}. Name another folder with --state."
            ) from error


def default_state(folder: Path) -> Path:
    """A place away from the exercises, which may be read-only, shared or under version control."""
    folder = folder.resolve()
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return home / "statgrader" / f"{folder.name}-{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
