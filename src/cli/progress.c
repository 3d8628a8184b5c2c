#include "session.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* What the flags ask for. */
static struct {
	bool never;
	uint64_t line_every_ns, last_line_ns;
} asked;

int pmb_progress_configure(const struct pmb_args *args, struct pmb_error *error)
{
	const char *eta = pmb_args_value(args, PMB_FLAG_ETA);
	const char *every = pmb_args_value(args, PMB_FLAG_STATUS_INTERVAL);
	const bool always = pmb_text_same(eta, "always");

	if (eta && !PMB_AMONG(eta, "never", "auto", "always"))
		return pmb_fail(error, "write never, auto or always", "--eta cannot be %s", eta);
	/* Programs that call fio take anything on standard error for a failure. */
	asked.never = pmb_text_same(eta, "never") ||
		      (args->called_fio && !always && !isatty(STDERR_FILENO));
	asked.line_every_ns = always && !isatty(STDERR_FILENO) ? PMB_SECOND_NS : 0;
	asked.last_line_ns = pmb_clock_monotonic_ns();
	if (!every && !asked.never && (always || isatty(STDERR_FILENO)))
		every = pmb_args_value(args, PMB_FLAG_ETA_NEWLINE);
	if (every && pmb_time_parse(every, &asked.line_every_ns, error))
		return pmb_fail_in(error, "an interval of '%s'", every);
	return 0;
}

/* Until every task of the point is in its timed window. */
static uint64_t warm_up_ns(const struct pmb_progress *progress)
{
	uint64_t ns = 0;

	for (size_t i = 0; progress->stage == PMB_STAGE_RUN && i < progress->step->task_count; i++)
		ns = PMB_MAX(ns, progress->step->tasks[i].job->startdelay_ns +
					 progress->step->tasks[i].job->ramp_time_ns);
	return ns;
}

/* Bytes count only once the warm-up is over, so the rest of the time follows from their rate. */
static double share_of_bytes(const struct pmb_progress *progress)
{
	const double elapsed_ns = (double)progress->elapsed_ns;
	const double warm_ns = (double)warm_up_ns(progress);
	const double share = (double)progress->bytes / (double)progress->expected_bytes;

	if (warm_ns == 0)
		return share;
	if (elapsed_ns <= warm_ns || !progress->bytes)
		return 0;
	return elapsed_ns / (warm_ns + (elapsed_ns - warm_ns) / share);
}

/* When the last runtime ends. It is infinite if any job has none. */
static double ceiling_ns(const struct pmb_point *point)
{
	double ns = 0;

	PMB_EACH_TASK(task, point) {
		const struct pmb_job *job = task->job;

		if (!job->runtime_ns)
			return INFINITY;
		ns = fmax(ns, (double)(job->startdelay_ns + job->ramp_time_ns + job->runtime_ns));
	}
	return ns;
}

/* The share of this stage that is done, by whichever limit will end it. */
static double share_done(const struct pmb_progress *progress)
{
	const struct pmb_point *point = progress->step->point;
	const double elapsed_ns = (double)progress->elapsed_ns;
	double share = 1;

	if (progress->expected_bytes)
		share = fmin(share_of_bytes(progress), 1);
	if (progress->stage != PMB_STAGE_RUN)
		return progress->expected_bytes ? share : 0;
	if (point->duration_ns)
		share = fmin(share, elapsed_ns / (double)point->duration_ns);
	return fmin(fmax(share, elapsed_ns / ceiling_ns(point)), 1);
}

static void append_time(char *line, size_t size, double ns)
{
	unsigned long seconds = (unsigned long)fmin(ceil(ns / 1e9), 1e9);

	if (seconds >= 3600)
		pmb_append(line, size, "%lu:", seconds / 3600);
	pmb_append(line, size, "%02lu:%02lu", seconds / 60 % 60, seconds % 60);
}

static void append_eta(char *line, size_t size, const struct pmb_driver *driver,
		       const struct pmb_progress *progress, double share)
{
	bool running = progress->stage >= PMB_STAGE_RUN;
	bool sure;
	double left_ns = pmb_driver_later_ns(driver, &sure) +
			 (running ? 0 : (double)progress->step->point->duration_ns);
	bool more = !sure || (!running && progress->step->point->open_ended);

	if (share <= 0)
		return;
	pmb_append(line, size, ", ETA %s", more ? "over " : "");
	append_time(line, size, left_ns + (double)progress->elapsed_ns * (1 - share) / share);
}

static void draw(const char *line, const struct winsize *terminal)
{
	dprintf(STDERR_FILENO, "\r");
	fprintf(stderr, "%.*s", terminal->ws_col ? terminal->ws_col - 1 : 79, line);
	dprintf(STDERR_FILENO, "\033[K");
}

