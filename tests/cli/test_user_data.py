"""pmbench changes nothing that it was not told to change."""

import json
import os
from pathlib import Path

import pytest

from support import (
    DESTROY,
    KIB,
    MIB,
    changed_blocks,
    content,
    is_intact,
    job_file,
    make_file,
    refused,
    run,
    size_pattern,
    tool,
)


def test_a_read_job_refuses_a_short_file_with_both_sizes():
    before = make_file("f", MIB)
    refused(filename="f", rw="read", size="3m").says(size_pattern(MIB), size_pattern(3 * MIB))
    assert is_intact("f", before)


def test_a_write_job_never_shrinks_a_file():
    before = make_file("f", MIB)
    run(filename="f", rw="write", size="64k", filesize="64k")
    assert content("f")[64 * KIB :] == before[64 * KIB :]


def test_growing_a_file_keeps_the_bytes_outside_the_range():
    before = make_file("f", 100_000)
    run(filename="f", rw="write", offset="1m", size="1m")
    assert os.path.getsize("f") == 2 * MIB
    assert content("f", len(before)) == before


@pytest.mark.parametrize("unlink, left", [(0, ["f"]), (1, [])])
def test_files_stay_unless_unlinked(unlink, left):
    run(filename="f", rw="read", size="64k", unlink=unlink)
    assert os.listdir() == left


def test_a_read_job_never_deletes_a_file_that_it_found():
    before = make_file("f", 64 * KIB)
    run(filename="f", rw="read", unlink=1)
    assert is_intact("f", before)


def test_the_whole_plan_is_checked_before_the_first_write():
    before = make_file("f", 64 * KIB)
    jobs = """[old] filename=f rw=write  [new] filename=g rw=write size=64k
              [bad] stonewall ioengine=devdax filename=f"""
    refused(job_file(jobs)).says("bad")
    assert is_intact("f", before)
    assert not os.path.exists("g")


def test_writing_a_device_needs_consent_and_names_what_would_be_lost(loop_device):
    device = loop_device()
    tool("mkfs.ext4", "-qF", device)
    before = content(device)
    refused(filename=device, rw="write").says(DESTROY, "ext4")
    assert is_intact(device, before)


@pytest.mark.parametrize("key", ["destroy-data", "destroy_data"])
def test_a_job_file_cannot_give_consent(loop_device, key):
    device = loop_device()
    before = content(device)
    refused(job_file(f"[j] filename={device} rw=write {key}=1"))
    assert is_intact(device, before)


def test_with_consent_exactly_the_range_of_the_device_changes(loop_device):
    device = loop_device()
    before = content(device)
    run(DESTROY, filename=device, ioengine="direct", rw="write", offset="1m", size="64k")
    assert changed_blocks(before, content(device), 512) == list(range(MIB, MIB + 64 * KIB, 512))


@pytest.mark.parametrize("reads", [dict(rw="read"), dict(rw="randrw", rwmixread=100)])
def test_reading_a_device_needs_no_consent(loop_device, reads):
    device = loop_device()
    before = content(device)
    assert run(filename=device, bs="1m", **reads).job["read"]["io_bytes"] == 16 * MIB
    assert is_intact(device, before)


def test_unlink_spares_a_device(loop_device):
    # Through a node of the test's own, so that a failure costs the machine nothing.
    status = os.stat(loop_device())
    os.mknod("node", status.st_mode, status.st_rdev)
    run(DESTROY, filename="node", rw="write", size="64k", unlink=1, status=(0, 2))
    assert os.path.exists("node")


def test_a_mounted_device_is_refused_under_any_name(loop_device, mount):
    device = loop_device()
    tool("mkfs.ext4", "-qF", device)
    mount("-o", "ro", device)
    os.symlink(device, "alias")
    before = content(device)
    for name in (device, "alias"):
        refused(DESTROY, filename=name, rw="write").says("mounted")
    assert is_intact(device, before)


