#include "collectors/tail/log_set.h"

#include <sys/stat.h>

#include "common/clock.h"
#include "common/file.h"

enum { LISTED_ENTRIES_MAX = 4096, STALE_MS = 60000 };

static struct follower *add_follower(struct log_set *set, const char *name)
{
    struct follower *follower = *VEC_PUSH(NULL, &set->followers) = xcalloc(1, sizeof *follower);
    follower->log = (struct tail_log){.source = set->source, .container = set->container};
    follower->name = xstrdup(name);
    follower->fd = -1;
    return follower;
}

static void close_file(struct log_set *set, struct follower *follower)
{
    *set->open_files -= follower->fd >= 0;
    close_pointee(&follower->fd);
}

static void close_log(struct log_set *set, struct follower *follower, const struct tail_events *events)
{
    if (follower->log.consumer)
        events->closed(events->context, &follower->log);
    follower->log.consumer = NULL;
    free(TAKE_PTR(follower->log.path));
    close_file(set, follower);
}

static void remove_follower(struct log_set *set, size_t index, const struct tail_events *events)
{
    struct follower **slot = &set->followers.items[index];
    close_log(set, *slot, events);
    gzipped_free((*slot)->gzipped);
    free((*slot)->name);
    free(*slot);
    memmove(slot, slot + 1, (--set->followers.count - index) * sizeof *slot);
}

void log_set_done(struct log_set *set, const struct tail_events *events)
{
    while (set->followers.count)
        remove_follower(set, set->followers.count - 1, events);
    free(TAKE_PTR(set->followers.items));
}

void log_set_rest(struct log_set *set, const struct tail_events *events)
{
    VEC_EACH (follower, &set->followers)
        close_log(set, *follower, events);
}

void log_set_restore(struct log_set *set, const char *name, const struct position *position)
{
    struct follower *follower = add_follower(set, name);
    follower->position = *position;
    follower->log.lines = position->lines;
    set->listed = true;
}

void log_set_save(const struct log_set *set, struct buf *out)
{
    VEC_EACH (follower, &set->followers)
        if ((*follower)->position.offset || set->single)
            position_format(set->path, (*follower)->name, &(*follower)->position, out);
}

static bool is_rotated_form(const char *name, const char *original)
{
    struct str rest = str_of(name);
    return str_eat(&rest, original) && rest.length && strchr(".-_", rest.data[0]);
}

bool log_set_wants(const struct log_set *set, const char *name)
{
    return !set->single || streq(name, set->single) || is_rotated_form(name, set->single);
}

static void touch(struct follower *follower)
{
    follower->dirty = true;
    follower->written_ms = 0;
}

void log_set_touch_all(struct log_set *set)
{
    VEC_EACH (follower, &set->followers)
        touch(*follower);
}

bool log_set_touch(struct log_set *set, const char *name)
{
    VEC_EACH (slot, &set->followers) {
        struct follower *follower = *slot;
        if (follower->fd >= 0 && streq(follower->name, name)) {
            touch(follower);
            return true;
        }
    }
    return false;
}

static void report_skip(const struct log_set *set, struct reading *reading, const char *name, const char *reason)
{
    AUTO_FREE char *path = name ? xasprintf("%s/%s", set->path, name) : xstrdup(set->path);
    reading->events->skipped(reading->events->context, set->container, path, reason);
}

static void set_name(struct log_set *set, struct follower *follower, const char *name, const struct stat *status)
{
    free(follower->name);
    free(follower->log.path);
    follower->name = xstrdup(name);
    follower->log.path = xasprintf("%s/%s", set->path, name);
    follower->written_ms = status->st_mtim.tv_sec * SECOND_MS + status->st_mtim.tv_nsec / 1000000;
    follower->position.inode = status->st_ino;
}

/* The waiting position that this file continues: the same inode's if possible, else that of a file it is a copy of. */
static struct follower *claim_position(struct log_set *set, int fd, const char *name, uint64_t inode)
{
    struct follower *copied = NULL;
    VEC_EACH (slot, &set->followers) {
        struct follower *waiting = *slot;
        bool same_inode = waiting->position.inode == inode;
        if (waiting->fd >= 0 || !(same_inode || streq(name, waiting->name) || is_rotated_form(name, waiting->name)))
            continue;
        if (same_inode && position_matches(&waiting->position, fd))
            return waiting;
        if (waiting->position.offset && position_head_matches(&waiting->position, fd))
            copied =
                is_rotated_form(name, waiting->name) || position_matches(&waiting->position, fd) ? waiting : copied;
    }
    return copied;
}

