#include "agent/commands/commands.h"
#include "agent/preflight/inputs.h"
#include "agent/preflight/memory_view.h"
#include "analyzers/flink/checks.h"
#include "analyzers/flink/sizing.h"
#include "reports/report_json.h"
#include "reports/report_text.h"

struct answer {
    struct flink_memory memory;
    const char *error;       /* Flink's, or NULL if it accepts */
    const char *explanation; /* of the error */
    advice_list advice;      /* the ways out of the error, or the answer to a question in reverse */
};

static int read_role(const struct cli_arguments *arguments, enum flink_role *ret, struct error *error)
{
    const char *text = cli_get(arguments, "role");
    struct str name = text ? str_of(text) : STR("tm");
    if (str_is_nocase(name, "taskmanager") || str_is_nocase(name, "tm"))
        *ret = FLINK_TASKMANAGER;
    else if (str_is_nocase(name, "jobmanager") || str_is_nocase(name, "jm"))
        *ret = FLINK_JOBMANAGER;
    else
        return error_set(error, -EINVAL, "--role takes taskmanager or jobmanager, not \"%s\"", text);
    return 0;
}

static int read_wanted(const struct cli_arguments *arguments, const char *name, int64_t *ret, struct error *error)
{
    const char *text = cli_get(arguments, name);
    if (!text)
        return 0;
    /* Unlike Flink's options, a wish may have decimals. */
    char *unit = NULL;
    double number = strtod(text, &unit);
    AUTO_BUF one = {0};
    buf_printf(&one, "1%s", unit);
    int64_t scale = 0;
    bool is_size = parse_size(buf_view(&one), &scale) && number > 0 && number * (double)scale < 0x1p62;
    *ret = is_size ? (int64_t)(number * (double)scale) : 0;
    if (*ret < MIB)
        return error_set(error, -EINVAL, "--%s takes a size with a unit, such as 4g or 1536m, not \"%s\"", name, text);
    return 0;
}

/* Changes the configuration to the one that gives the wanted sizes, if any are. */
static int size_in_reverse(struct preflight *inputs, const struct cli_arguments *arguments, enum flink_role role,
                           struct answer *answer, struct error *error)
{
    int64_t heap = 0, managed = 0;
    if (read_wanted(arguments, "task-heap", &heap, error) < 0 || read_wanted(arguments, "managed", &managed, error) < 0)
        return -EINVAL;
    if (managed && role == FLINK_JOBMANAGER)
        return error_set(error, -EINVAL, "a JobManager has no managed memory: leave out --managed or --role");
    if (!heap && !managed)
        return 0;

    struct advice advice;
    if (flink_size_for(&inputs->arena, inputs->version, role, &inputs->config, heap, managed, &advice)) {
        *VEC_PUSH(&inputs->arena, &answer->advice) = advice;
        flink_config_follow(&inputs->config, &advice, "the answer");
        return 0;
    }
    /* A value that Flink refuses at any size is a refusal like any other. */
    if (!flink_memory_derive(inputs->version, role, &inputs->config, &answer->memory) && answer->memory.culprit)
        return 0;
    AUTO_FLINK_CONFIG sized = {.base = &inputs->config};
    flink_config_set(&sized, flink_process_key(inputs->version, role), "1t", NULL, 0);
    struct flink_memory memory;
    if (!flink_memory_derive(inputs->version, role, &sized, &memory) && memory.culprit)
        return error_set(error, -EINVAL, "%s", flink_explain_refusal(&inputs->arena, &memory));
    return error_set(error, -EDOM, "no process size gives that: look at the managed and network fractions");
}

static void derive(struct preflight *inputs, enum flink_role role, struct answer *answer)
{
    if (flink_memory_derive(inputs->version, role, &inputs->config, &answer->memory))
        return;
    answer->error = answer->memory.message;
    answer->explanation = flink_explain_refusal(&inputs->arena, &answer->memory);
    answer->advice = flink_resolve_refusal(&inputs->arena, inputs->version, role, &inputs->config);
}

