"""A run that is killed at any call, and then resumed, has to end as one that was left alone."""

import json
import os
from pathlib import Path

from runs.order import kinds
from runs.witness import Site, require, snapshot
from support import DESTROY, DONE

CALLS = ["pwrite64", "pread64", "pwritev", "unlink", "fallocate", "fdatasync", "fdatasync"]


def finds_holes(entry):
    """A job that is ended by time may or may not have filled a file that began without data."""
    options = entry["job options"]
    if "runtime" in options and options.keys() & {"fallocate", "overwrite", "file_append"}:
        return None
    # A resumed run allocates a scratch file anew, where the whole run met another mode's holes.
    if "mode" in options and options.keys() & {"fallocate", "overwrite"}:
        return None
    return "unwritten" in [warning["id"] for warning in entry["pmbench"]["warnings"]]


def outline(result, exact):
    """What was measured, and how often. The bytes count only where chance has no part in them."""
    return [
        (
            entry["jobname"],
            entry["job options"],
            [entry["pmbench"][key] for key in ("point", "clone", "partial")],
            len(entry["pmbench"]["repeats"]),
            exact and (entry["read"]["io_bytes"], entry["write"]["io_bytes"]),
            finds_holes(entry),
        )
        for entry in result["jobs"]
    ], sorted(each["name"] for each in result["pmbench"]["skipped"])


def check_resume(case, root, history, dice, result, before, after):
    """Returns whether a run was killed."""
    jobs = sum(case.points(), [])
    # Nothing takes back what the interrupted step did to the size of a file of the user's.
    resized = {path for path in before if len(before[path].data) != len(after.get(path, [b""])[0])}
    if case.ranks > 1 or resized or any("exitall" in job for job in jobs):
        return False
    history.append("# In a fresh copy:")
    site, output = Site(root / "resumed", case, history), "--output=../r.json"
    call = dice.choice(CALLS)
    killer = [f"-etrace={call}", f"-einject={call}:signal=KILL:when={dice.randint(1, 6)}"]
    if site.pmbench("run", output, strace=killer).status == DONE or os.path.exists("../r.json"):
        return False
    outcome = site.pmbench("run", output, "--resume", DESTROY)
    require(outcome.status == DONE, "a killed run can be resumed", outcome)
    exact = all(job.exact and not job.has("randrepeat") for job in jobs)
    ours, theirs = (outline(x, exact) for x in (json.loads(Path("../r.json").read_text()), result))
    require(ours == theirs, "a resumed run measures the same", ours, theirs)
    files = snapshot()
    require(
        set(files) == set(after), "a resumed run leaves the same files", set(files) ^ set(after)
    )
    if not exact or any(job.has("ramp_time") or job.engine == "pmemblk" for job in jobs):
        return True
    for path, file in files.items():
        old = before[path].data if path in before else b""
        same = len(file.data) == len(after[path].data)
        if all(len(point) == 1 for point in case.points()):
            same &= kinds(file.data, old) == kinds(after[path].data, old)
        require(same, "a resumed run leaves the same data", path)
    return True
