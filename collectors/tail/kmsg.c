#include "collectors/tail/kmsg.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/file.h"

/* The kernel refuses a read that its next record does not fit into. Records are at most 8 KiB. */
enum { RECORD_MAX = 16 * 1024 };

struct kmsg {
    struct tail_events events;
    struct tail_log log;
    int fd;
    bool numbered; /* a device repeats its whole ring to each reader; a pipe does not */
    struct buf boot_id, pending;
    uint64_t next_sequence;
    struct kmsg_clock clock;
};

int kmsg_open(const char *path, const struct tail_events *events, struct str saved, struct kmsg **ret)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return -errno;
    if (!S_ISCHR(status.st_mode) && !S_ISFIFO(status.st_mode))
        return -ENODEV;
    /* With its own write end open, a pipe does not hang up between writers. */
    int fd = open(path, (S_ISFIFO(status.st_mode) ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return -errno;

    struct kmsg *kmsg = *ret = xcalloc(1, sizeof *kmsg);
    *kmsg = (struct kmsg){.events = *events, .fd = fd, .numbered = S_ISCHR(status.st_mode)};
    kmsg->log = (struct tail_log){.source = SOURCE_KERNEL, .path = xstrdup(path)};
    (void)file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", KIB, &kmsg->boot_id);
    buf_set_length(&kmsg->boot_id, str_trim(buf_view(&kmsg->boot_id)).length);

    for (struct str line; str_next_line(&saved, &line);)
        if (str_eat(&line, "kmsg ") && str_eat(&line, buf_text(&kmsg->boot_id)) && str_eat(&line, " ") &&
            str_eat_u64(&line, 10, &kmsg->next_sequence) && str_eat(&line, " ") &&
            str_eat_u64(&line, 10, &kmsg->log.lines))
            (void)str_to_i64(str_trim(line), &kmsg->clock.lag_ms);
    return 0;
}

void kmsg_free(struct kmsg *kmsg)
{
    if (!kmsg)
        return;
    if (kmsg->log.consumer)
        kmsg->events.closed(kmsg->events.context, &kmsg->log);
    close_pointee(&kmsg->fd);
    buf_done(&kmsg->boot_id);
    buf_done(&kmsg->pending);
    free(kmsg->log.path);
    free(kmsg);
}

int kmsg_fd(const struct kmsg *kmsg)
{
    return kmsg->fd;
}

void kmsg_clock_note(struct kmsg_clock *clock, int64_t stamp_ms, int64_t steady_ms)
{
    if (clock->drained_ms)
        clock->lag_ms = MAX(clock->lag_ms, clock->drained_ms - stamp_ms);
    clock->lag_ms = MIN(clock->lag_ms, steady_ms - stamp_ms);
}

bool kmsg_parse_header(struct str record, uint64_t *ret_sequence, int64_t *ret_stamp_ms)
{
    uint64_t priority, microseconds;
    if (!str_eat_u64(&record, 10, &priority) || !str_eat(&record, ",") || !str_eat_u64(&record, 10, ret_sequence) ||
        !str_eat(&record, ",") || !str_eat_u64(&record, 10, &microseconds))
        return false;
    *ret_stamp_ms = (int64_t)(microseconds / 1000);
    return true;
}

/* False if it was read before. */
static bool note_record(struct kmsg *kmsg, struct str record)
{
    uint64_t sequence;
    int64_t stamp_ms;
    if (!kmsg->numbered || !kmsg_parse_header(record, &sequence, &stamp_ms))
        return true;
    if (sequence < kmsg->next_sequence)
        return false;
    kmsg->next_sequence = sequence + 1;
    kmsg_clock_note(&kmsg->clock, stamp_ms, clock_steady_ms());
    return true;
}

static void pass_on_whole_lines(struct kmsg *kmsg)
{
    const char *text = buf_text(&kmsg->pending), *end = memrchr(text, '\n', kmsg->pending.length);
    size_t whole = end ? (size_t)(end + 1 - text) : kmsg->pending.length >= TAIL_LINE_MAX ? kmsg->pending.length : 0;
    if (whole)
        kmsg->events.block(kmsg->events.context, &kmsg->log,
                           &(struct tail_block){.lines = {text, whole},
                                                .written_ms = clock_now_ms(),
                                                .uptime_lag_ms = kmsg->clock.lag_ms});
    buf_drop_front(&kmsg->pending, whole);
}

void kmsg_read(struct kmsg *kmsg)
{
    for (int64_t budget = TAIL_BATCH_BYTES; kmsg->fd >= 0 && budget > 0;) {
        char record[RECORD_MAX];
        int64_t asked_ms = clock_steady_ms();
        ssize_t got = read(kmsg->fd, record, sizeof record);
        if (got < 0 && errno == EPIPE) {
            kmsg->events.skipped(kmsg->events.context, NULL, kmsg->log.path,
                                 "the kernel overwrote some records before they were read");
            continue;
        }
        if (got < 0 && errno == EAGAIN)
            kmsg->clock.drained_ms = asked_ms;
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        if (got <= 0) {
            kmsg->events.skipped(kmsg->events.context, NULL, kmsg->log.path, got ? strerror(errno) : "it has ended");
            close_pointee(&kmsg->fd);
            break;
        }
        budget -= got;
        if (note_record(kmsg, (struct str){record, (size_t)got}))
            buf_add(&kmsg->pending, (struct str){record, (size_t)got});
        if (kmsg->pending.length >= RECORD_MAX)
            pass_on_whole_lines(kmsg);
    }
    pass_on_whole_lines(kmsg);
}

void kmsg_save(const struct kmsg *kmsg, struct buf *out)
{
    buf_printf(out, "kmsg %s %" PRIu64 " %" PRIu64 " %" PRId64 "\n", buf_text(&kmsg->boot_id), kmsg->next_sequence,
               kmsg->log.lines, kmsg->clock.lag_ms);
}
