#include "agent/ship/courier.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "agent/privilege.h"
#include "agent/ship/backoff.h"
#include "agent/ship/courier_process.h"
#include "agent/ship/spool_files.h"
#include "agent/store/store.h"
#include "agent/web_server.h"
#include "common/yarn_id.h"

enum {
    MAX_ANSWER_BYTES = 64 * 1024, /* a sound courier's are at most an id and three fields of 1 KiB */
    MAX_UNSENT_BYTES = 1024 * 1024,
    REAP_WAIT_MS = 200,
};

struct courier {
    struct courier_events events;
    struct buf settings; /* the messages that start each process */
    bool asks_yarn;
    int64_t status_gap_ms; /* at most */
    bool has_account;
    struct account account;
    int spool_fd, wake_fd;

    pid_t pid;              /* 0 once it is reaped */
    struct channel channel; /* closed while there is no process */
    int64_t started_ms;
    int64_t status_ms; /* when it last got one, or 0 */
    struct backoff restarts;
    bool has_lost_questions;
};

/* The watcher may have threads, so only async-signal-safe calls follow the fork. */
__attribute__((noreturn)) static void become_courier(const struct courier *courier, int channel_fd)
{
    int fds[] = {channel_fd, courier->wake_fd, courier->spool_fd};
    bool ready = !courier->has_account || privilege_become(&courier->account) == 0;
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] < COURIER_FIRST_FREE_FD)
            fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, COURIER_FIRST_FREE_FD);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        ready = ready && fds[i] >= 0 && dup2(fds[i], COURIER_CHANNEL_FD + (int)i) >= 0;
    if (ready)
        (void)execl("/proc/self/exe", program_invocation_name, COURIER_ARGUMENT, (char *)NULL);
    _exit(127);
}

static int spawn(struct courier *courier)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return -errno;
    AUTO_CLOSE int ours = pair[0];
    AUTO_CLOSE int theirs = pair[1];
    pid_t pid = fork();
    if (pid < 0)
        return -errno;
    if (pid == 0)
        become_courier(courier, theirs);

    courier->pid = pid;
    courier->started_ms = clock_steady_ms();
    courier->status_ms = 0;
    courier->channel.fd = TAKE_FD(ours);
    buf_add(&courier->channel.output, buf_view(&courier->settings));
    (void)channel_flush(&courier->channel); /* courier_poll() notices a process that has died already */
    return 0;
}

