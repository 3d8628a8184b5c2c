"""Draws a whole run from a seed. Most draws are meant to pass the plan, and some not to."""

import random

from runs.model import Case
from support import CPUS, KIB

ENGINES = dict(
    posixaio=2,
    pvsync2=2,
    psync=40,
    direct=6,
    mmap=8,
    fsdax=6,
    libpmem=4,
    pmemblk=2,
    io_uring=5,
    libaio=3,
    mpiio=3,
    null=2,
)
EMULATED = ("fsdax", "libpmem", "pmemblk")
PATTERNS = dict(write=30, randwrite=22, read=10, randread=7, rw=6, randrw=8)
FORMATS = ("data", "data.$jobnum", "data.$filenum", "$jobname.$jobnum", "./data.$jobnum.$filenum")
NOT_WITH_APPEND = "offset filesize io_size bsrange bssplit loops time_based ramp_time".split()
NOT_WITH_APPEND += ["latency_target"]

# These leave the bytes and their places alone, so any job may have them.
ANYWHERE = dict(
    description=["text"],
    audit=[1],
    kb_base=[1000],
    randrepeat=[0],
    randseed=[1, 77],
    refill_buffers=[1],
    invalidate=[0, 1],
    fadvise_hint=[0, "random"],
    cpus_allowed=[CPUS[0]],
    cpus_allowed_policy=["shared", "split"],
    numa_cpu_nodes=["all"],
    numa_mem_policy=["local"],
    timing=["sampled", "off"],
    gtod_reduce=[1],
    disable_lat=[1],
    disable_clat=[1],
    percentile_list=["50:99"],
    new_group=[1],
    cpumask=[1 << CPUS[0]],
    scramble_buffers=[0],
    buffer_compress_percentage=[10],
    buffer_compress_chunk=[256],
    dedupe_percentage=[30],
    fsync_on_close=[1],
    steadystate=["iops:1%", "bw_slope:1m"],
    steadystate_duration=[2],
    steadystate_ramp_time=[1],
    steadystate_check_interval=["500ms"],
    write_bw_log=["../log"],
    write_iops_log=["../log"],
    write_lat_log=["../log"],
    log_avg_msec=[2],
    log_max_value=[1],
    log_offset=[1],
    log_unix_epoch=[1],
    per_job_logs=[0],
    allow_file_create=[0, 1, 1],
    fail_on=["above-ceiling,fio-sync"],
    **{
        "min.iops": ["any"],
        "max.iops": ["1000G"],
        "max.commit.p99": ["any"],
        "expect.namespace": ["any"],
    },
)
SYNCS = dict(fsync=[8], fdatasync=[5], end_fsync=[1], sync=["dsync"])
BATCHES = dict(
    iodepth_batch=[0, 3],
    iodepth_batch_complete_min=[0, 3],
    iodepth_batch_complete_max=[2],
    iodepth_low=[2],
)
RING = dict(
    fixedbufs=[1],
    registerfiles=[1],
    sqthread_poll=[1],
    sqthread_poll_cpu=[CPUS[-1]],
    force_async=[2],
)
NEW_FILES = dict(overwrite=[0, 1], fallocate=["posix", "truncate"])
BY_ENGINE = dict(
    psync=dict(SYNCS, **NEW_FILES, direct=[0, 1], buffered=[1]),
    pvsync2=dict(SYNCS, hipri=[1]),
    posixaio=dict(SYNCS, **BATCHES),
    direct=SYNCS,
    mmap=dict(direct=[1], fsync=[8], end_fsync=[1], prefault=[0], huge_pages=[0]),
    fsdax=dict(
        store=["clflush", "cached"],
        fence_every=[0, 4],
        copy=["sse2"],
        prefault=[0],
        load=["registers"],
        prefetch=[0],
    ),
    libpmem=dict(direct=[1], sync=[1]),
    io_uring=dict(SYNCS, **BATCHES, **RING, **NEW_FILES, direct=[1]),
    libaio=dict(BATCHES, direct=[1], fdatasync=[5]),
    mpiio=dict(end_fsync=[1], mpi_hints=["cb_nodes=1"]),
)


class Dice(random.Random):
    """dice(30) is true 30 times in 100, and dice.some(30, ...) draws each option that often."""

    def __call__(self, percent):
        return self.random() * 100 < percent

    def one(self, *values):
        return self.choice(values)

    def weighted(self, weights):
        return self.choices(list(weights), list(weights.values()))[0]

    def some(self, percent, **table):
        return {key: self.choice(values) for key, values in table.items() if self(percent)}


def target(dice, engine, layout):
    if engine == "pmemblk" and dice(90):
        return dict(filename="pool")
    if dice(68):
        lists = () if layout else ("f:g", "g:l/f")
        return dict(filename=dice.one("f", "f", "f", "f", "f", "./f", "g", "d/f", "l/f", *lists))
    return {
        **dice.some(50, directory=["d", "l", "d:e", "d:l"], filename_format=FORMATS),
        **dice.some(0 if layout else 30, nrfiles=[2, 3]),
    }


