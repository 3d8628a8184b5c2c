"""`pmbench verify` has to pass what a run left, and to catch what is then damaged."""

import contextlib
import math
import os
import re
from collections import Counter, namedtuple
from pathlib import Path

from runs.plan import spans
from runs.witness import require, sectors, snapshot
from support import CHECK_FAILED, DONE, FAILED, REFUSED

Sector = namedtuple("Sector", "path offset size places writers")


def may_read_unstamped(steps):
    """Whether a verified read may rightly fail: no job has just stamped the same blocks."""

    def shape(job, file):
        keys = ("range", "layout", "segments", "size", "offset_increment")
        blocks = job["bs"].split(",")[-job.writes], job.threads, job.engine == "pmemblk"
        return file["offset"], file["end"], *blocks, *map(job.get, keys)

    stamps = {}
    # The job file's order counts here, since the plan's is among the things under test.
    for step in sorted(steps, key=lambda step: step["point"]):
        writers = list(spans([step], lambda job: job.writes))
        stamps.update({file["path"]: None for _, file in writers})
        for job, file in spans([step], lambda job: job.verifies and not job.writes):
            if stamps.get(file["path"]) != shape(job, file):
                return True
        for job, file in writers:
            if job.verifies and (job.covers or job.exact and "layout" in job):
                stamps[file["path"]] = shape(job, file)
        stamps.update({each["path"]: None for each in step["targets"] if each["delete_after"]})
    return False


def stopped_at_unstamped(outcome, steps, points):
    """Whether the run failed only because a verified read met sectors that no job had stamped."""
    if outcome.status not in (FAILED, CHECK_FAILED) or not may_read_unstamped(steps):
        return False
    if outcome.status == CHECK_FAILED:
        return "hold no stamp" in outcome.stderr
    last = re.findall(r"^pmbench: (?!note: ).*", outcome.stderr, re.M)[-1]
    named = re.search(r"job '(.)", last)
    readers = {job.section for job in sum(points, []) if job.verifies and not job.writes}
    if "was written with another sector size" in last:
        return bool(named) and named[1] in readers
    failed = {
        points[entry["pmbench"]["point"]][thread["job"]].section
        for entry in outcome.json["jobs"]
        for thread in entry["pmbench"]["threads"]
        if entry["pmbench"]["bad_sectors"]
    }
    return "verify found bad sectors" in last and bool(failed & readers)


@contextlib.contextmanager
def damaged(site, path, data, patches):
    def write(patches):
        with open(path, "r+b") as stream:
            for at, patch in patches.items():
                stream.seek(at)
                stream.write(patch)

    write(patches)
    for at, patch in patches.items():
        site.history.append(f"# {len(patch)} byte(s) at {at} of {path} become {patch[0]:#04x}.")
    try:
        yield
    finally:
        write({at: data[at : at + len(patch)] for at, patch in patches.items()})
        site.history.append("# That is undone.")


def stamped(steps, files, chosen):
    """Yields the whole sectors that only a chosen job can have stamped, each with its copies."""
    for path, file in files.items():
        writers = [(job, f) for job, f in spans(steps, lambda job: job.writes) if f["path"] == path]
        others = [f for job, f in writers if job.verifies and job.section not in chosen]
        # A pool keeps old copies of a block, and only the library knows which one is live.
        is_pool = file.data.startswith(b"PMEMBLK")
        if is_pool and not all(job.verifies for job, _ in writers):
            continue
        # An append that may be cut short moves the ranges after it.
        if others and any(job.open_append for job, _ in writers):
            continue
        copies = {}
        for at, offset, size in sectors(file.data, is_pool):
            if not any(f["offset"] <= offset < f["end"] for f in others):
                copies.setdefault((offset, size), []).append(at)
        for (offset, size), places in copies.items():
            yield Sector(path, offset, size, places, writers)


def is_sure(site, path, writers):
    """Whether the files and the job file alone show which sectors of a file hold a stamp."""
    jobs = sum(site.case.points(), [])
    writers = [job for job, _ in writers]
    if any(job.timed or job.sized_by_file or job.has("ramp_time", "randrepeat") for job in writers):
        return False
    # One job's files and repeats may be another's, if that was skipped.
    if any("optional" in job for job in jobs) and len(jobs) > 1:
        return False
    # Whether these removed the file depends on whether it was there before the run.
    users = [job for job in jobs if path in job.files()]
    earlier = users if any("repeat" in job for job in jobs) else users[:-1]
    if any(job.get("unlink", "0") != "0" for job in earlier) or any(
        job.has("layout") or job.engine == "pmemblk" for job in writers[1:]
    ):
        return False
    # Only an append that comes last, and alone, is sure to be at the end of its file.
    alone = len(jobs) == 1 and jobs[0].threads == 1 and not jobs[0].open_append
    return (
        not any(job.appends for job in writers) or alone and not jobs[0].has("optional", "unlink")
    )


