"""The JSON has fio's shape, its numbers agree with each other, and its warnings are earned."""

import csv
import json
import os
import statistics
from pathlib import Path

import pytest

from conftest import privileged
from support import (
    CPUS,
    MIB,
    PMBENCH,
    execute,
    fio_command,
    flags,
    job_file,
    make_file,
    mpirun,
    pmbench,
    refused,
    run,
    run_command,
    strace,
    tool,
    trace,
)

MIXED = dict(filename="f", rw="randrw", size="1m")
NULL = dict(ioengine="null", size="1m")
MAPPED = dict(filename="f", size="1m", emulate=1)

FIO_FIELDS = {
    "": "fio version,timestamp,timestamp_ms,time,jobs",
    "jobs/0": "jobname,groupid,error,job options,read,write,trim,sync,job_runtime,"
    "usr_cpu,sys_cpu,ctx,majf,minf",
    "jobs/0/read": "io_bytes,io_kbytes,bw_bytes,bw,iops,runtime,total_ios,short_ios,drop_ios,"
    "slat_ns,clat_ns,lat_ns",
    "jobs/0/write/clat_ns": "min,max,mean,stddev,N,percentile",
    "jobs/0/write/lat_ns": "min,max,mean,stddev,N",
}


def at(document, path):
    for step in filter(None, path.split("/")):
        document = document[int(step) if step.isdigit() else step]
    return document


def test_fields_have_the_names_and_types_of_fios():
    ours, theirs = run(**MIXED).json, execute(fio_command(MIXED)).expect(0).json
    for path, keys in FIO_FIELDS.items():
        for key in keys.split(","):
            assert type(at(ours, path)[key]) is type(at(theirs, path)[key]), f"{path}/{key}"
    percentiles = "jobs/0/read/clat_ns/percentile"
    assert list(at(ours, percentiles)) == list(at(theirs, percentiles))


def test_figures_agree_with_each_other():
    job = run(time_based=1, runtime="200ms", **MIXED).job
    for side in (job["read"], job["write"]):
        assert side["io_bytes"] == side["total_ios"] * 4096 == side["io_kbytes"] * 1024
        assert side["iops"] == pytest.approx(side["total_ios"] / side["runtime"] * 1000, rel=0.01)
        assert side["bw_bytes"] == pytest.approx(side["iops"] * 4096, rel=0.001)
        assert side["bw"] == pytest.approx(side["bw_bytes"] / 1024, abs=1)
        latency = side["clat_ns"]
        ladder = [latency["min"], *latency["percentile"].values(), latency["max"]]
        assert ladder == sorted(ladder)
        assert 0 < latency["min"] <= latency["mean"] <= latency["max"]
        assert latency["N"] == side["total_ios"]
    busy_ns = sum(job[d]["clat_ns"]["mean"] * job[d]["total_ios"] for d in ("read", "write"))
    assert busy_ns <= (job["job_runtime"] + 1) * 1.01e6


def test_json_plus_bins_hold_every_sample():
    job = json.loads(pmbench("run", *flags(MIXED), "--output-format=json+").stdout)["jobs"][0]
    assert sum(job["read"]["clat_ns"]["bins"].values()) == job["read"]["total_ios"] > 0


def test_timing_decides_how_many_operations_are_timed():
    def timed(**options):
        return run(ioengine="null", size="400m", **options).job["read"]["clat_ns"]["N"]

    assert timed(timing="each") == 102400
    assert 0 < timed(timing="sampled") < 102400 / 4
    assert timed(timing="off") == timed(gtod_reduce=1) == 0


def test_percentile_list():
    percentiles = run(percentile_list="50:99.9", **NULL).job["read"]["clat_ns"]["percentile"]
    assert list(percentiles) == ["50.000000", "99.900000"]


def test_group_reporting_adds_threads_up_until_a_new_group():
    assert [job["read"]["io_bytes"] for job in run(numjobs=3, **NULL).jobs] == [MIB] * 3
    jobs = run(job_file("[a] numjobs=2 [b] [c] new_group"), group_reporting=1, **NULL).jobs
    assert [(j["jobname"], j["read"]["io_bytes"]) for j in jobs] == [("a", 3 * MIB), ("c", MIB)]


def test_the_top_level_says_what_made_the_result():
    about = run(env={"PMEM_NO_CLWB": 1}, **NULL).json["pmbench"]
    assert (about["format"], about["complete"]) == (1, True)
    assert about["version"] in pmbench("--version").stdout
    assert os.uname().release in json.dumps(about["host"])
    assert "PMEM_NO_CLWB" in json.dumps(about["host"])


