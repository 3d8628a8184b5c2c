"""Real applications: a replay moves the bytes, and makes the syncs, that they did."""

import contextlib
import os
import re
import signal
import socket
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import (
    DONE,
    PMBENCH,
    REFUSED,
    environment,
    finish,
    need,
    pmbench,
    run_command,
    strace,
    tool,
    wait_until,
)

MOVES = "read,write,pread64,pwrite64,readv,writev,preadv,pwritev"
COUNTED = ["-e", f"trace={MOVES},fsync,fdatasync"]


def count(log, directory):
    """The calls that strace printed for the files under a directory, without pmbench's parser."""
    total, begun = Counter(), {}
    for line in log.splitlines():
        thread, text = re.match(r"(\d+ +)?(?:[\d.]+ )?(.*)", line).groups()
        if text.endswith("<unfinished ...>"):
            begun[thread] = text
            continue
        text = begun.pop(thread, "") + text if text.startswith("<...") else text
        found = re.match(rf"(\w+)\(\d+<{Path(directory).resolve()}[/>].* = (\d+)", text)
        name, result = found.groups() if found else ("", 0)
        if name in MOVES.split(","):
            total["read" if "read" in name else "written"] += int(result)
        elif name in ("fsync", "fdatasync"):
            total[name] += 1
    return +total


def replayed(gaps=None):
    """The same count for the replay's threads. Earlier ones have made its files."""
    os.mkdir("replay")
    outcome = strace(run_command(["a.fio"], dict(directory="replay")), arguments=COUNTED)
    threads = len(list(Path().glob("a.*.iolog")))
    total = count("".join(outcome.expect(DONE).logs[-threads:]), "replay")
    assert outcome.facts["recording_gaps"] == gaps
    assert total["written"] == outcome.job["write"]["io_bytes"]
    assert total["fsync"] + total["fdatasync"] == outcome.job["sync"]["lat_ns"]["N"]
    return total


@contextlib.contextmanager
def recording(pid):
    """Yields a count, which is that of strace's own lines once the recording has ended."""
    command = [PMBENCH, "record", "--directory=d", "--output=a.fio", f"--pid={pid}"]
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    child, total = subprocess.Popen(command, env=environment(), **pipes), Counter()
    try:
        status = Path(f"/proc/{pid}/status")
        wait_until(lambda: "TracerPid:\t0" not in status.read_text() or child.poll() is not None)
        if child.poll() == REFUSED:
            pytest.skip(f"attaching is not allowed here: {child.stderr.read()}")
        tracer = re.search(r"TracerPid:\t(\d+)", status.read_text())[1]
        words = Path(f"/proc/{tracer}/cmdline").read_text().split("\0")
        with open(next(word[2:] for word in words if word.startswith("-o"))) as printed:
            yield total
            child.send_signal(signal.SIGINT)
            finish(child, 60).expect(128 + signal.SIGINT)
            total.update(count(printed.read(), "d"))
    finally:
        child.kill()


def syncs_in_traces(name):
    lines = [line for path in Path().glob("a.*.iolog") for line in path.open()]
    return sum(bool(re.search(rf" {name} (data)?sync ", line)) for line in lines)


def serve(undo, command, **more):
    server = subprocess.Popen(command, stderr=subprocess.DEVNULL, **more)
    undo.callback(server.wait)
    undo.callback(server.send_signal, signal.SIGQUIT)
    return server


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_sqlite(journal):
    need("sqlite3")
    script = f"pragma journal_mode={journal}; create table t(a);"
    script += "insert into t values(zeroblob(3000));" * 50
    os.mkdir("d")
    os.mkdir("again")
    pmbench("record", "--directory=d", "--output=a.fio", "--", "sqlite3", "d/db", script)
    own = count(strace(["sqlite3", "again/db", script], arguments=COUNTED).log, "again")
    assert own["fdatasync"] + own["fsync"] >= 50
    assert replayed("mapping" if journal == "wal" else None) == own


def test_postgresql(directory, undo, postgresql):
    programs = postgresql
    user = dict(user="nobody") if os.geteuid() == 0 else {}
    directory.chmod(0o777)
    subprocess.run([programs / "initdb", "-NUme", "-Atrust", "d"], check=True, **user)
    server = serve(undo, [programs / "postgres", "-Dd", "-h", "", f"-k{directory}"], **user)
    place = f"--host={directory}", "--username=me", "postgres"

    def ask(query):
        return tool(str(programs / "psql"), "-XAtc", query, *place)

    wait_until(lambda: not subprocess.run([programs / "pg_isready", *place[:2]]).returncode)
    tool(str(programs / "pgbench"), "-i", *place)
    with recording(server.pid) as own:
        tool(str(programs / "pgbench"), "-nc3", "-t100", *place)
        ask("checkpoint")
    assert ask("select count(*) from pgbench_history") == "300\n"
    extra = "".join(path.read_text() for path in Path().glob("a.*.extra"))
    assert re.search(r"pg_wal/\w+ serial", extra), "its processes take turns at the log"
    assert syncs_in_traces(r"pg_wal/\w+") >= 100 and own["fsync"] and replayed() == own


def test_etcd(undo):
    need("etcd")
    need("etcdctl")
    urls = [f"--{kind}-client-urls=unix://client:0" for kind in ("listen", "advertise")]
    urls += [f"--{kind}-peer-urls=unix://peer:0" for kind in ("listen", "initial-advertise")]
    server = serve(undo, ["etcd", "--data-dir=d", "--initial-cluster=default=unix://peer:0", *urls])

    def put(value):
        tool("env", "ETCDCTL_API=3", "etcdctl", "--endpoints=unix://client:0", "put", "key", value)

    def its_own_syncs():
        with socket.socket(socket.AF_UNIX) as line:
            line.connect("client:0")
            line.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            text = line.makefile().read()
        return int(re.search(r"wal_fsync_duration_seconds_count (\d+)", text)[1])

    wait_until(Path("client:0").exists)
    put("first")
    before = its_own_syncs()
    with recording(server.pid) as own:
        for size in range(1, 31):
            put("x" * 100 * size)
    assert syncs_in_traces(r"member/wal/\S+") == its_own_syncs() - before >= 30
    assert replayed("mapping") == own
