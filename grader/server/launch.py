"""Starts the server, or says why it cannot start."""

import gc
import re
import socket
import sys

import uvicorn

from grader.errors import GraderError
from grader.sandbox import Sandbox
from grader.server.app import create_app
from grader.server.services import Services
from grader.server.settings import ServerSettings
from grader.server.startup import check_confinement, start_logging


def launch(settings: ServerSettings, host: str, port: int, allow_unconfined: bool) -> None:
    if settings.public_url and not re.fullmatch(r"https?://[^/?#\s]+", settings.public_url):
        raise GraderError("--url should look like https://grader.example.edu, with no path after the host's name.")
    start_logging()
    with _listen(host, port) as listener, Sandbox(allow_unconfined=allow_unconfined) as sandbox:
        app = create_app(settings, sandbox)  # The sandbox warms up meanwhile.
        # With a broker, students' code runs on the workers, and each of those checks its own confinement.
        if settings.broker_url is None:
            check_confinement(sandbox)
        _announce(app.state.services, settings.public_url or _address(listener))
        gc.freeze()  # The libraries' objects live for ever, and each full collection would stall every request.
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
            timeout_keep_alive=130,  # Longer than a proxy's, which would otherwise reuse a connection as it closes.
        )
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise GraderError(f"Cannot listen on {host}, port {port}: {error.strerror}. See --host and --port.") from error


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _announce(services: Services, url: str) -> None:
    settings, count = services.settings, len(services.catalog.entries())
    if settings.instructor_password:
        password = "as in GRADER_INSTRUCTOR_PASSWORD"
    elif sys.stdout.isatty():
        password = services.instructor_password
    else:  # Logs are read by more people than the instructor.
        password = f"in {settings.state / 'instructor-password'}"
    token = "as in GRADER_API_TOKEN" if settings.api_token else f"in {settings.state / 'api-token'}"
    print(
        f"Serving {count} exercise{'' if count == 1 else 's'} from {settings.folder}",
        f"  Students join at  {url}/join/{services.join_code}",
        f"  Instructor        {url}/instructor",
        f"  Password          {password}",
        f"  API token         {token}",
        f"  {'Secrets' if settings.database_url else 'Grades'} are kept in {settings.state}",
        sep="\n",
        flush=True,
    )
    if not count:
        print("Add exercises there at any time, with `grader new` or `grader course`.", flush=True)
