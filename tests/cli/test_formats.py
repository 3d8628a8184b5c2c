"""The findings, CSV and Markdown, on results whose repeats are set by hand."""

import copy
import csv
import io
import json
import re
import statistics
from pathlib import Path

import pytest

from support import job_file, pmbench, run, tool

NULL = dict(ioengine="null", size="4m")
CHASE = dict(rw="chase", ioengine="fsdax", memory_node="local")
SECOND_NS = 10**9
NEWER_FACTS = "work durability durable_every paced appends allocates last_sync_ns".split()


def steady(iops):
    return [iops, iops * 1.01, iops * 0.99]


def point(name, rates, swept=None, options=None, **facts):
    return name, rates, swept or {}, options or {}, facts


def saved(*points, path="r.json", **job_options):
    """A result with these points. A point's other keywords replace its facts.

    Like those of release 0.2.0 it lacks the facts of its work, which then follow from its options.
    """
    result = run(**{**NULL, **job_options}).json
    (model,) = result["jobs"]
    for key in NEWER_FACTS:
        model["pmbench"].pop(key, None)
    side = "write" if model["write"]["total_ios"] else "read"
    result["jobs"] = []
    for name, rates, swept, options, facts in points:
        job = copy.deepcopy(model)
        own = job["pmbench"]
        size = 1024 * int(swept.get("bs", "4k")[:-1])
        repeats = [
            {
                **own["repeats"][0],
                "runtime_ns": SECOND_NS,
                f"{side}_ios": round(rate),
                f"{side}_bytes": size * round(rate),
            }
            for rate in rates
        ]
        ios = sum(repeat[f"{side}_ios"] for repeat in repeats)
        job["jobname"] = name
        job["job options"].update(swept, **options)
        job[side].update(total_ios=ios, io_bytes=size * ios)
        own.update(
            point=len(result["jobs"]),
            swept=list(swept),
            repeats=repeats,
            runtime_ns=SECOND_NS * len(rates),
            threads=own["threads"] * int(swept.get("numjobs", 1)),
            workload=own["workload"].replace("4 KiB", f"{size // 1024} KiB"),
            warnings=[],
            engine="mmap",
        )
        own.update(facts)
        result["jobs"].append(job)
    Path(path).write_text(json.dumps(result))
    return path


def markdown(*paths):
    return pmbench("report", *paths, "--output-format=markdown").stdout


def findings(*paths):
    return markdown(*paths).partition("\n## Findings\n")[2].split("\n## ")[0]


def bullets(*paths):
    return [line[2:] for line in findings(*paths).splitlines() if line.startswith("- ")]


def tables(*paths):
    """The Markdown's tables by their headings, each as a list of its rows."""
    found = {}
    for title, lines in re.findall(r"## (.*)\n\n((?:\|.*\n)+)", markdown(*paths)):
        titles, _, *rows = (line[2:-2].split(" | ") for line in lines.splitlines())
        found[title] = [dict(zip(titles, row, strict=True)) for row in rows]
    return found


def of_best(*paths):
    """Each table's jobs, with their speed against its best."""
    return {
        title: [(row["job"], row.get("/best")) for row in rows]
        for title, rows in tables(*paths).items()
    }


def records(*paths):
    pmbench("report", *paths, "--output=r.csv")
    text = Path("r.csv").read_bytes().decode()
    assert text.endswith("\r\n")
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def work(ios):
    return dict(
        runtime_ns=SECOND_NS, read_ios=ios, read_bytes=4096 * ios, write_ios=0, write_bytes=0
    )


def test_writes_that_are_not_durable_are_ranked_apart():
    warned = [dict(id="not-durable", message="m", remedy="r")]
    synced = dict(fdatasync="1")
    rows = point("loose", steady(9000), warnings=warned), point("a", steady(2000), options=synced)
    path = saved(*rows, point("b", steady(1000), options=synced), rw="write")
    assert of_best(path) == {
        "4 KiB sequential write, not durable": [("loose", None)],
        "4 KiB sequential write, each write durable": [("a", "1.00"), ("b", "0.50")],
    }


@pytest.mark.parametrize("name", ["normal", "csv", "markdown", "html"])
def test_a_description_is_in_every_format(name):
    flags = "--ioengine=null", "--size=1m", "--description=the nightly load"
    assert "the nightly load" in pmbench("run", *flags, f"--output-format={name}").stdout


def test_p99_due_shows_only_with_a_rate():
    for options in ({}, dict(rate_iops=100000)):
        outcome = run(**NULL, **options)
        Path("r.json").write_text(outcome.stdout)
        for name in ("normal", "markdown", "html"):
            text = pmbench("report", "r.json", f"--output-format={name}").stdout
            # Once as a column, and once in the note that explains it.
            assert text.replace("\n", " ").count("p99 due") == (2 if options else 0)
        (row,) = records("r.json")
        if options:
            due = outcome.jobs[0]["pmbench"]["intended_ns"]["read"]
            assert float(row["p99_due_ns"]) == due["percentile"]["99.000000"]
        else:
            assert row["p99_due_ns"] == ""


