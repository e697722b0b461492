"""Who a student is, and the bearer tokens that prove it."""

import hashlib
import hmac
import secrets
import threading
import unicodedata
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from grader.server.refusal import Refusal
from grader.server.storage.database import Database
from grader.server.storage.tables import User
from grader.server.token_signer import TokenSigner

Scope = Literal["page", "notebook"]

_DAY = 86_400
_LIFETIMES: dict[Scope, int] = {"page": 7 * _DAY, "notebook": 200 * _DAY}
_BY_ID = select(User.id, User.student_id, User.name, User.generation).where(User.id == bindparam("id"))
_BY_NAME = select(User).where(User.realm == bindparam("realm"), User.student_id == bindparam("student_id"))

LINK, HOOK, PREVIEW = "link", "api", "preview"  # The realms that are not an LMS.


@dataclass(frozen=True)
class Account:
    id: int
    student_id: str
    name: str
    generation: int


class Accounts:
    def __init__(self, db: Database, signer: TokenSigner) -> None:
        self._db, self._signer = db, signer
        self._hashing = threading.Semaphore(2)  # Each hash takes 16 MB and a core.

    def enrol(self, realm: str, student_id: str, name: str = "", email: str = "", section: str = "") -> Account:
        """The student whom `realm` vouches for, made on first sight. Details that are given replace older ones."""
        with self._db.write() as session:
            user = _find(session, realm, student_id) or User(realm=realm, student_id=student_id, name=student_id)
            for detail, text in (("name", name), ("email", email), ("section", section)):
                if text := tidy(text):
                    setattr(user, detail, text)
            session.add(user)
        return _student(user)

    def join(self, name: str, password: str) -> Account:
        """A new student in a class without an LMS."""
        user = User(realm=LINK, student_id=login_name(name), name=tidy(name), password_hash=self._hash(password))
        with self._db.write() as session:
            if _find(session, LINK, user.student_id):
                raise Refusal(409, "name_taken")
            session.add(user)
        return _student(user)

    def sign_in(self, name: str, password: str) -> Account:
        with self._db.read() as session:
            user = _find(session, LINK, login_name(name))
        if user is None or user.password_hash is None:
            raise Refusal(403, "name_unknown")
        if not hmac.compare_digest(user.password_hash, self._hash(password, salt=user.password_hash.split("$")[1])):
            raise Refusal(403, "wrong_password")
        return _student(user)

    def reset(self, user_id: int) -> str | None:
        """Ends a student's tokens. One who joined by link also gets a new password, which is returned."""
        password = secrets.token_hex(5)
        password_hash = self._hash(password)
        with self._db.write() as session:
            user = session.get_one(User, user_id)
            user.generation += 1
            if user.realm != LINK:
                return None
            user.password_hash = password_hash
        return password

    def issue(self, student: Account, scope: Scope = "page") -> str:
        return self._signer.sign(scope, _LIFETIMES[scope], sub=str(student.id), gen=student.generation)

    def identify(self, token: str, *scopes: Scope) -> Account | None:
        if (claims := self._signer.read(token, *scopes)) is None:
            return None
        with self._db.engine.connect() as connection:
            row = connection.execute(_BY_ID, {"id": int(claims["sub"])}).first()
        return Account(*row) if row and row.generation == claims["gen"] else None

    def _hash(self, password: str, salt: str | None = None) -> str:
        salt = salt or secrets.token_hex(16)
        with self._hashing:
            digest = hashlib.scrypt(
                unicodedata.normalize("NFKC", password).encode(), salt=salt.encode(), n=2**14, r=8, p=1
            )
        return f"scrypt1${salt}${digest.hex()}"


def tidy(text: str) -> str:
    """One line, without the characters that cannot be seen and so could make two names look alike."""
    return " ".join("".join(filter(str.isprintable, " ".join(text.split()))).split())


def login_name(name: str) -> str:
    return tidy(unicodedata.normalize("NFKC", name)).casefold()


def _find(session: Session, realm: str, student_id: str) -> User | None:
    return session.scalar(_BY_NAME, {"realm": realm, "student_id": student_id})


def _student(user: User) -> Account:
    return Account(user.id, user.student_id, user.name, user.generation)
