"""What `self_check` is in a released notebook."""

import getpass
import hashlib
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from grader.compare.problem import Problem, problem
from grader.errors import GraderError
from grader.evidence.requests import Source
from grader.report.feedback import render_feedback
from grader.report.wording import Wording
from grader.result import Result
from grader.sandbox import Sandbox
from grader.selfcheck.history import History
from grader.selfcheck.key import Key, UnusableKey, read_key
from grader.selfcheck.offline import Offline, SelfCheckResult
from grader.selfcheck.remote import Server, ServerFault


@dataclass(frozen=True, repr=False)
class Feedback:
    """Jupyter shows it as HTML, and anything else as text."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


class SelfCheck:
    """`self_check("q1")` checks one question, and `self_check()` all of them. Neither raises."""

    def __init__(self, key_file: str) -> None:
        self._path = Path(key_file).resolve()
        self._wording = Wording()
        self._server: Server | None = None
        self._shell: Any = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
        if self._shell and self._path.is_file():
            self._start_watching()

    def __call__(self, question: str | None = None) -> Feedback:
        if self._shell is None:
            return self._said(problem("selfcheck.no_notebook"))
        if fault := self._start_watching():
            return self._said(fault)
        ids = [each.id for each in self._key.questions]
        if question not in (None, *ids) or not ids:
            return self._said(problem("selfcheck.no_such_question", questions=ids))
        cells = self._history.cells_for(question)
        asked = [question] if question else ids
        if not any(cell.question in asked for cell in cells):
            return self._said(problem("selfcheck.not_run"))
        notes = []
        if self._server:
            try:
                return self._ask_server(self._server, self._history.cells_for(None), asked)
            except ServerFault as error:
                notes.append(problem("selfcheck.server_fault", detail=str(error)[:300]))
        if fault := self._data_fault():
            return self._said(*notes, fault)
        try:
            found = self._offline.check(cells)
        except Exception as error:
            cause = str(error) if isinstance(error, GraderError) else type(error).__name__
            return self._said(*notes, problem("selfcheck.fault", cause=cause))
        findings = [found.get(id) or SelfCheckResult(id, "unknown", (problem("selfcheck.not_run"),)) for id in asked]
        return self._feedback(findings, [*notes, problem("selfcheck.not_a_grade")])

    def connect(self, url: str | None = None, token: str | None = None) -> Feedback:
        """From now on, checks are handed in to this server. What is left out is asked for, and so is not saved."""
        url = (url or input(self._wording.say("selfcheck.ask_url") + " ")).strip()
        if not re.fullmatch(r"https?://[^\s/]\S*", url):
            return self._said(problem("selfcheck.bad_url"))
        token = (token or getpass.getpass(self._wording.say("selfcheck.ask_token") + " ")).strip()
        if not re.fullmatch(r"[!-~]+", token):
            return self._said(problem("selfcheck.bad_token"))
        self._server = Server(url, token)
        return self._said(problem("selfcheck.connected", url=url))

    def __repr__(self) -> str:
        return self._wording.say("selfcheck.usage")

    @cached_property
    def _key(self) -> Key:
        return read_key(self._path)

    @cached_property
    def _history(self) -> History:
        """Kept in the shell, so that it outlasts this object when its cell is run again."""
        name = f"statgrader:{self._key.exercise}"
        if name not in self._shell.meta:
            self._shell.meta[name] = History([question.id for question in self._key.questions])
            self._shell.meta[name].watch(self._shell)
        history: History = self._shell.meta[name]
        return history

    @cached_property
    def _offline(self) -> Offline:
        return Offline(self._key, self._path.parent, Sandbox(allow_unconfined=True))

    def _start_watching(self) -> Problem | None:
        try:
            _ = self._history
        except UnusableKey as error:
            return problem(f"selfcheck.{error}", name=self._path.name)
        return None

    def _data_fault(self) -> Problem | None:
        for file in (*self._key.datasets.values(), *self._key.files):
            try:
                if hashlib.sha256((self._path.parent / file.name).read_bytes()).hexdigest() != file.sha256:
                    return problem("selfcheck.changed_file", name=file.name)
            except OSError:
                return problem("selfcheck.missing_file", name=file.name)
        return None

    def _ask_server(self, server: Server, cells: tuple[Source, ...], asked: list[str]) -> Feedback:
        """All of the work is sent, since each check is an attempt at the whole exercise."""
        sent = [{"source": cell.text, "question": cell.question} for cell in cells]
        answered = {cell.question for cell in cells}
        # A question without a cell would be looked for in the other questions' code.
        sent += [{"source": "", "question": each.id} for each in self._key.questions if each.id not in answered]
        if (reply := server.submit(self._key.exercise, sent)) is None:
            return self._said(problem("selfcheck.queued"))
        try:
            result = msgspec.convert(reply, Result)
        except msgspec.ValidationError:
            raise ServerFault("") from None
        if len(asked) == 1 and (own := tuple(each for each in result.questions if each.id in asked)):
            result = msgspec.structs.replace(
                result, questions=own, status=own[0].status, score=own[0].score, max_score=own[0].max_score
            )
        result = msgspec.structs.replace(result, notes=(*result.notes, self._wording.say("selfcheck.handed_in")))
        html = self._wording.render("release/feedback.html", result=result, findings=(), notes=())
        return Feedback(render_feedback(self._wording, result, "text").strip(), html)

    def _said(self, *notes: Problem) -> Feedback:
        return self._feedback([], list(notes))

    def _feedback(self, findings: list[SelfCheckResult], notes: list[Problem]) -> Feedback:
        context = {
            "findings": [(each, self._wording.sentences(each.problems)) for each in findings],
            "notes": [self._wording.sentences([note]) for note in notes],
            "result": None,
        }
        text, html = (self._wording.render(f"release/feedback.{kind}", **context) for kind in ("txt", "html"))
        return Feedback(text.strip(), html)
