#include "collectors/input/repair/json_line.h"

#include <ctype.h>
#include <json.h>

#include "common/log_time.h"
#include "common/secret_names.h"

enum { FIELDS_MAX = 1024, FIELD_MAX = 200, EVENT_HEAD = 256 };

static struct str text_of(struct json_object *value)
{
    if (!json_object_is_type(value, json_type_string))
        return STR("");
    return (struct str){json_object_get_string(value), (size_t)json_object_get_string_len(value)};
}

static struct json_object *first_member(struct json_object *object, const char *const *keys)
{
    struct json_object *member = NULL;
    while (*keys && !json_object_object_get_ex(object, *keys, &member))
        keys++;
    return member;
}

static bool is_time(struct str text)
{
    struct log_stamp stamp;
    return log_stamp_find(text, &stamp) && stamp.start == 0 && stamp.end + 8 >= text.length;
}

static bool is_message(const char *key, struct json_object *value)
{
    struct str text = text_of(value);
    return (str_contains(text, " ") || (text.length && (streq(key, "message") || streq(key, "log")))) &&
           !is_time(text) && !str_contains(str_of(key), "hread");
}

static void add_time(struct json_object *object, struct buf *out)
{
    static const char *const keys[] = {"@timestamp", "timestamp", "Timestamp", "time",    "ts",
                                       "timeMillis", "date",      "asctime",   "instant", "__REALTIME_TIMESTAMP",
                                       NULL};
    struct json_object *time = first_member(object, keys);
    if (json_object_is_type(time, json_type_object))
        time = json_object_object_get(time, "epochSecond");
    if (is_time(text_of(time))) {
        buf_printf(out, "%s ", json_object_get_string(time));
        return;
    }
    /* Seconds, or any finer unit, since the epoch. */
    int64_t since_epoch = json_object_get_int64(time);
    if (since_epoch < 1000000000)
        return;
    while (since_epoch >= INT64_C(10000000000000))
        since_epoch /= 1000;
    buf_printf(out, "%s ",
               format_time(since_epoch < INT64_C(10000000000) ? since_epoch * SECOND_MS : since_epoch).text);
}

static bool is_container(struct json_object *value)
{
    return json_object_is_type(value, json_type_object) || json_object_is_type(value, json_type_array);
}

static void add_head(struct json_object *object, struct buf *out)
{
    size_t start = out->length;
    add_time(object, out);
    json_object_object_foreach (object, key, value) {
        if (!value || is_container(value) || out->length - start >= FIELDS_MAX || is_message(key, value) ||
            is_time(text_of(value)))
            continue;
        buf_puts(out, key);
        buf_putc(out, '=');
        buf_add(out, str_head(str_of(json_object_get_string(value)), FIELD_MAX));
        buf_putc(out, ' ');
    }
}

static void add_lines(struct str text, struct buf *out)
{
    buf_add(out, text);
    if (!str_ends(text, "\n"))
        buf_putc(out, '\n');
}

