"""read_iolog and write_iolog: a replay makes a trace's calls, on files of its own."""

import json
import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from support import (
    DONE,
    FAILED,
    KIB,
    MIB,
    PMBENCH,
    REFUSED,
    ROOT,
    content,
    execute,
    fio_command,
    flags,
    inject,
    is_intact,
    job_file,
    make_file,
    need,
    need_engine,
    pmbench,
    refused,
    run,
    run_command,
    strace,
    tool,
    trace,
)

SAMPLES = ROOT / "tests/data/traces"
CALLS = "trace=openat,pread64,pwrite64,fsync,fdatasync,ftruncate,fallocate"


def iolog(*lines, path="t"):
    numbered = [f"{time} {line}\n" for time, line in enumerate(lines, 1)]
    Path(path).write_text("fio version 3 iolog\n" + "".join(numbered))
    return path


def plain(calls):
    """The calls of the job's threads, with the names that the trace gave to the files."""
    last = calls[-1].thread if calls else None
    found = [call for call in calls if call.thread == last]
    return [(re.sub(r"^pmbench-\w+-|\.\w{16}$", "", c.path), c.name, *c[3:]) for c in found]


def test_the_released_sample_makes_its_calls():
    shutil.copytree(SAMPLES, "in")
    outcome = strace(run_command([], dict(read_iolog="in/format1.iolog")), arguments=["-e", CALLS])
    log = re.sub(r'\d+<[^>]*-(db|wal)[^>]*>(, ""\.*)?', r"\1", outcome.expect(DONE).log)
    assert re.findall(r"^(\w+\((?:db|wal).*\)) += ", log, re.M)[-9:] == [
        "fallocate(wal, 0, 0, 65536)",
        "pread64(db, 4096, 8192)",
        "pwrite64(wal, 512, 0)",
        "pwrite64(wal, 1024, 0)",
        "pwrite64(db, 4096, 16384)",
        "fdatasync(db)",
        "ftruncate(db, 4096)",
        "pwrite64(db, 100, 0)",
        "fsync(db)",
    ]
    assert re.search(r"wal%20one.*O_DSYNC", outcome.log)
    assert outcome.facts["commit_ns"]["N"] == 4 and os.listdir() == ["in"]
    assert run(read_iolog="in/version2.iolog").job["read"]["io_bytes"] == 512


@pytest.mark.parametrize("seed", range(6))
def test_a_drawn_trace_is_replayed_call_for_call(seed):
    dice, lines, wanted, commits, dirty = random.Random(seed), [], [], 0, set()
    # It is longer than the part that a thread holds at a time.
    for _ in range(9000):
        name, act = dice.choice("ab"), dice.choice(["read", "write", "write", "datasync"])
        size, offset = dice.choice([1, 512, 5000]), dice.randrange(64 * KIB)
        if act == "datasync":
            lines.append(f"{name} datasync 0 0")
            wanted.append((name, "fdatasync", 0, 0))
            commits += name in dirty
            dirty.discard(name)
        else:
            lines.append(f"{name} {act} {offset} {size}")
            wanted.append((name, f"p{act}64", size, offset))
            dirty |= {name} if act == "write" else set()
    timing = ["each", "off"][seed % 2]
    arguments = ["-e", CALLS, "-e", "inject=fdatasync:retval=0"]
    outcome = strace(
        run_command([], dict(read_iolog=iolog(*lines), timing=timing)), None, arguments
    )
    assert plain(outcome.expect(DONE).calls) == wanted
    assert outcome.facts.get("commit_ns", {"N": 0})["N"] == commits * (timing == "each")


def test_a_commit_has_its_writes_and_its_sync_and_nothing_else():
    lines = ["log write 0 512", "db write 0 512", "log write 512 512", "log datasync 0 0"] * 5
    delays = ["-e", "inject=pwrite64:delay_exit=10000", "-e", "inject=fdatasync:retval=0"]
    outcome = strace(
        run_command([], dict(read_iolog=iolog(*lines))), arguments=["-e", CALLS, *delays]
    )
    commit, write = outcome.facts["commit_ns"], outcome.job["write"]["lat_ns"]
    assert commit["N"] == 5 and commit["min"] >= 20e6
    assert 5 * commit["mean"] <= 15 * write["mean"] - 5 * 10e6


