"""Real `grader` processes on loopback, for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import httpx

API_TOKEN = "token-for-tests"
PASSWORD = "password-for-tests"
GRADER = [sys.executable, "-c", "from grader.cli import main; main()"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class Process:
    """A command that can be killed and started again. Subclasses say when it is `ready`."""

    def __init__(self, *command, env=None, **options):
        self.command = [str(part) for part in command]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GRADER_")}
        self.options = {"env": inherited | (env or {}), **options}
        self.log = tempfile.TemporaryFile("a+")  # noqa: SIM115 - it outlives each run of the command.
        self.process = None

    def ready(self):
        return True

    def spawn(self):
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.DEVNULL, stdout=self.log, stderr=subprocess.STDOUT, **self.options
        )

    def start(self):
        self.spawn()
        try:
            wait_until(lambda: self.process.poll() is not None or self.ready())
            assert self.process.poll() is None, self.output()
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(15)
        self.kill()

    def output(self):
        return os.pread(self.log.fileno(), 2**20, 0).decode(errors="replace")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Server(Process):
    def __init__(self, folder, state, *arguments, env=None):
        self.port, self.state = free_port(), state
        self.url = f"http://127.0.0.1:{self.port}"
        secrets = {"GRADER_API_TOKEN": API_TOKEN, "GRADER_INSTRUCTOR_PASSWORD": PASSWORD}
        place = ["--state", state] if state else []
        super().__init__(*GRADER, "serve", folder, "--port", self.port, *place, *arguments, env=secrets | (env or {}))

    def ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success
        return False


class Worker(Process):
    def __init__(self, folder, broker, *arguments):
        super().__init__(*GRADER, "worker", folder, "--broker", broker, *arguments)
