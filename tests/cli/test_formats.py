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
UNKNOWN = "the noise is unknown"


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
    for key in ("durability", "durable_every", "paced", "appends", "allocates", "last_sync_ns"):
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
    return markdown(*paths).split("\n## Findings\n")[1].split("\n## ")[0]


def bullets(*paths):
    return [line[2:] for line in findings(*paths).splitlines() if line.startswith("- ")]


def records(*paths):
    pmbench("report", *paths, "--output=r.csv")
    text = Path("r.csv").read_bytes().decode()
    assert text.endswith("\r\n")
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def work(ios):
    return dict(
        runtime_ns=SECOND_NS, read_ios=ios, read_bytes=4096 * ios, write_ios=0, write_bytes=0
    )


def test_the_best_mode_leads_the_next():
    text = findings(saved(*(point(n, steady(r)) for n, r in dict(a=500, b=1500, c=1000).items())))
    assert re.search(r"b \(.*\) is 3.0 times as fast as the slowest of the 3, a \(", text)
    assert "It is 50% faster than the next best, c." in text
    assert UNKNOWN not in text and "emulated" not in text


def test_a_difference_within_the_noise_is_not_claimed():
    text = findings(saved(point("a", [700, 1100, 1500]), point("b", steady(1000))))
    assert "10% faster than b" in text and "too noisy to be sure" in text


def test_a_large_difference_in_noisy_runs_is_still_told():
    cached = point("cached", [200, 1000, 1800], page_cache=True)
    text = findings(saved(cached, point("direct", [1000, 7000, 13000])))
    assert re.search(r"cache \(.*\) is 7.0 times slower .* in these runs, but .* too noisy", text)


def test_at_most_five_findings_and_the_largest_effect_first():
    effects = dict(store=2, copy=30, load=1.2, prefetch=5, prefault=3, huge_pages=1.5, dax=1.1)
    usual = dict.fromkeys(effects, "0")
    points = [point("a", steady(1000 * n), {**usual, key: "1"}) for key, n in effects.items()]
    told = bullets(saved(point("a", steady(1000), usual), *points))
    assert [re.search(r": (\w+)=1 \(", line)[1] for line in told] == sorted(
        effects, key=effects.get, reverse=True
    )[:5]


def test_the_odd_server_of_twenty_is_the_headline():
    paths = []
    result = json.loads(Path(saved(point("a", steady(5000)), point("b", steady(1000)))).read_text())
    for n in range(20):
        own = copy.deepcopy(result)
        own["pmbench"]["host"]["name"] = f"web{n}"
        for repeat in own["jobs"][1]["pmbench"]["repeats"] * (n == 13):
            repeat["read_bytes"] //= 50
        paths.append(f"{n}.json")
        Path(paths[-1]).write_text(json.dumps(own))
    assert re.search(r"web13 in 13.json .* 50 times slower than the median", bullets(*paths)[0])


def test_ranks_give_the_scaling_and_the_cost_of_collective_calls():
    def ranks(n):
        def row(name, rate, **options):
            threads = [dict(work(rate), rank=r, job=0) for r in range(n)]
            engine = "psync" if name == "posix" else "mpiio"
            return point(name, steady(rate * n), options=options, engine=engine, threads=threads)

        rows = row("posix", 1100), row("independent", 1000), row("collective", 500, collective="1")
        return saved(*rows, path=f"{n}.json")

    text = findings(*map(ranks, (1, 2, 4)))
    assert re.search(r"4 tasks, the most that was tried, is 4.0 times as fast as .* 1 thread", text)
    assert re.search(r"collective calls .* is 2.0 times slower than MPI-IO with indep", text)
    assert ".json" not in text


def test_writes_that_are_not_durable_are_ranked_apart():
    warned = [dict(id="not-durable", message="m", remedy="r")]
    synced = dict(fdatasync="1")
    rows = point("loose", steady(9000), warnings=warned), point("a", steady(2000), options=synced)
    path = saved(*rows, point("b", steady(1000), options=synced), rw="write")
    assert re.search(r"each write durable: a \(.*\) is 2.0 times as fast as b", bullets(path)[0])
    assert "## 4 KiB sequential write, not durable" in markdown(path)


@pytest.mark.parametrize("name", ["normal", "csv", "markdown", "html"])
def test_a_description_is_in_every_format(name):
    flags = "--ioengine=null", "--size=1m", "--description=the nightly load"
    assert "the nightly load" in pmbench("run", *flags, f"--output-format={name}").stdout


def test_single_runs_give_figures_and_doubt():
    text = findings(saved(point("a", [3000]), point("b", [1000])))
    assert "3.0 times" in text and UNKNOWN in text


def test_files_may_drift_apart():
    old = saved(point("a", steady(1000)), path="old.json")
    assert "too noisy" in findings(old, saved(point("a", steady(1080))))
    assert ": r.json (" in findings(old, saved(point("a", steady(2000)))).split("2.0 times")[0]


def test_the_null_engine_never_wins():
    null = point("floor", steady(9000), engine="null")
    text = findings(saved(null, point("a", steady(2000)), point("b", steady(1000))))
    assert re.search(r": a \(.*\) is 2.0 times as fast as b", text)
    assert "floor" not in text and "null engine" in text


def test_a_name_that_all_rows_share_is_left_out():
    rates = dict(nt=2000, clwb=1000)
    text = findings(saved(*(point("same", steady(r), dict(store=s)) for s, r in rates.items())))
    assert ": store=nt (" in text and "same" not in text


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


def test_only_like_is_compared_with_like():
    text = findings(
        saved(
            point("a", steady(1000), dict(bs="4k")),
            point("b", steady(1000), dict(bs="64k")),
            point("c", steady(9000), dict(bs="4k"), timing="off"),
            point("d", steady(9000), dict(bs="4k"), partial=True),
        )
    )
    assert "as fast as" not in text and "timing=off" in text and "left out" in text


