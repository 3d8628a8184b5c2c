"""pmbench in fio's place: the same command, and the same calls, keys, fields and logs."""

import json
import os
import random
import re
import sys
import zlib
from collections import Counter
from pathlib import Path

import pytest

from support import (
    KIB,
    MIB,
    PMBENCH,
    REFUSED,
    ROOT,
    content,
    execute,
    fio_command,
    flags,
    job_file,
    make_file,
    need,
    need_engine,
    pmbench,
    refused,
    run,
    strace,
    tool,
    trace,
)

ETCD = "--rw=write --ioengine=sync --fdatasync=1 --directory=. --size=1m --bs=2300 --name=etcd"
NULL = "--ioengine=null --size=64k"
CALLS = "trace=pread64,pwrite64,preadv2,pwritev2,fsync,fdatasync,fallocate,ftruncate"


def draw(seed):
    dice = random.Random(seed)
    job = dict(
        name="job",
        filename="f",
        ioengine=dice.choice(["psync", "pvsync2"]),
        rw=dice.choice(["read", "write", "write", "randread", "randwrite"]),
        bs=dice.choice([512, 4096, 16384]),
        size=dice.choice([64 * KIB, 256 * KIB]),
        loops=dice.choice([1, 1, 2]),
    )
    if "write" in job["rw"]:
        job["fallocate"] = dice.choice(["native", "posix", "keep", "truncate", "none"])
        job.update(dice.choice([{}, dict(fdatasync=1), dict(fsync=4), dict(end_fsync=1)]))
    return job


def calls_of(command, job):
    """What was done to the file: the transfers, the allocation, and how many syncs."""
    Path("f").unlink(missing_ok=True)
    if "read" in job["rw"]:
        make_file("f", job["size"])
    outcome = strace(command, arguments=["-e", CALLS, "-P", Path("f").resolve()]).expect(0)
    moves = re.findall(r"^(p\w+)\(.*?(\d+)(?:, 0)?\) = (\d+)$", outcome.log, re.M)
    made = re.findall(r"^(fallocate|ftruncate)\(\d+<.*?>(.*)\)", outcome.log, re.M)
    syncs = Counter(re.findall(r"^(f\w*sync)\(", outcome.log, re.M))
    return sorted(moves) if "rand" in job["rw"] else moves, made, syncs, outcome


def keys(node, path=""):
    if isinstance(node, list):
        node = dict(enumerate(node))
    if not isinstance(node, dict) or path.endswith("options"):
        return {path}
    return {key for name, value in node.items() for key in keys(value, f"{path}/{name}")}


@pytest.mark.parametrize("seed", range(16))
def test_a_drawn_job_makes_fios_calls_and_has_its_keys(seed):
    need("fio")
    job = draw(seed)
    words = [*flags(job), "--thread", "--output-format=json"]
    *theirs, their_syncs, fio = calls_of(["fio", *words], job)
    *ours, our_syncs, own = calls_of([PMBENCH, *words], job)
    assert ours == theirs
    # fio leaves a pass's last write unsynced, and pmbench syncs a new file's name.
    assert all(abs(our_syncs[name] - their_syncs[name]) <= 3 for name in our_syncs | their_syncs)
    assert {key for key in keys(fio.json) - keys(own.json) if "disk_util" not in key} == set()
    for side in ("read", "write"):
        for key in ("io_bytes", "total_ios"):
            assert own.job[side][key] == fio.job[side][key]
        assert own.job[side]["bw_agg"] == 100 * bool(own.job[side]["io_bytes"])
    assert abs(own.job["sync"]["lat_ns"]["N"] - fio.job["sync"]["lat_ns"]["N"]) <= 2


