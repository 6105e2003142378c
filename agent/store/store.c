#include "agent/store/backend.h"
#include "common/file.h"
#include "common/text.h"

static const struct {
    const char *scheme;
    const struct store_backend *backend;
} schemes[] = {
    {"file", &path_backend}, {"webhdfs", &webhdfs_backend}, {"swebhdfs", &webhdfs_backend}, {"s3", &s3_backend},
    {"s3a", &s3_backend},    {"https", &https_backend},     {"http", &https_backend},
};

void store_add_options(struct arena *arena, cli_option_list *options)
{
    *VEC_PUSH(arena, options) =
        (struct cli_option){"ca-file", 0, "FILE", "Certificates to trust for TLS, instead of the system's"};
    *VEC_PUSH(arena, options) =
        (struct cli_option){"credentials-file", 0, "FILE", "Keys for S3, laid out as in ~/.aws/credentials"};
}

struct store_options store_options_from(const struct cli_arguments *arguments)
{
    return (struct store_options){cli_get(arguments, "ca-file"), cli_get(arguments, "credentials-file")};
}

bool store_is_url(const char *text)
{
    struct url_parts parts;
    return url_split(str_of(text), &parts);
}

const char *store_label(const struct store *store)
{
    return store->label;
}

char *store_path(const struct store *store, const char *name)
{
    return xasprintf("%s%s%s", store->root, *name || !*store->root ? "/" : "", name);
}

char *store_split_name(const char *name, const char **ret_base)
{
    const char *slash = strrchr(name, '/');
    *ret_base = slash ? slash + 1 : name;
    return str_dup((struct str){name, slash ? (size_t)(slash - name) : 0});
}

const char *store_getenv(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int store_read_credentials(const char *path, struct buf *out, struct error *error)
{
    int r = file_read(AT_FDCWD, path, STORE_MAX_CREDENTIALS, out);
    if (r < 0)
        return error_set(error, -EACCES, "cannot read the credentials file %s: %s%s", path, strerror(-r),
                         error_remedy(r));
    if (str_starts(buf_view(out), "\xEF\xBB\xBF"))
        buf_drop_front(out, 3);
    return 0;
}

bool store_fits_header(struct str text)
{
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.data[i] < ' ' || (unsigned char)text.data[i] > '~')
            return false;
    return true;
}

static void set_root(struct store *store, struct str path)
{
    while (str_ends(path, "/"))
        path.length--;
    store->root = arena_str(&store->arena, path);
}

/* No part of the URL is quoted, since a mistaken one may hold a secret. */
static int parse_parameters(struct store *store, struct str query, pair_list *parameters, struct error *error)
{
    for (struct str field; query.length && str_next_field(&query, '&', &field);) {
        struct str key = field, escaped = {0};
        (void)str_cut(field, "=", &key, &escaped);
        AUTO_BUF valid = {0};
        const char *known = NULL;
        for (const char *const *name = store->backend->parameters; name && *name; name++) {
            known = str_is_nocase(key, *name) ? *name : known;
            buf_printf(&valid, "%s%s=", valid.length ? " and " : "only ", *name);
        }
        AUTO_BUF value = {0};
        if (!known || !url_add_unescaped(&value, escaped) || value.length == 0)
            return error_set(error, -EINVAL, "this kind of URL takes %s after a '?'",
                             valid.length ? buf_text(&valid) : "nothing");
        pairs_add(&store->arena, parameters, known, buf_text(&value));
    }
    return 0;
}

static int open_url(struct store *store, const char *text, const struct url_parts *url, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (str_is_nocase(url->scheme, schemes[i].scheme))
            store->backend = schemes[i].backend;
    if (str_is_nocase(url->scheme, "hdfs"))
        return error_set(error, -EINVAL,
                         "HDFS is reached through WebHDFS: write webhdfs://NAMENODE:9870/PATH, with the NameNode's "
                         "web port");
    if (!store->backend)
        return error_set(error, -EINVAL,
                         "'%.*s://' is no kind of central directory; give a path, or a URL with webhdfs://, "
                         "swebhdfs://, s3:// or https://",
                         STR_ARG(url->scheme));
    /* A password may hold a slash, which makes the rest of it look like a path. */
    struct str before_at;
    if (store->backend != &path_backend &&
        str_cut(str_skip(str_of(text), url->scheme.length + 3), "@", &before_at, NULL) && !str_contains(before_at, "?"))
        return error_set(error, -EINVAL,
                         "the URL has an '@'. Credentials belong in 'credentials-file' or the environment, "
                         "and an '@' in a path is written %%40");

    AUTO_BUF path = {0};
    if (!url_add_unescaped(&path, url->path))
        return error_set(error, -EINVAL, "the URL has a '%%' that starts no escape; write it as %%25");
    set_root(store, buf_view(&path));
    store->label =
        arena_printf(&store->arena, "%.*s://%.*s%.*s", STR_ARG(url->scheme), STR_ARG(url->server), STR_ARG(url->path));
    pair_list parameters = {0};
    int r = parse_parameters(store, url->query, &parameters, error);
    return r < 0 ? r : store->backend->open(store, url, &parameters, error);
}

