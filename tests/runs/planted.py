"""Another user has put a link, a pipe or a file at a name that the run will write."""

import os
import shutil
import stat
from pathlib import Path

from runs.model import Case, canonical
from runs.witness import Site, require
from support import DONE, FAILED, REFUSED

STRANGER = 54321
SIDE_FILES = dict(write_lat_log="log", write_bw_log="log", write_iolog="saved")
OUTPUT = "out.json"
# It could pass for an earlier log or trace, so only its owner saves it.
BAIT = {True: b"1, 2, 0, 4096, 0\n" * 500, False: b"fio version 3 iolog\n".ljust(8192)}


def listing():
    """Unlike a snapshot, it follows no link and reads no pipe."""
    found = {}
    for directory, _, names in os.walk("."):
        for path in (Path(directory, name) for name in names):
            status = path.lstat()
            data = stat.S_ISREG(status.st_mode) and path.read_bytes()
            found[str(path)] = status.st_ino, status.st_mode, status.st_uid, data
    return found


def plant(name, kind, victim):
    victim.write_bytes(BAIT[name.endswith(".log")])
    if kind == "link":
        os.symlink(victim, name)
    elif kind == "pipe":
        os.mkfifo(name)
    else:
        Path(name).write_bytes(victim.read_bytes())
    os.lchown(name, STRANGER, STRANGER)


def written_names(site):
    """Those that a run in a clean directory makes, each with whether the user gave it whole."""
    before, dry = listing(), site.pmbench("run", "--dry-run=json")
    if dry.status != DONE or site.pmbench("run", f"--output={OUTPUT}").status != DONE:
        return {}
    targets = {canonical(t["path"]) for step in dry.json["steps"] for t in step["targets"]}
    jobs = [job for point in site.case.points() for job in point if job.has("filename")]
    named = {OUTPUT, "saved", *(path for job in jobs for path in job.files())}
    names = {*listing(), *targets, f"{OUTPUT}.journal"} - {*before}
    return {name: name in named for name in sorted(names) if not name.startswith("..")}


def check_planted(case, root, history, dice):
    """Returns how many names were tried. Only root can give a file to another user."""
    if os.geteuid():
        return 0
    history.append("# In fresh copies, with something of another user's at one name:")
    side = {key: value for key, value in SIDE_FILES.items() if dice.random() < 0.3}
    case = Case(case.groups, {**case.flags, **side}, case.files, case.ranks)
    names, site = written_names(Site(root / "clean", case, history)), None
    victim = root / "victim"
    # Each start of MPI takes as long as ten refusals.
    for name in dice.sample(sorted(names), min(len(names), 2 if case.ranks > 1 else 8)):
        kind = dice.choice(["link", "pipe"] + ["file"] * (not names[name]))
        site = site or Site(root / "planted", case, history)
        history.append(f"# a {kind} at {name}")
        plant(name, kind, victim)
        before, bait = listing(), victim.read_bytes()
        outcome = site.pmbench("run", f"--output={OUTPUT}")
        after = listing()
        require(victim.exists() and victim.read_bytes() == bait, "no link is followed", name)
        require(after.get(name) == before[name], "what another user planted stays", name, outcome)
        # A job may read through a link, and then finds no stamps.
        found = ["never written"] + ["corrupt"] * (kind == "link")
        unstamped = outcome.status == FAILED and any(each in outcome.stderr for each in found)
        require(outcome.status in (DONE, REFUSED) or unstamped, "it is seen in time", outcome)
        if outcome.status == REFUSED:
            require(after == before, "a refusal changes nothing", outcome)
            os.remove(name)
        else:
            os.chdir(root)
            shutil.rmtree(root / "planted")
            site = None
    return min(len(names), 8)