def test_a_held_device_is_refused(loop_device, undo):
    device = loop_device()
    before = content(device)
    undo.callback(os.close, os.open(device, os.O_RDONLY | os.O_EXCL))
    refused(DESTROY, filename=device, rw="write").says("in use|held|busy")
    assert is_intact(device, before)


def test_a_range_beyond_the_device_is_refused(loop_device):
    outcome = refused(DESTROY, filename=loop_device(), rw="write", size="20m")
    outcome.says(size_pattern(16 * MIB), size_pattern(20 * MIB))


def test_direct_blocks_smaller_than_a_sector_are_refused(loop_device):
    device = loop_device(sector_bytes=4096)
    refused(filename=device, direct=1, bs=512).says(r"\b512\b", size_pattern(4096))


@pytest.mark.parametrize(
    "flag",
    ["--layout=${L}", '--layout="none"', "--layout= 'None' ", '--sweep.layout="${L}"'],
)
def test_no_layout_however_spelled_only_reads(flag):
    before = make_file("f", 64 * KIB)
    job = run(flag, filename="f", env={"L": "none"}).job
    assert (job["read"]["io_bytes"], job["write"]["io_bytes"]) == (64 * KIB, 0)
    assert is_intact("f", before)


def test_a_sweep_of_layouts_does_not_write_where_there_is_none():
    jobs = run("--sweep.layout=none,ior", "--sweep.bs=4k,8k", filename="f", size="64k").jobs
    assert [(job["job options"]["layout"], job["write"]["io_bytes"]) for job in jobs] == [
        *[("none", 0)] * 2,
        *[("ior", 64 * KIB), ("ior", 0)] * 2,
    ]


def redirected(redirection):
    return ["sh", "-c", f'exec "$@" {redirection}', "sh"]


@pytest.mark.parametrize(
    "output, fd",
    [("/dev/stdout", 1), ("/dev/fd/1", 1), ("/dev/stderr", 2), ("/proc/self/fd/2", 2)]
    + [("/dev/fd/7", 7), ("links/stream", 2)],
)
def test_output_to_a_stream_keeps_the_log_behind_it(output, fd):
    os.mkdir("links")
    os.symlink("/dev/stderr", "links/stderr")
    os.symlink("stderr", "links/stream")
    Path("log").write_text("keep\n")
    run(ioengine="null", size="1m", output=output, under=redirected(f"{fd}>>log"))
    first, rest = Path("log").read_text().split("\n", 1)
    assert first == "keep"
    assert json.loads(rest)["jobs"][0]["read"]["io_bytes"] == MIB
    assert sorted(os.listdir()) == ["links", "log"]


def test_output_to_the_descriptor_of_another_process_is_appended():
    Path("log").write_text("keep\n")
    with open("log", "a") as log:
        run(ioengine="null", size="1m", output=f"/proc/{os.getpid()}/fd/{log.fileno()}")
    assert Path("log").read_text().startswith("keep\n{")


@pytest.mark.parametrize(
    "flag, redirection, cause",
    [("--output=/dev/fd/0", "<log", "reading"), ("--perf=/dev/fd/7", "7>>log", "replace")],
)
def test_a_stream_that_cannot_be_added_to_is_refused(flag, redirection, cause):
    before = make_file("log", KIB)
    refused(flag, ioengine="null", size="1m", under=redirected(redirection)).says(cause)
    assert is_intact("log", before)


@pytest.mark.parametrize("victim", ["job.fio", "inc.fio"])
@pytest.mark.parametrize("use", ["output", "filename"])
def test_no_job_file_or_include_is_overwritten(victim, use):
    Path("inc.fio").write_text("rw=write\n")
    Path("job.fio").write_text("[a]\ninclude inc.fio\nsize=8k\n")
    before = content(victim)
    refused("job.fio", **{use: victim}).says(victim, "another name")
    assert content(victim) == before
