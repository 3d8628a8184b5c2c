# guests: nvdimm memmap
"""A run builds the stacks that it reports, and leaves the machine as it found it."""

import contextlib
import fcntl
import glob
import json
import mmap
import os
import re
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import (
    DESTROY,
    DONE,
    FAILED,
    MIB,
    PMBENCH,
    ROOT,
    TIMEOUT_S,
    Outcome,
    content,
    environment,
    execute,
    finish,
    job_file,
    refused,
    run,
    run_command,
    tool,
)

FIRST, SECOND = "namespace0.0", "namespace1.0"
SMOKE, MODES = ROOT / "configs/smoke.ini", ROOT / "configs/modes.ini"
SMALL = dict(namespace_map="mem", size="2m", bs="64k", rw="read", timing="off")
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

# The namespace's mode, and whether its files are DAX. None means that it has no filesystem.
ROWS = {
    "sector-cached": ("sector", False),
    "sector-direct": ("sector", False),
    "fsdax-cached": ("fsdax", False),
    "fsdax-dax": ("fsdax", True),
    "fsdax-mapped": ("fsdax", True),
    "fsdax-libpmem": ("fsdax", True),
    "devdax": ("devdax", None),
}

LAYOUT = os.environ.get("PMBENCH_GUEST")
two_sockets = pytest.mark.skipif(LAYOUT != "nvdimm", reason="needs the two nodes of layout nvdimm")
# Emulation is slow, so what does not depend on the layout is shared out between the two.
in_nvdimm = pytest.mark.skipif(LAYOUT != "nvdimm", reason="runs in layout nvdimm")
in_memmap = pytest.mark.skipif(LAYOUT != "memmap", reason="runs in layout memmap")


def listing():
    return {entry["dev"]: entry for entry in json.loads(tool("ndctl", "list", "-N"))}


def machine():
    """All that a run has to put back. A namespace that is made again has a new UUID."""
    namespaces = {name: {**entry, "uuid": None} for name, entry in listing().items()}
    # The guest's own scripts note in /run/vm which drivers they have loaded.
    files = sorted(path for path in Path("/run").rglob("*") if not path.is_relative_to("/run/vm"))
    return namespaces, Path("/proc/self/mountinfo").read_text(), files


def device_of(entry):
    return "/dev/" + (entry.get("blockdev") or entry["chardev"])


def reconfigure(name, *options):
    tool("ndctl", "create-namespace", "-fe", name, *options)
    return device_of(listing()[name])


def mounts_of(pid, entry):
    """The mount point, type and options of each mount of a namespace that a process sees."""
    number = os.stat(device_of(entry)).st_rdev
    lines = [line.split() for line in Path(f"/proc/{pid}/mountinfo").read_text().splitlines()]
    wanted = f"{os.major(number)}:{os.minor(number)}"
    return [(words[4], words[-3], words[-1]) for words in lines if words[2] == wanted]


def is_dax(path):
    """Asks statx about a new file, since a job may have removed its own."""
    try:
        output = tool("xfs_io", "-f", "-c", "statx -r", path)
    finally:
        os.unlink(path)
    statx_attr_dax = 0x200000
    return bool(int(re.search(r"attributes = (\w+)", output)[1], 16) & statx_attr_dax)


def look(pid):
    """The first namespace as ndctl and the kernel see it: its mode, DAX, and its mounts."""
    entry = listing()[FIRST]
    mounts = mounts_of(pid, entry)
    assert not mounts_of("self", entry), "the mount is not private"
    dax = is_dax(f"/proc/{pid}/root{mounts[0][0]}/probe") if mounts else None
    return entry, dax, mounts


def wait_until_blocked(child):
    """Whether the process came to sleep in a write to standard error, rather than ending."""
    deadline = time.monotonic() + TIMEOUT_S
    while child.poll() is None:
        if Path(f"/proc/{child.pid}/syscall").read_text().startswith("1 0x2 "):
            return True
        assert time.monotonic() < deadline, "the run hangs"
        time.sleep(0.05)
    return False


def watch(*args, **options):
    """Run, and see for each point the stack that it ran on.

    pmbench announces each step before it takes it. Its standard error is a pipe with room for one
    message, so the run stands still at the next announcement until the last one is read.
    """
    command = run_command([*args, DESTROY, "--output=out.json"], options)
    journal, views, stderr = Path("out.json.journal"), [], b""
    reader, writer = os.pipe2(os.O_DIRECT | os.O_CLOEXEC)
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, mmap.PAGESIZE)
    child = subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL, stderr=writer)
    os.close(writer)
    with child, open(reader, "rb", buffering=0) as pipe:
        try:
            while select.select([pipe], [], [], TIMEOUT_S)[0] and wait_until_blocked(child):
                lines = journal.read_text().splitlines() if journal.exists() else []
                points = sum('"jobname"' in line for line in lines)
                if points > len(views):
                    views += [look(child.pid)] * (points - len(views))
                stderr += pipe.read(mmap.PAGESIZE)
        finally:
            child.kill()
        stderr += pipe.read()
    outcome = Outcome(command, child.returncode, "", stderr.decode()).expect(DONE)
    outcome.stdout = Path("out.json").read_text()
    return outcome, views


