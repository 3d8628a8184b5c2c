"""The recommendation, on stored results whose figures are set by hand."""

import json
import re
import sys
from pathlib import Path

import pytest
from test_formats import bullets, markdown, point, saved, steady
from test_html import HOSTILE, page

from support import job_file, pmbench, run

FACTS = {
    "sector-cached": dict(engine="psync", namespace_mode="sector", dax=False, page_cache=True),
    "sector-direct": dict(engine="btt", namespace_mode="sector", dax=False, page_cache=False),
    "fsdax-cached": dict(engine="psync", namespace_mode="fsdax", dax=False, page_cache=True),
    "fsdax-dax": dict(engine="psync", namespace_mode="fsdax", dax=True, page_cache=False),
    "fsdax-mapped": dict(engine="fsdax", namespace_mode="fsdax", dax=True, page_cache=False),
    "devdax": dict(engine="devdax", namespace_mode="devdax", dax=True, page_cache=False),
}
RATES = dict(zip(FACTS, (500, 1000, 800, 2000, 20000, 30000)))
PMEM = dict(persistent=True, sector_bytes=4096, persistence_domain="memory_controller")


def row(mode, rates, swept=None, options=None, **facts):
    options = {"fdatasync": "1", **(options or {})}
    facts = {**FACTS[mode], **PMEM, "setup": f"ndctl for {mode}\nmount it", **facts}
    return point(mode, rates, swept, options, **facts)


def stored(changes=None, *more, **facts):
    rates = {**{mode: steady(rate) for mode, rate in RATES.items()}, **(changes or {})}
    rows = [row(mode, each, **facts) for mode, each in rates.items() if each]
    return saved(*rows, *more, rw="write")


def advice(path):
    """The answer to each of the three needs, and the text under each."""
    text = markdown(path).split("\n## Recommendation\n")[1].split("\n## ")[0].replace("\\", "")
    parts = text.split("\n### ")[1:4]
    return [part.splitlines()[0].split(": ")[1] for part in parts], parts


def test_each_need_gets_its_winner():
    answers, (atomic, plain, mapped) = advice(stored(asked_direct=True))
    assert answers == ["sector-direct", "fsdax-dax", "devdax"]
    assert (
        "fsdax-dax is 2.0 times as fast as sector-direct, the next best" in plain
        and "1.9 to 2.1" in plain
    )
    assert "7.81 MiB/s (2.00 k IOPS) with 1 thread, p99 " in plain
    assert "4.0 times sector-cached" in plain and "0.10 times fsdax-mapped" in plain
    assert "sector-direct is 2.0 times slower than fsdax-dax" in atomic and "O_DIRECT" in atomic
    assert "devdax is 15 times as fast as fsdax-dax" in mapped
    assert "```sh\nndctl for devdax\nmount it\n```" in mapped
    assert "4 KiB sector is all old or all new" in atomic and "can be torn" in plain
    assert not re.search("noisy|tie|single", plain + atomic + mapped)


@pytest.mark.parametrize("name", ["normal", "markdown", "html"])
def test_someone_who_does_not_know_is_told_sector_mode_first(name):
    text = pmbench("report", stored(), f"--output-format={name}").stdout
    text = " ".join(text.split("</style>")[-1].split())
    assert re.search("|".join(FACTS), text.split("Recommendation")[-1])[0] == "sector-cached"
    assert (
        text.index("you do not know") < text.index("has been tested") < text.index("fsdax-dax is")
    )
    assert "Repairing torn pages from a log is not enough" in text
    assert not re.search("postgres|innodb|mysql|etcd|sqlite", text, re.IGNORECASE)


def test_a_tie_goes_to_the_simpler_mode():
    answers, parts = advice(stored({"devdax": steady(20400), "sector-cached": steady(1990)}))
    assert answers == ["sector-cached", "sector-cached", "fsdax-mapped"]
    assert "It is a tie: fsdax-mapped is level with devdax" in parts[2]
    assert "Atomic sectors cost nothing" in parts[0]


@pytest.mark.parametrize("rates", [[1000, 2000, 3000], [1200, 2400, 3600], [800, 1600, 2400]])
def test_two_needs_judge_one_pair_of_modes_alike(rates):
    answers, parts = advice(stored({"sector-cached": rates, "sector-direct": None}))
    assert "cost nothing" not in "".join(parts)
    assert "too noisy to tell what atomic sectors cost" in parts[0]
    assert "too noisy to tell" in answers[1]