def test_every_engine_moves_the_traces_bytes(engine):
    iolog("a write 0 4096", "b read 8192 8192", "a write 4096 512", "a sync 0 0")
    outcome = run(read_iolog="t", loops=3, **engine)
    assert outcome.job["read"]["io_bytes"] == 3 * 8192
    assert outcome.job["write"]["io_bytes"] == 3 * 4608
    assert outcome.facts["commit_ns"]["N"] == 3 and "not-durable" not in outcome.warnings
    assert ("substitute" in outcome.warnings) == (engine["ioengine"] not in ("psync", "direct"))


def test_threads_share_the_files_that_they_shared():
    iolog("both write 0 512", "one write 0 1024", path="1")
    iolog("both write 512 2048", "dir/one write 0 4096", path="2")
    calls = {call.size: call for call in trace(read_iolog="1:2").named("pwrite64")}
    assert calls[512].path == calls[2048].path and calls[1024].path != calls[4096].path
    assert calls[512].thread == calls[1024].thread != calls[2048].thread


def test_threads_take_turns_where_the_application_did():
    iolog(*["log write 0 512", "log datasync 0 0"] * 5)
    iolog("log serial 0 0", path="t.extra")
    delay = ["-e", CALLS, "-e", "inject=fdatasync:delay_exit=20000"]
    outcome = strace(run_command([], dict(read_iolog="t:t:t", group_reporting=1)), None, delay)
    commit, took_ms = outcome.facts["commit_ns"], outcome.job["write"]["runtime"]
    assert commit["N"] == 15 and 15 * 20 <= 15 * commit["mean"] / 1e6 <= took_ms + 1


def test_the_pace_is_kept_only_if_asked():
    Path("t").write_text("fio version 3 iolog\n0 a write 0 512\n600000 a write 0 512\n")
    assert run(read_iolog="t", replay_no_stall=0).job["write"]["runtime"] >= 600
    assert run(read_iolog="t", replay_no_stall=0, replay_time_scale=300).job["job_runtime"] >= 200
    Path("t").write_text("fio version 3 iolog\n0 a write 0 512\n3600000000 a write 0 512\n")
    assert run(read_iolog="t").job["write"]["total_ios"] == 2
    assert run(read_iolog="t", replay_no_stall=0, runtime=0.2).job["write"]["total_ios"] == 1


@pytest.mark.parametrize("place", [{}, dict(directory="d"), dict(unlink=0), dict(scratch=0)])
def test_no_name_in_a_trace_reaches_a_file_of_the_users(place, directory):
    os.mkdir("d")
    names = ["f", "d/f", "../f", "d/../f", f"{directory}/f", "t", "/dev/full", ".", "..", "/"]
    data = {name: make_file(name, 8 * KIB) for name in ("f", "d/f")}
    iolog(*(f"{name} write 0 4096" for name in names))
    iolog("f truncate 0 0", path="t.extra")
    outcome = trace(read_iolog="t", **place)
    assert len({call.path for call in outcome.named("pwrite64")}) == len(names)
    assert all(is_intact(name, before) for name, before in data.items())
    assert sorted(os.listdir()) == ["d", "f", "t", "t.extra"] and os.listdir("d") == ["f"]


@pytest.mark.parametrize(
    "line, cause",
    [
        ("a write 99999999999999999999999 512", "line 3: .*limit"),
        (f"a write {1 << 45} 512", "free|room|space"),
        (f"a write 0 {1 << 40}", "line 3: .*1 GiB"),
        ("a write -1 512", "line 3: .*whole numbers"),
        ("a write 512", "line 3: .*whole numbers"),
        ("a erase 0 512", "line 3: .*no action"),
        ("a trim 0 512", "line 3: .*trim"),
        ("a" * 9000 + " write 0 512", "line 3: .*too long"),
        ("a\0 write 0 512", "line 3: .*not text"),
    ],
    ids=range(9),
)
def test_a_bad_line_is_refused_with_its_number(line, cause):
    refused(read_iolog=iolog("a write 0 512", line)).says(cause, "remedy")
    assert os.listdir() == ["t"]


