"""How a request is turned down."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException


class Refusal(HTTPException):
    """`reason` names a macro of templates/messages/server.txt, or of another file there as "file.macro"."""

    def __init__(self, status: int, reason: str, *, headers: Mapping[str, str] | None = None, **facts: object) -> None:
        super().__init__(status, reason, headers)
        self.facts = facts
        self.macro = reason if "." in reason else f"server.{reason}"

    @property
    def label(self) -> str:
        return self.macro.partition(".")[2].replace("_", "-")