def queued_calls(program, job):
    """The transfers in the order of their submission, and the flags of the opened file."""
    make_file("f", MIB)
    calls = "trace=io_submit,pread64,pwrite64,openat"
    command = [program, *flags(job), "--thread", "--output-format=json"]
    log = strace(command, arguments=["-e", calls, "-s", "64", "-xx"]).expect(0).log
    moves = re.findall(r"_CMD_P(READ|WRITE).*?aio_nbytes=(\d+), aio_offset=(\d+)", log)
    name = r"\\x2f\\x66>"
    moves += re.findall(rf"^p(read|write)64\(\d+<[^>]*{name}.*, (\d+), (\d+)\)", log, re.M)
    opened = re.findall(rf"^openat.*?(O_[\w|]+).* = \d+<[^>]*{name}", log, re.M)
    return moves, set(re.findall(r"O_(DIRECT|D?SYNC)\b", " ".join(opened)))


def draw_queued(seed):
    dice = random.Random(seed)
    job = dict(draw(seed), ioengine=dice.choice(["libaio", "linuxaio", "posixaio"]), bs=4096)
    job.update(iodepth=dice.choice([1, 4, 32]), direct=dice.choice([0, 1]))
    job.update(dice.choice([{}, dict(offset="64k"), dict(sync=int("write" in job["rw"]))]))
    if "rand" not in job["rw"]:
        job.update(dice.choice([{}, dict(number_ios=9, loops=1)]))
    return job


@pytest.mark.parametrize("seed", range(16))
def test_a_drawn_queued_job_submits_what_fio_does(seed, disk):
    need("fio")
    job = draw_queued(seed)
    need_engine(job["ioengine"].replace("linux", "lib"))
    (theirs, their_flags), (ours, our_flags) = (queued_calls(p, job) for p in ("fio", PMBENCH))
    order = sorted if "rand" in job["rw"] or job["ioengine"] == "posixaio" else list
    assert order(ours) == order(theirs) != [] and our_flags == their_flags


def ring_batches(program, job):
    """The requests on the job's files that each call of io_uring_enter submitted."""
    need("fio")
    need_engine("io_uring")
    for name in job["filename"].split(":"):
        make_file(name, MIB)
    witness = [sys.executable, Path(__file__).with_name("watch_rings.py"), "rings"]
    command = [*witness, program, "--name=job", "--ioengine=io_uring", *flags(job), "--thread"]
    # The leak checker itself needs ptrace.
    outcome = execute(command, {"ASAN_OPTIONS": "exitcode=99:detect_leaks=0"})
    if outcome.status == 77:
        pytest.skip(outcome.stderr.strip())
    outcome.expect(0)
    batches = map(json.loads, Path("rings").read_text().splitlines())
    # pmbench has one more request, which asks for the name of the io-wq threads.
    return [batch for batch in batches if batch[0]["op"] != "openat"]


@pytest.mark.parametrize("seed", range(16))
def test_a_drawn_job_puts_fios_transfers_in_the_ring(seed, disk):
    job = draw_queued(seed)
    del job["name"], job["ioengine"]
    theirs, ours = (
        [request for request in sum(ring_batches(p, job), []) if request["op"] != "fsync"]
        for p in ("fio", PMBENCH)
    )
    if "rand" in job["rw"]:
        for requests in (theirs, ours):
            requests.sort(key=lambda request: request["offset"])
    assert ours == theirs != []


WHOLE_BATCHES = dict(iodepth_batch_complete_min=4, iodepth_batch_complete_max=4)


@pytest.mark.parametrize(
    "options, seen",
    [
        (dict(rw="read", iodepth=4, fixedbufs=1), "read_fixed"),
        (dict(iodepth=4, fixedbufs=1, registerfiles=1, filename="f:g", size="72k"), "fixed_file"),
        (dict(iodepth=4, force_async=3), "async"),
        (dict(iodepth=4, iodepth_batch=4, size="64k", **WHOLE_BATCHES), "write"),
        # Syncs differ in a deeper queue. Nine writes end with none due, which fio would leave out.
        (dict(fsync=2, registerfiles=1), "fsync"),
        (dict(fdatasync=2, force_async=2), "fsync"),
    ],
)
def test_the_rings_options_give_fios_requests_in_fios_batches(options, seen, disk):
    job = dict(filename="f", rw="write", size="36k", direct=1) | options
    theirs, ours = (ring_batches(p, job) for p in ("fio", PMBENCH))
    assert ours == theirs
    assert any(seen in (request["op"], *request["flags"]) for request in sum(ours, []))