def without_facts(path):
    """Make a result look like one of release 0.2.0."""
    result = json.loads(Path(path).read_text())
    for job in result["jobs"]:
        for key in ("work", "chase", "page_cache", "filesystem", "tool_unit_bytes"):
            del job["pmbench"][key]
    Path("old.json").write_text(json.dumps(result))
    return "old.json"


FILE = dict(filename="f", size="64k")


@pytest.mark.parametrize(
    "options",
    [
        dict(FILE, direct=1, invalidate=0, loops=3, percentile_list="50:90"),
        dict(FILE, rw="randwrite", verify="xxhash"),
        dict(FILE, rw="randrw", ioengine="libaio", iodepth=4, bsrange="4k-8k"),
        dict(FILE, rw="read:4k", thinktime=1, runtime=0.01, time_based=1),
        dict(FILE, rw="randread", percentage_random=50),
        dict(CHASE, size="1m"),
        dict(FILE, ioengine="mmap", prefault=0),
        dict(CHASE, size="1m", rw="randwrite", store="cached", random_distribution="zipf:1.2"),
        dict(layout="ior", bs="64k", size="64k", rw="write"),
        NULL,
    ],
)
def test_an_older_result_gets_the_facts_that_a_run_states(disk, options):
    outcome = run(**options)
    Path("r.json").write_text(outcome.stdout)
    older = pmbench("report", without_facts("r.json"), "--output-format=json")
    for key in ("work", "chase", "page_cache"):
        assert older.facts[key] == outcome.facts[key]


def test_a_report_goes_by_the_facts_and_not_by_the_options():
    Path("t").write_text("fio version 2 iolog\nf add\nf open\nf write 0 4096\n")
    result = run(read_iolog="t", loops="(1+1)").json
    (job,) = result["jobs"]
    job["job options"] = dict(runtime="5")
    Path("r.json").write_text(json.dumps(result))
    (row,) = records("r.json")
    assert float(row["trace_ns"]) == job["pmbench"]["runtime_ns"] / 2


def test_a_run_states_the_depth_that_it_asked_for():
    assert run(**FILE, iodepth="(2*2)").facts["work"]["iodepth"] == 4
    moved = dict(FILE, mode="fsdax-cached", emulate=1)
    assert run(**moved, iodepth=4).facts["work"]["iodepth"] == 1
    jobs = run("--sweep.iodepth=2,4", **moved).jobs
    assert [job["pmbench"]["work"]["iodepth"] for job in jobs] == [2, 4]


def test_only_a_column_that_is_there_is_explained():
    assert "/best" not in markdown(saved(point("a", steady(1000))))
    assert "/best: speed" in markdown(saved(point("a", steady(1000)), point("b", steady(500))))


@pytest.mark.parametrize("layout, unit", [("ior", 2**20), ("mpi-io-test", 10**6)])
def test_an_older_result_keeps_its_tools_unit(layout, unit):
    size = dict(size="64k") if layout == "ior" else {}
    outcome = run(layout=layout, bs="64k", rw="write", **size)
    Path("r.json").write_text(outcome.stdout)
    (row,) = records(without_facts("r.json"))
    rate = outcome.job["write"]["io_bytes"] * 1e9 / outcome.facts["tool_ns"]
    assert float(row["tool_rate"]) == pytest.approx(rate / unit)


def test_an_emulated_row_among_others_is_said_first():
    saved(point("a", steady(2000), emulated=True), point("b", steady(1000)), rw="write")
    assert "persistent memory in some of these results" in markdown("r.json").split("## ")[0]


@pytest.mark.parametrize("slow, told", [(100, True), (900, False)])
def test_stragglers_and_stalls(slow, told):
    series = [work(ios) for ios in (1000, slow, 1000)]
    threads = [dict(part, cpu=0, node=0) for part in series]
    uneven = point("a", [1000], options=dict(time_based="1"), threads=threads, series=series)
    text = findings(saved(uneven))
    assert ("one thread ran at 10%" in text) == ("one slice of time ran at 10%" in text) == told


@pytest.mark.parametrize("other", ["rw=write", "rate_iops=100"])
def test_sections_of_a_group_need_not_keep_pace(other):
    text = f"[global] filename=f size=1m group_reporting time_based runtime=600ms [a] [b] {other}"
    Path("r.json").write_text(run(job_file(text)).stdout)
    assert tables("r.json") and "straggler" not in findings("r.json")


def test_a_straggler_is_found_within_its_section():
    rates = [(0, 5), (1, 1000), (1, 200)]
    threads = [dict(work(ios), job=job, rank=0) for job, ios in rates]
    assert "one thread ran at 20%" in findings(saved(point("a", [1205], threads=threads)))