def test_too_much_noise_is_said():
    answers, parts = advice(stored({"devdax": [10000, 30000, 50000]}))
    assert answers[2] == "devdax or fsdax-mapped (too noisy to tell)"
    assert "50% faster than fsdax-mapped in these runs, but they are too noisy" in parts[2]


def test_single_runs_are_said():
    _, parts = advice(stored({mode: [rate] for mode, rate in RATES.items()}))
    assert all("in a single run" in part and "--repeat=3" in part for part in parts[1:])
    assert "single runs: the noise is unknown" in parts[0]


def test_a_need_without_a_mode():
    answers, parts = advice(stored({"sector-cached": None, "sector-direct": None}))
    assert answers[0] == "sector mode (not measured)"
    assert "needs a namespace in sector mode" in parts[0]
    assert advice(stored({"fsdax-mapped": None, "devdax": None}))[0][2] == "not measured"


def test_the_cost_of_atomic_sectors_needs_a_mode_without_them():
    _, parts = advice(stored(dict.fromkeys(list(FACTS)[2:])))
    assert "cost was not measured" in parts[0] and "cost nothing" not in parts[0]


@pytest.mark.parametrize(
    "asked, answer", [(True, "sector-direct"), (False, "sector-cached"), (None, "sector-cached")]
)
def test_an_unchanged_application_keeps_its_o_direct(asked, answer):
    path = stored({"sector-cached": steady(9000 if asked else 500)}, asked_direct=asked)
    assert advice(path)[0][:2] == [answer, "fsdax-dax"]
    assert "would have to change" in markdown(path)


@pytest.mark.parametrize("flags, barred", [([], "direct"), (["--direct=1"], "cached")])
def test_a_mode_that_the_job_rules_out_is_not_offered_for_want_of_another(disk, flags, barred):
    modes = f"--sweep.mode=sector-{barred},fsdax-dax"
    pmbench("run", "--size=64k", *flags, modes, "--emulate=1", "--output=r.json")
    assert advice("r.json")[0][:2] == ["sector mode (not measured)", "fsdax-dax"]
    assert f"sector-{barred} is not ranked" in markdown("r.json")


@pytest.mark.parametrize("host", [None, "other"])
def test_several_runs_are_averaged_in_any_order(host):
    Path(stored({"devdax": steady(80000)}, namespace="a")).rename("lucky.json")
    result = json.loads(Path(stored({"devdax": steady(1250)}, namespace=host or "a")).read_text())
    result["pmbench"]["host"].update(dict(name=host) if host else {})
    Path("r.json").write_text(json.dumps(result))
    for paths in (("lucky.json", "r.json"), ("r.json", "lucky.json")):
        assert "fsdax-mapped is 2.0 times as fast as devdax" in markdown(*paths)
        assert "devdax is ahead in 1 of the 2" in markdown(*paths)
        assert ("several hosts" in markdown(*paths)) == bool(host)


def test_a_mapped_append_is_no_measure_of_the_copy():
    appends = [row(mode, steady(9), options=dict(file_append="1")) for mode in FACTS]
    (why,) = page(json.loads(Path(saved(*appends, rw="write")).read_text())).find("why")
    assert "copy" not in why.text and "not separated" in why.text


def test_the_null_engine_never_wins():
    path = stored({"devdax": None}, row("devdax", steady(90000), engine="null"))
    assert advice(path)[0][2] == "fsdax-mapped"


def test_one_mode_gets_no_recommendation():
    assert "Recommendation" not in markdown(saved(row("devdax", [1]), point("other", [2])))


@pytest.mark.parametrize(
    "unlike",
    [
        dict(options=dict(fence_every="8")),
        dict(options=dict(size="1m")),
        dict(timing="off"),
        dict(warnings=[dict(id="not-durable", message="m", remedy="r")]),
    ],
)
def test_unlike_work_is_not_ranked(unlike):
    path = stored({"devdax": None}, row("devdax", steady(90000), **unlike))
    assert advice(path)[0][2] == "fsdax-mapped"
    assert "devdax is not ranked" in markdown(path)


def test_a_mode_that_skipped_a_job_does_not_win_on_the_rest():
    logs = [row(mode, steady(10), dict(bs="8k")) for mode in FACTS if mode != "fsdax-dax"]
    assert advice(stored(None, *logs))[0][1] == "fsdax-cached"


def test_each_mode_is_taken_at_its_best_thread_count():
    rates = {"sector-cached": (100, 900), "fsdax-dax": (500, 400)}
    rows = [
        row(mode, steady(rate), dict(numjobs=threads))
        for mode, each in rates.items()
        for threads, rate in zip("14", each)
    ]
    answers, parts = advice(saved(*rows, rw="write"))
    assert answers[1] == "sector-cached" and "with 4 threads" in parts[1]