@pytest.mark.parametrize("service", ["roundrobin", "roundrobin:3", "sequential", "random"])
@pytest.mark.parametrize("width", [1, 2, 4, 9])
def test_openfiles_gives_fios_turns(width, service):
    need("fio")
    job = dict(name="a", size=7 * 3 * 4096, nrfiles=7, openfiles=width, file_service_type=service)
    run(**job, create_only=1)
    theirs, ours = (
        re.findall(r"^pread64\(.*/a\.0\.(\d)>", strace([p, *flags(job), "--thread"]).log, re.M)
        for p in ("fio", PMBENCH)
    )
    assert sorted(ours) == sorted(theirs) == sorted("0123456" * 3)
    if service != "random":
        assert ours == theirs
    begun = [len({*ours[:at]} & {*ours[at - 1 :]}) for at in range(1, len(ours))]
    assert max(begun) <= width


@pytest.mark.parametrize("engine_name", ["psync", "libaio", "mmap"])
@pytest.mark.parametrize("pattern", ["0xDEADbeef", "0xabc", "0x010203"])
def test_buffer_pattern_leaves_fios_bytes(pattern, engine_name):
    need_engine(engine_name)
    job = dict(ioengine=engine_name, rw="write", size="64k", iodepth=4, buffer_pattern=pattern)
    tool(*fio_command(dict(job, filename="theirs")))
    run(**job, filename="ours")
    assert content("ours") == content("theirs")


def test_buffer_pattern_beside_other_options():
    sectors = sectors_written(buffer_pattern="0x0102", buffer_compress_percentage=50)
    assert {sector[256:] for sector in sectors} == {b"\1\2" * 128}
    assert len({sector[:256] for sector in sectors}) == len(sectors)
    for text in ("258", "abc", "0x", "0x1g"):
        refused(rw="write", size="4k", buffer_pattern=text).says("hexadecimal")
    refused(rw="write", size="4k", buffer_pattern="0x1", verify="xxhash").says("both choose")


def starts_us(**options):
    """When each operation of all the threads began, as the saved traces have it."""
    outcome = run(ioengine="null", size="1g", write_iolog="t", **options)
    lines = [line.split() for path in Path().glob("t*") for line in path.open()]
    return sorted(int(line[0]) for line in lines if "read" in line), outcome


def test_poisson_gaps_are_exponential():
    starts, _ = starts_us(rate_iops=500, number_ios=500, rate_process="poisson")
    gaps = [(after - before) / 2000 for before, after in zip(starts, starts[1:])]
    # Even gaps would all be 1. A busy machine only makes more of them very short.
    assert starts[-1] > 0.85e6 and sum(gap < 0.5 for gap in gaps) > 0.3 * len(gaps)
    assert sum(gap > 2 for gap in gaps) > 0.07 * len(gaps)


@pytest.mark.parametrize("scope, shares", [("thread", 1), ("job", 4)])
def test_a_rate_for_the_whole_job_is_divided(scope, shares):
    job = dict(ioengine="null", size="1g", numjobs=4, rate_iops=40, number_ios=4)
    times = [thread["read"]["runtime"] for thread in run(**job, rate_scope=scope).jobs]
    assert min(times) >= 95 * shares and (shares > 1 or min(times) < 300)


@pytest.mark.parametrize("rw", ["read", "randread", "write", "randwrite"])
@pytest.mark.parametrize("more", [{}, dict(direct=1), dict(fadvise_hint=0)])
def test_a_mapping_gets_fios_advice_and_syncs(rw, more):
    need("fio")
    make_file("f", MIB)
    words = flags(dict(name="a", filename="f", ioengine="mmap", rw=rw, thread=1, **more))
    fio, own = (
        strace([program, *words], arguments=["-e", "trace=madvise,msync"]).expect(0)
        for program in ("fio", PMBENCH)
    )
    advice = r"MADV_(?:RANDOM|SEQUENTIAL)"
    assert set(re.findall(advice, own.log)) == set(re.findall(advice, fio.log))
    # Neither drops a page after each of the 256 operations.
    assert own.log.count("MADV_DONTNEED") < 64 and fio.log.count("MADV_DONTNEED") < 64
    if "read" in rw and "direct" in more:
        own.says("fio calls it after reads too")
    else:
        # pmbench has one more, after it has faulted the pages in.
        assert own.log.count("msync(") - fio.log.count("msync(") == ("write" in rw)


