/* The option table. A new option is one row here and one field of struct pmb_job. */
#include "option.h"

#define JOB "Job"
#define PATTERN "Access pattern"
#define RANGE "Size and range"
#define TARGET "Target"
#define STACK "Stack"
#define DURABILITY "Durability"
#define VERIFY "Checking data"
#define QUEUE "Queued engines"
#define MAPPING "Mapped engines"
#define LOGS "Logs"
#define TRACE "Traces"
#define HPC "HPC layouts and MPI"
#define TIME "Time and order"
#define THREADS "Threads and placement"
#define REPORT "Measuring and reporting"
#define CHECK "Pass or fail"
#define INERT "Accepted from fio, with no effect"

/* The parser pmb_value_KIND and the field that it fills, by the form of the value. */
#define SETS(kind, field)                                                                          \
	.parse = pmb_value_##kind, .offset = offsetof(struct pmb_job, field),                      \
	.field_bytes = sizeof(((struct pmb_job *)0)->field)
#define SWITCH(kind, field) .info.form = PMB_FORM_SWITCH, SETS(kind, field)
#define PAIR(kind, field) .info.form = PMB_FORM_PAIR, SETS(kind, field)
#define LIST(kind, field) .info.form = PMB_FORM_LIST, SETS(kind, field)
#define VERBATIM(kind, field) .info.form = PMB_FORM_VERBATIM, SETS(kind, field)
#define PREFIX(field) .info.form = PMB_FORM_PREFIX, SETS(text, field), .max = 4000
#define CHECKS(kind) .parse = pmb_value_##kind, .offset = PMB_NO_FIELD
#define CHECKS_SWITCH .info.form = PMB_FORM_SWITCH, CHECKS(flag)
#define CHECKS_WORDS(text) .info.words = (text), CHECKS(keyword)
#define WORDS(list) .info.words = PMB_WORDS(list)
#define NEEDS(bits) .info.needs = (bits)

/* After the help come what the option needs, its parser and field, and its least and most. */
#define ROW(name_, alias_, topic_, syntax_, default_, help_, ...)                                  \
	{                                                                                          \
		.info.name = (name_), .info.alias = (alias_), .info.topic = (topic_),              \
		.info.syntax = (syntax_), .info.default_text = (default_), .info.help = (help_),   \
		__VA_ARGS__                                                                        \
	}
