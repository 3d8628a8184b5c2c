"""A device that a run writes is the run's alone, and nothing is written under a filesystem."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

import pytest

from conftest import privileged
from support import (
    DESTROY,
    MIB,
    content,
    environment,
    execute,
    is_intact,
    job_file,
    make_file,
    mpirun,
    refused,
    run,
    run_command,
    tool,
)

WRITE = dict(rw="write", size="64k")
LONG = "rw=write size=64k time_based runtime=50 thinktime=1ms"


@contextlib.contextmanager
def running(jobs, written):
    """Start a long run, and yield once it has changed the start of `written`."""
    before = content(written, 4096)
    command = run_command([job_file(jobs), DESTROY], {})
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) as child:
        try:
            while content(written, 4096) == before:
                assert child.poll() is None
                time.sleep(0.01)
            yield
        finally:
            child.kill()


@pytest.fixture
def attach(undo):
    """Puts a loop device on a file or a device."""

    def make(backing, *options):
        device = privileged("losetup", "-f", "--show", *options, backing).strip()
        undo.callback(tool, "losetup", "-d", device)
        return device

    return make


@pytest.fixture
def formatted(loop_device):
    device = loop_device()
    tool("mkfs.ext4", "-qF", device)
    return device


@pytest.fixture
def partitioned(attach):
    """A disk and its two partitions."""
    make_file("disk.img", 8 * MIB)
    disk = attach("disk.img", "--partscan")
    for number in (1, 2):
        privileged("addpart", disk, number, number * 4096, 4096)
    if not Path(f"{disk}p2").exists():
        pytest.skip("nothing makes device nodes for partitions here")
    return disk, f"{disk}p1", f"{disk}p2"


def test_a_device_is_held_while_it_is_written(loop_device):
    device = loop_device()
    with running(f"[a] filename={device} numjobs=2 {LONG}", device):
        refused(DESTROY, filename=device, **WRITE).says("claimed by another program")
        refused(filename="loop.img", **WRITE).says("loop.img backs", device)
        assert execute(["mkfs.ext4", "-qF", device]).status != 0
        run(filename=device, rw="read", size="64k")
    run(DESTROY, filename=device, **WRITE)


def test_a_device_is_held_before_its_turn(formatted, undo):
    make_file("f", MIB)
    os.mkdir("point")
    undo.callback(execute, ["umount", "point"])
    with running(f"[a] filename=f {LONG} [b] stonewall filename={formatted} rw=write", "f"):
        assert execute(["mount", formatted, "point"]).status != 0
    tool("mount", formatted, "point")


def test_a_hold_on_a_partition_leaves_the_other_free(partitioned):
    disk, first, second = partitioned
    with running(f"[a] filename={first} {LONG}", first):
        refused(DESTROY, filename=disk, **WRITE).says("claimed")
        run(DESTROY, filename=second, **WRITE)


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (1, 2, 0, 1)], ids=str)
def test_a_run_may_write_a_disk_and_its_partitions(partitioned, order):
    jobs = " ".join(f"[j{n}] stonewall filename={partitioned[i]}" for n, i in enumerate(order))
    written = [job["write"]["io_bytes"] for job in run(job_file(jobs), DESTROY, **WRITE).jobs]
    assert written == [65536] * len(order)


def test_a_run_may_write_a_loop_device_and_its_file(loop_device):
    jobs = f"[a] filename={loop_device()} [b] stonewall filename=loop.img"
    assert len(run(job_file(jobs), DESTROY, **WRITE).jobs) == 2


@pytest.mark.parametrize("name", ["loop.img", "link"])
def test_the_file_behind_a_mount_is_only_read(formatted, mount, name):
    os.link("loop.img", "link")
    point = mount("-o", "ro", formatted)
    before = content(name)
    refused(filename=name, unlink=1, **WRITE).says(f"{name} backs", f"umount {point}")
    run(filename=name, rw="read", size="64k")
    assert is_intact(name, before)


def test_so_is_the_file_behind_a_mounted_partition(partitioned, mount):
    tool("mkfs.ext4", "-qF", partitioned[2])
    point = mount(partitioned[2])
    refused(filename="disk.img", **WRITE).says(f"mounted on {point}")


def test_a_second_loop_device_is_no_way_under_a_mount(formatted, attach, mount):
    point = mount("-o", "ro", formatted)
    before = content("loop.img")
    second = attach("loop.img")
    refused(DESTROY, filename=second, **WRITE).says(f"mounted on {point}")
    refused(DESTROY, filename=attach(second), **WRITE).says(f"mounted on {point}")
    assert is_intact("loop.img", before)


def test_nor_is_a_loop_device_on_a_mounted_device(formatted, attach, mount):
    above = attach(formatted)
    point = mount(formatted)
    refused(DESTROY, filename=above, **WRITE).says(f"stored in {formatted}", f"mounted on {point}")


def test_loop_devices_on_separate_parts_of_a_file_are_independent(attach, mount):
    make_file("f", 8 * MIB)
    first, second = attach("f", "--sizelimit", 4 * MIB), attach("f", "--offset", 4 * MIB)
    tool("mkfs.ext4", "-qF", first)
    mount(first)
    run(DESTROY, filename=second, **WRITE)


def test_ranks_do_not_mistake_each_other_for_users(loop_device):
    loop_device()
    run(filename="loop.img", range="split", repeat=20, under=mpirun(2), **WRITE)


def test_a_swap_file_is_refused(undo):
    make_file("swap", MIB)
    os.chmod("swap", 0o600)
    tool("mkswap", "swap")
    privileged("swapon", "swap")
    undo.callback(tool, "swapoff", "swap")
    refused(filename="swap", **WRITE).says("in use as swap", f"swapoff {Path('swap').resolve()}")