/* On a line of its own a secret would lose the name that redaction knows it by, so it stays JSON. */
static bool add_as_secret(struct json_object *object, const char *key, struct json_object *value, struct buf *out)
{
    static const char *const name_keys[] = {"key", "name", NULL};
    struct str name = streq(key, "value") ? text_of(first_member(object, name_keys)) : str_of(key);
    if (secret_name_rank(name) < SECRECY_SETTING)
        return false;
    buf_printf(out, "\"%.*s\": %s\n", STR_ARG(name),
               json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
    return true;
}

static void flatten(struct json_object *value, struct buf *out);

static void flatten_object(struct json_object *object, struct buf *out)
{
    static const char *const message_keys[] = {"message", "msg", "log", "MESSAGE", "exception_message", NULL};
    static const char *const class_keys[] = {"exception_class", "Class Name", "name", "class", "type", NULL};
    struct json_object *message = first_member(object, message_keys);
    struct str text = text_of(message), thrown = text_of(first_member(object, class_keys));

    /* A shipper wraps each line of a log, which has its own dates; a logging layout wraps a record. */
    bool is_wrapped_line = log_stamp_find(text, &(struct log_stamp){0}) || str_starts(text, "\tat ") ||
                           str_starts(text, "Caused by") || text_of(json_object_object_get(object, "log")).length;
    size_t start = out->length;
    if (str_ends(thrown, "Error") || str_ends(thrown, "Exception")) {
        buf_printf(out, "%.*s: ", STR_ARG(thrown));
    } else if (!is_wrapped_line) {
        add_head(object, out);
        if (out->length > start && text.length)
            buf_puts(out, "- ");
    }
    if (text.length || out->length > start)
        add_lines(text, out);

    json_object_object_foreach (object, key, value) {
        bool is_text = value != message && is_message(key, value) && !str_equal(text_of(value), text);
        if ((!is_text && !is_container(value)) || add_as_secret(object, key, value, out))
            continue;
        if (is_text && streq(key, "diagnostics"))
            buf_puts(out, "diagnostics: ");
        flatten(value, out);
    }
}

static void flatten(struct json_object *value, struct buf *out)
{
    if (json_object_is_type(value, json_type_object))
        flatten_object(value, out);
    else if (json_object_is_type(value, json_type_array))
        for (size_t i = 0; i < json_object_array_length(value); i++)
            flatten(json_object_array_get_idx(value, i), out);
    else if (text_of(value).length)
        add_lines(text_of(value), out);
}

static struct json_object *parse(const char *opener, struct str text, const char *closer)
{
    AUTO_BUF document = {0};
    buf_puts(&document, opener);
    buf_add(&document, text);
    buf_puts(&document, closer);
    struct json_tokener *tokener = must(json_tokener_new());
    struct json_object *value = json_tokener_parse_ex(tokener, document.data, (int)document.length);
    if (json_tokener_get_parse_end(tokener) < document.length)
        (void)json_object_put(TAKE_PTR(value));
    json_tokener_free(tokener);
    return value;
}

bool json_line_is_routine(struct str line)
{
    static const char *const events[] = {
        "TaskStart\"",
        "StageSubmitted\"",
        "JobStart\"",
        "BlockManagerAdded\"",
        "BlockUpdated\"",
        "ExecutorMetricsUpdate\"",
        "StageExecutorMetrics\"",
        "DriverAccumUpdates\"",
        "SQLExecutionStart\"",
        "SQLAdaptive",
    };
    struct str head = str_head(line, EVENT_HEAD);
    if (!str_eat(&head, "{\"Event\":\""))
        return false;
    (void)str_eat(&head, "org.apache.spark.sql.execution.ui.");
    if (!str_eat(&head, "SparkListener"))
        return false;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (str_starts(head, events[i]))
            return true;
    if (str_starts(head, "StageCompleted\""))
        return !str_contains(line, "\"Failure Reason\"");
    return str_starts(head, "TaskEnd\"") && str_contains(head, "\"Reason\":\"Success\"");
}

/* The brackets that end a line such as `"tokens": [ {`, or nothing. */
static struct str secret_opening(struct str line)
{
    struct str head = line;
    while (head.length && strchr("[{ ", head.data[head.length - 1]))
        head.length--;
    if (head.length == line.length || !str_ends(head, ":"))
        return STR("");
    struct str brackets = str_skip(line, head.length);
    head = str_trim(str_head(head, head.length - 1));
    const char *quote = str_ends(head, "\"") ? memrchr(head.data, '"', head.length - 1) : NULL;
    struct str name = quote ? str_skip(str_head(head, head.length - 1), (size_t)(quote + 1 - head.data)) : STR("");
    return secret_name_rank(name) >= SECRECY_SETTING ? brackets : STR("");
}

/* Those that are opened, less those that are closed. */
static ptrdiff_t count_brackets(struct str line)
{
    ptrdiff_t count = 0;
    bool in_string = false;
    for (size_t i = 0; i < line.length; i++) {
        char c = line.data[i];
        in_string ^= c == '"';
        i += c == '\\';
        count += in_string ? 0 : (c == '[' || c == '{') - (c == ']' || c == '}');
    }
    return count;
}

bool json_line_is_under_secret(struct str line, ptrdiff_t *depth)
{
    /* A record that was cut short is followed by the next. */
    if (str_starts(line, "{\"") || (line.length && isalnum((unsigned char)line.data[0])))
        *depth = 0;
    line = str_trim(line);
    if (*depth > 0) {
        *depth += count_brackets(line);
        return true;
    }
    *depth = count_brackets(secret_opening(line));
    return false;
}

bool json_line_decode(struct str line, struct buf *out)
{
    line = str_trim(line);
    line.length -= str_ends(line, ",");
    if (line.length < 2 || line.length > JSON_LINE_MAX)
        return false;
    struct json_object *value = NULL;
    if (str_starts(line, "{") || str_starts(line, "[\"") || str_starts(line, "[{"))
        value = parse("", line, "");
    else if (str_starts(line, "\"") && !(value = parse("[", line, "]")))
        value = parse("{", line, "}");
    if (!value)
        return false;
    flatten(value, out);
    (void)json_object_put(value);
    return true;
}
