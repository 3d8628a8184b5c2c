"""The recommendation, on stored results whose figures are set by hand."""

import json
import math
import random
import re
import statistics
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
EVERY_MODE = "--sweep.mode=all", "--emulate=1", "--repeat=1", "--output=r.json"
PMEM = dict(persistent=True, sector_bytes=4096, persistence_domain="memory_controller")


def row(mode, rates, swept=None, options=None, **facts):
    options = {"fdatasync": "1", **(options or {})}
    facts = {**FACTS[mode], **PMEM, "setup": f"ndctl for {mode}\nmount it", **facts}
    return point(mode, rates, swept, options, **facts)


def stored(changes=None, *more, **facts):
    rates = {**{mode: steady(rate) for mode, rate in RATES.items()}, **(changes or {})}
    rows = [row(mode, each, **facts) for mode, each in rates.items() if each]
    return saved(*rows, *more, rw="write")


def in_rounds(path, until_decided=False):
    """Makes it a result whose modes took turns."""
    result = pmbench("report", path, "--output-format=json").json
    for job in result["jobs"]:
        job["pmbench"]["work"].update(in_rounds=True, until_decided=until_decided)
    Path(path).write_text(json.dumps(result))
    return path


def answers(path):
    return pmbench("report", path, "--output-format=json").json["pmbench"]["recommendation"]


def chosen(path):
    return [answer["mode"] for answer in answers(path)]


def words(*paths):
    return markdown(*paths).replace("\\", "")


def headline(*paths):
    return " ".join(pmbench("report", *paths).stdout.split("\n\n")[0].split())


def setup_of_mode(path, mode):
    return words(path).split(f"\n### {mode}\n")[1].split("\n##")[0]


def test_each_need_gets_its_winner():
    path = in_rounds(stored(asked_direct=True))
    found = [
        (each["need"], each["mode"], each["versus"], each["outcome"], each["ratio"])
        for each in answers(path)
    ]
    assert found == [
        ("atomic-sectors", "sector-direct", None, "faster", None),
        ("survives-tears", "fsdax-dax", "sector-direct", "faster", 2),
        ("maps-memory", "devdax", "fsdax-mapped", "faster", 1.5),
    ]
    assert headline(path) == (
        "Use sector-direct, the safe choice; if the application has been tested to survive torn "
        "writes, fsdax-dax is 2.0 times as fast."
    )
    assert "| sector-direct | 0.50x fsdax-dax (0.50-0.50) | A power cut tears no" in words(path)
    assert "7.81 MiB/s (2.00 k IOPS) with 1 thread, p99 " in setup_of_mode(path, "fsdax-dax")
    assert "```sh\nndctl for devdax\nmount it\n```" in setup_of_mode(path, "devdax")


