"""A mix with file_append: reads of what the file holds, and writes at its end."""

import os

import pytest

from support import (
    KIB,
    MIB,
    content,
    job_file,
    make_file,
    need_engine,
    pmbench,
    refused,
    run,
    trace,
)

STORE = dict(rw="randrw", rwmixread=75, file_append=1, filesize="256k", size="1m", bs="4k,8k")


def test_reads_stay_in_filesize_while_writes_extend_the_file_in_order():
    outcome = trace(filename="f", **STORE)
    reads = outcome.offsets("pread64")
    assert outcome.offsets("pwrite64") == list(range(256 * KIB, 256 * KIB + MIB, 8 * KIB))
    assert sorted(reads[:64]) == list(range(0, 256 * KIB, 4 * KIB)) != reads[:64]
    assert max(reads) < 256 * KIB
    # 128 writes come with 384 reads on average, and a standard deviation of 39.
    assert 384 - 120 < len(reads) == outcome.job["read"]["total_ios"] < 384 + 120
    assert outcome.facts["appends"] and outcome.facts["new_file"] == "prefilled"


@pytest.mark.parametrize("engine", ["psync", "mmap", "fsdax", "io_uring"])
@pytest.mark.parametrize("held", [0, 64 * KIB, 512 * KIB])
def test_the_file_keeps_its_bytes_and_gets_no_hole(engine, held):
    need_engine(engine)
    before = make_file("f", held)
    outcome = run(filename="f", ioengine=engine, emulate=1, repeat=2, **STORE)
    after = content("f")
    assert after.startswith(before) and len(after) == max(held, 256 * KIB) + 2 * MIB
    assert bytes(64) not in after
    assert outcome.job["write"]["io_bytes"] == 2 * MIB


def test_the_file_grows_only_as_it_is_written():
    outcome = trace(filename="f", number_ios=40, **STORE)
    writes = len(outcome.named("pwrite64"))
    assert writes + len(outcome.named("pread64")) == 40
    assert os.path.getsize("f") == 256 * KIB + writes * 8 * KIB


def test_the_reads_can_be_skewed_or_in_order():
    reads = trace(filename="f", random_distribution="zoned:100/25:0/75", **STORE).offsets("pread64")
    assert max(reads) < 64 * KIB
    reads = trace(filename="g", **{**STORE, "rw": "rw"}).offsets("pread64")
    assert reads == [4 * KIB * (n % 64) for n in range(len(reads))]


def test_every_mode_does_the_same_reads_and_writes():
    jobs = run("--sweep.mode=all", emulate=1, repeat=1, **STORE).jobs
    moved = {(job["read"]["io_bytes"], job["write"]["io_bytes"]) for job in jobs}
    assert len(jobs) == 6 and len(moved) == 1 and moved.pop()[1] == MIB


def test_the_warnings_are_about_what_is_read(memory_directory):
    with open("f", "wb") as sparse:
        sparse.truncate(256 * KIB)
    assert "unwritten" in run(filename="f", **STORE).warnings
    outcome = run(directory=memory_directory, **STORE)
    assert outcome.facts["working_set_bytes"] == 256 * KIB
    assert "raise filesize" in outcome.warnings["cache-resident"]["remedy"]


@pytest.mark.parametrize(
    "change, words",
    [
        (dict(filesize=None), "give filesize"),
        (dict(filesize="2k"), "less than one block to read"),
        (dict(size="4k"), "less than one block of 8192"),
        (dict(rwmixread=100), "never end"),
        (dict(verify="xxhash"), "verify=0"),
        (dict(rw="write"), "no filesize"),
    ],
)
def test_what_cannot_be_done_is_refused(change, words):
    job = {key: value for key, value in {**STORE, **change}.items() if value}
    refused(filename="f", **job).says(words)
    assert not os.path.exists("f")


def test_a_drawn_filesize_leaves_the_appends_aligned(disk):
    run(**{**STORE, "filesize": "100k-900k"}, name="s", nrfiles=2, direct=1)
    assert [os.path.getsize(f"s.0.{n}") % (8 * KIB) for n in (0, 1)] == [0, 0]
    make_file("odd", MIB + 4)
    refused(filename="odd", direct=1, **STORE).says("new file")


def test_no_other_job_may_append_to_the_part_that_is_filled():
    text = "[global] filename=f file_append=1 size=64k [a] rw=write [b] rw=randrw filesize=1m"
    refused(job_file(text)).says("stonewall")
    run(job_file(f"{text} stonewall"))
    assert os.path.getsize("f") == MIB + 64 * KIB


@pytest.mark.parametrize(
    "flags, written",
    [
        ("--file_append=1 --filesize=1m", "7.56 MiB"),
        ("--number_ios=100", "1.56 MiB"),
        ("", "6.40 MiB"),
    ],
)
def test_a_dry_run_weighs_the_writes_by_their_size(flags, written):
    """A quarter of the operations write, and have 16 of every 19 bytes."""
    job = "--rw=randrw --rwmixread=75 --bs=4k,64k --size=7782k --dry-run"
    assert f"about {written} by the jobs" in pmbench("run", *f"{job} {flags}".split()).stdout
