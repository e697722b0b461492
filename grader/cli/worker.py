"""`grader worker`."""

from typing import Annotated

import typer

from grader.cli.common import ExerciseFolder, Jobs, NoSandbox
from grader.errors import GraderError


def worker(
    folder: ExerciseFolder,
    broker: Annotated[str, typer.Option(envvar="GRADER_BROKER", help="The Redis URL that the server was given.")],
    jobs: Jobs = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade for a server that was started with --broker."""
    try:
        from grader.server.cluster import ClusterWorker
    except ModuleNotFoundError as error:
        raise GraderError(f"A worker needs the cluster extra: pip install 'statgrader[cluster]' ({error})") from error
    from grader.sandbox import Sandbox
    from grader.sandbox.cores import usable_cores
    from grader.server.catalog import Catalog
    from grader.server.fair_queue import THREADS_PER_JOB
    from grader.server.startup import check_confinement, start_logging

    start_logging()
    with Sandbox(allow_unconfined=no_sandbox) as sandbox:
        hand = ClusterWorker(broker, Catalog(folder.resolve(), sandbox))
        check_confinement(sandbox)
        print(f"Grading the exercises in {folder}", flush=True)
        hand.serve(THREADS_PER_JOB * (jobs or usable_cores()))
