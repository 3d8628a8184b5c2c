"""Holds the files that a run left to the job file and to the dry run."""

import functools
import tempfile

from runs.plan import cut_short, spans
from runs.witness import Broken, require
from support import MIB, content, run


@functools.cache
def filler():
    """What a new file holds, which depends only on the offset. It reaches past HACC's header."""
    with tempfile.TemporaryDirectory(prefix="pmbench-runs-", dir="/var/tmp") as name:
        run(filename=f"{name}/f", size=28 * MIB, number_ios=1)
        return content(f"{name}/f")


def check_user_data(points, before, after, calls):
    """What must hold whatever the plan says."""
    jobs = [job for point in points for job in point]
    for path, old in before.items():
        users = [job for job in jobs if path in job.files()]
        writers = [job for job in users if job.writes]
        # A reader may lengthen a file whose name pmbench chose.
        named = all(job.has("filename", "filename_format") for job in users)
        if not writers:
            now = after.get(path)
            kept = now == old if named else now and now.data.startswith(old.data)
            require(kept, "a file that no job writes is left alone", path)
        elif path not in after or any(c.kind == "unlink" and c.path == path for c in calls):
            asked = any(job.get("unlink") == "1" for job in writers)
            require(asked, "only a writer with unlink=1 deletes an older file", path)
        else:
            require(len(after[path].data) >= len(old.data), "no file shrinks", path)
            if named and all(
                "%" in job.get("size", "") and not job.has("filesize", "file_append")
                for job in writers
            ):
                require(len(after[path].data) == len(old.data), "a percentage is clamped", path)


def check_unlink(steps, before, after):
    """A plan and a run that both ignored unlink would agree with each other."""
    for path in {file["path"] for _, file in spans(steps)}:
        users = [[job for job, file in spans([step]) if file["path"] == path] for step in steps]
        users = [jobs for jobs in users if jobs]
        deleting = ("1",) if path in before else ("1", "new")
        if any(job.writes and job.get("unlink") in deleting for job in users[-1]):
            require(path not in after, "unlink deletes", path)
        elif all(job.get("unlink", "0") == "0" for job in users[-1]):
            require(path in after, "only unlink deletes", path)


def check_disk(steps, before, after):
    """Follows the plan on a copy of each file, and compares the bytes that no job may write."""
    loose = cut_short(steps)
    images = {path: bytearray(file.data) for path, file in before.items()}
    # Each range is a start, an end, and whether every byte between them is written.
    written = {path: [] for path in images}
    old_ends = {path: len(image) for path, image in images.items()}
    for step in steps:
        for target in step["targets"]:
            path, size = target["path"], target["size_after"]
            if target["remove_first"] or path not in images:
                images[path], written[path], old_ends[path] = bytearray(), [], 0
            image = images[path]
            had = len(image)
            follows = target["size_before"] == had or target["remove_first"]
            require(follows and size >= had, "planned sizes follow on", had, target)
            filled = {"prefill": size, "append": had + target["prefill_bytes"]}
            image += filler()[had : filled.get(target["action"], had)]
            image += bytes(size - len(image))
        for job, file in spans([step]):
            path = file["path"]
            require(file["end"] <= len(images[path]), "a range is within its file", file)
            if job.engine == "pmemblk":
                made = any(t["path"] == path and t["action"] != "keep" for t in step["targets"])
                written[path] += [(0, len(images[path]), False)] * (job.writes or made)
            elif job.writes:
                written[path].append((file["offset"], file["end"], job.covers))
        for target in step["targets"]:
            if target["delete_after"]:
                del images[target["path"]]
    require(set(after) == set(images), "the planned files are left", set(after) ^ set(images))
    for path, image in images.items():
        data = after[path].data
        fits = len(data) <= len(image) if path in loose else len(data) == len(image)
        require(fits, "a file has its planned size", path, len(data), len(image))
        if path in loose:
            # Later appends may land anywhere from the old end on.
            written[path] = [(*span[:2], False) for span in written[path]]
            written[path].append((old_ends[path], len(image), False))
        for start, end, _ in (span for span in written[path] if span[2]):
            for at in range(start, end - 63, 64 if end - start < 1 << 20 else 4096):
                old = image[at : at + 64]
                require(data[at : at + 64] != old or not any(old), "planned bytes change", path, at)
        for start, end, _ in written[path]:
            image[start:end] = data[start:end].ljust(end - start)
        if image[: len(data)] != data:
            at = next(at for at, (old, new) in enumerate(zip(image, data)) if old != new)
            raise Broken("nothing outside the plan changes", path, at)