def test_a_torn_last_line_is_left_out():
    Path("t").write_text("\ufefffio version 3 iolog\r\n\r\n1 a write 0 4096\r\n2 a write 4096 40")
    assert run(read_iolog="t").says("torn").job["write"]["io_bytes"] == 4096


def test_a_torn_last_line_is_a_gap():
    Path("t").write_text("fio version 3 iolog\n1 a write 0 4096\n2 a write 4096 40")
    assert run(read_iolog="t").facts["recording_gaps"] == "torn-line"


@pytest.mark.parametrize("name", ["t", "t.extra"])
def test_a_trace_of_pmbenchs_own_that_is_cut_anywhere_is_refused(name):
    run(size="16k", nrfiles=2, rw="write", write_iolog="t")
    whole = Path(name).read_text()
    for end in re.finditer("\n|(?= with end)", whole[:-1]):
        Path(name).write_text(whole[: end.end()])
        refused(read_iolog="t").says("cut short")


def test_the_samples_with_an_end_replay_whole_and_not_otherwise():
    """The first is as release 0.2.0 wrote it, with no end in its .extra file."""
    shutil.copytree(SAMPLES, "in")
    for name, gaps in ("with-extra", "old-recording"), ("with-end", "mapping"):
        path = Path(f"in/{name}.iolog")
        outcome = run(read_iolog=path)
        assert outcome.job["write"]["io_bytes"] == 8192
        assert outcome.facts.get("recording_gaps") == gaps
        path.write_text("".join(path.read_text().splitlines(True)[:-2]))
        refused(read_iolog=path).says("cut short")


def test_the_manuals_edit_overrules_the_gap_of_an_old_recording():
    for end in ("", ".extra"):
        shutil.copy(SAMPLES / f"with-extra.iolog{end}", f"app.1.iolog{end}")
    run("--min.iops=1", read_iolog="app.1.iolog", status=3)
    manual = (SAMPLES.parents[2] / "docs/record.md").read_text()
    execute(["sh", "-c", re.search("^sed .*with end.*", manual, re.M)[0]]).expect(DONE)
    outcome = run("--min.iops=1", read_iolog="app.1.iolog")
    assert outcome.job["write"]["io_bytes"] == 8192 and not outcome.facts.get("recording_gaps")


@pytest.mark.parametrize(
    "extra, gaps",
    [
        ("3 db size 0 0\n4 db flags 0 0", None),
        ("3 db flags 2 0", None),
        ("3 db size 0 0\n4 db flags 2 0\n100 db flags 0 0", "old-recording"),
    ],
)
def test_an_old_trace_that_only_write_iolog_can_have_made_has_no_gap(extra, gaps):
    shutil.copy(SAMPLES / "with-extra.iolog", "t")
    Path("t.extra").write_text(f"fio version 3 iolog\n{extra}\n")
    assert run(read_iolog="t").facts.get("recording_gaps") == gaps


@pytest.mark.parametrize("name", ["t", "t.extra"])
def test_a_pipe_is_no_trace(name):
    iolog("a write 0 512")
    Path(name).unlink(missing_ok=True)
    os.mkfifo(name)
    refused(read_iolog="t").says(name)
    refused(size="4k", write_iolog="t").says(name)


def test_a_blktrace_file_is_named_with_a_conversion_that_works():
    need("blkparse")
    read, write, flush, queue, forced = 1, 2, 4, 16, 1 << 15
    events = [(read, 8, 4096), (write, 1 << 23, 8192)]
    events += [(write | flush, 0, 0), (write | forced, 1, 512)]
    with open("sda.blktrace.0", "wb") as out:
        for i, (kind, sector, size) in enumerate(events, 1):
            action = (kind | queue) << 16 | 1
            out.write(struct.pack("IIQQIIIIIHH", 0x65617407, i, i, sector, size, action, *[0] * 5))
    message = refused(read_iolog="sda.blktrace.0").says("from blktrace").stderr
    tool("sh", "-c", re.search("blkparse .*", message)[0].replace("NAME", "sda"))
    assert plain(trace(read_iolog="disk.iolog").calls) == [
        ("disk", "pread64", 4096, 4096),
        ("disk", "pwrite64", 8192, 1 << 32),
        ("disk", "fsync", 0, 0),
        ("disk", "pwrite64", 512, 512),
        ("disk", "fsync", 0, 0),
    ]


