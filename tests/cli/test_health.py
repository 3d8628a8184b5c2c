"""run health, and below-normal on stored curves.

The figures of real machines are from OptaneStudy (Yang et al., FAST 2020), PerMA-Bench (Benson,
Papke and Rabl, VLDB 2022), Mess (Esmaili-Dokht et al., MICRO 2024), and bung69's
optane-dcpmm-proxmox-tests. Rates are in GB/s, by threads.
"""

import copy
import functools
import json
import os
import random
from pathlib import Path

import pytest
from test_checks import junit, metrics

from support import CHECK_FAILED, CPUS, DONE, REFUSED, mpirun, pmbench, run

GIB = 1 << 30
BRIEF = "--runtime=20ms", "--ramp_time=0", "--size=8m"
OPTANE = dict(medium_type="optane", socket_modules=6, interleave_ways=6)
SIZED = dict(OPTANE, module_bytes=256 * GIB, module_series=100)
CXL = dict(medium_type="cxl-volatile", link_bw_bytes=64 * 10**9)
READS = {1: 3.1, 2: 6.1, 4: 12.0, 12: 32.9, 16: 40.1, 23: 40.9}
WRITES = {1: 4.4, 2: 9.1, 4: 13.6, 12: 12.1, 16: 10.3, 23: 8.6}
LIMITED_WRITES = {1: 4.6, 2: 8.8, 4: 9.6, 8: 8.5, 12: 7.6, 16: 7.1}


@functools.cache
def model(rw, bs):
    return run(ioengine="fsdax", memory_node="local", rw=rw, bs=bs, size="1m", timing="each").json


def job(rw, bs, threads, rate, point, facts, latency_ns=None):
    made = copy.deepcopy(model(rw, bs)["jobs"][0])
    own, side = made["pmbench"], "write" if "write" in rw else "read"
    ios = round(rate * 1e9 / bs)
    made["jobname"] = rw
    made["job options"]["numjobs"] = str(threads)
    made[side].update(total_ios=ios, io_bytes=ios * bs)
    for key in "clat_ns", "lat_ns":
        ns = round(latency_ns or 1e9 * threads / ios)
        made[side][key].update(min=ns, max=ns, mean=ns)
    figures = {"runtime_ns": 10**9, f"{side}_ios": ios, f"{side}_bytes": ios * bs}
    own.update(point=point, swept=["numjobs"], threads=own["threads"] * threads, warnings=[])
    own.update(repeats=[{**own["repeats"][0], **figures}] * 3, runtime_ns=10**9, emulated=False)
    own.update(copy.deepcopy(facts))
    return made


def stored(facts, *curves, path="r.json", **head):
    result = copy.deepcopy(model("read", 4096))
    result["pmbench"].update(head)
    result["jobs"] = []
    for rw, bs, rates in curves:
        for threads, rate in rates.items():
            result["jobs"].append(job(rw, bs, threads, rate, len(result["jobs"]), facts))
    Path(path).write_text(json.dumps(result))
    return path


def health(path):
    words = "report", path, "--fail_on=below-normal", "--output-format=json"
    outcome = pmbench(*words, status=(DONE, CHECK_FAILED))
    found = outcome.json["pmbench"]["health"]
    assert (outcome.status == DONE) == (found["outcome"] == "passed")
    return found


def capped(rates, most):
    return {threads: min(rate, most) for threads, rate in rates.items()}


def first(rates, count):
    return dict(list(rates.items())[:count])