/* A copy is left alone until its original is truncated. So is an empty file that may become one. */
static bool is_copy_of_open_log(const struct log_set *set, int fd, const char *name, bool empty)
{
    VEC_EACH (slot, &set->followers) {
        const struct follower *open = *slot;
        if (open->fd >= 0 && is_rotated_form(name, open->name) &&
            (empty || (open->position.offset && position_head_matches(&open->position, fd))))
            return true;
    }
    return false;
}

/* Otherwise a hard link would lend the agent's rights to the job. */
static bool job_may_read(const struct stat *file, const struct stat *directory)
{
    return file->st_uid == directory->st_uid || (file->st_mode & S_IROTH) ||
           (directory->st_uid == 0 && file->st_nlink == 1);
}

struct entry {
    const char *name;
    struct stat status;
    bool is_open;
};

static int open_entry(struct log_set *set, int dir_fd, const struct entry *entry, struct reading *reading)
{
    AUTO_CLOSE int fd =
        openat(dir_fd, entry->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (set->single ? 0 : O_NOFOLLOW));
    struct stat status, directory;
    if (fd < 0 || fstat(fd, &status) < 0 || fstat(dir_fd, &directory) < 0) {
        int r = -errno;
        if (r != -ENOENT)
            report_skip(set, reading, entry->name, strerror(-r));
        return r;
    }
    if (!S_ISREG(status.st_mode) || (!set->single && !job_may_read(&status, &directory))) {
        report_skip(set, reading, entry->name, "not a regular file of the job's own");
        return 0;
    }

    /* Each read would otherwise write the inode. Only the file's owner may ask for this. */
    (void)fcntl(fd, F_SETFL, O_NONBLOCK | O_NOATIME);

    bool rotated = set->single && !streq(entry->name, set->single);
    struct follower *follower = claim_position(set, fd, entry->name, status.st_ino);
    if (!follower && is_copy_of_open_log(set, fd, entry->name, status.st_size == 0))
        return 0;
    if (!follower) {
        follower = add_follower(set, entry->name);
        if (rotated && !set->listed)
            position_seek(&follower->position, fd, (uint64_t)status.st_size);
    } else if (follower->position.offset > (uint64_t)status.st_size) {
        /* The original grew between being copied and being truncated, and that part has been read. */
        position_seek(&follower->position, fd, (uint64_t)status.st_size);
    }
    set_name(set, follower, entry->name, &status);
    follower->fd = TAKE_FD(fd);
    follower->dirty = true;
    ++*set->open_files;
    return 0;
}

static int oldest_first(const void *a, const void *b)
{
    const struct timespec *x = &((const struct entry *)a)->status.st_mtim,
                          *y = &((const struct entry *)b)->status.st_mtim;
    if (x->tv_sec != y->tv_sec)
        return x->tv_sec < y->tv_sec ? -1 : 1;
    if (x->tv_nsec != y->tv_nsec)
        return x->tv_nsec < y->tv_nsec ? -1 : 1;
    return strcmp(((const struct entry *)b)->name, ((const struct entry *)a)->name);
}

typedef VEC(struct entry) entry_list;