@pytest.mark.parametrize("depth", [1, 8])
def test_syncs_in_a_queue_are_said_to_differ_from_fios(depth):
    need_engine("posixaio")
    outcome = run(ioengine="posixaio", filename="f", rw="write", size="64k", fsync=1, iodepth=depth)
    assert ("can be far from fio's" in outcome.stderr) == (depth > 1)


@pytest.mark.parametrize("seed", range(6))
def test_terse_fields_are_in_fios_places(seed):
    job = dict(draw(seed), disk_util=0, percentile_list="50:99.9")
    theirs = tool("fio", *flags(job), "--minimal").strip().split(";")
    line, _, rest = pmbench(*flags(job), "--output-format=json,terse").stdout.partition("\n")
    ours, own = line.split(";"), json.loads(rest)["jobs"][0]

    def shape(field):
        return re.sub(r"\d+", "0", field)

    assert list(map(shape, ours[3:])) == list(map(shape, theirs[3:]))
    for place in (0, 2, 3, 4, 5, 46):
        assert ours[place] == theirs[place]
    for side, at in (("read", 5), ("write", 46)):
        figures = own[side]
        assert list(map(int, ours[at : at + 4])) == [
            int(figures[key]) for key in ("io_kbytes", "bw", "iops", "runtime")
        ]
        assert float(ours[at + 34]) == pytest.approx(figures["lat_ns"]["mean"] / 1000, abs=1e-5)


def logs(prefix):
    return {
        path.name[len(prefix) :]: [list(map(int, line.split(", "))) for line in path.open()]
        for path in Path().glob(f"{prefix}_*.log")
    }


def log_options(prefix):
    return {f"write_{kind}_log": prefix for kind in ("bw", "iops", "lat")}


@pytest.mark.parametrize("more", [{}, dict(log_offset=1), dict(per_job_logs=0)])
def test_logs_of_each_operation_have_fios_names_and_columns(more):
    job = dict(rw="write", size="64k", numjobs=2, **more)
    tool(*fio_command({**job, **log_options("theirs")}))
    own = run(**job, **log_options("ours"))
    ours, theirs = logs("ours"), logs("theirs")
    assert ours.keys() == theirs.keys()
    for name in ours:
        assert [line[2:] for line in ours[name]] == [line[2:] for line in theirs[name]]
    logged = [line[1] for name in ours if name.startswith("_lat") for line in ours[name]]
    assert max(logged) == max(job["write"]["lat_ns"]["max"] for job in own.jobs)


@pytest.mark.parametrize("timing", ["each", "off"])
def test_averaged_logs_add_up_to_the_result(timing):
    job = dict(ioengine="null", rw="randrw", time_based=1, runtime=1, ramp_time="200ms")
    own = run(**job, timing=timing, log_avg_msec=100, **log_options("x")).job
    for direction, side in enumerate(("read", "write")):
        lines = [line for line in logs("x")["_iops.1.log"] if line[2] == direction]
        times = [0] + [line[0] for line in lines]
        ops = sum(line[1] * (to - at) / 1000 for line, at, to in zip(lines, times, times[1:]))
        assert 5 <= len(lines) <= 10 and ops == pytest.approx(own[side]["total_ios"], rel=0.1)


def test_each_step_has_logs_of_its_own_and_a_bare_option_names_them_after_the_job():
    run(job_file("[a] ioengine=null size=8k repeat=2 write_iops_log [b] ioengine=null size=8k"))
    assert sorted(logs("a")) == ["_iops.1.log", "_iops.3.log"]
    refused(ioengine="null", write_bw_log="missing/x").says("cannot write missing/x_bw")


