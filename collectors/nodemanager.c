#include "collectors/nodemanager.h"

#include <inttypes.h>
#include <pwd.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/yarn_id.h"

#define MAIN_CLASS "org.apache.hadoop.yarn.server.nodemanager.NodeManager"

/* Since Linux 4.13, exec takes at most 6 MiB of arguments and environment together. */
enum { PROC_FILE_MAX = 8 * 1024 * 1024 };

void nodemanager_done(struct nodemanager *nodemanager)
{
    hadoop_conf_done(&nodemanager->conf);
    *nodemanager = (struct nodemanager){0};
}

static string_list read_words(struct arena *arena, const char *process, const char *file)
{
    AUTO_BUF text = {0};
    string_list words = {0};
    (void)file_read(AT_FDCWD, arena_printf(arena, "%s/%s", process, file), PROC_FILE_MAX, &text);
    for (struct str rest = buf_view(&text), word; str_next_field(&rest, '\0', &word);)
        *VEC_PUSH(arena, &words) = arena_str(arena, word);
    return words;
}

static const char *read_link(struct arena *arena, const char *directory, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlink(arena_printf(arena, "%s/%s", directory, name), target, sizeof target);
    return length > 0 ? arena_str(arena, (struct str){target, (size_t)length}) : NULL;
}

static bool is_nodemanager(const char *proc_root, int64_t pid)
{
    AUTO(arena_done) struct arena arena = {0};
    const char *process = arena_printf(&arena, "%s/%" PRId64, proc_root, pid);
    string_list argv = read_words(&arena, process, "cmdline");
    if (!argv.items || !strings_contain(&argv, MAIN_CLASS) || !streq(basename(argv.items[0]), "java"))
        return false;
    /* A job can start a process that looks like one. */
    struct str cwd = str_of(read_link(&arena, process, "cwd")), id;
    return !yarn_find_container(&cwd, &id);
}

static int find_only_one(const char *proc_root, int64_t *ret_pid, struct error *error)
{
    AUTO_DIR *directory = directory_open(AT_FDCWD, proc_root);
    if (!directory)
        return error_set(error, -errno, "cannot list %s: %s", proc_root, strerror(errno));
    AUTO_BUF pids = {0};
    int count = 0;
    for (struct dirent *entry; (entry = directory_next(directory));) {
        int64_t pid;
        if (str_to_i64(str_of(entry->d_name), &pid) && is_nodemanager(proc_root, pid)) {
            buf_printf(&pids, "%s%" PRId64, count++ ? ", " : "", pid);
            *ret_pid = pid;
        }
    }
    if (count == 0)
        return error_set(error, -ESRCH,
                         "no NodeManager is running here. Start it, or give its directories with --log-dirs and "
                         "--local-dirs.");
    if (count > 1)
        return error_set(error, -ENOTUNIQ, "several NodeManagers are running (pids %s). Choose one with --nm-pid.",
                         buf_text(&pids));
    return 0;
}

static void add_assignment(struct arena *arena, pair_list *list, struct str word)
{
    struct str key, value;
    if (str_cut(word, "=", &key, &value))
        *VEC_PUSH(arena, list) = (struct pair){arena_str(arena, key), arena_str(arena, value)};
}

/* Fills in what ${...} can name, and returns the class path. */
static const char *read_process(struct hadoop_conf *conf, const char *process)
{
    struct arena *arena = &conf->arena;
    string_list environment = read_words(arena, process, "environ"), argv = read_words(arena, process, "cmdline");
    VEC_EACH (word, &environment)
        add_assignment(arena, &conf->environment, str_of(*word));

    struct stat status;
    const struct passwd *user = stat(process, &status) == 0 ? getpwuid(status.st_uid) : NULL;
    if (user) {
        pairs_add(arena, &conf->system_properties, "user.name", user->pw_name);
        pairs_add(arena, &conf->system_properties, "user.home", user->pw_dir);
    }
    const char *class_path = pairs_get(&conf->environment, "CLASSPATH");
    for (size_t i = 1; i + 1 < argv.count && !streq(argv.items[i], MAIN_CLASS); i++) {
        struct str word = str_of(argv.items[i]);
        if (str_eat(&word, "-D"))
            add_assignment(arena, &conf->system_properties, word);
        else if (str_is(word, "-cp") || str_is(word, "-classpath") || str_is(word, "--class-path"))
            class_path = argv.items[++i];
    }
    return class_path;
}