def harms(dice, whole):
    """Ways to damage a sector, each as a place within it and the bytes to put there."""
    size, within = len(whole), dice.randrange(dice.choice([32, len(whole), len(whole)]))
    return {
        "a flipped bit": (within, bytes([whole[within] ^ 1 << dice.randrange(8)])),
        "zeros": (0, bytes(size)),
        "other data": (0, dice.randbytes(size)),
        "half of zeros": (dice.choice([0, size // 2]), bytes(size // 2)),
        "a lost header": (0, dice.randbytes(32)),
        "shifted bytes": (0, whole[8:] + whole[:8]),
    }


def check_damage(site, dice, words, data, sector, replayable):
    """Damages a sector in two ways. Neither may pass, and what is sure to be damage has to fail."""
    path, offset, size, places, writers = sector
    ways = harms(dice, data[places[0] : places[0] + size])
    sure = replayable and is_sure(site, path, writers)
    # Writes at a finer grain can leave a sector that looks like this one with a flipped bit.
    grain = math.gcd(*(x for job, f in writers for x in (job.alignment(), f["offset"])))
    # Nor can verify know that an optional job was skipped.
    optional = (job for job in sum(site.case.points(), []) if "optional" in job and job.writes)
    grain = math.gcd(grain, *(job.alignment() for job in optional if path in job.files()))
    for name in ("a flipped bit", dice.choice(list(ways)[1:])):
        within, patch = ways[name]
        patches = {at + within: patch for at in places}
        if name == "a flipped bit":
            # A pool's copies differ, and the live one may hold the first one's new byte already.
            bit = patch[0] ^ data[places[0] + within]
            patches = {at: bytes([data[at] ^ bit]) for at in patches}
        with damaged(site, path, data, patches):
            outcome = site.pmbench("verify", *words)
        require(outcome.status in (FAILED, CHECK_FAILED), "verify passes no damage", name, outcome)
        if grain % 32 == 0 and (sure or name == "a flipped bit"):
            named = [int(at) for at in re.findall(r"offset (\d+): ", outcome.stdout)]
            near = any(abs(at - offset) < 4096 for at in named)
            require(outcome.status == FAILED and near, f"verify catches {name}", outcome)


def is_plain(site, steps):
    """Whether the job file alone shows what the run left in every file that a job verifies."""
    jobs = sum(site.case.points(), [])
    verified = list(spans(steps, lambda job: job.verifies))
    if any(job.has("optional", "unlink") for job in jobs) or may_read_unstamped(steps):
        return False
    # A job that only reads stands for an earlier run, unless it follows a writer of its blocks.
    for path in {file["path"] for _, file in verified}:
        writers = [(job, f) for job, f in spans(steps, lambda job: job.writes) if f["path"] == path]
        if not is_sure(site, path, writers):
            return False
    return True


def check_missing(site, words, path):
    site.history.append(f"mv {path} ../aside")
    os.rename(path, "../aside")
    outcome = site.pmbench("verify", *words)
    site.history.append(f"mv ../aside {path}")
    os.rename("../aside", path)
    require(outcome.status == REFUSED, "verify notices a missing file", outcome)


def check_choice(site, dice, steps, files, chosen):
    """Checks the chosen sections, or all if there are none. Returns counts of what it did."""
    jobs = sum(site.case.points(), [])
    words = [f"--section={name}" for name in sorted(chosen)]
    words += [f"--numjobs={jobs[0].threads}"] * (site.case.ranks > 1)
    outcome = site.pmbench("verify", *words)
    chosen_or_all = chosen or {job.section for job in jobs}
    found = list(stamped(steps, files, chosen_or_all))
    # There is nothing to check if the run has deleted, or made anew, every file that it stamped.
    stamped_files = spans(steps, lambda job: job.verifies and job.section in chosen_or_all)
    removed = {
        t["path"] for s in steps for t in s["targets"] if t["delete_after"] or t["remove_first"]
    }
    if outcome.status == REFUSED and not found and {f["path"] for _, f in stamped_files} <= removed:
        return Counter()
    # Nothing tells how large a file was before the run removed it.
    shares = spans(steps, lambda job: "%" in f"{job.get('size')}{job.get('offset')}")
    if outcome.status == REFUSED and any(file["path"] in removed for _, file in shares):
        require("in bytes" in outcome.stderr, "verify asks for a lost size", outcome)
        return Counter()
    if not found and outcome.status == FAILED:
        require("nothing that verify wrote is there" in outcome.stderr, "verify says why", outcome)
        damage = re.search(r"offset \d+: ", outcome.stdout)
        require(not damage, "verify finds no damage in what a run left", outcome)
        return Counter()
    allowed = [DONE] if not chosen and is_plain(site, steps) else [DONE, CHECK_FAILED]
    require(outcome.status in allowed, "verify passes what the run left", outcome)
    tally = Counter(["verify passed" if outcome.status == DONE else "verify could not tell"])
    if not found:
        return tally
    # The edges of the stamps are where a check is likeliest to fall short.
    anywhere, edge = dice.choice(found), dice.choice([found[0], found[-1]])
    if not chosen and not any(job.has("unlink", "optional") for job in jobs):
        check_missing(site, words, edge.path)
    for sector in (anywhere, edge):
        check_damage(site, dice, words, files[sector.path].data, sector, not chosen)
        tally["sectors damaged"] += 1
    return tally


def check_verify(site, dice, steps, files):
    """Returns counts of what it did."""
    stampers = sorted({job.section for job, _ in spans(steps) if job.verifies and job.writes})
    if not stampers:
        return Counter()
    logs = {path: path.read_bytes() for path in Path("..").glob("log_*")}
    tally = check_choice(site, dice, steps, files, set())
    names = [name for group in site.case.groups for name in group]
    if len(names) > 1:
        chosen = {dice.choice(stampers), *dice.sample(names, dice.randrange(len(names) - 1))}
        tally += check_choice(site, dice, steps, files, chosen)
    now, then = ({path: file.data for path, file in each.items()} for each in (snapshot(), files))
    require(now == then, "verify writes nothing")
    require(all(path.read_bytes() == logs[path] for path in logs), "verify keeps the run's logs")
    return tally