FAR = [i * 1250 * MIB + 8 * KIB for i in range(41)]


def planned(job):
    return pmbench("run", "--dry-run=json", *flags(job)).json


def test_only_what_a_trace_touches_is_prefilled():
    job = dict(read_iolog=iolog(*(f"a read {offset} 4096" for offset in FAR)))
    assert planned(job)["prefill_bytes"] < 3 * MIB
    command = run_command([], job)
    log = strace(command, arguments=["-s4", "-xx", "-e", "trace=pread64,pwritev"]).expect(DONE).log
    reads = re.findall(r'pread64.*, "(.*)"\.*, 4096, (\d+)\)', log)
    assert [int(offset) for _, offset in reads] == FAR
    assert all(data != r"\x00" * 4 for data, _ in reads), "a read met a hole"
    assert sum(map(int, re.findall(r"pwritev.* = (\d+)", log))) < 3 * MIB


def test_a_mapping_touches_no_more_of_a_far_trace(engine):
    job = dict(read_iolog=iolog(*(f"a write {offset} 4096" for offset in FAR[::10])), **engine)
    assert planned(job)["prefill_bytes"] <= 10 * MIB
    outcome = execute(["/usr/bin/time", "-f%M", *run_command([], job)]).expect(DONE)
    assert outcome.job["write"]["total_ios"] == 5 and int(outcome.stderr.split()[-1]) < 500 * KIB


def test_the_plan_has_the_time_of_a_paced_trace():
    Path("t").write_text("fio version 3 iolog\n0 a write 0 512\n60000000000 a write 0 512\n")
    words = "run", "--dry-run", "--read_iolog=t", "--replay_no_stall=0"
    assert "Time: 16.7 h" in pmbench(*words).stdout
    assert "Time: 25 h" in pmbench(*words, "--loops=3", "--replay_time_scale=200").stdout
    assert "Time: 10 s" in pmbench(*words, "--runtime=10").stdout


def test_a_run_that_fails_leaves_the_older_trace():
    job = dict(filename="f", size="16k", rw="write", write_iolog="t")
    run(**job)
    before = {name: content(name) for name in ("t", "t.extra")}
    inject("pwrite64", "error=EIO:when=2", **job).expect(FAILED)
    assert {name: content(name) for name in os.listdir() if name != "f"} == before


def test_what_is_no_trace_is_refused():
    refused(read_iolog="absent").says("cannot open the trace absent")
    refused(read_iolog=job_file("[a] rw=read")).says("no iolog")
    Path("t").write_bytes(b"fio version 3 iolog\r1 a write 0 512\r")
    refused(read_iolog="t").says("newlines")
    refused(read_iolog=iolog("a add")).says("no read and no write")
    refused(read_iolog=iolog("a write 0 1"), filename="f").says("makes its own files")
    refused("--output=t", read_iolog="t")
    assert Path("t").read_text().startswith("fio version")


def test_what_a_replay_cannot_do_is_named():
    job = dict(read_iolog=iolog("a write 0 4096"))
    refused(verify="xxhash", **job).says("takes no verify")
    refused(write_iolog="u", **job).says("takes no write_iolog")
    pmbench("verify", "--read_iolog=t", status=REFUSED).says("nothing to verify")


@pytest.mark.parametrize("places, files", [("d d", 1), ("d e", 2)])
def test_sections_share_a_name_only_in_one_directory(places, files):
    iolog("a write 0 4096")
    sections = []
    for number, place in enumerate(places.split()):
        os.makedirs(place, exist_ok=True)
        sections.append(f"[j{number}] read_iolog=t directory={place}")
    calls = trace(job_file(" ".join(sections))).calls
    assert len({call.path for call in calls}) == files


def test_a_long_trace_needs_no_more_memory_than_a_short_one():
    def peak_kib(count):
        with open("t", "w") as out:
            out.write("fio version 2 iolog\n" + "a write 0 4096\n" * count)
        command = run_command([], dict(read_iolog="t", ioengine="null", timing="off"))
        outcome = execute(["/usr/bin/time", "-f%M", *command]).expect(DONE)
        assert outcome.job["write"]["total_ios"] == count
        return int(outcome.stderr.split()[-1])

    assert peak_kib(1_000_000) - peak_kib(1000) < 4 * KIB


