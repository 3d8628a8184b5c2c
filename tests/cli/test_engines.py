"""Every engine end to end: the bytes it changes, the path it takes, and what it refuses."""

import ctypes
import os
from pathlib import Path

import pytest

from support import (
    CPUS,
    DONE,
    KIB,
    MIB,
    REFUSED,
    ROOT,
    changed_blocks,
    content,
    is_intact,
    make_file,
    need_engine,
    open_flags,
    refused,
    run,
    run_command,
    strace,
    trace,
)


@pytest.mark.parametrize("timing", ["each", "sampled", "off"])
@pytest.mark.parametrize("rw", ["write", "randwrite"])
def test_a_write_changes_exactly_its_range(engine, rw, timing):
    before = make_file("f", MIB)
    outcome = run(filename="f", rw=rw, offset="512k", size="256k", timing=timing, **engine)
    assert changed_blocks(before, content("f"), 64) == list(range(512 * KIB, 768 * KIB, 64))
    assert outcome.job["write"]["io_bytes"] == 256 * KIB
    assert (outcome.facts["engine"], outcome.facts["timing"]) == (engine["ioengine"], timing)


def test_a_read_of_part_of_a_file_leaves_it_alone(engine):
    before = make_file("f", MIB)
    modified = os.stat("f").st_mtime_ns
    assert run(filename="f", rw="read", size="256k", **engine).job["read"]["io_bytes"] == 256 * KIB
    assert is_intact("f", before)
    assert os.stat("f").st_mtime_ns == modified


def test_prefaulting_changes_no_byte(engine):
    before = make_file("f", MIB)
    run(filename="f", rw="write", number_ios=1, **engine)
    assert changed_blocks(before, content("f"), 4 * KIB) == [0]


@pytest.mark.parametrize("ioengine", ["fsdax", "libpmem"])
@pytest.mark.parametrize("bs", [24, 100, 129, 4097])
def test_odd_sizes_and_offsets(ioengine, bs):
    need_engine(ioengine)
    before = make_file("f", 64 * KIB)
    start, end = 3 * bs, 10 * bs
    run(filename="f", ioengine=ioengine, emulate=1, rw="write", bs=bs, offset=start, size=7 * bs)
    after = content("f")
    assert (after[:start], after[end:]) == (before[:start], before[end:])
    assert changed_blocks(before, after, bs) == list(range(start, end, bs))


@pytest.mark.parametrize(
    "options, flag",
    [
        (dict(ioengine="direct"), "O_DIRECT"),
        (dict(direct=1), "O_DIRECT"),
        (dict(buffered=0), "O_DIRECT"),
        (dict(sync=1), "O_SYNC"),
        (dict(sync="dsync"), "O_DSYNC"),
    ],
)
def test_open_flags(disk, options, flag):
    make_file("f", 16 * KIB)
    assert any(flag in flags for flags in open_flags("f", rw="write", **options))


def test_a_read_job_never_opens_for_writing(engine):
    make_file("f", 64 * KIB)
    opened = open_flags("f", rw="read", **engine)
    assert opened
    assert all("O_RDONLY" in flags for flags in opened)


def test_latency_includes_the_sync():
    make_file("f", 16 * KIB)
    command = run_command([], dict(filename="f", rw="write", fdatasync=1))
    delay = ["-e", "trace=fdatasync", "-e", "inject=fdatasync:delay_exit=20000"]
    outcome = strace(command, arguments=delay).expect(DONE)
    assert outcome.job["write"]["clat_ns"]["min"] >= 20e6
    assert "fdatasync" in outcome.facts["method"]


def test_null_counts_operations_and_touches_nothing():
    outcome = trace(ioengine="null", rw="write", size="1m")
    assert outcome.job["write"]["total_ios"] == 256
    assert not outcome.calls
    assert not os.listdir()


@pytest.mark.parametrize("ioengine", ["fsdax", "libpmem"])
def test_dax_engines_refuse_an_ordinary_filesystem(ioengine):
    need_engine(ioengine)
    refused(ioengine=ioengine, rw="write", nrfiles=4, size="1m").says("DAX", "mount", "emulate")
    assert not os.listdir()