LIBPMEM = dict(ioengine="libpmem", rw="write", direct=1, **MAPPED)
SHARED = dict(filename="f", size="1m", rw="read", numjobs=2)
WARNINGS = [
    ("not-durable", LIBPMEM, dict(sync=1)),
    ("not-durable", dict(filename="f", size="16k", rw="write"), dict(fdatasync=1)),
    ("overlap", SHARED, dict(range="split")),
    ("oversubscribed", dict(numjobs=len(CPUS) + 1, **NULL), dict(numjobs=1)),
    ("few-samples", dict(filename="f", size="16k"), dict(timing="off")),
]


@pytest.mark.parametrize("name, options, cure", WARNINGS, ids=[row[0] for row in WARNINGS])
def test_a_warning_comes_with_its_cause_and_goes_with_it(name, options, cure):
    warning = run(**options).warnings[name]
    assert warning["message"] and warning["remedy"]
    assert name not in run(**{**options, **cure}).warnings


def test_the_overlap_warning_names_its_cure():
    assert "range=split" in run(**SHARED).warnings["overlap"]["remedy"]


def test_a_small_working_set_is_flagged():
    assert "cache-resident" in run(ioengine="fsdax", **{**MAPPED, "size": "64k"}).warnings


@pytest.mark.parametrize("place", ["directory", "memory_directory"])
def test_reading_holes_is_flagged(request, place):
    path = request.getfixturevalue(place) / "f"
    path.touch()
    os.truncate(path, MIB)
    assert "unwritten" in run(filename=path, rw="randread").warnings
    make_file(path, MIB)
    assert "unwritten" not in run(filename=path, rw="randread").warnings


def test_reading_fallocated_extents_is_flagged(disk):
    with open("f", "wb") as stream:
        os.posix_fallocate(stream.fileno(), 0, MIB)
    assert "unwritten" in run(filename="f", rw="randread").warnings


def cpus_used(**options):
    threads = run(group_reporting=1, **NULL, **options).facts["threads"]
    return sorted(thread["cpu"] for thread in threads)


def test_threads_stay_within_the_cpus_of_the_process():
    assert cpus_used(numjobs=2, under=["taskset", "-c", CPUS[-1]]) == [CPUS[-1]] * 2


def test_threads_go_where_cpus_allowed_says():
    assert cpus_used(cpus_allowed=CPUS[-1]) == [CPUS[-1]]
    pair = CPUS[:2]
    allowed = ",".join(map(str, pair))
    assert cpus_used(numjobs=len(pair), cpus_allowed=allowed, cpus_allowed_policy="split") == pair


def test_cpus_that_are_not_there_are_refused_with_those_that_are():
    outcome = refused(cpus_allowed=f"{CPUS[0]}-{os.cpu_count() + 20}", **NULL)
    outcome.says("cpus_allowed", rf"\b{CPUS[-1]}\b")


@pytest.mark.parametrize(
    "option", [dict(numa_cpu_nodes=63), dict(numa_mem_policy="bind:63"), dict(memory_node=63)]
)
def test_a_node_that_is_not_there_is_refused(option):
    refused(ioengine="fsdax", emulate=1, size="2m", **option).says("63")


def test_the_ramps_writes_are_synced_before_the_window():
    options = dict(filename="f", rw="write", size="64k", number_ios=3, end_fsync=1, ramp_time=0.05)
    names = [call.name for call in trace(**options).named("pwrite64", "fsync")]
    assert "fsync" + 3 * "pwrite64" + "fsync" in "".join(names)


def test_a_group_is_measured_in_one_window():
    text = "[global] ioengine=null group_reporting [a] [b] startdelay=1"
    refused(job_file(text)).says("same time", "new_group")


@pytest.mark.parametrize("rw, advice", [("randread", "RANDOM"), ("read", "SEQUENTIAL")])
def test_read_ahead_follows_the_pattern(rw, advice):
    command = run_command([], dict(filename="f", rw=rw, size="64k"))
    assert f"POSIX_FADV_{advice}" in strace(command, arguments=["-e", "trace=fadvise64"]).log


UNEVEN = (
    "[global] ioengine=null size=64k group_reporting [r] rw=read "
    "[w] rw=write time_based runtime=300ms"
)


def csv_rows(outcome):
    Path("r.json").write_text(outcome.stdout)
    text = pmbench("report", "r.json", "--output-format=csv").stdout
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize("ranks", [1, 2])
def test_each_direction_of_a_group_has_its_own_runtime(ranks):
    outcome = run(job_file(UNEVEN), under=mpirun(ranks) if ranks > 1 else ())
    for name, row in zip(("read", "write"), csv_rows(outcome), strict=True):
        side, threads = outcome.job[name], outcome.facts["threads"]
        ns = max(thread["runtime_ns"] for thread in threads if thread[f"{name}_ios"])
        assert side["runtime"] == pytest.approx(ns / 1e6, abs=1)
        for iops in (side["iops"], side["iops_mean"], float(row["iops"])):
            assert iops == pytest.approx(side["total_ios"] * 1e9 / ns)


