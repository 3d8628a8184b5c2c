"""Sizes, offsets and rates, as strace and the bytes on disk show them."""

import math
import signal
import time
from collections import Counter

import pytest

from support import (
    DONE,
    KIB,
    MIB,
    changed_blocks,
    content,
    finish,
    fio_command,
    inject,
    job_file,
    make_file,
    refused,
    run,
    run_command,
    strace,
    trace,
    writing,
)

FILE = dict(ioengine="psync", filename="f")


def transfers(outcome):
    return [(c.name, c.size, c.offset) for c in outcome.named("pread64", "pwrite64")]


def is_near(count, draws, share):
    """Within five standard deviations of a binomial's mean."""
    return abs(count - draws * share) <= 5 * math.sqrt(draws * share * (1 - share))


@pytest.mark.parametrize(
    "option, shares",
    [
        (dict(bssplit="512/70:4k/30"), {512: 0.7, 4096: 0.3}),
        (dict(bssplit="512/50:1k/:2k/"), {512: 0.5, 1024: 0.25, 2048: 0.25}),
        (dict(bsrange="1k-4k"), {size * KIB: 0.25 for size in (1, 2, 3, 4)}),
    ],
)
def test_sizes_come_in_their_shares(option, shares):
    make_file("f", MIB)
    outcome = trace(rw="randread", **option, **FILE)
    calls = outcome.named("pread64")
    sizes = Counter(call.size for call in calls)
    assert set(sizes) == set(shares)
    assert all(is_near(sizes[size], len(calls), share) for size, share in shares.items()), sizes
    assert all(c.offset % min(shares) == 0 and c.offset + c.size <= MIB for c in calls)
    read = outcome.job["read"]
    assert (read["total_ios"], read["io_bytes"]) == (len(calls), sum(c.size for c in calls))


@pytest.mark.parametrize("engine", [FILE, dict(ioengine="fsdax", emulate=1, filename="f")])
def test_mixed_sizes_in_order_cover_the_range_exactly(engine):
    before = make_file("f", 256 * KIB)
    job = run(rw="write", bssplit="512/50:12k/50", offset="64k", size="128k", **engine).job
    assert changed_blocks(before, content("f"), 512) == list(range(64 * KIB, 192 * KIB, 512))
    assert job["write"]["io_bytes"] == 128 * KIB


@pytest.mark.parametrize("align", [512, 16 * KIB])
def test_blockalign(align):
    before = make_file("f", MIB)
    offsets = trace(rw="randwrite", blockalign=align, number_ios=50, **FILE).offsets("pwrite64")
    assert math.gcd(*offsets) == align
    written = {at + part for at in offsets for part in range(0, 4 * KIB, 512)}
    assert changed_blocks(before, content("f"), 512) == sorted(written)


@pytest.mark.parametrize(
    "options",
    [
        dict(rw="read:4k", io_size="32k"),
        dict(rw="write:12k", io_size="16k"),
        dict(rw="read:4k", offset="16k", size="32k", io_size="16k"),
        dict(rw="read:4k"),
        dict(rw="write:4k"),
        dict(rw="read:8k"),
        dict(rw="write:8k", loops=2),
        dict(rw="read:4k", bs="8k", size="56k"),
        dict(rw="read:4k", size="32k"),
        dict(rw="read:4k", offset="16k"),
        dict(rw="read:1k"),
        dict(rw="write", file_append=1, size="32k"),
    ],
    ids=str,
)
def test_the_calls_are_those_of_fio(options):
    make_file("f", 64 * KIB)
    theirs = transfers(strace(fio_command({**FILE, **options})).expect(DONE))
    make_file("f", 64 * KIB)
    assert theirs
    assert transfers(trace(**FILE, **options)) == theirs


def test_a_stride_ends_where_the_next_block_would_not_fit():
    options = dict(filename="f", rw="read:512k", bs="1m", size="8m")
    assert run(**options).job["read"]["total_ios"] == 5
    assert strace(fio_command(options)).job["read"]["total_ios"] == 5


def test_a_stride_that_is_verified_still_wraps_as_in_every_release():
    outcome = run(filename="f", rw="write:8k", size="64k", verify="xxhash")
    assert outcome.job["write"]["total_ios"] == 16


def test_runs_from_random_offsets():
    make_file("f", 4 * MIB)
    offsets = trace(rw="randread:4", number_ios=64, **FILE).offsets("pread64")
    starts = offsets[::4]
    assert offsets == [(at + i * 4 * KIB) % (4 * MIB) for at in starts for i in range(4)]
    assert len(set(starts)) == 16 and starts != sorted(starts)


@pytest.mark.parametrize("engine", [FILE, dict(ioengine="fsdax", emulate=1, filename="f")])
def test_appending_keeps_what_was_there(engine):
    before = make_file("f", 64 * KIB)
    job = run(rw="write", file_append=1, size="32k", **engine).job
    after = content("f")
    assert after[: 64 * KIB] == before
    assert len(changed_blocks(bytes(32 * KIB), after[64 * KIB :], 512)) == 64
    assert job["write"]["io_bytes"] == 32 * KIB


@pytest.mark.parametrize("order", [1, -1])
def test_a_reader_beside_an_appender_lays_nothing_out(order):
    make_file("f", 64 * KIB)
    sections = ["[r] rw=read", "[a] rw=write file_append=1"][::order]
    command = run_command([job_file(" ".join(sections))], dict(filename="f", size="64k"))
    log = strace(command, arguments=["-e", "trace=fallocate,pwritev"]).expect(DONE).log
    assert "fallocate" not in log and "pwritev" not in log
    assert len(content("f")) == 128 * KIB
    refused("job.fio", filename="g", size="64k").says("appends", "stonewall")