static const char *absolute(struct arena *arena, const char *cwd, struct str path)
{
    if (str_eat(&path, "file:"))
        (void)str_eat(&path, "//");
    if (str_starts(path, "/") || !cwd)
        return arena_str(arena, path);
    return arena_printf(arena, "%s/%.*s", cwd, STR_ARG(path));
}

/* Hadoop takes the first on its class path. The usual places serve when that cannot be read. */
static const char *find_resource(struct hadoop_conf *conf, const char *cwd, const char *class_path, const char *name)
{
    struct arena *arena = &conf->arena;
    struct str folders = str_of(arena_printf(arena, "%s:%s:%s:/etc/hadoop/conf", str_of(class_path).data,
                                             str_of(pairs_get(&conf->environment, "YARN_CONF_DIR")).data,
                                             str_of(pairs_get(&conf->environment, "HADOOP_CONF_DIR")).data));
    for (struct str folder; str_next_field(&folders, ':', &folder);) {
        const char *path = arena_printf(arena, "%s/%s", absolute(arena, cwd, folder), name);
        if (folder.length && faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0)
            return path;
    }
    return NULL;
}

static int read_directories(struct nodemanager *nodemanager, const char *cwd, const char *key, const char *fallback,
                            string_list *ret, struct error *error)
{
    *ret = hadoop_conf_get_list(&nodemanager->conf, key, fallback);
    VEC_EACH (directory, ret) {
        if (strstr(*directory, "${"))
            return error_set(error, -EINVAL,
                             "the NodeManager (pid %" PRId64 ") has %s=%s, which cannot be resolved from here. Run "
                             "as root or as its user, or give --log-dirs and --local-dirs and no --nm-pid.",
                             nodemanager->pid, key, *directory);
        *directory = absolute(&nodemanager->conf.arena, cwd, str_of(*directory));
    }
    return 0;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* For a log4j configuration that names the file itself. */
static const char *find_open_log(struct arena *arena, const char *process)
{
    const char *descriptors = arena_printf(arena, "%s/fd", process), *best = NULL;
    AUTO_DIR *directory = directory_open(AT_FDCWD, descriptors);
    for (struct dirent *entry; directory && (entry = directory_next(directory));) {
        const char *path = read_link(arena, descriptors, entry->d_name), *name = path ? basename(path) : "";
        /* Its GC and audit logs have longer names. */
        if (strcasestr(name, "nodemanager") && strstr(name, ".log") && is_regular_file(path) &&
            (!best || strlen(name) < strlen(basename(best))))
            best = path;
    }
    return best;
}

static const char *find_log(struct hadoop_conf *conf, const char *process, const char *cwd)
{
    static const char *const patterns[] = {"${hadoop.log.dir}/${hadoop.log.file}", "${yarn.log.dir}/${yarn.log.file}"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const char *path = absolute(&conf->arena, cwd, str_of(hadoop_conf_get(conf, "", patterns[i])));
        if (is_regular_file(path))
            return path;
    }
    const char *open_log = find_open_log(&conf->arena, process), *console = read_link(&conf->arena, process, "fd/2");
    return open_log ? open_log : is_regular_file(console) ? console : NULL;
}

/* `suffix` is "" or, for one of several ResourceManagers, its id after a dot. */
static const char *web_url(struct hadoop_conf *conf, const char *daemon, const char *suffix, int port, int tls_port)
{
    struct arena *arena = &conf->arena;
    bool tls = str_is_nocase(str_trim(str_of(hadoop_conf_get(conf, "yarn.http.policy", NULL))), "HTTPS_ONLY");
    const char *host = hadoop_conf_get(conf, arena_printf(arena, "yarn.%s.hostname%s", daemon, suffix), "0.0.0.0");
    struct str address = str_trim(str_of(
        hadoop_conf_get(conf, arena_printf(arena, "yarn.%s.webapp.%saddress%s", daemon, tls ? "https." : "", suffix),
                        arena_printf(arena, "%.*s:%d", STR_ARG(str_trim(str_of(host))), tls ? tls_port : port))));

    char own_name[256] = "";
    if (str_eat(&address, "0.0.0.0")) {
        /* Certificates and Kerberos principals carry the host's name. */
        bool needs_name = tls || streq(hadoop_conf_get(conf, "hadoop.security.authentication", NULL), "kerberos");
        if (!needs_name || gethostname(own_name, sizeof own_name - 1) < 0)
            memcpy(own_name, "127.0.0.1", sizeof "127.0.0.1");
    }
    return arena_printf(arena, "http%s://%s%.*s", tls ? "s" : "", own_name, STR_ARG(address));
}

static void read_urls(struct nodemanager *nodemanager)
{
    struct hadoop_conf *conf = &nodemanager->conf;
    nodemanager->url = web_url(conf, "nodemanager", "", 8042, 8044);
    string_list ids = {0};
    if (hadoop_conf_get_bool(conf, "yarn.resourcemanager.ha.enabled", false))
        ids = hadoop_conf_get_list(conf, "yarn.resourcemanager.ha.rm-ids", NULL);
    for (size_t i = 0; i < MAX(ids.count, 1); i++) {
        const char *suffix = i < ids.count ? arena_printf(&conf->arena, ".%s", ids.items[i]) : "";
        strings_add(&conf->arena, &nodemanager->rm_urls, web_url(conf, "resourcemanager", suffix, 8088, 8090));
    }
}

int nodemanager_find(const char *proc_root, int64_t pid, struct nodemanager *nodemanager, struct error *error)
{
    int r = pid ? 0 : find_only_one(proc_root, &pid, error);
    if (r < 0)
        return r;
    if (!is_nodemanager(proc_root, pid))
        return error_set(error, -ENOENT, "process %" PRId64 " is not a running NodeManager; check --nm-pid", pid);
    nodemanager->pid = pid;

    struct hadoop_conf *conf = &nodemanager->conf;
    const char *process = arena_printf(&conf->arena, "%s/%" PRId64, proc_root, pid);
    const char *cwd = read_link(&conf->arena, process, "cwd"), *class_path = read_process(conf, process);
    hadoop_conf_set(conf, &(struct hadoop_property){.name = "hadoop.tmp.dir", .value = "/tmp/hadoop-${user.name}"});
    const char *core_site = find_resource(conf, cwd, class_path, "core-site.xml");
    nodemanager->yarn_site = find_resource(conf, cwd, class_path, "yarn-site.xml");
    if ((core_site && (r = hadoop_conf_read(conf, core_site, error)) < 0) ||
        (nodemanager->yarn_site && (r = hadoop_conf_read(conf, nodemanager->yarn_site, error)) < 0))
        return r;
    if (!nodemanager->yarn_site && !class_path)
        return error_set(error, -EACCES,
                         "cannot see where the NodeManager (pid %" PRId64 ") has its yarn-site.xml. Run as root or "
                         "as its user, or give --log-dirs and --local-dirs and no --nm-pid.",
                         pid);

    if ((r = read_directories(nodemanager, cwd, "yarn.nodemanager.log-dirs", "${yarn.log.dir}/userlogs",
                              &nodemanager->log_dirs, error)) < 0 ||
        (r = read_directories(nodemanager, cwd, "yarn.nodemanager.local-dirs", "${hadoop.tmp.dir}/nm-local-dir",
                              &nodemanager->local_dirs, error)) < 0)
        return r;
    nodemanager->log_file = find_log(conf, process, cwd);
    read_urls(nodemanager);
    return 0;
}

bool nodemanager_parse_start_request(struct str line, struct str *ret_container, int64_t *ret_limit)
{
    uint64_t mib;
    if (!str_cut(line, "Start request for ", NULL, &line) || !yarn_find_container(&line, ret_container) ||
        !str_cut(line, "<memory:", NULL, &line) || !str_eat_u64(&line, 10, &mib) || mib > INT32_MAX)
        return false;
    *ret_limit = (int64_t)mib * MIB;
    return true;
}
