"""Which bytes a job touches, as strace and the disk see it, and as fio does it."""

import os
from collections import Counter

import pytest

from support import (
    KIB,
    MIB,
    changed_blocks,
    content,
    fio_command,
    job_file,
    make_file,
    refused,
    run,
    strace,
    trace,
)

BLOCKS = list(range(0, 256 * KIB, 4 * KIB))

SAME_AS_FIO = [
    dict(rw="read", size="64k"),
    dict(rw="write", size="64k", bs="512"),
    dict(rw="read", bs="64k"),
    dict(rw="read", size="25%", bs="16k"),
    dict(rw="write", size="64k", offset="128k"),
    dict(rw="read", size="64k", offset="50%"),
    dict(rw="read", size="64k", io_size="16k"),
    dict(rw="read", size="32k", io_size="96k"),
    dict(rw="read", size="64k", number_ios=5),
    dict(rw="write", size="32k", loops=3),
    dict(rw="read", size="32k", numjobs=2),
    dict(rw="write", size="32k", numjobs=3, offset="8k", offset_increment="64k"),
    dict(rw="write", size="64k", bs="4k,16k"),
    dict(kb_base=1000, rw="read", size="40k", bs="4k"),
    dict(rw="randread", size="256k"),
    dict(rw="randwrite", size="128k", offset="64k"),
    dict(rw="read", size="64k", filename="a:b"),
    dict(rw="write", size="64k", filename="a:b", file_service_type="sequential"),
]


def accesses(outcome):
    return Counter(call[1:] for call in outcome.named("pread64", "pwrite64"))


@pytest.mark.parametrize("options", SAME_AS_FIO, ids=lambda o: ",".join(map(str, o.values())))
def test_the_same_accesses_and_counts_as_fio(options):
    options = {"ioengine": "psync", "filename": "a", "group_reporting": 1, **options}
    make_file("a", MIB)
    make_file("b", MIB)
    ours = trace(**options)
    theirs = strace(fio_command(options)).expect(0)
    assert accesses(theirs), "strace saw no I/O"
    assert accesses(ours) == accesses(theirs)
    for direction in ("read", "write"):
        for key in ("io_bytes", "total_ios"):
            assert ours.job[direction][key] == theirs.job[direction][key]


def test_no_block_reaches_past_size():
    make_file("f", MIB)
    assert trace(filename="f", rw="write", size="10k").offsets("pwrite64") == [0, 4096]


def test_sequential_order():
    assert trace(filename="f", rw="read", size="256k").offsets("pread64") == BLOCKS


@pytest.mark.parametrize("blocks", [1, 2, 63, 257])
def test_random_order_visits_each_block_once(blocks):
    offsets = trace(filename="f", rw="randread", bs=512, size=blocks * 512).offsets("pread64")
    assert sorted(offsets) == list(range(0, blocks * 512, 512))
    assert blocks < 3 or offsets != sorted(offsets)


def test_norandommap_draws_independently():
    offsets = trace(filename="f", rw="randread", size="256k", norandommap=1).offsets("pread64")
    assert len(offsets) == len(BLOCKS)
    assert set(offsets) < set(BLOCKS)


def test_the_seed_decides_the_order():
    def order(seed):
        return trace(filename="f", rw="randread", size="256k", randseed=seed).offsets("pread64")

    assert order(1) == order(1) != order(2)


def test_clones_take_different_random_orders():
    calls = trace(filename="f", rw="randread", size="256k", numjobs=2).named("pread64")
    first, second = ([c.offset for c in calls if c.thread == t] for t in {c.thread for c in calls})
    assert sorted(first) == sorted(second) == BLOCKS
    assert first != second


@pytest.mark.parametrize("mix", [dict(rwmixread=80), dict(rwmixwrite=20)])
def test_a_mix_has_its_proportions_and_is_counted_exactly(mix):
    outcome = trace(filename="f", rw="randrw", bs=512, size=1000 * 512, **mix)
    reads, writes = len(outcome.named("pread64")), len(outcome.named("pwrite64"))
    assert reads + writes == 1000
    assert 740 < reads < 860
    assert (outcome.job["read"]["total_ios"], outcome.job["write"]["total_ios"]) == (reads, writes)


def test_reads_and_writes_have_their_own_block_sizes():
    outcome = trace(filename="f", rw="randrw", bs="4k,16k", size="1m")
    sizes = {(call.name, call.size) for call in outcome.named("pread64", "pwrite64")}
    assert sizes == {("pread64", 4 * KIB), ("pwrite64", 16 * KIB)}


def test_a_full_read_mix_with_no_randomness_is_a_sequential_read():
    outcome = trace(filename="f", rw="randrw", rwmixread=100, percentage_random=0, size="256k")
    assert outcome.offsets("pread64") == BLOCKS
    assert not outcome.named("pwrite64")