/* clang-format off */
const struct pmb_option pmb_options[] = {
	ROW("name", NULL, JOB, "TEXT", NULL,
	    "Names the result. Files are still named after the section. In a global section it "
	    "has no effect, as in fio.", VERBATIM(text, name), .max = 255),
	ROW("description", NULL, JOB, "TEXT", NULL,
	    "Is saved with the result, and shown in its reports.", VERBATIM(text, description)),
	ROW("ioengine", NULL, JOB, "ENGINE", "psync",
	    "Chooses the I/O path. 'pmbench probe PATH' lists those that a target supports.",
	    SETS(word, ioengine), .max = 64),
	ROW("mode", NULL, JOB, PMB_WORDS(PMB_IO_MODES), "none",
	    "Moves the job onto this I/O mode, with the same bytes, order and durability. It "
	    "chooses the stack, the engine and the kind of sync, and implies scratch=1. "
	    "sweep.mode=all tries every mode.", WORDS(PMB_IO_MODES), SETS(keyword, mode)),
	ROW("optional", NULL, JOB, "0|1", "0",
	    "Skips the job, with the reason shown, where it cannot run.", SWITCH(flag, optional)),
	ROW("audit", NULL, JOB, "0|1", "0",
	    "Audits the set-up of the job's target, as probe does, and makes the report one on the "
	    "health of that memory. It is refused under mpirun.", SWITCH(flag, audit)),
	ROW("kb_base", NULL, JOB, "1024|1000", "1024",
	    "Sets what k, M, G, T and P multiply by. KiB, MiB and so on are always powers of "
	    "1024.", SETS(kb_base, kb_base)),

	ROW("rw", "readwrite", PATTERN, "read|write|rw|randread|randwrite|randrw|chase[:N]", "read",
	    "Chooses reads, writes or a mix, in sequential or random order. In chase, each "
	    "address depends on the data before, and bs is 64 unless set. With :N, a sequential "
	    "job skips N bytes after each operation, and a random one does N in a row.",
	    NEEDS(PMB_NEED_GENERATOR), WORDS(PMB_RWS), SETS(rw, rw)),
	ROW("rwmixread", NULL, PATTERN, "PERCENT", "50",
	    "Sets the share of reads in a mix.", NEEDS(PMB_NEED_MIX), SETS(share, rwmixread)),
	ROW("rwmixwrite", NULL, PATTERN, "PERCENT", NULL,
	    "Sets the share of writes in a mix. It replaces an earlier rwmixread.",
	    NEEDS(PMB_NEED_MIX), SETS(rwmixwrite, rwmixread)),
	ROW("percentage_random", NULL, PATTERN, "PERCENT[,PERCENT]", "100",
	    "Sets how many operations of a random job jump; the rest follow the one before. Two "
	    "values are for reads and writes.", NEEDS(PMB_NEED_RANDOM),
	    PAIR(share_pair, percentage_random)),
	ROW("bs", "blocksize", PATTERN, "SIZE[,SIZE]", "4k",
	    "Sets the bytes in one operation. Two values are for reads and writes. If the job also "
	    "has bssplit or bsrange, that wins. To force one size, pass --sweep.bs=SIZE.",
	    NEEDS(PMB_NEED_BLOCK_SIZE), PAIR(bytes_pair, bs_bytes), .min = 1,
	    .max = PMB_MAX_BLOCK_BYTES),
	ROW("bsrange", "blocksize_range", PATTERN, "SIZE-SIZE[,SIZE-SIZE]", NULL,
	    "Draws each size from the multiples of the first, up to the second.",
	    NEEDS(PMB_NEED_PLAIN), PAIR(bsrange, sizes), .min = 1, .max = PMB_MAX_BLOCK_BYTES),
	ROW("bssplit", NULL, PATTERN, "SIZE/PERCENT[:...][,...]", NULL,
	    "Draws each size from a list of up to 16, such as 4k/70:64k/30.", NEEDS(PMB_NEED_PLAIN),
	    PAIR(bssplit, sizes), .min = 1, .max = PMB_MAX_BLOCK_BYTES),
	ROW("blockalign", "ba", PATTERN, "SIZE[,SIZE]", NULL,
	    "Aligns random offsets to this, instead of the least block size.",
	    NEEDS(PMB_NEED_PLAIN | PMB_NEED_RANDOM), PAIR(bytes_pair, blockalign_bytes), .min = 1,
	    .max = PMB_MAX_BLOCK_BYTES),
	ROW("random_distribution", NULL, PATTERN, "random|zipf:THETA|pareto:H|normal:PERCENT|zoned:ZONES",
	    "random",
	    "Makes some blocks likelier than others. They are scattered over the range, and the "
	    "same for every thread. zoned:60/10:40/90 sends 60% of the operations to the first 10% of "
	    "the range, and 40% to the rest.", NEEDS(PMB_NEED_RANDOM), WORDS(PMB_SKEWS),
	    SETS(distribution, distribution)),
	ROW("rate", NULL, PATTERN, "SIZE[,SIZE]", NULL,
	    "Holds each thread to this many bytes a second; 0 is no limit. Latency is then also "
	    "reported from the intended start.", NEEDS(PMB_NEED_PLAIN),
	    PAIR(bytes_pair, rate_bytes)),
	ROW("rate_iops", NULL, PATTERN, "N[,N]", NULL,
	    "Holds each thread to this many reads, and writes, a second.", NEEDS(PMB_NEED_PLAIN),
	    PAIR(count_pair, rate_iops)),
	ROW("rate_scope", NULL, PATTERN, PMB_WORDS(PMB_RATE_SCOPES), "thread",
	    "Chooses whether rate and rate_iops are for each thread, as in fio, or for the whole "
	    "job. A job's rate is divided equally among its threads and ranks.", NEEDS(PMB_NEED_RATE),
	    WORDS(PMB_RATE_SCOPES), SETS(keyword, rate_scope)),
	ROW("rate_process", NULL, PATTERN, PMB_WORDS(PMB_RATE_PROCESSES), "linear",
	    "Chooses whether operations are due at even intervals, or at random ones with the same "
	    "mean, as the requests of many independent clients are.", NEEDS(PMB_NEED_RATE),
	    WORDS(PMB_RATE_PROCESSES), SETS(keyword, rate_process)),
	ROW("norandommap", NULL, PATTERN, "0|1", "0",
	    "Draws each random offset independently. Otherwise a pass visits every block once.",
	    NEEDS(PMB_NEED_RANDOM), SWITCH(flag, norandommap)),
	ROW("randrepeat", "allrandrepeat", PATTERN, "0|1", "1",
	    "Uses the same random sequence in every run.", SWITCH(flag, randrepeat)),
	ROW("randseed", NULL, PATTERN, "N", NULL,
	    "Seeds the random sequence.", SETS(count, randseed)),
	ROW("zero_buffers", NULL, PATTERN, "0|1", "0",
	    "Writes zeros instead of random bytes. A job that only reads, or has create_only, fills "
	    "its new files with zeros.", SWITCH(flag, zero_buffers)),
	ROW("buffer_pattern", NULL, PATTERN, "0xHEX", NULL,
	    "Fills each write with these bytes, again and again. With buffer_compress_percentage "
	    "they take the place of the zeros.", NEEDS(PMB_NEED_WRITES),
	    SETS(byte_pattern, buffer_pattern)),
	ROW("refill_buffers", NULL, PATTERN, "0|1", "0",
	    "Makes new random bytes for every write.", NEEDS(PMB_NEED_WRITES),
	    SWITCH(flag, refill_buffers)),
	ROW("scramble_buffers", NULL, PATTERN, "0|1", "1",
	    "Changes a word in every 512 bytes before each system call that writes, so that no two "
	    "blocks are alike.", NEEDS(PMB_NEED_WRITES), SWITCH(flag, scramble_buffers)),
	ROW("buffer_compress_percentage", NULL, PATTERN, "PERCENT", "0",
	    "Makes this share of each write zeros, and the rest new random bytes.",
	    NEEDS(PMB_NEED_WRITES), SETS(share, compress_percent)),
	ROW("dedupe_percentage", NULL, PATTERN, "PERCENT", "0",
	    "Has this share of the writes repeat the bytes of the write before, and the rest make new "
	    "ones.", NEEDS(PMB_NEED_WRITES), SETS(share, dedupe_percent)),
	ROW("buffer_compress_chunk", NULL, PATTERN, "SIZE", "512",
	    "Repeats the random part and the zeros at this interval; 0 is the whole block.", NEEDS(PMB_NEED_WRITES),
	    SETS(bytes, compress_chunk_bytes), .max = PMB_MAX_BLOCK_BYTES),

	ROW("size", NULL, RANGE, "SIZE|PERCENT%", NULL,
	    "Sets the bytes that each thread covers, divided among its files. Without it, "
	    "existing targets are used whole.", NEEDS(PMB_NEED_SIZE), SETS(amount, size),
	    .max = PMB_MAX_SIZE_BYTES),
	ROW("io_size", "io_limit", RANGE, "SIZE|PERCENT%", NULL,
	    "Sets the bytes that each thread transfers, without changing the range.",
	    NEEDS(PMB_NEED_PLAIN | PMB_NEED_QUOTA), SETS(amount, io_size),
	    .max = PMB_MAX_SIZE_BYTES),
	ROW("filesize", NULL, RANGE, "SIZE[-SIZE]", NULL,
	    "Sets the size of each file, or a range to draw it from.", NEEDS(PMB_NEED_PLAIN),
	    SETS(bytes_range, filesize_bytes), .min = 1, .max = PMB_MAX_SIZE_BYTES),
	ROW("offset", "fileoffset", RANGE, "SIZE|PERCENT%", NULL,
	    "Sets where the range starts in each file.", NEEDS(PMB_NEED_PLAIN),
	    SETS(amount, offset), .max = PMB_MAX_SIZE_BYTES),
	ROW("offset_increment", NULL, RANGE, "SIZE|PERCENT%", NULL,
	    "Starts each thread this much further on than the one before.", NEEDS(PMB_NEED_PLAIN),
	    SETS(amount, offset_increment), .max = PMB_MAX_SIZE_BYTES),
	ROW("offset_align", NULL, RANGE, "SIZE", NULL,
	    "Rounds an offset given as a percentage up to a multiple of this, instead of the "
	    "block size.", SETS(bytes, offset_align_bytes), .max = PMB_MAX_SIZE_BYTES),
	ROW("number_ios", NULL, RANGE, "N", NULL,
	    "Stops each thread after this many operations.", NEEDS(PMB_NEED_PLAIN),
	    SETS(count, number_ios), .max = PMB_MAX_SIZE_BYTES),
	ROW("loops", NULL, RANGE, "N", "1",
	    "Sets the number of passes.", NEEDS(PMB_NEED_TIME | PMB_NEED_QUOTA),
	    SETS(count, loops), .min = 1, .max = UINT32_MAX),
	ROW("range", NULL, RANGE, PMB_WORDS(PMB_SHARINGS), "shared",
	    "Chooses whether threads use the same bytes of a shared target, as in fio, or a "
	    "part of size each.", NEEDS(PMB_NEED_PLAIN), WORDS(PMB_SHARINGS), SETS(keyword, range)),

	ROW("directory", NULL, TARGET, "PATH[:PATH...]", NULL,
	    "Sets where the files are. Threads with generated file names take several "
	    "directories in turn.", VERBATIM(paths, directory)),
	ROW("filename", NULL, TARGET, "PATH[:PATH...]", NULL,
	    "Names files or devices, which all threads share. Write \\: for a colon in a name. "
	    "A section adds to the global list, and a flag replaces it.",
	    VERBATIM(paths, filename)),
	ROW("filename_format", NULL, TARGET, "TEXT", "$jobname.$jobnum.$filenum",
	    "Sets how file names are generated when there is no filename.",
	    NEEDS(PMB_NEED_GENERATED_NAMES), VERBATIM(filename_format, filename_format),
	    .max = 1024),
	ROW("nrfiles", "nr_files", TARGET, "N", "1",
	    "Sets the number of generated files for each thread.",
	    NEEDS(PMB_NEED_PLAIN | PMB_NEED_GENERATED_NAMES), SETS(count, nrfiles), .min = 1,
	    .max = PMB_MAX_FILES),
	ROW("openfiles", NULL, TARGET, "N", "0",
	    "Lets only this many of a thread's files take turns; when one is done, the next joins "
	    "them. 0 means all. Every file is still opened before the clock starts.",
	    NEEDS(PMB_NEED_PLAIN), SETS(count, openfiles), .max = UINT32_MAX),
	ROW("file_service_type", NULL, TARGET, "roundrobin|sequential|random[:N]", "roundrobin",
	    "Chooses the next file. With :N, a thread stays on a file for N operations.",
	    WORDS(PMB_SERVICES), SETS(service, file_service), .min = 1, .max = UINT32_MAX),
	ROW("allow_file_create", NULL, TARGET, "0|1", "1",
	    "Lets the job create files that are missing.", SWITCH(flag, allow_file_create)),
	ROW("overwrite", NULL, TARGET, "0|1", NULL,
	    "Chooses whether a new file is written in full before the clock starts. With 0, one that "
	    "system calls only write is just allocated, as in fio. That is the default if they write "
	    "it once, in order, in a job with no repeat, sweep or mode.", SWITCH(flag, overwrite)),
	ROW("fallocate", NULL, TARGET, PMB_WORDS(PMB_FALLOCATES), "native",
	    "Chooses how such a file is allocated, and implies overwrite=0. With none it starts empty, "
	    "with keep it has blocks but no size, and with truncate a size but no blocks. 0 means "
	    "none and 1 means posix.", WORDS(PMB_FALLOCATES), SETS(fallocate, fallocate)),
	ROW("create_on_open", NULL, TARGET, "0|1", "0",
	    "Means fallocate=none. The file is still created before the clock starts.",
	    SWITCH(flag, create_on_open)),
	ROW("create_only", NULL, TARGET, "0|1", "0",
	    "Makes the job's files, written in full, and does no I/O on them.", NEEDS(PMB_NEED_PLAIN),
	    SWITCH(flag, create_only)),
	ROW("file_append", NULL, TARGET, "0|1", "0",
	    "Writes size bytes after the end of each file, in one pass, so that allocation is "
	    "measured too. With rw=randrw or rw=rw, the job also reads the first filesize bytes of "
	    "each file, as a log-structured store does.", NEEDS(PMB_NEED_PLAIN),
	    SWITCH(flag, file_append)),
	ROW("unlink", NULL, TARGET, PMB_WORDS(PMB_UNLINKS), "0",
	    "Deletes the files afterwards. With new, it deletes only those that this run made. With "
	    "1, a job that writes also deletes files that were there before the run.", WORDS(PMB_UNLINKS), SWITCH(keyword, unlink)),
	ROW("scratch", NULL, TARGET, "0|1", "0",
	    "Leaves the job's own files alone. It runs on new files of the same size, which are "
	    "deleted when the run ends. With no size to go by, they take a twentieth of the free "
	    "space, up to $past_caches(1g), or 128 MiB on a disk.", SWITCH(flag, scratch)),
	ROW("invalidate", NULL, TARGET, "0|1", "1",
	    "Drops the files from the page cache before the job starts.", SWITCH(flag, invalidate)),
	ROW("fadvise_hint", NULL, TARGET, PMB_WORDS(PMB_ADVICES), "1",
	    "Tells the kernel how to read ahead. With 1, the advice follows rw.",
	    WORDS(PMB_ADVICES), SETS(keyword, fadvise_hint)),
	ROW("emulate", NULL, TARGET, "0|1", "0",
	    "Lets a DAX engine run on an ordinary file. The result is labelled emulated.",
	    SWITCH(flag, emulate)),
	ROW("memory_node", NULL, TARGET, "N|local|none", "none",
	    "Makes the target anonymous memory on this NUMA node. The result is labelled "
	    "volatile.", SETS(memory_node, memory_node)),

	ROW("namespace", NULL, STACK, "NAME", NULL,
	    "Builds the job's stack on this namespace, such as namespace0.0, and afterwards puts "
	    "its mode back. Its data is lost, so it needs --destroy-data.",
	    SETS(word, namespace_name), .max = 31),
	ROW("namespace_mode", NULL, STACK, PMB_WORDS(PMB_MODES), NULL,
	    "Chooses the mode. By default it is sector for btt, devdax for devdax, and otherwise "
	    "fsdax.", NEEDS(PMB_NEED_NAMESPACE), WORDS(PMB_MODES), SETS(keyword, namespace_mode)),
	ROW("namespace_map", NULL, STACK, PMB_WORDS(PMB_MAPS), "dev",
	    "Keeps the page metadata of fsdax and devdax on the device or in DRAM.",
	    NEEDS(PMB_NEED_NAMESPACE), WORDS(PMB_MAPS), SETS(keyword, namespace_map)),
	ROW("namespace_align", NULL, STACK, "SIZE", "2m",
	    "Sets the alignment of fsdax and devdax.", NEEDS(PMB_NEED_NAMESPACE),
	    SETS(bytes, namespace_align_bytes), .min = 4096, .max = PMB_GIB),
	ROW("sector_size", NULL, STACK, "SIZE", "4096",
	    "Sets the sector size of sector mode.", NEEDS(PMB_NEED_NAMESPACE),
	    SETS(bytes, sector_bytes), .min = 512, .max = 65536),
	ROW("filesystem", NULL, STACK, PMB_WORDS(PMB_FILESYSTEMS), NULL,
	    "Chooses the filesystem, which is aligned for 2 MiB pages. By default it is none for "
	    "devdax, and otherwise xfs.", NEEDS(PMB_NEED_NAMESPACE), WORDS(PMB_FILESYSTEMS),
	    SETS(keyword, filesystem)),
	ROW("dax", NULL, STACK, "0|1", NULL,
	    "Mounts with DAX. By default it is on for the engines that need it.",
	    NEEDS(PMB_NEED_NAMESPACE), SWITCH(flag, dax)),

	ROW("direct", NULL, DURABILITY, "0|1", "0",
	    "Bypasses the page cache with O_DIRECT. With libpmem, it chooses non-temporal "
	    "stores, and with mmap an msync after each write.", NEEDS(PMB_NEED_SYNCS), SWITCH(flag, direct)),
	ROW("buffered", NULL, DURABILITY, "0|1", NULL,
	    "Is the opposite of direct.", NEEDS(PMB_NEED_SYNCS), SWITCH(inverse, direct)),
	ROW("sync", NULL, DURABILITY, PMB_WORDS(PMB_OPEN_SYNCS), "none",
	    "Opens files with O_SYNC or O_DSYNC; 0 means none and 1 means sync. With libpmem, "
	    "it fences each write.", NEEDS(PMB_NEED_WRITES | PMB_NEED_SYNCS), WORDS(PMB_OPEN_SYNCS),
	    SETS(sync, sync)),
	ROW("fsync", NULL, DURABILITY, "N", "0",
	    "Calls fsync after every N writes, within that write's latency.",
	    NEEDS(PMB_NEED_WRITES | PMB_NEED_SYNCS), SETS(count, fsync), .max = UINT32_MAX),
	ROW("fdatasync", NULL, DURABILITY, "N", "0",
	    "Calls fdatasync after every N writes, within that write's latency.",
	    NEEDS(PMB_NEED_WRITES | PMB_NEED_SYNCS), SETS(count, fdatasync), .max = UINT32_MAX),
	ROW("end_fsync", NULL, DURABILITY, "0|1", "0",
	    "Syncs the written files when the job ends. For fsdax and devdax, that is one last "
	    "fence.", NEEDS(PMB_NEED_WRITES),
	    SWITCH(flag, end_fsync)),
	ROW("fsync_on_close", NULL, DURABILITY, "0|1", "0",
	    "Means end_fsync, since files stay open for the whole job.", NEEDS(PMB_NEED_WRITES),
	    SWITCH(flag, fsync_on_close)),

	ROW("verify", NULL, VERIFY, "METHOD", NULL,
	    "Stamps each written sector, and reads it back. Any of fio's method names will do, "
	    "such as xxhash or crc32c: all mean xxHash.", SETS(verify, verify)),
	ROW("do_verify", NULL, VERIFY, "0|1", "1",
	    "Reads the data back after the job. With 0, that is left to 'pmbench verify'.",
	    NEEDS(PMB_NEED_VERIFY), SWITCH(flag, do_verify)),
	ROW("verify_interval", NULL, VERIFY, "SIZE", NULL,
	    "Makes the stamped sectors no larger than this, and a power of two.",
	    NEEDS(PMB_NEED_VERIFY), SETS(bytes, verify_interval_bytes), .min = PMB_LEAST_SECTOR_BYTES),
	ROW("verify_pattern", NULL, VERIFY, "PATTERN", NULL,
	    "Turns verify on, unless that is set. The pattern itself is not written, because every "
	    "word of a stamp has to tell its place and its write.", VERBATIM(text, verify_pattern)),
	ROW("verify_log", NULL, VERIFY, "FILE", NULL,
	    "Records each write that was acknowledged as durable, so that 'pmbench verify' can "
	    "report those that are missing as lost. Put FILE on another device, or name a pipe. It "
	    "needs verify.", NEEDS(PMB_NEED_WRITES | PMB_NEED_PLAIN), VERBATIM(text, verify_log),
	    .max = 4095),

	ROW("iodepth", NULL, QUEUE, "N", "1",
	    "Sets the operations in flight in each thread. A synchronous engine always has one.",
	    NEEDS(PMB_NEED_QUEUE), SETS(count, iodepth), .min = 1, .max = 32768),
	ROW("iodepth_batch", "iodepth_batch_submit", QUEUE, "N", NULL,
	    "Submits N operations at a time; 0 means iodepth. By default, direct I/O is submitted at "
	    "once, and other I/O when the queue is full.", NEEDS(PMB_NEED_BATCHES),
	    SETS(batch, batches.submit)),
	ROW("iodepth_batch_complete_min", "iodepth_batch_complete", QUEUE, "N", "1",
	    "Has a full queue wait for N completions. With 0, it polls for them.",
	    NEEDS(PMB_NEED_BATCHES), SETS(count, batches.least_complete)),
	ROW("iodepth_batch_complete_max", NULL, QUEUE, "N", NULL,
	    "Collects at most N completions at a time. By default it collects all that are there.",
	    NEEDS(PMB_NEED_BATCHES), SETS(count, batches.most_complete)),
	ROW("iodepth_low", NULL, QUEUE, "N", NULL,
	    "Lets a full queue drain to N before it is filled again.", NEEDS(PMB_NEED_BATCHES),
	    SETS(count, batches.low)),
	ROW("latency_target", NULL, QUEUE, "TIME", NULL,
	    "Has each thread find the deepest queue, up to iodepth, at which its latency is within "
	    "this time, and then measures at that depth. A bare number is microseconds.",
	    NEEDS(PMB_NEED_PLAIN), SETS(microseconds, latency.target_ns)),
	ROW("latency_percentile", NULL, QUEUE, "PERCENT", "100",
	    "Sets the share of the operations that must be within latency_target.",
	    SETS(percentile, latency.percent)),
	ROW("latency_window", NULL, QUEUE, "TIME", "1s",
	    "Sets how long each depth is tried for latency_target. A bare number is microseconds.",
	    SETS(microseconds, latency.window_ns), .min = PMB_MILLISECOND_NS),
	ROW("hipri", NULL, QUEUE, "0|1", "0",
	    "Has io_uring or pvsync2 poll the device for completions. io_uring then needs direct=1, "
	    "and a device with poll queues.", NEEDS(PMB_NEED_POLLING), SWITCH(flag, ring.hipri)),
	ROW("fixedbufs", NULL, QUEUE, "0|1", "0",
	    "Registers the buffers with io_uring in advance.", NEEDS(PMB_NEED_RING),
	    SWITCH(flag, ring.fixedbufs)),
	ROW("registerfiles", NULL, QUEUE, "0|1", "0",
	    "Registers the files with io_uring in advance.", NEEDS(PMB_NEED_RING),
	    SWITCH(flag, ring.registerfiles)),
	ROW("sqthread_poll", NULL, QUEUE, "0|1", "0",
	    "Has a kernel thread take the operations from io_uring, with no system call. It implies "
	    "registerfiles.", NEEDS(PMB_NEED_RING), SWITCH(flag, ring.sqthread_poll)),
	ROW("sqthread_poll_cpu", NULL, QUEUE, "N", NULL,
	    "Keeps that kernel thread on this CPU.", NEEDS(PMB_NEED_RING), SETS(count, ring.poll_cpu),
	    .max = CPU_SETSIZE - 1),
	ROW("force_async", NULL, QUEUE, "N", "0",
	    "Has io_uring hand every Nth operation to a kernel thread.", NEEDS(PMB_NEED_RING),
	    SETS(count, ring.force_async)),

	ROW("store", NULL, MAPPING, PMB_WORDS(PMB_STORE_KINDS), "nt",
	    "Chooses how fsdax and devdax write: non-temporal stores, cached stores and this "
	    "flush, or cached stores alone.", NEEDS(PMB_NEED_WRITES | PMB_NEED_KERNELS),
	    WORDS(PMB_STORE_KINDS), SETS(keyword, store)),
	ROW("fence_every", NULL, MAPPING, "N", "1",
	    "Has fsdax and devdax fence after every N writes; 0 is never.",
	    NEEDS(PMB_NEED_WRITES | PMB_NEED_KERNELS), SETS(count, fence_every), .max = UINT32_MAX),
	ROW("copy", NULL, MAPPING, PMB_WORDS(PMB_COPIES), "auto",
	    "Chooses the vector width of fsdax and devdax, or libpmem2's own copy. auto is the "
	    "widest that the CPU has, but libc's memcpy for a job that only reads 64 KiB or more at a time.",
	    NEEDS(PMB_NEED_KERNELS), WORDS(PMB_COPIES), SETS(keyword, copy)),
	ROW("load", NULL, MAPPING, PMB_WORDS(PMB_LOADS), "copy",
	    "Chooses how fsdax and devdax read: into a buffer, as pread does, or only into registers.",
	    NEEDS(PMB_NEED_FREE_READS), WORDS(PMB_LOADS), SETS(keyword, load)),
	ROW("prefetch", NULL, MAPPING, "0|1", "1",
	    "Lets fsdax and devdax prefetch, in software, the random reads that are not timed.",
	    NEEDS(PMB_NEED_FREE_READS | PMB_NEED_READS_AHEAD), SWITCH(flag, prefetch)),
	ROW("prefault", NULL, MAPPING, "0|1", "1",
	    "Warms the page table before the clock starts.", NEEDS(PMB_NEED_MAPPING),
	    SWITCH(flag, prefault)),
	ROW("huge_pages", NULL, MAPPING, "0|1", "1",
	    "Allows 2 MiB pages. With 0, the mapping gets 4 KiB ones.", NEEDS(PMB_NEED_MAPPING),
	    SWITCH(flag, huge_pages)),

	ROW("read_iolog", NULL, TRACE, "FILE[:FILE...]", NULL,
	    "Replays these traces together, each in a thread. They are in fio's iolog format, and "
	    "'pmbench record' makes them. The replay makes its own files, and deletes them afterwards.",
	    VERBATIM(paths, read_iolog)),
	ROW("replay_no_stall", NULL, TRACE, "0|1", "1",
	    "Replays flat out. With 0, the replay keeps the recorded pace.", NEEDS(PMB_NEED_TRACE),
	    SWITCH(flag, replay_no_stall)),
	ROW("replay_time_scale", NULL, TRACE, "PERCENT", "100",
	    "Sets that pace: 200 is twice as fast as recorded.", NEEDS(PMB_NEED_TRACE),
	    SETS(count, replay_percent), .min = 1, .max = 1000000),
	ROW("write_iolog", NULL, TRACE, "FILE", NULL,
	    "Saves the job's operations as a trace. Each further thread with that name writes FILE.2, FILE.3 "
	    "and so on.", VERBATIM(text, write_iolog), .max = 4000),

	ROW("layout", NULL, HPC, PMB_WORDS(PMB_LAYOUTS), "none",
	    "Does that tool's pattern: a write phase and then a read phase, or the one that rw "
	    "names. With a filename the file is shared; without, each task has its own. For ior, "
	    "size is the block and bs the transfer.", WORDS(PMB_LAYOUTS), SETS(keyword, layout)),
	ROW("segments", NULL, HPC, "N", "1",
	    "Sets the segments of ior, or the iterations of mpi-io-test.", NEEDS(PMB_NEED_SEGMENTS),
	    SETS(count, segments), .min = 1, .max = UINT32_MAX),
	ROW("particles", NULL, HPC, "N", "1048576",
	    "Sets the particles of each hacc task. A multiple of 2048 keeps every array aligned.",
	    NEEDS(PMB_NEED_PARTICLES), SETS(count, particles), .min = 1,
	    .max = PMB_MAX_BLOCK_BYTES / 8),
	ROW("read_shift", NULL, HPC, "0|1", "0",
	    "Has each task read what a task on the next host wrote, as IOR's -C does.",
	    NEEDS(PMB_NEED_LAYOUT), SWITCH(flag, read_shift)),
	ROW("collective", NULL, HPC, "0|1", "0",
	    "Makes the calls of mpiio collective, in a layout on a shared file.",
	    NEEDS(PMB_NEED_LAYOUT), SWITCH(flag, collective)),
	ROW("mpi_hints", NULL, HPC, "KEY=VALUE[,...]", NULL,
	    "Passes these hints to MPI-IO.", NEEDS(PMB_NEED_MPI), LIST(hints, mpi_hints),
	    .max = 1024),

	ROW("runtime", "timeout", TIME, "TIME", NULL,
	    "Limits how long the job is measured. A bare number is seconds.", NEEDS(PMB_NEED_TIME),
	    SETS(seconds, runtime_ns)),
	ROW("time_based", NULL, TIME, "0|1", "0",
	    "Repeats the work until runtime is over.", NEEDS(PMB_NEED_RUNTIME),
	    SWITCH(flag, time_based)),
	ROW("ramp_time", NULL, TIME, "TIME", NULL,
	    "Runs this long unmeasured before runtime starts.", NEEDS(PMB_NEED_PLAIN),
	    SETS(seconds, ramp_time_ns)),
	ROW("startdelay", NULL, TIME, "TIME", NULL,
	    "Waits this long before the job starts.", NEEDS(PMB_NEED_TIME),
	    SETS(seconds, startdelay_ns)),
	ROW("thinktime", NULL, TIME, "TIME", NULL,
	    "Pauses between operations. A bare number is microseconds.", NEEDS(PMB_NEED_PLAIN),
	    SETS(microseconds, thinktime_ns)),
	ROW("thinktime_blocks", NULL, TIME, "N", "1",
	    "Sets the number of operations between two pauses.", NEEDS(PMB_NEED_THINKTIME),
	    SETS(count, thinktime_blocks), .min = 1, .max = UINT32_MAX),
	ROW("stonewall", "wait_for_previous", TIME, "0|1", "0",
	    "Waits for all earlier sections. Without it, sections run at the same time.",
	    SWITCH(flag, stonewall)),
	ROW("wait_for", NULL, TIME, "SECTION", NULL,
	    "Waits for an earlier section, and so for all that run beside that one.",
	    VERBATIM(text, wait_for)),
	ROW("repeat", NULL, TIME, "N|auto", "1",
	    "Runs each point N times, in turn with the others, and gives a mean with a 95% "
	    "confidence interval. auto repeats until the choice of a mode is decided, and is the "
	    "default in a run of several modes.",
	    SETS(repeat, repeat), .min = 1, .max = PMB_MOST_REPEATS),
	ROW("exitall", NULL, TIME, "0|1", "0",
	    "Stops the jobs that run beside this one when it finishes.", NEEDS(PMB_NEED_TIME),
	    SWITCH(flag, exitall)),
	ROW("steadystate", "ss", TIME, "iops|iops_slope|bw|bw_slope:LIMIT[%]", NULL,
	    "Ends the job before its runtime once every sample is within LIMIT of their mean, or their "
	    "slope for each second is. LIMIT is in IOPS, bytes a second, or percent of the mean.",
	    NEEDS(PMB_NEED_PLAIN | PMB_NEED_RUNTIME), SETS(steady, steady.test)),
	ROW("steadystate_duration", "ss_dur", TIME, "TIME", NULL,
	    "Sets how far back those samples reach. Without it, steadystate is not tested.",
	    SETS(seconds, steady.duration_ns)),
	ROW("steadystate_ramp_time", "ss_ramp", TIME, "TIME", NULL,
	    "Takes no such samples for this long.", SETS(seconds, steady.ramp_ns)),
	ROW("steadystate_check_interval", "ss_interval", TIME, "TIME", "1",
	    "Sets the time that one sample covers.", SETS(seconds, steady.interval_ns),
	    .min = PMB_SECOND_NS / 2),

	ROW("numjobs", NULL, THREADS, "N", "1",
	    "Sets the number of threads that run this section. sweep.numjobs=auto goes from 1 to "
	    "the cores of the target's node, and sweep.numjobs=plateau stops on the way once the "
	    "bandwidth has levelled off.", SETS(count, numjobs), .min = 1,
	    .max = PMB_MAX_THREADS),
	ROW("cpus_allowed", NULL, THREADS, "LIST", NULL,
	    "Confines the threads to these CPUs, such as 0-3,8. By default each gets a core on "
	    "the target's node.", LIST(cpus, cpus_allowed)),
	ROW("cpumask", NULL, THREADS, "MASK", NULL,
	    "Is cpus_allowed as a number, whose lowest bit is CPU 0.", SETS(cpu_mask, cpus_allowed)),
	ROW("cpus_allowed_policy", NULL, THREADS, PMB_WORDS(PMB_SHARINGS), "shared",
	    "Chooses whether the threads share cpus_allowed or get one of its CPUs each.",
	    NEEDS(PMB_NEED_CPU_LIST), WORDS(PMB_SHARINGS), SETS(keyword, cpus_policy)),
	ROW("numa_cpu_nodes", NULL, THREADS, "LIST|all", NULL,
	    "Confines the threads to the CPUs of these NUMA nodes.",
	    LIST(cpu_nodes, numa_cpu_nodes)),
	ROW("numa_mem_policy", NULL, THREADS, "default|local|prefer:N|bind:LIST|interleave[:LIST]",
	    "default",
	    "Sets where the threads' memory comes from.", WORDS(PMB_POLICIES),
	    LIST(memory_policy, memory_policy)),

	ROW("timing", NULL, REPORT, PMB_WORDS(PMB_TIMING_KINDS), "each",
	    "Completes and times every operation, or lets operations overlap and times a random "
	    "few, or times none.", WORDS(PMB_TIMING_KINDS), SETS(keyword, timing)),
	ROW("gtod_reduce", NULL, REPORT, "0|1", "0",
	    "Means timing=off, unless timing is set later.", SWITCH(flag, gtod_reduce)),
	ROW("disable_lat", NULL, REPORT, "0|1", "0",
	    "Together with disable_clat, means timing=off. Alone it changes nothing, since both "
	    "name one latency here.", SWITCH(flag, disable_lat)),
	ROW("disable_clat", NULL, REPORT, "0|1", "0",
	    "Together with disable_lat, means timing=off.", SWITCH(flag, disable_clat)),
	ROW("percentile_list", NULL, REPORT, "P[:P...]",
	    "1:5:10:20:30:40:50:60:70:80:90:95:99:99.5:99.9:99.95:99.99",
	    "Chooses up to 20 latency percentiles to save.", SETS(percentiles, percentiles)),
	ROW("group_reporting", NULL, REPORT, "0|1", "0",
	    "Merges the threads of a reporting group into one result.",
	    SWITCH(flag, group_reporting)),
	ROW("new_group", NULL, REPORT, "0|1", "0",
	    "Starts a new reporting group without waiting for earlier sections.",
	    SWITCH(flag, new_group)),

	ROW("write_bw_log", NULL, LOGS, "PREFIX", NULL,
	    "Logs each thread's bandwidth, in KiB/s, to PREFIX_bw.N.log. N counts the threads of the "
	    "run from 1. The bare option uses the job's name.", PREFIX(logs.prefixes[PMB_LOG_BW])),
	ROW("write_iops_log", NULL, LOGS, "PREFIX", NULL,
	    "Logs IOPS to PREFIX_iops.N.log.", PREFIX(logs.prefixes[PMB_LOG_IOPS])),
	ROW("write_lat_log", NULL, LOGS, "PREFIX", NULL,
	    "Logs latency, in ns, to PREFIX_lat.N.log and PREFIX_clat.N.log. PREFIX_slat.N.log stays "
	    "empty.", PREFIX(logs.prefixes[PMB_LOG_LAT])),
	ROW("log_avg_msec", NULL, LOGS, "N", "0",
	    "Logs a mean every N milliseconds. With 0, each operation has a line.",
	    NEEDS(PMB_NEED_LOG), SETS(count, logs.window_ms), .max = UINT32_MAX),
	ROW("log_max_value", NULL, LOGS, "0|1", "0",
	    "Logs the highest latency of each of those times, instead of the mean.",
	    NEEDS(PMB_NEED_LOG), SWITCH(flag, logs.highest)),
	ROW("log_offset", NULL, LOGS, "0|1", "0",
	    "Adds each operation's offset to its line.", NEEDS(PMB_NEED_LOG), SWITCH(flag, logs.offsets)),
	ROW("log_unix_epoch", "log_alternate_epoch", LOGS, "0|1", "0",
	    "Counts the time from 1970, instead of from the job's start.", NEEDS(PMB_NEED_LOG),
	    SWITCH(flag, logs.since_1970)),
	ROW("per_job_logs", NULL, LOGS, "0|1", "1",
	    "Gives each thread its own log. With 0, all append to one, without the number.",
	    NEEDS(PMB_NEED_LOG), SWITCH(flag, logs.per_thread)),

	ROW("min.METRIC", NULL, CHECK, "LIMIT|any", NULL,
	    "Fails the run, with exit status 3, if a point measures less. METRIC is iops, bw, mean, "
	    "max or a percentile such as p99.9, perhaps after read. or write. A latency may also "
	    "follow sync., for the syncs by themselves, or commit., for a sync with its writes. A bandwidth "
	    "or a latency needs its unit, as in min.bw=2GiB/s. The value any lifts the limit.",
	    SETS(limit, checks)),
	ROW("max.METRIC", NULL, CHECK, "LIMIT|any", NULL,
	    "Fails the run if a point measures more, as in max.p99=10us. See min.METRIC.",
	    SETS(limit, checks)),
	ROW("expect.FACT", NULL, CHECK, "VALUE|any", NULL,
	    "Fails the run unless the job is set up in this way, as in expect.page_size=2m. FACT is "
	    "dax, emulated, persistent, page_cache, page_size, sector_bytes, interleave_ways, "
	    "device_node, mode, namespace_mode, persistence_domain, medium_type, engine, filesystem "
	    "or namespace. What is known to be false in advance stops the run before any I/O.",
	    SETS(expect, checks)),
	ROW("fail_on", NULL, CHECK, "ID[,ID...]|all|none", NULL,
	    "Fails the run if a point has one of these warnings, such as emulated or small-pages.",
	    LIST(fail_on, checks)),

	ROW("thread", NULL, INERT, "N", NULL,
	    "Jobs always run as threads.", .info.form = PMB_FORM_SWITCH, CHECKS(switch_or_count)),
	ROW("clocksource", NULL, INERT, "cpu|clock_gettime|gettimeofday", NULL,
	    "The clock is the fenced TSC where that is invariant, and otherwise clock_gettime.",
	    CHECKS_WORDS("cpu|clock_gettime|gettimeofday")),
	ROW("gtod_cpu", NULL, INERT, "N", NULL,
	    "Each thread reads the clock itself.", CHECKS(count)),
	ROW("io_submit_mode", NULL, INERT, "inline", NULL,
	    "Each thread submits its own operations.", CHECKS_WORDS("inline")),
	ROW("disable_slat", NULL, INERT, "0|1", NULL,
	    "Submission is part of the one latency that is measured.", CHECKS_SWITCH),
	ROW("disable_bw_measurement", "disable_bw", INERT, "0|1", NULL,
	    "Bandwidth comes from totals, which cost nothing to keep.", CHECKS_SWITCH),
	ROW("clat_percentiles", NULL, INERT, "0|1", NULL,
	    "Percentiles are reported whenever operations are timed.", CHECKS_SWITCH),
	ROW("lat_percentiles", NULL, INERT, "0|1", NULL,
	    "Percentiles are always those of the whole latency.", CHECKS_SWITCH),
	ROW("slat_percentiles", NULL, INERT, "0|1", NULL,
	    "Submission is not timed apart.", .info.form = PMB_FORM_SWITCH, CHECKS(unheeded)),
	ROW("disk_util", NULL, INERT, "0|1", NULL,
	    "Disk statistics are not collected.", .info.form = PMB_FORM_SWITCH, CHECKS(unheeded)),
	ROW("unit_base", NULL, INERT, "0|1|8", NULL,
	    "Bandwidth is always shown in bytes.", CHECKS_WORDS("0|1|8")),
	ROW("significant_figures", NULL, INERT, "N", NULL,
	    "Tables choose their own precision, and JSON keeps all of it.", CHECKS(count), .min = 1,
	    .max = 10),
	ROW("iomem_align", "mem_align", INERT, "SIZE", NULL,
	    "Buffers start on a page, which meets any alignment up to 4096.", CHECKS(alignment),
	    .max = 4096),
	ROW("mem", "iomem", INERT, "malloc|mmap|shm|mmapshared", NULL,
	    "Buffers are always private memory in small pages, on the thread's node.",
	    CHECKS_WORDS("malloc|mmap|shm|mmapshared")),
	ROW("nonvectored", NULL, INERT, "N", NULL,
	    "io_uring always reads and writes one buffer.", CHECKS(count)),
	ROW("userspace_reap", NULL, INERT, "0|1", NULL,
	    "libaio's completions are collected with a system call.",
	    .info.form = PMB_FORM_SWITCH, CHECKS(unheeded)),
	ROW("bwavgtime", NULL, INERT, "N", NULL,
	    "bw_min, bw_max and bw_dev are over whole seconds.", CHECKS(unheeded)),
	ROW("iopsavgtime", NULL, INERT, "N", NULL,
	    "iops_min, iops_max and iops_stddev are over whole seconds.", CHECKS(unheeded)),
	ROW("read_iolog_chunked", NULL, INERT, "0|1", NULL,
	    "A trace is never held in memory.", CHECKS_SWITCH),
	ROW("log_entries", NULL, INERT, "N", NULL,
	    "Logs are written as the job runs, and not kept in memory.", CHECKS(count)),
	ROW("log_compression", NULL, INERT, "SIZE", NULL,
	    "Logs are written as the job runs, and not kept in memory.", CHECKS(bytes)),
	ROW("create_fsync", NULL, INERT, "0|1", NULL,
	    "New files are always synced before the clock starts.", CHECKS_SWITCH),
	ROW("create_serialize", NULL, INERT, "0|1", NULL,
	    "Files are prefilled before the clock starts, so the order is not measured.",
	    CHECKS_SWITCH),
	ROW("random_generator", NULL, INERT, "tausworthe|tausworthe64|lfsr", NULL,
	    "pmbench has its own generator. See norandommap.",
	    CHECKS_WORDS("tausworthe|tausworthe64|lfsr")),
	ROW("softrandommap", NULL, INERT, "0|1", NULL,
	    "Random order needs no map, so none can fail to fit.", CHECKS_SWITCH),
	ROW("exitall_on_error", NULL, INERT, "0|1", NULL,
	    "An error always stops the run.", CHECKS_SWITCH),
	ROW("continue_on_error", NULL, INERT, "0", NULL,
	    "An error always stops the run.", CHECKS(only_off)),
	ROW("allow_mounted_write", NULL, INERT, "0", NULL,
	    "A mounted device is never written to. Use a file on it.", CHECKS(only_off)),
	ROW("verify_fatal", NULL, INERT, "0|1", NULL,
	    "Every bad sector is reported, and then the run ends.", CHECKS_SWITCH),
	ROW("verify_dump", NULL, INERT, "0|1", NULL,
	    "A bad sector is left in place, and reported with its offset.", CHECKS_SWITCH),
	ROW("verify_state_save", NULL, INERT, "0|1", NULL,
	    "'pmbench verify' needs no state. See verify_log.", CHECKS_SWITCH),
	ROW("lockfile", NULL, INERT, "none", NULL,
	    "Threads never lock files.", CHECKS_WORDS("none")),
	ROW("pre_read", NULL, INERT, "0", NULL,
	    "Files are not read in advance. Use ramp_time to warm a cache.", CHECKS(only_off)),
	ROW("unified_rw_reporting", NULL, INERT, "0", NULL,
	    "Reads and writes are reported apart.", CHECKS(only_off)),
};
/* clang-format on */

const size_t pmb_option_count = PMB_COUNT(pmb_options);
