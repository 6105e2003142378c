#include "agent/preflight/memory_view.h"

#include <inttypes.h>
#include <math.h>

#include "analyzers/flink/values.h"

enum { BAR_WIDTH = 76, NOTE_COLUMN = 37 };

/* In the order shown. The totals have no letter in the bar. */
static const struct row {
    enum flink_part part;
    int depth;
    const char *title;
    char letter;
    int colour;
} rows[] = {
    {FLINK_TOTAL_PROCESS, 0, "process", 0, 0},
    {FLINK_TOTAL_FLINK, 1, "Flink", 0, 0},
    {FLINK_JVM_HEAP, 2, "heap", 'H', 32},
    {FLINK_TASK_HEAP, 2, "task heap", 'H', 32},
    {FLINK_FRAMEWORK_HEAP, 2, "framework heap", 'h', 92},
    {FLINK_MANAGED, 2, "managed", 'M', 34},
    {FLINK_NETWORK, 2, "network", 'N', 36},
    {FLINK_OFF_HEAP, 2, "off-heap", 'D', 35},
    {FLINK_TASK_OFF_HEAP, 2, "task off-heap", 'D', 35},
    {FLINK_FRAMEWORK_OFF_HEAP, 2, "framework off-heap", 'd', 95},
    {FLINK_JVM_METASPACE, 1, "JVM metaspace", 'S', 33},
    {FLINK_JVM_OVERHEAD, 1, "JVM overhead", 'O', 31},
};

static const enum flink_part slot_parts[] = {FLINK_TASK_HEAP, FLINK_MANAGED, FLINK_NETWORK, FLINK_TASK_OFF_HEAP};

static const struct row *row_of(enum flink_part part)
{
    const struct row *row = rows;
    while (row->part != part)
        row++;
    return row;
}

static void describe(const struct flink_memory *memory, enum flink_part part, struct buf *out)
{
    const struct flink_derivation *derivation = &memory->derivations[part];
    const struct flink_setting *setting = derivation->setting;
    const char *whole = part == FLINK_JVM_OVERHEAD ? "the process" : "Flink";
    switch (derivation->method) {
    case FLINK_BY_FRACTION:
        buf_printf(out, "fraction %g of %s", derivation->fraction, whole);
        break;
    case FLINK_BY_MINIMUM:
    case FLINK_BY_MAXIMUM:
        buf_printf(out, "%g of %s, clamped to its %s", derivation->fraction, whole,
                   derivation->method == FLINK_BY_MINIMUM ? "min" : "max");
        break;
    case FLINK_BY_SETTING:
        buf_puts(out, "set");
        if (!streq(setting->key, flink_part_key(memory->role, part)))
            buf_printf(out, " as %s", setting->key);
        break;
    case FLINK_BY_BUFFERS:
        buf_printf(out, "numberOfBuffers %s", setting->value);
        break;
    case FLINK_BY_REMAINDER:
        buf_puts(out, "the remainder");
        break;
    default:
        buf_puts(out, derivation->method == FLINK_BY_SUM ? "the sum of its parts" : "default");
    }
    if (setting && setting->line)
        buf_printf(out, " (line %zu)", setting->line);
    else if (setting && setting->origin)
        buf_printf(out, " (%s)", setting->origin);
}

static void add_letters(struct buf *out, const struct row *row, size_t count, bool colour)
{
    if (colour && row->letter)
        buf_printf(out, "\033[%d;7m", row->colour);
    for (size_t i = 0; i < count; i++)
        buf_putc(out, (char)(row->letter ? row->letter : ' '));
    if (colour && row->letter)
        buf_puts(out, "\033[0m");
}

static double share_of(const struct flink_memory *memory, int64_t bytes)
{
    return (double)bytes / (double)MAX(memory->bytes[FLINK_TOTAL_PROCESS], 1);
}

static void add_bar(const struct flink_memory *memory, bool colour, struct buf *out)
{
    int64_t sum = 0;
    size_t drawn = 0;
    buf_puts(out, "\n  ");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!row->letter || memory->bytes[row->part] <= 0)
            continue;
        sum += memory->bytes[row->part];
        size_t end = (size_t)lround(share_of(memory, sum) * BAR_WIDTH);
        add_letters(out, row, end - drawn, colour);
        drawn = end;
    }
    buf_puts(out, "\n");
}

void memory_view_table(const struct flink_memory *memory, bool colour, struct buf *out)
{
    buf_printf(out, "%*s\n", NOTE_COLUMN - 6, "MiB");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        int64_t bytes = memory->bytes[row->part];
        if (bytes < 0)
            continue;
        buf_puts(out, "  ");
        add_letters(out, row, 1, colour);
        buf_printf(out, " %*s%-*s%7s %3.0f%% ", row->depth, "", 20 - row->depth, row->title, format_mib(bytes).text,
                   100 * share_of(memory, bytes));
        AUTO_BUF note = {0};
        describe(memory, row->part, &note);
        text_add_wrapped(out, NOTE_COLUMN, buf_text(&note));
    }
    add_bar(memory, colour, out);
    if (memory->slots == 1)
        return;

    AUTO_BUF line = {0};
    buf_printf(&line, "Each of %" PRId64 " slots has", memory->slots);
    for (size_t i = 0; i < COUNT_OF(slot_parts); i++)
        if (i == 0 || memory->bytes[slot_parts[i]] > 0)
            buf_printf(&line, "%s %s %s", i ? "," : "", format_size(memory->bytes[slot_parts[i]] / memory->slots).text,
                       row_of(slot_parts[i])->title);
    buf_puts(&line, ".");
    buf_puts(out, "\n  ");
    text_add_wrapped(out, 2, buf_text(&line));
}

