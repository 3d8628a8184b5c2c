"""The HPC layouts put their bytes where the original tools do, with threads and with ranks."""

import os
import re
import struct

import pytest

from support import (
    DESTROY,
    DONE,
    FAILED,
    KIB,
    MIB,
    REFUSED,
    ROOT,
    content,
    flags,
    job_file,
    make_file,
    mpirun,
    need_engine,
    need_mpi,
    pmbench,
    refused,
    run,
    run_command,
    strace,
    tool,
    trace,
)

HEADER = 24 * MIB
PARTICLES = 2048
ARRAYS = [4] * 7 + [8, 2]
SHAPES = {
    "ior": dict(layout="ior", size="16k", bs="4k", segments=3),
    "hacc": dict(layout="hacc", particles=PARTICLES),
    "mpi-io-test": dict(layout="mpi-io-test", bs="8k", segments=3),
}


def transfers(layout, task, tasks):
    """The offset and length of each of a task's transfers, from the published formulas."""
    if layout == "hacc":
        start = HEADER + 38 * PARTICLES * task
        return [(start + sum(ARRAYS[:i]) * PARTICLES, n * PARTICLES) for i, n in enumerate(ARRAYS)]
    block, size = (16 * KIB, 4 * KIB) if layout == "ior" else (8 * KIB, 8 * KIB)
    starts = [(segment * tasks + task) * block for segment in range(3)]
    return [(start + at, size) for start in starts for at in range(0, block, size)]


def writer_of(data, offset):
    """The run number in a stamped sector, which each rank draws for itself."""
    magic, _, stamped, run_number = struct.unpack_from("<4sIQI", data, offset)
    assert (magic, stamped) == (b"PMBV", offset)
    return run_number


@pytest.mark.parametrize("layout", SHAPES)
@pytest.mark.parametrize("shared", [True, False])
def test_threads_follow_the_formula(layout, shared):
    outcome = trace(numjobs=3, **SHAPES[layout], **({"filename": "f"} if shared else {}))
    for name in ("pwrite64", "pread64"):
        seen = {}
        for call in outcome.named(name):
            seen.setdefault(call.thread, []).append((call.offset, call.size))
        expected = [
            transfers(layout, task, 3) if shared else transfers(layout, 0, 1) for task in range(3)
        ]
        for task in range(1 if shared else 3):
            if layout == "hacc":
                expected[task].insert(0 if name == "pread64" else len(ARRAYS), (0, HEADER))
        assert sorted(seen.values()) == sorted(expected)


