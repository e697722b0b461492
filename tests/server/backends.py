"""Throwaway Redis and PostgreSQL servers on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis

from tests.server.harness import Process, free_port


class Redis(Process):
    """It saves nothing, so killing it loses every message."""

    def __init__(self):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        super().__init__("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")

    def ready(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return client.ping()
        return False


class _Postgres(Process):
    def __init__(self, programs, data, **options):
        port = free_port()
        self.url = f"postgresql://grader@127.0.0.1:{port}/postgres"
        super().__init__(programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", **options)

    def ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False

    def stop(self):
        self.process.send_signal(signal.SIGINT)  # SIGTERM would wait for every client to leave.
        self.process.wait(30)


@contextmanager
def postgres():
    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
    with tempfile.TemporaryDirectory() as data:
        options = {"cwd": data}
        if os.geteuid() == 0:  # PostgreSQL does not run as root.
            shutil.chown(data, "nobody")
            options["user"] = "nobody"
        initdb = [programs / "initdb", "-D", data, "-U", "grader", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        with _Postgres(programs, data, **options) as server:
            yield server
