"""`grader serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.common import ExerciseFolder, Jobs, NoSandbox
from grader.errors import GraderError


def serve(
    folder: ExerciseFolder,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    url: Annotated[str | None, typer.Option(envvar="GRADER_URL", help="The address that students use.")] = None,
    state: Annotated[
        Path | None, typer.Option(envvar="GRADER_STATE", help="The folder for grades and secrets.")
    ] = None,
    database: Annotated[
        str | None, typer.Option(envvar="GRADER_DATABASE", help="A PostgreSQL URL, in place of SQLite.")
    ] = None,
    broker: Annotated[
        str | None, typer.Option(envvar="GRADER_BROKER", help="A Redis URL: `grader worker` then does the grading.")
    ] = None,
    jobs: Jobs = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Serve exercises to a class, its instructor and an LMS."""
    try:
        from grader.server.launch import launch
    except ModuleNotFoundError as error:
        raise GraderError(f"Serving needs the server extra: pip install 'statgrader[server]' ({error})") from error
    from grader.server.settings import ServerSettings, default_state

    settings = ServerSettings(
        folder=folder.resolve(),
        state=(state or default_state(folder)).resolve(),
        database_url=database,
        broker_url=broker,
        public_url=url and url.rstrip("/"),
        api_token=os.environ.get("GRADER_API_TOKEN", "").strip(),
        instructor_password=os.environ.get("GRADER_INSTRUCTOR_PASSWORD"),
        jobs=jobs,
    )
    launch(settings, host, port, allow_unconfined=no_sandbox)
