#include "agent/ship/spool_files.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/map.h"

#define ENTRY_MAGIC "killwatch-spool 1"
#define LOSSES_MAGIC "killwatch-losses 1"
#define LOSSES_FILE "losses"

/* A name must leave room for its extension and a temporary name's additions. The longest ids and node names fit. */
enum { DAY_LENGTH = 10, MAX_NAME_LENGTH = 235, MAX_HEADER_LENGTH = 64 };

void spool_listing_done(struct spool_listing *listing)
{
    arena_done(&listing->arena);
    *listing = (struct spool_listing){0};
}

int spool_folder_open(const char *state_dir, struct error *error)
{
    AUTO_CLOSE int state_fd = directory_create(AT_FDCWD, state_dir, 0700);
    int fd = state_fd < 0 ? state_fd : directory_create(state_fd, "spool", 0700);
    if (fd < 0)
        return error_set(error, fd, "cannot open the spool in %s: %s. Set 'state-dir' to a directory of this user's",
                         state_dir, strerror(-fd));
    (void)fsync(state_fd); /* a disk that fails here fails each entry too, and is reported then */
    return fd;
}

int spool_folder_share(int folder_fd, gid_t group)
{
    if (fchown(folder_fd, (uid_t)-1, group) < 0 || fchmod(folder_fd, S_ISGID | 0770) < 0)
        return -errno;
    AUTO_DIR *directory = directory_open(folder_fd, ".");
    if (!directory)
        return -errno;
    for (const struct dirent *entry; (entry = directory_next(directory));) {
        AUTO_CLOSE int fd = openat(folder_fd, entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        struct stat status;
        /* That user can put links here, which must not open other files to it. */
        if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
            status.st_uid == geteuid() && (fchown(fd, (uid_t)-1, group) < 0 || fchmod(fd, 0640) < 0))
            return -errno;
    }
    return 0;
}

int spool_file_write(int folder_fd, const char *file, struct str bytes)
{
    struct stat folder;
    if (fstat(folder_fd, &folder) < 0)
        return -errno;
    if (!(folder.st_mode & S_IRGRP))
        return file_replace(folder_fd, file, bytes, 0600);
    mode_t mask = umask(0027);
    int r = file_replace(folder_fd, file, bytes, 0640);
    (void)umask(mask);
    return r;
}

static bool is_entry_file(const char *file)
{
    return strspn(file, "0123456789-") == DAY_LENGTH && file[DAY_LENGTH] == '_' && file[DAY_LENGTH + 1];
}

static int compare_age(const void *left, const void *right)
{
    const struct spool_entry *a = left, *b = right;
    return a->spooled_ns != b->spooled_ns ? (a->spooled_ns < b->spooled_ns ? -1 : 1) : strcmp(a->file, b->file);
}

