/* HDFS through WebHDFS or HttpFS. A broken upload leaves a short file, so each goes to a hidden name first. */
#include <pwd.h>

#include "agent/store/backend.h"
#include "common/clock.h"
#include "common/json_read.h"

/* A NameNode's token is good for a day without renewal. */
#define TOKEN_LIFE_MS (12 * HOUR_MS)

enum { MAX_LISTING = 256 * 1024 * 1024 };

struct webhdfs {
    string_list namenodes; /* base URLs */
    size_t active;
    bool is_encrypted;
    const char *user;
    bool uses_kerberos;
    struct buf token;
    int64_t token_ms;
    bool lacks_paging;
    unsigned broken_uploads;
    struct buf leftover; /* of the last of them, until it is removed */
};

/* One call to the NameNode. */
struct call {
    const char *method, *name, *operation;
    const char *key, *value; /* one more parameter, if any */
    bool moves_data;
    size_t max_reply;
};

static const char *const plain_headers[] = {"Content-Type: application/octet-stream", NULL};

static int webhdfs_open(struct store *store, const struct url_parts *url, const pair_list *parameters,
                        struct error *error)
{
    struct webhdfs *hdfs = store->state = ARENA_NEW(&store->arena, struct webhdfs);
    hdfs->is_encrypted = str_is_nocase(url->scheme, "swebhdfs");
    hdfs->user = pairs_get(parameters, "user");
    if (!hdfs->user)
        hdfs->user = pairs_get(parameters, "user.name");
    const char *default_port = hdfs->is_encrypted ? ":9871" : ":9870";
    for (struct str rest = url->server, server; str_next_field(&rest, ',', &server);) {
        server = str_trim(server);
        bool has_port = str_contains(server, ":") && !str_ends(server, "]");
        if (server.length)
            *VEC_PUSH(&store->arena, &hdfs->namenodes) =
                arena_printf(&store->arena, "%s://%.*s%s/webhdfs/v1", hdfs->is_encrypted ? "https" : "http",
                             STR_ARG(server), has_port ? "" : default_port);
    }
    if (hdfs->namenodes.count == 0)
        return error_set(error, -EINVAL, "the URL names no NameNode; write webhdfs://nn1:9870,nn2:9870/PATH");
    return 0;
}

static void webhdfs_close(struct store *store)
{
    struct webhdfs *hdfs = store->state;
    buf_done(&hdfs->token);
    buf_done(&hdfs->leftover);
}

static const char *account_name(struct arena *arena)
{
    struct passwd entry, *found = NULL;
    AUTO_BUF storage = {0};
    for (size_t size = 4096; getpwuid_r(geteuid(), &entry, buf_reserve(&storage, size), size, &found) == ERANGE;)
        size *= 2;
    return found ? arena_strdup(arena, found->pw_name) : "killwatch";
}

/* As Hadoop's own client chooses it. */
static const char *user_name(struct store *store)
{
    struct webhdfs *hdfs = store->state;
    if (!hdfs->user)
        hdfs->user = store_getenv("HADOOP_USER_NAME");
    if (!hdfs->user)
        hdfs->user = account_name(&store->arena);
    return hdfs->user;
}

static void add_parameter(struct buf *url, const char *key, const char *value)
{
    buf_printf(url, "&%s=", key);
    url_add_escaped(url, str_of(value), "/");
}

/* Every IOException is a 403, so the exception's name says more than the status. -EAGAIN asks for the other NameNode.
 */
