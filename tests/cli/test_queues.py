"""io_uring and libaio: what they write, how deep they queue, and how they fail."""

import re
import resource

import pytest

from support import (
    DONE,
    FAILED,
    KIB,
    MIB,
    PMBENCH,
    REFUSED,
    changed_blocks,
    content,
    execute,
    inject,
    job_file,
    make_file,
    run,
    run_command,
    strace,
)


def available(name):
    outcome = execute([PMBENCH, "run", f"--ioengine={name}", "--size=4k", "--dry-run"])
    if re.search("does not allow|built without", outcome.stderr):
        pytest.skip(outcome.stderr.strip())
    return dict(ioengine=name, filename="f", direct=1, iodepth=16)


@pytest.fixture(params=["io_uring", "libaio"])
def queued(request, disk):
    return available(request.param)


def test_writes_land_and_verify(queued):
    before = make_file("f", MIB)
    job = run(rw="randwrite", offset="256k", size="512k", verify="crc32c", **queued).job
    after = content("f")
    written = list(range(256 * KIB, 768 * KIB, 512))
    assert changed_blocks(before, after, 512) == written
    assert len({after[at : at + 512] for at in written}) == len(written), "a buffer was reused"
    assert job["pmbench"]["good_sectors"] == 128 and not job["pmbench"]["bad_sectors"]
    assert job["write"]["io_bytes"] == 512 * KIB


def test_iops_times_latency_is_the_depth(queued):
    make_file("f", 4 * MIB)
    # Time off the CPU between two operations is in no latency, so take the best of three.
    jobs = run("--sweep.randseed=1,2,3", rw="randread", time_based=1, runtime=0.2, **queued).jobs
    depths = [job["read"]["iops"] * job["read"]["lat_ns"]["mean"] / 1e9 for job in jobs]
    assert 0.9 * 16 <= max(depths) <= 1.01 * 16
    assert all(job["read"]["lat_ns"]["N"] == job["read"]["total_ios"] for job in jobs)


def test_latency_includes_the_submission(queued):
    make_file("f", 64 * KIB)
    call = "io_submit" if queued["ioengine"] == "libaio" else "io_uring_enter"
    outcome = inject(call, "delay_enter=20000", **{**queued, "iodepth": 1, "bs": "16k"})
    assert outcome.expect(DONE).job["read"]["clat_ns"]["min"] >= 20e6


def test_latency_leaves_out_the_stamping(queued, memory_directory):
    job = {**queued, "direct": 0, "iodepth": 1, "directory": memory_directory, "do_verify": 0}
    jobs = run("--sweep.randseed=1,2,3", rw="write", bs="1m", size="16m", verify="md5", **job).jobs
    # If it did not, the latencies would add up to the whole window.
    assert min(j["write"]["iops"] * j["write"]["lat_ns"]["mean"] / 1e9 for j in jobs) < 0.85