def test_a_groups_runtimes_differ_as_fios_do():
    theirs = json.loads(tool("fio", job_file(UNEVEN), "--output-format=json"))
    for job in (*theirs["jobs"], run(job_file(UNEVEN)).job):
        assert job["read"]["runtime"] < job["write"]["runtime"]


def test_a_thread_that_ends_early_keeps_its_sampled_rates():
    make_file("f", 4 * MIB)
    outcome = run(filename="f", numjobs=2, offset_increment="3m", rate_iops=400)
    assert [job["read"]["total_ios"] for job in outcome.jobs] == [1024, 256]
    for job in outcome.jobs:
        side = job["read"]
        assert side["iops_mean"] == pytest.approx(side["iops"], rel=0.2)
        assert side["bw_mean"] == pytest.approx(side["bw"], rel=0.2)
    assert outcome.jobs[1]["read"]["iops_min"] > 0.8 * outcome.jobs[1]["read"]["iops"]


def test_a_groups_reads_do_not_stall_while_its_writer_goes_on():
    text = "[global] ioengine=null group_reporting rate_iops=400 [r] size=1m [w] rw=write size=4m"
    side = run(job_file(text)).job["read"]
    assert side["iops_min"] == pytest.approx(side["iops"], rel=0.2)


def test_each_repeat_of_a_group_has_its_own_runtimes():
    outcome = run(job_file(UNEVEN), repeat=2)
    times = [each["runtime_ns"] - each["read_idle_ns"] for each in outcome.facts["repeats"]]
    assert sum(times) == outcome.facts["threads"][0]["runtime_ns"]
    assert outcome.job["read"]["iops"] == pytest.approx(32e9 / sum(times))
    mean = statistics.mean(16e9 / ns for ns in times)
    assert float(csv_rows(outcome)[0]["iops"]) == pytest.approx(mean)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("wait", ["startdelay", "ramp_time"])
def test_a_job_that_exitall_stops_before_its_window_is_listed(ranks, wait):
    text = f"[global] ioengine=null size=1m repeat=2 [a] exitall=1 [b] {wait}=50"
    outcome = run(job_file(text), under=mpirun(ranks) if ranks > 1 else ())
    (skipped,) = outcome.json["pmbench"]["skipped"]
    assert {job["jobname"] for job in outcome.jobs} == {"a"}
    assert skipped["name"] == "b" and "exitall" in skipped["reason"] and wait in skipped["remedy"]


def test_json_has_the_rate_of_the_whole_and_the_mean_that_tables_show():
    outcome = run(repeat=5, **NULL)
    times = [repeat["runtime_ns"] for repeat in outcome.facts["repeats"]]
    mean = statistics.mean(256e9 / ns for ns in times)
    assert outcome.job["read"]["iops"] == pytest.approx(5 * 256e9 / sum(times))
    assert outcome.facts["intervals"]["read"]["iops"]["mean"] == pytest.approx(mean)
    assert float(csv_rows(outcome)[0]["iops"]) == pytest.approx(mean)


@pytest.mark.skipif(bool(os.environ.get("PMBENCH_SANITIZE")), reason="it needs memory of its own")
def test_a_point_costs_less_than_three_kib():
    def peak_kib(seeds):
        sweeps = {"sweep.randseed": seeds, "sweep.loops": 50}
        options = {key: ",".join(map(str, range(1, n + 1))) for key, n in sweeps.items()}
        command = [PMBENCH, "run", "--ioengine=null", "--size=16k", *flags(options)]
        tool("/usr/bin/time", "-f", "%M", "-o", "peak", *command)
        return int(Path("peak").read_text())

    # One reading scatters by a few hundred KiB, so this takes the median of three.
    assert sorted(peak_kib(50) - peak_kib(10) for _ in range(3))[1] < 3 * 2000


def test_only_the_variables_that_pmdk_reads_are_kept():
    outcome = run(env={"PMEM_TOKEN": "secret", "PMEM_AVX": 0}, **NULL)
    assert outcome.json["pmbench"]["host"]["variables"] == {"PMEM_AVX": "0"}
    assert "secret" not in outcome.stdout


def test_a_long_list_of_cpus_is_stored_whole():
    """Every other CPU of 256 is shown to the run as its node's."""
    even = ",".join(map(str, range(0, 256, 2)))
    lists = {"cpu/online": "0-255", "node/node0/cpulist": even}
    script = ""
    for number, (name, text) in enumerate(lists.items()):
        Path(str(number)).write_text(text)
        script += f"mount --bind {number} /sys/devices/system/{name} && "
    privileged("unshare", "-m", "sh", "-c", f"{script} true")
    outcome = run(under=["unshare", "-m", "sh", "-c", f'{script} exec "$@"', "sh"], **NULL)
    assert outcome.json["pmbench"]["host"]["nodes"][0]["cpus"] == even