def test_threads_leave_their_ramp_together(memory_directory):
    """One thread's sync of the ramp's writes takes 2 s, which is in nobody's window."""
    job = dict(directory=memory_directory, rw="write", size="64k", numjobs=2, group_reporting=1)
    run(**job)
    slow = memory_directory / "job.0.0"
    timed = dict(ramp_time="20ms", runtime="20ms", time_based=1, end_fsync=1)
    outcome = inject("fsync", "delay_exit=2000000:when=1", slow, **job, **timed).expect(DONE)
    assert "DELAYED" in outcome.log
    assert outcome.job["write"]["runtime"] < 1900


@pytest.mark.parametrize(
    "distribution, hottest, share",
    [
        ("zipf:1.2", 1, 1 / sum(k**-1.2 for k in range(1, 101))),
        ("pareto:0.2", 20, 0.8),
        ("normal:10", 20, math.erf(0.5**0.5)),
    ],
)
def test_the_hot_blocks_get_their_share(distribution, hottest, share):
    make_file("f", 100 * 512)
    job = dict(rw="randread", bs=512, io_size=2000 * 512, random_distribution=distribution)
    blocks = Counter(trace(**job, **FILE).offsets("pread64"))
    assert sum(blocks.values()) == 2000
    assert set(blocks) <= set(range(0, 100 * 512, 512))
    assert is_near(sum(count for _, count in blocks.most_common(hottest)), 2000, share)


def assert_paced(field, limit, excess, **options):
    """The rate is never exceeded, and is missed only by as much as its operations were late.

    A slow machine makes them late, so it does not count against the schedule. Only a pause at the
    very edge of the window is in no latency, and that will not strike three runs.
    """
    shares = []
    for job in run("--sweep.randseed=1,2,3", **options).jobs:
        side = max(("read", "write"), key=lambda name: job[name][field])
        assert 0 < job[side][field] <= (1 + excess) * limit
        amount = job[side]["total_ios" if field == "iops" else "io_bytes"]
        late_s = job["pmbench"]["intended_ns"][side]["max"] / 1e9
        shares.append((amount / job[side][field] - late_s) / (amount / limit))
    assert min(shares) < 1.15, "the schedule is slower than the rate"


@pytest.mark.parametrize(
    "options, field, limit",
    [
        (dict(rw="read", rate_iops=500), "iops", 500),
        (dict(rw="write", rate="2m"), "bw_bytes", 2 * MIB),
        (dict(rw="read", rate_iops=20, number_ios=2), "iops", 20),
    ],
    ids=str,
)
def test_a_rate_is_kept(options, field, limit):
    make_file("f", 256 * KIB)
    assert_paced(field, limit, 0.01, **options, **FILE)


@pytest.mark.parametrize(
    "options, field, limit",
    [
        (dict(rw="randread", rate="1g", bssplit="512/90:64k/10"), "bw_bytes", 1024 * MIB),
        (dict(rw="randrw", rate_iops=50000), "iops", 50000),
    ],
    ids=str,
)
def test_a_rate_holds_on_average_for_drawn_sizes_and_directions(options, field, limit):
    assert_paced(field, limit, 0.05, ioengine="null", number_ios=40000, **options)


def test_a_stall_shows_in_the_latency_from_the_intended_start():
    with writing("f", "--output-format=json", ioengine="psync", rate_iops=1000) as child:
        child.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        child.send_signal(signal.SIGCONT)
        time.sleep(0.5)
        child.send_signal(signal.SIGINT)
        outcome = finish(child)
    due, own = outcome.facts["intended_ns"]["write"], outcome.job["write"]["lat_ns"]
    assert due["N"] == own["N"]
    assert due["max"] >= 0.45e9
    # The stall made some 250 writes late by half its length, but at most one was slow.
    late = sum(count for ns, count in due["bins"].items() if int(ns) > 0.25e9)
    slow = sum(n for ns, n in outcome.facts["histogram"]["write"].items() if int(ns) > 0.25e9)
    assert late >= 200 > 20 * slow


@pytest.mark.parametrize(
    "options",
    [
        dict(fdatasync=8),
        dict(fsync=8, rw="randrw", rate_iops=20000),
        dict(fdatasync=8, ioengine="posixaio"),
        dict(fdatasync=8, ioengine="mmap"),
        dict(fence_every=8, ioengine="fsdax", emulate=1),
    ],
    ids=str,
)
def test_a_group_commit_is_the_sum_of_its_writes(options):
    job = {"filename": "f", "rw": "write", "size": "240k", "ramp_time": "3ms", **options}
    outcome = run(**job, write_lat_log="x")
    with open("x_lat.1.log") as log:
        times = [int(line.split(",")[1]) for line in log if line.split(", ")[2] == "1"]
    sums = [sum(times[at - 8 : at]) for at in range(8, len(times) + 1, 8)]
    commit = outcome.facts["commit_ns"]
    assert (commit["N"], commit["min"], commit["max"]) == (len(sums), min(sums), max(sums))
    run("--max.commit.p50=1ns", **job, status=3)
    assert "commit_ns" not in run(**job, timing="sampled").facts