@pytest.mark.parametrize("option, opcode", [("fsync", "FSYNC"), ("fdatasync", "FDSYNC")])
@pytest.mark.parametrize("every", [1, 8])
def test_libaio_submits_each_sync(disk, option, opcode, every):
    make_file("f", 128 * KIB)
    command = run_command([], {"rw": "write", option: every, **available("libaio")})
    log = strace(command, arguments=["-s64", "-e", "trace=io_submit"]).expect(DONE).log
    opcodes = re.findall(r"IOCB_CMD_(\w+)", log)
    assert sorted(opcodes) == [opcode] * (32 // every) + ["PWRITE"] * 32
    assert opcodes[:16] == ["PWRITE"] * 16


@pytest.mark.parametrize("every, syncs", [(0, 0), (1, 32), (8, 4)])
def test_io_uring_submits_each_sync(disk, every, syncs):
    make_file("f", 128 * KIB)
    command = run_command([], dict(rw="write", fdatasync=every, **available("io_uring")))
    log = strace(command, arguments=["-e", "trace=io_uring_enter"]).expect(DONE).log
    submitted = [int(count) for count in re.findall(r"^io_uring_enter.* = (\d+)$", log, re.M)]
    # One more request asks for the name of the io-wq threads.
    assert (submitted[:17], sum(submitted)) == ([1] * 17, 1 + 32 + syncs)


def cpu_seconds(job):
    return (job["usr_cpu"] + job["sys_cpu"]) / 100 * job["job_runtime"] / 1000


def spend(*args, **options):
    """The jobs of a run, and the CPU time that the kernel charged to the whole process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    jobs = run(*args, **options).jobs
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return jobs, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@pytest.mark.parametrize(
    "shape",
    [dict(size="16m", loops=8), dict(layout="ior", size="32m", unlink=1)],
    ids=["plain", "ring closed in the window"],
)
def test_the_time_of_io_wq_threads_counts(memory_directory, shape):
    # A tmpfs hands every write to an io-wq thread, so the worker's own share is a few percent.
    options = {**available("io_uring"), "direct": 0, "iodepth": 1, "directory": memory_directory}
    options.update(rw="write", bs="1m", **shape)
    (job,), charged = spend(**options)
    # The copies are the same. The cheapest of three leaves out the cost of pages' first use.
    copies = min(cpu_seconds(run(**{**options, "ioengine": "psync"}).job) for _ in range(3))
    assert 0.4 * copies < cpu_seconds(job) < charged


def test_io_wq_time_goes_to_its_own_job_and_leaves_out_the_ramp(memory_directory):
    available("io_uring")
    jobs = job_file("[busy] bs=1m [idle] bs=4k thinktime=100ms")
    options = dict(ioengine="io_uring", directory=memory_directory, rw="write", size="4m")
    (busy, idle), charged = spend(jobs, time_based=1, ramp_time=1.5, runtime=0.5, **options)
    assert 10 * cpu_seconds(idle) < cpu_seconds(busy) < 0.6 * charged


def test_a_failed_write_fails_the_run(queued):
    make_file("f", MIB)
    limit = ["sh", "-c", 'trap "" XFSZ; exec prlimit --fsize=524288 "$@"', "sh"]
    outcome = run(rw="write", under=limit, status=FAILED, **queued).says("too large")
    assert all(job["write"]["io_bytes"] <= 512 * KIB for job in outcome.jobs)


def test_a_failed_submission_fails_the_run(queued):
    make_file("f", MIB)
    call = "io_submit" if queued["ioengine"] == "libaio" else "io_uring_enter"
    outcome = inject(call, "error=EIO:when=2", rw="read", **queued)
    outcome.expect(FAILED).says(queued["ioengine"], "Input/output error")


def test_a_kernel_that_forbids_the_queue_is_explained(queued):
    before = make_file("f", MIB)
    call, remedy = {
        "io_uring": ("io_uring_setup", "io_uring_disabled"),
        "libaio": ("io_setup", "aio-max-nr"),
    }[queued["ioengine"]]
    inject(call, "error=EPERM", rw="write", **queued).expect(REFUSED).says("not allow", remedy)
    assert content("f") == before


@pytest.mark.parametrize("target, depth", [("100s", 13), (1, 1)])
def test_latency_target_ends_at_either_end_of_the_depths(queued, target, depth):
    job = {**queued, "iodepth": 13, "size": "1m", "latency_window": "5ms"}
    outcome = run(latency_target=target, **job)
    assert outcome.job["latency_depth"] == depth and outcome.job["latency_window"] == 5000
    assert outcome.job["read"]["total_ios"] == 256, "the trials are not in the figures"
    assert (outcome.job["iodepth_level"]["1"] == 100) == (depth == 1)
    assert ("latency-missed" in outcome.warnings) == (depth == 1)


def test_latency_target_finds_a_depth_between_those(disk):
    """A queue is reaped once it is full, so each place in it adds a submission of 5 ms."""
    make_file("f", 256 * KIB)
    job = {**available("libaio"), "iodepth": 64, "latency_window": "300ms"}
    job.update(latency_target="120ms", latency_percentile=90)
    arguments = ["-etrace=io_setup,io_submit", "-einject=io_submit:delay_enter=5000"]
    outcome = strace(run_command([], job), arguments=arguments).expect(DONE)
    (log,) = (log for log in outcome.logs if "io_submit" in log)
    depths = [int(depth) for depth in re.findall(r"io_setup\((\d+)", log)]
    assert depths[:3] == [64, 33, 17] and depths[-1] == outcome.job["latency_depth"]
    assert 1 < depths[-1] < 33


def test_latency_target_without_a_queue_is_only_checked():
    outcome = run(rw="write", size="64k", fsync=1, latency_target=1, latency_window="100s")
    assert outcome.job["latency_depth"] == 1 and "latency-missed" in outcome.warnings
    assert outcome.job["latency_target"] == 1000, "fio has that in ns"
    run(size="64k", latency_target=1, timing="off", status=REFUSED).says("timing=each")


def test_latency_target_judges_a_trial_that_would_have_no_sample(queued):
    job = dict(size="64k", timing="sampled", rate_iops=200, number_ios=2, latency_window="1ms")
    outcome = run(latency_target="100s", **job, **queued)
    assert outcome.job["latency_depth"] == 16 and "up to x16" in outcome.facts["method"]
