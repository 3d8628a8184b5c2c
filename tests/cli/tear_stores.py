"""Small stores whose behaviour in a power cut is known.

usage: tear_stores.py STORE prepare|run|check [SEED]

Each holds a version, which the run raises and prints. The check wants a sound version that is no
older than the last one printed.
"""

import mmap
import os
import random
import sys
import zlib


def sealed(version, size):
    body = version.to_bytes(8, "little") + random.Random(version).randbytes(size - 12)
    return body + zlib.crc32(body).to_bytes(4, "little")


def version_in(data, size):
    version = int.from_bytes(data[:8], "little")
    return version if data == sealed(version, size) else -1


def read(path):
    with open(path, "rb") as file:
        return file.read()


class Store:
    def __init__(self, size=200, path="data", start=0, style="pwrite"):
        self.size, self.path, self.start, self.style = size, path, start, style

    def write(self, path, data, offset, flags=0):
        fd = os.open(path, os.O_WRONLY | os.O_CREAT | flags, 0o640)
        if self.style == "pwrite":
            os.pwrite(fd, data, offset)
        else:
            os.lseek(fd, offset, os.SEEK_SET)
            copy = os.dup(fd)
            if self.style == "writev":
                os.writev(copy, [data[:3], b"", data[3:]])
            else:
                os.write(copy, data)
            os.close(copy)
        os.fsync(fd)
        os.close(fd)

    def prepare(self):
        self.put(0)


class InPlace(Store):
    def put(self, version):
        self.write(self.path, sealed(version, self.size), self.start)

    def get(self):
        return version_in(read(self.path)[self.start :], self.size)


class Slots(Store):
    def put(self, version):
        self.write(self.path, sealed(version, self.size), self.start + version % 2 * self.size)

    def get(self):
        data = read(self.path)[self.start :]
        return max(version_in(part, self.size) for part in (data[: self.size], data[self.size :]))


class Rename(Store):
    def put(self, version):
        self.write(f"{self.path}.new", sealed(version, self.size), 0, os.O_TRUNC)
        os.rename(f"{self.path}.new", self.path)

    def get(self):
        return version_in(read(self.path), self.size)


class Rewrite(Rename):
    def put(self, version):
        self.write(self.path, sealed(version, self.size), 0, os.O_TRUNC)


class Log(Store):
    """It has no checksum to spare: all that the file's size covers must be right."""

    def put(self, version):
        self.write(self.path, sealed(version, self.size), 0, os.O_APPEND)

    def get(self):
        data = read(self.path)
        count = len(data) // self.size
        whole = b"".join(sealed(version, self.size) for version in range(count + 1))
        return count - 1 if whole.startswith(data) else -1


class Counter(Store):
    def put(self, version):
        self.write(self.path, version.to_bytes(4, "little") * 2, self.start // 8 * 8)

    def get(self):
        data = read(self.path)[-8:]
        return int.from_bytes(data[:4], "little") if data[:4] == data[4:] else -1


class Journal(InPlace):
    def put(self, version):
        self.write(f"{self.path}.journal", sealed(version, self.size), 0, os.O_EXCL)
        super().put(version)
        os.unlink(f"{self.path}.journal")

    def get(self):
        if os.path.exists(f"{self.path}.journal"):
            version = version_in(read(f"{self.path}.journal"), self.size)
            if version >= 0:
                super().put(version)
            os.unlink(f"{self.path}.journal")
        return super().get()


class Generations(Store):
    """Each version is a directory, which a symbolic link then leads to."""

    def put(self, version):
        os.mkdir(f"{self.path}.{version}")
        self.write(f"{self.path}.{version}/record", sealed(version, self.size), 0)
        os.symlink(f"{os.path.basename(self.path)}.{version}", f"{self.path}.next")
        os.rename(f"{self.path}.next", self.path)
        if version:
            os.unlink(f"{self.path}.{version - 1}/record")
            os.rmdir(f"{self.path}.{version - 1}")

    def get(self):
        return version_in(read(f"{self.path}/record"), self.size)


class Mapped(InPlace):
    def prepare(self):
        super().put(0)

    def put(self, version):
        with open(self.path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
            memory[:] = sealed(version, self.size)
            if self.style == "msync":
                memory.flush()
            if self.style == "fsync":
                os.fsync(file.fileno())


class Forgetful(Slots):
    """It recovers from a torn slot, but by going back further than it has promised."""

    def get(self):
        data = read(self.path)
        torn = version_in(data[self.size :], self.size) < 0 and len(data) > self.size
        return 0 if torn else super().get()


class Rare(Slots):
    """One write in hundreds, to the same file, is in place."""

    def prepare(self):
        self.write(self.path, sealed(0, 150), 0)
        self.put(0)

    def put(self, version):
        super().put(version)
        if version == 137:
            self.write(self.path, sealed(1, 150), 0)

    def get(self):
        return super().get() if version_in(read(self.path)[:150], 150) >= 0 else -1


class SecondPage(Slots):
    """The same, but the rare write has the size of the others."""

    def prepare(self):
        self.write(self.path, sealed(0, self.size), self.size)
        self.put(0)

    def put(self, version):
        super().put(version)
        if version == 137:
            self.write(self.path, sealed(1, self.size), self.size)

    def get(self):
        page = read(self.path)[self.size : 2 * self.size]
        return super().get() if version_in(page, self.size) >= 0 else -1


def generated(seed):
    draw = random.Random(seed)
    return [
        draw.choice([Slots, Rename, Log, Counter, Journal, Generations])(
            draw.choice([16, 100, 512, 4096, 16384, draw.randrange(16, 20000)]),
            draw.choice(["", "sub/", "sub/../", "./"])
            + draw.choice(["s", "a b", "é>", 'q"'])
            + str(i),
            draw.choice([0, 4096, draw.randrange(9000)]),
            draw.choice(["pwrite", "write", "writev"]),
        )
        for i in range(draw.randint(1, 2))
    ]


STORES = {
    "record": InPlace(),
    "record-over-sectors": InPlace(2000),
    "page": InPlace(16384),
    "slots": Slots(),
    "rename": Rename(10000),
    "rewrite": Rewrite(),
    "log": Log(3000),
    "counter": Counter(),
    "journal": Journal(9000),
    "generations": Generations(),
    "mapped": Mapped(),
    "mapped-msync": Mapped(style="msync"),
    "mapped-fsync": Mapped(style="fsync"),
    "second-page": SecondPage(100, start=800),
    "forgetful": Forgetful(),
    "rare": Rare(start=256, size=100),
}


def main(name, verb, seed="0"):
    stores = generated(int(seed)) if name == "generated" else [STORES[name]]
    if verb == "prepare":
        os.mkdir("sub")
        for store in stores:
            store.prepare()
    elif verb == "run":
        for version in range(1, 300 if name in ("rare", "second-page") else 9):
            for store in stores:
                store.put(version)
            print(version, flush=True)
    else:
        printed = int([b"0", *read(os.environ["PMBENCH_PRINTED"]).split()][-1])
        for store in stores:
            version = store.get()
            if not printed <= version <= printed + 1:
                sys.exit(f"{store.path} has version {version}, and {printed} was acknowledged")


if __name__ == "__main__":
    main(*sys.argv[1:])
