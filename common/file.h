/* Whole-file reads and durable writes. All return 0 or a negative errno. */
#pragma once

#include <dirent.h>
#include <fcntl.h>

#include "common/buf.h"

/*
 * Both append to `out`. Past `limit` bytes they give -EFBIG, and leave there the file's start, which is longer than
 * that. file_read() follows links: use it on trusted paths only.
 */
int file_read_fd(int fd, size_t limit, struct buf *out);
int file_read(int dir_fd, const char *path, size_t limit, struct buf *out);

int file_write_all(int fd, struct str bytes);
/* Makes `name` in the directory appear whole or not at all, and durably. Its temporary name starts with a dot. */
int file_replace(int dir_fd, const char *name, struct str bytes, mode_t mode);
/* Like mkdir -p. Returns a descriptor of the directory. */
int directory_create(int dir_fd, const char *path, mode_t mode);

/* Lists `path` under dir_fd ("." for the directory itself). NULL, with errno set, on failure. */
DIR *directory_open(int dir_fd, const char *path);
/* The next entry other than "." and "..", or NULL. */
struct dirent *directory_next(DIR *directory);
DEFINE_CLEANUP(DIR *, closedir)
#define AUTO_DIR AUTO(closedir_p) DIR