@pytest.mark.parametrize("engine_name", ["sync", "mmap", "io_uring", "libaio", "posixaio"])
def test_the_etcd_check_through_a_link(engine_name):
    if engine_name != "sync":
        need_engine(engine_name)
    os.symlink(PMBENCH, "fio")
    words = [*ETCD.split(), f"--ioengine={engine_name}", "--output-format=json+", "--output=r.json"]
    assert execute(["./fio", *words]).expect(0).stdout == ""
    job = json.loads(Path("r.json").read_text())["jobs"][0]
    sync, write = job["sync"]["lat_ns"], job["write"]["lat_ns"]
    assert sync["N"] == write["N"] == sum(sync["bins"].values()) == MIB // 2300
    assert sync["percentile"]["99.000000"] > 0 and sync["mean"] < write["mean"]
    again = pmbench("report", "r.json", "--output-format=json+").job
    assert again["sync"]["lat_ns"]["bins"] == sync["bins"]


def test_several_names_are_several_jobs():
    words = f"{NULL} -bs 8k -thread=2 --numjob 1 --name=a --name=global --rw=write"
    words += " --name b --bs=1k --stonewall"
    words += " --output-format=json --eta=never --eta-newline=1 --alloc-size=4096"
    a, b = pmbench(*words.split()).jobs
    assert (a["jobname"], a["read"]["total_ios"], a["groupid"]) == ("a", 8, 0)
    assert (b["jobname"], b["write"]["total_ios"], b["groupid"]) == ("b", 64, 1)


def test_parse_only_and_readonly_change_nothing():
    job = job_file("[a] filename=f size=64k rw=write")
    pmbench(job, "--parse-only", "--directory=missing")
    pmbench(job, "--parse-only", "--bs=x", status=REFUSED)
    pmbench(job, "--parse-only", "--ioengine=rbd", status=REFUSED)
    pmbench(job, "--readonly", status=REFUSED).says("would create f")
    pmbench(job, "--readonly", "--rw=read", status=REFUSED)
    assert os.listdir() == [job]
    make_file("f", 64 * KIB)
    pmbench(job, "--readonly", status=REFUSED).says("would change f")
    pmbench(job, "--readonly", "--rw=read")


def test_a_flag_that_overrides_a_file_is_noted_and_makes_no_reader_write():
    data, job = make_file("f", 64 * KIB), job_file("[a] filename=f rw=read bs=4k")
    pmbench(job, "--bs=8k").says("--bs overrides the job file")
    pmbench("--rw=write", job, status=REFUSED).says("pmbench run")
    assert content("f") == data


def test_a_pause_shows_in_the_log_where_it_was():
    job = dict(ioengine="null", size="8k", thinktime="500ms", log_avg_msec=200)
    run(**job, write_iops_log="x")
    lines = [line[:2] for line in logs("x")["_iops.1.log"]]
    assert lines[:2] == [[200, 5], [400, 0]] and sum(iops for _, iops in lines) == 10


def test_a_log_is_no_target():
    make_file("x_bw.1.log", 64 * KIB)
    refused(filename="x_bw.1.log", write_bw_log="x").says("a log")


def test_status_interval_prints_lines():
    words = f"{NULL} --time_based --runtime=1 --status-interval=300ms".split()
    assert 1 <= pmbench(*words).stderr.count("running") <= 3


def test_one_message_names_every_option_in_the_way():
    bad = "exec_prerun=x zonemode=zbd ioengine=rbd rw=trim fdp=1 nonsense=1".split()
    outcome = refused(job_file("[a] size=1m " + " ".join(bad)))
    assert outcome.stderr.count("pmbench: ") == 1
    outcome.says("6 options", *(line.split("=")[0] for line in bad))


