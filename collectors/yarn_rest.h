/* What YARN's REST says of a container and its application. It contacts only the URLs that it is given. */
#pragma once

#include "collectors/http.h"
#include "common/evidence.h"

enum { YARN_REST_MAX_REPLY = 4 * 1024 * 1024, YARN_REST_TIMEOUT_MS = 5000 };

/* Each blocks for a few seconds at most for each URL, and gives -ENOENT if YARN does not know the id. */
int yarn_rest_limit(struct http_client *client, const char *nm_url, const char *container, int64_t *ret,
                    struct error *error);
/* Asks each ResourceManager until the active one answers, and moves that one to the front of the list. */
int yarn_rest_job(struct http_client *client, string_list *rm_urls, const char *application, struct arena *arena,
                  struct job *ret, struct error *error);

/* The replies' bodies. -EBADMSG for anything else. */
int yarn_rest_parse_limit(struct str body, int64_t *ret);
int yarn_rest_parse_job(struct str body, struct arena *arena, struct job *ret);
