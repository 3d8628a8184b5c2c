"""Holds the dry run to the job file and to the result."""

import itertools

from runs.model import canonical
from runs.witness import require


def read_plan(plan, points):
    """Gives each planned job its model and one name for each file, and returns the steps."""
    steps = plan["steps"]
    for step in steps:
        require(step["point"] < len(points), "the plan has the job file's points", step)
        jobs = points[step["point"]]
        named = [each["name"][0] for each in step["jobs"] + step["skipped"]]
        require(sorted(named) == [job.section for job in jobs], "each job runs or is skipped", step)
        for each in step["jobs"]:
            job = each["model"] = jobs[each["job"]]
            each["files"] = [] if job.engine == "null" else each["files"]
            for file in each["files"]:
                file.update(path=canonical(file["path"]), end=file["offset"] + file["length"])
            said = [each[key] for key in ("engine", "threads", "reads", "writes")]
            said += [each["name"][0], {file["path"] for file in each["files"]}]
            meant = [job.engine, job.threads, job.reads, job.writes, job.section, job.files()]
            require(said == meant, "a planned job is the job file's", said, meant)
            require(each["bytes"] is not None or not job.exact, "known bytes are given", each)
        for target in step["targets"]:
            target["path"] = canonical(target["path"])
        used = {file["path"] for each in step["jobs"] for file in each["files"]}
        paths = sorted(target["path"] for target in step["targets"])
        require(paths == sorted(used), "each file is a target once", paths, used)
    return steps


def spans(steps, wanted=lambda job: True):
    """Yields the model and the planned range of each file of the wanted jobs."""
    for each in (each for step in steps for each in step["jobs"] if wanted(each["model"])):
        yield from ((each["model"], file) for file in each["files"])


def cut_short(steps):
    """The files whose planned sizes and offsets are only upper bounds."""
    return {file["path"] for _, file in spans(steps, lambda job: job.open_append)}


def check_plan(plan, points, result):
    steps = plan["steps"]
    for point in range(len(points)):
        own = [step for step in steps if step["point"] == point]
        jobs = [each["model"] for step in own for each in step["jobs"]]
        # Whether a skipped job's repeat counts is not documented, so either will do.
        counts = [[int(job.get("repeat", 1)) for job in some] for some in (jobs, points[point])]
        order = [step["repeat"] for step in own]
        allowed = [list(range(max(each, default=1))) for each in counts]
        require(order in allowed, "each repeat is one step, in order", point, order)
        shapes = [
            [(f["path"], job.appends or f["offset"], f["length"]) for job, f in spans([step])]
            for step in own
        ]
        require(shapes[1:] == shapes[:-1], "every repeat has the same geometry", *shapes)
    planned = {each["name"][0] for step in steps for each in step["skipped"]}
    skipped = {each["name"][0] for each in result["pmbench"]["skipped"]}
    exitall = {job.section for jobs in points if any("exitall" in j for j in jobs) for job in jobs}
    require(planned <= skipped <= planned | exitall, "what is skipped was planned to be", skipped)

    filled = sum(target["prefill_bytes"] for step in steps for target in step["targets"])
    require(plan["prefill_bytes"] == filled, "prefill_bytes is the targets' sum", filled)
    writers = [e["model"] for step in steps for e in step["jobs"] if e["writes"] and e["files"]]
    if all(job.exact and not job.reads and "ramp_time" not in job for job in writers):
        require(plan["write_bytes"] is not None, "known bytes are given", "write_bytes")
    written = sum(
        thread["write_bytes"]
        for facts in (entry["pmbench"] for entry in result["jobs"])
        for thread in facts["threads"]
        if points[facts["point"]][thread["job"]].engine != "null"
    )
    said = plan["write_bytes"]
    require(said in (None, written), "write_bytes is what the jobs write", said, written)


def members(step, entry):
    """The planned jobs whose threads an entry of the result reports."""
    places = {thread["job"] for thread in entry["pmbench"]["threads"]}
    return [each for each in step["jobs"] if each["job"] in places]


def check_bytes(step):
    """The result has to report each planned job, thread and byte, unless exitall cuts in."""
    teams = {}
    for entry in step["entries"]:
        teams.setdefault(tuple(each["job"] for each in members(step, entry)), []).append(entry)
    if any("exitall" in each["model"] for each in step["jobs"]):
        return
    places = sorted(itertools.chain(*teams))
    require(places == [each["job"] for each in step["jobs"]], "each job is reported once", places)
    for entries in teams.values():
        jobs, facts = members(step, entries[0]), [entry["pmbench"] for entry in entries]
        threads = sum(len(each["threads"]) for each in facts)
        require(threads == sum(each["threads"] for each in jobs), "each thread is reported", jobs)
        require(all(step["repeat"] < len(f["repeats"]) for f in facts), "each repeat is reported")
        repeats = [each["repeats"][step["repeat"]] for each in facts]
        moved = sum(each["read_bytes"] + each["write_bytes"] for each in repeats)
        planned = [each["bytes"] for each in jobs]
        same = None in planned or sum(planned) == moved
        require(same, "planned bytes are moved", step["point"], planned, moved)
