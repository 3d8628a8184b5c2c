"""The HTML page, as a parser and a real browser see it."""

import copy
import json
import os
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from support import need, pmbench, run, tool

NULL = dict(ioengine="null", size="1m")
HOSTILE = "</title></svg><script>document.body.remove()</script><img src=x>\"'&amp;"
VOID = {"meta", "img", "link", "br"}
TAGS = set(
    "html head meta title style body h1 h2 h3 p b ul ol li div figure figcaption small "
    "svg g path rect text table thead tbody tr th td span sup dl dt dd pre".split()
)


class Node:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def walk(self):
        for child in self.children:
            if isinstance(child, Node):
                yield child
                yield from child.walk()

    def find(self, name):
        """The descendants with this tag, class or id."""
        return [
            node
            for node in self.walk()
            if name in (node.tag, node.attributes.get("id"))
            or name in node.attributes.get("class", "").split()
        ]

    @property
    def text(self):
        return "".join(c.text if isinstance(c, Node) else c for c in self.children)

    def figures(self, caption):
        return [f for f in self.find("figure") if f.children[0].text.startswith(caption)]

    def rows(self):
        return [row for body in self.find("tbody") for row in body.find("tr")]


class Parser(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.stack = [Node("document", [])]
        self.feed(text)
        assert len(self.stack) == 1, "an element is not closed"

    def handle_starttag(self, tag, attrs):
        node = Node(tag, attrs)
        self.stack[-1].children.append(node)
        if tag not in VOID:
            self.stack.append(node)

    def handle_endtag(self, tag):
        assert self.stack.pop().tag == tag

    def handle_data(self, data):
        self.stack[-1].children.append(data)


def parse(text):
    document = Parser(text).stack[0]
    for node in document.walk():
        assert node.tag in TAGS
        assert not any(re.search(r"^on|href|src", name) for name in node.attributes)
        for name in ("d", "x", "y", "width", "viewbox"):
            assert not re.search("nan|inf", node.attributes.get(name, ""))
    assert not re.search(r"url\(|@import", document.find("style")[0].text)
    return document


def page(*results):
    names = [f"{index}.json" for index in range(len(results))]
    for name, result in zip(names, results):
        Path(name).write_text(json.dumps(result))
    pmbench("report", *names, "--output=page.html")
    return parse(Path("page.html").read_text())


def in_browser(path):
    need("chromium")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --user-data-dir=profile --dump-dom"
    ).split()
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    return parse(tool("chromium", *flags, Path(path).resolve().as_uri()))


def set_rates(job, rates):
    for repeat, rate in zip(job["pmbench"]["repeats"], rates):
        repeat.update(runtime_ns=10**9, read_ios=rate, read_bytes=4096 * rate)


def test_a_browser_shows_hostile_names_as_text():
    result = run("--sweep.bs=4k,8k", memory_node="local", ioengine="fsdax", size="4m").json
    for job in result["jobs"]:
        job["jobname"] = job["pmbench"]["method"] = HOSTILE
    page(result)
    document = in_browser("page.html")
    assert [row.find("td")[0].text for row in document.rows()] == [HOSTILE] * 2
    (figure,) = document.figures("IOPS")
    assert figure.find("key")[0].text == HOSTILE
    assert figure.find("title")[0].text.startswith(f"{HOSTILE}, block size 4 KiB: ")
    assert "DRAM stands in" in document.find("alert")[0].text
    assert document.find("shared")[0].text.count("emulated: DRAM") == 1
    assert not any(row.find("alarm") for row in document.rows())
    assert "What the row names mean" in [heading.text for heading in document.find("h2")]
    assert os.uname().release in document.find("machine")[0].text


def test_points_and_intervals_sit_where_the_axis_says():
    result = run("--sweep.numjobs=1,2", repeat=3, group_reporting=1, **NULL).json
    set_rates(result["jobs"][0], [190, 200, 210])
    set_rates(result["jobs"][1], [700, 700, 700])
    (figure,) = page(result).figures("IOPS")
    first, second = figure.find("point")
    # Student's t for two degrees of freedom is 4.303, and 4.303 * 10 / sqrt(3) is 24.8.
    assert first.text.endswith("threads 1: 200 ± 24.8")
    assert second.text.endswith("threads 2: 700")
    ticks = {int(tick.text): float(tick.attributes["y"]) for tick in figure.find("y")}
    pixels = (ticks[0] - ticks[200]) / 200

    def numbers(point, name):
        return [float(n) for n in re.findall(r"[\d.]+", point.find(name)[0].attributes["d"])]

    assert numbers(first, "marker")[1] == pytest.approx(ticks[200], abs=5)
    assert numbers(first, "marker")[1] - numbers(second, "marker")[1] == pytest.approx(
        500 * pixels, abs=1
    )
    whisker = numbers(first, "interval")
    assert whisker[4] - whisker[1] == pytest.approx(2 * 24.8 * pixels, abs=0.3)


