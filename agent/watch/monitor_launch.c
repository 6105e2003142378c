/* Takes what a JVM was started with, at first sight: YARN deletes the working directory as soon as it exits. */
#include <inttypes.h>

#include "agent/watch/monitor_state.h"
#include "analyzers/flink/config.h"
#include "analyzers/jvm/flags.h"
#include "common/compress.h"
#include "common/file.h"

#define MAX_ENVIRONMENT (4 * MIB)
#define MAX_FILE MIB

enum {
    MAX_OPTION_FILES = 8,
    MAX_WORDS = 10000,
    MAX_VARIABLE = 64 * 1024,
    MAX_LISTED_NAMES = 4096,
    OLD_KERNEL_CMDLINE = 4096, /* before Linux 4.2, cmdline shows no more than this */
};

/* Beside those that the JVM takes options from. */
static const char *const kept_variables[] = {
    "MALLOC_ARENA_MAX", "LD_PRELOAD", "JAVA_HOME", "FLINK_CONF_DIR", "FLINK_TM_HEAP", "FLINK_JM_HEAP", NULL,
};

struct packed pack(struct str plain)
{
    AUTO_BUF compressed = {0};
    zstd_compress(plain, &compressed);
    return (struct packed){memcpy(xmalloc(compressed.length), compressed.data, compressed.length), compressed.length};
}

void unpack(struct packed packed, struct buf *out)
{
    buf_set_length(out, 0);
    if (packed.data)
        (void)zstd_decompress((struct str){packed.data, packed.length}, SIZE_MAX, out);
}

struct taking {
    struct launch *launch;
    struct arena arena;
    struct job_access access;
    int access_error;
    struct jvm_command command;
};

static void note_gap(struct launch *launch, const char *source, const char *reason)
{
    *VEC_PUSH(&launch->arena, &launch->gaps) = (struct gap){
        arena_str(&launch->arena, str_head(str_of(source), NAME_MAX)), arena_strdup(&launch->arena, reason)};
}

static int read_job_file(const struct taking *taking, const char *path, struct buf *out)
{
    return taking->access_error ?: job_file_read(&taking->access, path, MAX_FILE, out);
}

static void keep_file(struct launch *launch, enum document_kind kind, const char *name, struct str text)
{
    *VEC_PUSH(&launch->arena, &launch->files) =
        (struct launch_file){kind, arena_strdup(&launch->arena, name), pack(text)};
}

static bool is_listed(const char *const *names, struct str name)
{
    for (; *names; names++)
        if (str_is(name, *names))
            return true;
    return false;
}

/* Looks in a class path, or at one name. */
static void find_flink_jar(struct launch *launch, struct str paths)
{
    for (struct str name; !launch->flink_jar && str_next_field(&paths, ':', &name);) {
        while (str_cut(name, "/", NULL, &name))
            continue;
        if (str_starts(name, "flink-dist") && str_ends(name, ".jar") && name.length <= NAME_MAX)
            launch->flink_jar = arena_str(&launch->arena, name);
    }
}

static void take_environment(struct launch *launch, int process_fd)
{
    AUTO_BUF text = {0};
    int r = file_read(process_fd, "environ", MAX_ENVIRONMENT, &text);
    if (r < 0 && r != -ESRCH)
        note_gap(launch, "the JVM's environment", job_file_strerror(r));
    for (struct str rest = buf_view(&text), entry, name, value; r == 0 && str_next_field(&rest, '\0', &entry);) {
        if (!str_cut(entry, "=", &name, &value))
            continue;
        if (str_is(name, "CLASSPATH"))
            find_flink_jar(launch, value);
        if (!is_listed(kept_variables, name) && !is_listed(jvm_option_variables, name))
            continue;
        AUTO_FREE char *key = str_dup(name);
        if (pairs_get(&launch->environment, key))
            continue; /* getenv() finds the first */
        AUTO_FREE char *kept = str_dup(str_head(value, MAX_VARIABLE));
        pairs_add(&launch->arena, &launch->environment, key, kept);
        if (value.length > MAX_VARIABLE)
            note_gap(launch, key, "only its first 64 KiB were kept");
    }
}