def test_the_recommendation_gives_the_traces_time_and_its_commits():
    iolog(*["a read 0 4096", "a write 0 512", "a write 512 100", "a datasync 0 0"] * 20)
    words = "--name=app", "--read_iolog=t", "--sweep.mode=all", "--emulate=1", "--repeat=2"
    text = " ".join(pmbench("run", *words, "--output=r.json", "--verbose").stdout.split())
    assert len(re.findall(r"all of it takes [\d.]+ .s with 1 thread, and a commit", text)) >= 2
    assert "what a rewrite of the application could gain" in text
    assert "A replay lacks the application's own work" in text
    result = json.loads(Path("r.json").read_text())
    assert len(result["jobs"]) == 5 and len(result["pmbench"]["skipped"]) == 1


@pytest.mark.parametrize("more", ["--replay_no_stall=0", "--runtime=10"])
def test_a_paced_or_limited_replay_is_ranked_by_its_commits(more):
    iolog(*["a write 0 512", "a datasync 0 0"] * 20)
    modes = "--sweep.mode=sector-cached,fsdax-dax"
    result = run(modes, more, read_iolog="t", emulate=1, repeat=2).json
    for job, commit_ns in zip(result["jobs"], (9000, 3000)):
        for repeat in job["pmbench"]["repeats"]:
            assert repeat["commit_p50_ns"] > 0
            repeat["commit_p50_ns"] = commit_ns
    Path("r.json").write_text(json.dumps(result))
    plain = pmbench("report", "r.json", "--output-format=json").json["pmbench"]["recommendation"][1]
    assert (plain["mode"], plain["outcome"], plain["ratio"]) == ("fsdax-dax", "faster", 3)


def test_a_saved_job_replays_as_itself_in_pmbench_and_in_fio():
    make_file("f", MIB)
    job = dict(filename="f", rw="randrw", bsrange="4k-16k", fdatasync=4, write_iolog="t")
    calls = plain(trace(**job).calls)
    assert len(calls) > 60 and plain(trace(read_iolog="t").calls) == calls
    theirs = strace(fio_command(dict(read_iolog="t", ioengine="psync", replay_no_stall=1)))
    assert plain(theirs.expect(0).calls) == calls


def test_a_trace_of_fios_is_replayed():
    job = dict(filename="f", size="256k", rw="randwrite", ioengine="psync", write_iolog="t")
    theirs = plain(strace(fio_command(job)).expect(0).named("pwrite64"))
    assert len(theirs) == 64 and plain(trace(read_iolog="t").calls) == theirs


def test_write_iolog_replaces_only_a_trace():
    data = make_file("mine", 100)
    run(size="64k", write_iolog="mine", status=REFUSED).says("no trace")
    assert is_intact("mine", data)
    for size in (16, 4):
        run(size=size * 4 * KIB, numjobs=2, write_iolog="t")
    assert tool("grep", "-c", " read ", "t", "t.2").split() == ["t:4", "t.2:4"]


def test_recorded_direct_io_is_not_said_to_use_the_page_cache(disk):
    for direct in (0, 1):
        run(filename="f", size="16k", rw="write", direct=direct, write_iolog="t")
        assert run(read_iolog="t").facts["page_cache"] == (not direct)


def test_a_pools_writes_are_saved_as_durable():
    need_engine("pmemblk")
    run(ioengine="pmemblk", emulate=1, rw="write", size="32m", number_ios=5, write_iolog="t")
    assert Path("t").read_text().count("datasync") == 5


def test_a_result_tells_its_trace_from_another_of_the_same_name():
    for path, syncs in (("a.json", 1), ("b.json", 1), ("c.json", 2)):
        Path(path).write_text(run(read_iolog=iolog("a write 0 512", *["a sync"] * syncs)).stdout)
    differ = [
        "trace:" in execute([PMBENCH, "compare", "a.json", path]).stdout
        for path in ("b.json", "c.json")
    ]
    assert differ == [False, True]
    # Results of different releases are compared by it.
    assert run(read_iolog=SAMPLES / "format1.iolog").facts["trace_digest"] == "575ab11a97eb6e36"
