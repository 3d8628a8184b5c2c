"""The warnings that no other file both raises and clears, and the profile that --perf records.

test_results.py has not-durable, overlap, oversubscribed, few-samples and unwritten, and
test_reports.py has noisy. The guest's tests have remote-node, and small-pages on DAX.
"""

import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import (
    CPUS,
    FAILED,
    MIB,
    REFUSED,
    execute,
    finish,
    make_file,
    mpirun,
    need,
    need_mpi,
    run,
    run_command,
    strace,
    tool,
    writing,
)

PR_SET_THP_DISABLE = 41
WITHOUT_HUGE_PAGES = [
    sys.executable,
    "-c",
    f"import ctypes, os, sys; ctypes.CDLL(None).prctl({PR_SET_THP_DISABLE}, 1, 0, 0, 0); "
    "os.execv(sys.argv[1], sys.argv[1:])",
]


def test_emulated():
    job = dict(filename="f", size="64k")
    assert "emulated" in run(ioengine="fsdax", emulate=1, **job).warnings
    assert "emulated" not in run(ioengine="psync", **job).warnings


def test_a_filesystem_in_memory_is_not_durable(memory_directory):
    outcome = run(directory=memory_directory, rw="write", size="64k", fdatasync=1)
    assert "in memory" in outcome.warnings["not-durable"]["message"]


@pytest.mark.parametrize("option, warned", [("end_fsync", True), ("fdatasync", False)])
def test_a_job_stopped_before_its_last_sync_is_not_durable(disk, option, warned):
    with writing("f", "--output-format=json", **{option: 1}) as child:
        child.send_signal(signal.SIGINT)
        assert ("not-durable" in finish(child).expect(130).warnings) == warned
    assert "not-durable" not in run(filename="f", rw="write", **{option: 1}).warnings


def test_cache_resident_in_the_cpu():
    job = dict(ioengine="fsdax", emulate=1, filename="f", prefault=0, number_ios=16)
    remedy = run(size="64k", **job).warnings["cache-resident"]["remedy"]
    number, unit = re.search(r"size to ([\d.]+) (\w)iB", remedy).groups()
    # A sparse file has the size that the remedy asks for, and costs nothing.
    with open("f", "wb") as stream:
        stream.truncate(round(float(number) * 1024 ** " KMG".index(unit)))
    assert "cache-resident" not in run(**job).warnings


@pytest.mark.parametrize("ioengine, direct", [("psync", "direct=1"), ("mmap", "ioengine=direct")])
def test_cache_resident_in_the_page_cache(disk, ioengine, direct):
    make_file("f", MIB)
    # Independent draws come back to blocks that the same pass has read.
    job = dict(ioengine=ioengine, filename="f", rw="randread", norandommap=1)
    warning = run(**job).warnings["cache-resident"]
    assert "page cache" in warning["message"]
    for cure in (direct, "invalidate=0"):
        assert cure in warning["remedy"]
        name, value = cure.split("=")
        assert "page cache" not in str(run(**{**job, name: value}).warnings.get("cache-resident"))


def test_reads_of_less_than_a_page_come_from_the_page_cache(disk):
    make_file("f", MIB)
    warning = run(filename="f", rw="randread", bs=512).warnings["cache-resident"]
    assert "page cache" in warning["message"]
    assert "cache-resident" not in run(filename="f", rw="read", bs=512).warnings


@pytest.mark.parametrize("limit", [dict(io_size="64k"), dict(number_ios=16)])
def test_loops_over_the_start_of_a_large_file_stay_in_the_cache(limit):
    with open("f", "wb") as stream:
        stream.truncate(1 << 36)
    job = dict(ioengine="fsdax", emulate=1, filename="f", prefault=0, loops=5, **limit)
    assert "io_size" in run(rw="read", **job).warnings["cache-resident"]["remedy"]
    assert "cache-resident" not in run(rw="randread", **job).warnings


def test_cpu_busy():
    if not Path("/proc/self/schedstat").exists():
        pytest.skip("this kernel keeps no scheduler statistics")
    job = dict(ioengine="null", cpus_allowed=CPUS[0], time_based=1, runtime="300ms")
    with subprocess.Popen(["taskset", "-c", str(CPUS[0]), "sha1sum", "/dev/zero"]) as rival:
        try:
            assert "cpus_allowed" in run(**job).warnings["cpu-busy"]["remedy"]
        finally:
            rival.kill()
    assert "cpu-busy" not in run(numjobs=2, **job).warnings, "oversubscribed says it better"
    assert "cpu-busy" not in run(thinktime="1s", **{**job, "runtime": 1}).warnings


def test_cpu_busy_where_the_scheduler_does_not_show_the_wait():
    """So it is when a hypervisor takes the CPU. Here strace withholds the scheduler's figures."""
    job = dict(ioengine="null", cpus_allowed=CPUS[0], time_based=1, runtime="300ms")
    withheld = ["--seccomp-bpf", "-etrace=openat", "-einject=openat:error=ENOENT"]
    withheld += ["-P/proc/thread-self/schedstat"]
    with subprocess.Popen(["taskset", "-c", str(CPUS[0]), "sha1sum", "/dev/zero"]) as rival:
        try:
            outcome = strace(run_command([], job), arguments=withheld).expect(0)
        finally:
            rival.kill()
    assert "INJECTED" in outcome.log and "cpu-busy" in outcome.warnings