def test_one_point_gets_bars_and_percentiles():
    document = page(run(**NULL).json)
    assert len(document.figures("IOPS")[0].find("rect")) == 1
    assert "p99.99" in document.figures("Latency by percentile")[0].find("point")[-1].text
    assert document.figures("User and system")[0].find("key")[0].text == "usersystem"
    assert not document.find("emulated") and not document.find("alarm")


def test_what_was_not_timed_is_not_plotted():
    document = page(run("--sweep.bs=4k,8k", timing="off", **NULL).json)
    assert document.figures("Bandwidth")
    assert not document.figures("p99") and not document.figures("Latency")


def test_a_stall_shows_over_time():
    result = run(**NULL).json
    own = result["jobs"][0]["pmbench"]
    own["series"] = [
        {**own["series"][0], "runtime_ns": 10**9, "read_bytes": size} for size in (1024, 0, 2048)
    ]
    (figure,) = page(result).figures("Throughput over time")
    shown = [point.text.split("time ")[-1] for point in figure.find("point")]
    assert shown == ["1 s: 1 KiB/s", "2 s: 0 B/s", "3 s: 2 KiB/s"]


def test_many_lines_become_small_multiples():
    sweeps = "bs=1k,2k,4k,8k", "numjobs=1,2,3", "timing=each,sampled,off"
    document = page(run(*(f"--sweep.{sweep}" for sweep in sweeps), **NULL).json)
    assert [title.text for title in document.find("h3")] == [f"numjobs={n}" for n in (1, 2, 3)]
    for figure in document.figures("IOPS"):
        assert (len(figure.find("line")), len(figure.find("point"))) == (3, 12)
    assert len(document.rows()) == 36


def test_overlaid_files_get_a_line_each():
    result = run("--sweep.bs=4k,8k", name="j", **NULL).json
    (figure,) = page(result, result).figures("IOPS")
    assert [item.text for item in figure.find("li")] == ["0.json: j", "1.json: j"]


def variant(model, number, rate, swept, **facts):
    """A job of two repeats as point `number`, with `rate` reads of 4 KiB in a second."""
    job = copy.deepcopy(model)
    del job["pmbench"]["work"]  # so that it follows from the options
    job["job options"].update(swept)
    job["pmbench"].update(point=number, swept=list(swept), **facts)
    set_rates(job, [rate, rate])
    return job


def test_loaded_latency_is_plotted_against_the_whole_points_bandwidth():
    result = run(name="j", repeat=2, **NULL).json
    (model,) = result["jobs"]
    chase = dict(chase=True, workload="64 B dependent read")
    result["jobs"] = [variant(model, 0, 256, {}, **chase)]
    assert not page(result).find("loaded")
    for number, mib in ((1, 7), (2, 3)):
        result["jobs"].append(variant(model, number, 256, {}, **chase))
        result["jobs"].append(variant(model, number, 256 * mib, dict(rate=f"{mib}m"), job=1))
    document = page(result, result)
    for metric in ("p50", "p99"):
        (figure,) = document.figures(f"Loaded latency, {metric}")
        assert [point.text.rsplit(": ", 1)[0] for point in figure.find("point")] == [
            f"{file}.json: j, rate={mib}m, total bandwidth {mib + 1} MiB/s"
            for file in (0, 1)
            for mib in (3, 7)
        ]


def test_the_rates_of_a_real_load_form_one_line():
    Path("j.ini").write_text(
        "[global]\nioengine=fsdax\nmemory_node=local\nsize=1m\ntime_based\nruntime=0.05\n"
        "[latency]\nrw=chase\n[load]\nnew_group\nrw=read\nsweep.rate=10m,100m,0\n"
    )
    (figure,) = page(run("j.ini").json).figures("Loaded latency, p99")
    assert (len(figure.find("line")), len(figure.find("point"))) == (1, 3)


