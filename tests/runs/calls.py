"""Holds the dry run and the result to the system calls that strace saw."""

import itertools
from collections import Counter

from runs.plan import cut_short, members, spans
from runs.witness import Broken, require

BY_CALLS = ("psync", "direct", "mpiio")
MOVES = ("read", "write")


def target_complaints(step, calls, loose, pools):
    """A target is removed, filled, used and deleted in that order, each only if planned."""
    for target in step["targets"]:
        path = target["path"]
        own = [call for call in calls if call.path == path]
        letters = "".join(kind[0] for kind, _ in itertools.groupby(call.kind for call in own))
        removals = sum(call.kind == "unlink" for call in own)
        if removals != target["remove_first"] + target["delete_after"]:
            yield f"{path} is removed {removals} times"
        letters = letters.removeprefix("u" * target["remove_first"])
        letters = letters.removesuffix("u" * target["delete_after"]).removeprefix("p")
        if letters.strip("rw"):
            yield f"{path} is removed or filled out of turn"
        filled = [call for call in own if call.kind == "prefill"]
        size = sum(call.size for call in filled)
        if path not in pools | loose and size != target["prefill_bytes"]:
            yield f"{path} is filled with {size} bytes"
        if path not in loose and any(call.offset < target["size_before"] for call in filled):
            yield f"{path} is filled over what it held"
    for path in {call.path for call in calls} - {target["path"] for target in step["targets"]}:
        yield f"{path} is no target"


def move_complaints(step, calls, loose, kind):
    """The reads, or the writes, stay in the planned ranges and are those that the result counts."""
    jobs = [each["model"] for each in step["jobs"]]
    own = [call for call in calls if call.kind == kind]
    doers = [job for job in jobs if getattr(job, f"{kind}s")]
    back = [job for job in jobs if kind == "read" and job.verifies and "do_verify" not in job]
    seen = [job for job in doers + back if job.engine in BY_CALLS]
    ranges = list(spans([step], lambda job, seen=seen: any(job is each for each in seen)))
    for call in own:
        if not any(
            file["path"] == call.path
            and (call.path in loose or file["offset"] <= call.offset)
            and call.offset + call.size <= file["end"]
            for _, file in ranges
        ):
            yield f"{call} is outside the plan"
            break
    for job, file in ranges:
        edges = {x for c in own if c.path == file["path"] for x in (c.offset, c.offset + c.size)}
        if job.covers and file["path"] not in loose and {file["offset"], file["end"]} - edges:
            yield f"the {kind}s do not reach both ends of {file}"
    # Ramps and reading back make calls that are not counted, and collective I/O merges calls.
    exact = not any(job.has("ramp_time", "collective") for job in seen)
    exact &= not any(job.engine in BY_CALLS for job in back)
    counted = Counter()
    for entry in step["entries"]:
        repeats = entry["pmbench"]["repeats"]
        visible = {each["engine"] in BY_CALLS for each in members(step, entry)}
        # An entry that merges several engines gives no figure for the calls alone.
        if len(visible) > 1 or any("exitall" in job for job in jobs):
            exact = False
        elif visible == {True}:
            counted.update({x: repeats[step["repeat"]][f"{kind}_{x}"] for x in ("ios", "bytes")})
    if any("collective" in job for job in seen):
        counted["ios"] = 0
    made = Counter(ios=len(own), bytes=sum(call.size for call in own))
    if counted - made or exact and made - counted:
        yield f"the result has {kind}s of {dict(counted)}, and strace {dict(made)}"


def complaints(step, calls, loose):
    """Yields each way in which these calls are not those of the step."""
    # How a pool is read and filled is up to libpmemblk.
    pools = {file["path"] for _, file in spans([step], lambda job: job.engine == "pmemblk")}
    calls = [call for call in calls if call.path not in pools or call.kind == "unlink"]
    yield from target_complaints(step, calls, loose, pools)
    for kind in MOVES:
        yield from move_complaints(step, calls, loose, kind)


def check_overlap(step, calls):
    """The warning is about ranges, so the calls tell only for a job that fills its range."""
    jobs = [each["model"] for each in step["jobs"]]
    if len(jobs) != 1 or (job := jobs[0]).engine not in BY_CALLS or not job.exact:
        return
    if (
        job.random
        or job.stride
        or job.has("layout", "verify", "io_size", "number_ios", "ramp_time")
    ):
        return
    # A thread whose range ends early, at its file's end, goes round again too.
    loops = "loops" in job or "filesize" in job and "offset_increment" in job
    # A second loop cannot be told from a second name of the same file.
    if loops and "nrfiles" in job and "$filenum" not in job.get("filename_format", "$filenum"):
        return
    moves = sorted((c for c in calls if c.kind in MOVES), key=lambda c: (c.path, c.offset))
    met = any(
        a.path == b.path and a.offset + a.size > b.offset and (a.thread != b.thread or not loops)
        for a, b in zip(moves, moves[1:])
    )
    warned = any(w["id"] == "overlap" for e in step["entries"] for w in e["pmbench"]["warnings"])
    require(warned == met, "overlap is warned of if threads meet", step["point"], met)


def check_calls(steps, calls):
    """The trace has to divide into the steps. No thread's reads and writes belong to two."""
    last = {call.thread: i for i, call in enumerate(calls) if call.kind in MOVES}
    cuts, reach = [0], 0
    for i, call in enumerate(calls):
        reach = max(reach, last[call.thread] if call.kind in MOVES else i)
        cuts += [i + 1] * (reach == i)
    loose, dead_ends = cut_short(steps), {}

    def divide(number, start):
        """Returns the calls of each step from this one on, or None if no division fits."""
        if number == len(steps):
            dead_ends[number, start] = [f"{calls[start : start + 3]} follow the last step"]
            return [] if start == len(calls) else None
        if (number, start) not in dead_ends:
            tried = []
            for end in (cut for cut in cuts if cut >= start):
                tried.append(list(complaints(steps[number], calls[start:end], loose)))
                if not tried[-1] and (rest := divide(number + 1, end)) is not None:
                    return [calls[start:end], *rest]
            dead_ends[number, start] = min(reversed(tried), key=len)
        return None

    parts = divide(0, 0)
    if parts is None:
        furthest = max(dead_ends)
        raise Broken("the calls are the plan's", f"step {furthest[0]}", *dead_ends[furthest])
    for step, part in zip(steps, parts):
        check_overlap(step, part)