@pytest.mark.parametrize("pace", [{}, dict(rate_iops="100")])
def test_only_jobs_that_ran_together_are_quoted_together(pace):
    """The gets are best at one thread, and the puts at two."""
    figures = {("get", "1"): 500, ("put", "1"): 100, ("get", "2"): 400, ("put", "2"): 300}
    rows = [
        row(mode, steady(rate), dict(mode=mode, numjobs=threads), pace, point=10 * m + int(threads))
        for m, mode in enumerate(("sector-cached", "fsdax-dax"))
        for (_, threads), rate in figures.items()
    ]
    result = json.loads(Path(saved(*rows, rw="write")).read_text())
    for job, ((name, _), rate) in zip(result["jobs"], 2 * list(figures.items())):
        job["jobname"], job["pmbench"]["job"] = name, int(name == "put")
        job["write"]["clat_ns"]["mean"] = job["write"]["lat_ns"]["mean"] = 1e6 / rate
        job["pmbench"]["histogram"]["write"] = {10**6 // rate: job["write"]["lat_ns"]["N"]}
    Path("r.json").write_text(json.dumps(result))
    quoted = re.findall(r"- (get|put), .* with (\d) thread", advice("r.json")[1][0])
    assert quoted == [("get", "2"), ("put", "2")]


@pytest.mark.parametrize("sync", [dict(fdatasync=8), dict(fdatasync=1000), dict(end_fsync=1)])
def test_a_paced_job_is_ranked_by_a_figure_that_holds_its_syncs(disk, sync):
    job = dict(rw="write", size="256k", rate_iops=5000, direct=0, emulate=1, repeat=2, **sync)
    run("--sweep.mode=sector-cached,fsdax-mapped", "--output=r.json", **job)
    means = []
    for each in json.loads(Path("r.json").read_text())["jobs"]:
        own, writes = each["pmbench"], each["write"]
        means.append(writes["lat_ns"]["mean"] + own["last_sync_ns"] / writes["total_ios"])
        repeats = [repeat["write_mean_ns"] for repeat in own["repeats"]]
        assert sum(repeats) / 2 == pytest.approx(means[-1], abs=1)
    ratio = re.search(r"By mean latency, its speed is (\S+) times", advice("r.json")[1][0])[1]
    assert float(ratio) == pytest.approx(means[1] / means[0], rel=0.06)


@pytest.mark.parametrize(
    "facts, words",
    [
        ({}, ["(ADR)", "flushed (CLWB"]),
        (dict(persistence_domain="cpu_cache"), ["(eADR)", "with no flush"]),
        (dict(persistence_domain=None), ["names no persistence domain", "flushed (CLWB"]),
        (dict(persistent=False, emulated=True), ["nothing survives"]),
        (dict(medium_type="cxl-persistent"), ["cannot tell a CXL region's", "flushed (CLWB"]),
    ],
)
def test_the_guarantee_follows_the_persistence_domain(facts, words):
    mapped = advice(stored(**facts))[1][2]
    assert all(each in mapped for each in words)


@pytest.mark.parametrize("domain", ["memory_controller", "cpu_cache"])
@pytest.mark.parametrize(
    "mode, need, said",
    [
        ("sector-cached", 0, {"fdatasync", "all old or all new", "rewritten during writeback"}),
        ("sector-direct", 0, {"fdatasync", "all old or all new", "O_DIRECT"}),
        ("fsdax-cached", 1, {"fdatasync", "8 aligned bytes", "superblock"}),
        ("fsdax-dax", 1, {"fdatasync", "8 aligned bytes", "superblock"}),
        ("fsdax-mapped", 2, {"SFENCE", "MAP_SYNC", "8 aligned bytes", "superblock"}),
        ("devdax", 2, {"SFENCE", "8 aligned bytes"}),
    ],
)
def test_each_guarantee_says_what_to_do_and_what_can_be_lost(mode, need, said, domain):
    facts = dict(asked_direct=mode == "sector-direct", persistence_domain=domain)
    answers, parts = advice(stored({mode: steady(10**6)}, **facts))
    guarantee = parts[need].split("After a power cut")[1].splitlines()[0]
    words = "fdatasync|all old or all new|rewritten during writeback|O_DIRECT|SFENCE|MAP_SYNC"
    assert answers[need] == mode
    assert set(re.findall(f"{words}|8 aligned bytes|superblock", guarantee)) == said


@pytest.mark.parametrize("name", ["normal", "markdown", "html"])
def test_every_report_opens_with_it_and_with_the_emulation(name):
    text = pmbench("report", stored(emulated=True), f"--output-format={name}").stdout
    text = " ".join(text.split("</style>")[-1].split())
    assert text.index("no real device") < text.index("sector-cached is") < text.index("sequential")
    assert text.index("Recommendation") < text.index("sector-cached is")


def test_the_bars_are_the_differences_between_rows():
    means = dict(zip(FACTS, (9000, 5000, 7000, 3000, 400, 300)))
    syncs = dict(zip(FACTS, (6000, 500, 4000, 1000, 0, 0)))
    result = json.loads(Path(stored()).read_text())
    for job in result["jobs"]:
        for key in ("clat_ns", "lat_ns"):
            job["write"][key]["mean"] = means[job["jobname"]]
        job["pmbench"]["timed_sync_ns"] = syncs[job["jobname"]] * job["write"]["lat_ns"]["N"]
    (why,) = page(result).find("why")
    under = "copy 400 ns, system call and filesystem 1.60 us"
    assert [item.text for item in why.find("parts")[0].find("li")] == [
        "devdax takes 300 ns: copy 300 ns.",
        "fsdax-mapped takes 400 ns: copy 400 ns.",
        f"fsdax-dax takes 3 us: {under}, sync 1 us.",
        f"fsdax-cached takes 7 us: {under}, page cache 1 us, sync 4 us.",
        f"sector-direct takes 5 us: {under}, BTT 2.50 us, sync 500 ns.",
        f"sector-cached takes 9 us: {under}, page cache 1 us, BTT 2 us, sync 4 us.",
    ]


def test_the_page_has_a_title_the_command_and_the_row_names():
    result = json.loads(Path(stored(setup=HOSTILE + "\n```\n# h", namespace="ns")).read_text())
    result["pmbench"].update(title=HOSTILE)
    document = page(result)
    assert document.find("h1")[0].text == HOSTILE
    assert "pmbench run --ioengine=null" in document.find("about")[0].text
    assert "ns: " in document.find("about")[0].text
    assert all(f"{mode}: " in document.find("names")[0].text for mode in FACTS)
    assert document.find("commands")[0].text.startswith(HOSTILE + "\n")
    assert markdown("0.json").count("```") % 2 == 0


def two_runs(rw, first, second, **facts):
    """The Markdown for two files of one mode each, of which the second has more options."""
    rows = row("fsdax-dax", steady(900), options=first)
    paths = [saved(rows, rw=rw, path="a.json")]
    rows = row("sector-direct", steady(100), options={**first, **second}, **facts)
    return markdown(*paths, saved(rows, rw=rw, path="b.json"))


AT_THE_END = dict(fdatasync="0", end_fsync="1")


@pytest.mark.parametrize(
    "rw, both, second, facts, alike",
    [
        ("read", {}, dict(invalidate="1"), {}, True),
        ("read", {}, dict(invalidate="0"), {}, False),
        ("write", {}, dict(overwrite="0"), dict(new_file="allocated"), False),
        ("write", {}, dict(loops="9"), {}, True),
        ("write", AT_THE_END, {}, {}, True),
        ("write", AT_THE_END, dict(loops="9"), {}, False),
        ("write", AT_THE_END, dict(number_ios="4"), {}, False),
        ("write", {}, {}, dict(trace_digest="1"), False),
    ],
)
def test_saved_runs_are_ranked_only_if_their_work_is_alike(rw, both, second, facts, alike):
    assert ("9.0 times as fast as sector-direct" in two_runs(rw, both, second, **facts)) == alike


def test_no_bar_leaves_out_a_sync_at_the_end():
    for options, count in (({}, 1), (AT_THE_END, 0)):
        rows = [row(mode, steady(9), options=options) for mode in list(FACTS)[:4]]
        result = json.loads(Path(saved(*rows, rw="write")).read_text())
        assert len(page(result).find("why")) == count


def test_a_stand_in_gets_one_guarantee_from_run_and_from_report():
    job = "--rw=write", "--size=64k", "--fdatasync=1", "--sweep.mode=all", "--emulate=1"
    text = pmbench("run", *job, "--output=r.json").stdout
    assert text == pmbench("report", "r.json").stdout and "stood in for the mode" in text


EVERY_MODE = "--sweep.mode=all", "--emulate=1", "--output=r.json"


def cached_rows():
    jobs = json.loads(Path("r.json").read_text())["jobs"]
    return [job for job in jobs if job["pmbench"]["mode"].endswith("-cached")]


def test_sections_that_mix_o_direct_keep_their_own_in_the_cached_modes(disk):
    text = "[global] size=64k rw=write fdatasync=1 [data] direct=1 bs=16k [log] bs=512 size=4k"
    pmbench("run", job_file(text), *EVERY_MODE)
    rows = [(job["jobname"], job["pmbench"]["page_cache"]) for job in cached_rows()]
    assert rows == [("data", False), ("log", True)] * 2
    assert advice("r.json")[0][0] == "sector-cached"
    assert "does not ask for O_DIRECT on every file" in markdown("r.json").replace("\\", "")


def test_a_recording_keeps_the_o_direct_of_each_file_in_the_cached_modes(disk):
    Path("d").mkdir()
    script = "for f in direct dsync; do dd if=/dev/zero of=d/$f bs=4k count=4 oflag=$f; done"
    pmbench("record", "--directory=d", "--output=a.fio", "--", "sh", "-c", script)
    pmbench("run", "a.fio", *EVERY_MODE)
    rows = [json.dumps(job["pmbench"]) for job in cached_rows()]
    assert len(rows) == 2 and all("with the recorded O_DIRECT" in each for each in rows)


def test_a_stored_row_that_lost_its_o_direct_is_said():
    logs = [row(mode, steady(10), dict(bs="8k"), asked_direct=False) for mode in FACTS]
    assert "sector-cached lost its O" in markdown(stored(None, *logs, asked_direct=True))


@pytest.mark.parametrize("name", ["normal", "markdown", "html"])
def test_a_gap_beside_another_section_leaves_no_recommendation(disk, name):
    Path("d").mkdir()
    code = "import mmap; f = open('d/f', 'w+b', 0); f.write(bytes(4096)); mmap.mmap(f.fileno(), 0)"
    pmbench("record", "--directory=d", "--output=map.fio", "--", sys.executable, "-c", code)
    both = Path("map.fio").read_text() + "[db]\nnew_group\nsize=64k\nrw=write\n"
    Path("both.fio").write_text(both)
    pmbench("run", "both.fio", *EVERY_MODE)
    text = pmbench("report", "r.json", f"--output-format={name}").stdout
    assert "Recommendation" not in text and "left out" not in text
    opening = "map: no mode is recommended, because the recording has a gap: the application maps"
    assert bullets("r.json")[0].lstrip("- ").startswith(opening)


def test_a_paced_replay_beside_another_section_is_said_to_be_left_out(disk):
    Path("t").write_text("fio version 3 iolog\n1 f add\n2 f open\n3 f write 0 4096\n")
    text = "[slow] read_iolog=t replay_no_stall=0 [db] size=64k rw=write"
    pmbench("run", job_file(text), *EVERY_MODE)
    assert "This leaves out slow" in markdown("r.json")


@pytest.mark.parametrize(
    "job, modes, said",
    [
        ("--direct=1", "sector-cached,fsdax-dax", "sector-direct .* not in the run"),
        ("--direct=0", "sector-direct,fsdax-dax", "sector-cached .* not in the run"),
        ("--direct=1", "fsdax-dax,devdax", "sector-direct .* not in the run"),
        ("--direct=0", "fsdax-dax,devdax", "sector-cached .* not in the run"),
        ("--direct=1 --bs=2300", "all", "sector-direct .* skipped: .*direct I/O"),
    ],
)
def test_the_safe_choice_names_the_mode_that_fits_and_why_it_is_missing(disk, job, modes, said):
    flags = *job.split(), f"--sweep.mode={modes}", "--emulate=1", "--output=r.json"
    pmbench("run", "--name=j", "--rw=write", "--size=64k", *flags)
    assert re.search(said, advice("r.json")[1][0])
    result = json.loads(Path("r.json").read_text())
    for skip in result["pmbench"]["skipped"]:
        assert skip.pop("mode") == "sector-direct"
    Path("older.json").write_text(json.dumps(result))
    assert re.search(said, advice("older.json")[1][0])


def test_withdrawn_commands_ask_for_the_run_to_be_repeated():
    old = dict(setup="ndctl create-namespace --reconfig=namespace0.0")
    safe = advice(stored(options=dict(namespace="namespace0.0"), **old))[1][0]
    assert "Repeat the run" in safe and "--namespace" not in safe
    assert "A run with --namespace" in advice(stored(setup=None))[1][0]
