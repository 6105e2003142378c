#include "collectors/yarn_rest.h"

#include "common/clock.h"
#include "common/json_read.h"

int yarn_rest_parse_limit(struct str body, int64_t *ret)
{
    AUTO_JSON *document = NULL;
    if (json_parse(body, &document, NULL) < 0)
        return -EBADMSG;
    int64_t mib = json_object_get_int64(json_find(document, "container.totalMemoryNeededMB"));
    if (mib <= 0 || mib > INT32_MAX || !is_real_limit(mib * MIB))
        return -EBADMSG;
    *ret = mib * MIB;
    return 0;
}

int yarn_rest_parse_job(struct str body, struct arena *arena, struct job *ret)
{
    AUTO_JSON *document = NULL;
    if (json_parse(body, &document, NULL) < 0 || !json_find_text(document, "app.user"))
        return -EBADMSG;
    *ret = (struct job){
        .user = arena_strdup(arena, json_find_text(document, "app.user")),
        .name = arena_strdup(arena, json_find_text(document, "app.name")),
        .queue = arena_strdup(arena, json_find_text(document, "app.queue")),
    };
    return 0;
}

static const char *status_hint(const struct http_reply *reply)
{
    if (reply->status == 307)
        return "; it is a standby, so 'rm-urls' should name every ResourceManager";
    if (reply->status == 401 && reply->used_kerberos)
        return "; it wants a Kerberos ticket, so set KRB5_CLIENT_KTNAME to a keytab";
    return "";
}

static int get(struct http_client *client, const char *base, const char *collection, const char *id,
               struct http_reply *reply, struct error *error)
{
    AUTO_BUF url = {0};
    buf_printf(&url, "%s%sws/v1/%s/", base, str_ends(str_of(base), "/") ? "" : "/", collection);
    url_add_escaped(&url, str_of(id), "");
    struct http_request request = {
        .url = buf_text(&url),
        .headers = (const char *[]){"Accept: application/json", NULL},
        .timeout_ms = YARN_REST_TIMEOUT_MS,
        .max_reply = YARN_REST_MAX_REPLY,
        .hadoop = true,
    };
    int r = http_send(client, &request, reply, error);
    if (r == 0 && reply->status == 401 && !reply->used_kerberos) {
        /* Hadoop's "simple" authentication takes any name, but may insist on one. */
        buf_puts(&url, "?user.name=killwatch");
        request.url = buf_text(&url);
        r = http_send(client, &request, reply, error);
    }
    if (r < 0 || reply->status == 200)
        return r;
    return error_set(error, reply->status == 404 ? -ENOENT : -EIO, "it answered HTTP %ld%s", reply->status,
                     status_hint(reply));
}

static int refuse_reply(struct error *error)
{
    return error_set(error, -EBADMSG, "its reply is not what YARN sends");
}

int yarn_rest_limit(struct http_client *client, const char *nm_url, const char *container, int64_t *ret,
                    struct error *error)
{
    AUTO_HTTP_REPLY reply = {0};
    struct error reason;
    int r = get(client, nm_url, "node/containers", container, &reply, &reason);
    if (r == 0 && yarn_rest_parse_limit(buf_view(&reply.body), ret) < 0)
        r = refuse_reply(&reason);
    return r < 0 ? error_set(error, r, "cannot ask the NodeManager for a limit: %s", reason.message) : 0;
}

int yarn_rest_job(struct http_client *client, string_list *rm_urls, const char *application, struct arena *arena,
                  struct job *ret, struct error *error)
{
    struct error reason = {"none is known"};
    int r = -EDESTADDRREQ;
    VEC_EACH (url, rm_urls) {
        AUTO_HTTP_REPLY reply = {0};
        r = get(client, *url, "cluster/apps", application, &reply, &reason);
        if (r == 0 && yarn_rest_parse_job(buf_view(&reply.body), arena, ret) < 0)
            r = refuse_reply(&reason);
        if (r == 0 || r == -ENOENT) {
            const char *former_first = TAKE(rm_urls->items[0], *url);
            *url = former_first;
            break;
        }
    }
    return r < 0 ? error_set(error, r, "cannot ask the ResourceManager for a job's name: %s", reason.message) : 0;
}
