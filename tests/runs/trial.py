"""Takes one case through its dry run, its run and every check."""

import contextlib
import errno
import os
import random
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from runs import (
    calls,
    disk,
    figures,
    lost,
    modes,
    order,
    plan,
    planted,
    resume,
    stamps,
    traces,
    witness,
)
from runs.witness import Broken, Site, require, snapshot
from support import DONE, FAILED, REFUSED


def check_engine_sweep(site, planned):
    """A file that one value of a sweep made must not keep another value from running."""
    (section, options), *beside = site.case.groups[0].items()
    engines = options.get("sweep.ioengine", "").split(",")
    # These change what the next value finds, and may rightly stop it.
    if beside or len(engines) < 2 or options.keys() & {"unlink", "file_append"}:
        return

    def runs(*words):
        outcome = site.pmbench("run", f"--section={section}", "--dry-run=json", *words)
        return outcome.status == DONE and not any(s["skipped"] for s in outcome.json["steps"])

    if not planned or any(step["skipped"] for step in planned["steps"]):
        alone = all(runs(f"--ioengine={engine}") for engine in engines)
        require(not alone or runs(), "engines that run alone run in a sweep", engines)


def attempt(case, seed, root, history, tally):
    """Yields the checks that nothing later depends on, so that a broken one hides no other."""
    site = Site(root / "run", case, history)
    points, before = case.points(), snapshot()
    dry = site.pmbench("run", "--dry-run=json")
    require(dry.status in (DONE, REFUSED), "a dry run passes or refuses", dry)
    require(snapshot() == before, "a dry run changes nothing")
    planned = dry.json if dry.status == DONE else None
    yield lambda: check_engine_sweep(site, planned)

    outcome = site.pmbench("run", "--output-format=json", traced=bool(planned))
    after = snapshot()
    if not planned:
        require(outcome.status == REFUSED, "what the dry run refuses is refused", dry, outcome)
        require(after == before, "a refusal changes nothing", outcome)
        tally["refused"] += 1
        return
    traced = witness.calls()
    yield lambda: disk.check_user_data(points, before, after, traced)
    steps = plan.read_plan(planned, points)
    if stamps.stopped_at_unstamped(outcome, steps, points):
        tally["stopped at unstamped data"] += 1
        return
    racy = "with and without O_DIRECT" in dry.stderr
    if racy and outcome.status == FAILED and os.strerror(errno.EIO) in outcome.stderr:
        tally["stopped where direct and cached writes met"] += 1
        return
    require(outcome.status == DONE, "a plan that passes does not fail", outcome)

    result, dice = outcome.json, random.Random(seed)
    tally.update({"ran": 1, "calls traced": len(traced)})
    ran = [each["model"] for step in steps for each in step["jobs"]]
    tally.update(("ran", name) for name in case.features(ran))
    for step in steps:
        step["entries"] = [e for e in result["jobs"] if e["pmbench"]["point"] == step["point"]]
    yield lambda: figures.check_figures(result, points)
    yield lambda: plan.check_plan(planned, points, result)
    yield lambda: disk.check_unlink(steps, before, after)
    yield lambda: disk.check_disk(steps, before, after)
    yield lambda: tally.update(stamps.check_verify(site, dice, steps, after))
    for step in steps:
        plan.check_bytes(step)
    # The C library's threads outlast a step, so their calls cannot be divided among the steps.
    if all(job.engine != "posixaio" for job in ran):
        yield lambda: calls.check_calls(steps, traced)
    # Written out, the repeats get other seeds, and may then miss what a verified read expects.
    if not racy and not stamps.may_read_unstamped(steps):
        # These move to other directories, so they have to come last.
        tally["resumed"] += resume.check_resume(case, root, history, dice, result, before, after)
        tally["orders compared"] += order.check_order(case, root, history, result, before, after)
        tally["losses found"] += lost.check_lost(case, root, history, dice)
        tally["names planted at"] += planted.check_planted(case, root, history, random.Random(seed))
        if dice.random() < 0.4:
            tally["replayed"] += traces.check_traces(case, root, history, dice)
        if dice.random() < 0.4:
            # On new files, a verified read may miss stamps that the user's own would have had.
            may_fail = any(job.verifies and not job.writes for job in ran)
            tally["moved"] += modes.check_modes(case, root, history, dice, may_fail)


def trial(case, seed):
    """Returns what was broken, the commands, and counts of what was done."""
    broken, history, tally, home = [], [], Counter(), os.getcwd()

    @contextlib.contextmanager
    def noted():
        try:
            yield
        except Broken as error:
            broken.append(error.args)
        except Exception:
            # Output of an unexpected shape is a finding too, and needs its seed like any other.
            broken.append(("the output can be read", *traceback.format_exc().splitlines()[-7:]))

    tally.update(("drawn", name) for name in case.features(sum(case.points(), [])))
    with tempfile.TemporaryDirectory(prefix="pmbench-runs-", dir="/var/tmp") as root:
        with noted():
            for check in attempt(case, seed, Path(root), history, tally):
                with noted():
                    check()
        os.chdir(home)
    return broken, history, tally