def layout(dice, bs):
    kind = dice.weighted({"ior": 12, "mpi-io-test": 6, "hacc": 1})
    job = dict(layout=kind, **dice.some(20, rw=["write", "write", "read"], read_shift=[1]))
    if kind == "hacc":
        return dict(job, particles=dice.one(2048, 2048, 1000))
    if kind == "ior":
        job["size"] = bs * dice.one(1, 4, 8)
    return dict(job, **dice.some(60, segments=[2, 3]))


def pattern(dice, bs, engine):
    rw, whole_blocks = dice.weighted(PATTERNS), engine == "pmemblk"
    if engine == "fsdax" and dice(15):
        return dict(rw="chase")
    job = dict(rw=rw, **dice.some(6, file_service_type=["sequential", "random", "roundrobin:3"]))
    job.update(dice.some(6, openfiles=[1, 2]))
    if rw.endswith("rw"):
        job.update(dice.some(25, rwmixread=[20, 80], rwmixwrite=[30]))
    if rw.startswith("rand"):
        skews = ["zipf:1.2", "pareto:0.2", "normal:10", "zoned:80/20:20/80"]
        job.update(dice.some(8, norandommap=[1], random_distribution=skews, percentage_random=[50]))
        job.update(dice.some(0 if whole_blocks else 8, blockalign=[512, 2 * bs]))
    if dice(10):
        job["rw"] += f":{dice.one(2, 4) if rw.startswith('rand') else dice.one(bs, 3 * bs, 512)}"
    if not whole_blocks:
        pair, split = f"{bs},{2 * bs}", f"{bs}/60:{2 * bs}/40"
        job.update(dice.some(6, bs=[pair], bsrange=[f"{bs}-{3 * bs}"], bssplit=[split]))
    return job


def geometry(dice, bs, has_size):
    size = bs * dice.one(8, 12, 16, 32) + dice.one(0, 0, 0, 100)
    job = dict(size=size, **dice.some(10, io_size=[3 * bs, 2 * size, "50%"], number_ios=[3, 20]))
    ranges = [f"{least}-{2 * size}" for least in (size, 64)]
    job.update(dice.some(8, loops=[2], filesize=[2 * size, size, *ranges]))
    job.update(dice.some(22, offset=[bs, 4 * bs, 4 * bs, 4 * KIB, 4 * KIB, 512, 512, 72]))
    # A percentage for a file that pmbench names would be of the whole disk.
    if has_size:
        job.update(dice.some(20, size=["100%", "50%"], offset=["25%", "50%"]))
        job.update(dice.some(4, offset_increment=["25%"], offset_align=[4 * KIB]))
        if dice(10):
            del job["size"]
    return job


def limits(dice):
    job = dice.some(9, runtime=["5ms", "15ms"], ramp_time=["3ms"])
    if "runtime" in job and dice(75):
        job["time_based"] = 1
    # The search is a part of the ramp, so the checks know of it by that.
    if "ramp_time" in job and dice(40):
        job.update(latency_target=dice.one(1, "10s"), latency_window="1ms")
        job.update(dice.some(50, latency_percentile=[99.9]))
    job.update(dice.some(3, rate_iops=[5000], rate=[20 << 20], startdelay=["4ms"], exitall=[1]))
    if "rate" in job or "rate_iops" in job:
        job.update(dice.some(40, rate_process=["poisson"], rate_scope=["job"]))
    return dict(job, **dice.some(2, thinktime=[100], thinktime_blocks=[4]))


def section(dice, engines, case, threads, sized, verifies):
    """Draws a section. `sized` has the files that will exist, and gains those that it writes."""
    engine = dice.weighted(engines)
    beside = list(case.groups[-1].values())
    is_layout = not beside and dice(18)
    aligned = engine in ("direct", "libaio", "pmemblk")
    bs = dice.weighted({4 * KIB: 12, 8 * KIB: 3, 512: 3, **({} if aligned else {64: 1, 1000: 1})})
    if engine == "pmemblk":
        bs = dice.one(4 * KIB, 4 * KIB, 4 * KIB, 512, 256 * KIB)
    job = dict(ioengine=engine, bs=bs, numjobs=threads, **target(dice, engine, is_layout))
    if verifies and beside and dice(80):
        job.pop("filename", None)
    names = job.get("filename", "").replace("./", "").replace("l/", "d/").split(":")
    if is_layout:
        job.update(layout(dice, bs))
        if threads == 1 and "filename" in job and "mpiio" in engines and dice(10 * case.ranks**2):
            job.update(ioengine="mpiio", collective=1)
    else:
        has_size = engine != "null" and "filename" in job and sized.issuperset(names)
        job.update(pattern(dice, bs, engine), **geometry(dice, bs, has_size))
        job.update(limits(dice))
        if threads * case.ranks > 1 and dice(95 if verifies else 55):
            step = bs * (33 if verifies else dice.one(4, 32))
            job.pop("offset_increment", None)
            job.update(dict(range="split") if dice(60) else dict(offset_increment=step))
        if job["rw"] == "write" and "size" in job and engine != "null" and dice(25):
            job = {
                key: value for key, value in job.items() if key not in NOT_WITH_APPEND or dice(5)
            }
            job["file_append"] = 1
        elif job["rw"].endswith("rw") and "size" in job and not verifies and dice(40):
            job = {key: value for key, value in job.items() if key not in NOT_WITH_APPEND}
            job.update(file_append=1, filesize=bs * dice.one(4, 32, 100))
    writes = "read" not in job.get("rw", "") and job.get("rw") != "chase"
    if writes and verifies and engine != "null":
        job.update(verify="xxhash", **dice.some(50, do_verify=[0]))
        job.update(dice.some(6, verify_interval=[512, 3000, 8192], verify_pattern=["0xab"]))
    elif writes:
        job.update(dice.some(6, zero_buffers=[1], buffer_pattern=["0xdeadbeef"]))
    if engine in EMULATED:
        job["emulate"] = 1
    if engine in ("io_uring", "libaio", "posixaio"):
        job["iodepth"] = dice.one(1, 4, 16)
    job.update(dice.some(8, **BY_ENGINE.get(job["ioengine"], {})), **dice.some(1.5, **ANYWHERE))
    job.update(dice.some(14, unlink=[0, 1, 1, "new", "new"], optional=[1], group_reporting=[1]))
    job.update(dice.some(35, repeat=[2, 2, 3]))
    if writes and engine != "null" and job.get("unlink", 0) == 0:
        sized.update(names)
    return job


