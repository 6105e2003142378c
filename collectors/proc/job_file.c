#include "collectors/proc/job_file.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

#include "collectors/proc/mounts.h"
#include "common/file.h"
#include "common/text.h"
#include "common/yarn_id.h"

enum {
    MAX_LINKS = 16,
    MAX_STEPS = 256,
    MAX_STATUS = 1024 * 1024, /* never reached: the kernel allows 65,536 groups, which take 704 KiB of it */
};

/* Refusals of our own. */
enum {
    NOT_THE_JOBS = EPERM,
    NOT_REGULAR = ENODEV,
    LEADS_OUTSIDE = EXDEV,
    HARD_LINKED = EMLINK,
    SECRET = ENOKEY,
    MAY_HANG = EREMOTE,
    MOUNTS_UNKNOWN = ENOBUFS,
};

const char *job_file_strerror(int error)
{
    switch (-error) {
    case NOT_THE_JOBS:
        return "its owner and mode do not show that the job may read it";
    case NOT_REGULAR:
        return "it is not a regular file";
    case LEADS_OUTSIDE:
        return "it leads out of the job's directories and YARN's caches";
    case HARD_LINKED:
        return "it has a second hard link";
    case SECRET:
        return "it is binary, or named like a token, keytab, key store or heap dump";
    case MAY_HANG:
        return "it is on a network or FUSE mount, which could hang the agent";
    case MOUNTS_UNKNOWN:
        return "the process's mount table is larger than 16 MiB, so a mount that could hang cannot be ruled out";
    case EFBIG:
        return "it is too large";
    case EACCES:
        return "permission was denied; killwatch needs CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH";
    default:
        return strerror(-error);
    }
}

int job_access_init(struct job_access *access, int process_fd, const struct place *place)
{
    *access = (struct job_access){.process_fd = process_fd, .place = place};
    AUTO_BUF status = {0};
    int r = file_read(process_fd, "status", MAX_STATUS, &status);
    if (r < 0)
        return r;
    if (!process_parse_credentials(buf_view(&status), &access->credentials) || access->credentials.mixed)
        return -NOT_THE_JOBS;
    /* Some set-uid programs take root's real id too, and a job can start one under the name "java". */
    struct stat work_dir;
    if (place && access->credentials.uid == 0 &&
        (!place->work_dir || lstat(place->work_dir, &work_dir) < 0 || work_dir.st_uid != 0))
        return -NOT_THE_JOBS;
    return 0;
}

