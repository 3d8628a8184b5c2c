"""Reduces a failing case to the sections, options and files that its failure needs."""

import dataclasses

from runs.trial import trial


def smaller(case):
    """Yields the case with one thing less. Without what is kept, a run could be huge."""
    replace = dataclasses.replace
    yield from [replace(case, ranks=1)] * (case.ranks > 1)
    for key in case.flags:
        yield replace(case, flags={k: v for k, v in case.flags.items() if k != key})
    for section, options in (item for group in case.groups for item in group.items()):
        groups = [{s: o for s, o in group.items() if s != section} for group in case.groups]
        yield from [replace(case, groups=[group for group in groups if group])] * any(groups)
        kept = {"bs", "sweep.bs", "size", "particles", "filename"}
        kept |= {"numjobs"} if case.ranks > 1 else set()
        for key in (key for key in options if key not in kept):
            less = {k: v for k, v in options.items() if k != key}
            groups = [{s: less if s == section else o for s, o in g.items()} for g in case.groups]
            yield replace(case, groups=groups)
    for name in case.files:
        yield replace(case, files={k: v for k, v in case.files.items() if k != name})


def shrink(case, seed, found):
    """Returns the smallest case in which the first check still breaks, and its trial."""
    check, skip = found[0][0][0], 0
    while candidates := list(smaller(case))[skip:]:
        again = trial(candidates[0], seed)
        if any(args[0] == check for args in again[0]):
            case, found = candidates[0], again
        else:
            skip += 1
    return case, found