@pytest.mark.parametrize(
    "options, made",
    [
        ({}, "allocated"),
        (dict(overwrite=1), "prefilled"),
        (dict(fallocate="none"), "empty"),
        (dict(fallocate="truncate", rw="randwrite"), "sparse"),
        (dict(rw="randwrite"), "prefilled"),
        (dict(rw="randwrite", overwrite=0), "allocated"),
        (dict(repeat=2), "prefilled"),
        (dict(loops=2), "prefilled"),
        (dict(ioengine="mmap"), "prefilled"),
        (dict(rw="rw", overwrite=0), "prefilled"),
    ],
)
def test_how_a_new_file_is_made(options, made):
    words = flags({"filename": "f", "rw": "write", "size": "64k", **options})
    command = [PMBENCH, "run", *words, "--output-format=json"]
    outcome = strace(command, arguments=["-e", "trace=pwritev,fallocate"]).expect(0)
    assert outcome.facts["new_file"] == made
    assert ("pwritev" in outcome.log) == (made == "prefilled")
    assert ("fallocate" in outcome.log) == (made in ("prefilled", "allocated"))
    assert execute(command).facts["new_file"] is None


def sectors_written(**options):
    run(filename="f", rw="write", size="1m", **options)
    data = content("f")
    return [data[at : at + 512] for at in range(0, MIB, 512)]


@pytest.mark.parametrize("engine_name", ["psync", "pvsync2", "posixaio"])
def test_no_two_sectors_are_alike(engine_name):
    need_engine(engine_name)
    first, second = (sectors_written(ioengine=engine_name, iodepth=4) for _ in range(2))
    assert len({*first, *second}) == 4096
    assert len(set(sectors_written(ioengine=engine_name, scramble_buffers=0))) == 8


@pytest.mark.parametrize("percent", [25, 75])
def test_data_that_compresses_or_repeats(percent):
    data = b"".join(sectors_written(buffer_compress_percentage=percent))
    assert len(zlib.compress(data)) / MIB == pytest.approx(1 - percent / 100, abs=0.03)
    kept = len(set(sectors_written(dedupe_percentage=percent, bs=512))) / 2048
    assert kept == pytest.approx(1 - percent / 100, abs=0.05)


def test_zones():
    job = dict(filename="f", rw="randread", bs=512, size=512000, io_size="2m")
    offsets = trace(**job, random_distribution="zoned:60/10:0/40:40/50").offsets("pread64")
    shares = Counter((at >= 51200) + (at >= 256000) for at in offsets)
    assert (shares[0] / 4096, shares[1]) == (pytest.approx(0.6, abs=0.03), 0)
    refused(**job, random_distribution="zoned:60/10:30/90").says("90% of the operations")


@pytest.mark.parametrize(
    "option, seen",
    [
        ("fixedbufs", "IORING_REGISTER_BUFFERS"),
        ("registerfiles", "IORING_REGISTER_FILES"),
        ("sqthread_poll", "IORING_SETUP_SQPOLL"),
        ("force_async", "io_uring_enter"),
    ],
)
def test_io_urings_options_reach_the_kernel_and_move_the_right_bytes(option, seen):
    need_engine("io_uring")
    job = dict(ioengine="io_uring", iodepth=4, rw="randrw", size="256k", verify="xxhash", fsync=8)
    command = [PMBENCH, "run", *flags(job), "--filename=f:g", f"--{option}=1"]
    assert seen in strace(command, arguments=["-e", "trace=/io_uring"]).expect(0).log
    refused(**job, hipri=1).says("direct=1")


def test_batches(disk):
    need_engine("libaio")
    job = dict(ioengine="libaio", direct=1, iodepth=8, size="256k", filename="f")
    job.update(iodepth_batch=4, iodepth_batch_complete_min=4, iodepth_batch_complete_max=4)
    command = [PMBENCH, "run", *flags(job), "--output-format=json"]
    outcome = strace(command, arguments=["-e", "trace=io_submit"]).expect(0)
    assert re.findall(r"= (\d+)$", outcome.log, re.M) == ["4"] * 16
    assert outcome.job["iodepth_level"]["8"] == 100 * 15 / 64


def test_a_pool_takes_its_shape_from_its_name():
    need_engine("pmemblk")
    job = dict(ioengine="pmemblk", emulate=1)
    written = run(**job, filename="pool,512,20", rw="write", verify="xxhash").job["write"]
    assert os.listdir() == ["pool"] and os.path.getsize("pool") == 20 * MIB
    assert run(**job, filename="pool").job["read"]["io_bytes"] == written["io_bytes"] > 19 * MIB
    refused(**job, filename="pool,4096,20").says("blocks of 512")
    refused(**job, filename="new,4096,20", size="20m").says("too small")