/* Through this name a descriptor is opened again, with no chance of getting another file. */
static struct short_text descriptor_path(int fd)
{
    struct short_text path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* `wanted` is S_IROTH or S_IXOTH. Root gets no more than the mode gives it. */
static bool permits(const struct credentials *credentials, int fd, const struct stat *file, mode_t wanted)
{
    if (file->st_uid == credentials->uid)
        return file->st_mode & (wanted << 6);
    /* An access list can take away what the mode seems to give. */
    if (getxattr(descriptor_path(fd).text, "system.posix_acl_access", NULL, 0) > 0)
        return false;
    for (size_t i = 0; i < credentials->group_count; i++)
        if (file->st_gid == credentials->groups[i])
            return file->st_mode & (wanted << 3);
    /* The list may have been cut, and a group can be denied what others are given. */
    if (credentials->group_count == CREDENTIALS_MAX_GROUPS && !(file->st_mode & (wanted << 3)))
        return false;
    return file->st_mode & wanted;
}

struct walk {
    const struct job_access *access;
    struct stat root;
    int fd; /* where it stands, opened with O_PATH */
    struct stat here;
    struct buf path; /* what is left of it begins at `walked` */
    size_t walked, links;
    struct arena arena;
    string_list remote_mounts; /* not to be entered */
};

static void walk_done(struct walk *walk)
{
    close_pointee(&walk->fd);
    buf_done(&walk->path);
    arena_done(&walk->arena);
}

static bool is_at_or_under(struct str path, const char *directory)
{
    return str_eat(&path, directory) && (path.length == 0 || str_starts(path, "/"));
}

/* The NodeManager's own disks are read whatever they are. Outside YARN a user is waiting, and can interrupt. */
static int walk_find_remote_mounts(struct walk *walk)
{
    const struct place *place = walk->access->place;
    if (!place)
        return 0;
    string_list found = {0};
    int r = mounts_find_remote(&walk->arena, walk->access->process_fd, &found);
    VEC_EACH (mount, &found) {
        bool holds_local_dir = false;
        VEC_EACH (local_dir, place->local_dirs)
            holds_local_dir |= is_at_or_under(str_of(*local_dir), *mount);
        if (!holds_local_dir)
            *VEC_PUSH(&walk->arena, &walk->remote_mounts) = *mount;
    }
    return r == -EFBIG ? -MOUNTS_UNKNOWN : r;
}

/* For `name` in the directory that a link of /proc leads to. It goes by paths, since any look at a dead mount hangs. */
static int walk_check_mounts(const struct walk *walk, int link_dir_fd, const char *link, struct str name)
{
    AUTO_BUF path = {0};
    int r = walk->remote_mounts.count ? process_read_link(link_dir_fd, link, &path) : 0;
    if (r < 0 || path.length == 0)
        return MIN(r, 0);
    if (!str_ends(buf_view(&path), "/"))
        buf_putc(&path, '/');
    buf_add(&path, name);
    VEC_EACH (mount, &walk->remote_mounts)
        if (is_at_or_under(buf_view(&path), *mount))
            return -MAY_HANG;
    return 0;
}

/* Takes the result of an open. */
static int walk_move(struct walk *walk, int fd)
{
    if (fd < 0)
        return -errno;
    close_pointee(&walk->fd);
    walk->fd = fd;
    return fstat(fd, &walk->here) < 0 ? -errno : 0;
}

static int walk_jump(struct walk *walk, const char *start)
{
    int process_fd = walk->access->process_fd, r = walk_check_mounts(walk, process_fd, start, STR(""));
    return r < 0 ? r : walk_move(walk, openat(process_fd, start, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

/* The kernel never follows a link for us: its text takes its place in the path. */
static int walk_link(struct walk *walk, int link_fd)
{
    if (++walk->links > MAX_LINKS)
        return -ELOOP;
    AUTO_BUF path = {0};
    int r = process_read_link(link_fd, "", &path);
    if (r < 0)
        return r;
    buf_putc(&path, '/');
    buf_add(&path, str_skip(buf_view(&walk->path), walk->walked));
    buf_done(&walk->path);
    walk->path = TAKE(path, (struct buf){0});
    walk->walked = 0;
    return str_starts(buf_view(&walk->path), "/") ? walk_jump(walk, "root") : 0;
}

static int walk_step(struct walk *walk, struct str name)
{
    bool at_root = walk->here.st_dev == walk->root.st_dev && walk->here.st_ino == walk->root.st_ino;
    if (name.length == 0 || (at_root && str_is(name, "..")))
        return 0;
    if (!S_ISDIR(walk->here.st_mode))
        return -ENOTDIR;
    if (!permits(&walk->access->credentials, walk->fd, &walk->here, S_IXOTH))
        return -NOT_THE_JOBS;
    int r = walk_check_mounts(walk, AT_FDCWD, descriptor_path(walk->fd).text, name);
    if (r < 0)
        return r;

    AUTO_FREE char *text = str_dup(name);
    AUTO_CLOSE int fd = openat(walk->fd, text, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat next;
    if (fd < 0 || fstat(fd, &next) < 0)
        return -errno;
    return S_ISLNK(next.st_mode) ? walk_link(walk, fd) : walk_move(walk, TAKE_FD(fd));
}

static int walk_path(struct walk *walk, const char *path)
{
    buf_puts(&walk->path, path);
    int r = walk_find_remote_mounts(walk) ?: walk_jump(walk, "root");
    walk->root = walk->here;
    if (r == 0 && path[0] != '/')
        r = walk_jump(walk, "cwd");
    for (size_t steps = 0; r == 0; steps++) {
        struct str rest = str_skip(buf_view(&walk->path), walk->walked), name;
        if (!str_next_field(&rest, '/', &name))
            break;
        walk->walked += name.length + 1;
        r = steps < MAX_STEPS ? walk_step(walk, name) : -ENAMETOOLONG;
    }
    return r;
}

static bool is_named_like_a_secret(struct str path)
{
    static const char *const endings[] = {
        "container_tokens", ".tokens", ".keytab", ".jks", ".jceks", ".p12", ".pem", ".key", ".hprof", "keystore"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (str_ends(path, endings[i]))
            return true;
    return str_contains(path, "/krb5cc");
}

/* The public cache, or the user's or the application's directories, on any of the NodeManager's disks. */
static bool is_in_caches(const struct place *place, struct str path)
{
    AUTO_FREE char *private = xasprintf("/usercache/%s/filecache/", place->user);
    AUTO_FREE char *application =
        xasprintf("/usercache/%s/appcache/%s/", place->user, yarn_application_of(str_of(place->container)).text);
    VEC_EACH (local_dir, place->local_dirs) {
        struct str rest = path;
        if (str_eat(&rest, *local_dir) &&
            (str_starts(rest, "/filecache/") || str_starts(rest, private) || str_starts(rest, application)))
            return true;
    }
    return false;
}

static int check_destination(const struct walk *walk, const char *path)
{
    const struct place *place = walk->access->place;
    if (!S_ISREG(walk->here.st_mode))
        return -NOT_REGULAR;
    if (!permits(&walk->access->credentials, walk->fd, &walk->here, S_IROTH))
        return -NOT_THE_JOBS;
    if (place && walk->here.st_nlink > 1)
        return -HARD_LINKED;

    AUTO_BUF real = {0};
    int r = process_read_link(AT_FDCWD, descriptor_path(walk->fd).text, &real);
    if (r < 0)
        return r;
    if (is_named_like_a_secret(str_of(path)) || is_named_like_a_secret(buf_view(&real)))
        return -SECRET;
    bool confined = place && place->work_dir && (path[0] != '/' || str_starts(str_of(path), place->work_dir));
    return confined && !is_in_caches(place, buf_view(&real)) ? -LEADS_OUTSIDE : 0;
}

int job_file_open(const struct job_access *access, const char *path)
{
    AUTO(walk_done) struct walk walk = {.access = access, .fd = -1};
    int r = walk_path(&walk, path);
    if (r == 0)
        r = check_destination(&walk, path);
    if (r < 0)
        return r;

    /* The kernel's own files, which take up no blocks, show what their reader may see, whatever their mode. */
    struct statfs system;
    if (statfs(descriptor_path(walk.fd).text, &system) < 0)
        return -errno;
    if (system.f_type == PROC_SUPER_MAGIC || system.f_blocks + (fsblkcnt_t)walk.here.st_blocks == 0)
        return -NOT_REGULAR;
    int fd = open(descriptor_path(walk.fd).text, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

DIR *job_work_dir_open(const struct job_access *access)
{
    AUTO(walk_done) struct walk walk = {.access = access, .fd = -1};
    return walk_find_remote_mounts(&walk) < 0 || walk_jump(&walk, "cwd") < 0 ? NULL : directory_open(walk.fd, ".");
}

int job_file_read(const struct job_access *access, const char *path, size_t limit, struct buf *out)
{
    AUTO_CLOSE int fd = job_file_open(access, path);
    if (fd < 0)
        return fd;
    AUTO_BUF text = {0};
    int r = file_read_fd(fd, limit, &text);
    if (r < 0)
        return r;
    if (memchr(buf_text(&text), '\0', text.length))
        return -SECRET;
    buf_add(out, buf_view(&text));
    return 0;
}
