"""The list of steps: its order, its geometry and its space, where several features meet."""

import fcntl
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from support import (
    DONE,
    FAILED,
    KIB,
    MIB,
    PMBENCH,
    ROOT,
    content,
    environment,
    execute,
    finish,
    flags,
    is_intact,
    job_file,
    make_file,
    mpirun,
    need_engine,
    pmbench,
    refused,
    run,
    run_command,
    strace,
    tool,
    trace,
)


def plan(*args, under=(), **options):
    command = [*under, PMBENCH, "run", *args, *flags(options), "--dry-run=json"]
    return execute(command).expect(DONE).json


def order(text):
    """Each step as its job's name and its repeat: "a0 b0 a1 b1"."""
    steps = plan(job_file(text), size="64k")["steps"]
    return " ".join(f"{step['jobs'][0]['name']}{step['repeat']}" for step in steps)


TURNS, SERIAL = "a0 b0 a1 b1", "a0 a1 b0 b1"
PAIRS = {
    "two writers": ("rw=write", "rw=randwrite", TURNS),
    "a writer and a reader": ("rw=write", "rw=read", TURNS),
    "files that do not outlive their step": ("rw=write unlink=1", "rw=read unlink=1", TURNS),
    "other files": ("rw=write file_append=1", "rw=write filename_format=g", TURNS),
    "stamps under plain writes": ("rw=write verify=md5", "rw=randwrite", SERIAL),
    "a check of stamps": ("rw=write verify=md5", "rw=read verify=md5", SERIAL),
    "an append": ("rw=write file_append=1", "rw=read", SERIAL),
    "a deletion": ("rw=write unlink=1", "rw=write", SERIAL),
    "a layout": ("layout=ior bs=4k rw=write", "rw=write", SERIAL),
    "a first writer that would come last": ("rw=write", "rw=write repeat=1", "a0 a1 b0"),
}


@pytest.mark.parametrize("name", PAIRS)
def test_repeats_take_turns_only_between_independent_points(name):
    a, b, expected = PAIRS[name]
    assert order(f"[global] filename_format=f repeat=2 stonewall [a] {a} [b] {b}") == expected


def test_a_layouts_repeat_does_not_delete_a_later_sections_file():
    text = "[global] filename=f [a] layout=ior size=256k repeat=2 [b] stonewall rw=write size=1m"
    run(job_file(text + " zero_buffers"))
    assert content("f") == bytes(MIB)


def test_a_repeated_check_comes_before_a_later_plain_write():
    text = (
        "[global] filename=f size=256k stonewall [a] rw=write verify=md5 "
        "[b] rw=read verify=md5 repeat=2 [c] rw=write"
    )
    assert run(job_file(text)).jobs[1]["pmbench"]["good_sectors"] == 2 * 64


@pytest.mark.parametrize(
    "writer, cause",
    [
        ("rw=write", "without verify"),
        ("rw=write verify=md5 bs=512", "size"),
        ("", "no job"),
    ],
)
def test_a_check_that_could_only_fail_is_refused(writer, cause):
    text = f"[global] filename=f size=64k stonewall [a] {writer} [b] rw=read verify=md5"
    refused(job_file(text)).says("cannot verify", cause)
    assert os.listdir() == ["job.fio"]


def test_a_check_after_a_partial_write_finds_just_that():
    text = "[global] filename=f size=1m verify=md5 stonewall [a] rw=randwrite number_ios=9 [b]"
    facts = run(job_file(text)).jobs[1]["pmbench"]
    assert (facts["good_sectors"], facts["bad_sectors"]) == (9, None)


@pytest.mark.parametrize("size", [dict(size="100%"), {}])
def test_geometry_is_resolved_once(size):
    make_file("f", 4 * MIB)
    facts = run(filename="f", rw="write", offset="1m", repeat=3, **size).facts
    assert [repeat["write_bytes"] for repeat in facts["repeats"]] == [3 * MIB] * 3
    assert os.path.getsize("f") == 4 * MIB


