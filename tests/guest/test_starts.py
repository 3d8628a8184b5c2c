# guests: memmap,cpus=1 wide: nvdimm,cpus=1 nvdimm,kernel=5.10,cpus=1 memmap,kernel=6.12,cpus=1
"""Stacks from every state that ndctl can leave, and what a run that was killed leaves."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import DESTROY, DONE, PMBENCH, ROOT, execute, pmbench, refused, run, run_command, tool

NAME, SECOND = "namespace0.0", "namespace1.0"
RECORDS = Path("/var/lib/pmbench")
BRIEF = dict(size="2m", bs="64k", rw="write", filesystem="none", namespace_map="mem")
# It ends in sector mode, which is the one that changes a label's sector size.
STACKS = "--sweep.ioengine=devdax,btt"
STATES = {
    "fsdax-mem": ["--mode=fsdax", "--map=mem"],
    "sector-512": ["--mode=sector", "--sector-size=512"],
    "devdax-4k": ["--mode=devdax", "--map=dev", "--align=4k"],
    "raw": ["--mode=raw"],
    "fsdax": ["--mode=fsdax", "--map=dev", "--align=2M"],
}
has_modules = pytest.mark.skipif(
    os.environ.get("PMBENCH_GUEST") != "nvdimm", reason="a memmap= region has no labels"
)


@pytest.fixture(autouse=True)
def no_records():
    """ndctl gives a label a new UUID, and then the record of the old one is never met again."""
    shutil.rmtree(RECORDS, ignore_errors=True)
    RECORDS.mkdir()


# Other kernels are slow in the guest, and make no difference to the record.
usual_kernel = pytest.mark.skipif(
    "kernel=" in os.environ.get("PMBENCH_GUEST_OPTIONS", ""), reason="runs on the usual kernel"
)


def listing(name=NAME):
    """With the UUIDs. The kernel numbers dax devices as it goes, so their names may change."""
    (entry,) = json.loads(tool("ndctl", "list", "-Ni", "-n", name))
    return {**entry, "chardev": "chardev" in entry}


def start_from(state, name=NAME, *more):
    tool("ndctl", "create-namespace", "-fe", name, *STATES[state], *more)
    return listing(name)


def assert_comes_back(before, name=NAME, records=()):
    jobs = run(STACKS, DESTROY, namespace=name, **BRIEF).jobs
    assert [job["pmbench"]["namespace_mode"] for job in jobs] == ["devdax", "sector"]
    assert listing(name) == before and os.listdir(RECORDS) == list(records)


def test_as_the_kernel_made_it():
    assert_comes_back(listing())


@pytest.mark.parametrize("state", STATES)
def test_from_each_mode(state):
    assert_comes_back(start_from(state))


@has_modules
@pytest.mark.parametrize("state", ["sector-512", "fsdax"])
def test_from_a_mode_without_labels(state):
    assert_comes_back(start_from(state, SECOND, "--no-autolabel"), SECOND)
    assert Path("/sys/bus/nd/devices/region1/nstype").read_text() == "4\n"


def test_from_a_disabled_namespace():
    enabled = start_from("fsdax")
    tool("ndctl", "disable-namespace", NAME)
    assert_comes_back(listing())
    tool("ndctl", "enable-namespace", NAME)
    assert listing() == enabled


def test_smoke_on_a_namespace_that_ndctl_made():
    before = start_from("fsdax")
    outcome = run(ROOT / "configs/smoke.ini", DESTROY, namespace=NAME, size="2m")
    assert len(outcome.jobs) == 6 and listing() == before
    memmap = os.environ["PMBENCH_GUEST"] == "memmap"
    for facts in (job["pmbench"] for job in outcome.jobs):
        medium = facts["medium_type"], facts["persistent"], facts["maybe_emulated"]
        assert medium == (("dram", False, False) if memmap else ("nvdimm", None, True))


def kill_in_sector_mode():
    """Returns what the run said."""
    command = run_command([DESTROY], dict(BRIEF, namespace=NAME, ioengine="btt", startdelay=100))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        while child.poll() is None and not os.path.exists("/dev/pmem0s"):
            time.sleep(0.01)
        child.send_signal(signal.SIGKILL)
        return child.stderr.read()


def test_the_undo_command_works_as_printed():
    before = start_from("devdax-4k")
    undo = re.search(r"brings it back: pmbench (.*)", kill_in_sector_mode())[1].split()
    assert "namespace restore" in pmbench("namespace", "list").stdout
    pmbench(*undo[:-1], status=2).says(DESTROY)
    pmbench(*undo)
    assert listing() == before
    pmbench(*undo[:-1]).says("as it is")


@usual_kernel
def test_a_later_run_ends_with_the_true_original():
    before = start_from("fsdax")
    kill_in_sector_mode()
    run(DESTROY, namespace=NAME, ioengine="devdax", **BRIEF).says("interrupted run")
    assert listing() == before


@usual_kernel
def test_a_mode_that_the_owner_chose_after_the_crash_is_the_new_original():
    kill_in_sector_mode()
    # A label that ndctl has made again is another namespace, so the old one's record stays.
    stale = os.listdir(RECORDS) if os.environ["PMBENCH_GUEST"] == "nvdimm" else []
    assert_comes_back(start_from("sector-512"), records=stale)


@usual_kernel
def test_a_record_of_format_1_is_restored_and_a_damaged_one_is_refused():
    start_from("fsdax")
    kill_in_sector_mode()
    (record,) = RECORDS.iterdir()
    record.write_text("{")
    refused(DESTROY, namespace=NAME, ioengine="devdax", **BRIEF).says("damaged")
    shutil.copy(ROOT / "tests/data/formats/namespace-1.json", record)
    pmbench("namespace", "restore", NAME, DESTROY)
    expected = dict(mode="devdax", map="mem", uuid="5fd951d7-d59a-4fba-a3d2-e8e20acec596")
    assert expected.items() <= listing().items()


@usual_kernel
def test_a_read_only_root_gets_another_undo_command(mount, undo):
    tool("mount", "-t", "tmpfs", "-o", "ro", "none", RECORDS)
    undo.callback(tool, "umount", RECORDS)
    before = start_from("devdax-4k")
    pmbench(*re.search(r"brings it back: pmbench (.*)", kill_in_sector_mode())[1].split())
    assert {**listing(), "uuid": 0} == {**before, "uuid": 0}


@has_modules
def test_regions_without_a_namespace_are_listed_with_a_remedy_that_works():
    tool("ndctl", "disable-region", "all")
    tool("ndctl", "init-labels", "-f", "all")
    refused(DESTROY, namespace=NAME, **BRIEF).says("ndctl enable-region region0")
    tool("ndctl", "enable-region", "all")
    outcome = refused(DESTROY, namespace=NAME, **BRIEF)
    assert (
        "memmap" not in outcome.stderr
        and "region1 has 1 GiB" in pmbench("namespace", "list").stdout
    )
    remedy = re.search(r"'pmbench (namespace create --region=region0.*?)'", outcome.stderr)[1]
    execute([PMBENCH, *remedy.split()]).expect(DONE)
    assert_comes_back(listing())
