# guests: nvdimm,mpi
"""A run keeps others off the devices and namespaces that it uses, and never itself."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import (
    DESTROY,
    MIB,
    REFUSED,
    content,
    environment,
    execute,
    job_file,
    mpirun,
    pmbench,
    refused,
    run,
    run_command,
    tool,
)

NAME = "namespace0.0"
STACK = f"namespace={NAME} namespace_map=mem"
WRITE = dict(rw="write", size="2m", bs="64k")
LONG = "time_based runtime=200 thinktime=100ms"


@contextlib.contextmanager
def running(first, later="", stop=signal.SIGTERM):
    """Start a run, and yield once a job beside its first has made the file `started`."""
    jobs = f"{first} [started] filename=started {later}"
    command = run_command([job_file(jobs, "long.fio"), DESTROY], WRITE)
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) as child:
        try:
            while not Path("started").exists():
                assert child.poll() is None
                time.sleep(0.1)
            yield
        finally:
            child.send_signal(stop)
    assert child.returncode == 128 + stop


def assert_taken(device, engine):
    refused(DESTROY, filename=device, ioengine=engine, **WRITE).says("another|mapped")
    refused(DESTROY, namespace=NAME, filesystem="ext4", **WRITE).says("in use")
    pmbench("namespace", "reconfigure", NAME, "--mode=sector", DESTROY, status=REFUSED)
    if engine == "psync":
        assert execute(["mkfs.ext4", "-qF", device]).status != 0


def test_a_device_is_held_while_it_is_written(namespace):
    device = namespace("fsdax")
    with running(f"[a] filename={device} {LONG}"):
        assert_taken(device, "psync")


@pytest.mark.parametrize("mode, engine", [("fsdax", "psync"), ("devdax", "devdax")])
def test_a_device_is_held_before_its_turn(namespace, mode, engine):
    device = namespace(mode)
    later = f"[b] stonewall filename={device} ioengine={engine}"
    with running(f"[a] ioengine=null {LONG}", later):
        assert_taken(device, engine)


def test_a_namespace_is_held_before_its_turn(namespace):
    device = namespace("fsdax")
    with running(f"[a] ioengine=null {LONG}", f"[b] stonewall {STACK} filesystem=ext4"):
        assert_taken(device, "psync")


def test_a_namespace_stays_held_in_another_mode_and_sigquit_restores_it(namespace):
    namespace("fsdax")
    before = json.loads(tool("ndctl", "list", "-n", NAME))
    job = f"[a] namespace={NAME} namespace_mode=sector filesystem=none {LONG}"
    with running(job, stop=signal.SIGQUIT):
        assert_taken("/dev/pmem0s", "psync")
    assert json.loads(tool("ndctl", "list", "-n", NAME)) == before


def test_a_run_may_write_a_device_between_stacks_on_it(namespace):
    raw = f"stonewall filename={namespace('fsdax')}"
    jobs = f"""[a] {raw} [b] stonewall {STACK} filesystem=ext4
               [c] stonewall {STACK} namespace_mode=devdax ioengine=devdax [d] {raw}
               [e] stonewall {STACK} filesystem=xfs ioengine=fsdax"""
    assert len(run(job_file(jobs), DESTROY, **WRITE).jobs) == 5


def test_a_change_is_not_stopped_by_its_own_holds():
    def listed():
        return json.loads(tool("ndctl", "list", "-N", "-r", "region1") or "[]")

    # ndctl gives the region its labels.
    tool("ndctl", "create-namespace", "-fe", "namespace1.0", "-m", "fsdax")
    pmbench("namespace", "destroy", "namespace1.0", DESTROY)
    assert not listed()
    pmbench("namespace", "create", "--region=1", "--mode=sector", "--size=128m", DESTROY)
    assert [entry["mode"] for entry in listed()] == ["sector"]
    tool("ndctl", "disable-namespace", "namespace1.0")
    pmbench("namespace", "reconfigure", "namespace1.0", "--mode=raw", "--size=256m", DESTROY)
    assert [(entry["mode"], entry["size"]) for entry in listed()] == [("raw", 256 * MIB)]


def test_a_device_beside_a_stack_on_it_is_refused_with_its_data_intact(namespace):
    device, data = namespace("fsdax"), os.urandom(2 * MIB)
    Path(device).write_bytes(data)
    jobs = f"[a] filename={device} [b] namespace={NAME} filesystem=ext4"
    refused(job_file(jobs), DESTROY, **WRITE).says(NAME)
    assert content(device, len(data)) == data


def test_a_device_that_only_another_rank_writes_is_guarded_too(namespace, mount):
    namespace("fsdax")
    device = namespace("fsdax", region=1)
    tool("mkfs.ext4", "-qF", device)
    point = mount("-o", "ro", device)
    before = content(device, 2 * MIB)
    outcome = refused(DESTROY, filename_format="/dev/pmem$jobnum", under=mpirun(2), **WRITE)
    outcome.says(f"mounted on {point}")
    assert content(device, len(before)) == before
