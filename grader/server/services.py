"""The parts that every route shares."""

import hmac
import secrets

from fastapi import Request
from fastapi.responses import HTMLResponse
from sqlalchemy import URL

from grader.errors import GraderError
from grader.report.wording import Wording
from grader.sandbox import Sandbox
from grader.sandbox.cores import usable_cores
from grader.server.accounts import Accounts
from grader.server.catalog import Catalog
from grader.server.dispatcher import Dispatcher
from grader.server.drafts import Drafts
from grader.server.fair_queue import FairQueue
from grader.server.jobs import Engine, LocalEngine
from grader.server.ledger import Ledger
from grader.server.refusal import Refusal
from grader.server.settings import ServerSettings
from grader.server.storage.database import Database
from grader.server.throttle import Throttle
from grader.server.token_signer import TokenSigner

_CLUSTER_JOBS = 8


class Services:
    def __init__(self, settings: ServerSettings, sandbox: Sandbox) -> None:
        self.settings = settings
        self.catalog = Catalog(settings.folder, sandbox)
        self.wording = Wording(settings.folder)

        settings.make_state_folder()
        self.api_token = settings.api_token or settings.secret("api-token")
        self.instructor_password = settings.instructor_password or settings.secret(
            "instructor-password", lambda: secrets.token_urlsafe(12)
        )
        signing_key = settings.secret("signing-key").encode()
        self.signer = TokenSigner(signing_key)
        # It depends on the password, so that changing the password ends every session.
        self.instructor_signer = TokenSigner(hmac.digest(signing_key, self.instructor_password.encode(), "sha256"))

        self.db = Database(settings.database_url or _own_database(settings))
        self.db.migrate()
        self.accounts = Accounts(self.db, self.signer)
        self.ledger = Ledger(self.db)
        self.drafts = Drafts(self.db)

        jobs = settings.jobs or (_CLUSTER_JOBS if settings.broker_url else usable_cores())
        self.dispatcher = Dispatcher(self.ledger, self.catalog, self._engine(), FairQueue(jobs))

        self.requests = Throttle(*settings.limits.request_rate)
        self.gradings = Throttle(*settings.limits.grading_rate)
        self.passwords = Throttle(*settings.limits.password_rate)
        self.joinings = Throttle(*settings.limits.joining_rate)

    def page(self, template: str, status: int = 200, **context: object) -> HTMLResponse:
        return HTMLResponse(self.wording.render(template, **context), status)

    def explain(self, refusal: Refusal) -> str:
        return self.wording.say(refusal.macro, **refusal.facts)

    def base_url(self, request: Request) -> str:
        """The address at which others reach this server, without a closing slash."""
        return self.settings.public_url or str(request.base_url).rstrip("/")

    @property
    def join_code(self) -> str:
        return self.settings.secret("join-code", lambda: secrets.token_hex(8))

    def replace_join_code(self) -> None:
        (self.settings.state / "join-code").unlink(missing_ok=True)

    def _engine(self) -> Engine:
        if self.settings.broker_url is None:
            return LocalEngine(self.catalog)
        try:
            from grader.server.cluster import ClusterEngine
        except ModuleNotFoundError as error:
            raise GraderError("--broker needs the cluster extra: pip install 'statgrader[cluster]'") from error
        return ClusterEngine(self.settings.broker_url, self.catalog)


def _own_database(settings: ServerSettings) -> URL:
    path = settings.state / "grader.db"
    path.touch(mode=0o600)  # A state folder that the instructor made may be open to others.
    return URL.create("sqlite", database=str(path))