def test_small_and_large_blocks_have_their_own_winners():
    rates = {("a", "4k"): 2000, ("b", "4k"): 1000, ("a", "64k"): 200, ("b", "64k"): 300}
    text = findings(saved(*(point(n, steady(r), dict(bs=bs)) for (n, bs), r in rates.items())))
    assert "bs=4k: a (" in text and "With bs=64k, b leads instead" in text
    assert re.search(r"b: bs=64k \(.*\) is 4.8 times as fast as bs=4k", text)


@pytest.mark.parametrize(
    "rates, words",
    [
        (
            [1000, 2000, 1500],
            "with 2 threads is 2.0 times as fast as 3.91 MiB/s with 1 thread. That is",
        ),
        ([1000, 2000, 3000], "with 4 threads, the most that was tried, is 3.0 times"),
        ([1000, 2004, 2000], "with 4 threads is level with it"),
        ([3000, 2000, 1000], "with 1 thread is 3.0 times as fast as 3.91 MiB/s with 4 threads"),
    ],
)
def test_the_peak(rates, words):
    points = [point("a", steady(r), dict(numjobs=n)) for n, r in zip("124", rates)]
    assert words in findings(saved(*points))


@pytest.mark.parametrize("other, alike", [({}, True), ({"fdatasync": "1"}, False)])
def test_the_costs_of_btt_and_the_page_cache(other, alike):
    fsdax = dict(engine="psync", namespace_mode="fsdax")
    text = findings(
        saved(
            point("btt", steady(600), engine="btt", namespace_mode="sector", page_cache=False),
            point("dax", steady(1000), options=other, dax=True, **fsdax),
            point("cached", steady(250), page_cache=True, **fsdax),
            point("mapped", steady(5000), engine="fsdax", namespace_mode="fsdax", dax=True),
            rw="write",
        )
    )
    assert bool(re.search(r"BTT's atomic sectors \(.*\) is 40% slower", text)) == alike
    assert bool(re.search(r"page cache \(.*\) is 4.0 times slower", text)) == alike
    assert ("without it" in text) == alike


def without_facts(path):
    """Make a result look like one of release 0.2.0."""
    result = json.loads(Path(path).read_text())
    for job in result["jobs"]:
        for key in ("chase", "page_cache", "filesystem", "tool_unit_bytes"):
            del job["pmbench"][key]
    Path("old.json").write_text(json.dumps(result))
    return "old.json"


def reworded(path):
    result = json.loads(Path(path).read_text())
    for job in result["jobs"]:
        own = job["pmbench"]
        own.update(pattern="p", read_method="m", medium=f"medium {own['point']} on top")
    Path("reworded.json").write_text(json.dumps(result))
    return "reworded.json"


FACTS = [
    (dict(filename="f", size="64k", **{"sweep.direct": "0,1"}), "the page cache"),
    (dict(CHASE, size="1m"), "reached p50"),
]


@pytest.mark.parametrize("options, words", FACTS, ids=["page_cache", "chase"])
def test_findings_follow_facts_and_older_results_get_them(disk, options, words):
    Path("r.json").write_text(run(**options).stdout)
    text = findings("r.json")
    assert words in text
    assert findings(reworded("r.json")) == text
    assert findings(without_facts("r.json")) == text


def test_the_page_cache_is_judged_only_on_one_filesystem():
    def text(filesystem):
        cached = point("cached", steady(250), page_cache=True, filesystem="xfs")
        return findings(saved(cached, point("direct", steady(1000), filesystem=filesystem)))

    assert "page cache" in text("xfs") and "page cache" not in text("ext4")


@pytest.mark.parametrize("layout, unit", [("ior", 2**20), ("mpi-io-test", 10**6)])
def test_an_older_result_keeps_its_tools_unit(layout, unit):
    size = dict(size="64k") if layout == "ior" else {}
    outcome = run(layout=layout, bs="64k", rw="write", **size)
    Path("r.json").write_text(outcome.stdout)
    (row,) = records(without_facts("r.json"))
    rate = outcome.job["write"]["io_bytes"] * 1e9 / outcome.facts["tool_ns"]
    assert float(row["tool_rate"]) == pytest.approx(rate / unit)


def test_reads_from_the_page_cache_do_not_win():
    warned = dict(page_cache=True, warnings=[dict(id="cache-resident", message="m", remedy="r")])
    rows = point("ram", steady(90000), **warned), point("a", steady(2000)), point("b", steady(1000))
    assert re.search(r": a \(.* 2.0 times .* ram is left out", findings(saved(*rows)))


def test_the_winners_caveats():
    warnings = [
        dict(id=name, message="m", remedy="r") for name in ("not-durable", "cache-resident")
    ]
    fast = point("a", steady(2000), warnings=warnings, emulated=True)
    text = findings(saved(fast, point("b", steady(1000)), rw="write"))
    assert "a are not durable" in text and "a is cache-resident" in text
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
    text = findings("r.json")
    assert "reached" in text and "straggler" not in text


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
    text = findings(chases(("near", 1, 80), ("near", 2, 90), ("far", 4, 100)))
    assert "near (p50 80 ns with 1 thread) is 25% faster than far (p50 100" in text
    assert "peak" not in text and "B/s" not in text
    assert "is level with" in findings(chases(("a", 1, 100), ("b", 4, 101)))


def test_an_untimed_chase_is_not_judged():
    options = dict(CHASE, timing="off")
    text = findings(saved(point("a", steady(1000)), **options))
    assert "was not timed" in text and "reached" not in text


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
