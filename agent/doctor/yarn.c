#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>

#include "agent/doctor/examine.h"
#include "collectors/yarn_rest.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/json_read.h"

/* Log4j rolls the NodeManager's log at this size by default. */
#define SEARCHED_LOG_BYTES (256 * MIB)
#define BLOCK_BYTES MIB

static void read_startup(const char *path, struct startup *startup)
{
    struct stat status;
    if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    AUTO_FREE char *block = xmalloc(BLOCK_BYTES);
    for (off_t at = MAX(status.st_size - SEARCHED_LOG_BYTES, 0); fd >= 0 && at < status.st_size;) {
        ssize_t got = pread(fd, block, BLOCK_BYTES, at);
        if (got <= 0)
            break;
        const char *last_newline = memrchr(block, '\n', (size_t)got);
        size_t whole = last_newline ? (size_t)(last_newline + 1 - block) : (size_t)got;
        startup_read(startup, (struct str){block, whole});
        at += (off_t)whole;
    }
}

/* Gives the Hadoop version that the daemon reports, or NULL if it does not answer. */
static const char *ask_version(struct http_client *client, struct arena *arena, const char *url, const char *daemon,
                               struct error *error)
{
    struct str base = str_of(url);
    while (str_ends(base, "/"))
        base.length--;
    struct http_request request = {
        .url = arena_printf(arena, "%.*s/ws/v1/%s/info", STR_ARG(base), daemon),
        .headers = (const char *const[]){"Accept: application/json", NULL},
        .timeout_ms = YARN_REST_TIMEOUT_MS,
        .max_reply = YARN_REST_MAX_REPLY,
        .hadoop = true,
    };
    AUTO_HTTP_REPLY reply = {0};
    AUTO_JSON *body = NULL;
    if (http_send(client, &request, &reply, error) < 0)
        return NULL;
    (void)json_parse(buf_view(&reply.body), &body, NULL);
    const char *version = json_find_text(body, arena_printf(arena, "%sInfo.hadoopVersion", daemon));
    if (!version)
        error_format(error,
                     reply.status == 401 ? "HTTP %ld; it wants a Kerberos ticket" : "HTTP %ld, and no reply of YARN's",
                     reply.status);
    return arena_strdup(arena, version);
}

/* One answer is enough: of several ResourceManagers only one is active. */
static const char *check_daemon(struct checkup *checkup, const struct config *config, const string_list *urls,
                                bool is_nodemanager)
{
    const char *key = is_nodemanager ? "nm-url" : "rm-urls", *daemon = is_nodemanager ? "node" : "cluster";
    const char *title = is_nodemanager ? "NodeManager" : "ResourceManager";
    const char *gives = is_nodemanager ? "exact memory limits" : "the names and queues of jobs";
    if (!urls->count) {
        checkup_add(checkup, AREA_READING, key, HEALTH_NOTE, "No %s is asked for %s; --%s names one.", title, gives,
                    key);
        return NULL;
    }
    AUTO(http_client_free_p) struct http_client *client = http_client_new(config->ca_file);
    struct error error;
    VEC_EACH (url, urls) {
        const char *version = ask_version(client, &checkup->arena, *url, daemon, &error);
        if (version) {
            checkup_add(checkup, AREA_READING, key, HEALTH_OK, "The %s (Hadoop %.31s) gives %s.", title, version,
                        gives);
            return version;
        }
    }
    const char *address = arena_printf(&checkup->arena, "%s/ws/v1/%s/info", urls->items[urls->count - 1], daemon);
    checkup_mend(checkup,
                 checkup_add(checkup, AREA_READING, key, HEALTH_WARNING, "The %s cannot be asked for %s: %s", title,
                             gives, error.message),
                 arena_printf(&checkup->arena, "Correct --%s, or set it to none. This should answer:", key),
                 arena_printf(&checkup->arena, "curl --negotiate -u : %s", checkup_quote(checkup, address)));
    return NULL;
}

void examine_daemons(const struct config *config, struct startup *startup, struct checkup *checkup)
{
    read_startup(config->nm_log, startup);
    string_list nm_urls = {0};
    if (config->nm_url)
        strings_add(&checkup->arena, &nm_urls, config->nm_url);
    const char *version = check_daemon(checkup, config, &nm_urls, true);
    if (version)
        (void)snprintf(startup->version, sizeof startup->version, "%s", version);
    (void)check_daemon(checkup, config, &config->rm_urls, false);
}

static bool is_inside(const char *path, const char *directory)
{
    AUTO_FREE char *inner = realpath(path, NULL);
    AUTO_FREE char *outer = realpath(directory, NULL);
    struct str rest = str_of(inner);
    return inner && outer && str_eat(&rest, outer) && (!rest.length || str_starts(rest, "/"));
}

static struct spool_disk find_spool_disk(struct arena *arena, const struct config *config)
{
    const char *state = nearest_existing(arena, config->state_dir);
    string_list yarn_dirs = {0};
    VEC_APPEND(arena, &yarn_dirs, &config->local_dirs);
    VEC_APPEND(arena, &yarn_dirs, &config->log_dirs);
    struct stat own, other;
    struct statvfs disk;
    if (!yarn_dirs.count || stat(state, &own) < 0 || statvfs(state, &disk) < 0)
        return (struct spool_disk){0};
    struct spool_disk spool = {
        .is_root_disk = stat("/", &other) == 0 && other.st_dev == own.st_dev,
        .size = (int64_t)(disk.f_blocks * disk.f_frsize),
        .available = (int64_t)(disk.f_bavail * disk.f_frsize),
        .spool_max = config->spool_max,
    };
    VEC_EACH (directory, &yarn_dirs) {
        if (spool.is_inside || stat(*directory, &other) < 0 || other.st_dev != own.st_dev)
            continue;
        spool.is_inside = is_inside(state, *directory);
        if (!spool.yarn_dir || spool.is_inside)
            spool.yarn_dir = *directory;
    }
    return spool;
}

void examine_yarn(const struct config *config, struct discovery *discovery, struct checkup *checkup)
{
    struct nodemanager *nodemanager = &discovery->nodemanager;
    AUTO_BUF cgroups = {0};
    (void)file_read(AT_FDCWD, arena_printf(&checkup->arena, "/proc/%" PRId64 "/cgroup", nodemanager->pid), 64 * KIB,
                    &cgroups);
    struct node_facts facts = {
        .conf = nodemanager->pid ? &nodemanager->conf : NULL,
        .yarn_site = nodemanager->yarn_site,
        .cgroups = buf_text(&cgroups),
        .spool = find_spool_disk(&checkup->arena, config),
    };
    struct sysinfo host;
    if (sysinfo(&host) == 0)
        facts.host_memory = (int64_t)host.totalram * host.mem_unit;
    examine_daemons(config, &facts.startup, checkup);
    review_node(&facts, checkup);
}