def test_a_percentage_outlasts_the_file_that_it_was_taken_from():
    make_file("f", MIB)
    facts = run(filename="f", rw="write", size="50%", unlink=1, repeat=2).facts
    assert [repeat["write_bytes"] for repeat in facts["repeats"]] == [MIB // 2] * 2


@pytest.fixture
def small(mount):
    """A filesystem with 16 MiB free."""
    return mount("-t", "tmpfs", "-o", "size=16m", "tmpfs")


def test_every_repeat_of_an_append_needs_space(small):
    job = dict(directory=small, rw="write", file_append=1, size="4m")
    refused(repeat=10, **job).says("repeat 5 of 10", "not enough space")
    assert not os.listdir(small)
    run(repeat=10, unlink="new", **job)
    run(repeat=4, **job)


def test_ranks_share_the_free_space(small):
    job = dict(directory=small, rw="write", under=mpirun(3))
    refused(size="6m", **job).says("not enough space")
    assert not os.listdir(small)
    run(size="5m", **job)


@pytest.fixture
def cgroup(undo):
    """A launcher for a command in a cgroup with 64 MiB of memory."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    old = "memory" in own
    parent = f"/sys/fs/cgroup/memory{own['memory']}" if old else f"/sys/fs/cgroup{own['']}"
    group = Path(parent) / f"pmbench-test-{os.getpid()}"
    try:
        group.mkdir()
        undo.callback(group.rmdir)
        (group / ("memory.limit_in_bytes" if old else "memory.max")).write_text(str(64 * MIB))
    except OSError as error:
        pytest.skip(f"cannot make a cgroup with a memory limit: {error}")
    return ["sh", "-c", f'echo $$ >{group}/cgroup.procs && exec "$@"', "sh"]


def test_a_cgroups_memory_limit_counts_as_space(cgroup, memory_directory):
    refused(under=cgroup, directory=memory_directory, size="128m").says("not enough space")
    refused(under=cgroup, memory_node="local", size="128m").says("not enough space")


@pytest.mark.parametrize(
    "job",
    [
        dict(layout="ior", size="1m"),
        dict(layout="hacc", particles=2048, numjobs=2, filename="f"),
        dict(rw="write", size="1m", io_size=5000, loops=3, repeat=2, unlink=1),
    ],
)
def test_the_dry_run_counts_the_bytes_that_strace_does(job):
    planned = plan(**job)
    log = strace(run_command([], job), arguments=["-e", "trace=pwrite64,pwritev"]).expect(DONE).log
    written = {
        call: sum(map(int, re.findall(rf"^{call}\(.* = (\d+)$", log, re.M)))
        for call in ("pwrite64", "pwritev")
    }
    assert (planned["write_bytes"], planned["prefill_bytes"]) == tuple(written.values())


def test_the_dry_run_says_so_in_words():
    text = pmbench("run", "--layout=ior", "--size=1m", "--dry-run").stdout
    assert "0 B to prefill new files, and 1 MiB by the jobs" in text


POOL = dict(ioengine="pmemblk", emulate=1, rw="write")


def test_a_pool_of_few_large_blocks(memory_directory):
    need_engine("pmemblk")
    job = run(directory=memory_directory, bs="256k", size="16m", **POOL).job
    assert job["write"]["io_bytes"] == 16 * MIB


@pytest.mark.parametrize("sweep", ["ioengine=psync,pmemblk,mmap", "bs=4k,512", "size=1m,64m"])
def test_a_sweep_makes_its_own_pool_again(memory_directory, sweep):
    need_engine("pmemblk")
    job = {key: value for key, value in dict(POOL, size="1m").items() if not sweep.startswith(key)}
    outcome = run(f"--sweep.{sweep}", directory=memory_directory, optional=1, **job)
    assert len(outcome.jobs) == sweep.count(",") + 1
    assert not outcome.json["pmbench"]["skipped"] and "unwritten" not in outcome.warnings


@pytest.mark.parametrize("other", [dict(bs=512), dict(size="64m")])
def test_an_older_pool_that_does_not_fit_is_refused_and_kept(memory_directory, other):
    need_engine("pmemblk")
    job = dict(POOL, filename=memory_directory / "pool", size="1m")
    run(**job)
    before = content(job["filename"])
    refused(**{**job, **other}).says("cannot change")
    assert is_intact(job["filename"], before)


def test_a_pool_in_use_is_not_called_damaged(memory_directory):
    need_engine("pmemblk")
    job = dict(POOL, filename=memory_directory / "pool", size="1m")
    run(**job)
    with open(job["filename"]) as pool:
        fcntl.flock(pool, fcntl.LOCK_EX)
        refused(**job).says("another program has locked")


def test_ranks_take_turns_to_look_into_their_pools(memory_directory):
    """Before each repeat, all ranks open all pools at once."""
    need_engine("pmemblk")
    jobs = run(directory=memory_directory, size="64k", repeat=20, under=mpirun(3), **POOL).jobs
    assert [job["write"]["io_bytes"] for job in jobs] == [20 * 64 * KIB] * 3


def test_two_jobs_cannot_open_one_pool(memory_directory):
    need_engine("pmemblk")
    refused(job_file("[a] [b]"), filename=memory_directory / "p", size="1m", **POOL).says(
        "only one"
    )


@pytest.fixture
def colliding():
    """Four threads whose generated names lead to two files."""
    os.mkdir("a")
    os.mkdir("b")
    return dict(directory="a:b", filename_format="data", numjobs=4, rw="write", size="1m")


def test_a_file_is_known_by_what_it_is(colliding):
    outcome = run(group_reporting=1, **colliding)
    assert outcome.facts["working_set_bytes"] == 2 * MIB
    assert "range=split" in outcome.warnings["overlap"]["remedy"]
    refused(verify="md5", **colliding).says("cannot verify", "range=split")


def test_the_remedy_for_colliding_names_works(colliding):
    outcome = trace(range="split", verify="md5", **colliding)
    writes = [(call.path, call.offset) for call in outcome.named("pwrite64")]
    assert len(writes) == len(set(writes)) == 256
    assert "overlap" not in outcome.warnings


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_links_lead_to_one_file(link):
    data = make_file("f", MIB)
    link("f", "g")
    path = job_file("[global] rw=write [a] filename=f [b] filename=g")
    refused(path, unlink=1).says("links to one file")
    assert is_intact("f", data)
    assert "stonewall" in run(path).warnings["overlap"]["remedy"]


def test_threads_that_stop_before_they_meet_do_not_overlap():
    job = dict(filename="f", filesize="32m", size="16m", numjobs=2, rw="write", bs="1m")
    assert "overlap" not in run(offset_increment="16m", **job).warnings
    remedy = run(offset_increment="15m", **job).warnings["overlap"]["remedy"]
    assert "range=split in the place of offset_increment" in remedy
    assert "overlap" not in run(range="split", **job).warnings


def test_what_another_process_appends_is_kept():
    make_file("log", 4 * KIB)
    text = "[wait] ioengine=null time_based runtime=0.2 [log] stonewall filename=log rw=write "
    text += "file_append=1 size=64k rate_iops=40 zero_buffers"
    command = run_command([job_file(text)], {})
    pipe, lines = subprocess.PIPE, 0
    with subprocess.Popen(command, env=environment(), stdout=pipe, stderr=pipe, text=True) as child:
        while child.poll() is None:
            with open("log", "ab") as log:
                log.write(b"a line of the user's\n")
            lines += 1
            time.sleep(0.002)
        finish(child).expect(DONE)
    assert content("log").count(b"a line of the user's\n") == lines


def meanwhile(action, *args, head=b"", **options):
    """Runs a job on f, and takes the action once f has bytes in it that start with the head."""

    def is_ready():
        return os.path.exists("f") and os.path.getsize("f") and content("f").startswith(head)

    command = run_command(args, dict(filename="f", size="64k", **options))
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment(), stdout=pipe, stderr=pipe, text=True) as child:
        while child.poll() is None and not is_ready():
            time.sleep(0.01)
        time.sleep(0.2)
        action()
        return finish(child)


def test_verify_does_not_blame_the_disk_for_another_programs_append():
    def append():
        with open("f", "ab") as log:
            log.write(bytes(4096))

    Path("f").touch()
    outcome = meanwhile(append, rw="write", file_append=1, verify="md5", rate_iops=16)
    assert "misplaced" not in outcome.expect(1).says("another program has appended").stderr


@pytest.mark.parametrize(
    "text",
    [
        "[a] rw=write unlink=new rate_iops=16 verify=md5 do_verify=0",
        "[a] rw=write [wait] stonewall ioengine=null rate_iops=16 [b] stonewall unlink=new",
        "[a] layout=ior [wait] stonewall ioengine=null rate_iops=16 [b] stonewall layout=ior",
    ],
)
def test_a_file_that_took_the_place_of_the_runs_own_is_not_deleted(text):
    data = make_file("mine", MIB)
    # A stamp shows that the job has the file open, however long a busy disk took over the prefill.
    head = b"PMBV" if "verify" in text else b""
    outcome = meanwhile(lambda: os.rename("mine", "f"), job_file(text), head=head, bs="4k")
    assert ("no longer the file" in outcome.stderr) == ("[b]" in text)
    outcome.expect(FAILED if "[b]" in text else DONE)
    assert is_intact("f", data)


def test_the_output_does_not_replace_a_mounted_image(loop_device, mount):
    device = loop_device()
    tool("mkfs.ext4", "-qF", device)
    mount(device)
    refused("--output=loop.img", ioengine="null", size="1m").says("mounted")


def test_unlink_new_spares_older_files():
    make_file("old", 64 * KIB)
    outcome = run(filename="old:new", rw="write", size="128k", unlink="new")
    assert os.listdir() == ["old"] and "deletes" not in outcome.stderr


def test_unlink_new_takes_what_an_earlier_section_made():
    run(job_file("[a] rw=write [b] stonewall unlink=new"), filename="f", size="64k")
    assert os.listdir() == ["job.fio"]


def test_unlink_1_says_that_it_deletes_an_older_file():
    make_file("old", 64 * KIB)
    run(filename="old", rw="write", unlink=1).says("note: unlink=1 deletes old", "unlink=new")
    assert not os.listdir()


def test_no_shipped_config_deletes_an_older_file():
    configs = {path.name: path.read_text() for path in (ROOT / "configs").glob("*.ini")}
    assert {*re.findall(r"^unlink=(\w+)", "\n".join(configs.values()), re.M)} == {"new"}
    make_file("table", MIB)
    brief = dict(size="1m", runtime=0.01, ramp_time=0, repeat=1)
    run(ROOT / "configs/dsync.ini", filename="table", **brief)
    assert os.path.getsize("table") == MIB


def test_a_later_job_does_not_wait_for_an_earlier_ones_writes(disk):
    path = job_file("[global] size=64k rw=write stonewall [a] filename=f [b] filename=g")
    command = ["strace", "-fy", "-s0", "-o", "log", "-e", "trace=pwrite64,sync_file_range"]
    execute([*command, *run_command([path], {})], {"ASAN_OPTIONS": "detect_leaks=0"}).expect(DONE)
    calls = re.findall(r"(\w+)\(\d+<.*/(\w)>", Path("log").read_text())
    last_of_a = max(i for i, call in enumerate(calls) if call == ("pwrite64", "f"))
    assert ("sync_file_range", "f") in calls[last_of_a : calls.index(("pwrite64", "g"))]


def test_no_thread_changes_the_working_directory():
    job = dict(layout="ior", ioengine="libpmem", emulate=1, filename="f", numjobs=3, repeat=2)
    command = ["strace", "-f", "-o", "log", "-e", "trace=chdir,fchdir,execve"]
    execute([*command, *run_command([], job)], {"ASAN_OPTIONS": "detect_leaks=0"}).expect(DONE)
    assert len({*re.findall(r"^(\d+) +\w+\(", Path("log").read_text(), re.M)}) == 1