@pytest.mark.parametrize("key", ["memory_node", "filename", "directory"])
def test_a_heat_map_holds_the_best_of_each_pair(key):
    result = run(repeat=2, **NULL).json
    (model,) = result["jobs"]
    targets = ["0", "1", HOSTILE]
    best = {("0", "0"): 9, ("0", "1"): 4, ("0", HOSTILE): 2, ("1", "0"): 5, ("1", "1"): 8}
    result["jobs"] = jobs = []
    for (node, target), mib in best.items():
        for threads, rate in (("1", 1), ("2", 256 * mib), ("4", 2)):
            swept = {"numa_cpu_nodes": node, key: target, "numjobs": threads}
            jobs.append(variant(model, len(jobs), rate, swept))
    (figure,) = page(result).figures("Best bandwidth")
    cells = dict(zip([(n, t) for n in "01" for t in targets], figure.find("point"), strict=True))
    assert cells["1", HOSTILE].find("title")[0].text == (
        f"CPU node 1, {key} {HOSTILE}: not measured"
    )
    for pair, mib in best.items():
        assert cells[pair].find("text")[0].text == f"{mib} MiB/s"

    def lightness(pair):
        return int(re.findall(r"\d+", cells[pair].find("rect")[0].attributes["fill"])[-1])

    assert sorted(best, key=lightness) == sorted(best, key=best.get, reverse=True)


def test_one_node_gets_a_map_of_one_cell():
    sweeps = "--sweep.numa_cpu_nodes=0", "--sweep.memory_node=0"
    document = page(run(*sweeps, ioengine="fsdax", rw="chase", size="1m").json)
    (cell,) = document.figures("p50 latency by memory_node")[0].find("point")
    titles = [title.text for title in document.find("th")]
    assert cell.find("text")[0].text == document.rows()[0].find("td")[titles.index("p50")].text


def test_an_engine_without_a_queue_is_the_reference_across_depths():
    result = run(repeat=2, **NULL).json
    (model,) = result["jobs"]
    result["jobs"] = [variant(model, n, 100 * n, dict(iodepth=str(n))) for n in (1, 4, 16)]
    result["jobs"].append({**variant(model, 17, 400, {}), "jobname": "psync"})
    (figure,) = page(result).figures("IOPS")
    assert figure.find("point")[2].text.endswith("iodepth 16: 1.60 k")
    (reference,) = figure.find("reference")
    at_depth_four = re.findall(r"[\d.]+", figure.find("line")[0].attributes["d"])[3]
    assert re.findall(r"[\d.]+", reference.attributes["d"])[1] == at_depth_four


def test_plots_are_capped_and_the_table_is_whole():
    result = run(**NULL).json
    (job,) = result["jobs"]
    result["jobs"] = [
        {**job, "jobname": f"j{i}", "pmbench": {**job["pmbench"], "point": i}} for i in range(200)
    ]
    document = page(result)
    bars = sum(len(figure.find("rect")) for figure in document.figures("IOPS"))
    assert f"{bars} of these 200 rows" in document.find("capped")[0].text
    assert len(document.rows()) == 200


@pytest.mark.parametrize("number", [0, 1, 2**63 - 1])
@pytest.mark.parametrize("field", ["runtime_ns", "read_ios", "read_bytes", "read_p99_ns"])
def test_extreme_numbers_stay_on_the_page(field, number):
    result = run("--sweep.bs=4k,8k", repeat=2, **NULL).json
    own = result["jobs"][0]["pmbench"]
    for figures in own["repeats"] + own["series"]:
        figures[field] = number
    document = page(result)
    assert len(document.rows()) == 2
    for marker in document.find("marker"):
        x, y = re.match(r"M([\d.]+) ([\d.]+)", marker.attributes["d"]).groups()
        assert float(x) <= 400 and float(y) <= 250


def test_a_run_that_measured_nothing_says_so():
    result = run(**NULL).json
    result["jobs"] = []
    result["pmbench"]["complete"] = False
    document = page(result)
    assert document.find("incomplete") and not document.find("figure")
    assert "Nothing was measured" in document.text


def test_plain_fio_json_is_plotted_from_its_percentiles():
    tool("fio", "--name=j", "--ioengine=null", "--size=4m", "--output-format=json", "--output=f")
    result = json.loads(Path("f").read_text())
    marks = [float(mark) for mark in result["jobs"][0]["read"]["clat_ns"]["percentile"]]
    (figure,) = page(result).figures("Latency by percentile")
    shown = [re.search(r"percentile p([\d.]+):", point.text)[1] for point in figure.find("point")]
    assert shown == [f"{mark:g}" for mark in marks if mark >= 50]


@pytest.mark.parametrize("text, depth", [("1k", "1024"), ("0x200", "512"), ("0.5K", "512")])
def test_a_depth_is_plotted_at_its_value(text, depth):
    (figure,) = page(run(f"--sweep.iodepth=256,{text}", **NULL).json).figures("IOPS")
    depths = [re.search("iodepth (.*):", point.text)[1] for point in figure.find("point")]
    assert depths == ["256", depth]