def assert_rows_ran_on_their_stacks(outcome, views):
    assert len(views) == len(outcome.jobs)
    for job, (entry, dax, mounts) in zip(outcome.jobs, views):
        name, facts = job["jobname"], job["pmbench"]
        assert (entry["mode"], dax) == ROWS[name], name
        assert (facts["namespace_mode"], facts["dax"]) == (entry["mode"], dax is not False), name
        for _, kind, options in mounts:
            assert (kind, "dax=always" in options) == ("xfs", dax), name
        assert job["read"]["io_bytes"] + job["write"]["io_bytes"] > 0, name
        assert facts["emulated"], name
        if name in ("fsdax-mapped", "fsdax-libpmem", "devdax"):
            assert facts["page_size"] == 2 * MIB, name


@pytest.fixture
def unchanged():
    """Gives a check that the machine is as it was when the test began."""
    before = machine()

    def check():
        assert machine() == before

    return check


@contextlib.contextmanager
def running(*args, targets, **options):
    """Start a long run, and yield once it has that many pmem targets open or mapped."""
    command = run_command([*args, DESTROY], dict(time_based=1, runtime=50, **SMALL, **options))
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment(), stdout=pipe, stderr=pipe, text=True) as child:
        try:
            deadline = time.monotonic() + TIMEOUT_S
            while len(mapped_files(child.pid)) < targets:
                assert child.poll() is None, child.stderr.read()
                assert time.monotonic() < deadline, "the jobs never started"
                time.sleep(0.1)
            yield child
        finally:
            child.kill()


def mapped_files(pid):
    """The device and path of each mapping of a pmem target."""
    lines = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    targets = "/run/pmbench-", "/dev/dax"
    return {(words[3], words[5]) for words in lines if words[5:] and words[5].startswith(targets)}


def test_smoke_builds_every_mode(unchanged):
    outcome, views = watch(SMOKE, namespace=FIRST, size="2m")
    assert [job["jobname"] for job in outcome.jobs] == [r for r in ROWS if r != "fsdax-libpmem"]
    assert_rows_ran_on_their_stacks(outcome, views)
    assert all(job["read"]["io_bytes"] and job["write"]["io_bytes"] for job in outcome.jobs)
    unchanged()


def test_modes_compares_every_mode_on_one_working_set(unchanged):
    outcome, views = watch(
        MODES, namespace=FIRST, size="4m", ramp_time=0, runtime=0.05, numjobs=2, repeat=1
    )
    points = [(job["jobname"], job["job options"]["rw"]) for job in outcome.jobs]
    assert points == [(row, rw) for row in ROWS for rw in ("randread", "randwrite")]
    assert_rows_ran_on_their_stacks(outcome, views)
    assert {job["pmbench"]["working_set_bytes"] for job in outcome.jobs} == {4 * MIB}
    assert "not-durable" not in outcome.warnings
    unchanged()


def wrap_mkfs(script):
    """An environment whose mkfs.ext4 runs some shell commands first."""
    os.mkdir("bin")
    wrapper = Path("bin/mkfs.ext4").resolve()
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("mkfs.ext4")} "$@"\n')
    wrapper.chmod(0o755)
    return {"PATH": f"{wrapper.parent}:{os.environ['PATH']}"}


@in_memmap
def test_consecutive_points_share_a_stack(directory, unchanged):
    env = wrap_mkfs(f"echo made >>{directory}/calls")
    sweep = ["--sweep.ioengine=fsdax,psync", "--sweep.numjobs=1,2", "--group_reporting=1"]
    outcome = run(DESTROY, *sweep, env=env, namespace=FIRST, filesystem="ext4", dax=1, **SMALL)
    assert [job["pmbench"]["dax"] for job in outcome.jobs] == [True] * 4
    assert outcome.jobs[0]["pmbench"]["page_size"] == 2 * MIB
    assert Path("calls").read_text() == "made\n"
    unchanged()


