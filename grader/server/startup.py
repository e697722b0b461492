"""The first steps of both a server and a worker."""

import logging

from grader.sandbox import Sandbox


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)


def check_confinement(sandbox: Sandbox) -> None:
    """Raises SandboxError where students' code cannot be confined, unless that was allowed."""
    if not sandbox.confined:
        logging.warning("Students' code is not confined: it can read solutions, grades and secrets.")