@pytest.mark.parametrize(
    "options, told",
    [
        (dict(time_based="false"), False),
        (dict(time_based="OFF"), False),
        (dict(time_based="yes"), True),
        (dict(time_based="1", thinktime="5ms"), False),
        (dict(time_based="1", thinktime="0us"), True),
    ],
)
def test_a_stall_needs_a_steady_job_however_that_is_spelt(options, told):
    series = [work(ios) for ios in (1000, 100, 1000)]
    uneven = point("a", [1000], options=options, series=series, threads=[work(1000)])
    assert ("stalled" in findings(saved(uneven))) == told


def test_a_section_that_ends_early_is_no_stall():
    threads = [dict(work(10), job=0), dict(work(1000), job=1, runtime_ns=SECOND_NS // 3)]
    series = [work(ios) for ios in (1000, 5, 5)]
    uneven = point("a", [1010], options=dict(time_based="1"), series=series, threads=threads)
    assert "stalled" not in findings(saved(uneven))


def chases(*points):
    """Save chases, each a name, a thread count and a latency."""
    rows = [
        point(name, steady(1e9 / ns * threads), dict(numjobs=str(threads)))
        for name, threads, ns in points
    ]
    result = json.loads(Path(saved(*rows, **CHASE)).read_text())
    for job, (_, _, ns) in zip(result["jobs"], points):
        for kind in ("clat_ns", "lat_ns"):
            job["read"][kind].update(min=ns, max=ns, mean=ns, N=1000)
        job["pmbench"]["histogram"]["read"] = {str(ns): 1000}
        for repeat in job["pmbench"]["repeats"]:
            repeat["read_p50_ns"] = ns
    Path("r.json").write_text(json.dumps(result))
    return "r.json"


def test_a_chase_is_judged_by_its_latency():
    (rows,) = of_best(chases(("near", 1, 80), ("near", 2, 90), ("far", 4, 100))).values()
    assert rows == [("near", "1.00"), ("near", "0.89"), ("far", "0.80")]


def test_an_untimed_chase_is_not_judged():
    options = dict(CHASE, timing="off")
    path = saved(point("a", steady(1000)), point("b", steady(2000)), **options)
    assert list(of_best(path).values()) == [[("a", None), ("b", None)]]


def test_csv_has_raw_figures():
    rates = [1000, 1300, 700]
    noisy, single = records(saved(point("a", rates, dict(bs="8k")), point("b", [5], dict(bs="8k"))))
    assert (noisy["iops"], noisy["bandwidth_bytes_per_s"]) == ("1000", "8192000")
    margin = 4.303 * statistics.stdev(rates) / 3**0.5
    assert float(noisy["iops_ci95"]) == pytest.approx(margin, rel=1e-3)
    assert (noisy["sweep.bs"], noisy["block_bytes"], noisy["repeats"]) == ("8k", "8192", "3")
    assert "noisy" in noisy["warnings"].split()
    assert (single["iops"], single["iops_ci95"], single["page_bytes"]) == ("5", "", "")


def test_csv_agrees_with_the_json_of_a_run():
    outcome = run("--sweep.rw=read,randrw", **NULL)
    Path("r.json").write_text(outcome.stdout)
    plain, mixed = outcome.jobs
    for row, side in zip(
        records("r.json"), [plain["read"], mixed["read"], mixed["write"]], strict=True
    ):
        assert float(row["iops"]) == pytest.approx(side["iops"])
        assert float(row["p99_ns"]) == side["clat_ns"]["percentile"]["99.000000"]


def test_names_stay_text_in_csv():
    plain, formulas = ['a,"b"\nc', "é;=1"], ["=1+1", "+1", "-1", "@A1", "\t=1"]
    rows = records(saved(*(point(name, [1]) for name in plain + formulas)))
    assert [row["job"] for row in rows] == plain + ["'" + name for name in formulas]


def test_names_stay_text_in_markdown():
    name = "<b>|*x* [y](z) `c` \\| &amp;"
    text = markdown(saved(point(name + "\n# h", [2]), point("io_uring", [1])))
    bare = re.sub(r"\\.", "", text)
    assert not set("<*[`&") & set(bare) and "\n# h" not in text
    assert len({line.count("|") for line in bare.splitlines() if line.startswith("|")}) == 1
    assert f"| {name} # h |" in re.sub(r"\\(.)", r"\1", text) and "| io_uring |" in text


def test_markdown_has_tables_warnings_and_the_machine():
    path = saved(point("a", [1000, 1300, 700]))
    text = markdown(path)
    assert "\n## 4 KiB sequential read\n" in text and "Warning noisy" in text
    assert json.loads(Path(path).read_text())["pmbench"]["host"]["kernel"] in text.replace("\\", "")


def test_fios_converter_reads_json_plus():
    pmbench("run", "--ioengine=null", "--size=4m", "--rw=randrw", "--output=r.json+")
    tool("fio_jsonplus_clat2csv", "r.json+", "bins.csv")
    (job,) = json.loads(Path("r.json+").read_text())["jobs"]
    lines = Path("bins_job0.csv").read_text().splitlines()
    rows = list(csv.DictReader(lines, skipinitialspace=True))
    for side in ("read", "write"):
        assert sum(int(row[f"{side}_clat_ns_count"] or 0) for row in rows) == job[side]["total_ios"]