@in_nvdimm
def test_a_dry_run_needs_no_root_and_lists_the_steps_of_the_real_one(memory_directory):
    memory_directory.chmod(0o755)
    binary = shutil.copy(PMBENCH, memory_directory)
    path = job_file("[a] ioengine=fsdax [b] stonewall ioengine=devdax", memory_directory / "job")
    command = run_command([path], dict(namespace=FIRST, filesystem="ext4", **SMALL))[1:-1]
    device = device_of(listing()[FIRST])
    before = fill(device), listing(), machine()
    dry = execute([*NOBODY, binary, *command, "--dry-run"]).expect(DONE)
    assert (content(device, 2 * MIB), listing(), machine()) == before
    steps = re.findall(r"^Change: (.*)", dry.stdout, re.M)
    for word in ("fsdax", "ext4", "mount", "devdax"):
        assert word in " ".join(steps)
    execute([*NOBODY, binary, *command, DESTROY]).expect(2).says("root|sudo")
    real = execute([PMBENCH, *command, DESTROY]).expect(DONE)
    assert re.findall(r"^pmbench: (?!note|warning)(.*)", real.stderr, re.M) == steps


@two_sockets
def test_two_sockets_at_once(unchanged):
    path = job_file(
        f"[a] namespace={FIRST} ioengine=fsdax filesystem=ext4 "
        f"[b] namespace={SECOND} ioengine=devdax"
    )
    with running(path, targets=2) as child:
        now = listing()
        assert (now[FIRST]["mode"], now[SECOND]["mode"]) == ("fsdax", "devdax")
        ((point, _, _),) = mounts_of(child.pid, now[FIRST])
        paths = {path for _, path in mapped_files(child.pid)}
        (file,) = paths - {device_of(now[SECOND])}
        assert file.startswith(point)
        time.sleep(1)
        child.terminate()
        outcome = finish(child, TIMEOUT_S).expect(128 + signal.SIGTERM)
    regions = [Path(f"/sys/bus/nd/devices/region{number}/numa_node") for number in (0, 1)]
    nodes = [job["pmbench"]["threads"][0]["node"] for job in outcome.jobs]
    assert nodes == [int(region.read_text()) for region in regions]
    unchanged()


def fill(device):
    data = os.urandom(2 * MIB)
    with open(device, "r+b") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    return data


@contextlib.contextmanager
def intact(device):
    """Checks that the block leaves a device's bytes, and every namespace's UUID, alone."""
    before = content(device, 2 * MIB), listing()
    yield
    tool("blockdev", "--flushbufs", device)
    assert (content(device, 2 * MIB), listing()) == before


DEVDAX = dict(namespace=FIRST, ioengine="devdax", **SMALL)


@in_nvdimm
def test_a_filesystem_is_refused_without_the_flag_and_while_mounted(mount):
    device = device_of(listing()[FIRST])
    tool("mkfs.ext4", "-qF", device, "8m")
    with intact(device):
        refused(**DEVDAX).says(DESTROY, "ext4", FIRST)
    point = mount(device)
    (point / "file").write_text("precious")
    tool("mount", "-o", "remount,ro", point)
    with intact(device):
        refused(DESTROY, **DEVDAX).says("mounted", str(point))
    assert (point / "file").read_text() == "precious"


@in_nvdimm
def test_a_held_device_is_refused():
    device = device_of(listing()[FIRST])
    fill(device)
    with intact(device), open(os.open(device, os.O_RDONLY | os.O_EXCL)):
        refused(DESTROY, **DEVDAX).says("held|in use|busy|open")


@in_nvdimm
def test_a_missing_mkfs_is_found_before_the_first_point(directory):
    device = device_of(listing()[FIRST])
    fill(device)
    path = job_file("[a] ioengine=devdax [b] stonewall ioengine=fsdax filesystem=xfs")
    # pmbench may look beyond PATH, so the program itself is hidden, in a private mount namespace.
    script = f'mount --bind /dev/null {os.path.realpath(shutil.which("mkfs.xfs"))} && exec "$@"'
    hidden = ["unshare", "--mount", "sh", "-c", script, "sh"]
    with intact(device):
        refused(path, DESTROY, under=hidden, namespace=FIRST, **SMALL).says(r"mkfs\.xfs")


@in_nvdimm
@pytest.mark.parametrize(
    "mistake, complaint",
    [
        ("ioengine=fsdax size=2g", "size|space|fit|free"),
        ("ioengine=fsdax size=2m namespace_mode=sector", "DAX|sector"),
        ("ioengine=psync size=2m namespace_mode=sector dax=1", "DAX"),
        ("ioengine=btt size=2m sector_size=1000", "1000"),
        ("ioengine=devdax size=2m namespace_align=64k", "align"),
    ],
)
def test_an_invalid_later_point_is_found_before_the_first(mistake, complaint):
    device = device_of(listing()[FIRST])
    fill(device)
    path = job_file(f"[a] ioengine=devdax size=2m [b] stonewall {mistake}")
    with intact(device):
        refused(path, DESTROY, namespace=FIRST).says(complaint)


