"""PostgreSQL and MariaDB on loopback, each in a temporary folder until the tests end."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import psycopg
import pymysql

_PATH = os.pathsep.join(
    [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), "/usr/sbin", os.environ["PATH"]]
)
_USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # neither runs as root
PROGRAMS = {
    "postgres": shutil.which("postgres", path=_PATH),
    "mysql": shutil.which("mariadbd", path=_PATH),
}


def _folder():
    folder = tempfile.mkdtemp(prefix="roughkit-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if _USER:
        shutil.chown(folder, _USER)
    return folder


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _serve(line, folder, stop_signal, connect):
    """Start a server, and return `connect` once it works."""
    log = Path(folder, "server.log")
    with log.open("w") as file:
        server = subprocess.Popen(line, user=_USER, cwd=folder, stdout=file, stderr=file)
    atexit.register(server.wait)
    atexit.register(server.send_signal, stop_signal)
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            connect().close()
            return connect
        except (psycopg.OperationalError, pymysql.OperationalError):
            time.sleep(0.05)
    raise RuntimeError(f"{line[0]} did not start:\n{log.read_text()}")


@cache
def postgres():
    """Return a function that opens a connection."""
    program, folder, port = Path(PROGRAMS["postgres"]).resolve(), _folder(), _free_port()
    create = [program.with_name("initdb"), "--no-sync", "-Atrust", "-Utest", "-EUTF8", "--locale=C"]
    subprocess.run([*create, "data"], user=_USER, cwd=folder, check=True, capture_output=True)
    line = [program, "-Ddata", "-h127.0.0.1", f"-p{port}", f"-k{folder}", "-F", "-cjit=off"]

    def connect():
        return psycopg.connect(host="127.0.0.1", port=port, user="test", dbname="postgres")

    return _serve(line, folder, signal.SIGINT, connect)


@cache
def mariadb():
    """Return a function that opens a connection."""
    folder, port = _folder(), _free_port()
    line = [
        *(PROGRAMS["mysql"], "--no-defaults", "--skip-grant-tables", f"--datadir={folder}"),
        *("--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"),
        *(f"--secure-file-priv={folder}", "--skip-innodb", "--default-storage-engine=MyISAM"),
        *("--skip-name-resolve", "--skip-sync-frm"),
    ]

    def connect():
        return pymysql.connect(host="127.0.0.1", port=port, user="test", ssl_disabled=True)

    return _serve(line, folder, signal.SIGTERM, connect)