/* The file `release` lies above bin/java, or in JDK 8 above jre/bin/java. */
static void take_java_version(struct taking *taking)
{
    AUTO_BUF path = {0};
    if (process_read_link(taking->access.process_fd, "exe", &path) < 0)
        return;
    for (int level = 0; level < 3 && !taking->launch->java_version[0]; level++) {
        const char *slash = strrchr(buf_text(&path), '/');
        if (!slash)
            return;
        buf_set_length(&path, (size_t)(slash - path.data));
        AUTO_BUF text = {0};
        if (level == 0 || read_job_file(taking, arena_printf(&taking->arena, "%s/release", path.data), &text) < 0)
            continue;
        for (struct str rest = buf_view(&text), line, version; str_next_line(&rest, &line);)
            if (str_eat(&line, "JAVA_VERSION=\"") && str_cut(line, "\"", &version, NULL))
                java_version_copy(version, taking->launch->java_version);
    }
}

static void take_option_files(struct taking *taking)
{
    for (string_list tried = {0};;) {
        AUTO(arena_done) struct arena round = {0};
        const char *name = NULL, *unread;
        string_list wanted = jvm_wanted_files(&round, &taking->command, &unread);
        for (size_t i = 0; i < wanted.count && !name; i++)
            name = strings_contain(&tried, wanted.items[i]) ? NULL : wanted.items[i];
        if (!name && unread)
            note_gap(taking->launch, unread,
                     "from here on option files are left out, as they add up to more than 64 uses, 10,000 words or "
                     "8 MiB");
        if (!name)
            return;
        if (tried.count == MAX_OPTION_FILES) {
            note_gap(taking->launch, name, "no more than 8 option files are read");
            return;
        }
        strings_add(&taking->arena, &tried, name);

        AUTO_BUF text = {0};
        int r = read_job_file(taking, name, &text);
        if (r < 0) {
            note_gap(taking->launch, name, job_file_strerror(r));
            continue;
        }
        pairs_add(&taking->arena, &taking->command.files, name, buf_text(&text));
        keep_file(taking->launch, DOCUMENT_JVM_OPTIONS, name, buf_view(&text));
    }
}

/* NULL if it has none. In a container it is always the working directory, whatever the NodeManager passed down. */
static const char *flink_config_directory(const struct taking *taking)
{
    if (taking->access.place)
        return ".";
    const string_list *argv = &taking->command.argv;
    for (size_t i = 1; i + 1 < argv->count; i++)
        if (streq(argv->items[i], "--configDir"))
            return argv->items[i + 1];
    return taking->launch->flink_jar ? pairs_get(&taking->launch->environment, "FLINK_CONF_DIR") : NULL;
}

static void take_job(struct launch *launch, const char *file, struct str text)
{
    AUTO_FLINK_CONFIG config = {0};
    if (launch->job_name ||
        flink_config_parse(&config, flink_syntax_of(file, (struct flink_version){0}), file, text, NULL) < 0)
        return;
    launch->job_name = arena_strdup(&launch->arena, flink_config_get(&config, "yarn.application.name"));
    launch->job_queue = arena_strdup(&launch->arena, flink_config_get(&config, "yarn.application.queue"));
}

static void take_flink_config(struct taking *taking)
{
    static const char *const names[] = {FLINK_LEGACY_FILE, FLINK_YAML_FILE};
    const char *directory = flink_config_directory(taking);
    for (size_t i = 0; directory && i < COUNT_OF(names); i++) {
        const char *path =
            streq(directory, ".") ? names[i] : arena_printf(&taking->arena, "%s/%s", directory, names[i]);
        AUTO_BUF text = {0};
        int r = read_job_file(taking, path, &text);
        if (r == 0) {
            keep_file(taking->launch, DOCUMENT_FLINK_CONFIG, path, buf_view(&text));
            take_job(taking->launch, path, buf_view(&text));
        } else if (r != -ENOENT && r != -ESRCH) {
            note_gap(taking->launch, path, job_file_strerror(r));
        }
    }
}

