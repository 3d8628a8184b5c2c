"""A run, and what the documentation says of it. Nothing here asks pmbench."""

import itertools
import math
import os
import re
from dataclasses import dataclass

TURNS = ("file_service_type", "openfiles")
MIXES = ("bsrange", "bssplit")


def canonical(path):
    """The one name of a file in the current directory, however it was reached."""
    return os.path.relpath(os.path.realpath(path))


class Job(dict):
    """A section's options at one point, as text."""

    def __init__(self, section, options, ranks, exitall):
        super().__init__((key, str(value)) for key, value in options.items())
        self.section, self.threads = section, int(self.get("numjobs", 1)) * ranks
        self.engine = self.get("ioengine", "psync")
        self.rw, _, self.stride = self.get("rw", "read").partition(":")
        self.reads, self.writes = "write" not in self.rw, self.rw.endswith(("write", "rw"))
        self.timed = exitall or "runtime" in self
        self.appends, self.verifies = "file_append" in self, "verify" in self
        self.mixed_sizes = self.has(*MIXES) or "," in self["bs"] and self.reads and self.writes
        # The bytes that such a job moves are known beforehand.
        self.exact = not self.timed and not self.mixed_sizes and not (self.appends and self.reads)
        # How far such an append gets in each file is not.
        several = "nrfiles" in self or ":" in self.get("filename", "")
        self.open_append = self.appends and (
            not self.exact or several and self.has("number_ios", "io_size")
        )
        self.sized_by_file = not self.has("size", "filesize", "layout") or any(
            "%" in self.get(key, "") for key in ("size", "offset", "offset_increment")
        )
        self.random = self.rw.startswith("rand") or self.rw == "chase"
        # Such a job touches every byte from the start of its range to the end.
        self.covers = (
            self.exact
            and self.reads != self.writes
            and self.rw != "chase"
            and self.get("layout") != "hacc"
            and not self.stride
            and not self.has("io_size", "number_ios", "filesize", "offset_increment", "blockalign")
            and not self.has("norandommap", "random_distribution", "percentage_random")
        )
        self.by_chance = not self.covers and (
            self.random or self.mixed_sizes or self.reads or self.has(*TURNS)
        )

    def has(self, *keys):
        return any(key in self for key in keys)

    def files(self):
        if self.engine == "null":
            return set()
        places = self.get("directory", ".").split(":")
        if "filename" in self:
            return {canonical(f"{places[0]}/{name}") for name in self["filename"].split(":")}
        form = self.get("filename_format", "$jobname.$jobnum.$filenum")
        form = form.replace("$jobname", self.section).replace("$jobnum", "{0}")
        form = form.replace("$filenum", "{1}")
        return {
            canonical(f"{places[thread % len(places)]}/{form.format(thread, number)}")
            for thread in range(self.threads)
            for number in range(int(self.get("nrfiles", 1)))
        }

    def alignment(self):
        """A number that divides every length, and every distance from the start of the range."""
        keys = ("bs", "blockalign", "offset_increment", "offset_align", "particles", *MIXES)
        text = " ".join(self.get(key, "") for key in keys)
        text += "" if self.random else f" {self.stride}"
        return math.gcd(*map(int, re.findall(r"(?<![/\d])\d+(?![%\d])", text)))


def variants(options):
    """The options at each value of their sweep, of which there is at most one."""
    for key, values in options.items():
        if key.startswith("sweep."):
            rest = {other: value for other, value in options.items() if other != key}
            return [{**rest, key[len("sweep.") :]: value} for value in values.split(",")]
    return [options]


def once(options, compared):
    """The options for one repeat. A job that is repeated or swept writes its new files in full."""
    filled = compared and not {"layout", "fallocate", "create_on_open"} & set(options)
    return {**({"overwrite": 1} if filled else {}), **options, "repeat": 1}


@dataclass
class Case:
    groups: list  # each maps the sections that run together to their options
    flags: dict
    files: dict  # the sizes of those that exist beforehand
    ranks: int

    def job_file(self):
        lines = []
        for group in self.groups:
            for place, (section, options) in enumerate(group.items()):
                lines += [f"[{section}]"] + ["stonewall"] * (bool(lines) and not place)
                lines += [f"{key}={value}" for key, value in options.items()]
        return "\n".join(lines) + "\n"

    def swept_groups(self):
        for group in self.groups:
            for flags, *each in itertools.product(*map(variants, (self.flags, *group.values()))):
                jobs = {section: {**options, **flags} for section, options in zip(group, each)}
                for section, options in jobs.items():
                    if "sweep.bs" in group[section] or "bs" in flags or "sweep.bs" in self.flags:
                        options.pop("bsrange", None), options.pop("bssplit", None)
                yield jobs

    def points(self):
        """The jobs of each point. A layout's two phases are two points."""
        points = []
        for group in self.swept_groups():
            phased = [s for s, each in group.items() if "layout" in each and "rw" not in each]
            exitall = any("exitall" in options for options in group.values())
            for rw in ("write", "read") if phased else (None,):
                jobs = {**group, **{s: {**group[s], "rw": rw} for s in phased}}
                points.append([Job(s, each, self.ranks, exitall) for s, each in jobs.items()])
        return points

    def features(self, jobs):
        """Names what these jobs of the case use, so that refusing all of one kind is noticed."""
        words = {f"{key}={job[key]}" for job in jobs for key in ("layout", "unlink") if key in job}
        words |= {word for job in jobs for word in (f"ioengine={job.engine}", f"rw={job.rw}")}
        keys = ("file_append", "ramp_time", "repeat", "time_based", "verify", "latency_target")
        words |= {key for key in keys if any(key in job for job in jobs)}
        words |= {"reads beside appends" for job in jobs if job.appends and job.reads}
        words |= {"percentages" for job in jobs if job.sized_by_file}
        words |= {"sweeps"} if "sweep." in self.job_file() else set()
        return words | ({"ranks"} if self.ranks > 1 else set())

    def unrolled(self):
        """The same work with a section for each repeat, so that nothing can take turns."""
        groups = []
        for written in self.groups:
            swept = any("sweep." in key for each in (self.flags, *written.values()) for key in each)
            for group in Case([written], self.flags, {}, 1).swept_groups():
                repeats = max(int(options.get("repeat", 1)) for options in group.values())
                alone = {name: once(each, swept or repeats > 1) for name, each in group.items()}
                groups += [alone] * repeats
        return Case(groups, {}, self.files, self.ranks)