static int judge(const struct http_reply *reply, struct error *error)
{
    if (reply->status / 100 == 2 || reply->status == 307)
        return 0;
    AUTO_JSON *document = NULL;
    (void)json_parse(buf_view(&reply->body), &document, NULL);
    const char *exception = json_find_text(document, "RemoteException.exception");
    if (!exception && reply->status == 401)
        return error_set(error, -EACCES,
                         "HDFS wants a Kerberos ticket; run kinit, or set KRB5_CLIENT_KTNAME to a keytab");
    if (!exception)
        return error_set(
            error, -EAGAIN,
            "the server answered HTTP %ld, and not as WebHDFS does; check that it is a NameNode's web port",
            reply->status);

    static const struct {
        const char *exception;
        int code;
    } codes[] = {
        {"FileNotFoundException", -ENOENT},  {"StandbyException", -EAGAIN},
        {"RetriableException", -EAGAIN},     {"ObserverRetryOnActiveException", -EAGAIN},
        {"AccessControlException", -EACCES}, {"IllegalArgumentException", -EINVAL},
        {"QueryParamException", -EINVAL},    {"UnsupportedOperationException", -EINVAL},
    };
    struct str rest = str_of(json_find_text(document, "RemoteException.message")), message = {0};
    (void)str_next_line(&rest, &message);
    (void)str_cut(message, "delegation=", &message, NULL);                 /* in case it quotes the request */
    int code = str_contains(message, "StandbyException") ? -EAGAIN : -EIO; /* it can be wrapped in another */
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        code = streq(exception, codes[i].exception) ? codes[i].code : code;
    return error_set(error, code, "%s: %.*s", exception, STR_ARG(str_head(message, 300)));
}

static int call_one(struct store *store, const struct call *call, struct http_reply *reply, struct error *error)
{
    struct webhdfs *hdfs = store->state;
    AUTO_FREE char *path = store_path(store, call->name);
    AUTO_BUF url = {0};
    buf_puts(&url, hdfs->namenodes.items[hdfs->active]);
    url_add_escaped(&url, str_of(path), "/=");
    buf_printf(&url, "?op=%s", call->operation);
    if (call->key)
        add_parameter(&url, call->key, call->value);
    if (!hdfs->uses_kerberos)
        add_parameter(&url, "user.name", user_name(store));
    else if (call->moves_data && hdfs->token.length)
        add_parameter(&url, "delegation", buf_text(&hdfs->token));

    struct http_request request = {.method = call->method,
                                   .url = buf_text(&url),
                                   .headers = plain_headers,
                                   .max_reply = call->max_reply,
                                   .hadoop = true};
    int r = http_send(store->http, &request, reply, error);
    if (r < 0)
        return r == -EFBIG && call->max_reply ? r : -EAGAIN;
    return judge(reply, error);
}

static int call_namenode(struct store *store, const struct call *call, struct http_reply *reply, struct error *error)
{
    struct webhdfs *hdfs = store->state;
    AUTO_BUF reasons = {0};
    for (size_t tried = 0; tried < hdfs->namenodes.count; tried++) {
        int r = call_one(store, call, reply, error);
        /* The ticket names the user, and a NameNode refuses any other name beside it. */
        if (reply->used_kerberos && !TAKE(hdfs->uses_kerberos, true) && r < 0)
            r = call_one(store, call, reply, error);
        if (r != -EAGAIN)
            return r;
        buf_printf(&reasons, "%s%s", tried ? "; " : "", error->message);
        hdfs->active = (hdfs->active + 1) % hdfs->namenodes.count;
    }
    return error_set(error, -EAGAIN, "%s", buf_text(&reasons));
}

static int call_for_json(struct store *store, const struct call *call, struct json_object **ret, struct error *error)
{
    AUTO_HTTP_REPLY reply = {0};
    int r = call_namenode(store, call, &reply, error);
    if (r == 0 && (reply.status != 200 || (reply.body.length && json_parse(buf_view(&reply.body), ret, NULL) < 0)))
        return error_set(error, -EPROTO, "the server does not answer as WebHDFS does; give the NameNode's web port");
    return r;
}

/* Without a token of ours, a secure NameNode makes one for every file and keeps each for a day. */
static void refresh_token(struct store *store)
{
    struct webhdfs *hdfs = store->state;
    if (!hdfs->uses_kerberos || (hdfs->token_ms && clock_steady_ms() - hdfs->token_ms < TOKEN_LIFE_MS))
        return;
    AUTO_JSON *document = NULL;
    struct error ignored; /* the next call meets the same fault, or works without a token */
    int r =
        call_for_json(store, &(struct call){"GET", "", "GETDELEGATIONTOKEN", .moves_data = false}, &document, &ignored);
    buf_done(&hdfs->token);
    buf_add(&hdfs->token, str_of(json_find_text(document, "Token.urlString")));
    hdfs->token_ms = r == -EAGAIN ? 0 : clock_steady_ms();
}