@pytest.mark.parametrize("layout", SHAPES)
@pytest.mark.parametrize(
    "ranks, engine",
    [
        (2, dict(ioengine="psync")),
        (4, dict(ioengine="mpiio")),
        (2, dict(ioengine="mpiio", collective=1)),
    ],
)
def test_each_rank_writes_its_own_offsets(layout, ranks, engine):
    options = dict(filename="f", verify="xxhash", group_reporting=1, **SHAPES[layout], **engine)
    write, read = run(under=mpirun(ranks), **options).jobs
    data = content("f")
    parts = [transfers(layout, rank, ranks) for rank in range(ranks)]
    writers = [{writer_of(data, offset) for offset, _ in part} for part in parts]
    assert all(len(own) == 1 for own in writers) and len(set().union(*writers)) == ranks

    header = layout == "hacc"
    total = sum(size for part in parts for _, size in part)
    assert len(data) == write["write"]["io_bytes"] == total + header * HEADER
    assert write["write"]["clat_ns"]["N"] == ranks * len(parts[0]) + header
    assert read["read"]["io_bytes"] == len(data)
    assert [(r["rank"], r["read_bytes"]) for r in read["pmbench"]["ranks"]] == [
        (r, total // ranks + header * HEADER * (r == 0)) for r in range(ranks)
    ]
    assert [host["read_bytes"] for host in read["pmbench"]["hosts"]] == [len(data)]
    pmbench("verify", *flags({**options, "numjobs": ranks}))


@pytest.mark.parametrize("ioengine", ["psync", "direct", "mmap", "fsdax", "io_uring", "mpiio"])
def test_a_checkpoint_reads_back_through_any_engine(ioengine, disk):
    if ioengine == "mpiio":
        need_mpi()
    options = dict(emulate=1, numjobs=2, verify="xxhash", unlink=1, group_reporting=1, optional=1)
    outcome = run(ioengine=ioengine, status=(0, REFUSED), **SHAPES["hacc"], **options)
    if outcome.status == REFUSED:
        assert ioengine == "io_uring", outcome
        pytest.skip(outcome.stderr)
    assert outcome.jobs[1]["pmbench"]["good_sectors"] == 2 * (HEADER + 38 * PARTICLES) // 4096
    assert not os.listdir()


def calls_on_f(calls, ranks=1, **options):
    """The log of those system calls on the file f, from all ranks in the order of time."""
    under = mpirun(ranks) if ranks > 1 else []
    command = [*under, *run_command([], dict(filename="f", **options))]
    log = strace(command, arguments=["-ttt", "-e", f"trace={calls}"]).expect(DONE).log
    return [line.split(" ", 1)[1] for line in sorted(log.splitlines()) if "/f>" in line]


@pytest.mark.parametrize("shared", [True, False])
def test_hacc_counts_the_header_for_every_rank_that_restarts(shared):
    """HACC-IO prints these byte counts for two ranks of 2048 particles."""
    names = dict(filename="f") if shared else {}
    jobs = run(numjobs=2, repeat=2, **SHAPES["hacc"], **names).jobs
    for job, counted in zip(jobs, (25321472 if shared else 50487296, 50487296)):
        facts = job["pmbench"]
        assert facts["tool_bytes"] == 2 * counted
        assert facts["tool_rate"] == pytest.approx(2e9 * counted / facts["tool_ns"] / MIB, rel=1e-3)


@pytest.mark.parametrize(
    "engine", [dict(ioengine="psync"), dict(ioengine="mpiio"), dict(ioengine="mpiio", fsync=1)]
)
def test_hacc_sets_the_length_and_reads_the_header_before_any_rank_goes_on(engine):
    calls = calls_on_f("ftruncate,pwrite64,pread64", 2, **SHAPES["hacc"], **engine)
    assert re.match(rf"ftruncate.*, {HEADER + 2 * 38 * PARTICLES}\)", calls[0])
    reads = [call for call in calls if call.startswith("pread64")]
    assert f", {HEADER}, 0)" in reads[0] and len(reads) == 1 + 2 * len(ARRAYS)


@pytest.mark.parametrize("ioengine", ["psync", "mpiio"])
def test_hacc_does_not_shorten_the_users_file(ioengine):
    if ioengine == "mpiio":
        need_mpi()
    make_file("f", HEADER + MIB)
    assert not calls_on_f("ftruncate", ioengine=ioengine, **SHAPES["hacc"])


@pytest.mark.parametrize("layout, creators", [("ior", 1), ("hacc", 1), ("mpi-io-test", 2)])
def test_independent_mpi_io_opens_a_shared_file_as_the_tool_does(layout, creators):
    """Of the ranks that open a file together, only the first creates it."""
    calls = calls_on_f("open,openat", 2, ioengine="mpiio", rw="write", **SHAPES[layout])
    assert sum("O_CREAT" in call for call in calls) == creators


@pytest.mark.parametrize("layout", SHAPES)
def test_a_layout_gives_no_advice_unless_asked(layout):
    assert all("FADV_NORMAL" in call for call in calls_on_f("fadvise64", **SHAPES[layout]))
    assert "FADV_SEQUENTIAL" in calls_on_f("fadvise64", fadvise_hint=1, **SHAPES[layout])[0]


def test_a_layout_syncs_once_between_its_phases_or_once_a_write(disk):
    def letters(**options):
        calls = calls_on_f("pwrite64,pread64,fsync", layout="ior", size="8k", bs="4k", **options)
        return "".join(call[1] for call in calls)

    assert letters() == "wwsrr"
    assert letters(fsync=1) == "wswsrr"


def test_other_engines_and_probe_drop_the_prefix(directory):
    outcome = trace(directory=f"pvfs2:{directory}", filename="f", **SHAPES["ior"])
    assert {call.path for call in outcome.calls} == {"f"}
    assert "first directory" not in outcome.stderr
    assert pmbench("probe", f"pvfs2:{directory}").stdout.split()[1] == str(directory)


def test_a_directory_named_like_a_prefix_stays_one_of_a_list(directory):
    os.mkdir("nfs")
    os.mkdir("other")
    run(directory=f"nfs:{directory}/other", numjobs=2, **SHAPES["ior"])
    assert len(os.listdir("nfs")) == len(os.listdir("other")) == 1


def test_the_shipped_ior_config_takes_a_prefix(directory):
    if "HYDRA" not in tool(mpirun(2)[0], "--version"):
        pytest.skip("mpirun is not MPICH's")
    config = ROOT / "configs/ior.ini"
    assert len(run(config, under=mpirun(2), directory=f"ufs:{directory}", segments=1).jobs) == 6
    assert not os.listdir()


def test_a_prefix_for_a_filesystem_that_is_not_mounted_there_is_refused(directory):
    need_mpi()
    outcome = refused(ioengine="mpiio", directory=f"pvfs2:{directory}", **SHAPES["ior"])
    outcome.says("not on a pvfs2 mount")
    assert not os.listdir()


def test_an_mpi_without_the_filesystems_driver_is_told_to_use_ufs(directory):
    if "HYDRA" not in tool(mpirun(1)[0], "--version"):
        pytest.skip("mpirun is not MPICH's")

    def on_orangefs(path):
        """Makes statfs give OrangeFS's magic number, by which ROMIO chooses its driver."""
        fault = ["-e", "trace=statfs", "-e", "inject=statfs:poke_exit=@arg2=2805032000000000"]
        job = dict(ioengine="mpiio", directory=path, **SHAPES["ior"])
        return strace(run_command([], job), arguments=fault)

    on_orangefs(directory).expect(FAILED).says("--directory=ufs:")
    on_orangefs(f"ufs:{directory}").expect(DONE)


def test_the_tools_figure_and_the_durable_one(disk):
    outcome = trace(filename="f", **SHAPES["ior"])
    write = outcome.jobs[0]
    facts = write["pmbench"]
    assert facts["tool_rate"] == pytest.approx(write["write"]["bw_bytes"] / MIB, rel=1e-3)
    assert facts["durable_rate"] < facts["tool_rate"] and len(outcome.named("fsync")) == 1
    assert "client" in outcome.jobs[1]["pmbench"]["warnings"][0]["message"]

    write, read = run(filename="g", fsync=1, invalidate=1, **SHAPES["mpi-io-test"]).jobs
    facts, calls = write["pmbench"], write["write"]["lat_ns"]
    summed = 1e3 * write["write"]["io_bytes"] / (calls["mean"] * calls["N"])
    assert facts["tool_rate"] == facts["durable_rate"] == pytest.approx(summed, rel=1e-3)
    assert "client" not in str(read["pmbench"]["warnings"])


def test_no_durable_figure_for_writes_that_never_become_durable(memory_directory):
    def durable_rate(**options):
        return run(rw="write", unlink=1, **SHAPES["ior"], **options).facts["durable_rate"]

    assert durable_rate(ioengine="fsdax", emulate=1) > 0
    assert durable_rate(ioengine="fsdax", emulate=1, store="cached") is None
    assert durable_rate(directory=memory_directory) is None
    assert durable_rate(directory=memory_directory, fsync=1) is None


@pytest.mark.parametrize("options", [{}, dict(end_fsync=1)], ids=str)
def test_mpi_io_really_syncs_for_its_durable_figure(options, disk):
    need_mpi()
    outcome = trace(filename="f", rw="write", ioengine="mpiio", **options, **SHAPES["ior"])
    assert outcome.named("pwrite64", "fsync")[-1].name == "fsync"


@pytest.mark.parametrize("ranks", [1, 2])
def test_each_point_and_repeat_makes_the_file_anew_unless_it_was_the_users(ranks):
    def removals():
        command = run_command(
            ["--sweep.randseed=1,2"], dict(filename="f", repeat=2, **SHAPES["ior"])
        )
        under = mpirun(ranks) if ranks > 1 else []
        log = strace([*under, *command], arguments=["-s9", "-e", "trace=unlink,unlinkat"])
        return len(re.findall(r'"f".* = 0', log.expect(DONE).log))

    assert removals() == 3
    assert removals() == 0


def test_a_layout_does_not_remove_what_another_job_wrote():
    ior = "layout=ior rw=write size=16k bs=4k stonewall"
    run(job_file(f"[a] {ior} [b] rw=write offset=1m size=4k stonewall [c] {ior}"), filename="f")
    assert len(content("f")) == MIB + 4 * KIB


def test_no_rank_faults_a_new_shared_file_in_before_the_clock(memory_directory):
    job = dict(layout="ior", rw="write", ioengine="mmap", size="1m", segments=4)
    outcome = run(under=mpirun(2), filename=memory_directory / "f", **job)
    assert outcome.job["minf"] >= 8 * MIB // os.sysconf("SC_PAGE_SIZE")


def test_a_read_phase_is_skipped_with_its_write_phase():
    if "libpmem2" not in pmbench("--version").stdout:
        pytest.skip("this build has no libpmem2")
    before = make_file("f", MIB)
    # libpmem2 cannot be held to one flush instruction, which matters only to the write phase.
    engine = dict(ioengine="fsdax", emulate=1, copy="libpmem2", store="clwb")
    job = dict(layout="ior", filename="f", unlink=1, optional=1, **engine)
    assert run(rw="read", **job).job["read"]["io_bytes"]
    refused(verify="xxhash", **job).says("every job is skipped")
    assert content("f") == before


def test_a_build_without_mpi_refuses_to_run_as_several_copies():
    if "mpiio" in pmbench("--version").stdout:
        pytest.skip("this build has MPI")
    refused(ioengine="null", env={"PMI_SIZE": 4}).says("without MPI", "4 copies")


def test_rank_counts_overlay_as_a_scaling_plot():
    for ranks in (1, 2):
        run(f"--output={ranks}.json", under=mpirun(ranks), unlink=1, **SHAPES["ior"])
    page = pmbench("report", "1.json", "2.json", "--output-format=html").stdout
    assert ">tasks (log scale)<" in page and "1.json: job" not in page


def test_a_layout_refuses_what_it_cannot_honour():
    refused(layout="ior", runtime=5).says("runtime")
    refused(layout="ior", size="10k", bs="4k").says("multiple")
    refused(layout="ior", collective=1).says("mpiio")


def test_any_job_spans_ranks_on_different_cores():
    outcome = run(under=mpirun(2), filename="f", rw="randwrite", size="1m", range="split")
    assert [job["write"]["io_bytes"] for job in outcome.jobs] == [MIB // 2] * 2
    cpus = {job["pmbench"]["threads"][0]["cpu"] for job in outcome.jobs}
    assert len(cpus) == min(2, len(os.sched_getaffinity(0)))


@pytest.mark.parametrize(
    "options",
    [
        dict(ioengine="mpiio", collective=1, **SHAPES["ior"]),
        dict(ioengine="mpiio", **SHAPES["ior"]),
        dict(ioengine="mpiio", fsync=1, **SHAPES["hacc"]),
        dict(rw="write", size="1m", time_based=1, runtime=50, overwrite=1),
    ],
)
def test_one_ranks_failure_stops_all_with_one_message(options):
    # Only rank 1 runs under strace, which fails its writes.
    fail = [
        "strace",
        "-f",
        "-o/dev/null",
        "-P",
        os.path.abspath("f"),
        "-einject=pwrite64:error=ENOSPC",
    ]
    script = (
        'n=$1; shift; if [ "$PMI_RANK$OMPI_COMM_WORLD_RANK" != 1 ]; then shift "$n"; fi; exec "$@"'
    )
    under = [*mpirun(2), "sh", "-c", script, "sh", len(fail), *fail]
    env = {"ASAN_OPTIONS": "exitcode=99:detect_leaks=0"}
    outcome = run(
        under=under,
        env=env,
        status=FAILED,
        filename="f",
        **options,
        **({"mpi_hints": "romio_cb_write=disable"} if options.get("ioengine") == "mpiio" else {}),
    )
    outcome.says(f"rank 1 on {os.uname().nodename}", "space")
    assert len(re.findall("pmbench: (?!note)", outcome.stderr)) == 1
    assert not outcome.json["pmbench"]["complete"]


@pytest.mark.parametrize("depth", [1, 16])
def test_mpi_io_tests_figure_holds_on_a_queued_engine(depth):
    need_engine("io_uring")
    job = dict(layout="mpi-io-test", ioengine="io_uring", bs="256k", segments=64, rw="write")
    outcome = run(iodepth=depth, status=(DONE, REFUSED), **job)
    if outcome.status == REFUSED:
        pytest.skip(f"io_uring does not work here: {outcome.stderr}")
    # Calls that do not overlap cannot take longer in all than the window does.
    assert outcome.facts["tool_rate"] * 1e6 >= 0.999 * outcome.job["write"]["bw_bytes"]
    assert ("iodepth has no effect" in outcome.stderr) == (depth > 1)


@pytest.mark.parametrize("given, cold", [({}, True), (dict(prefault=1), False)])
def test_a_mapped_read_phase_takes_its_own_page_faults(memory_directory, given, cold):
    if os.environ.get("PMBENCH_SANITIZE") == "thread":
        pytest.skip("ThreadSanitizer faults in pages of its own for each that is read")
    job = dict(layout="ior", ioengine="mmap", directory=memory_directory, size="32m", huge_pages=0)
    _, read = run(**job, **given).jobs
    assert (read["minf"] >= 32 * MIB // (64 * KIB)) == cold


def test_ranks_wait_for_each_others_ramps():
    # Rank 1's first sync, which ends its ramp, takes a second.
    slow = "strace -f -o/dev/null -e fsync -einject=fsync:delay_exit=1s:when=1"
    script = f'[ "$PMI_RANK$OMPI_COMM_WORLD_RANK" = 1 ] && exec {slow} "$@"; exec "$@"'
    make_file("0", MIB)
    make_file("1", MIB)
    job = dict(filename_format="$jobnum", rw="write", end_fsync=1, ramp_time=0.05, rate_iops=200)
    under = [*mpirun(2), "sh", "-c", script, "sh"]
    run(under=under, env={"ASAN_OPTIONS": "detect_leaks=0"}, number_ios=20, **job)
    assert abs(os.stat("0").st_mtime - os.stat("1").st_mtime) < 0.5


def test_exitall_stops_the_other_ranks_too():
    make_file("0", 8 * KIB)
    make_file("1", 4 * MIB)
    job = dict(filename_format="$jobnum", rate_iops=100, exitall=1, repeat=2)
    outcome = run(under=mpirun(2), **job)
    assert [job["read"]["total_ios"] < 1024 for job in outcome.jobs] == [True, True]
    assert not any(job["pmbench"]["partial"] for job in outcome.jobs)


def test_a_mounted_device_that_only_rank_1_writes_is_refused(loop_device, mount):
    device = loop_device()
    tool("mkfs.ext4", "-qF", device)
    mount(device)
    make_file("target0", MIB)
    os.symlink(device, "target1")
    job = dict(filename_format="target$jobnum", rw="write", size="1m")
    refused(DESTROY, under=mpirun(2), **job).says("mounted")
