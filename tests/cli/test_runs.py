"""Whole runs, drawn from fixed seeds. tests/runs/main.py tries more of them."""

import os
import re
from collections import Counter

from runs.generate import generate
from runs.lost import LOGGED
from runs.main import shortfalls, summary, try_seeds
from runs.modes import MOVES
from runs.traces import REPLAYS, SAVED
from support import need, pmbench

NEEDS_PMEM = "It builds a stack, which needs a namespace. The guest's tests have one."
EXEMPT = {
    "namespace": NEEDS_PMEM,
    "namespace_mode": NEEDS_PMEM,
    "namespace_map": NEEDS_PMEM,
    "namespace_align": NEEDS_PMEM,
    "sector_size": NEEDS_PMEM,
    "filesystem": NEEDS_PMEM,
    "dax": NEEDS_PMEM,
    "memory_node": "Its target is no file, so neither strace nor the disk is a witness.",
}


def test_generated_runs_pass_every_check():
    need("strace")
    seeds = range(20 if "PMBENCH_SANITIZE" in os.environ else 120)
    total, reports = Counter(), []
    for report, tally in try_seeds(seeds, jobs=2):
        total.update(tally)
        reports += [report] if report else []
    assert not reports, "\n\n".join([*reports[:3], summary(total)])
    assert total["tried"] == len(seeds) and not shortfalls(total), summary(total)
    assert total["losses found"] and total["replayed"] and total["moved"], summary(total)
    assert total["calls traced"] and total["sectors damaged"] and total["orders compared"]
    assert total["verify passed"] >= total["verify could not tell"], summary(total)


def test_an_append_from_an_odd_end_that_later_jobs_overwrite_and_lengthen():
    need("strace")
    ((report, tally),) = try_seeds([9968], jobs=1)
    assert not report and tally["sectors damaged"], report


def test_a_logged_mix_that_never_writes_one_of_its_files():
    need("strace")
    ((report, tally),) = try_seeds([5482], jobs=1)
    assert not report and tally["losses found"], report


def test_every_option_is_drawn_or_exempt():
    # An option that gains an effect leaves the last heading, and then has to be drawn.
    text, heading, _ = pmbench("help", "options").stdout.partition("\nAccepted from fio")
    assert heading
    options = set(re.findall(r"^  (\w+) ", text, re.M))
    jobs = (generate(seed).job_file() for seed in range(2000))
    drawn = {key for job in jobs for key in re.findall(r"^(\w+)(?:=|$)", job, re.M)}
    drawn |= {key for move in [*MOVES, LOGGED, SAVED, REPLAYS, ["read_iolog"]] for key in move}
    assert options - drawn == set(EXEMPT)