def test_steady_state():
    job = dict(ioengine="null", time_based=1, rate_iops=1000, ss_dur=1, ss_interval="500ms")
    outcome = run(**job, runtime=30, steadystate="iops:50%")
    steady = outcome.job["steadystate"]
    assert steady["attained"] == 1 and steady["data"]["iops_mean"] == pytest.approx(1000, rel=0.3)
    assert outcome.job["read"]["runtime"] < 20000 and not outcome.facts["partial"]
    outcome = run(**job, runtime=2, steadystate="bw_slope:0")
    assert outcome.job["steadystate"]["attained"] == 0 and "not-steady" in outcome.warnings


def test_create_only_wait_for_and_cpumask():
    outcome = trace(filename="f", size="64k", rw="write", create_only=1, time_based=1, runtime=50)
    assert (
        not outcome.named("pwrite64", "pread64")
        and all(content("f")[:8])
        and os.path.getsize("f") == 64 * KIB
    )
    text = "[global] ioengine=null size=4k [a] [b] wait_for=a [c] wait_for=a [d] wait_for=c"
    assert [job["groupid"] for job in run(job_file(text)).jobs] == [0, 1, 1, 2]
    refused(job_file("[a] wait_for=b [b]")).says("no such job above")
    cpu = max(cpu for cpu in os.sched_getaffinity(0) if cpu < 60)
    assert run(*NULL.split(), cpumask=hex(1 << cpu)).facts["threads"][0]["cpu"] == cpu


def test_the_page_lists_what_is_refused():
    assert pmbench("help", "refused").stdout in (ROOT / "docs/from-fio.md").read_text()


def fios_result(change, **options):
    result = json.loads(tool(*fio_command(dict(filename="f", size="256k", **options))))
    change(result, result["jobs"][0])
    Path("fio.json").write_text(json.dumps(result))
    return pmbench("report", "fio.json").stdout


def as_fio_2(result, job):
    for side in (job["read"], job["write"]):
        side["io_bytes"] //= 1024
        for name in ("slat", "clat", "lat"):
            del side[f"{name}_ns"]
            side[name] = dict(min=5, max=9, mean=7.0, stddev=1.0)
        side["clat"]["percentile"] = {"50.000000": 7, "0.00": 0}
    del job["sync"]


def as_clients(result, job):
    total = {key: value for key, value in job.items() if key != "job options"}
    result["client_stats"] = [dict(job, hostname="h1"), dict(total, jobname="All clients")]
    del result["jobs"]


@pytest.mark.parametrize(
    "change, options, words",
    [
        (lambda _, job: job["read"].update(total_ios=61), {}, r"^4 KiB sequential read"),
        (
            lambda _, job: job["read"]["clat_ns"]["percentile"].update({"99.000000": 17112760320}),
            {},
            "top bucket",
        ),
        (lambda _, job: job["trim"].update(io_bytes=4096), {}, "trims, which are left out"),
        (lambda _, job: job.update(error=5), {}, "met an error"),
        (lambda *_: None, dict(rw="write", fdatasync=1), "sync p99"),
        (
            lambda top, _: top.update({"global options": dict(rwmixwrite="30")}),
            dict(rw="rw", rwmixread=85),
            "85% reads",
        ),
        (as_fio_2, {}, r"^4 KiB sequential read(.|\n)*7(\.00)? us"),
        (as_clients, {}, r"job on h1(?!(.|\n)*All clients)"),
    ],
)
def test_reading_fios_results(change, options, words):
    assert re.search(words, fios_result(change, **options), re.M)


def test_threads_that_share_a_rate_take_turns_and_end_together():
    starts, outcome = starts_us(numjobs=2, rate_iops=2, number_ios=1, rate_scope="job")
    assert starts[1] > 450000
    assert all(950 < thread["read"]["runtime"] < 1450 for thread in outcome.jobs)
