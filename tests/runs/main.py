"""Draws whole runs from seeds, and checks each against its dry run, strace and its files.

PMBENCH names the program. The default is build/pmbench.
"""

import argparse
import functools
import multiprocessing
import os
import resource
import shlex
import sys
from collections import Counter
from pathlib import Path

sys.path[0:0] = [str(Path(__file__).resolve().parent.parent)]
from runs.generate import generate  # noqa: E402
from runs.shrink import shrink  # noqa: E402
from runs.trial import trial  # noqa: E402
from support import PMBENCH, Outcome, engines  # noqa: E402


def describe(seed, case, broken, history):
    again = shlex.join(["env", f"PMBENCH={PMBENCH}", sys.executable, os.path.abspath(__file__)])
    lines = [f"=== seed {seed}", f"# To repeat: {again} --first {seed} --shrink"]
    lines += ["mkdir d e; ln -s d l"]
    lines += [f"head -c {size} /dev/urandom >{name}" for name, size in case.files.items()]
    lines += ["cat >job.fio <<'END'", case.job_file() + "END", *history]
    for check, *seen in broken:
        lines.append(f"BROKEN: {check}")
        for each in seen:
            text = each.stderr + each.stdout[:200] if isinstance(each, Outcome) else str(each)
            lines += [f"    {line}" for line in text.splitlines() if ": note: " not in line][:10]
    return "\n".join(lines)


def try_seed(usable, shrinks, seed):
    case = generate(seed, usable)
    broken, history, tally = found = trial(case, seed)
    tally.update(["tried", *(f"BROKEN: {check}" for check, *_ in broken)], failed=bool(broken))
    if broken and shrinks:
        case, (broken, history, _) = shrink(case, seed, found)
    return broken and describe(seed, case, broken, history), tally


def limit_files():
    """A fault that takes a percentage of the wrong thing must not fill the disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 30, 1 << 30))


def try_seeds(seeds, jobs, shrinks=False):
    """Yields a report of each seed, which is empty if it passed, and its counts."""
    work = functools.partial(try_seed, engines(), shrinks)
    with multiprocessing.Pool(jobs, limit_files) as pool:
        yield from pool.imap(work, seeds)


def shortfalls(total):
    """A program that refuses its work breaks no check, so enough of each kind has to have run."""
    kinds = {"runs": (total["tried"], total["ran"], 2)}
    for key in (key for key in total if key[0] == "drawn"):
        kinds[f"runs with {key[1]}"] = total[key], total["ran", key[1]], 10
    return [
        f"TOO FEW: {ran} of {drawn} {name} ran"
        for name, (drawn, ran, one_in) in sorted(kinds.items())
        if drawn >= 20 and ran * one_in < drawn
    ]


def summary(total):
    names = ["tried", "ran", "refused", "failed"]
    names += sorted(key for key in total if isinstance(key, str) and key not in names)
    return "\n".join([f"{total[name]:8d} {name}" for name in names] + shortfalls(total))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--count", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--shrink", action="store_true", help="drop what a failure does not need")
    args = parser.parse_args()
    total, seeds = Counter(), range(args.first, args.first + args.count)
    for report, tally in try_seeds(seeds, args.jobs, args.shrink):
        total.update(tally)
        if report:
            print(report, end="\n\n", flush=True)
    print(summary(total))
    return 1 if total["failed"] or shortfalls(total) else 0


if __name__ == "__main__":
    sys.exit(main())