int spool_list(int folder_fd, struct spool_listing *listing)
{
    AUTO_DIR *directory = directory_open(folder_fd, ".");
    if (!directory)
        return -errno;
    for (;;) {
        errno = 0;
        const struct dirent *found = directory_next(directory);
        if (!found && errno)
            return -errno;
        if (!found)
            break;
        if (!is_entry_file(found->d_name))
            continue;
        struct stat status;
        if (fstatat(folder_fd, found->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
            if (errno != ENOENT) /* else the other process has just removed it */
                return -errno;
        } else if (S_ISREG(status.st_mode)) {
            *VEC_PUSH(&listing->arena, &listing->entries) =
                (struct spool_entry){arena_strdup(&listing->arena, found->d_name), status.st_size,
                                     status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec};
        }
    }
    if (listing->entries.count)
        qsort(listing->entries.items, listing->entries.count, sizeof *listing->entries.items, compare_age);
    return 0;
}

char *spool_entry_file(const struct spool_item *item)
{
    struct str name = str_of(item->name);
    AUTO_FREE char *file = xasprintf("%s_%.*s", format_day(item->time_ms).text, STR_ARG(name));
    if (!is_entry_file(file) || name.length > MAX_NAME_LENGTH || str_starts(name, ".") || str_contains(name, "/"))
        return NULL;
    return TAKE_PTR(file);
}

char *spool_entry_report_name(const char *file)
{
    return xasprintf("reports/dt=%.*s/%s.json.zst", DAY_LENGTH, file, file + DAY_LENGTH + 1);
}

char *spool_entry_bundle_name(const char *file)
{
    return xasprintf("bundles/dt=%.*s/%s.tar.zst", DAY_LENGTH, file, file + DAY_LENGTH + 1);
}

/* Takes a line of the magic words and `count` numbers. */
static bool eat_line(struct str *rest, const char *magic, uint64_t *numbers, size_t count)
{
    bool valid = str_eat(rest, magic);
    for (size_t i = 0; i < count; i++)
        valid = valid && str_eat(rest, " ") && str_eat_u64(rest, 10, &numbers[i]);
    return valid && str_eat(rest, "\n");
}

enum { REPORT_LENGTH, BUNDLE_LENGTH, REPORT_HASH, HEADER_NUMBERS };

void spool_entry_format(struct str report, struct str bundle, struct buf *out)
{
    buf_printf(out, ENTRY_MAGIC " %zu %zu %" PRIu32 "\n", report.length, bundle.length, (uint32_t)hash_bytes(report));
    buf_add(out, report);
    buf_add(out, bundle);
}

int spool_entry_parse(struct str bytes, struct str *ret_report, struct str *ret_bundle)
{
    uint64_t header[HEADER_NUMBERS];
    if (!eat_line(&bytes, ENTRY_MAGIC, header, HEADER_NUMBERS) || bytes.length < header[REPORT_LENGTH])
        return -EBADMSG;
    struct str report = str_head(bytes, header[REPORT_LENGTH]), bundle = str_skip(bytes, report.length);
    if ((uint32_t)hash_bytes(report) != header[REPORT_HASH])
        return -EBADMSG;
    *ret_report = report;
    *ret_bundle = bundle.length == header[BUNDLE_LENGTH] ? bundle : STR("");
    return 0;
}

int spool_entry_cut_bundle(int folder_fd, struct spool_entry *entry)
{
    AUTO_CLOSE int fd = openat(folder_fd, entry->file, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char start[MAX_HEADER_LENGTH];
    ssize_t got = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (got < 0)
        return -errno;
    struct str rest = {start, (size_t)got};
    uint64_t header[HEADER_NUMBERS];
    if (!eat_line(&rest, ENTRY_MAGIC, header, HEADER_NUMBERS) || header[REPORT_LENGTH] > (uint64_t)entry->size)
        return -EBADMSG;
    int64_t kept = got - (int64_t)rest.length + (int64_t)header[REPORT_LENGTH];
    if (kept >= entry->size)
        return 0;
    if (ftruncate(fd, kept) < 0)
        return -errno;
    entry->size = kept;
    /* It keeps its place in the queue. */
    struct timespec spooled = {entry->spooled_ns / 1000000000, entry->spooled_ns % 1000000000};
    (void)futimens(fd, (struct timespec[]){spooled, spooled});
    return 1;
}

void spool_losses_read(int folder_fd, struct spool_status *status)
{
    char line[128];
    AUTO_CLOSE int fd = openat(folder_fd, LOSSES_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, line, sizeof line);
    struct str rest = {line, (size_t)MAX(got, 0)};
    uint64_t counts[3];
    bool valid = eat_line(&rest, LOSSES_MAGIC, counts, COUNT_OF(counts));
    status->dropped_reports = valid ? counts[0] : 0;
    status->dropped_bundles = valid ? counts[1] : 0;
    status->skipped_bundles = valid ? counts[2] : 0;
}

int spool_losses_write(int folder_fd, const struct spool_status *status)
{
    AUTO_FREE char *line = xasprintf(LOSSES_MAGIC " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", status->dropped_reports,
                                     status->dropped_bundles, status->skipped_bundles);
    return spool_file_write(folder_fd, LOSSES_FILE, str_of(line));
}

int spool_status_read(int folder_fd, struct spool_status *ret)
{
    AUTO_SPOOL_LISTING listing = {0};
    int r = spool_list(folder_fd, &listing);
    if (r < 0)
        return r;
    struct spool_status status = {.reports = listing.entries.count};
    VEC_EACH (entry, &listing.entries)
        status.bytes += (uint64_t)entry->size;
    if (listing.entries.count)
        status.oldest_ms = listing.entries.items[0].spooled_ns / 1000000;
    spool_losses_read(folder_fd, &status);
    *ret = status;
    return 0;
}
