/* Why Flink refuses a memory configuration, and the ways out. */
#include <ctype.h>
#include <math.h>

#include "analyzers/flink/sizing.h"
#include "analyzers/flink/values.h"

enum { MAX_STEPS = 12, MAX_ALTERNATIVES = 3 };
#define USABLE_HEAP (128 * MIB)
#define LARGEST_TOTAL (INT64_C(1) << 50)

static const char *source_of(struct arena *arena, const struct flink_memory *memory, enum flink_part part)
{
    const struct flink_derivation *derivation = &memory->derivations[part];
    const char *size = arena_strdup(arena, format_size(memory->bytes[part]).text);
    if (derivation->method != FLINK_BY_SETTING)
        return size;
    return arena_printf(arena, "%s (%s)", size, derivation->setting->key);
}

static const struct flink_setting *find_bare_number(const struct flink_memory *memory)
{
    for (size_t part = 0; part < FLINK_PART_COUNT; part++) {
        const struct flink_derivation *derivation = &memory->derivations[part];
        if (derivation->method == FLINK_BY_SETTING && flink_lacks_unit(derivation->setting->value) &&
            !str_ends(str_of(derivation->setting->key), ".mb"))
            return derivation->setting;
    }
    return NULL;
}

static bool is_size_key(const char *key)
{
    struct str name = str_of(key);
    return str_ends(name, "size") || str_ends(name, ".min") || str_ends(name, ".max") || str_ends(name, "_HEAP");
}

static const char *explain_value(struct arena *arena, const struct flink_setting *culprit)
{
    struct str key = str_of(culprit->key);
    const char *expected = "a whole number above 0";
    if (strpbrk(culprit->value, "\"'"))
        expected = "no quotes, which here are part of the value";
    else if (str_ends(key, "segment-size"))
        expected = "a power of two from 4kb to 1gb";
    else if (is_size_key(culprit->key))
        expected = "a whole number and one of the units k, m, g or t, such as 1536m";
    else if (str_ends(key, "fraction") || str_ends(key, "ratio"))
        expected = "a fraction from 0 to just under 1, such as 0.4";
    else if (str_ends(key, "limit"))
        expected = "true or false";
    else if (str_ends(key, "cores"))
        expected = "a number above 0";
    return arena_printf(arena, "%s is \"%s\", but Flink wants %s.", culprit->key, culprit->value, expected);
}

static const char *explain_shortage(struct arena *arena, const struct flink_memory *memory)
{
    int64_t parts = 0;
    for (size_t part = FLINK_FRAMEWORK_HEAP; part <= FLINK_OFF_HEAP; part++)
        parts += MIN(MAX(memory->bytes[part], 0), LARGEST_TOTAL);
    const char *before = memory->derivations[FLINK_TOTAL_FLINK].method != FLINK_BY_REMAINDER
                             ? ""
                             : arena_printf(arena, " of the process's %s, after metaspace and JVM overhead",
                                            source_of(arena, memory, FLINK_TOTAL_PROCESS));
    return arena_printf(arena, "Flink has %s%s, but the parts that are fixed or given by a fraction take %s.",
                        source_of(arena, memory, FLINK_TOTAL_FLINK), before, format_size(parts).text);
}

static const char *explain_misfit(struct arena *arena, const struct flink_memory *memory, enum flink_part part)
{
    bool is_network = part == FLINK_NETWORK;
    return arena_printf(
        arena, "Both the total of %s and %s are fixed. That leaves %s for %s, which must be %s %s.",
        source_of(arena, memory, is_network ? FLINK_TOTAL_FLINK : FLINK_TOTAL_PROCESS),
        is_network ? arena_printf(arena, "the task heap of %s", source_of(arena, memory, FLINK_TASK_HEAP))
                   : arena_printf(arena, "Flink's %s", source_of(arena, memory, FLINK_TOTAL_FLINK)),
        format_size(memory->bytes[part]).text, is_network ? "network buffers" : "JVM overhead",
        memory->bytes[part] < memory->nearest ? "at least" : "at most", format_size(memory->nearest).text);
}

