"""verify= and `pmbench verify`, checked against the bytes on disk."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest

from support import (
    CHECK_FAILED,
    DESTROY,
    DONE,
    FAILED,
    KIB,
    MIB,
    PMBENCH,
    REFUSED,
    ROOT,
    content,
    flags,
    inject,
    is_intact,
    job_file,
    make_file,
    mpirun,
    need_engine,
    pmbench,
    refused,
    run,
    strace,
    trace,
)

SECTOR = 4 * KIB
AT = 37 * SECTOR
JOB = dict(filename="f", rw="write", bs="16k", size="256k", verify="xxhash")
SECTORS = 64
KINDS = ("good", "torn", "misplaced", "corrupt", "never written")


def verify(*args, status=DONE, **options):
    return pmbench("verify", *args, *flags(options), status=status)


def counts(outcome):
    """The summary's counts that are not zero."""
    found = re.findall(r"(\d+) ([a-z ]+)", outcome.stdout.splitlines()[-1])
    assert tuple(kind for _, kind in found) == KINDS
    return {kind: int(number) for number, kind in found if int(number)}


def bad(text):
    found = re.findall(r"^(.+): offset (\d+): (.+)$", text, re.M)
    return sorted((path, int(offset), kind) for path, offset, kind in found)


def stamped(path, sector_bytes=SECTOR):
    """The offsets of the sectors that begin as docs/verify.md says."""
    data = content(path)
    return [
        at
        for at in range(0, len(data), sector_bytes)
        if data[at : at + 16] == struct.pack("<4sHHQ", b"PMBV", 1, sector_bytes // 8, at)
    ]


def patch(path, offset, data):
    with open(path, "r+b") as stream:
        stream.seek(offset)
        stream.write(data)


def flip_a_bit(path, offset):
    patch(path, offset, bytes([content(path)[offset] ^ 1]))


@pytest.fixture
def job(engine):
    return {**JOB, **engine}


def test_each_engine_stamps_every_sector_and_finds_damage(job):
    run(**job)
    assert len(stamped("f")) == SECTORS
    assert counts(verify(**job)) == {"good": SECTORS}
    flip_a_bit("f", AT + 1000)
    assert bad(verify(status=FAILED, **job).stdout) == [("f", AT, "corrupt")]


def test_pmemblk(memory_directory):
    pool = memory_directory / "pool"
    job = dict(JOB, ioengine="pmemblk", filename=pool, emulate=1, bs="4k", size="32m")
    job.update(number_ios=SECTORS)
    outcome = run(status=(DONE, REFUSED), **job)
    if outcome.status == REFUSED:
        outcome.says("libpmemblk")
        pytest.skip("pmbench was built without libpmemblk")
    assert counts(verify(**job)) == {"good": SECTORS}
    assert counts(verify(runtime=60, **job)) == {"good": SECTORS}
    header = struct.pack("<4sHHQ", b"PMBV", 1, SECTOR // 8, AT)
    flip_a_bit(pool, content(pool).index(header) + 1000)
    assert bad(verify(status=FAILED, **job).stdout) == [(str(pool), AT, "corrupt")]


def test_a_device_is_checked_in_its_own_sectors(loop_device):
    job = dict(JOB, filename=loop_device(size=MIB, sector_bytes=512), direct=1)
    run(DESTROY, **job)
    assert len(stamped(job["filename"], 512)) == 512
    flip_a_bit(job["filename"], AT + 1000)
    assert bad(verify(status=FAILED, **job).stdout) == [(job["filename"], AT + 512, "corrupt")]


# Each is the bytes to put at an offset in the sector, taken from the file's history.
DAMAGE = {
    "new head, old tail": ("torn", 2048, lambda h: h["old"][AT + 2048 : AT + SECTOR]),
    "old head, new tail": ("torn", 0, lambda h: h["old"][AT : AT + 64]),
    "one old word": ("torn", SECTOR - 8, lambda h: h["old"][AT + SECTOR - 8 : AT + SECTOR]),
    "half of the first write": ("torn", 2048, lambda h: h["filler"][AT + 2048 : AT + SECTOR]),
    "another sector": ("misplaced", 0, lambda h: h["new"][:SECTOR]),
    "bytes in the payload": ("corrupt", 1000, lambda h: b"garbage"),
    "bytes in the header": ("corrupt", 8, lambda h: b"garbage"),
    "all overwritten": ("corrupt", 0, lambda h: b"x" * SECTOR),
    "filler": ("never written", 0, lambda h: h["filler"][AT : AT + SECTOR]),
    "zeros": ("never written", 0, lambda h: bytes(SECTOR)),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_bad_sector_is_named_with_its_file_offset_and_kind(name):
    kind, within, make = DAMAGE[name]
    run(filename="f", rw="read", size=JOB["size"])
    history = {"filler": content("f")}
    for age in ("old", "new"):
        run(**JOB)
        history[age] = content("f")
    patch("f", AT + within, make(history))
    outcome = verify(status=FAILED, **JOB)
    assert bad(outcome.stdout) == [("f", AT, kind)]
    assert counts(outcome) == {"good": SECTORS - 1, kind: 1}


def test_the_right_one_of_several_files_is_named():
    job = dict(JOB, filename="a:b", size="512k")
    run(**job)
    flip_a_bit("b", AT + 1000)
    assert bad(verify(status=FAILED, **job).stdout) == [("b", AT, "corrupt")]


def test_a_run_finds_a_write_that_was_lost():
    run(**JOB)
    # The third write reports success and does nothing, which leaves the earlier run's sectors.
    outcome = inject("pwrite64", "retval=16384:when=3", "f", **JOB).expect(FAILED)
    lost = range(32 * KIB, 48 * KIB, SECTOR)
    assert bad(outcome.stderr) == [("f", at, "never written") for at in lost]


def test_do_verify_decides_whether_a_run_reads_back():
    assert sum(call.size for call in trace(**JOB).named("pread64")) == SECTORS * SECTOR
    assert not trace(do_verify=0, **JOB).named("pread64")
    assert counts(verify(do_verify=0, **JOB)) == {"good": SECTORS}


def test_a_run_says_how_much_it_read_back():
    pages = ["r.txt", "r.md", "r.html", "r.xml", "r.json"]
    pmbench("run", *flags(JOB), *(f"--output={page}" for page in pages))
    for page in pages:
        assert f"{SECTORS} sectors were read back" in Path(page).read_text()
    assert "read back" not in pmbench("run", *flags(JOB), "--do_verify=0").stdout


def test_a_read_does_not_pass_sectors_that_it_cannot_tell_from_damage():
    text = "[global] filename=f size=256k verify=md5 [a] rw=randwrite number_ios=9 [b] stonewall"
    make_file("f", 256 * KIB)
    outcome = run(job_file(text), status=CHECK_FAILED).says("whole range")
    assert outcome.jobs[1]["pmbench"]["unchecked_sectors"] == SECTORS - 9
    run(job_file(text.replace("number_ios=9", "")))


def test_verify_writes_nothing(job):
    run(**job)
    flip_a_bit("f", AT)
    before, changed_ns = content("f"), os.stat("f").st_ctime_ns
    command = [PMBENCH, "verify", *flags(job), "--unlink=1"]
    log = strace(command, arguments=["-e", "trace=open,openat"]).expect(FAILED).log
    opens = [line for line in log.splitlines() if line.endswith(f"<{Path('f').resolve()}>")]
    assert opens and not [line for line in opens if re.search("O_RDWR|O_WRONLY", line)]
    assert is_intact("f", before) and os.stat("f").st_ctime_ns == changed_ns


def test_verify_does_not_create_a_missing_file():
    verify(status=REFUSED, **JOB)
    assert not os.listdir()


PATTERNS = {
    "random": dict(rw="randwrite"),
    "with repeats": dict(rw="randwrite", norandommap=1),
    "mixed": dict(rw="rw"),
    "random mixed": dict(rw="randrw", rwmixread=30),
    "partial": dict(rw="randwrite", number_ios=20),
    "inner range": dict(offset="64k", size="128k"),
    "two threads": dict(rw="randwrite", numjobs=2, range="split", size="128k", io_size="64k"),
}


@pytest.mark.parametrize("name", PATTERNS)
def test_exactly_what_was_written_is_checked(name):
    job = {**JOB, "bs": "4k", **PATTERNS[name]}
    make_file("f", SECTORS * SECTOR)
    written = sorted(set(trace(**job).offsets("pwrite64")))
    assert written and stamped("f") == written
    verify(**job)
    Path("f").write_bytes(bytes(SECTORS * SECTOR))
    outcome = verify(status=FAILED, **job)
    assert bad(outcome.stdout) == [("f", at, "never written") for at in written]


def test_a_job_that_cannot_be_replayed_is_checked_where_it_wrote():
    job = dict(JOB, rw="randwrite", bs="4k", number_ios=20, randrepeat=0)
    run(**job)
    assert counts(verify(**job)) == {"good": 20}
    last = stamped("f")[-1]
    flip_a_bit("f", last + 1000)
    assert bad(verify(status=FAILED, **job).stdout) == [("f", last, "corrupt")]


def test_a_run_without_verify_has_no_stamps():
    plain = {key: value for key, value in JOB.items() if key != "verify"}
    assert not trace(**plain).named("pread64")
    assert b"PMBV\x01\x00" not in content("f")
    assert "good" not in counts(verify(status=FAILED, **JOB))


@pytest.mark.parametrize("options", [dict(numjobs=2), dict(bs=32), dict(ioengine="null")])
def test_what_cannot_be_checked_is_refused(options):
    refused(**{**JOB, **options}).says("verify")


def test_format_1_can_still_be_checked():
    for path in (ROOT / "tests/data/formats").glob("verify-1.*"):
        shutil.copy(path, ".")
    written = stamped("verify-1.data", 64)
    assert 0 < len(written) < 32
    assert counts(verify("verify-1.fio")) == {"good": len(written)}
    Path("verify-1.data").write_bytes(bytes(4 * KIB))
    outcome = verify("verify-1.fio", status=FAILED)
    assert [offset for _, offset, _ in bad(outcome.stdout)] == written


@pytest.mark.parametrize("rw", ["write", "randwrite"])
def test_a_job_with_a_time_limit_is_checked_as_far_as_it_got(rw):
    job = dict(filename="f", rw=rw, size="1m", runtime=0.05, thinktime="5ms", verify="xxhash")
    job["overwrite"] = 1
    written = trace(**job).offsets("pwrite64")
    assert 1 <= len(written) < 256
    assert f"{256 - len(written)} sectors hold no write" in pmbench("verify", *flags(job)).stdout
    with open("f", "r+b") as stream:
        stream.seek(written[0])
        stream.write(bytes(4096))
    # With a single write, nothing is left; with more, the first is a gap.
    outcome = pmbench("verify", *flags(job), status=1)
    assert len(written) == 1 or f"offset {written[0]}: never written" in outcome.stdout


@pytest.mark.parametrize("seed", range(4))
def test_the_tail_that_mixed_sizes_leave_is_not_missed(seed):
    job = dict(filename="f", rw="write", bssplit="4k/50:4608/50", size="1m", verify="xxhash")
    run(randseed=seed, **job)
    assert counts(verify(randseed=seed, **job)) == {"good": len(stamped("f", 512))}


def test_a_second_writer_is_refused_even_if_its_own_threads_overlap():
    path = job_file("[a] verify=xxhash [b] numjobs=2")
    refused(path, filename="f", rw="write", size="1m").says("cannot verify")


def test_what_another_jobs_exitall_cut_off_is_not_missed():
    path = job_file(
        "[a] ioengine=null exitall rate_iops=100 number_ios=20 "
        "[w] filename=f size=4m rw=randwrite verify=md5 rate_iops=100"
    )
    written = run(path).jobs[1]["write"]["total_ios"]
    assert 0 < written < 1024
    assert counts(verify(path)) == {"good": written}


def test_every_repeat_is_checked():
    job = dict(filename="f", rw="randwrite", size="1m", io_size="64k", verify="xxhash", repeat=3)
    written = sorted(set(trace(**job).offsets("pwrite64")))
    assert len(written) > 32 and counts(verify(**job)) == {"good": len(written)}
    Path("f").write_bytes(bytes(MIB))
    assert [at for _, at, _ in bad(verify(status=FAILED, **job).stdout)] == written


RAMPED = dict(JOB, rw="randwrite", bs="4k", size="4m", number_ios=1, ramp_time=0.05, rate_iops=400)


def test_the_ramps_writes_are_checked_in_the_run_and_later():
    outcome = trace(**RAMPED)
    written = outcome.offsets("pwrite64")
    assert len(written) > 1 and set(outcome.offsets("pread64")) == set(written)
    flip_a_bit("f", written[0] + 1000)
    assert bad(verify(status=FAILED, **RAMPED).stdout) == [("f", written[0], "corrupt")]


TIMED = dict(JOB, rw="randwrite", bs="4k", size="1m", runtime=0.03, thinktime="2ms")


@pytest.mark.parametrize(
    "before, more",
    [
        (None, dict(repeat=2)),
        (dict(JOB, size="1m", bs=512), {}),
        (dict(JOB, size="1m"), dict(bs=512)),
        (dict(TIMED, randseed=5), {}),
    ],
)
def test_whatever_a_timed_run_leaves_verifies(before, more):
    if before:
        run(**before)
    last = trace(**{**TIMED, **more}).offsets("pwrite64")[-1]
    assert set(counts(verify(**{**TIMED, **more}))) == {"good"}
    flip_a_bit("f", last + 100)
    assert bad(verify(status=FAILED, **{**TIMED, **more}).stdout) == [("f", last, "corrupt")]


@pytest.mark.parametrize("rw, older", [("write", False), ("randwrite", True)])
def test_what_a_timed_job_may_not_have_reached_passes_only_if_it_is_known(rw, older):
    """A file that the job allocates holds zeros there, and a user's file holds anything."""
    job = dict(TIMED, rw=rw)
    if older:
        make_file("f", MIB)
    written = trace(**job).offsets("pwrite64")
    outcome = verify(status=CHECK_FAILED, **job).says("overwrite=1, on a new file")
    assert f"{256 - len(written)} sectors could not be checked" in outcome.stdout
    os.remove("f")
    run(overwrite=1, **job)
    verify(overwrite=1, **job)


MIXED = dict(TIMED, rw="randrw", runtime=30, number_ios=20, rwmixread=30)


def test_a_timed_mix_whose_file_was_zeroed_does_not_pass():
    run(**MIXED)
    verify(**MIXED)
    patch("f", 0, bytes(MIB))
    verify(status=FAILED, output="junit.xml", **MIXED)
    assert "<failure" in Path("junit.xml").read_text()


@pytest.mark.parametrize("which", [0, 1, -1])
def test_no_write_of_a_timed_mix_can_be_zeroed_unseen(which):
    at = trace(**MIXED).offsets("pwrite64")[which]
    patch("f", at, bytes(SECTOR))
    verify(status=(FAILED, CHECK_FAILED), **MIXED)


def test_a_gap_in_the_writes_of_a_timed_mix_is_found():
    run(filename="f", rw="read", size="1m")
    filler = content("f")
    at = trace(**MIXED).offsets("pwrite64")[1]
    patch("f", at, filler[at : at + SECTOR])
    assert bad(verify(status=FAILED, **MIXED).stdout) == [("f", at, "never written")]


@pytest.mark.parametrize("more", [{}, dict(rw="randrw"), dict(runtime=30)])
def test_a_whole_sector_of_an_earlier_run_does_not_pass(more):
    job = {**JOB, **more}
    run(**job)
    older = content("f")
    at = trace(**job).offsets("pwrite64")[1]
    patch("f", at, older[at : at + SECTOR])
    outcome = verify(status=CHECK_FAILED, **job).says("writes were lost")
    assert "1 sector could not be checked" in outcome.stdout
    assert "overwrite=1" not in outcome.stderr and "checks did not pass" not in outcome.stderr


def test_what_a_later_job_overwrote_is_not_damage():
    text = "[global] filename=f rw=write stonewall [a] size=256k verify=md5 [b] offset=4608 size=8k"
    run(job_file(text))
    assert counts(verify("job.fio")) == {"good": SECTORS - 3}
    # A section that is left out may not have run, and then those three would be damaged.
    assert counts(verify("job.fio", "--section=a", status=CHECK_FAILED)) == {"good": SECTORS - 3}
    patch("f", AT, bytes(SECTOR))
    assert bad(verify("job.fio", status=FAILED).stdout) == [("f", AT, "never written")]


def test_appends_are_found_at_the_end_of_their_file():
    make_file("f", 3 * SECTOR)
    job = dict(JOB, file_append=1, repeat=2)
    run(**job)
    assert counts(verify(**job)) == {"good": 2 * SECTORS}
    patch("f", 3 * SECTOR, bytes(SECTOR))
    assert bad(verify(status=FAILED, **job).stdout) == [("f", 3 * SECTOR, "never written")]


def test_a_file_that_the_run_deleted_is_named_as_unchecked():
    path = job_file("[global] rw=write size=256k verify=md5 [a] filename=f [b] filename=g unlink=1")
    run(path)
    outcome = verify(path)
    assert counts(outcome) == {"good": SECTORS} and "g does not exist" in outcome.stdout
    os.unlink("f")
    verify(path, status=REFUSED).says("f does not exist")


def test_a_share_of_a_file_that_was_made_anew_is_asked_for_in_bytes():
    text = "[global] filename=f rw=write verify=md5 stonewall [a] size={} unlink=1 [b] size=4k"
    make_file("f", 256 * KIB)
    run(job_file(text.format("50%")))
    verify("job.fio", status=REFUSED).says("size and offset in bytes")
    assert counts(verify(job_file(text.format("128k")))) == {"good": 1}


@pytest.mark.parametrize("pace", [dict(rate_process="poisson"), dict(rate_scope="job")])
def test_a_thread_whose_turn_never_came_has_lost_nothing(pace):
    job = dict(filename="f", rw="write", size="256k", numjobs=8, range="split", verify="md5")
    job.update(pace, overwrite=1, runtime="20ms")
    run(filename="f", size="256k")
    unwritten = content("f", SECTOR)
    run(rate_iops=1, **job)
    outcome = verify(rate_iops=1, status=(DONE, FAILED), **job)
    assert not bad(outcome.stdout)
    # Later writes show that the first one is missing.
    run(rate_iops=100000, **dict(job, runtime=10))
    with open("f", "r+b") as file:
        file.write(unwritten)
    verify(rate_iops=100000, status=CHECK_FAILED, **job).says("1 sector")


def test_repeats_on_a_pool_that_a_sweep_made_again(memory_directory):
    need_engine("pmemblk")
    job = dict(ioengine="pmemblk", emulate=1, filename=memory_directory / "pool", verify="md5")
    job.update({"rw": "write", "size": "128k", "repeat": 2, "sweep.offset": "0,16k"})
    run(**job)
    assert counts(verify(**job)) == {"good": 32}


def test_a_later_job_at_a_percentage_is_not_taken_for_the_append():
    path = job_file(
        "[global] filename=f rw=write size=96k verify=md5 stonewall "
        "[a] file_append=1 [b] offset=50%"
    )
    run(path)
    verify(path, "--section=a")
    flip_a_bit("f", 4 * SECTOR + 100)
    assert bad(verify(path, "--section=a", status=FAILED).stdout) == [("f", 4 * SECTOR, "corrupt")]


def test_a_file_that_a_job_at_a_percentage_grew_has_to_keep_its_end():
    path = job_file(
        "[global] filename=f rw=write size=96k verify=md5 stonewall "
        "[a] file_append=1 [b] offset=50%"
    )
    run(path)
    verify(path)
    for size in 140 * KIB, 100 * KIB, 96 * KIB:
        os.truncate("f", size)
        verify(path, status=CHECK_FAILED).says("it has lost its end")


def test_an_append_that_cannot_be_placed_finds_no_tears_in_odd_sectors():
    path = job_file(
        "[global] verify=md5 stonewall rw=write [a] filename=f bs=1000 size=16000 "
        "[b] filename=g:f size=64k file_append=1 sweep.bs=4k,8k"
    )
    run(path)
    assert not bad(verify(path, status=(DONE, CHECK_FAILED)).stdout)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_appends_with_odd_sectors_find_no_tears_in_each_other(order):
    jobs = ["[a] bs=64 size=8000", "[c] bs=1000 size=16000"]
    path = job_file(
        "[global] filename=f stonewall rw=write file_append=1 verify=xxhash "
        + " ".join(jobs[i] for i in order)
    )
    run(path)
    assert not bad(verify(path, status=(DONE, CHECK_FAILED)).stdout)
    flip_a_bit("f", 100)
    verify(path, status=(FAILED, CHECK_FAILED))


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    "draws",
    ["norandommap=1", "random_distribution=zipf:0.99", "random_distribution=zoned:90/10:10/90"],
)
def test_a_writer_without_verify_is_retraced_however_it_was_run(draws, together):
    first = job_file("[a] filename=f rw=write size=1m verify=xxhash", "a.fio")
    second = job_file(f"[b] filename=f rw=randwrite size=1m {draws} number_ios=100", "b.fio")
    for paths in [(first, second)] if together else [(first,), (second,)]:
        run(*paths)
    left = stamped("f")
    assert 0 < len(left) < 256
    assert counts(verify(first, second)) == {"good": len(left)}
    for offset in left[1:]:
        patch("f", offset, bytes(SECTOR))
    assert [at for _, at, _ in bad(verify(first, second, status=FAILED).stdout)] == left[1:]


def test_the_missing_file_of_an_optional_job_does_not_pass():
    path = job_file(
        "[global] rw=write size=64k verify=md5 [a] filename=f [b] filename=g optional=1"
    )
    run(path)
    os.unlink("g")
    verify(path, status=CHECK_FAILED).says("g does not exist")
    verify(path, "--section=a")


def test_a_run_that_overwrote_all_its_stamps_does_not_pass():
    run(job_file("[global] filename=f rw=write stonewall size=256k [a] verify=md5 [b]"))
    verify("job.fio", status=FAILED).says("nothing that verify wrote is there")


@pytest.mark.parametrize(
    "more",
    [
        dict(time_based=1, runtime=0.1, repeat=2),
        dict(time_based=1, runtime=0.1, ramp_time=0.05, rw="randwrite"),
        dict(time_based=1, runtime=0.1, rw="randwrite", norandommap=1),
        dict(runtime=10, repeat=2, rw="randwrite", numjobs=2, range="split"),
        {"runtime": 10, "sweep.bs": "4k,64k"},
    ],
)
def test_the_stamps_tell_how_far_a_timed_job_got(more):
    job = {**JOB, **more}
    run(**job)
    assert counts(verify(**job)) == {"good": SECTORS}
    patch("f", AT, os.urandom(2 * SECTOR))
    expected = [("f", AT, "corrupt"), ("f", AT + SECTOR, "corrupt")]
    assert bad(verify(status=FAILED, **job).stdout) == expected


def test_stamps_that_should_have_been_overwritten_are_still_checked():
    run(
        job_file("[global] filename=f rw=write stonewall size=256k [a] verify=md5 [b]"), section="a"
    )
    assert counts(verify("job.fio")) == {"good": SECTORS}
    flip_a_bit("f", AT + 100)
    assert bad(verify("job.fio", status=FAILED).stdout) == [("f", AT, "corrupt")]


def test_a_log_that_lost_its_end_does_not_pass():
    job = dict(JOB, file_append=1, repeat=2)
    run(**job)
    os.truncate("f", 128 * KIB)
    verify(status=REFUSED, **job).says("too short")


def test_a_read_checks_stamps_that_may_not_cover_older_writes():
    text = "[global] filename=f size=256k stonewall [a] rw=write [b] rw=write verify=md5 runtime=9"
    assert run(job_file(f"{text} [c] verify=md5")).jobs[-1]["pmbench"]["good_sectors"] == SECTORS


def test_an_append_to_a_file_that_a_later_job_gave_an_odd_size():
    text = "[global] filename=f [a] bs=512 rw=write size=4096 file_append=1 verify=xxhash"
    run(job_file(f"{text} [b] stonewall size=128k offset=72"))
    assert "Sectors: 8 good" in pmbench("verify", "job.fio").stdout


@pytest.mark.parametrize("later", ["rw=write", "rw=write verify=md5"])
@pytest.mark.parametrize("harm", [b"garbage", bytes(512)], ids=["garbage", "zeros"])
@pytest.mark.parametrize("which", [0, 20, -1])
def test_an_append_from_an_odd_end_is_found_after_its_file_grew(later, harm, which):
    make_file("f", 3 * SECTOR + 512)
    text = "[global] filename=f [a] bs=8k rw=write size=24k file_append=1 verify=md5 repeat=2"
    run(job_file(f"{text} [b] stonewall offset=128k size=64k {later}"))
    appended = stamped("f", 512)
    assert len(appended) == 96
    assert counts(verify("job.fio")) == {"good": 96 + len(stamped("f"))}
    patch("f", appended[which], harm)
    assert [at for _, at, _ in bad(verify("job.fio", status=FAILED).stdout)] == [appended[which]]


def test_an_append_of_odd_blocks_whose_file_is_gone():
    job = dict(JOB, bs=1000, size=16000, file_append=1)
    run(**job)
    os.remove("f")
    verify(status=REFUSED, **job).says("f does not exist")


def test_an_append_that_exitall_cut_short():
    job = dict(name="a", rw="write", size="64k", numjobs=2, file_append=1, verify="xxhash")
    run(**job)
    os.truncate("a.1.0", 16 * KIB)
    verify(status=REFUSED, **job).says("too short")
    outcome = verify(exitall=1, status=CHECK_FAILED, **job).says("an append stopped early")
    assert counts(outcome) == {"good": 20}


@pytest.mark.parametrize("more", [{}, dict(size="100%"), dict(size="50%"), dict(runtime=10)])
def test_a_cut_file_does_not_pass_for_the_size_that_the_job_took_from_it(more):
    job = dict(filename="f", rw="write", verify="crc32c", **more)
    make_file("f", MIB)
    run(**job)
    verify(**job)
    os.truncate("f", 768 * KIB)
    verify(status=CHECK_FAILED, **job).says(f"expect {MIB}: it has lost its end")


@pytest.mark.parametrize(
    "more, cut_bytes",
    [({}, 2 * SECTOR), (dict(runtime=10, fdatasync=8), 2 * SECTOR), (dict(repeat=2), 256 * KIB)],
)
def test_an_earlier_append_does_not_stand_in_for_one_that_was_cut(more, cut_bytes):
    job = dict(JOB, file_append=1, **more)
    for _ in range(2):
        run(**job)
        verify(**job)
    os.truncate("f", os.path.getsize("f") - cut_bytes)
    verify(status=CHECK_FAILED, **job).says("lost its end")


def test_an_older_sector_within_an_append_does_not_pass():
    job = dict(JOB, file_append=1)
    run(**job)
    older = content("f")
    os.remove("f")
    run(**job)
    patch("f", AT, older[AT : AT + SECTOR])
    verify(status=CHECK_FAILED, **job).says("not one whole append")


def test_stored_marks_can_still_be_read():
    for path in (ROOT / "tests/data/formats").glob("verify-1-marks.*"):
        shutil.copy(path, ".")
    job, first, second = (f"verify-1-marks.{end}" for end in ("fio", "a", "b"))
    assert counts(verify(job)) == {"good": 16}
    os.truncate(second, 256)
    verify(job, status=CHECK_FAILED).says("expect 512")
    shutil.copy(first, second)
    assert counts(verify(job, status=FAILED)) == {"good": 8, "misplaced": 8}


def test_an_append_that_ran_out_of_time_passes_only_with_its_log():
    job = dict(JOB, file_append=1, runtime=0.02, thinktime="5ms", fdatasync=1)
    run(verify_log="acks", **job)
    verify(status=CHECK_FAILED, **job).says("verify_log")
    verify(verify_log="acks", **job)


@pytest.mark.parametrize(
    "text, copy",
    [
        ("numjobs=2 fdatasync=1 verify_log=acks", "s.1.0"),
        ("numjobs=2 runtime=10", "s.1.0"),
        ("nrfiles=2", "s.0.1"),
        ("[t]", "t.0.0"),
    ],
)
def test_another_files_sectors_are_misplaced(text, copy):
    path = job_file(f"[global] rw=write size=64k verify=crc32c [s] {text}")
    run(path)
    verify(path)
    shutil.copy("s.0.0", copy)
    expected = [(copy, at, "misplaced") for at in stamped(copy)]
    assert bad(verify(path, status=FAILED).stdout) == expected


def test_a_renamed_file_still_passes():
    run(**JOB)
    os.rename("f", "g")
    assert counts(verify(**dict(JOB, filename="g"))) == {"good": SECTORS}


@pytest.mark.parametrize("more, path", [(dict(nrfiles=2), "s.0.1"), (dict(numjobs=2), "s.1.0")])
def test_one_file_of_an_earlier_run_does_not_pass(more, path):
    job = dict(name="s", rw="write", size="64k", verify="crc32c", **more)
    run(**job)
    older = content(path)
    run(**job)
    verify(**job)
    Path(path).write_bytes(older)
    verify(status=CHECK_FAILED, **job).says("writes were lost")


@pytest.mark.parametrize("more", [dict(rw="write"), dict(layout="ior", filename="f", bs="16k")])
def test_one_ranks_share_does_not_pass_for_the_run(more):
    job = dict(name="mp", size="64k", verify="crc32c", **more)
    run(under=mpirun(2), **job)
    verify(status=CHECK_FAILED, **job).says("--numjobs=2")
    assert counts(verify(numjobs=2, **job)) == {"good": 32}


@pytest.mark.parametrize("interval, sector", [(512, 512), (3000, 2048), ("1m", 4096)])
def test_verify_pattern_turns_verify_on_with_a_stamp_in_each_interval(interval, sector):
    text = "[a] filename=f rw=randwrite random_distribution=zipf:0.5 size=256k bs=8k"
    job = job_file(f"{text} verify_pattern=0xdeadbeef verify_interval={interval}")
    outcome = run(job).says("own stamps")
    assert outcome.facts["good_sectors"] == 256 * KIB // sector
    stamps = [match.start() for match in re.finditer(b"PMBV", content("f"))]
    assert stamps[1] - stamps[0] == sector
    assert f"{len(stamps)} good" in pmbench("verify", job).stdout
    assert run(job, verify=0).facts["good_sectors"] is None