static const struct yarn_limits *limits_of(const struct preflight *inputs)
{
    return inputs->has_yarn ? &inputs->yarn : NULL;
}

static bool bears_on_memory(const char *text)
{
    static const char *const parts[] = {"manager.memory.", "manager.heap.", "taskmanager.network.", "numberOfTaskSlots",
                                        "cpu.cores",       "heap-cutoff",   "fine-grained-resource"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(text, parts[i]))
            return true;
    return false;
}

/* Of a file, only what bears on memory is repeated: the rest can hold secrets. */
static bool is_shown(const struct flink_setting *setting)
{
    return setting->value && (!setting->line || bears_on_memory(setting->key));
}

static void print_json(const struct preflight *inputs, enum flink_role role, const struct answer *answer,
                       struct buf *out)
{
    AUTO_JSON *row = json_object_new_object();
    json_set(row, "flink", json_text(flink_version_text(inputs->version).text));
    json_set(row, "role", json_text(flink_role_name(role)));
    struct json_object *config = json_set(row, "config", json_object_new_object());
    VEC_EACH (setting, &inputs->config.settings)
        if (is_shown(*setting))
            json_set(config, (*setting)->key, json_text((*setting)->value));
    json_set(row, "ok", json_object_new_boolean(!answer->error));
    if (answer->error) {
        json_set(row, "error", json_text(answer->error));
        json_set(row, "explanation", json_text(answer->explanation));
    } else {
        memory_view_json(&answer->memory, limits_of(inputs), row);
    }
    struct json_object *list = json_set(row, "advice", json_object_new_array());
    VEC_EACH (advice, &answer->advice)
        json_append(list, fields_write(advice_fields, advice));
    json_print(row, JSON_INDENTED, 0, out);
    buf_putc(out, '\n');
}

static void print_breakdown(struct preflight *inputs, const struct flink_memory *memory, const struct text_style *style,
                            struct buf *out)
{
    memory_view_table(memory, style->colour, out);
    buf_putc(out, '\n');
    const char *rest =
        memory->role == FLINK_TASKMANAGER
            ? " The rest is outside the heap. Streaming jobs use managed memory only for RocksDB, ForSt "
              "and Python: without those, a lower taskmanager.memory.managed.fraction gives it to the heap."
            : "";
    report_text_section(
        "Heap",
        arena_printf(&inputs->arena, "%s of the process's %s.%s", format_size(memory->jvm.max_heap).text,
                     format_size(memory->bytes[FLINK_TOTAL_PROCESS]).text,
                     memory->derivations[FLINK_MANAGED].method == FLINK_BY_FRACTION && memory->bytes[FLINK_MANAGED] > 0
                         ? rest
                         : ""),
        style, out);
    AUTO_BUF flags = {0};
    flink_memory_jvm_args(memory, &flags);
    report_text_section("Flags", buf_text(&flags), style, out);
    report_text_section("YARN", memory_view_container(&inputs->arena, memory, limits_of(inputs)), style, out);
}

static void print_text(struct preflight *inputs, enum flink_role role, const struct answer *answer, struct buf *out)
{
    struct text_style style = {.colour = cli_colour()};
    text_add_wrapped(out, 0,
                     arena_printf(&inputs->arena, "%s, Flink %s%s%s%s", flink_role_title(role),
                                  flink_version_text(inputs->version).text,
                                  flink_version_known(inputs->version) ? "" : " (assumed; --flink changes it)",
                                  inputs->file ? ", " : "", inputs->file ? inputs->file : ""));
    if (answer->error) {
        buf_putc(out, '\n');
        report_text_section("Refused", answer->error, &style, out);
        if (answer->explanation)
            report_text_section("Why", answer->explanation, &style, out);
    } else {
        print_breakdown(inputs, &answer->memory, &style, out);
    }
    VEC_EACH (advice, &answer->advice)
        report_text_advice(advice > answer->advice.items ? "Or"
                           : answer->error               ? "Fix"
                                                         : "Answer",
                           advice, &style, out);
}

