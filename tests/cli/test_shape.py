"""The findings on a memory's shape, from results drawn like Optane's and like DRAM's."""

import copy
import json
import re
from pathlib import Path

import pytest
from test_html import page

from support import KIB, MIB, ROOT, pmbench, run

GIB = 1 << 30
STEADY, WILD = (0.99, 1, 1.01), (0.4, 1, 1.6)
SIZES = [8 * KIB << i for i in range(19)]
BLOCKS = (64, 128, 256, 512, 1024, 4096)
THREADS = (1, 2, 4, 8, 16, 24)


class Drawn:
    """A real result, with its jobs replaced by drawn ones."""

    def __init__(self):
        common = dict(memory_node="local", ioengine="fsdax", size="1m")
        self.result = run(rw="chase", **common).json
        self.models = dict(read=self.result["jobs"].pop(), write=run(rw="write", **common).job)
        self.result["pmbench"]["host"].update(l1_bytes=32 * KIB, l2_bytes=MIB, l3_bytes=32 * MIB)

    def add(self, rw, bs, size, swept, *, rate=1e9, tail=None, threads=1, spread=STEADY, **more):
        way = "read" if rw == "chase" else "write"
        tail = tail or {300: 10**6}
        job = copy.deepcopy(self.models[way])
        facts, ops = job["pmbench"], int(rate / bs)
        del facts["work"]  # so that it follows from the options
        job["job options"].update(rw=rw, bs=str(bs), size=str(size), numjobs=str(threads))
        job["job options"].update(more.pop("options", {}))

        def work(count):
            return {"runtime_ns": 10**9, f"{way}_ios": count, f"{way}_bytes": count * bs}

        median = max(tail, key=tail.get)
        facts["repeats"] = [
            {**facts["repeats"][0], **work(int(ops * s)), f"{way}_p50_ns": int(median * s)}
            for s in spread
        ]
        facts["threads"] = [{**facts["threads"][0], **work(ops // threads)}] * threads
        facts["histogram"][way] = {str(ns): count for ns, count in tail.items()}
        pattern = dict(chase="dependent read", write="sequential write").get(rw, "random write")
        facts.update(workload=f"{bs} B {pattern}", pattern=pattern, timer_floor_ns=20, series=[])
        facts.update(point=len(self.result["jobs"]), swept=swept, working_set_bytes=size)
        facts.update({"warnings": [], "runtime_ns": len(spread) * 10**9, **more})
        job[way].update(total_ios=ops * len(spread), io_bytes=ops * bs * len(spread))
        for key in ("clat_ns", "lat_ns"):
            job[way][key].update(N=sum(tail.values()), min=min(tail), max=max(tail))
            job[way][key]["mean"] = sum(ns * n for ns, n in tail.items()) / sum(tail.values())
        self.result["jobs"].append(job)
        return job

    def chase(self, latency, **more):
        for size in SIZES:
            self.add("chase", 64, size, ["size"], tail={latency(size): 10**6}, **more)
        return self

    def writes(self, rate, rw="randwrite", blocks=BLOCKS, threads=THREADS, **more):
        for bs in blocks:
            for n in threads:
                self.add(rw, bs, GIB, ["bs", "numjobs"], rate=rate(bs, n), threads=n, **more)
        return self

    def says(self, topic):
        Path("r.json").write_text(json.dumps(self.result))
        text = pmbench("report", "r.json", "--output-format=markdown").stdout.replace("\\", "")
        return "\n".join(line for line in text.splitlines() if line.startswith(f"- {topic}"))


@pytest.fixture
def drawn():
    return Drawn()


def optane_latency(size):
    return 22 if size <= 32 * KIB else 25 if size <= MIB else 45 if size <= 32 * MIB else 325


def optane_writes(bs, threads):
    return min(threads * 8e6 * bs, 11e9 * min(1, bs / 256))


def test_knees_are_set_beside_the_caches(drawn):
    text = drawn.chase(optane_latency).says("Working set")
    assert text.count("There is a knee") == 2
    assert "between 1 MiB and 2 MiB, from 25 ns to 45 ns, at the size of L2 (1 MiB)" in text
    assert "between 32 MiB and 64 MiB, from 45 ns to 325 ns, at the size of L3 (32 MiB)" in text
    (figure,) = page(drawn.result).figures("p50 latency")
    assert [mark.text for mark in figure.find("mark")] == ["L1", "L2", "L3"]
    assert len(figure.find("point")) == len(SIZES)


@pytest.mark.parametrize(
    "latency, more, claim",
    [
        (lambda size: 100, {}, "No knee shows"),
        (lambda size: 20 if size < MIB else 29, {}, "No knee shows"),
        (lambda size: 100 if size < GIB else 200, {}, "TLB misses can be the cause"),
        (lambda size: 200 if size == MIB else 100, {}, "Noise leaves open"),
        (lambda size: 100 if size < MIB else 160, dict(spread=WILD), "Noise leaves open"),
        (
            lambda size: 20 if size <= 4 * MIB else 100 if size <= 8 * MIB else 120,
            {},
            "steepest between 4 MiB and 8 MiB, which is not the size of any CPU cache",
        ),
        (optane_latency, dict(spread=[1]), "the noise is unknown"),
    ],
)
def test_other_latency_curves(drawn, latency, more, claim):
    assert claim in drawn.chase(latency, **more).says("Working set")


@pytest.mark.parametrize(
    "rate, more, claim",
    [
        (optane_writes, {}, ": 256 B. Random-write bandwidth falls in proportion"),
        (lambda bs, n: 20e9, {}, ": none shows"),
        (lambda bs, n: n * bs / (100e-9 + bs / 10e9), {}, ": none shows"),
        (lambda bs, n: n * 8e6 * min(bs, 256), {}, "the threads' own cost"),
        (optane_writes, dict(threads=[24]), "the threads' own cost"),
        (optane_writes, dict(blocks=[64, 128, 256]), "still grows in proportion"),
        (optane_writes, dict(spread=WILD), "noise at 64 B leaves it open"),
        (
            optane_writes,
            dict(warnings=[dict(id="cache-resident", message="m", remedy="r")]),
            "too few block sizes remain",
        ),
    ],
)
def test_the_granule(drawn, rate, more, claim):
    assert claim in drawn.writes(rate, **more).says("Write granule")


@pytest.mark.parametrize(
    "rates, spread, claims",
    [
        ((2.0, 2.2, 2.1, 1.5, 1, 0.8), STEADY, [": writes collapse", "with 2 threads", "36%"]),
        ((10, 20, 40, 60, 61, 60), STEADY, [": no collapse shows"]),
        ((10, 20, 30, 40, 50, 60), STEADY, [": no collapse shows"]),
        ((2.0, 2.2, 2.1, 1.5, 1, 0.8), WILD, ["noise leaves open"]),
        ((2, 2, 2, 2, 2, 2), WILD, ["noise leaves open"]),
    ],
)
def test_the_collapse(drawn, rates, spread, claims):
    drawn.writes(lambda bs, n: 1e9 * rates[THREADS.index(n)], "write", [4096], spread=spread)
    text = drawn.says("Writers")
    assert all(claim in text for claim in claims), text


@pytest.mark.parametrize("more", [dict(options=dict(rate="1g"), paced=True), dict(partial=True)])
def test_writes_that_were_held_back_have_no_shape(drawn, more):
    assert not drawn.writes(optane_writes, **more).says("Write")


WORN, EVEN = {200: 10**7, 400: 10**5, 50000: 500}, {200: 10**7, 400: 10**5}


@pytest.mark.parametrize(
    "hot, wide, claims",
    [
        (WORN, EVEN, ["at p99.99 to 49.9 us at p99.999", "they come with the hot spot"]),
        (WORN, WORN, ["the tail jumps", "cannot be put down to the hot spot"]),
        ({400: 10**7, 50000: 150}, {200: 2 * 10**7, 50000: 150}, ["cannot be put down"]),
        (WORN, None, ["the tail jumps", "Interrupts can do that too"]),
        ({200: 10**7, 50000: 5000}, None, ["at p99.99. ", "It reaches 49.9 us at p99.999."]),
        (EVEN, EVEN, ["no jump shows", "at p99.999."]),
        ({200: 10**5, 50000: 5}, EVEN, ["no jump shows", "Too few samples leave p99.999 open"]),
        ({200: 50}, EVEN, ["too few samples to tell"]),
    ],
)
def test_the_tail_of_a_hot_spot(drawn, hot, wide, claims):
    drawn.add("write", 256, 256, [], tail=hot)
    if wide:
        drawn.add("write", 256, GIB, [], tail=wide)
    text = drawn.says("Hot spot")
    assert all(claim in text for claim in claims), text


def test_the_config_has_every_finding_and_the_whole_tail():
    config = (ROOT / "configs/shape.ini").read_text()
    small = re.sub("(?m)^size=\\$.*", "size=96m", re.sub(",128m,.*", "", config))
    assert not re.search(r"(?m)^[^#;].*past_caches", small)
    small = re.sub("(?m)^runtime=.*", "runtime=10ms", small)
    # A hot spot needs 100 passes, which a busy machine may not make in so short a time.
    Path("shape.ini").write_text(small.replace("[hot-spot]", "[hot-spot]\nruntime=500ms"))
    result = run("shape.ini", ramp_time=0, repeat=1).json
    document = page(result)
    for topic in ("Working set (", "Write granule (", "Hot spot of 256 B ("):
        assert topic in document.find("findings")[0].text
    assert "p99.999:" in document.figures("Latency by percentile")[-1].text