int store_open(const char *url, const struct store_options *options, struct store **ret, struct error *error)
{
    if (!*url)
        return error_set(error, -EINVAL, "the central directory is empty; give a path or a URL");
    AUTO(store_free_p) struct store *store = xcalloc(1, sizeof *store);
    struct store_options given = options ? *options : (struct store_options){0};
    store->credentials_file = arena_strdup(&store->arena, given.credentials_file);

    struct url_parts parts;
    if (url_split(str_of(url), &parts)) {
        int r = open_url(store, url, &parts, error);
        if (r < 0)
            return r;
    } else {
        store->backend = &path_backend;
        store->label = arena_strdup(&store->arena, url);
        set_root(store, str_skip(str_of(url), str_starts(str_of(url), "file:/") ? strlen("file:") : 0));
    }
    if (!given.ca_file && store->backend == &s3_backend)
        given.ca_file = store_getenv("AWS_CA_BUNDLE");
    store->http = http_client_new(given.ca_file);
    *ret = TAKE_PTR(store);
    return 0;
}

void store_free(struct store *store)
{
    if (!store)
        return;
    if (store->state && store->backend->close)
        store->backend->close(store);
    http_client_free(store->http);
    arena_done(&store->arena);
    free(store);
}

/* Puts what was being done in front of a backend's reason. */
static int conclude(const struct store *store, int r, const char *verb, const char *name, const struct error *reason,
                    struct error *error)
{
    if (r >= 0)
        return 0;
    return error_set(error, r, "cannot %s %s%s%s: %s%s", verb, store->label,
                     *name && !str_ends(str_of(store->label), "/") ? "/" : "", name,
                     *reason->message ? reason->message : strerror(-r), *reason->message ? "" : error_remedy(r));
}

static int refuse_reading(const struct store *store, struct error *error)
{
    return error_set(error, -ENOTSUP,
                     "%s can only be written to. Give the server's folder as a path, or use webhdfs:// or s3://",
                     store->label);
}

int store_put(struct store *store, const char *name, struct str bytes, enum store_put_mode mode, struct error *error)
{
    struct error reason = {0};
    return conclude(store, store->backend->put(store, name, bytes, mode, &reason), "write", name, &reason, error);
}

int store_get(struct store *store, const char *name, size_t limit, struct buf *out, struct error *error)
{
    if (!store->backend->get)
        return refuse_reading(store, error);
    struct error reason = {0};
    size_t start = out->length;
    int r = store->backend->get(store, name, limit, out, &reason);
    if (r == -EFBIG || out->length - start > limit)
        r = error_set(&reason, -EFBIG, "it is larger than %s", format_size((int64_t)limit).text);
    if (r < 0 && out->length > start)
        buf_set_length(out, start);
    return conclude(store, r, "read", name, &reason, error);
}

struct listing {
    store_visitor visit;
    void *context;
    int result;
};

static int visit_finished(void *context, const char *name, bool is_folder)
{
    struct listing *listing = context;
    if (*name && *name != '.' && !strchr(name, '/'))
        listing->result = listing->visit(listing->context, name, is_folder);
    return listing->result;
}

int store_list(struct store *store, const char *folder, store_visitor visit, void *context, struct error *error)
{
    if (!store->backend->list)
        return refuse_reading(store, error);
    struct error reason = {0};
    struct listing listing = {visit, context, 0};
    int r = store->backend->list(store, folder, visit_finished, &listing, &reason);
    /* The error is then the visitor's to set. */
    return listing.result < 0 ? listing.result : conclude(store, r, "list", folder, &reason, error);
}

static int remove_entry(struct store *store, const char *name, bool is_folder, struct error *error)
{
    if (!store->backend->remove)
        return refuse_reading(store, error);
    struct error reason = {0};
    int r = store->backend->remove(store, name, is_folder, &reason);
    return conclude(store, r == -ENOENT ? 0 : r, "remove", name, &reason, error);
}

int store_remove(struct store *store, const char *name, struct error *error)
{
    return remove_entry(store, name, false, error);
}

struct folder_content {
    struct arena arena;
    const char *folder;
    string_list files;
};

static int note_file(void *context, const char *name, bool is_folder)
{
    struct folder_content *content = context;
    if (!is_folder && *name && !strchr(name, '/'))
        *VEC_PUSH(&content->arena, &content->files) = arena_printf(&content->arena, "%s/%s", content->folder, name);
    return 0;
}

int store_remove_folder(struct store *store, const char *folder, struct error *error)
{
    if (!store->backend->list)
        return refuse_reading(store, error);
    struct error reason = {0};
    struct folder_content content = {.folder = folder};
    int r = conclude(store, store->backend->list(store, folder, note_file, &content, &reason), "list", folder, &reason,
                     error);
    for (size_t i = 0; i < content.files.count && r == 0; i++)
        r = store_remove(store, content.files.items[i], error);
    arena_done(&content.arena);
    return r < 0 ? r : remove_entry(store, folder, true, error);
}