/* A line that the parser skips is the usual reason for a surprising size. */
static void warn_of_file(const struct preflight *inputs)
{
    if (inputs->shadow)
        log_warning("Flink reads %s, and not the %s beside it", inputs->shadow, FLINK_YAML_FILE);
    size_t count = 0, first = 0;
    VEC_EACH (quirk, &inputs->config.quirks)
        if (quirk->key && quirk->value && bears_on_memory(quirk->key) && count++ == 0)
            first = quirk->line;
    VEC_EACH (setting, &inputs->config.settings)
        if (str_starts(str_of((*setting)->key), "\xef\xbb\xbf"))
            log_warning("%s:1: a byte order mark hides this option from Flink: save the file without it", inputs->file);
    if (count)
        log_warning("%s:%zu: Flink does not read this line as it looks: 'killwatch check' explains it and any others",
                    inputs->file, first);
}

/* So is a key that it does not read. */
static void warn_of_keys(const struct preflight *inputs)
{
    AUTO(report_done) struct report report = {0};
    (void)flink_check_config(
        &(struct flink_subject){.version = inputs->version, .config = &inputs->config, .joins_cluster = true}, &report);
    VEC_EACH (finding, &report.findings) {
        const char *summary = (*finding)->statement.summary;
        bool is_said = str_starts(str_of(summary), "Line ") || strstr(summary, "byte order mark");
        if (!is_said && bears_on_memory(summary))
            log_warning("%s", summary);
    }
}

static int run(const struct cli_arguments *arguments)
{
    AUTO_PREFLIGHT inputs = {0};
    struct answer answer = {0};
    enum flink_role role = FLINK_TASKMANAGER;
    struct error error;
    if (read_role(arguments, &role, &error) < 0 ||
        preflight_read(&inputs, arguments, cli_get(arguments, "conf"), &error) < 0 ||
        preflight_define(&inputs, arguments, &error) < 0 ||
        (!inputs.refusal && size_in_reverse(&inputs, arguments, role, &answer, &error) < 0)) {
        log_error("%s", error.message);
        return EXIT_USAGE;
    }
    warn_of_file(&inputs);
    warn_of_keys(&inputs);
    VEC_EACH (gap, &inputs.yarn_gaps)
        log_warning("yarn-site.xml: %s", *gap);
    answer.error = inputs.refusal;
    if (!answer.error)
        derive(&inputs, role, &answer);

    AUTO_BUF out = {0};
    if (cli_get(arguments, "json"))
        print_json(&inputs, role, &answer, &out);
    else
        print_text(&inputs, role, &answer, &out);
    int status = cli_print(&out);
    return status || !answer.error ? status : EXIT_REFUSED;
}

const struct command memory_command = {
    .name = "memory",
    .summary = "Show how Flink divides a process's memory",
    .usage = "[OPTION]...",
    .description =
        "Shows each part of a TaskManager's or JobManager's memory, how Flink derives it, the JVM's flags and "
        "the container that YARN grants. It reads no file unless it is given one, and exits with 1 if Flink "
        "would refuse.",
    .options =
        (const struct cli_option[]){
            {"role", 0, "ROLE", "taskmanager (the default) or jobmanager"},
            {"flink", 0, "VERSION", "From 1.10 to 2.2; by default the one beside --conf, or 1.20"},
            {"conf", 0, "PATH", "Flink's conf directory, config.yaml or flink-conf.yaml"},
            {"define", 'D', "KEY=VALUE", "Set a Flink option, over the file"},
            {"task-heap", 0, "SIZE", "Find the process size that gives this task heap, or a JobManager this heap"},
            {"managed", 0, "SIZE", "Find the process size that gives this managed memory"},
            {"yarn-site", 0, "PATH", "yarn-site.xml or its directory, for YARN's rounding and maximum"},
            {"json", 0, NULL, "Print JSON"},
            {0},
        },
    .examples = "killwatch memory -D taskmanager.memory.process.size=8g\n"
                "killwatch memory --conf /opt/flink/conf --role jobmanager\n"
                "killwatch memory --flink 2.2 --task-heap 4g\n",
    .run = run,
};
