#include "analyzers/flink/yarn.h"

int64_t yarn_request(const struct flink_memory *memory)
{
    return memory->launch_process / MIB * MIB;
}

int64_t yarn_grant(const struct yarn_limits *limits, int64_t request)
{
    if (request > limits->maximum)
        return UNKNOWN_SIZE;
    int64_t size = MAX(request, limits->minimum);
    if (limits->step > 0)
        size = (size + limits->step - 1) / limits->step * limits->step;
    return MIN(size, limits->maximum);
}

enum { MINIMUM, MAXIMUM, SCHEDULER, STEP, OLD_STEP, VMEM_CHECK, VMEM_RATIO, ATTEMPTS, KEY_COUNT };

const char *const yarn_limit_keys[KEY_COUNT + 1] = {
    [MINIMUM] = "yarn.scheduler.minimum-allocation-mb",
    [MAXIMUM] = "yarn.scheduler.maximum-allocation-mb",
    [SCHEDULER] = "yarn.resourcemanager.scheduler.class",
    [STEP] = "yarn.resource-types.memory-mb.increment-allocation",
    [OLD_STEP] = "yarn.scheduler.increment-allocation-mb",
    [VMEM_CHECK] = "yarn.nodemanager.vmem-check-enabled",
    [VMEM_RATIO] = "yarn.nodemanager.vmem-pmem-ratio",
    [ATTEMPTS] = "yarn.resourcemanager.am.max-attempts",
};

static struct str site_text(const pair_list *site, size_t key)
{
    return str_trim(str_of(pairs_get(site, yarn_limit_keys[key])));
}

static int64_t site_count(const pair_list *site, size_t key, int64_t unit, int64_t fallback)
{
    struct str text = site_text(site, key);
    uint64_t count = 0;
    if (!str_eat_u64(&text, 10, &count) || count > INT32_MAX)
        return fallback;
    /* Resource types may name a unit. */
    return (int64_t)count * (str_is(str_trim(text), "Gi") ? GIB : unit);
}

const char *yarn_setting_fault(const char *key, struct str value)
{
    if (str_contains(value, "${"))
        return "holds a ${variable} that cannot be resolved";
    if (streq(key, yarn_limit_keys[SCHEDULER]) || streq(key, yarn_limit_keys[VMEM_CHECK]))
        return NULL;
    uint64_t count = 0;
    value = str_trim(value);
    return !value.length || (str_eat_u64(&value, 10, &count) && count <= INT32_MAX) ? NULL
                                                                                    : "is no number that YARN takes";
}

struct yarn_limits yarn_limits_of(const pair_list *site)
{
    struct yarn_limits limits = YARN_DEFAULT_LIMITS;
    limits.minimum = site_count(site, MINIMUM, MIB, limits.minimum);
    limits.maximum = site_count(site, MAXIMUM, MIB, limits.maximum);
    limits.step = str_contains(site_text(site, SCHEDULER), "FairScheduler")
                      ? site_count(site, STEP, MIB, site_count(site, OLD_STEP, MIB, GIB))
                      : limits.minimum;
    limits.max_attempts = site_count(site, ATTEMPTS, 1, limits.max_attempts);
    limits.vmem_check = !str_is_nocase(site_text(site, VMEM_CHECK), "false");
    double ratio = strtod(site_text(site, VMEM_RATIO).data, NULL);
    if (ratio >= 1 && ratio < 1e6)
        limits.vmem_ratio = ratio;
    return limits;
}
