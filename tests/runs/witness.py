"""Runs the commands of a case, and sees what they did: by strace, and in the files."""

import contextlib
import os
import random
import re
import shlex
import signal
import struct
import subprocess
from collections import namedtuple
from pathlib import Path

from runs.model import canonical
from support import PMBENCH, TIMEOUT_S, XXH64, Outcome, environment, flags

Call = namedtuple("Call", "thread kind path offset size")
File = namedtuple("File", "data identity")
KINDS = dict(
    pread64="read", pwrite64="write", pwritev="prefill", unlink="unlink", unlinkat="unlink"
)
STRACE = ["strace", "-fyqq", "-s0", "--seccomp-bpf", "-o../trace"]
STRACE += ["-e", "signal=none", "-e", f"trace=execve,{','.join(KINDS)}"]


class Broken(Exception):
    """Its arguments are the name of a check, and what was seen."""


def require(holds, check, *seen):
    if not holds:
        raise Broken(check, *seen)


class Site:
    """A directory with the files of a case. It becomes the current one."""

    def __init__(self, path, case, history):
        self.case, self.history = case, history
        for name in "de":
            (path / name).mkdir(parents=True)
        os.chdir(path)
        os.symlink("d", "l")
        Path("job.fio").write_text(case.job_file())
        for name, size in case.files.items():
            Path(name).write_bytes(random.Random(name).randbytes(size))

    def pmbench(self, verb, *words, traced=False, strace=()):
        command = [PMBENCH, verb, "job.fio", *flags(self.case.flags), *words]
        if verb == "run" and self.case.ranks > 1:
            command = ["mpirun", "-n", str(self.case.ranks), *command]
        self.history.append(shlex.join(command))
        variables = environment()
        if traced or strace:
            command = [*(STRACE if traced else ["strace", "-fo/dev/null", *strace]), *command]
            self.history[-1] += f"  # under strace {shlex.join(strace)}" if strace else ""
            # The leak checker itself needs ptrace.
            variables["ASAN_OPTIONS"] += ":detect_leaks=0"
        streams = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        with subprocess.Popen(
            command, env=variables, text=True, start_new_session=True, **streams
        ) as child:
            try:
                output = child.communicate(timeout=TIMEOUT_S)
            except BaseException as error:
                os.killpg(child.pid, signal.SIGKILL)
                require(not isinstance(error, subprocess.TimeoutExpired), "it ends")
                raise
        self.history[-1] += f"  # exit {child.returncode}"
        # The drawn checks always hold, but those of a skipped job cannot be made.
        unchecked = child.returncode == 3 and "the job was skipped" in output[1]
        return Outcome(command, 0 if unchecked else child.returncode, *output)


def snapshot():
    files = {}
    for directory, _, names in os.walk("."):
        for path in (Path(directory, name) for name in names):
            status = path.stat()
            files[str(path)] = File(path.read_bytes(), (status.st_ino, status.st_mtime_ns))
    return files


def calls():
    """The last traced command's successful calls on this directory, in the order of their ends."""
    begun, leaders, names, found = {}, set(), {}, []
    for line in Path("../trace").read_text().splitlines():
        thread, text = line.split(None, 1)
        if text.endswith(" <unfinished ...>"):
            begun[thread] = text[: -len(" <unfinished ...>")]
            continue
        if text.startswith("<..."):
            text = begun.pop(thread, "") + text.partition("resumed>")[2]
        name = text.partition("(")[0]
        if name == "execve":
            leaders.add(thread)
        moved = re.fullmatch(r"\w+\(\d+<(.*?)>.*, (\d+)\) += (\d+)", text)
        removed = re.fullmatch(r'unlink\w*\((?:\w+<(.*?)>, )?"(.*)".*\) += 0', text)
        if name not in KINDS or not (moved or removed):
            continue
        path, offset, size = (
            (os.path.join(*removed.groups(".")), 0, 0) if removed else moved.groups()
        )
        path = names.get(path) or names.setdefault(path, canonical(path))
        # A main thread reads only to find out what a file is.
        if not path.startswith("..") and not (name == "pread64" and thread in leaders):
            found.append(Call(thread, KINDS[name], path, int(offset), int(size)))
    return found


def sectors(data, is_pool=False):
    """Yields the place, claimed offset and size of each whole sector, as docs/verify.md has it."""
    for match in re.finditer(b"PMBV\1\0", data):
        at = match.start()
        with contextlib.suppress(struct.error):
            words, offset, run, head_sum, generation, body_sum = struct.unpack_from(
                "<6xHQ4I", data, at
            )
            head, body = data[at : at + 16], data[at + 32 : at + 8 * words]
            sums = XXH64(head, 16, run), XXH64(body, len(body), generation)
            if (is_pool or offset == at) and [x % 2**32 for x in sums] == [head_sum, body_sum]:
                yield at, offset, 8 * words
