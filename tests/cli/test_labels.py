"""What a report calls a row's work is what ran, in new results, older ones and fio's."""

import json
from pathlib import Path

import pytest
from test_advice import FACTS
from test_formats import NEWER_FACTS, markdown, point, saved, steady

from support import job_file, pmbench, run, tool, trace

WRITES = dict(rw="write", size="128k", filename="f", overwrite=1)


def titles(*paths):
    return [line[3:] for line in markdown(*paths).splitlines() if line.startswith("## 4 KiB")]


def as_of_0_2_0(path):
    result = json.loads(Path(path).read_text())
    for job in result["jobs"]:
        job["pmbench"] = {k: v for k, v in job["pmbench"].items() if k not in NEWER_FACTS}
    Path("old.json").write_text(json.dumps(result))
    return "old.json"


@pytest.mark.parametrize(
    "job, syncs, label",
    [
        (dict(fsync_on_close=1), 1, "durable at the end"),
        (dict(end_fsync=1), 1, "durable at the end"),
        (dict(fdatasync="(4*4)"), 2, "durable after every 16 writes"),
        (dict(fsync="(2-1)"), 32, "each write durable"),
        (dict(fdatasync="(2-2)", fsync=8), 4, "durable after every 8 writes"),
        (dict(fsync=8, rate_iops="(1-1)"), 4, "durable after every 8 writes"),
    ],
)
def test_the_label_is_the_syncs_that_strace_sees(disk, job, syncs, label):
    run("--output=plain.json", **WRITES)
    calls = trace(**WRITES, **job).calls
    assert sum(call.name in ("fsync", "fdatasync") for call in calls) == syncs
    run("--output=r.json", **WRITES, **job)
    assert titles("r.json", "plain.json")[0] == f"4 KiB sequential write, {label}"
    if "rate_iops" not in job:
        assert titles(as_of_0_2_0("r.json"), "plain.json") == titles("r.json", "plain.json")


@pytest.mark.parametrize(
    "flag, label",
    [
        ("--fsync_on_close=1", "durable at the end"),
        ("--fdatasync=16", "durable after every 16 writes"),
    ],
)
def test_a_result_of_fios_is_labelled_too(disk, flag, label):
    run("--output=plain.json", **WRITES)
    job = [f"--{key}={value}" for key, value in WRITES.items()]
    tool("fio", "--name=a", *job, flag, "--output-format=json", "--output=fio.json")
    assert titles("fio.json", "plain.json")[0] == f"4 KiB sequential write, {label}"


def test_a_group_whose_sections_sync_differently_takes_the_label_of_neither(disk):
    text = "[global] rw=write size=64k group_reporting [a] fdatasync=1 [b] fdatasync=8"
    assert run(job_file(text)).facts["durability"] == "various"


def test_the_section_that_paid_for_a_new_file_is_not_ranked_with_the_next(disk):
    text = "[global] rw=write size=256k filename=f fdatasync=1 [first] [second] stonewall"
    run(job_file(text), "--output=r.json")
    title = "4 KiB sequential write, each write durable"
    for path in ("r.json", as_of_0_2_0("r.json")):
        assert titles(path) == [f"{title}, filling a new file", title]


@pytest.mark.parametrize("engine", ["pvsync2", "posixaio"])
@pytest.mark.parametrize("mode", list(FACTS)[:4])
def test_every_engine_of_plain_calls_has_the_mode_of_psync(engine, mode):
    path = saved(point("a", steady(9), **{**FACTS[mode], "engine": engine}))
    assert pmbench("report", path, "--output-format=json").facts["mode"] == mode
