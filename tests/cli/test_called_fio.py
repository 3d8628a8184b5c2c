"""Through a link named fio: the forms that the programs which call fio rely on."""

import json
import os
import re

import pytest

from support import (
    KIB,
    MIB,
    PMBENCH,
    REFUSED,
    content,
    execute,
    flags,
    job_file,
    make_file,
    need,
    pmbench,
    refused,
    tool,
)

JOB = dict(name="a", filename="f", size="1m", rw="randrw", fdatasync=8)
UNITS = {"": 1, "k": 1000, "KiB": KIB, "MiB": MIB, "kB": 1000, "MB": 10**6}


def fio(*words, status=0, **options):
    if not os.path.lexists("fio"):
        os.symlink(PMBENCH, "fio")
    return execute(["./fio", *words, *flags(options)]).expect(status)


def both(*words, **options):
    output = fio(*words, "--output-format=normal,json", **options).stdout
    result, end = json.JSONDecoder().raw_decode(output)
    return result, output[end:]


def figures(pattern, text):
    """The number and the unit after each match."""
    found = re.findall(pattern + r"([\d.]+)(KiB|MiB|kB|MB|k|)(?:/s|,)", text, re.M)
    return [float(number) * UNITS[unit] for number, unit in found]


def test_the_version_is_fios_and_names_pmbench():
    own = pmbench("--version").stdout.split()[1]
    assert fio("--version").stdout == f"fio-3.33-pmbench-{own}\n"


@pytest.mark.parametrize(
    "more",
    [
        {},
        dict(rate_iops=40, number_ios=16),
        dict(numjobs=2, group_reporting=1),
        dict(ioengine="null", size="1g", bs="16k", fdatasync=0),
        dict(ioengine="null", size="64m", bs=64, fdatasync=0, gtod_reduce=1),
    ],
)
def test_the_text_has_the_figures_of_the_json(more):
    result, text = both(**{**JOB, **more})
    (job,) = result["jobs"]
    sides = [job["read"], job["write"]]

    def near(values):
        return pytest.approx(values, rel=0.006, abs=0.006)

    rates = [side["bw_bytes"] for side in sides]
    assert figures(r"^  \w+: IOPS=", text) == near([side["iops"] for side in sides])
    assert figures(r", BW=", text) == near(rates)
    assert figures(r", BW=\S+ \(", text) == near(rates)
    assert figures(r"^ +(?:READ|WRITE): bw=", text) == near(rates)
    timed = [side["lat_ns"] for side in sides if side["lat_ns"]["N"]]
    assert figures(r" lat \(usec\).*avg=", text) == near([lat["mean"] / 1000 for lat in timed])
    tails = re.findall(r"clat percentiles \((.)sec\):[^:]*?99\.00th=\[ *(\d+)\]", text)
    assert [int(value) * (1000 if unit == "u" else 1) for unit, value in tails] == pytest.approx(
        [lat["percentile"]["99.000000"] for lat in timed], rel=0.03
    )


def test_a_groups_line_is_all_its_bytes_over_its_longest_time():
    text = "[global] ioengine=null size=40k [a] rate_iops=100 [b] rate_iops=50 [c] stonewall"
    result, text = both(job_file(text))
    longest_s = result["jobs"][1]["read"]["runtime"] / 1000
    assert re.findall(r"Run status group (\d)", text) == ["0", "1"]
    assert figures("READ: bw=", text)[0] == pytest.approx(80 * KIB / longest_s, rel=0.01)


def test_each_line_starts_as_one_of_fios_does():
    need("fio")
    job = dict(JOB, time_based=1, runtime="1200ms")

    def starts(text):
        lines = [line for line in text.splitlines() if line.startswith("  ")]
        return {re.sub(r"[\d ]+|\(.sec\)", "", line.split("=")[0]) for line in lines}

    ours = re.sub(r"(?m)^ +(warning|remedy).*", "", fio(**job).stdout)
    assert starts(ours) - starts(tool("fio", *flags(job))) == set()
    assert len(starts(ours)) > 12


