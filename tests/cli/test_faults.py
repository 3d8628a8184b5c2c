"""A fault ends the run with a clear error, and never with a hang or a wrong number."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from support import (
    FAILED,
    MIB,
    REFUSED,
    finish,
    inject,
    make_file,
    pmbench,
    refused,
    run,
    size_pattern,
    writing,
)

JSON = "--output-format=json"


@pytest.mark.parametrize("engine", [dict(ioengine="psync"), dict(ioengine="fsdax", emulate=1)])
def test_a_full_disk(mount, engine):
    small = mount("-t", "tmpfs", "-o", "size=1m", "tmpfs")
    run(directory=small, rw="write", size="8m", status=(FAILED, REFUSED), **engine).says("space")


def test_a_file_size_limit():
    limit = ["prlimit", f"--fsize={MIB}"]
    outcome = run(filename="data", rw="write", size="8m", under=limit, status=(FAILED, REFUSED))
    outcome.says("data", "too large|limit")


@pytest.mark.parametrize("call, rw", [("pread64", "read"), ("pwrite64", "write")])
def test_an_io_error_names_the_file_and_offset(call, rw):
    make_file("data", MIB)
    outcome = inject(call, "error=EIO:when=4", "data", filename="data", rw=rw).expect(FAILED)
    outcome.says("data", "Input/output error", size_pattern(3 * 4096))
    assert outcome.json["pmbench"]["complete"] is False
    assert outcome.job["error"] != 0
    assert outcome.job[rw]["total_ios"] == 3


@pytest.mark.parametrize("call, rw", [("pread64", "read"), ("pwrite64", "write")])
@pytest.mark.parametrize("moved", [0, 100])
def test_a_short_transfer(call, rw, moved):
    make_file("data", MIB)
    outcome = inject(call, f"retval={moved}:when=4+", "data", filename="data", rw=rw)
    outcome.expect(FAILED).says("data", rf"short|\b{moved}\b")


@pytest.mark.parametrize("call, option", [("fdatasync", "fdatasync"), ("fsync", "end_fsync")])
def test_a_failed_sync(call, option):
    make_file("data", MIB)
    outcome = inject(call, "error=EIO", "data", filename="data", rw="write", **{option: 1})
    outcome.expect(FAILED).says("data", "Input/output error")


def test_one_failure_stops_the_other_workers():
    make_file("j.1.0", MIB)
    options = dict(name="j", size="1m", numjobs=2, time_based=1, runtime="1h")
    inject("pread64", "error=EIO:when=4", "j.1.0", **options).expect(FAILED).says(r"j\.1\.0")


def test_a_thread_that_cannot_start():
    options = dict(ioengine="null", size="1m", numjobs=8, time_based=1, runtime="1h")
    inject("clone,clone3", "error=EAGAIN:when=4+", **options).expect(FAILED).says("thread")


@pytest.mark.parametrize("ioengine", ["mmap", "fsdax", "libpmem"])
def test_a_bus_error_names_the_file_and_keeps_the_results(ioengine):
    emulate = {} if ioengine == "mmap" else {"emulate": 1}
    threads = dict(numjobs=2, range="split", group_reporting=1)
    with writing("data", JSON, ioengine=ioengine, **threads, **emulate) as child:
        os.truncate("data", 0)
        outcome = finish(child)
    outcome.expect(FAILED).says(r"data: SIGBUS at offset \d+")
    assert outcome.json["pmbench"]["complete"] is False
    assert outcome.job["write"]["total_ios"] > 0


@pytest.mark.parametrize("ioengine", ["mmap", "fsdax", "libpmem"])
def test_a_bus_error_gives_the_offset_in_the_file(ioengine):
    emulate = {} if ioengine == "mmap" else {"emulate": 1}
    # The range is one page, so no other can fault.
    page = os.sysconf("SC_PAGESIZE")
    one_page = dict(offset=5 * page, size=page, bs=page)
    with writing("data", ioengine=ioengine, **one_page, **emulate) as child:
        os.truncate("data", 0)
        outcome = finish(child).expect(FAILED)
    (offset,) = re.findall(r"data: SIGBUS at offset (\d+)", outcome.stderr)
    assert int(offset) // page == 5


def test_an_interrupt_cuts_thinktime_short_and_still_unlinks():
    with writing("data", thinktime="40s", unlink=1) as child:
        child.send_signal(signal.SIGINT)
        finish(child).expect(130)
    assert not os.listdir()


def test_a_killed_run_leaves_the_old_output_whole():
    Path("out.json").write_text("old")
    with writing("data", "--output=out.json") as child:
        child.kill()
        finish(child)
    assert Path("out.json").read_text() == "old"


def test_output_is_replaced_and_not_rewritten():
    Path("out.json").write_text("old")
    with open("out.json") as reader:
        pmbench("run", "--ioengine=null", "--size=1m", "--output=out.json")
        assert reader.read() == "old"
    assert json.loads(Path("out.json").read_text())["pmbench"]["complete"] is True
    assert os.listdir() == ["out.json"]


def test_an_impossible_output_is_refused_before_the_run():
    refused("--output=missing/out.json", filename="f", size="64k").says("missing")
    assert not os.listdir()


def test_results_that_cannot_be_printed_are_a_failure():
    to_full_device = ["sh", "-c", 'exec "$@" >/dev/full', "sh"]
    run(ioengine="null", size="1m", under=to_full_device, status=FAILED).says("space")
