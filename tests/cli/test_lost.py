"""verify_log: a write that was acknowledged and is missing is lost, and nothing else ever is."""

import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import (
    CHECK_FAILED,
    DONE,
    FAILED,
    KIB,
    MIB,
    PMBENCH,
    REFUSED,
    ROOT,
    content,
    finish,
    flags,
    job_file,
    make_file,
    pmbench,
    refused,
    run,
    run_command,
    strace,
    writing,
)

JOB = dict(filename="f", rw="randwrite", size="256k", verify="xxhash", verify_log="log")
SYNCED = dict(JOB, fdatasync=1)
EVERY_SECTOR = list(range(0, 256 * KIB, 4 * KIB))


def verify(status, *args, **options):
    return pmbench("verify", *args, *flags(options), status=status)


def lost(*args, **options):
    found = re.findall(r"offset (\d+): (.*)", verify(FAILED, *args, **options).stdout)
    assert {state for _, state in found} == {"lost"}
    return sorted(int(offset) for offset, _ in found)


def test_a_file_that_was_rolled_back_has_lost_every_write(engine):
    job = dict(JOB, end_fsync=1, **engine)
    run(**job)
    older = content("f")
    run(**job)
    assert verify(DONE, **job).stdout.endswith("0 never written, 0 lost\n")
    Path("f").write_bytes(older)
    assert lost(**job) == EVERY_SECTOR
    # Without the log, the same file passes.
    verify(DONE, **{key: value for key, value in job.items() if key != "verify_log"})


def test_a_sector_that_the_log_does_not_name_is_owed_nothing_beside_other_sector_sizes():
    job_file("[small]\nrw=randwrite\nbs=64\nsize=2k\n[large]\nrw=randrw\noffset=4k\nsize=48k\n")
    job = dict(filename="f", verify="xxhash", verify_log="log", end_fsync=1)
    written = sum(entry["write"]["total_ios"] for entry in run("job.fio", **job).json["jobs"])
    assert 32 < written < 32 + 12
    assert f"Sectors: {written} good" in verify(DONE, "job.fio", **job).stdout


@pytest.mark.parametrize(("more", "status"), [(0, DONE), (1, CHECK_FAILED)])
def test_writes_that_the_log_had_no_room_for_keep_it_from_passing(memory_directory, more, status):
    job = dict(JOB, rw="write", bs=64, size=64 * (MIB + more), end_fsync=1, do_verify=0)
    job.update(ioengine="mmap", filename=memory_directory / "f")
    job.update(verify_log=memory_directory / "log")
    run(**job)
    os.truncate(job["filename"], 64 * MIB)
    os.truncate(job["filename"], job["size"])
    verify(status, **job)


def test_the_users_own_data_in_the_place_of_a_write():
    older = make_file("f", 256 * KIB)
    run(**SYNCED)
    Path("f").write_bytes(older[:8192] + content("f")[8192:])
    assert lost(**SYNCED) == [0, 4096]


@pytest.mark.parametrize("again", [dict(loops=2), dict(repeat=2), {"sweep.randseed": "1,2"}])
def test_an_earlier_write_of_the_same_run_is_not_enough(again):
    """The first pass's bytes are taken from strace."""
    job = dict(SYNCED, rw="write", **again)
    arguments = ["-e", "trace=pwrite64", "-xx", "-s4096", "-P", Path("f").resolve()]
    make_file("f", 256 * KIB)
    log = strace(run_command([], job), arguments=arguments).expect(DONE).log
    versions = re.findall(r'"([\\x0-9a-f]+)", 4096, 8192\)', log)
    versions = [bytes.fromhex(text.replace("\\x", "")) for text in versions]
    (older,) = (data for data in versions if data != content("f")[8192:12288])
    verify(DONE, **job)
    with open("f", "r+b") as stream:
        stream.seek(8192)
        stream.write(older)
    assert lost(**job) == [8192]


@pytest.mark.parametrize("engine_name, every", [("psync", 1), ("psync", 5), ("mmap", 5)])
def test_no_write_is_logged_before_its_sync(engine_name, every):
    job = dict(JOB, ioengine=engine_name, fdatasync=every)
    arguments = ["-e", "trace=write,fdatasync,msync", "-s4096"]
    log = strace(run_command([], job), arguments=arguments).expect(DONE).log
    syncs = logged = 0
    for line in log.splitlines():
        syncs += bool(re.match(r"fdatasync\(\d+<.*/f>|msync", line))
        logged += len(re.findall(r"W \d+ ", line)) if "/log>" in line else 0
        assert logged <= syncs * every
    assert logged == 64


def test_appends_that_are_gone():
    job = dict(SYNCED, rw="write", file_append=1)
    run(**job)
    os.truncate("f", 100 * KIB)
    assert lost(**job) == EVERY_SECTOR[25:]


def test_a_run_that_was_killed_has_lost_nothing():
    job = dict(SYNCED, size="1m", rw="write", time_based=1, runtime=50)
    with writing("f", **job) as child:
        child.kill()
        finish(child)
    assert re.search(r"The log has [1-9]\d* acknowledged", verify(DONE, **job).stdout)


