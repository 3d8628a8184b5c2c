"""With verify_log on every writer, nothing is lost until something is taken away."""

from pathlib import Path

from runs.model import Case
from runs.stamps import damaged
from runs.witness import Site, require, sectors, snapshot
from support import CHECK_FAILED, DONE, FAILED, REFUSED

LOGGED = dict(verify="xxhash", verify_log="../acks", end_fsync=1, iodepth=1, unlink=0)


def with_log(options):
    if "read" in options.get("rw", "read") or options["rw"] == "chase" or "layout" in options:
        return {key: value for key, value in options.items() if not key.startswith("verify")}
    return {**options, **LOGGED}


def check_lost(case, root, history, dice):
    """Returns whether a write was taken away, and missed."""
    history.append("# In a fresh copy:")
    groups = [{name: with_log(job) for name, job in group.items()} for group in case.groups]
    site = Site(root / "logged", Case(groups, case.flags, case.files, case.ranks), history)
    before, outcome = snapshot(), site.pmbench("run")
    require(outcome.status in (DONE, REFUSED), "a logged run passes or refuses", outcome)
    after, log = snapshot(), Path("../acks")
    found = [
        (path, at, size)
        for path, file in after.items()
        if not file.data.startswith(b"PMEMBLK")
        for at, _, size in sectors(file.data, False)
    ]
    if outcome.status == REFUSED:
        require(after == before, "a refusal changes nothing", outcome)
    if outcome.status == REFUSED or not found or "layout" in case.job_file():
        return False
    # A job that is stopped in its ramp never comes to its sync, so it has acknowledged nothing.
    if "exitall" in case.job_file() and "ramp_time" in case.job_file():
        return False
    outcome = site.pmbench("verify")
    # Whether an optional job ran cannot always be told from the files.
    allowed = (DONE, CHECK_FAILED) if "optional" in case.job_file() else (DONE,)
    require(outcome.status in allowed, "a whole run has lost nothing", outcome)
    path, at, size = dice.choice(found)
    with damaged(site, path, after[path].data, {at: bytes(size)}):
        outcome = site.pmbench("verify")
        caught = outcome.status == FAILED and f"offset {at}: lost" in outcome.stdout
        require(caught and ", 1 lost" in outcome.stdout, "verify misses a logged write", outcome)
    log.write_bytes(log.read_bytes()[: dice.randrange(45, log.stat().st_size)])
    history.append(f"truncate -s {log.stat().st_size} {log}")
    outcome = site.pmbench("verify")
    require(outcome.status in (DONE, CHECK_FAILED), "a log that lags invents no loss", outcome)
    return True