/* The first step of CREATE and OPEN, which gives the DataNode to go on with. */
static int find_datanode(struct store *store, struct call *call, struct http_reply *reply, struct error *error)
{
    struct webhdfs *hdfs = store->state;
    refresh_token(store);
    call->moves_data = true;
    int r = call_namenode(store, call, reply, error);
    if (r < 0 && hdfs->token.length && (reply->status == 401 || str_contains(str_of(error->message), "InvalidToken"))) {
        buf_done(&hdfs->token);
        hdfs->token_ms = 0;
        r = call_namenode(store, call, reply, error);
    }
    if (r == 0 && reply->status == 307 && hdfs->is_encrypted && !str_starts(buf_view(&reply->location), "https://"))
        return error_set(error, -EPROTO, "the NameNode redirects to a DataNode without TLS");
    return r;
}

/* Follows the redirect in `reply`. */
static int call_datanode(struct store *store, struct http_request *request, long success, struct http_reply *reply,
                         struct error *error)
{
    struct webhdfs *hdfs = store->state;
    AUTO_FREE char *location = str_dup(buf_view(&reply->location));
    request->url = location;
    request->headers = plain_headers;
    request->hadoop = true;
    int r = http_send(store->http, request, reply, error);
    request->url = NULL;
    if (r < 0 || (r = judge(reply, error)) < 0) {
        if (str_contains(str_of(error->message), "InvalidToken"))
            hdfs->token_ms = 0;
        return r;
    }
    return reply->status == success ? 0 : error_set(error, -EPROTO, "the DataNode answered HTTP %ld", reply->status);
}

static int webhdfs_remove(struct store *store, const char *name, bool is_folder, struct error *error)
{
    (void)is_folder;
    AUTO_JSON *document = NULL;
    return call_for_json(store, &(struct call){"DELETE", name, "DELETE", .key = NULL}, &document, error);
}

/* -EEXIST if the NameNode says no without saying why. */
static int rename_file(struct store *store, const char *from, const char *to, enum store_put_mode mode,
                       struct error *error)
{
    AUTO_FREE char *destination = store_path(store, to);
    const char *operation = mode == STORE_REPLACE ? "RENAME&renameoptions=OVERWRITE" : "RENAME";
    AUTO_JSON *document = NULL;
    int r = call_for_json(store, &(struct call){"PUT", from, operation, .key = "destination", .value = destination},
                          &document, error);
    if (r == 0 && document && !json_object_get_boolean(json_find(document, "boolean")))
        return error_set(error, -EEXIST, "the NameNode refused to rename the upload");
    return r;
}

static int publish(struct store *store, const char *upload, const char *name, enum store_put_mode mode,
                   struct error *error)
{
    int r = rename_file(store, upload, name, mode, error);
    if (r != -EEXIST)
        return r;
    if (mode == STORE_REPLACE) { /* HttpFS cannot rename over a file */
        r = webhdfs_remove(store, name, false, error);
        return r < 0 ? r : rename_file(store, upload, name, STORE_KEEP_EXISTING, error);
    }
    AUTO_JSON *status = NULL;
    r = call_for_json(store, &(struct call){"GET", name, "GETFILESTATUS", .key = NULL}, &status, error);
    return r < 0 ? r : webhdfs_remove(store, upload, false, error);
}

static int webhdfs_put(struct store *store, const char *name, struct str bytes, enum store_put_mode mode,
                       struct error *error)
{
    struct webhdfs *hdfs = store->state;
    int r = hdfs->leftover.length ? webhdfs_remove(store, buf_text(&hdfs->leftover), false, error) : 0;
    if (r == -EAGAIN)
        return r;
    /* A NameNode that has just come back is in safe mode, and will remove it later. */
    if (r != -EIO)
        buf_done(&hdfs->leftover);