static int list_entries(struct log_set *set, int dir_fd, struct arena *arena, entry_list *entries,
                        struct reading *reading)
{
    AUTO_DIR *directory = directory_open(dir_fd, ".");
    if (!directory)
        return -errno;
    size_t seen = 0;
    for (struct dirent *found; (found = directory_next(directory));) {
        struct entry entry = {0};
        if (!log_set_wants(set, found->d_name) ||
            fstatat(dir_fd, found->d_name, &entry.status, set->single ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        if (++seen > LISTED_ENTRIES_MAX) {
            set->crowded = true;
            break;
        }
        if (S_ISREG(entry.status.st_mode)) {
            entry.name = arena_strdup(arena, found->d_name);
            *VEC_PUSH(arena, entries) = entry;
        } else if (!S_ISDIR(entry.status.st_mode)) {
            report_skip(set, reading, found->d_name, "links and special files in a log directory are not read");
        } else if (streq(found->d_name, set->single)) {
            report_skip(set, reading, found->d_name, "it is a directory; name the log file in it");
        }
    }
    if (entries->count)
        qsort(entries->items, entries->count, sizeof *entries->items, oldest_first);
    return 0;
}

static struct follower *find_open(const struct log_set *set, uint64_t inode)
{
    VEC_EACH (follower, &set->followers)
        if ((*follower)->fd >= 0 && (*follower)->position.inode == inode)
            return *follower;
    return NULL;
}

/* A log that is written now matters more than its own rotated files, or than one that has long been silent. */
static bool make_room(struct log_set *set, const struct entry *entry, struct reading *reading)
{
    struct follower **oldest = NULL;
    VEC_EACH (slot, &set->followers) {
        bool is_stale = is_rotated_form((*slot)->name, entry->name) ||
                        (*slot)->written_ms < entry->status.st_mtim.tv_sec * SECOND_MS - STALE_MS;
        if ((*slot)->fd >= 0 && is_stale && (!oldest || (*slot)->written_ms < (*oldest)->written_ms))
            oldest = slot;
    }
    if (oldest)
        remove_follower(set, (size_t)(oldest - set->followers.items), reading->events);
    return oldest;
}

static int adopt_entries(struct log_set *set, int dir_fd, entry_list *entries, struct reading *reading)
{
    int result = 0;
    size_t open_count = 0;
    VEC_EACH (follower, &set->followers)
        open_count += (*follower)->fd >= 0;
    VEC_EACH (entry, entries) {
        struct follower *follower = find_open(set, entry->status.st_ino);
        entry->is_open = follower;
        if (follower)
            set_name(set, follower, entry->name, &entry->status);
    }
    size_t first = entries->count - MIN(entries->count, (size_t)TAIL_FILES_MAX);
    set->crowded |= first > 0;
    for (size_t i = first; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        if (entry->is_open || find_open(set, entry->status.st_ino))
            continue;
        if (open_count < TAIL_FILES_MAX) {
            open_count++;
        } else {
            set->crowded = true;
            if (!make_room(set, entry, reading))
                continue;
        }
        int r = open_entry(set, dir_fd, entry, reading);
        result = r == -EMFILE || r == -ENFILE || r == -ENOMEM || r == -ENOENT ? r : result;
    }
    return result;
}

/* Leaves the old content's position waiting for a copy to claim, and starts the file afresh. */
static void restart(struct log_set *set, struct follower *old)
{
    struct follower *fresh = add_follower(set, old->name);
    fresh->fd = TAKE_FD(old->fd);
    fresh->log.path = xstrdup(old->log.path);
    fresh->position.inode = TAKE(old->position.inode, 0);
    fresh->dirty = true;
}

bool log_set_list(struct log_set *set, int dir_fd, struct reading *reading)
{
    for (size_t i = set->followers.count; dir_fd >= 0 && i-- > 0;) {
        struct follower *follower = set->followers.items[i];
        if (follower->fd >= 0 && !position_matches(&follower->position, follower->fd))
            restart(set, follower);
    }

    AUTO(arena_done) struct arena arena = {0};
    entry_list entries = {0};
    set->crowded = false;
    int r = dir_fd >= 0 ? list_entries(set, dir_fd, &arena, &entries, reading) : 0;
    if (r == 0)
        r = adopt_entries(set, dir_fd, &entries, reading);
    if (set->crowded)
        report_skip(set, reading, NULL, "it holds more than 256 files or 4,096 entries, and the others were not read");
    set->listed |= r == 0;

    for (size_t i = 0; i < set->followers.count; i++) {
        struct follower *follower = set->followers.items[i];
        struct stat status;
        bool deleted = follower->fd >= 0 && (dir_fd < 0 || fstat(follower->fd, &status) < 0 || status.st_nlink == 0);
        follower->dirty = true;
        follower->deleted |= deleted;
        if (follower->fd < 0 && r == 0) {
            set->truncated |= follower->position.inode == 0;
            remove_follower(set, i--, reading->events);
        }
    }
    return r == 0;
}

struct log_set_progress log_set_read(struct log_set *set, struct reading *reading, bool last)
{
    struct log_set_progress progress = {0};
    bool is_unpacking = false; /* one file at a time, as each takes memory until it is through */
    for (size_t i = 0; i < set->followers.count; i++) {
        struct follower *follower = set->followers.items[i];
        if (follower->fd < 0 || !(follower->dirty || follower->unfinished_since_ms))
            continue;
        bool was_binary = follower->binary;
        uint64_t offset = follower->position.offset;
        enum follow_result result = follower_read(follower, reading, last || follower->deleted);
        progress.grew |= follower->position.offset != offset;
        follower->awaits_unpacking |= set->unpacks && follower->binary && !was_binary;
        if (follower->awaits_unpacking) {
            result = is_unpacking ? FOLLOW_MORE : follower_unpack(follower, reading);
            is_unpacking = follower->awaits_unpacking = result == FOLLOW_MORE;
        }
        follower->dirty = result != FOLLOW_DRAINED;
        progress.more |= result == FOLLOW_MORE;
        progress.unfinished |= follower->unfinished_since_ms != 0;
        if (follower->deleted && result != FOLLOW_MORE)
            remove_follower(set, i--, reading->events);
        else
            progress.relist |= result == FOLLOW_REWRITTEN;
        /* A flood in one file must not starve the container's others. */
        if (result == FOLLOW_MORE && !set->single)
            reading->budget = TAIL_BATCH_BYTES / TAIL_FILES_MAX;
    }
    return progress;
}