static void write_settings(const struct config *config, struct buf *out)
{
    struct channel messages = {.fd = -1};
#define X(name)                                                                                                        \
    if (config->name)                                                                                                  \
        channel_queue(&messages, MESSAGE_SETTING, (const char *[]){#name, config->name, NULL});
    COURIER_TEXT_SETTINGS(X)
#undef X
    VEC_EACH (url, &config->rm_urls)
        channel_queue(&messages, MESSAGE_SETTING, (const char *[]){"rm_url", *url, NULL});
    AUTO_FREE char *interval = xasprintf("%" PRId64, config->heartbeat_interval_ms);
    channel_queue(&messages, MESSAGE_SETTING, (const char *[]){"heartbeat_interval_ms", interval, NULL});
    channel_queue(&messages, MESSAGE_START, NULL);
    *out = messages.output;
}

int courier_check(const struct config *config, struct error *error)
{
    AUTO(store_free_p) struct store *store = NULL;
    int r = store_open(config->central, NULL, &store, error);
    if (r < 0)
        return config_blame(config, "central", r, error);
    struct str host, port;
    if (config->metrics_address && !web_split_address(config->metrics_address, &host, &port)) {
        error_format(error, "'metrics-address' takes a port or HOST:PORT, such as 0.0.0.0:9847, not '%s'",
                     config->metrics_address);
        return config_blame(config, "metrics-address", -EINVAL, error);
    }
    struct str central = str_of(config->central);
    if (config->courier_user && str_eat(&central, config->state_dir) && str_starts(central, "/"))
        return error_set(error, -EINVAL,
                         "the user '%s' cannot write in the state directory; set 'central' to a place that it can",
                         config->courier_user);
    return 0;
}

static int prepare(struct courier *courier, const struct config *config, struct error *error)
{
    int r = courier_check(config, error);
    if (r < 0)
        return r;
    if ((courier->spool_fd = spool_folder_open(config->state_dir, error)) < 0)
        return courier->spool_fd;
    if (config->courier_user) {
        if ((r = privilege_reserve_user(config->courier_user, &courier->account, error)) < 0)
            return config_blame(config, "courier-user", r, error);
        courier->has_account = courier->account.uid != geteuid();
    }
    if (courier->has_account && (r = spool_folder_share(courier->spool_fd, courier->account.gid)) < 0)
        return error_set(error, r, "cannot let '%s' read the spool: %s", config->courier_user, strerror(-r));

    write_settings(config, &courier->settings);
    courier->asks_yarn = config->nm_url || config->rm_urls.count;
    /* Writing a status is much of an idle watcher's work, and without metrics only heartbeats need one. */
    courier->status_gap_ms = config->metrics_address ? 0 : MIN(config->heartbeat_interval_ms, MINUTE_MS) / 3;
    courier->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if ((r = courier->wake_fd < 0 ? -errno : spawn(courier)) < 0)
        return error_set(error, r, "cannot start the courier: %s", strerror(-r));
    return 0;
}

int courier_start(const struct config *config, const struct courier_events *events, struct courier **ret,
                  struct error *error)
{
    struct courier *courier = xmalloc(sizeof *courier);
    *courier = (struct courier){.events = *events, .spool_fd = -1, .wake_fd = -1, .channel.fd = -1};
    courier->has_lost_questions = true; /* those put to the courier before a reload */
    int r = prepare(courier, config, error);
    if (r < 0) {
        courier_stop(courier);
        return r;
    }
    *ret = courier;
    return 0;
}

/* True once the process is gone. One that is stuck on a dead mount may take long. */
static bool reap(struct courier *courier, int *ret_status)
{
    if (courier->pid && waitpid(courier->pid, ret_status, WNOHANG) != 0)
        courier->pid = 0;
    return courier->pid == 0;
}

static void end_process(struct courier *courier)
{
    channel_done(&courier->channel); /* this ends one that runs as another user, and cannot be signalled */
    if (courier->pid)
        (void)kill(courier->pid, SIGKILL);
}

void courier_stop(struct courier *courier)
{
    if (!courier)
        return;
    struct channel *channel = &courier->channel;
    if (channel->fd >= 0) {
        channel_queue(channel, MESSAGE_STOP, NULL);
        for (int64_t end = clock_steady_ms() + COURIER_STOP_MS, left; (left = end - clock_steady_ms()) > 0;) {
            if (channel_flush(channel) < 0 || channel_receive(channel, MAX_UNSENT_BYTES) < 0)
                break;
            (void)poll(&(struct pollfd){channel->fd, channel->output.length ? POLLIN | POLLOUT : POLLIN, 0}, 1,
                       (int)left);
        }
    }
    end_process(courier);
    for (int waited = 0; !reap(courier, NULL) && waited < REAP_WAIT_MS; waited++)
        (void)poll(NULL, 0, 1);
    close_pointee(&courier->spool_fd);
    close_pointee(&courier->wake_fd);
    buf_done(&courier->settings);
    free(courier);
}

int courier_fd(const struct courier *courier)
{
    return courier->channel.fd;
}

static const char *text_or_null(struct arena *arena, struct str field)
{
    return field.length ? arena_str(arena, field) : NULL;
}

void courier_take_answer(const struct courier_events *events, enum message_kind kind, struct str fields)
{
    AUTO(arena_done) struct arena arena = {0};
    struct str id = channel_field(&fields);
    int64_t limit;
    if (kind == MESSAGE_LIMIT && yarn_is_container(id) && str_to_i64(fields, &limit) && is_real_limit(limit)) {
        events->limit(events->context, arena_str(&arena, id), limit);
    } else if (kind == MESSAGE_JOB && yarn_is_application(id)) {
        struct job job;
        job.user = text_or_null(&arena, channel_field(&fields));
        job.queue = text_or_null(&arena, channel_field(&fields));
        job.name = text_or_null(&arena, channel_field(&fields));
        events->job(events->context, arena_str(&arena, id), &job);
    }
}

static void replace_process(struct courier *courier)
{
    int64_t now = clock_steady_ms();
    int status = 0;
    if (!reap(courier, &status) && now - courier->restarts.failed_ms < BACKOFF_LONGEST_MS)
        return;
    if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
        log_warning("the courier could not be run; check that /proc is mounted and that its user may run killwatch");
    if (now < courier->restarts.retry_ms)
        return;
    int r = spawn(courier);
    if (r < 0) {
        backoff_fail(&courier->restarts, now);
        log_warning("cannot start the courier: %s. Reports wait in the spool meanwhile", strerror(-r));
    }
    courier->has_lost_questions = true;
}

void courier_poll(struct courier *courier)
{
    struct channel *channel = &courier->channel;
    if (channel->fd < 0) {
        replace_process(courier);
        return;
    }
    if (channel_receive(channel, MAX_ANSWER_BYTES) == 0 && channel_flush(channel) == 0) {
        enum message_kind kind;
        for (struct str fields; channel_next(channel, &kind, &fields);)
            courier_take_answer(&courier->events, kind, fields);
        return;
    }
    end_process(courier);
    int64_t now = clock_steady_ms();
    if (now - courier->started_ms > MINUTE_MS)
        courier->restarts = (struct backoff){0};
    backoff_fail(&courier->restarts, now);
    log_warning("the courier has ended, and another will be started. Reports wait in the spool meanwhile");
}

void courier_wake(struct courier *courier)
{
    (void)eventfd_write(courier->wake_fd, 1);
}

static void send_message(struct courier *courier, enum message_kind kind, const char *field)
{
    channel_queue(&courier->channel, kind, (const char *[]){field, NULL});
    (void)channel_flush(&courier->channel); /* courier_poll() sends the rest, and notices a failure */
}

void courier_ask(struct courier *courier, const char *container)
{
    if (!courier->asks_yarn)
        return;
    if (courier->channel.fd >= 0 && courier->channel.output.length < MAX_UNSENT_BYTES)
        send_message(courier, MESSAGE_ASK, container);
    else
        courier->has_lost_questions = true;
}

/* The gaps double after the start, until they are as long as allowed. */
static bool status_is_due(const struct courier *courier)
{
    return !courier->status_ms || clock_steady_ms() - courier->status_ms >=
                                      MIN(courier->status_gap_ms, courier->status_ms - courier->started_ms);
}

bool courier_wants_status(const struct courier *courier)
{
    return courier->channel.fd >= 0 && !courier->channel.output.length &&
           (courier->has_lost_questions || status_is_due(courier));
}

void courier_status(struct courier *courier, const struct watcher_status *status)
{
    if (!courier_wants_status(courier))
        return;
    if (TAKE(courier->has_lost_questions, false))
        VEC_EACH (container, &status->containers)
            if (container->limit <= 0 || !container->job.name)
                courier_ask(courier, container->container);

    if (!status_is_due(courier))
        return;
    courier->status_ms = clock_steady_ms();
    AUTO_BUF json = {0};
    heartbeat_to_json(&(struct heartbeat){.node = "", .time_ms = clock_now_ms(), .watcher = *status}, &json);
    if (json.length < HEARTBEAT_MAX_BYTES)
        send_message(courier, MESSAGE_STATUS, buf_text(&json));
}