@pytest.mark.parametrize(
    "facts, curves, outcome, cause",
    [
        (SIZED, [("read", 256, READS), ("write", 256, WRITES)], "passed", None),
        (SIZED, [("randread", 64, {1: 1.9, 4: 6.7, 8: 9.7, 16: 10.1})], "passed", None),
        (dict(OPTANE, module_bytes=512 * GIB), [("read", 256, capped(READS, 30))], "passed", None),
        (SIZED, [("read", 256, capped(READS, 30))], "failed", "power limit"),
        (SIZED, [("randwrite", 256, LIMITED_WRITES)], "failed", "power limit"),
        (OPTANE, [("randwrite", 256, LIMITED_WRITES)], "passed", None),
        (OPTANE, [("read", 256, capped(READS, 13.6))], "failed", "missing"),
        (
            dict(OPTANE, interleave_ways=1),
            [("read", 256, capped(READS, 7))],
            "failed",
            "interleaved",
        ),
        (OPTANE, [("randread", 4096, {1: 0.083, 8: 0.731})], "failed", "small pages"),
        (OPTANE, [("randread", 64, {1: 64 / 900})], "failed", "remote"),
        (OPTANE, [("randread", 64, {1: 64 / 433})], "unchecked", None),
        (SIZED, [("read", 256, first(READS, 3))], "unchecked", None),
        (SIZED, [("write", 256, {23: 8.6})], "unchecked", None),
        (SIZED, [("read", 256, first(READS, 3)), ("write", 256, WRITES)], "passed", None),
        (SIZED, [("read", 256, READS), ("randread", 1024, capped(READS, 13.5))], "passed", None),
        (SIZED, [("read", 256, {1: 3.1, 16: 13.6})], "failed", "missing"),
        (SIZED, [("read", 256, {8: 150, 16: 160})], "unchecked", None),
        (SIZED, [("read", 256, READS), ("write", 256, capped(WRITES, 4.5))], "failed", "power"),
        (
            SIZED,
            [("read", 256, capped(READS, 20)), ("chase", 64, {1: 64 / 700})],
            "failed",
            "remote",
        ),
        (SIZED, [("randread", 4096, {8: 9, 16: 9}), ("chase", 64, {1: 0.18})], "unchecked", None),
        (CXL, [("chase", 64, {1: 64 / 216})], "passed", None),
        (CXL, [("chase", 64, {1: 64 / 1500})], "failed", "remote"),
        (CXL, [("read", 4096, {4: 11, 16: 43, 64: 50})], "passed", None),
        (CXL, [("read", 4096, {4: 11, 16: 12, 64: 12})], "failed", "CXL link"),
        (CXL, [("read", 4096, {4: 16, 16: 62, 64: 81})], "unchecked", None),
        (dict(medium_type="dram"), [("chase", 64, {1: 0.5})], "unchecked", None),
    ],
)
def test_each_curve_is_judged_by_its_plateau(facts, curves, outcome, cause):
    found = health(stored(facts, *curves))
    assert found["outcome"] == outcome
    assert cause in found["causes"][0]["cause"] if cause else not found["causes"]


@pytest.mark.parametrize("seed", range(20))
def test_a_healthy_machine_never_fails_whichever_threads_were_tried(seed):
    draw = random.Random(seed)
    modules, rw = draw.choice([1, 2, 4, 6, 8]), draw.choice(["read", "write"])
    plateau = modules * draw.uniform(*{"read": (6.4, 7.6), "write": (2.2, 3.0)}[rw])
    each = draw.uniform(1.3, 4.5)
    rates = {}
    for threads in sorted(draw.sample([1, 2, 3, 4, 6, 8, 12, 16, 24, 32], draw.randint(1, 5))):
        crowding = min(1, (threads / modules) ** -0.22) if rw == "write" else 1
        rates[threads] = min(threads * each, plateau * crowding) * draw.uniform(0.97, 1.03)
    facts = dict(SIZED, socket_modules=modules, interleave_ways=modules)
    assert health(stored(facts, (rw, 4096, rates)))["outcome"] != "failed"


def test_only_the_best_row_of_a_slow_curve_is_quoted():
    path = stored(SIZED, ("randwrite", 256, LIMITED_WRITES))
    jobs = pmbench("report", path, "--output-format=json").jobs
    warned = [j for j in jobs if "below-normal" in str(j["pmbench"]["warnings"])]
    assert [j["job options"]["numjobs"] for j in warned] == ["4"]
    pmbench("report", path, "--fail_on=below-normal", status=CHECK_FAILED).says(
        "8.94 GiB/s is under"
    )


def test_a_slow_curve_on_busy_cpus_is_not_judged():
    busy = dict(SIZED, warnings=[dict(id="cpu-busy", message="m", remedy="r")])
    found = health(stored(busy, ("read", 256, capped(READS, 10))))
    assert found["outcome"] == "unchecked" and "CPUs" in found["reason"]


@pytest.mark.parametrize(
    "points, knee",
    [
        ({0.27: 216.3, 20.9: 226, 41.4: 253.8, 47.3: 285.8, 49.4: 341.4, 51.9: 1299.7}, 49),
        ({0.6: 114.4, 116.8: 127.5, 190.2: 147.5, 220.7: 167.1, 234.4: 182.3, 248.4: 291.5}, 225),
    ],
)
def test_the_knee_and_the_idle_latency_are_found(points, knee):
    result = {**model("read", 4096), "jobs": []}
    for point, (load, ns) in enumerate(points.items()):
        result["jobs"].append(job("chase", 64, 1, 64 / ns, point, CXL, ns))
        result["jobs"].append(
            job("read", 4096, 8, max(load - 64 / ns, 0.01), point, dict(CXL, job=1))
        )
    Path("r.json").write_text(json.dumps(result))
    (curve,) = health("r.json")["curves"]
    assert curve["measured"] == pytest.approx(min(points.values()), rel=0.01)
    assert curve["knee_bw_bytes"] == pytest.approx(knee * 1e9, rel=0.02)


AUDIT = dict(bad_sectors=0, corrected_errors=7, uncorrected_errors=0, findings=[])


