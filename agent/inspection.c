#include "agent/inspection.h"

#include <inttypes.h>
#include <stdio.h>

#include "agent/privilege.h"
#include "agent/signature_dir.h"
#include "agent/watch/monitor.h"
#include "analyzers/analysis.h"
#include "collectors/proc/new_pids.h"
#include "collectors/proc/place.h"
#include "collectors/proc/process.h"
#include "collectors/yarn_rest.h"
#include "common/file.h"
#include "common/yarn_id.h"
#include "reports/redact.h"

#define SEARCHED_LOG_TAIL (256 * MIB)
#define MAX_CMDLINE (4 * MIB)
#define NEEDS_RIGHTS "Run it as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH."

DEFINE_CLEANUP(FILE *, fclose)

static void on_appeared(void *context, const char *container)
{
    struct inspection *inspection = context;
    strings_add(&inspection->report.arena, &inspection->containers, container);
}

int inspection_init(struct inspection *inspection, const struct cli_arguments *arguments, struct error *error)
{
    struct config *config = &inspection->config;
    int r = config_load(arguments, config, error);
    if (r < 0 || (r = signatures_load(config->signatures_dir, &inspection->signatures, error)) < 0 ||
        (r = redactor_new(&config->redact, &inspection->redactor, error)) < 0)
        return r;
    /* No container's log is read, so local directories alone are enough to do without a NodeManager. */
    if (config->local_dirs.count && !config->log_dirs.count)
        config->log_dirs = config->local_dirs;
    r = discover(config, &inspection->discovery, &inspection->undiscovered);
    if (r < 0 && config->nm_pid)
        return error_set(error, r, "%s", inspection->undiscovered.message);
    if (r == 0)
        inspection->undiscovered.message[0] = '\0';

    inspection->monitor =
        monitor_new(&config->local_dirs, &(struct monitor_events){.appeared = on_appeared, .context = inspection});
    monitor_survey(inspection->monitor, clock_now_ms());
    return 0;
}

void inspection_done(struct inspection *inspection)
{
    VEC_EACH (part, &inspection->parts)
        report_done(*part);
    report_done(&inspection->report);
    monitor_free_p(&inspection->monitor);
    redactor_free_p(&inspection->redactor);
    signatures_free_p(&inspection->signatures);
    discovery_done(&inspection->discovery);
    config_done(&inspection->config);
}

static void add_gap(struct inspection *inspection, const char *source, const char *reason)
{
    struct report *report = &inspection->report;
    *VEC_PUSH(&report->arena, &report->gaps) =
        (struct gap){arena_strdup(&report->arena, source), arena_strdup(&report->arena, reason)};
}

static bool lacks_limit(const struct inspection *inspection, const char *container)
{
    struct usage usage;
    return monitor_usage(inspection->monitor, container, &usage) && usage.limit <= 0;
}

static void ask_nodemanager(struct inspection *inspection, const string_list *containers)
{
    AUTO(http_client_free_p) struct http_client *client = http_client_new(NULL);
    VEC_EACH (container, containers) {
        int64_t limit;
        struct error error;
        int r = lacks_limit(inspection, *container)
                    ? yarn_rest_limit(client, inspection->config.nm_url, *container, &limit, &error)
                    : -ENOENT;
        if (r == 0) {
            monitor_set_limit(inspection->monitor, *container, limit, "the NodeManager's REST API");
        } else if (r != -ENOENT) {
            add_gap(inspection, "the NodeManager's REST API", error.message);
            return; /* it would fail as slowly for each of the others */
        }
    }
}

static void take_start_request(struct inspection *inspection, struct str line)
{
    struct str id;
    int64_t limit;
    if (!nodemanager_parse_start_request(line, &id, &limit))
        return;
    AUTO_FREE char *container = str_dup(id);
    if (lacks_limit(inspection, container))
        monitor_set_limit(inspection->monitor, container, limit, "the NodeManager's log");
}

static void search_log(struct inspection *inspection)
{
    AUTO(fclose_p) FILE *log = fopen(inspection->config.nm_log, "re");
    if (!log) {
        add_gap(inspection, inspection->config.nm_log, strerror(errno));
        return;
    }
    (void)fseeko(log, -SEARCHED_LOG_TAIL, SEEK_END); /* which fails, and so stays at the start, in a shorter one */
    for (char line[4096]; fgets(line, sizeof line, log);)
        take_start_request(inspection, str_of(line));
}

static void learn_limits(struct inspection *inspection, const string_list *containers)
{
    if (inspection->config.nm_url)
        ask_nodemanager(inspection, containers);
    bool lacking = false;
    VEC_EACH (container, containers)
        lacking |= lacks_limit(inspection, *container);
    if (lacking && inspection->config.nm_log)
        search_log(inspection);
}

