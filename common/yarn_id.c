#include "common/yarn_id.h"

#include <stdio.h>

struct parts {
    struct str cluster, sequence;
    uint64_t attempt, number;
};

/* Each `most` below has room for the largest number that YARN's type for that part can hold. */
static bool eat_digits(struct str *rest, size_t least, size_t most, uint64_t *ret_value, struct str *ret_text)
{
    struct str start = *rest;
    if (!str_eat_u64(rest, 10, ret_value))
        return false;
    *ret_text = str_head(start, start.length - rest->length);
    return ret_text->length >= least && ret_text->length <= most;
}

static bool eat_application(struct str *rest, struct parts *parts)
{
    uint64_t value;
    return eat_digits(rest, 1, 19, &value, &parts->cluster) && str_eat(rest, "_") &&
           eat_digits(rest, 4, 10, &value, &parts->sequence);
}

static bool eat_container(struct str *rest, struct parts *parts)
{
    uint64_t epoch;
    struct str digits;
    if (str_eat(rest, "e") && !(eat_digits(rest, 1, 10, &epoch, &digits) && str_eat(rest, "_")))
        return false;
    return eat_application(rest, parts) && str_eat(rest, "_") && eat_digits(rest, 2, 10, &parts->attempt, &digits) &&
           str_eat(rest, "_") && eat_digits(rest, 6, 13, &parts->number, &digits);
}

typedef bool (*eater)(struct str *rest, struct parts *parts);

static bool find(struct str *rest, const char *prefix, eater eat, struct str *ret)
{
    for (ptrdiff_t at; (at = str_find(*rest, prefix)) >= 0;) {
        struct str start = str_skip(*rest, (size_t)at);
        struct str after = *rest = str_skip(start, strlen(prefix));
        struct parts parts;
        if (eat(&after, &parts)) {
            *ret = str_head(start, start.length - after.length);
            *rest = after;
            return true;
        }
    }
    return false;
}

static bool parse(struct str text, const char *prefix, eater eat, struct parts *parts)
{
    return str_eat(&text, prefix) && eat(&text, parts) && text.length == 0;
}

bool yarn_find_container(struct str *rest, struct str *ret)
{
    return find(rest, "container_", eat_container, ret);
}

bool yarn_find_application(struct str *rest, struct str *ret)
{
    return find(rest, "application_", eat_application, ret);
}

bool yarn_is_container(struct str text)
{
    return parse(text, "container_", eat_container, &(struct parts){0});
}

bool yarn_is_application(struct str text)
{
    return parse(text, "application_", eat_application, &(struct parts){0});
}

struct yarn_id yarn_application_of(struct str container)
{
    struct yarn_id id = {0};
    struct parts parts;
    if (parse(container, "container_", eat_container, &parts))
        (void)snprintf(id.text, sizeof id.text, "application_%.*s_%.*s", STR_ARG(parts.cluster),
                       STR_ARG(parts.sequence));
    return id;
}

uint64_t yarn_attempt_of(struct str container)
{
    struct parts parts;
    return parse(container, "container_", eat_container, &parts) ? parts.attempt : 0;
}

uint64_t yarn_number_of(struct str container)
{
    struct parts parts;
    return parse(container, "container_", eat_container, &parts) ? parts.number : 0;
}