const char *flink_explain_refusal(struct arena *arena, const struct flink_memory *memory)
{
    const struct flink_setting *bare = find_bare_number(memory);
    if (bare && !memory->culprit)
        return arena_printf(arena, "%s has no unit, so its %s means bytes.", bare->key, bare->value);

    switch (memory->refusal) {
    case FLINK_BAD_VALUE:
        return explain_value(arena, memory->culprit);
    case FLINK_BAD_RANGE:
        return arena_printf(arena, "With %s at %s, the range's minimum is above its maximum.", memory->culprit->key,
                            memory->culprit->value);
    case FLINK_NO_TOTAL:
        return arena_printf(arena,
                            "Nothing gives the %s a size. The usual %s comes from the file that Flink ships, "
                            "and is no built-in default.",
                            flink_role_title(memory->role), flink_shipped_size(memory->role));
    case FLINK_PROCESS_TOO_SMALL:
        return arena_printf(arena, "The process has %s, too little for %s.",
                            source_of(arena, memory, FLINK_TOTAL_PROCESS),
                            memory->bytes[FLINK_TOTAL_FLINK] < 0
                                ? "the JVM's own memory, let alone for Flink"
                                : arena_printf(arena, "Flink's %s together with metaspace and JVM overhead",
                                               source_of(arena, memory, FLINK_TOTAL_FLINK)));
    case FLINK_FLINK_TOO_SMALL:
        return explain_shortage(arena, memory);
    case FLINK_NETWORK_MISFIT:
        return explain_misfit(arena, memory, FLINK_NETWORK);
    case FLINK_OVERHEAD_MISFIT:
        return explain_misfit(arena, memory, FLINK_JVM_OVERHEAD);
    case FLINK_TOTALS_DIFFER:
        return arena_printf(arena, "Heap and off-heap memory must add up to %s, which a heap of %s does not allow.",
                            source_of(arena, memory, FLINK_TOTAL_FLINK), source_of(arena, memory, FLINK_JVM_HEAP));
    default:
        return "The sizes add up to more than 64 bits can hold.";
    }
}

struct search {
    struct arena *arena;
    struct flink_version version;
    enum flink_role role;
    const struct flink_config *config;
    struct flink_memory memory; /* the refusal */
    pair_list changes;          /* single changes to try; a NULL value removes the option */
};

static bool try_change(const struct search *search, const char *key, const char *value, struct flink_memory *ret)
{
    AUTO_FLINK_CONFIG trial = {.base = search->config};
    flink_config_set(&trial, key, value, NULL, 0);
    return flink_memory_derive(search->version, search->role, &trial, ret);
}

static void propose(struct search *search, const char *key, const char *value)
{
    pairs_add(search->arena, &search->changes, key, value);
}

/* Reads through quotes, blanks, separators and the spellings of other systems: "1.5 GiB", 1,024m, 40%. */
static void propose_spelling(struct search *search, const struct flink_setting *setting)
{
    AUTO_BUF clean = {0};
    bool is_size = is_size_key(setting->key);
    for (const char *c = setting->value; *c; c++) {
        if (*c == ',' && !(is_size && strspn(c + 1, "0123456789") == 3))
            buf_putc(&clean, '.');
        else if (*c == '#')
            break;
        else if (isalnum((unsigned char)*c) || strchr(".%-", *c))
            buf_putc(&clean, (char)tolower((unsigned char)*c));
    }
    const char *text = buf_text(&clean);
    char *unit = NULL;
    double number = strtod(text, &unit);
    const char *scales = "bkmgt", *scale = unit[0] ? strchr(scales, unit[0]) : NULL;
    if (is_size && scale && unit != text && number >= 0 && number < 1e9) {
        double bytes = ldexp(number, 10 * (int)(scale - scales));
        if (bytes < (double)LARGEST_TOTAL)
            propose(search, setting->key, flink_format_size((int64_t)bytes / KIB * KIB).text);
    } else if (str_ends(str_of(setting->key), "fraction") && number > 1 && number < 100) {
        propose(search, setting->key, flink_format_double(number / 100).text);
    } else if (streq(text, "yes") || streq(text, "on")) {
        propose(search, setting->key, "true");
    } else if (!is_size && text[0] && !streq(text, setting->value)) {
        propose(search, setting->key, text);
    }
}

static const char *range_key(const struct search *search, bool is_network, const char *end)
{
    return arena_printf(search->arena, "%s.memory.%s.%s", flink_role_name(search->role),
                        is_network ? "network" : "jvm-overhead", end);
}