/* Clusters raise the default maximum, so without a yarn-site.xml none is assumed. */
static int64_t container_of(const struct flink_memory *memory, const struct yarn_limits *yarn)
{
    struct yarn_limits assumed = YARN_DEFAULT_LIMITS;
    assumed.maximum = INT64_MAX / 2;
    return yarn_grant(yarn ? yarn : &assumed, yarn_request(memory));
}

const char *memory_view_container(struct arena *arena, const struct flink_memory *memory,
                                  const struct yarn_limits *yarn)
{
    int64_t request = yarn_request(memory), container = container_of(memory, yarn);
    AUTO_BUF text = {0};
    buf_printf(&text, "Flink asks for %s", format_size(request).text);
    if (llabs(memory->launch_process - memory->bytes[FLINK_TOTAL_PROCESS]) > MIB)
        buf_printf(&text, ", because the JobManager drops process.size and derives %s of overhead instead",
                   format_size(memory->launch_overhead).text);
    if (container < 0)
        buf_printf(&text, ". That is above YARN's maximum%s%s", yarn ? " of " : "",
                   yarn ? format_size(yarn->maximum).text : "");
    else if (container == request)
        buf_puts(&text, ". YARN grants just that, with no slack");
    else
        buf_printf(&text, ". YARN grants %s: %s of slack, which only native memory can use",
                   format_size(container).text, format_size(container - request).text);
    buf_puts(&text, ".");
    if (!yarn)
        buf_printf(&text, " This assumes Hadoop's steps of 1,024 MiB%s; --yarn-site gives your cluster's.",
                   request > YARN_DEFAULT_LIMITS.maximum ? " and a maximum above its default of 8,192" : "");
    else if (yarn->is_partly_assumed)
        buf_puts(&text, " This rests on an assumption, as a setting of yarn-site.xml could not be read.");
    return arena_str(arena, buf_view(&text));
}

static struct json_object *derivation_json(const struct flink_derivation *derivation)
{
    static const char *const names[] = {
        [FLINK_BY_SETTING] = "set",
        [FLINK_BY_DEFAULT] = "default",
        [FLINK_BY_FRACTION] = "fraction",
        [FLINK_BY_MINIMUM] = "clamped-min",
        [FLINK_BY_MAXIMUM] = "clamped-max",
        [FLINK_BY_REMAINDER] = "remainder",
        [FLINK_BY_SUM] = "sum",
        [FLINK_BY_BUFFERS] = "buffers",
    };
    struct json_object *object = json_object_new_object();
    json_set(object, "method", json_text(names[derivation->method]));
    json_set(object, "option", json_text(derivation->setting ? derivation->setting->key : NULL));
    return object;
}

void memory_view_json(const struct flink_memory *memory, const struct yarn_limits *yarn, struct json_object *object)
{
    struct json_object *bytes = json_set(object, "bytes", json_object_new_object());
    AUTO_BUF arguments = {0};
    flink_memory_jvm_args(memory, &arguments);
    json_set(object, "jvm_args", json_text(buf_text(&arguments)));
    if (memory->role == FLINK_TASKMANAGER) {
        struct json_object *launch = json_set(object, "yarn_launch", json_object_new_object());
        json_set(launch, "jvm_overhead", json_size(memory->launch_overhead));
        json_set(launch, "total_process", json_size(memory->launch_process));
        json_set(object, "slots", json_size(memory->slots));
        struct json_object *slot = json_set(object, "per_slot", json_object_new_object());
        for (size_t i = 0; i < COUNT_OF(slot_parts); i++)
            json_set(slot, flink_part_name(slot_parts[i]), json_size(memory->bytes[slot_parts[i]] / memory->slots));
    }

    struct json_object *derived = json_set(object, "derived", json_object_new_object());
    for (enum flink_part part = 0; part < FLINK_PART_COUNT; part++) {
        if (memory->bytes[part] < 0)
            continue;
        json_set(bytes, flink_part_name(part), json_size(memory->bytes[part]));
        json_set(derived, flink_part_name(part), derivation_json(&memory->derivations[part]));
    }

    int64_t request = yarn_request(memory), container = container_of(memory, yarn);
    struct json_object *grant = json_set(object, "yarn", json_object_new_object());
    json_set(grant, "request", json_size(request));
    json_set(grant, "container", json_size(container));
    json_set(grant, "slack", json_size(container < 0 ? UNKNOWN_SIZE : container - request));
    json_set(grant, "limits_assumed", json_object_new_boolean(!yarn || yarn->is_partly_assumed));
}
