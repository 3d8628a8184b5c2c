"""Moved onto every mode, or onto scratch files, a run does the same work and touches no file."""

import json
from pathlib import Path

from runs.model import Case
from runs.resume import outline
from runs.witness import Site, require, snapshot
from support import CHECK_FAILED, DONE, FAILED, REFUSED

MOVES = [
    {"sweep.mode": "all", "emulate": 1, "repeat": 2},
    {"sweep.mode": "sector-cached,fsdax-dax", "emulate": 1, "repeat": "auto", "budget": "0.3"},
    {"mode": "fsdax-dax", "emulate": 1},
    {"scratch": 1},
    # These leave a file's size in doubt, or do no I/O, which the other checks cannot follow.
    {"scratch": 1, "create_on_open": 1},
    {"scratch": 1, "fallocate": "keep"},
    {"scratch": 1, "create_only": 1},
]


def check_equal_bytes(result, jobs):
    moved = {}
    for entry in result["jobs"]:
        facts = entry["pmbench"]
        options = entry["job options"]
        swept = [(key, options[key]) for key in facts["swept"] if not key.endswith("mode")]
        key = (entry["jobname"], facts["clone"], *swept)
        # Each round draws its own random sequence.
        for number, repeat in enumerate(facts["repeats"]):
            amounts = repeat["read_bytes"], repeat["write_bytes"]
            moved.setdefault((*key, number), set()).add(amounts)
    # A skip, or an append made in place, rightly changes what the later sections find.
    if all(job.exact and not job.has("randrepeat") for job in jobs) and not (
        result["pmbench"]["skipped"] or any(job.appends for job in jobs) and len(jobs) > 1
    ):
        require(all(len(each) == 1 for each in moved.values()), "modes move equal bytes", moved)


def check_resumed_rounds(site, dice, result, jobs):
    """The journal is synced twice for each step, so the kill can come in any round."""
    steps = sum(len(entry["pmbench"]["repeats"]) for entry in result["jobs"])
    killer = ["-etrace=fdatasync", f"-einject=fdatasync:signal=KILL:when={dice.randint(1, steps)}"]
    output = Path("../rounds.json")
    if site.pmbench("run", f"--output={output}", strace=killer).status == DONE or output.exists():
        return
    outcome = site.pmbench("run", f"--output={output}", "--resume")
    # The scratch files do not outlast the kill, and nor do their stamps.
    if outcome.status == REFUSED and any(job.verifies and not job.writes for job in jobs):
        require("is gone" in outcome.stderr, "a resume says what it lacks", outcome)
        outcome = site.pmbench("run", f"--output={output}")
    require(outcome.status == DONE, "rounds can be resumed", outcome)
    ours, theirs = outline(json.loads(output.read_text()), False), outline(result, False)
    require(ours == theirs, "resumed rounds measure the same", ours, theirs)


def check_modes(case, root, history, dice, may_fail):
    """Returns whether the moved run passed its plan."""
    move = dice.choice(MOVES)
    history.append("# In a fresh copy:")
    moved = Case(case.groups, {**case.flags, **move}, case.files, case.ranks)
    site = Site(root / "moved", moved, history)
    before, dry = snapshot(), site.pmbench("run", "--dry-run=json")
    outcome = site.pmbench("run", "--output=../moved.json", "--output=../moved.html")
    require(snapshot() == before, "a moved run leaves every file alone", outcome)
    allowed = [DONE, FAILED, CHECK_FAILED] if may_fail else [DONE]
    if dry.status == REFUSED:
        allowed = [REFUSED]
    require(outcome.status in allowed, "a moved run follows its dry run", dry, outcome)
    if outcome.status == DONE and "sweep.mode" in move:
        outcome.stdout = (root / "moved.json").read_text()
        jobs = sum(case.points(), [])
        check_equal_bytes(outcome.json, jobs)
        if move["repeat"] != "auto" and case.ranks == 1 and not any("exitall" in j for j in jobs):
            check_resumed_rounds(site, dice, outcome.json, jobs)
            require(snapshot() == before, "resumed rounds leave every file alone")
    return outcome.status == DONE