/* Which way a total has to move: 1 for up, -1 for down, and 0 if it is not what Flink objects to. */
static int direction(const struct flink_memory *memory, enum flink_part total)
{
    bool governs_inside =
        total == FLINK_TOTAL_FLINK || memory->derivations[FLINK_TOTAL_FLINK].method == FLINK_BY_REMAINDER;
    switch (memory->refusal) {
    case FLINK_PROCESS_TOO_SMALL:
        return total == FLINK_TOTAL_PROCESS;
    case FLINK_FLINK_TOO_SMALL:
        return governs_inside;
    case FLINK_NETWORK_MISFIT:
        return !governs_inside ? 0 : memory->bytes[FLINK_NETWORK] < memory->nearest ? 1 : -1;
    case FLINK_OVERHEAD_MISFIT:
        return total != FLINK_TOTAL_PROCESS ? 0 : memory->bytes[FLINK_JVM_OVERHEAD] < memory->nearest ? 1 : -1;
    default:
        return 0;
    }
}

/* The value of a total that is nearest to the present one and ends Flink's objection. */
static void propose_total(struct search *search, enum flink_part total)
{
    int way = direction(&search->memory, total);
    if (way == 0 || search->memory.bytes[total] >= LARGEST_TOTAL)
        return;
    const char *key = total == FLINK_TOTAL_PROCESS ? flink_process_key(search->version, search->role)
                                                   : flink_part_key(search->role, total);
    struct flink_memory memory;
    int64_t refused = search->memory.bytes[total], accepted = way > 0 ? LARGEST_TOTAL : 0;
    while (llabs(accepted - refused) > 1) {
        int64_t middle = refused + (accepted - refused) / 2;
        (void)try_change(search, key, flink_format_size(middle).text, &memory);
        *(direction(&memory, total) == way ? &refused : &accepted) = middle;
    }
    if (accepted == LARGEST_TOTAL)
        return;
    int64_t rounded = (accepted + (way > 0 ? MIB - 1 : 0)) / MIB * MIB;
    (void)try_change(search, key, flink_format_size(rounded).text, &memory);
    propose(search, key, flink_format_size(direction(&memory, total) == 0 ? rounded : accepted).text);
}

static void propose_wider_range(struct search *search, enum flink_part part)
{
    int64_t left = search->memory.bytes[part];
    bool is_short = left < search->memory.nearest;
    /* A smaller minimum would trade the refusal for a failure at run time. */
    if (!is_short && left < LARGEST_TOTAL)
        propose(search, range_key(search, part == FLINK_NETWORK, "max"),
                flink_format_size((left + MIB - 1) / MIB * MIB).text);
}

static void propose_removals(struct search *search)
{
    static const char *const names[] = {
        "memory.flink.size",
        "memory.task.heap.size",
        "memory.heap.size",
        "memory.managed.size",
        "memory.size",
        "memory.managed.fraction",
        "memory.network.min",
        "memory.network.max",
        "memory.network.fraction",
        "network.memory.min",
        "network.memory.max",
        "network.memory.fraction",
        "network.numberOfBuffers",
        "memory.task.off-heap.size",
        "memory.off-heap.size",
        "memory.framework.heap.size",
        "memory.framework.off-heap.size",
        "memory.jvm-metaspace.size",
        "memory.jvm-overhead.min",
        "memory.jvm-overhead.max",
        "memory.jvm-overhead.fraction",
        "memory.process.size",
        "heap.size",
        "heap.mb",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *key = arena_printf(search->arena, "%s.%s", flink_role_name(search->role), names[i]);
        if (flink_config_find(search->config, key))
            propose(search, key, NULL);
    }
}