def verified_read(dice, name, writer):
    """Draws a section that reads back what an earlier one stamped."""
    keep = ("ioengine", "emulate", "bs", "numjobs", "directory", "nrfiles", "filename", "size")
    keep += ("filesize", "offset", "offset_increment", "range", "layout", "segments", "particles")
    keep += ("verify_interval",)
    job = {key: writer[key] for key in keep if key in writer}
    if "filename" not in job:
        form = writer.get("filename_format", "$jobname.$jobnum.$filenum")
        job["filename_format"] = form.replace("$jobname", name)
    rw = "read" if "layout" in job else dice.one("read", "randread")
    return dict(job, rw=rw, verify="xxhash", **dice.some(40, repeat=[2]))


def sweep(dice, engines, ranks, job):
    """Replaces one option of a section, or adds a flag, with a sweep."""
    choices = dict(bs="4096,8192", ioengine=",".join(dice.sample(sorted({*engines} - {"null"}), 2)))
    if "pmemblk" in engines and dice(15):
        choices.update(ioengine=dice.one("psync,pmemblk", "pmemblk,mmap"))
    choices.update(size="65536,32768", unlink="1,0")
    if ranks == 1:
        choices.update(numjobs="2,1")
    if job and "layout" not in job:
        choices.update(rw="write,randwrite", offset="0,16384")
    key = dice.choice(sorted(choices))
    job.pop(key, None)
    job[f"sweep.{key}"] = choices[key]
    if key == "ioengine":
        job["emulate"] = 1


def generate(seed, available=ENGINES):
    dice = Dice(seed)
    engines = {name: weight for name, weight in ENGINES.items() if name in available}
    ranks = dice.one(2, 2, 3) if dice(4) and "mpiio" in engines else 1
    sizes = [64 * KIB, 256 * KIB, 256 * KIB, 512 * KIB, 300_000, 256 * KIB + 512]
    files = {name: dice.choice(sizes) for name in ("f", "g", "d/f") if dice(45)}
    files.update(dice.some(10, **{name: sizes for name in ("data", "data.1", "a.0.0", "d/data")}))
    case = Case([], {}, {**files, "bystander": 5000, "d/f.0": 100}, ranks)
    sized, verify_percent, earlier = set(files), dice.one(0, 60, 60, 100), []
    # `verify` takes one --numjobs for all the sections of a run with ranks.
    per_rank = dice.one(1, 1, 2)
    for name in "abcd"[: dice.weighted({1: 3, 2: 4, 3: 3, 4: 2})]:
        # A layout runs alone.
        if not case.groups or dice(75) or any("layout" in job for job in case.groups[-1].values()):
            earlier = [(s, job) for group in case.groups for s, job in group.items()]
            earlier = [
                (s, job) for s, job in earlier if "verify" in job and job.get("rw") != "read"
            ]
            case.groups.append({})
        group = case.groups[-1]
        threads = per_rank if ranks > 1 else dice.one(1, 1, 1, 2, 2, 3, 4)
        if earlier and not group and dice(25):
            job = verified_read(dice, *dice.choice(earlier))
        else:
            job = section(dice, engines, case, threads, sized, dice(verify_percent))
        if not group and len(case.groups) > 1 and dice(10):
            job["wait_for"] = next(iter(case.groups[-2]))
        group[name] = dict(job, **dice.some(2, name=[f"{name}-renamed"]))
    # The order of two sweeps in one group is not modelled.
    if dice(6):
        sweep(dice, engines, ranks, case.flags)
    else:
        for group in (group for group in case.groups if dice(15)):
            sweep(dice, engines, ranks, dice.choice(list(group.values())))
    case.flags.update(dice.some(4, repeat=[2]))
    return case
