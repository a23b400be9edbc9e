"""A service of real processes on loopback, for the benchmarks and the tests."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import requests

from attnsim._toolchain import install_bundle, make_once, user_cache_dir

POSTGRESQL = "postgresql==18.6"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=300):
    """Wait for a true value, and give it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.05)
    return value


class Cluster:
    """A server with no workers of its own, and workers that share only its database."""

    def __init__(self, folder, database=None, *, limits=(), worker_command=None):
        self.folder = Path(folder)
        self.database = database or f"sqlite:///{self.folder}/attnsim.sqlite"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._environment = {"ATTNSIM_DATABASE": self.database, "ATTNSIM_LIMITS": " ".join(limits)}
        self._worker_command = worker_command or ["-m", "attnsim", "worker"]
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.send_signal(signal.SIGCONT)
            process.terminate()
        for process in self._processes:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def start_server(self, *arguments):
        serve = ["-m", "attnsim", "serve", "--port", str(self.port), "--workers", "0"]
        server = self._start([*serve, *arguments])
        eventually(lambda: server.poll() is not None or self.health())
        if server.poll() is not None:
            raise RuntimeError(self.log())
        return server

    def start_worker(self):
        return self._start(self._worker_command)

    def health(self):
        try:
            return requests.get(f"{self.url}/healthz", timeout=30).json()
        except requests.ConnectionError:
            return None

    def log(self):
        return (self.folder / "cluster.log").read_text()

    def _start(self, arguments):
        scratch = tempfile.mkdtemp(dir=self.folder, prefix="tmp-")
        with (self.folder / "cluster.log").open("a") as log:
            process = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=scratch,
                env=os.environ | self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process


class PostgreSQL:
    """A server from conda-forge, installed on first use. It refuses root, so root is `nobody`."""

    def __init__(self, folder):
        self._folder = folder
        self._port = free_port()
        self._user = {}
        home = user_cache_dir()
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            home = Path("/var/cache/attnsim")
        prefix = home / "test-tools" / POSTGRESQL.replace("==", "-")
        make_once(prefix, lambda: install_bundle([POSTGRESQL], prefix))
        self._programs = prefix / "bin"
        self._run("initdb", "--no-sync", "--auth=trust", "--username=attnsim", "--encoding=UTF8")

    def start(self):
        settings = f"-p {self._port} -h 127.0.0.1 -k '' -c max_connections=200"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", settings)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        server = f"postgresql://attnsim@127.0.0.1:{self._port}"
        name = f"attnsim_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(
            command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **self._user
        )


@contextmanager
def running_postgresql():
    folder = Path(tempfile.mkdtemp(prefix="attnsim-postgresql-"))
    try:
        server = PostgreSQL(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()
    finally:
        shutil.rmtree(folder)


@contextmanager
def database_of(kind):
    """The URL of an empty database, or None for the SQLite file that `Cluster` makes."""
    if kind == "sqlite":
        yield None
    else:
        with running_postgresql() as server:
            yield server.new_database()
