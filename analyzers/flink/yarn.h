/* The container that YARN grants for a Flink process. */
#pragma once

#include "analyzers/flink/model.h"

struct yarn_limits {
    int64_t minimum, maximum, step; /* bytes */
    bool vmem_check;
    double vmem_ratio;
    int64_t max_attempts;
    bool is_partly_assumed; /* a setting could not be read */
};

/* What an empty yarn-site.xml gives. */
#define YARN_DEFAULT_LIMITS ((struct yarn_limits){GIB, 8 * GIB, GIB, true, 2.1, 2, false})

/* The keys of yarn-site.xml that decide them, ending with NULL, and the limits for some values of those keys. */
extern const char *const yarn_limit_keys[];
struct yarn_limits yarn_limits_of(const pair_list *site);
/* Why that value of one of those keys cannot be used, as "holds ..." or "is ...", or NULL. */
const char *yarn_setting_fault(const char *key, struct str value);

/* What Flink asks for: whole MiB, rounded down. */
int64_t yarn_request(const struct flink_memory *memory);
/* What YARN makes of a request, or UNKNOWN_SIZE if it refuses. */
int64_t yarn_grant(const struct yarn_limits *limits, int64_t request);