def test_split_range_gives_each_clone_a_part():
    calls = trace(filename="f", rw="read", size="256k", numjobs=2, range="split").named("pread64")
    parts = sorted([c.offset for c in calls if c.thread == t] for t in {c.thread for c in calls})
    assert parts == [BLOCKS[:32], BLOCKS[32:]]


def test_clones_at_increments_size_a_missing_file_once():
    outcome = run(filename="f", rw="write", numjobs=2, size="1m", offset_increment="1m")
    assert os.path.getsize("f") == 2 * MIB
    assert [job["write"]["io_bytes"] for job in outcome.jobs] == [MIB, MIB]


def test_generated_names_and_sizes():
    os.mkdir("d")
    run(name="j", directory="d", numjobs=2, nrfiles=2, size="128k")
    sizes = {entry.name: entry.stat().st_size for entry in os.scandir("d")}
    assert sizes == {name: 64 * KIB for name in ("j.0.0", "j.0.1", "j.1.0", "j.1.1")}


def test_filesize_sets_the_file_and_size_caps_the_transfer():
    outcome = run(filename="f", filesize="256k", size="64k")
    assert os.path.getsize("f") == 256 * KIB
    assert outcome.job["read"]["io_bytes"] == 64 * KIB


@pytest.mark.parametrize("seed", range(4))
def test_a_drawn_filesize_holds_at_least_one_block(seed):
    outcome = run(name="j", rw="write", nrfiles=8, filesize="2k-6k", randseed=seed)
    assert all(4 * KIB <= os.path.getsize(f"j.0.{file}") <= 6 * KIB for file in range(8))
    assert outcome.job["write"]["io_bytes"] == 32 * KIB
    refused(name="k", rw="write", filesize="1k-3k").says("less than one block")


@pytest.mark.parametrize("more", [dict(rw="read"), dict(rw="write", create_only=1)])
def test_zero_buffers_fills_the_new_file_of_a_job_that_will_not_write(more):
    outcome = run(filename="f", size="1m", zero_buffers=1, **more)
    assert content("f") == bytes(MIB) and os.stat("f").st_blocks * 512 >= MIB
    assert "zero_buffers has no effect" not in outcome.stderr


def test_new_files_are_written_in_full():
    run(filename="f", rw="read", size="3m", number_ios=1)
    assert len(changed_blocks(bytes(3 * MIB), content("f"), 512)) == 3 * MIB // 512


def test_files_take_turns_by_default():
    outcome = trace(filename="a:b:c", rw="read", size="48k")
    assert [call.path for call in outcome.named("pread64")] == list("abc") * 4


@pytest.mark.parametrize("sync", ["fsync", "fdatasync"])
def test_each_sync_goes_to_the_file_just_written(sync):
    outcome = trace(
        name="j", rw="randwrite", nrfiles=7, size="224k", file_service_type="random", **{sync: 1}
    )
    calls = outcome.calls
    writes = [index for index, call in enumerate(calls) if call.name == "pwrite64"]
    assert len(writes) == 56
    for index in writes:
        assert calls[index + 1][:3] == (calls[index].thread, sync, calls[index].path)


def test_a_sync_count_is_one_sync_for_so_many_writes():
    make_file("f", 64 * KIB)
    names = [call.name for call in trace(filename="f", rw="write", fdatasync=4).calls]
    assert names == (["pwrite64"] * 4 + ["fdatasync"]) * 4


def test_end_fsync_follows_the_last_write():
    make_file("f", 64 * KIB)
    names = [call.name for call in trace(filename="f", rw="write", end_fsync=1).calls]
    assert names == ["pwrite64"] * 16 + ["fsync"]


def test_time_based_wraps_and_counts_every_operation():
    outcome = trace(filename="f", size="8k", time_based=1, runtime="200ms")
    assert outcome.job["read"]["total_ios"] == len(outcome.named("pread64")) > 2
    # The time counts from the common start, which a thread may be late for on a busy machine.
    assert outcome.job["read"]["runtime"] >= 100


def test_time_based_lasts_its_whole_runtime():
    job = dict(filename="f", size="8k", time_based=1, runtime="200ms")
    # The best of five, since any one thread may start late.
    assert max(j["read"]["runtime"] for j in run("--sweep.randseed=1,2,3,4,5", **job).jobs) >= 199


def test_the_ramp_is_not_counted():
    outcome = trace(filename="f", size="8k", time_based=1, runtime="200ms", ramp_time="200ms")
    assert 0 < outcome.job["read"]["total_ios"] < len(outcome.named("pread64"))


def test_thinktime_passes_between_operations():
    outcome = run(filename="f", size="20k", thinktime="20ms")
    assert outcome.job["read"]["runtime"] >= 80


def test_a_job_after_a_stonewall_reads_the_earlier_jobs_file():
    outcome = run(job_file("[w] filename=f rw=write size=64k  [r] stonewall filename=f rw=read"))
    assert [(job["jobname"], job["groupid"]) for job in outcome.jobs] == [("w", 0), ("r", 1)]
    assert outcome.jobs[1]["read"]["io_bytes"] == 64 * KIB