static void propose_changes(struct search *search)
{
    const struct flink_memory *memory = &search->memory;
    const struct flink_setting *culprit = memory->culprit, *bare = find_bare_number(memory);
    if (memory->refusal == FLINK_BAD_RANGE) {
        bool is_min = str_ends(str_of(culprit->key), "min");
        if (flink_lacks_unit(culprit->value))
            propose(search, culprit->key,
                    arena_printf(search->arena, "%.*sm", STR_ARG(str_trim(str_of(culprit->value)))));
        propose(search, range_key(search, strstr(culprit->key, "network"), is_min ? "max" : "min"), culprit->value);
    } else if (culprit) {
        propose_spelling(search, culprit);
    }
    if (culprit) {
        propose(search, culprit->key, NULL);
    } else if (bare) {
        propose(search, bare->key, arena_printf(search->arena, "%.*sm", STR_ARG(str_trim(str_of(bare->value)))));
    } else if (memory->refusal == FLINK_NO_TOTAL) {
        propose(search, flink_process_key(search->version, search->role), flink_shipped_size(search->role));
    } else {
        propose_total(search, FLINK_TOTAL_PROCESS);
        if (memory->derivations[FLINK_TOTAL_FLINK].method == FLINK_BY_SETTING)
            propose_total(search, FLINK_TOTAL_FLINK);
        if (memory->refusal == FLINK_NETWORK_MISFIT || memory->refusal == FLINK_OVERHEAD_MISFIT)
            propose_wider_range(search, memory->refusal == FLINK_NETWORK_MISFIT ? FLINK_NETWORK : FLINK_JVM_OVERHEAD);
        propose_removals(search);
    }
}

/* The difference between the original and the steps taken since, with one more change. */
static struct advice advice_from(struct arena *arena, const struct flink_config *steps, const struct pair *last)
{
    AUTO_FLINK_CONFIG all = {0};
    VEC_EACH (setting, &steps->settings)
        flink_config_set(&all, (*setting)->key, (*setting)->value, NULL, 0);
    flink_config_set(&all, last->key, last->value, NULL, 0);

    struct advice advice = {0};
    VEC_EACH (setting, &all.settings) {
        if ((*setting)->value)
            pairs_add(arena, &advice.set, (*setting)->key, (*setting)->value);
        else if (flink_config_find(steps->base, (*setting)->key))
            strings_add(arena, &advice.unset, (*setting)->key);
    }
    return advice;
}

static void offer(const struct search *search, const struct pair *change, const struct flink_memory *result,
                  advice_list *list)
{
    struct arena *arena = search->arena;
    struct advice advice = advice_from(arena, search->config, change);
    int64_t heap = result->bytes[flink_user_heap(search->role)];
    advice.text =
        arena_printf(arena, "%s That gives a process of %s with %s%s of %sheap.", flink_describe_change(arena, &advice),
                     format_size(result->launch_process).text, heap < USABLE_HEAP ? "only " : "",
                     format_size(heap).text, search->role == FLINK_TASKMANAGER ? "task " : "");
    *VEC_PUSH(arena, list) = advice;

    /* The smallest total that Flink accepts leaves no heap to run a job in. */
    struct advice roomier;
    struct flink_memory memory;
    if (list->count > 1 || heap >= USABLE_HEAP ||
        !streq(change->key, flink_process_key(search->version, search->role)) ||
        !flink_size_for(arena, search->version, search->role, search->config, USABLE_HEAP, 0, &roomier) ||
        roomier.unset.count > 0)
        return;
    if (try_change(search, change->key, roomier.set.items[0].value, &memory))
        offer(search, roomier.set.items, &memory, list);
}

advice_list flink_resolve_refusal(struct arena *arena, struct flink_version version, enum flink_role role,
                                  const struct flink_config *config)
{
    advice_list list = {0};
    AUTO_FLINK_CONFIG steps = {.base = config};
    for (size_t step = 0; step < MAX_STEPS && list.count == 0; step++) {
        struct search search = {.arena = arena, .version = version, .role = role, .config = &steps};
        if (flink_memory_derive(version, role, &steps, &search.memory))
            break;
        propose_changes(&search);

        const struct pair *progress = NULL;
        VEC_EACH (change, &search.changes) {
            struct flink_memory result;
            bool is_accepted = try_change(&search, change->key, change->value, &result);
            if (is_accepted && list.count < MAX_ALTERNATIVES)
                offer(&search, change, &result, &list);
            if (!progress && !streq(result.message, search.memory.message))
                progress = change;
            /* A value that can be spelt right is not thrown away, even if that takes another step. */
            if (search.memory.refusal == FLINK_BAD_VALUE && progress)
                break;
        }
        if (search.changes.count == 0)
            break;
        progress = progress ? progress : search.changes.items;
        flink_config_set(&steps, progress->key, progress->value, NULL, 0);
    }
    return list;
}