/* Each is analysed alone, as the agent would: JVMs outside YARN have no id to tell them apart. */
static void add_part(struct inspection *inspection, struct monitor *monitor, const char *container)
{
    struct report *whole = &inspection->report;
    AUTO_EVIDENCE evidence = EVIDENCE_EMPTY;
    monitor_snapshot(monitor, container);
    (void)monitor_describe(monitor, container, &evidence);
    discovery_describe(container ? &inspection->discovery : &(struct discovery){0}, &inspection->config, &evidence);
    redact_evidence(inspection->redactor, &evidence);

    struct report *part = *VEC_PUSH(&whole->arena, &inspection->parts) = ARENA_NEW(&whole->arena, struct report);
    analysis_run(&evidence, inspection->signatures, part);
    struct container_report *entry = *VEC_PUSH(&whole->arena, &whole->containers) = report_container(part, container);
    if (entry->limit <= 0 && entry->expected[FLINK_TOTAL_PROCESS] > 0) {
        entry->limit = entry->expected[FLINK_TOTAL_PROCESS];
        entry->limit_source = "an estimate: the process size that Flink was given";
    }
    VEC_EACH (finding, &part->findings)
        *VEC_PUSH(&whole->arena, &whole->findings) = *finding;
    VEC_EACH (gap, &part->gaps)
        *VEC_PUSH(&whole->arena, &whole->gaps) = *gap;
}

static int add_process(struct inspection *inspection, int64_t pid)
{
    AUTO(monitor_free_p) struct monitor *monitor = monitor_new(NULL, NULL);
    int r = monitor_follow(monitor, pid, clock_now_ms());
    if (r < 0)
        return r;
    monitor_survey(monitor, clock_now_ms());
    add_part(inspection, monitor, NULL);
    return 0;
}

static bool is_standalone_flink(int64_t pid)
{
    struct process_stat stat;
    if (process_read_stat(pid, &stat) < 0 || !streq(stat.name, "java") || stat.forked)
        return false;
    AUTO_CLOSE int process_fd = process_open(pid, stat.start_ticks, NULL);
    AUTO_BUF cmdline = {0};
    int r = process_fd < 0 ? process_fd : file_read(process_fd, "cmdline", MAX_CMDLINE, &cmdline);
    return (r == 0 || r == -EFBIG) && place_is_standalone_flink(buf_view(&cmdline));
}

static void add_standalone_flink(struct inspection *inspection)
{
    AUTO(pid_cursor_done) struct pid_cursor cursor = PID_CURSOR_EMPTY;
    pid_list pids = {0};
    (void)pid_cursor_next(&cursor, true, &pids);
    VEC_EACH (pid, &pids)
        if (!monitor_container_of(inspection->monitor, *pid) && is_standalone_flink(*pid))
            (void)add_process(inspection, *pid); /* it may just have ended */
    free(pids.items);
}

double inspection_fullness(const struct container_report *entry)
{
    return entry->limit > 0 ? (double)entry->resident.bytes[RESIDENT_TOTAL] / (double)entry->limit : -1;
}

static int fullest_first(const void *a, const void *b)
{
    const struct container_report *x = *(struct container_report *const *)a, *y = *(struct container_report *const *)b;
    double order = inspection_fullness(y) - inspection_fullness(x);
    if (order == 0)
        order = (double)(y->resident.bytes[RESIDENT_TOTAL] - x->resident.bytes[RESIDENT_TOTAL]);
    return (order > 0) - (order < 0);
}

static bool is_short_of_rights(const struct inspection *inspection)
{
    return monitor_hidden_processes(inspection->monitor) > 0 && !privilege_sees_processes();
}

void inspection_of_node(struct inspection *inspection)
{
    struct report *report = &inspection->report;
    learn_limits(inspection, &inspection->containers);
    VEC_EACH (container, &inspection->containers)
        add_part(inspection, inspection->monitor, *container);
    add_standalone_flink(inspection);
    if (report->containers.count > 1)
        qsort(report->containers.items, report->containers.count, sizeof report->containers.items[0], fullest_first);

    if (inspection->undiscovered.message[0])
        add_gap(inspection, "the NodeManager", inspection->undiscovered.message);
    if (is_short_of_rights(inspection))
        add_gap(inspection, "/proc", "Other users' processes are hidden, so containers may be missing. " NEEDS_RIGHTS);
}

int inspection_of_container(struct inspection *inspection, const char *container, struct error *error)
{
    if (!strings_contain(&inspection->containers, container))
        return error_set(
            error, -ESRCH, "%s has no process on this node. %s", container,
            inspection->undiscovered.message[0] ? inspection->undiscovered.message
            : is_short_of_rights(inspection)
                ? "It may be hidden from this user. " NEEDS_RIGHTS
                : "`killwatch inspect` lists those that run; for one that has ended, use `killwatch collect`.");
    learn_limits(inspection, &(string_list){&container, 1, 1});
    add_part(inspection, inspection->monitor, container);
    return 0;
}

int inspection_of_process(struct inspection *inspection, int64_t pid, struct error *error)
{
    const char *container = monitor_container_of(inspection->monitor, pid);
    if (container)
        return inspection_of_container(inspection, container, error);
    int r = add_process(inspection, pid);
    if (r == -ESRCH)
        return error_set(error, r, "No process has the pid %" PRId64 ". `killwatch inspect` lists what is running.",
                         pid);
    return r < 0 ? error_set(error, r, "Process %" PRId64 " cannot be read: %s. " NEEDS_RIGHTS, pid, strerror(-r)) : 0;
}
