#include "collectors/proc/cgroup.h"

#include "collectors/proc/mounts.h"
#include "common/file.h"
#include "common/yarn_id.h"

/* v1 writes "no limit" as a number near 2^63. */
#define NO_LIMIT_FROM (INT64_C(1) << 50)

/* For v2 and v1. The first of each holds the limit. */
static const char *const file_names[][CGROUP_FILE_COUNT] = {
    {"memory.max", "memory.events", "memory.peak", "memory.oom.group"},
    {"memory.limit_in_bytes", "memory.oom_control", "memory.max_usage_in_bytes", "memory.failcnt"},
};

static bool lists(struct str commas, const char *item)
{
    for (struct str word; str_next_field(&commas, ',', &word);)
        if (str_is(word, item))
            return true;
    return false;
}

static bool next_membership(struct str *rest, struct str *ret_controllers, struct str *ret_path)
{
    for (struct str line; str_next_line(rest, &line);)
        if (str_cut(line, ":", NULL, &line) && str_cut(line, ":", ret_controllers, ret_path))
            return true;
    return false;
}

/* Cuts the path after the first container id in it. Under user@UID.service, users name cgroups as they like. */
static bool cut_at_container(struct str *path, struct str *ret_container)
{
    for (struct str rest = *path, name; str_next_field(&rest, '/', &name) && !str_starts(name, "user@");)
        if (yarn_is_container(name)) {
            *path = str_head(*path, (size_t)(name.data - path->data) + name.length);
            *ret_container = name;
            return true;
        }
    return false;
}

bool cgroup_parse_container(struct str memberships, struct str *ret)
{
    for (struct str controllers, path; next_membership(&memberships, &controllers, &path);)
        if (cut_at_container(&path, ret))
            return true;
    return false;
}

static bool add_mounted_path(struct str mountinfo, bool v1, struct str path, struct buf *out)
{
    for (struct mount mount; mounts_next(&mountinfo, &mount);) {
        if (v1 ? !str_is(mount.type, "cgroup") || !lists(mount.options, "memory") : !str_is(mount.type, "cgroup2"))
            continue;

        struct str root = str_is(mount.root, "/") ? STR("") : mount.root, below = str_skip(path, root.length);
        if (!str_equal(str_head(path, root.length), root) || (below.length && !str_starts(below, "/")))
            continue;
        buf_add(out, mount.point);
        buf_add(out, below);
        return true;
    }
    return false;
}

bool cgroup_parse_directory(struct str mountinfo, struct str memberships, const char *container, struct buf *out)
{
    struct str path = {0}, named;
    bool v1 = false;
    /* Where both versions are mounted, a v1 memory controller is the one in use. */
    for (struct str controllers, candidate; !v1 && next_membership(&memberships, &controllers, &candidate);) {
        v1 = lists(controllers, "memory");
        if (v1 || controllers.length == 0)
            path = candidate;
    }
    if (path.length == 0 || str_contains(path, "/.."))
        return false;
    if (container && !(cut_at_container(&path, &named) && str_is(named, container)))
        return false;
    return add_mounted_path(mountinfo, v1, path, out);
}

int cgroup_find_directory(int process_fd, const char *container, struct buf *out)
{
    AUTO_BUF memberships = {0};
    AUTO_BUF mountinfo = {0};
    int r = file_read(process_fd, "cgroup", CGROUP_MAX_FILE, &memberships);
    if (r < 0)
        return r;
    if (container && !str_contains(buf_view(&memberships), container))
        return -ENOENT;
    r = file_read(AT_FDCWD, "/proc/self/mountinfo", MOUNTINFO_MAX_BYTES, &mountinfo);
    if (r < 0 && r != -EFBIG)
        return r;
    /* Cgroups are mounted at boot, so they come early in a table of any size. */
    struct str mounts = str_head(buf_view(&mountinfo), MOUNTINFO_MAX_BYTES);
    return cgroup_parse_directory(mounts, buf_view(&memberships), container, out) ? 0 : -ENOENT;
}

void cgroup_state_done(struct cgroup_state *state)
{
    for (size_t i = 0; i < CGROUP_FILE_COUNT; i++)
        free(state->files[i].text);
    *state = (struct cgroup_state){0};
}

static int update_files(struct cgroup_state *state, int dir_fd, const char *const *names)
{
    AUTO_BUF text = {0};
    for (size_t i = 0; i < CGROUP_FILE_COUNT; i++) {
        buf_set_length(&text, 0);
        int r = file_read(dir_fd, names[i], CGROUP_MAX_FILE, &text);
        if (r < 0 && i == 0)
            return r;
        if (r < 0)
            continue; /* older kernels lack some */
        free(state->files[i].text);
        state->files[i] = (struct cgroup_file){names[i], xstrdup(buf_text(&text))};
    }
    int64_t limit;
    bool limited = str_to_i64(str_trim(str_of(state->files[0].text)), &limit) && limit > 0 && limit < NO_LIMIT_FROM;
    state->limit = limited ? limit : 0;
    return 0;
}

bool cgroup_state_may_freeze(const struct cgroup_state *state)
{
    return str_contains(str_of(state->files[1].text), "oom_kill_disable 1");
}

bool cgroup_state_is_frozen(const struct cgroup_state *state)
{
    return cgroup_state_may_freeze(state) && str_contains(str_of(state->files[1].text), "under_oom 1");
}

int cgroup_state_update(struct cgroup_state *state, const char *directory)
{
    AUTO_CLOSE int dir_fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0)
        return -errno;
    int r = -ENOENT;
    for (size_t version = 0; version < COUNT_OF(file_names) && r == -ENOENT; version++)
        r = update_files(state, dir_fd, file_names[version]);
    return r;
}
