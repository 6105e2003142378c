/* What each kind of central directory provides to store.c, and what they share. */
#pragma once

#include "agent/store/store.h"
#include "collectors/http.h"

struct store {
    struct arena arena;
    const struct store_backend *backend;
    const char *label;
    const char *root; /* decoded, without a final slash */
    const char *credentials_file;
    struct http_client *http;
    void *state; /* the backend's, in the arena */
};

/* Errors say only why; store.c adds what was being done. `get`, `list` and the removals are NULL for writing only. */
struct store_backend {
    const char *const *parameters; /* those that its URLs may have, ending with NULL */
    int (*open)(struct store *store, const struct url_parts *url, const pair_list *parameters, struct error *error);
    void (*close)(struct store *store); /* NULL if the arena holds all of its state */
    int (*put)(struct store *store, const char *name, struct str bytes, enum store_put_mode mode, struct error *error);
    int (*get)(struct store *store, const char *name, size_t limit, struct buf *out, struct error *error);
    int (*list)(struct store *store, const char *folder, store_visitor visit, void *context, struct error *error);
    /* A file, or an empty folder. */
    int (*remove)(struct store *store, const char *name, bool is_folder, struct error *error);
};

extern const struct store_backend path_backend, webhdfs_backend, s3_backend, https_backend;

/* An error reply must fit even where the file's own limit is small. */
enum { STORE_MIN_REPLY = 64 * 1024, STORE_MAX_CREDENTIALS = 1024 * 1024 };

/* The root and the name, joined. */
char *store_path(const struct store *store, const char *name);
/* "a/b" and "c" of "a/b/c". The folder is to be freed. */
char *store_split_name(const char *name, const char **ret_base);
/* NULL also if it is empty. */
const char *store_getenv(const char *name);
/* Without a byte order mark. */
int store_read_credentials(const char *path, struct buf *out, struct error *error);
/* Whether it can stand in a header: printable ASCII, and no more. */
bool store_fits_header(struct str text);
/* The header for "USER:PASSWORD" or "Bearer TOKEN". */
int https_authorization(struct str login, struct buf *out, struct error *error);