@in_memmap
def test_a_failing_mkfs_is_named_and_rolled_back(unchanged):
    env = wrap_mkfs("echo out of inodes >&2; exit 1")
    options = dict(namespace=FIRST, ioengine="fsdax", filesystem="ext4", **SMALL)
    run(DESTROY, env=env, status=FAILED, **options).says(r"mkfs\.ext4", "out of inodes")
    unchanged()


DRIVERS = "/sys/bus/nd/drivers"
POINT = f"/run/pmbench-{FIRST}"
ON_XFS = dict(ioengine="fsdax")
ON_BTT = dict(ioengine="btt", filesystem="none")
ON_DEVDAX = dict(ioengine="devdax")

# One of each kind of step: the stack, the call that fails, its paths, which one, and the complaint.
STEPS = {
    "isolate": (ON_XFS, "unshare", None, 1, "private mount namespace"),
    "disable": (ON_BTT, "write", f"{DRIVERS}/nd_pmem/unbind", 1, "disable the namespace"),
    "raw": (ON_BTT, "write", f"{DRIVERS}/nd_pmem/bind", 1, "enable the raw device"),
    "erase": (ON_BTT, "pwrite64", "/dev/pmem0", 1, "erase the info block"),
    "configure": (ON_DEVDAX, "write", "/sys/bus/nd/devices/dax0.*/align", 1, "set the alignment"),
    "attach": (ON_BTT, "write", "/sys/bus/nd/devices/btt0.*/namespace", 1, "attach the BTT"),
    # The first write to this file only offers the driver the raw namespace.
    "enable": (ON_DEVDAX, "write", f"{DRIVERS}/dax_pmem/bind", 2, "enable devdax mode"),
    "mount": (ON_XFS, "mount", POINT, 1, "mount /dev/pmem0"),
    # The first such call on a new file only asks what it is.
    "hint": (ON_XFS, "ioctl", f"{POINT}/job.0.0", 2, "prefill"),
}


@in_memmap
@pytest.mark.parametrize("step", STEPS)
def test_a_failed_step_is_named_and_rolled_back(step, unchanged):
    stack, call, path, number, complaint = STEPS[step]
    # Without the filter, strace stops at each of libndctl's thousands of calls.
    strace = ["strace", "-f", "--seccomp-bpf", "-olog", f"-etrace={call}"]
    strace += [f"-einject={call}:error=EIO:when={number}"]
    if path:
        strace += [f"-P{os.path.realpath(name)}" for name in glob.glob(path) or [path]]
    outcome = run(DESTROY, under=strace, status=FAILED, namespace=FIRST, **SMALL, **stack)
    assert Path("log").read_text().count("INJECTED") == 1
    outcome.says(f"cannot .*{complaint}")
    unchanged()


@in_nvdimm
def test_ctrl_c_restores_an_unusual_map_and_alignment():
    reconfigure(SECOND, "--mode=devdax", "--map=mem", "--align=4K")
    before = machine()
    with running(targets=1, namespace=SECOND, ioengine="fsdax", filesystem="ext4") as child:
        assert listing()[SECOND]["mode"] == "fsdax"
        child.send_signal(signal.SIGINT)
        finish(child, TIMEOUT_S).expect(128 + signal.SIGINT).says("data")
    assert machine() == before


@in_nvdimm
def test_a_mapped_dax_device_is_refused():
    device = reconfigure(SECOND, "--mode=devdax", "--map=mem")
    before = listing()
    with open(device, "r+b", buffering=0) as stream:
        media = mmap.mmap(stream.fileno(), 2 * MIB)
    with media:
        media[:] = data = os.urandom(2 * MIB)
        refused(SMOKE, DESTROY, namespace=SECOND).says("mapped|in use|open")
        assert (media[:], listing()) == (data, before)


@in_memmap
def test_sigkill_leaves_no_mount():
    mounts = Path("/proc/self/mountinfo").read_text()
    with running(targets=1, namespace=FIRST, ioengine="fsdax", filesystem="ext4") as child:
        entry = listing()[FIRST]
        assert mounts_of(child.pid, entry)
    assert Path("/proc/self/mountinfo").read_text() == mounts
    # An exclusive open fails while the device is mounted in any mount namespace.
    os.close(os.open(device_of(entry), os.O_RDONLY | os.O_EXCL))
    run(DESTROY, namespace=FIRST, ioengine="fsdax", filesystem="ext4", **SMALL)