void pmb_progress_line(const char *line)
{
	const uint64_t now_ns = pmb_clock_monotonic_ns();
	const uint64_t every_ns = asked.line_every_ns ? asked.line_every_ns : 10 * PMB_SECOND_NS;
	struct winsize terminal = { 0 };

	if (asked.never)
		return;
	if (!ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal)) {
		draw(line, &terminal);
	} else if (now_ns - asked.last_line_ns >= every_ns) {
		asked.last_line_ns = now_ns;
		fprintf(stderr, "%s\n", line);
	}
}

void pmb_progress_show(void *context, const struct pmb_progress *progress)
{
	static const char *const stages[] = { "prefilling", "preparing", "running", "verifying" };
	const struct pmb_driver *driver = context;
	const struct pmb_task *task = progress->step->tasks;
	uint64_t warm_ns = warm_up_ns(progress);
	double share = share_done(progress);
	const uint64_t now_ns = pmb_clock_monotonic_ns();
	const bool keep = asked.line_every_ns && now_ns - asked.last_line_ns >= asked.line_every_ns;
	struct winsize terminal = { 0 };
	char line[256] = "";

	if (driver->plan->request.world->rank ||
	    (!keep && (asked.never || ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal))))
		return;
	if (driver->step_count)
		pmb_append(line, sizeof(line), "[%zu/%zu] ", driver->steps_done + 1,
			   driver->step_count);
	if (pmb_plan_round_count(driver->plan) > 1)
		pmb_append(line, sizeof(line), "round %u, ", progress->step->point->round + 1);
	pmb_append(line, sizeof(line), "%.24s: %s %.0f%%", task->job->name,
		   progress->elapsed_ns < warm_ns ? "warming up" : stages[progress->stage],
		   100 * share);
	if (progress->iops > 0)
		pmb_append(line, sizeof(line), ", %s IOPS", pmb_format_count(progress->iops).text);
	if (progress->bandwidth > 0)
		pmb_append(line, sizeof(line), ", %s/s",
			   pmb_format_bytes(progress->bandwidth).text);
	append_eta(line, sizeof(line), driver, progress, share);
	if (!keep) {
		draw(line, &terminal);
		return;
	}
	asked.last_line_ns = now_ns;
	pmb_progress_clear();
	fprintf(stderr, "%s\n", line);
}

void pmb_progress_clear(void)
{
	if (isatty(STDERR_FILENO))
		dprintf(STDERR_FILENO, "\r\033[K");
}

void pmb_progress_tell(const struct pmb_driver *driver, const struct pmb_step *step,
		       const struct pmb_result *fresh)
{
	const struct pmb_task *task = step->tasks;
	double iops = 0, bandwidth = 0;
	char line[512] = "";

	if (driver->plan->request.world->rank || driver->step_count < 2 || !fresh->entry_count ||
	    asked.never || isatty(STDERR_FILENO))
		return;
	for (size_t i = 0; i < task->option_count; i++)
		if (task->options[i].swept)
			pmb_append(line, sizeof(line), " %.40s=%.40s", task->options[i].key,
				   task->options[i].value);
	if (step->task_count > 1)
		pmb_append(line, sizeof(line), " and %zu more", step->task_count - 1);
	if (pmb_plan_round_count(driver->plan) > 1)
		pmb_append(line, sizeof(line), ", round %u", step->point->round + 1);
	if (step->point->repeats > 1)
		pmb_append(line, sizeof(line), ", repeat %u of %u", step->repeat + 1,
			   step->point->repeats);
	for (size_t i = 0; i < fresh->entry_count; i++) {
		for (int d = 0; d < PMB_DIRECTIONS; d++) {
			iops += pmb_figures_iops(&fresh->entries[i].total, d);
			bandwidth += pmb_figures_bandwidth(&fresh->entries[i].total, d);
		}
	}
	if (!pmb_entry_is_command(fresh->entries))
		pmb_append(line, sizeof(line), ": %s IOPS, %s/s", pmb_format_count(iops).text,
			   pmb_format_bytes(bandwidth).text);
	else if (fresh->entries->error)
		pmb_append(line, sizeof(line), ": failed");
	else
		pmb_append(line, sizeof(line), ": %.6g", pmb_entry_figure(fresh->entries));
	if (driver->steps_done < driver->step_count) {
		bool sure;
		double left_ns = pmb_driver_later_ns(driver, &sure);

		pmb_append(line, sizeof(line), "; %s ", sure ? "about" : "over");
		append_time(line, sizeof(line), left_ns);
		pmb_append(line, sizeof(line), " left");
	}
	fprintf(stderr, "[%zu/%zu] %.80s%s\n", driver->steps_done, driver->step_count,
		task->job->name, line);
}

void pmb_tell_change(const char *action)
{
	pmb_progress_clear();
	fprintf(stderr, "pmbench: %s\n", action);
}

void pmb_progress_note(const char *line)
{
	if (!asked.never)
		pmb_tell_change(line);
}

void pmb_tell_rehearsed(const char *action)
{
	printf("Change: %s\n", action);
}