@pytest.mark.parametrize("seed", range(8))
def test_a_damaged_log_invents_no_loss(seed):
    dice, job = random.Random(seed), dict(SYNCED, repeat=3, numjobs=2, range="split")
    run(**job)
    head, _, rest = content("log").partition(b"\n")
    rest = bytearray(rest[: dice.randrange(1, len(rest))])
    for _ in range(30):
        rest[dice.randrange(len(rest))] = dice.choice(b"0123456789 \0\n")
    Path("log").write_bytes((head + b"\n" + rest).replace(b"\n", dice.choice([b"\n", b"\r\n"])))
    assert verify(CHECK_FAILED, **job).stdout.endswith("0 never written, 0 lost\n")


@pytest.mark.parametrize("lacks, status", [(0, DONE), (1, DONE), (2, CHECK_FAILED)])
def test_a_log_may_lack_only_the_write_that_was_in_flight(lacks, status):
    run(**SYNCED)
    lines = content("log").splitlines(keepends=True)
    Path("log").write_bytes(b"".join(lines[: len(lines) - lacks]) + b"W 12")
    verify(status, **SYNCED)


def test_the_log_tells_which_of_a_users_sectors_a_timed_job_wrote():
    job = dict(SYNCED, runtime=0.02, thinktime="5ms")
    make_file("f", 256 * KIB)
    run(**job)
    verify(DONE, **job)
    verify(CHECK_FAILED, **{key: value for key, value in job.items() if key != "verify_log"})


def test_an_empty_log_says_that_it_shows_nothing():
    run(**SYNCED)
    os.truncate("log", content("log").index(b"\n"))
    assert "cannot show a loss" in verify(CHECK_FAILED, **SYNCED).stdout
    os.truncate("log", 0)
    verify(REFUSED, **SYNCED).says("no such log")


def test_a_later_run_without_verify_is_no_loss():
    run(**SYNCED)
    run(filename="f", rw="write")
    assert verify(FAILED, **SYNCED).stdout.endswith("64 corrupt, 0 never written, 0 lost\n")


def test_the_log_is_no_output():
    run(**SYNCED)
    verify(REFUSED, **SYNCED, output="log").says("output too")


def test_a_log_through_a_pipe():
    os.mkfifo("pipe")
    with open("log", "wb") as kept, subprocess.Popen(["cat", "pipe"], stdout=kept):
        run(**dict(SYNCED, verify_log="pipe"))
    Path("f").write_bytes(bytes(256 * KIB))
    assert lost(**SYNCED) == EVERY_SECTOR


def test_a_pipe_that_nobody_empties_does_not_keep_a_signal_waiting(undo):
    os.mkfifo("pipe")
    undo.callback(os.close, os.open("pipe", os.O_RDONLY | os.O_NONBLOCK))
    job = dict(verify="xxhash", verify_log="pipe", ioengine="fsdax", emulate=1, size=MIB)
    with writing("f", **job) as child:
        child.send_signal(signal.SIGINT)
        finish(child).expect(128 + signal.SIGINT)


def test_a_log_from_another_run():
    run(**SYNCED)
    shutil.copy("log", "old")
    run(**SYNCED)
    outcome = verify(REFUSED, **dict(SYNCED, verify_log="old")).says("from another run")
    assert "lost" not in outcome.stdout
    run(**dict(SYNCED, filename="g", verify_log="other"))
    verify(REFUSED, **dict(SYNCED, verify_log="other")).says("from another run")
    Path("both").write_bytes(content("old") + content("log"))
    verify(REFUSED, **dict(SYNCED, verify_log="both")).says("several runs")
    verify(REFUSED, **dict(SYNCED, verify_log=PMBENCH)).says("no such log")
    verify(REFUSED, **dict(SYNCED, verify_log="missing")).says("cannot read")


@pytest.mark.parametrize(
    "change, cause",
    [
        (dict(fdatasync=0), "makes no write durable"),
        (dict(verify=0), "no verify"),
        (dict(ioengine="libaio", iodepth=2), "queue|build"),
        (dict(unlink=1), "would delete"),
        (dict(scratch=1), "outlasts the run"),
        (dict(verify_log="f"), "target, and"),
        (dict(verify_log="notes"), "which is no verify_log"),
        (dict(verify_log="."), "directory"),
        (dict(verify_log="/dev/null"), "would not keep"),
        (dict(output="log"), "output too"),
    ],
)
def test_a_log_that_could_prove_nothing_is_refused(change, cause):
    notes = make_file("notes", 100)
    refused(**{**SYNCED, **change}).says(cause)
    assert os.listdir() == ["notes"] and content("notes") == notes


def test_a_later_job_may_not_overwrite_logged_writes():
    text = "[global] filename=f size=64k rw=write [a] verify=xxhash fsync=1 verify_log=log"
    refused(job_file(f"{text} [b] stonewall")).says("would seem lost")


def test_format_1():
    for path in (ROOT / "tests/data/formats").glob("verify-log-1.*"):
        shutil.copy(path, ".")
    assert "8 acknowledged" in verify(DONE, "verify-log-1.fio").stdout
    shutil.copy("verify-log-1.older", "verify-log-1.data")
    assert lost("verify-log-1.fio") == [0, 512, 1024, 1536]


@pytest.mark.parametrize("change", [dict(rw="read"), dict(create_only=1)])
def test_a_run_with_no_write_to_log_keeps_the_log(change):
    run(**SYNCED)
    before = content("log")
    run(**{**SYNCED, **change})
    assert content("log") == before
