"""Runs a command, and logs each request that the kernel takes from its io_uring rings.

usage: watch_rings.py LOG COMMAND...

strace cannot show these, since they are in shared memory. Here ptrace holds a thread as it returns
from io_uring_enter: the ring's head then says which entries were taken, and the thread has not yet
used them again. So sqthread_poll, which needs no such call, is out of sight. Threads are followed,
and child processes are not. Each line of the log is a JSON list of the requests of one call.
"""

import ctypes
import json
import os
import platform
import signal
import struct
import sys
from types import SimpleNamespace

FORBIDDEN = 77

MMAP = 9 if platform.machine() == "x86_64" else 222
SETUP, ENTER, REGISTER = 425, 426, 427
TRACEME, SYSCALL, SETOPTIONS, GET_SYSCALL_INFO = 0, 24, 0x4200, 0x420E
TRACESYSGOOD, TRACECLONE, TRACEEXEC, EXITKILL = 1, 8, 16, 1 << 20
ALL_THREADS = 0x40000000
AT_ENTRY, AT_EXIT = 1, 2

SQ_RING, SQES = 0, 0x10000000
NO_SQARRAY, REGISTER_FILES = 1 << 16, 2
OPCODES = dict(enumerate(["nop", "readv", "writev", "fsync", "read_fixed", "write_fixed"]))
OPCODES.update({18: "openat", 22: "read", 23: "write"})
FLAGS = ["fixed_file", "drain", "link", "hardlink", "async", "buffer_select", "skip_success"]

libc = ctypes.CDLL(None, use_errno=True)
libc.ptrace.argtypes = [ctypes.c_long] * 4
rings = {}


def peek(thread, address, layout):
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        return struct.unpack(layout, os.pread(memory.fileno(), struct.calcsize(layout), address))


def file_of(thread, fd):
    """Its path, and those of its flags that change what a transfer does."""
    if fd < 0:
        return dict(file=None, opened=0)
    with open(f"/proc/{thread}/fdinfo/{fd}") as info:
        flags = next(int(line.split()[1], 8) for line in info if line.startswith("flags:"))
    path = os.readlink(f"/proc/{thread}/fd/{fd}")
    return dict(file=path, opened=flags & (os.O_DIRECT | os.O_SYNC | os.O_APPEND))


def request(thread, ring, place):
    index = place % ring.entries
    if not ring.flags & NO_SQARRAY:
        (index,) = peek(thread, ring.maps[SQ_RING] + ring.array + 4 * index, "I")
    entry = peek(thread, ring.maps[SQES] + 64 * index, "BBHiQQII")
    opcode, bits, priority, fd, offset, address, length, op_flags = entry
    name = OPCODES.get(opcode, str(opcode))
    flags = [flag for bit, flag in enumerate(FLAGS) if bits >> bit & 1]
    if name in ("readv", "writev"):
        length = sum(peek(thread, address, "QQ" * length)[1::2])
    file = ring.files[fd] if "fixed_file" in flags else file_of(thread, fd)
    where = dict(file, offset=offset, length=length)
    return dict(op=name, **where, flags=flags, op_flags=op_flags, priority=priority)


def returned(thread, number, args, result, log):
    if number == SETUP:
        params = peek(thread, args[1], "17I")
        shape = dict(entries=params[0], flags=params[2], head=params[10], array=params[16])
        rings[result] = SimpleNamespace(**shape, maps={}, files=[], seen=0)
    elif number == MMAP and args[4] in rings:
        # A later file may get the number of a ring that has been closed.
        rings[args[4]].maps.setdefault(args[5], result)
    elif number == REGISTER and args[1] == REGISTER_FILES:
        rings[args[0]].files = [file_of(thread, fd) for fd in peek(thread, args[2], f"{args[3]}i")]
    elif number == ENTER:
        ring = rings[args[0]]
        (head,) = peek(thread, ring.maps[SQ_RING] + ring.head, "I")
        if taken := [request(thread, ring, place) for place in range(ring.seen, head)]:
            print(json.dumps(taken), file=log)
        ring.seen = head


def follow(child, log):
    """Returns the child's wait status."""
    calls, info = {}, ctypes.create_string_buffer(88)
    _, status = os.waitpid(child, 0)
    if not os.WIFSTOPPED(status):
        return status
    libc.ptrace(SETOPTIONS, child, 0, TRACESYSGOOD | TRACECLONE | TRACEEXEC | EXITKILL)
    libc.ptrace(SYSCALL, child, 0, 0)
    while True:
        thread, status = os.waitpid(-1, ALL_THREADS)
        if not os.WIFSTOPPED(status):
            if thread == child:
                return status
            continue
        stop = os.WSTOPSIG(status)
        # This fails if the end of the process has just taken the thread.
        if libc.ptrace(GET_SYSCALL_INFO, thread, len(info), ctypes.addressof(info)) > 0:
            when, first, *args = struct.unpack_from("B23xq6Q", info)
            if when == AT_ENTRY:
                calls[thread] = first, args
            elif when == AT_EXIT and thread in calls and first >= 0:
                returned(thread, *calls.pop(thread), first, log)
        is_ours = stop & 0x7F in (signal.SIGTRAP, signal.SIGSTOP)
        libc.ptrace(SYSCALL, thread, 0, 0 if is_ours else stop)


def forbidden(what):
    print(f"the kernel forbids {what}: {os.strerror(ctypes.get_errno())}", file=sys.stderr)
    os._exit(FORBIDDEN)


def main(path, *command):
    if libc.syscall(SETUP, 1, ctypes.create_string_buffer(120)) < 0:
        forbidden("io_uring")
    if not (child := os.fork()):
        if libc.ptrace(TRACEME, 0, 0, 0):
            forbidden("ptrace")
        os.execvp(command[0], command)
    with open(path, "w") as log:
        return os.waitstatus_to_exitcode(follow(child, log))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