@pytest.mark.parametrize("ioengine", ["btt", "devdax"])
def test_device_engines_refuse_an_ordinary_file(ioengine):
    before = make_file("f", 2 * MIB)
    refused(ioengine=ioengine, filename="f", rw="write").says(ioengine)
    assert is_intact("f", before)


@pytest.mark.parametrize("how", [dict(emulate=1), dict(env={"PMEM_IS_PMEM_FORCE": 1})])
def test_emulation_is_labelled(how):
    outcome = run(ioengine="fsdax", filename="f", rw="write", size="1m", **how)
    assert (outcome.facts["emulated"], outcome.facts["dax"]) == (True, False)
    assert "emulated" in outcome.warnings


def test_a_memory_node_needs_no_file():
    outcome = run(ioengine="fsdax", memory_node="local", rw="randwrite", size="2m")
    assert outcome.job["write"]["io_bytes"] == 2 * MIB
    assert outcome.facts["emulated"]
    assert not os.listdir()


def test_a_message_that_quotes_a_file_that_is_no_pool_is_still_text():
    need_engine("pmemblk")
    Path("f").write_bytes(b"\xff\x9b2J" + b"x" * 20 * MIB)
    outcome = refused(ioengine="pmemblk", filename="f", emulate=1, rw="read", size="64k")
    outcome.says("not a pmemblk pool", r'"\?\?2J')


def test_pmemblk_leaves_a_pool_that_the_library_reads(memory_directory):
    pool = memory_directory / "pool"
    options = dict(ioengine="pmemblk", filename=pool, emulate=1, rw="write", size="32m")
    outcome = run(status=(DONE, REFUSED), number_ios=64, **options)
    if outcome.status == REFUSED:
        outcome.says("libpmemblk")
        pytest.skip("pmbench was built without libpmemblk")
    assert outcome.job["write"]["io_bytes"] == 64 * 4 * KIB

    library = ctypes.CDLL("libpmemblk.so.1")
    library.pmemblk_open.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(library.pmemblk_open(bytes(pool), ctypes.c_size_t(4 * KIB)))
    assert handle, "not a pool of 4 KiB blocks"
    block = ctypes.create_string_buffer(4 * KIB)
    for number in range(64):
        assert library.pmemblk_read(handle, block, ctypes.c_longlong(number)) == 0
        assert any(block.raw)
    library.pmemblk_close(handle)


@pytest.mark.parametrize(
    "engine_name, direct, sync, fdatasync",
    [("psync", 0, 0, 1), ("psync", 1, 0, 1), ("libpmem", 1, 1, 0)],
)
def test_a_two_socket_job_file_runs_unchanged(disk, engine_name, direct, sync, fdatasync):
    need_engine(engine_name)
    env = dict(ENGINE=engine_name, DIRECT=direct, SYNC=sync, FDATASYNC=fdatasync, RWMIX=50)
    env.update(BLOCKSIZE="4k", THREADS=2, RAMP="50ms", RUNTIME="300ms", SIZE="4m")
    env.update(MOUNT0="m0", MOUNT1="m1", CPUS0=CPUS[0], CPUS1=CPUS[-1])
    if engine_name == "libpmem":
        env.update(PMEM_IS_PMEM_FORCE=1)
    os.mkdir("m0")
    os.mkdir("m1")
    outcome = run(ROOT / "tests/data/two-socket.fio", env=env)

    assert outcome.job["jobname"] == "socket0"
    assert outcome.job["read"]["total_ios"] > 0 and outcome.job["write"]["total_ios"] > 0
    assert len(outcome.facts["threads"]) == 4
    assert "not-durable" not in outcome.warnings
    for directory in ("m0", "m1"):
        sizes = {entry.name: entry.stat().st_size for entry in os.scandir(directory)}
        assert sizes == {f"data.{number}": MIB for number in range(4)}
