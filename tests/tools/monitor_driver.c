/*
 * The monitor on a simulated clock: monitor_driver LOCAL_DIR CONTAINER MILLISECONDS LIMITS. Each read of smaps is said
 * to cost the MILLISECONDS. It is first told the limits of so many containers, starting with CONTAINER's.
 * An order, "TICKS SECONDS PID", ticks that often at that interval. Its answer is a line of JSON, which also tells
 * whether the PID is known as a container's.
 */
#undef _FORTIFY_SOURCE
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>

#include "agent/watch/monitor.h"
#include "common/clock.h"

static int64_t reads, read_cost_ms;

int openat(int fd, const char *file, int oflag, ...)
{
    va_list args;
    va_start(args, oflag);
    mode_t mode = oflag & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    reads += streq(file, "smaps");
    return (int)syscall(SYS_openat, fd, file, oflag, mode);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if (clock_id != CLOCK_THREAD_CPUTIME_ID)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    *tp = (struct timespec){reads * read_cost_ms / 1000, reads * read_cost_ms % 1000 * 1000000};
    return 0;
}

static void answer(struct monitor *monitor, const char *container, int64_t pid)
{
    AUTO_EVIDENCE evidence = EVIDENCE_EMPTY;
    const struct observation *seen = monitor_describe(monitor, container, &evidence);
    struct usage usage = {0};
    (void)monitor_usage(monitor, container, &usage);
    printf("{\"reads\": %" PRId64 ", \"snapshots\": %zu, \"points\": %zu, \"limit\": %" PRId64 ", \"knows_pid\": %d}\n",
           reads, seen ? seen->snapshots.count : 0, seen ? seen->timeline.count : 0, MAX(usage.limit, 0),
           monitor_container_of(monitor, pid) != NULL);
    (void)fflush(stdout);
}

int main(int argc, char **argv)
{
    int64_t limits;
    if (argc != 5 || !str_to_i64(str_of(argv[3]), &read_cost_ms) || !str_to_i64(str_of(argv[4]), &limits))
        return 2;
    const char *local_dir = argv[1];
    AUTO(monitor_free_p)
    struct monitor *monitor = monitor_new(&(string_list){&local_dir, 1, 1}, &(struct monitor_events){0});
    for (int64_t i = 0; i < limits; i++) {
        AUTO_FREE char *other = xasprintf("container_1_9_01_%06" PRId64, i);
        monitor_set_limit(monitor, i ? other : argv[2], 4 * GIB, "the test");
    }
    int64_t now_ms = clock_now_ms();
    for (char line[64], *rest; fgets(line, sizeof line, stdin);) {
        int64_t ticks = strtol(line, &rest, 10), interval_ms = strtol(rest, &rest, 10) * SECOND_MS;
        while (ticks-- > 0)
            monitor_tick(monitor, now_ms += interval_ms);
        answer(monitor, argv[2], strtol(rest, NULL, 10));
    }
    return 0;
}