@pytest.mark.parametrize("form", ["normal", "json", "terse"])
def test_a_run_that_succeeds_leaves_standard_error_empty(form):
    job = job_file("[global] filename=f size=64k rw=write fsync=1 iodepth=4 [a] [b] stonewall")
    notes = re.findall("pmbench: note: (.*)", pmbench(job).stderr)
    os.unlink("f")
    outcome = fio(job, f"--output-format={form}")
    assert outcome.stderr == "" and notes
    if form == "normal":
        assert re.findall("(?m)^note: (.*)", outcome.stdout) == notes
    if form == "json":
        assert outcome.json["pmbench"]["notes"] == notes


def test_the_text_has_every_warning():
    result, text = both(**JOB)
    wanted = [warning["id"] for warning in result["jobs"][0]["pmbench"]["warnings"]]
    assert re.findall(r"warning \[(.*?)\]", text) == wanted != []


def test_a_paced_job_shows_its_latency_from_the_due_time():
    result, text = both(
        name="a", ioengine="null", size="80k", rate_iops=999, rate_process="poisson"
    )
    due = result["jobs"][0]["pmbench"]["intended_ns"]["read"]["percentile"]["99.000000"]
    assert float(re.search(r"due .*p99=(.*)", text)[1]) == pytest.approx(due / 1000, abs=0.01)


def test_a_refusal_still_goes_to_standard_error():
    outcome = fio(name="a", bs="x", status=REFUSED)
    assert "bs" in outcome.stderr and outcome.stdout == ""


def test_the_table_follows_where_fios_layout_has_no_place():
    assert "did not pass" in fio("--min.iops=1000000000", status=3, **JOB).stdout
    assert re.search(r"\b8k\b", fio("--sweep.bs=4k,8k", **JOB).stdout)
    assert "IOPS=" not in pmbench(*flags(JOB)).stdout


@pytest.mark.parametrize(
    "had, more", [(0, {}), (KIB, dict(create_only=1)), (32 * KIB, dict(offset_increment="32k"))]
)
def test_a_reader_extends_a_file_and_keeps_its_bytes(had, more):
    data = make_file("f", had)
    job = dict(name="a", filename="f", size="32k", numjobs=2, **more)
    fio("--readonly", status=REFUSED, **job)
    if "offset_increment" in more:
        refused(**job).says("too short")
    assert content("f") == data
    output = fio(**job).stdout
    assert os.path.getsize("f") == (64 if "offset_increment" in more else 32) * KIB
    assert content("f", had) == data and ("extended" in output) == ("create_only" not in more)


@pytest.mark.parametrize("more", [dict(size="64k"), dict(offset="64k"), dict(filesize="1m")])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_file_that_is_short_even_for_one_thread_is_left_alone(threads, more):
    data = make_file("f", 32 * KIB)
    job = dict(name="a", filename="f", size="32k", offset_increment="4k", numjobs=threads)
    fio(status=REFUSED, **{**job, **more}).says("too short")
    assert content("f") == data


def test_a_doubled_percent_sign_is_one():
    job = dict(name="a", ioengine="null", time_based=1, runtime="100ms", ss_dur=1)
    once, twice = (
        fio("--output-format=json", steadystate=limit, **job).json["jobs"][0]["steadystate"]
        for limit in ("iops:50%", "iops:50%%")
    )
    assert once["ss"] == twice["ss"].replace("%%", "%") and "50" in once["ss"]


def test_only_the_json_documents_own_braces_begin_a_line():
    """Scripts cut it out of the normal output from one such line to the other."""
    output = fio("--output-format=normal,json", name="a", ioengine="null", size="1m", numjobs=2)
    assert re.findall(r"^[{}].*", output.stdout, re.M) == ["{", "}"]
