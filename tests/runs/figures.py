"""Holds the figures of a result to each other."""

import math

from runs.witness import require


def busy_ns(part, direction):
    return part["runtime_ns"] - (part.get(f"{direction}_idle_ns") or 0)


def check_direction(entry, direction, jobs):
    facts, figures = entry["pmbench"], entry[direction]
    ops, size = figures["total_ios"], figures["io_bytes"]
    where = f"point {facts['point']}, job {facts['job']}, clone {facts['clone']}, {direction}"

    def agree(check, a, b, slack=1.0):
        require(math.isclose(a, b, rel_tol=1e-4, abs_tol=slack), check, where, a, b)

    for key in ("threads", "repeats", "series", "ranks", "hosts"):
        sums = [sum(part[f"{direction}_{x}"] for part in facts[key]) for x in ("ios", "bytes")]
        require(sums == [ops, size], f"{key} add up to the total", where, sums, ops, size)
    require(figures["io_kbytes"] == size // 1024, "io_kbytes is io_bytes", where)
    if not ops:
        return
    require(any(getattr(job, f"{direction}s") for job in jobs), "only rw's directions run", where)
    sizes = {job["bs"].split(",")[-(direction == "write")] for job in jobs}
    if len(sizes) == 1 and not any(job.mixed_sizes or "particles" in job for job in jobs):
        require(size == ops * int(*sizes), "bytes are operations of bs", where, size, ops)

    seconds = busy_ns(facts, direction) / 1e9
    agree("runtime is the window", figures["runtime"], seconds * 1000)
    agree("iops is operations over time", figures["iops"], ops / seconds, 0.01)
    agree("bw_bytes is bytes over time", figures["bw_bytes"], size / seconds)
    agree("bw is bw_bytes", figures["bw"], figures["bw_bytes"] / 1024)
    for rate in ("iops", "bw"):
        least, mean, most = (figures[f"{rate}_{x}"] for x in ("min", "mean", "max"))
        require(least - 1 <= mean <= most + 1, "the mean rate is among the slices'", where, rate)
        # The whole's rate is the slices' mean, weighted by time, so it lies among them too.
        near = 0.99 * least - 1 <= figures[rate] <= 1.01 * most + 1
        # A slice in which the direction hardly ran is left out.
        near |= figures[f"{rate}_samples"] < sum(busy_ns(s, direction) > 0 for s in facts["series"])
        require(near, "the rate is among the slices'", where, rate, figures[rate], least, most)
    if len(facts["repeats"]) > 1:
        rates = [
            r[f"{direction}_ios"] * 1e9 / max(busy_ns(r, direction), 1) for r in facts["repeats"]
        ]
        mean = facts["intervals"][direction]["iops"]["mean"]
        agree("the interval is of the repeats", mean, sum(rates) / len(rates), 0.01)

    latency, bins = figures["lat_ns"], facts["histogram"].get(direction, {})
    count = latency["N"]
    least, most = {"each": (ops, ops), "sampled": (0, ops), "off": (0, 0)}[facts["timing"]]
    require(least <= count <= most, "timing says how many are timed", where, count, ops)
    require(sum(bins.values()) == count, "the histogram has every sample", where)
    if count:
        ladder = [latency["min"], *latency["percentile"].values(), latency["max"]]
        require(ladder == sorted(ladder), "percentiles rise from min to max", where, ladder)
        mean = sum(int(ns) * n for ns, n in bins.items()) / count
        agree("the mean is the histogram's", latency["mean"], mean, 1 + mean / 100)
        depth = max(int(job.get("iodepth", 1)) for job in jobs)
        room = sum(thread["runtime_ns"] for thread in facts["threads"]) * depth
        total = latency["mean"] * count
        require(total <= 1.02 * room + 1000, "latencies fit in the window", where, total, room)


def check_figures(result, points):
    require(result["pmbench"]["complete"], "a run that exits 0 is complete")
    for entry in result["jobs"]:
        facts = entry["pmbench"]
        where = f"point {facts['point']}, job {facts['job']}"
        jobs = [points[facts["point"]][thread["job"]] for thread in facts["threads"]]
        clean = not (entry["error"] or facts["partial"] or facts["bad_sectors"])
        require(clean, "a run that exits 0 is clean", where)
        total = sum(repeat["runtime_ns"] for repeat in facts["repeats"])
        require(total == facts["runtime_ns"], "the repeats' times add up", where)
        sizes = [repeat["read_bytes"] + repeat["write_bytes"] for repeat in facts["repeats"]]
        if all(job.exact for job in jobs):
            require(len(set(sizes)) == 1, "repeats are of equal size", where, sizes)
        for direction in ("read", "write"):
            check_direction(entry, direction, jobs)