def test_the_interval_is_students_over_the_rounds():
    """The leads are ln 1.1, ln 1.2 and ln 1.3; t is 4.303 for two degrees of freedom."""
    rates = {"fsdax-mapped": [1000, 2000, 4000], "devdax": [1100, 2400, 5200]}
    mapped = answers(in_rounds(stored(rates)))[2]
    leads = [math.log(ratio) for ratio in (1.1, 1.2, 1.3)]
    mean, margin = statistics.mean(leads), 4.303 * statistics.stdev(leads) / math.sqrt(3)
    assert (mapped["mode"], mapped["outcome"], mapped["rounds"]) == ("fsdax-mapped", "undecided", 3)
    expected = [math.exp(-mean - margin), math.exp(-mean + margin)]
    assert mapped["interval"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", ["normal", "markdown", "html"])
def test_someone_who_does_not_know_is_told_sector_mode_first(name):
    text = pmbench("report", stored(), "--verbose", f"--output-format={name}").stdout
    text = " ".join(text.split("</style>")[-1].split())
    assert re.search("|".join(FACTS), text)[0] == "sector-cached"
    assert text.index("safe choice") < text.index("has been tested") < text.index("fsdax-dax is")
    assert "Repairing torn pages from a log is not enough" in text
    assert not re.search("postgres|innodb|mysql|etcd|sqlite", text, re.IGNORECASE)


def test_a_tie_goes_to_the_simpler_mode():
    path = in_rounds(stored({"devdax": steady(20400), "sector-cached": steady(1990)}))
    assert chosen(path) == ["sector-cached", "sector-cached", "fsdax-mapped"]
    assert [each["outcome"] for each in answers(path)[1:]] == ["tie", "tie"]
    assert headline(path) == "Use sector-cached: it is the safe choice, and it ties with fsdax-dax."


def test_modes_that_did_not_take_turns_are_allowed_their_drift():
    rates = {"devdax": steady(22000)}
    assert answers(stored(rates))[2]["outcome"] == "undecided"
    assert answers(in_rounds(stored(rates)))[2]["outcome"] == "faster"


@pytest.mark.parametrize("rates", [[1000, 2000, 3000], [1200, 2400, 3600], [800, 1600, 2400]])
def test_too_much_noise_gives_the_safer_mode(rates):
    path = in_rounds(stored({"sector-cached": rates, "devdax": [10000, 30000, 50000]}))
    assert chosen(path) == ["sector-cached", "sector-cached", "fsdax-mapped"]
    assert [each["outcome"] for each in answers(path)[1:]] == ["undecided"] * 2
    assert headline(path) == "Undecided: take the safer mode, sector-cached."
    assert "run the job with --repeat=auto" in words(path)


def test_single_runs_name_no_winner():
    path = in_rounds(stored({mode: [rate] for mode, rate in RATES.items()}))
    assert headline(path) == "Undecided: take the safer mode, sector-cached."
    for each in answers(path)[1:]:
        assert (each["outcome"], each["interval"]) == ("undecided", None)


def test_a_need_without_a_mode():
    path = stored({"sector-cached": None, "sector-direct": None})
    assert headline(path).startswith("Use sector mode, the safe choice, which was not measured")
    assert chosen(path)[0] is None and "needs a namespace in sector mode" in words(path)
    assert chosen(stored({"fsdax-mapped": None, "devdax": None}))[2] is None


def test_the_cost_of_atomic_sectors_needs_a_mode_without_them():
    path = stored(dict.fromkeys(list(FACTS)[2:]))
    assert headline(path) == "Use sector-cached, the safe choice."
    assert "| sector-cached | no other mode to compare it with |" in words(path)


def by_threads(rates, own=None):
    """Each mode's rates with 1 thread and with 8, of which @own is the job's own count."""
    rows = [
        row(mode, each, dict(numjobs=threads))
        for mode, both in rates.items()
        for threads, each in zip("18", both)
    ]
    result = json.loads(Path(in_rounds(saved(*rows, rw="write"))).read_text())
    for job in result["jobs"]:
        job["pmbench"]["work"]["other_threads"] = own not in (None, job["job options"]["numjobs"])
    Path("r.json").write_text(json.dumps(result))
    return "r.json"


@pytest.mark.parametrize("repeated", [steady, lambda rate: [rate]])
def test_a_winner_that_changes_with_the_threads_is_said(repeated):
    """The rates are those of two Optane modules, from bung69/optane-dcpmm-proxmox-tests."""
    rates = {"sector-cached": (695, 3282), "fsdax-dax": (1626, 1390)}
    path = by_threads({mode: map(repeated, both) for mode, both in rates.items()})
    (reversal,) = answers(path)[1]["reversals"]
    assert (reversal["mode"], reversal["threads"]) == ("fsdax-dax", 1)
    assert reversal["ratio"] == pytest.approx(1626 / 695, rel=0.01)
    screen = " ".join(pmbench("report", path).stdout.splitlines()[:25])
    said = r"winner changes.*fsdax-dax is 2.3 .* 1 thread, but sector-cached is 2.4 .* 8 threads"
    assert re.search(said, " ".join(screen.split()))
    assert ("but not everywhere" in headline(path)) == (repeated is steady)


def test_a_winner_that_changes_with_the_block_size_is_said():
    rates = {"sector-cached": (1000, 1500), "fsdax-dax": (9000, 1000)}
    rows = [
        row(mode, steady(rate), dict(bs=size))
        for mode, both in rates.items()
        for size, rate in zip(("4k", "64k"), both)
    ]
    plain = answers(in_rounds(saved(*rows, rw="write")))[1]
    assert plain["mode"] == "fsdax-dax"
    assert [(each["mode"], each["workload"][:6]) for each in plain["reversals"]] == [
        ("sector-cached", "64 KiB")
    ]


def test_a_winner_everywhere_has_no_reversal():
    path = by_threads({"sector-cached": map(steady, (1, 2)), "fsdax-dax": map(steady, (5, 9))})
    assert not answers(path)[1]["reversals"] and "winner changes" not in words(path)


def test_the_answer_is_also_given_at_the_jobs_own_thread_count():
    rates = {"sector-cached": (100, 900), "fsdax-dax": (500, 400)}
    path = by_threads({mode: map(steady, both) for mode, both in rates.items()}, own="1")
    plain = answers(path)[1]
    assert (plain["mode"], plain["own_threads"]["mode"]) == ("sector-cached", "fsdax-dax")
    assert "- With the job's own 1 thread, take fsdax-dax: its speed is 5.0x that of" in words(path)


@pytest.mark.parametrize("p99_ns, worse", [(9000, True), (1000, False)])
def test_more_throughput_with_the_worse_p99_is_said(p99_ns, worse):
    result = json.loads(Path(in_rounds(stored())).read_text())
    for job in result["jobs"]:
        ns = p99_ns if job["jobname"] == "fsdax-dax" else 3000
        job["pmbench"]["histogram"]["write"] = {ns: job["write"]["lat_ns"]["N"]}
        for repeat in job["pmbench"]["repeats"]:
            repeat["write_p99_ns"] = ns
    Path("r.json").write_text(json.dumps(result))
    assert bool(answers("r.json")[1]["better_p99"]) == worse
    assert bool(re.search("fsdax-dax has more throughput .* worse p99", words("r.json"))) == worse


@pytest.mark.parametrize("seed", range(8))
def test_the_answer_fits_one_screen_of_a_terminal(seed):
    dice = random.Random(seed)
    facts = dict(emulated=seed % 2 == 0, asked_direct=seed % 3 == 0)
    rows = [
        row(mode, [rate * dice.uniform(1, 1.1) for _ in range(4)], dict(numjobs=n, bs=bs), **facts)
        for mode in FACTS
        for n in "18"
        for bs in ("4k", "64k")
        for rate in [10 ** dice.uniform(2, 7)]
    ]
    text = pmbench("report", in_rounds(saved(*rows, rw="write"))).stdout
    screen = re.split(r"\n.*\njob ", text)[0].splitlines()
    assert len(screen) <= 25 and max(map(len, screen)) <= 80
    assert "winner changes" in text
    for mode in FACTS:
        assert any(re.match(rf"  {mode} .*%\s*[#=+]*$", line) for line in screen)


def test_the_terminal_keeps_lesser_warnings_for_verbose():
    grave = dict(warnings=[dict(id="cpu-busy", message="others ran", remedy="stop them")])
    assert "the highest percentile" not in pmbench("report", stored()).stdout
    assert "the highest percentile" in pmbench("report", stored(), "--verbose").stdout
    assert "others ran" in pmbench("report", stored(**grave)).stdout


@pytest.mark.parametrize(
    "asked, answer", [(True, "sector-direct"), (False, "sector-cached"), (None, "sector-cached")]
)
def test_an_unchanged_application_keeps_its_o_direct(asked, answer):
    path = stored({"sector-cached": steady(9000 if asked else 500)}, asked_direct=asked)
    assert chosen(path)[:2] == [answer, "fsdax-dax"]
    assert f"sector-{'cached' if asked else 'direct'} is not ranked" in markdown(path)


@pytest.mark.parametrize("flags, barred", [([], "direct"), (["--direct=1"], "cached")])
def test_a_mode_that_the_job_rules_out_is_not_offered_for_want_of_another(disk, flags, barred):
    modes = f"--sweep.mode=sector-{barred},fsdax-dax"
    pmbench("run", "--size=64k", *flags, modes, "--emulate=1", "--repeat=1", "--output=r.json")
    assert chosen("r.json")[:2] == [None, "fsdax-dax"]
    assert f"sector-{barred} is not ranked" in markdown("r.json")


@pytest.mark.parametrize("host", [None, "other"])
def test_several_runs_are_averaged_in_any_order(host):
    Path(stored({"devdax": steady(80000)}, namespace="a")).rename("lucky.json")
    result = json.loads(Path(stored({"devdax": steady(1250)}, namespace=host or "a")).read_text())
    result["pmbench"]["host"].update(dict(name=host) if host else {})
    Path("r.json").write_text(json.dumps(result))
    for paths in (("lucky.json", "r.json"), ("r.json", "lucky.json")):
        assert "| fsdax-mapped | 2.0x devdax" in words(*paths)
        assert re.search("winner changes: devdax is 4.0 times as fast in .*lucky", words(*paths))
        assert ("several hosts" in markdown(*paths)) == bool(host)


def test_a_mapped_append_is_no_measure_of_the_copy():
    appends = [row(mode, steady(9), options=dict(file_append="1")) for mode in FACTS]
    (why,) = page(json.loads(Path(saved(*appends, rw="write")).read_text())).find("why")
    assert "copy" not in why.text and "not separated" in why.text


def test_the_null_engine_never_wins():
    path = stored({"devdax": None}, row("devdax", steady(90000), engine="null"))
    assert chosen(path)[2] == "fsdax-mapped"


def test_one_mode_gets_no_recommendation():
    path = saved(row("devdax", [1]), point("other", [2]))
    assert answers(path) == [] and "safe choice" not in markdown(path)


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
    assert chosen(path)[2] == "fsdax-mapped"
    assert "devdax is not ranked" in markdown(path)


def test_a_mode_that_skipped_a_job_does_not_win_on_the_rest():
    logs = [row(mode, steady(10), dict(bs="8k")) for mode in FACTS if mode != "fsdax-dax"]
    assert chosen(stored(None, *logs))[1] == "fsdax-cached"


def test_each_mode_is_taken_at_its_best_thread_count():
    rates = {"sector-cached": (100, 900), "fsdax-dax": (500, 400)}
    rows = [
        row(mode, steady(rate), dict(numjobs=threads))
        for mode, each in rates.items()
        for threads, rate in zip("14", each)
    ]
    path = saved(*rows, rw="write")
    assert chosen(path)[1] == "sector-cached"
    assert "with 4 threads" in setup_of_mode(path, "sector-cached")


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
    quoted = re.findall(
        r"- (get|put), .* with (\d) thread", setup_of_mode("r.json", "sector-cached")
    )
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
    percent = re.search(r"  sector-cached +([\d.e-]+)%", words("r.json"))[1]
    assert float(percent) == pytest.approx(100 * means[1] / means[0], rel=0.06)


@pytest.mark.parametrize(
    "facts, said",
    [
        ({}, ["(ADR)", "flushed (CLWB"]),
        (dict(persistence_domain="cpu_cache"), ["(eADR)", "with no flush"]),
        (dict(persistence_domain=None), ["names no persistence domain", "flushed (CLWB"]),
        (dict(persistent=False, emulated=True), ["nothing survives"]),
        (dict(medium_type="cxl-persistent"), ["cannot tell a CXL region's", "flushed (CLWB"]),
    ],
)
def test_the_guarantee_follows_the_persistence_domain(facts, said):
    mapped = setup_of_mode(stored(**facts), "devdax")
    assert all(each in mapped for each in said)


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
    path = stored({mode: steady(10**6)}, **facts)
    guarantee = setup_of_mode(path, mode).split("After a power cut")[1].splitlines()[0]
    terms = "fdatasync|all old or all new|rewritten during writeback|O_DIRECT|SFENCE|MAP_SYNC"
    assert chosen(path)[need] == mode
    assert set(re.findall(f"{terms}|8 aligned bytes|superblock", guarantee)) == said


@pytest.mark.parametrize("name", ["normal", "markdown", "html"])
def test_every_report_opens_with_it_and_with_the_emulation(name):
    text = pmbench("report", stored(emulated=True), f"--output-format={name}").stdout
    text = " ".join(text.split("</style>")[-1].split())
    assert text.index("no real device") < text.index("Use sector-cached") < text.index("sequential")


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
    assert ("fsdax-dax is 9.0 times as fast" in two_runs(rw, both, second, **facts)) == alike


def test_no_bar_leaves_out_a_sync_at_the_end():
    for options, count in (({}, 1), (AT_THE_END, 0)):
        rows = [row(mode, steady(9), options=options) for mode in list(FACTS)[:4]]
        result = json.loads(Path(saved(*rows, rw="write")).read_text())
        assert len(page(result).find("why")) == count


def test_a_stand_in_gets_one_guarantee_from_run_and_from_report():
    job = "--rw=write", "--size=64k", "--fdatasync=1", "--verbose"
    text = pmbench("run", *job, *EVERY_MODE).stdout
    assert (
        text == pmbench("report", "r.json", "--verbose").stdout and "stood in for the mode" in text
    )


def cached_rows():
    jobs = json.loads(Path("r.json").read_text())["jobs"]
    return [job for job in jobs if job["pmbench"]["mode"].endswith("-cached")]


def test_sections_that_mix_o_direct_keep_their_own_in_the_cached_modes(disk):
    text = "[global] size=64k rw=write fdatasync=1 [data] direct=1 bs=16k [log] bs=512 size=4k"
    pmbench("run", job_file(text), *EVERY_MODE)
    rows = [(job["jobname"], job["pmbench"]["page_cache"]) for job in cached_rows()]
    assert rows == [("data", False), ("log", True)] * 2
    assert chosen("r.json")[0] == "sector-cached"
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
    assert "safe choice" not in text and "left out" not in text and answers("r.json") == []
    opening = "map: no mode is recommended, because the recording has a gap: the application maps"
    assert bullets("r.json")[0].lstrip("- ").startswith(opening)


def test_a_paced_replay_with_no_commit_is_said_to_be_left_out(disk):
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
    flags = *job.split(), f"--sweep.mode={modes}", "--emulate=1", "--repeat=1", "--output=r.json"
    pmbench("run", "--name=j", "--rw=write", "--size=64k", *flags)
    assert re.search(said, words("r.json"))
    result = json.loads(Path("r.json").read_text())
    for skip in result["pmbench"]["skipped"]:
        assert skip.pop("mode") == "sector-direct"
    Path("older.json").write_text(json.dumps(result))
    assert re.search(said, words("older.json"))


def test_withdrawn_commands_ask_for_the_run_to_be_repeated():
    old = dict(setup="ndctl create-namespace --reconfig=namespace0.0")
    safe = setup_of_mode(stored(options=dict(namespace="namespace0.0"), **old), "sector-cached")
    assert "Repeat the run" in safe and "--namespace" not in safe
    assert "A run with --namespace" in setup_of_mode(stored(setup=None), "sector-cached")