    /* A DataNode that hung may yet act on an upload that was given up, so its name is not used again. */
    const char *base;
    AUTO_FREE char *folder = store_split_name(name, &base);
    AUTO_FREE char *upload = xasprintf("%s%s.%s.%u", folder, *folder ? "/" : "", base, hdfs->broken_uploads);
    AUTO_HTTP_REPLY reply = {0};
    r = find_datanode(store, &(struct call){"PUT", upload, "CREATE", .key = "overwrite", .value = "true"}, &reply,
                      error);
    if (r == 0 && reply.status != 307)
        r = error_set(error, -EPROTO, "the server does not answer as WebHDFS does; give the NameNode's web port");
    if (r < 0)
        return r;

    r = call_datanode(store, &(struct http_request){.method = "PUT", .body = bytes}, 201, &reply, error);
    if (r == 0 && (r = publish(store, upload, name, mode, error)) == 0)
        return 0;
    hdfs->broken_uploads++;
    buf_done(&hdfs->leftover);
    buf_puts(&hdfs->leftover, upload);
    return r == -EFBIG ? -EIO : r; /* it is a reply that was too large, not the file */
}

static int webhdfs_get(struct store *store, const char *name, size_t limit, struct buf *out, struct error *error)
{
    AUTO_HTTP_REPLY reply = {0};
    size_t max_reply = MAX(limit, STORE_MIN_REPLY);
    int r = find_datanode(store, &(struct call){"GET", name, "OPEN", .max_reply = max_reply}, &reply, error);
    if (r == 0 && reply.status == 307) /* HttpFS answers at once */
        r = call_datanode(store, &(struct http_request){.max_reply = max_reply}, 200, &reply, error);
    if (r == 0)
        buf_add(out, buf_view(&reply.body));
    return r;
}

/* Moves `after` to the page's last name, or empties it if this was the last page. */
static int list_page(struct store *store, const char *folder, struct buf *after, store_visitor visit, void *context,
                     struct error *error)
{
    struct webhdfs *hdfs = store->state;
    AUTO_JSON *document = NULL;
    struct call call = {"GET",
                        folder,
                        "LISTSTATUS_BATCH",
                        .key = after->length ? "startAfter" : NULL,
                        .value = buf_text(after),
                        .max_reply = MAX_LISTING};
    int r = hdfs->lacks_paging ? -EINVAL : call_for_json(store, &call, &document, error);
    if (r == -EINVAL && !after->length) { /* Hadoop 2.7 */
        call.operation = "LISTSTATUS";
        hdfs->lacks_paging = (r = call_for_json(store, &call, &document, error)) == 0;
    }
    if (r < 0)
        return r;

    struct json_object *page = json_find(document, "DirectoryListing.partialListing");
    struct json_object *entries = json_find(page ? page : document, "FileStatuses.FileStatus");
    if (!json_object_is_type(entries, json_type_array))
        return error_set(error, -EPROTO, "the listing is not what WebHDFS sends");
    const char *name = NULL;
    for (size_t i = 0; i < (size_t)json_object_array_length(entries); i++) {
        struct json_object *entry = json_object_array_get_idx(entries, i);
        name = json_find_text(entry, "pathSuffix");
        if (name && (r = visit(context, name, streq(json_find_text(entry, "type"), "DIRECTORY"))) < 0)
            return r;
    }
    bool has_more = json_object_get_int64(json_find(document, "DirectoryListing.remainingEntries")) > 0;
    if (has_more && (!name || strcmp(name, buf_text(after)) <= 0))
        return error_set(error, -EPROTO, "the listing does not advance from page to page");
    buf_done(after);
    buf_puts(after, has_more ? name : "");
    return 0;
}

static int webhdfs_list(struct store *store, const char *folder, store_visitor visit, void *context,
                        struct error *error)
{
    AUTO_BUF after = {0};
    int r;
    do
        r = list_page(store, folder, &after, visit, context, error);
    while (r == 0 && after.length);
    if (r != -ENOENT)
        return r;
    AUTO_JSON *root = NULL;
    return call_for_json(store, &(struct call){"GET", "", "GETFILESTATUS", .key = NULL}, &root, error);
}

const struct store_backend webhdfs_backend = {
    .parameters = (const char *const[]){"user", "user.name", NULL},
    .open = webhdfs_open,
    .close = webhdfs_close,
    .put = webhdfs_put,
    .get = webhdfs_get,
    .list = webhdfs_list,
    .remove = webhdfs_remove,
};