/* True if the JVM is Flink's: another program's config.yaml is none of our business. */
static bool take_flink_jar(struct taking *taking)
{
    bool flink = false;
    VEC_EACH (word, &taking->command.argv) {
        find_flink_jar(taking->launch, str_of(*word));
        flink |= str_starts(str_of(*word), "org.apache.flink.");
    }
    VEC_EACH (file, &taking->command.files)
        flink |= str_contains(str_of(file->value), "org.apache.flink.");

    AUTO_DIR *directory = taking->access.place ? job_work_dir_open(&taking->access) : NULL;
    struct dirent *entry;
    for (size_t i = 0; directory && !taking->launch->flink_jar && i < MAX_LISTED_NAMES; i++) {
        if (!(entry = directory_next(directory)))
            break;
        find_flink_jar(taking->launch, str_of(entry->d_name));
        flink |= streq(entry->d_name, FLINK_LEGACY_FILE);
    }
    return flink || taking->launch->flink_jar;
}

/* Each word costs time in every verdict, which the other containers would wait for. */
static struct str first_words(struct str cmdline)
{
    size_t length = 0, whole = 0;
    for (size_t words = 0; length < cmdline.length && words < MAX_WORDS; length++) {
        if (length == MAX_CMDLINE)
            return str_head(cmdline, whole ?: length);
        if (cmdline.data[length] == '\0') {
            words++;
            whole = length + 1;
        }
    }
    return str_head(cmdline, length);
}

void launch_take(struct launch *launch, int64_t pid, int process_fd, const struct place *place, struct str cmdline)
{
    struct str whole = TAKE(cmdline, first_words(cmdline));
    *launch = (struct launch){.pid = pid, .cmdline = pack(cmdline)};
    if (cmdline.length < whole.length)
        note_gap(launch, "the JVM's command line", "only its first 10,000 words, or 4 MiB of them, were kept");
    if (cmdline.length == OLD_KERNEL_CMDLINE || cmdline.data[cmdline.length - 1] != '\0')
        note_gap(launch, "the JVM's command line", "it may be cut short; kernels before 4.2 show only 4,096 bytes");
    take_environment(launch, process_fd);

    struct taking taking = {.launch = launch, .command.environment = launch->environment};
    taking.command.argv = process_parse_words(&taking.arena, cmdline);
    taking.access_error = job_access_init(&taking.access, process_fd, place);
    take_java_version(&taking);
    taking.command.jdk = launch->java_version[0] ? jdk_release(launch->java_version) : JDK_UNKNOWN;
    take_option_files(&taking);
    if (take_flink_jar(&taking))
        take_flink_config(&taking);
    arena_done(&taking.arena);
}

void launch_describe(const struct launch *launch, struct observation *observation, struct evidence *evidence)
{
    struct arena *arena = &evidence->arena;
    AUTO_BUF text = {0};
    unpack(launch->cmdline, &text);
    observation->jvm_pid = launch->pid;
    observation->argv = process_parse_words(arena, buf_view(&text));
    observation->java_version = launch->java_version[0] ? arena_strdup(arena, launch->java_version) : NULL;
    observation->flink_jar = arena_strdup(arena, launch->flink_jar);
    VEC_EACH (variable, &launch->environment)
        pairs_add(arena, &observation->environment, variable->key, variable->value);
    VEC_EACH (file, &launch->files) {
        unpack(file->text, &text);
        evidence_add_document(evidence, file->kind, file->name, observation->container, buf_view(&text));
    }
    const char *owner = observation->container ?: arena_printf(arena, "process %" PRId64, launch->pid);
    VEC_EACH (gap, &launch->gaps)
        evidence_add_gap(evidence, arena_printf(arena, "%s: %s", owner, gap->source), "%s", gap->reason);
}

void launch_done(struct launch *launch)
{
    VEC_EACH (file, &launch->files)
        free(file->text.data);
    free(launch->cmdline.data);
    arena_done(&launch->arena);
    *launch = (struct launch){0};
}