def test_harness_bound():
    """A zipf draw costs several times a cached 64 B read, and a small part of a 256 KiB one."""
    job = dict(ioengine="fsdax", emulate=1, size="1m", rw="randread", timing="off", time_based=1)
    job.update(runtime="300ms", bs=64)
    skew = dict(random_distribution="zipf:0.99")
    assert "larger bs" in run(**job, **skew).warnings["harness-bound"]["remedy"]
    assert "harness-bound" not in run(**{**job, "bs": "256k"}, **skew).warnings
    assert "harness-bound" not in run(**{**job, "rw": "read"}).warnings
    # Choosing the direction counts too, unless it is small beside the wait for a write.
    mix = {**job, "rw": "rw", "size": "64k"}
    assert "harness-bound" in run(**mix, rwmixread=99, store="cached").warnings
    assert "harness-bound" not in run(**{**mix, "bs": "16k"}, rwmixread=10).warnings


def test_serialised():
    need_mpi()
    job = dict(filename="f", size="64k", range="split", rw="write")
    assert "mpirun" in run(ioengine="mpiio", numjobs=2, **job).warnings["serialised"]["remedy"]
    assert "serialised" not in run(ioengine="mpiio", under=mpirun(2), **job).warnings
    assert "serialised" not in run(ioengine="psync", numjobs=2, **job).warnings


def test_the_remedy_for_holes_works_and_leaves_the_file_alone(disk):
    with open("db", "wb") as stream:
        stream.truncate(MIB)
    remedy = run(filename="db").warnings["unwritten"]["remedy"]
    tool(*re.search(r"cp [^,]*", remedy).group().split(), "db", "copy")
    assert "unwritten" not in run(filename="copy").warnings


def test_small_pages():
    job = dict(ioengine="fsdax", memory_node="local", size="8m", under=WITHOUT_HUGE_PAGES)
    outcome = run(**job)
    assert outcome.facts["page_size"] == 4096
    assert "transparent_hugepage" in outcome.warnings["small-pages"]["remedy"]
    assert "small-pages" not in run(huge_pages=0, **job).warnings


def test_timer_dominates():
    assert "timer-dominates" in run(ioengine="null", size="4m").warnings
    assert "timer-dominates" not in run(ioengine="null", size="4m", timing="off").warnings
    assert "timer-dominates" not in run(filename="f", bs="1m", size="4m").warnings


def test_enough_samples_for_the_highest_percentile():
    job = dict(ioengine="null", size="1m", percentile_list=90)
    assert "few-samples" in run(number_ios=99, **job).warnings
    assert "few-samples" not in run(number_ios=100, **job).warnings


def symbols(path):
    return tool("perf", "script", "-i", path, "-F", "ip,sym")


def test_a_profile_has_the_timed_window_and_not_the_prefill(memory_directory):
    need("perf")
    if execute(["perf", "record", "-Nqg", "-o", "trial.data", "true"]).status != 0:
        pytest.skip("perf cannot record here; see /proc/sys/kernel/perf_event_paranoid")
    job = dict(directory=memory_directory, size="64m", unlink=1, time_based=1, runtime="200ms")
    run(under=["perf", "record", "-Nqg", "-o", "whole.data", "--"], **job)
    assert "pmb_filler_write" in symbols("whole.data"), "lay-out shows in a profile of everything"

    run(perf="window.data", **job)
    window = symbols("window.data")
    assert "pread" in window
    assert "pmb_filler_write" not in window and "pwrite" not in window


def test_a_missing_perf_stops_the_run_before_it_starts():
    options = dict(filename="f", size="64k", perf="perf.data")
    run(env=dict(PATH="/nonexistent"), status=(FAILED, REFUSED), **options).says("install perf")
    assert not Path("f").exists()


def test_paused():
    with writing("f", "--output-format=json", runtime=2, rate_iops=1000) as child:
        child.send_signal(signal.SIGSTOP)
        time.sleep(1)
        child.send_signal(signal.SIGCONT)
        assert "paused" in finish(child).warnings


@pytest.mark.parametrize("threads", [1, 2])
def test_prefault_0_starts_cold_after_a_ramp(memory_directory, threads):
    job = dict(ioengine="mmap", filename=memory_directory / "f", size="8m", rw="write", prefault=0)
    job.update(huge_pages=0, numjobs=threads, range="split", group_reporting=1, ramp_time=0.2)
    assert run(**job).job["minf"] >= 8 * MIB // (64 << 10)


def test_a_write_to_a_reflinked_copy_is_warned_of(mount):
    with open("xfs.img", "wb") as image:
        image.truncate(320 * MIB)
    tool("mkfs.xfs", "-qm", "reflink=1", "xfs.img")
    point = mount("-o", "loop", "xfs.img")
    make_file(point / "original", MIB)
    tool("cp", "--reflink=always", point / "original", point / "copy")
    job = dict(filename=point / "copy", size="256k")
    assert "unwritten" not in run(rw="read", **job).warnings
    assert "256 KiB of the range" in run(rw="write", **job).warnings["unwritten"]["message"]
    assert "unwritten" not in run(rw="write", **job).warnings, "that part is now its own"
    tool("cp", "--sparse=never", "--reflink=never", point / "original", point / "whole")
    assert "unwritten" not in run(rw="write", filename=point / "whole").warnings