@pytest.mark.parametrize(
    "reads, finding, verdict",
    [
        (READS, "governor", "PASS"),
        (READS, "ecc-errors", "FAIL: the audit"),
        (capped(READS, 13), "governor", "FAIL: this memory"),
    ],
)
def test_the_screen_has_the_ranges_the_audit_and_the_verdict(reads, finding, verdict):
    audit = dict(AUDIT, findings=[dict(id=finding, subject="s", message="m", remedy="r")])
    curves = ("read", 4096, reads), ("write", 4096, WRITES), ("chase", 64, {1: 0.18})
    path = stored(SIZED, *curves, audit=audit)
    status = DONE if verdict == "PASS" else CHECK_FAILED
    screen = pmbench("report", path, "--fail_on=below-normal", status=status).stdout
    for text in (
        "35.8 to 42.5 GiB/s",
        "305 to 445 ns",
        "PerMA-Bench",
        "7 corrected",
        finding,
        verdict,
    ):
        assert text in screen
    assert len(screen.splitlines()) <= 25 and max(map(len, screen.splitlines())) <= 80
    page = pmbench("report", path, "--output-format=html", status=status).stdout
    assert page.count('class="band"') == 3 and verdict in page


def test_health_does_not_pass_on_reads_from_a_cache_and_a_fleet_names_a_failed_audit():
    curves = ("read", 4096, {8: 150, 16: 160}), ("write", 4096, WRITES)
    assert "cache" in health(stored(SIZED, *curves, audit=AUDIT))["reason"]
    broken = dict(AUDIT, findings=[dict(id="ecc-errors", subject="s", message="m", remedy="r")])
    audits = enumerate([AUDIT, AUDIT, broken])
    paths = [stored(SIZED, ("read", 256, READS), path=f"{n}.json", audit=a) for n, a in audits]
    assert "fails its audit" in pmbench("compare", *paths, status=CHECK_FAILED).stdout


def test_dram_is_measured_and_not_judged():
    outputs = [f"--output=h.{kind}" for kind in ("json", "xml", "prom")]
    outcome = pmbench("run", "health", *BRIEF, *outputs, status=CHECK_FAILED)
    assert "could not be judged" in outcome.stdout and "Idle latency" in outcome.stdout
    curves = json.loads(Path("h.json").read_text())["pmbench"]["health"]["curves"]
    assert [(c["kind"], c["verdict"]) for c in curves if c["measured"] > 0] == [
        (kind, "no-range") for kind in ("read", "write", "latency")
    ]
    assert ("fail_on=below-normal", "Error") in junit("h.xml") and ("audit", "") in junit("h.xml")
    assert "pmbench_idle_latency_seconds{" in metrics("h.prom")
    pmbench("run", "health", *BRIEF, "--fail_on=none")


def test_a_directory_is_left_as_it_was():
    os.mkdir("d")
    Path("d/pmbench-health").write_text("mine")
    pmbench("run", "health", "--directory=d", *BRIEF, status=REFUSED).says("not DAX")
    pmbench("run", "health", "--directory=d", "--emulate=1", *BRIEF, status=CHECK_FAILED)
    assert [(p.name, p.read_text()) for p in Path("d").iterdir()] == [("pmbench-health", "mine")]


def test_the_load_leaves_a_core_for_the_chase():
    words = "run", "health", *BRIEF, "--repeat=1", "--output-format=json"
    warnings = pmbench(*words, status=CHECK_FAILED).warnings
    assert ("oversubscribed" in warnings) == (len(CPUS) == 1)


def test_a_fleet_is_compared_by_its_plateaus():
    for host, rates in enumerate(
        [READS, first(READS, 5), READS, READS, capped(first(READS, 4), 13)]
    ):
        result = json.loads(Path(stored(SIZED, ("read", 256, rates))).read_text())
        result["pmbench"]["host"]["name"] = f"h{host}"
        for each in result["jobs"]:
            each["pmbench"]["work"]["to_plateau"] = True
        Path(f"{host}.json").write_text(json.dumps(result))
    pmbench("compare", "0.json", "1.json")
    pmbench("compare", "0.json", "1.json", "2.json", "3.json")
    shown = pmbench("compare", *(f"{n}.json" for n in range(5)), status=CHECK_FAILED).stdout
    assert "OUTLIER h4" in shown and "at its plateau" in shown and shown.count("OUTLIER") == 1


def test_a_size_past_the_caches_is_at_least_what_is_written():
    def size(text):
        options = dict(ioengine="null", size=text, number_ios=1)
        return run(**options).job["job options"]["size"]

    host = run(ioengine="null", size="4k").json["pmbench"]["host"]
    grown = int(size("$past_caches(4k)").removesuffix("m")) << 20
    assert size("$past_caches(1t)") == "1t"
    assert grown >= min(16 * host["l3_bytes"], host["nodes"][0]["memory_bytes"] // 64)
    run(size="$past_caches(", status=REFUSED).says("least size")


def test_ranks_are_refused():
    """With two chases there would be no idle latency, and the verdict would go without it."""
    run("health", *BRIEF, under=mpirun(2), status=REFUSED).says("without mpirun")
