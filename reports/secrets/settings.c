#include "reports/secrets/settings.h"

#include "common/secret_names.h"
#include "common/stack_frame.h"
#include "reports/secrets/json_values.h"
#include "reports/secrets/pairs.h"
#include "reports/secrets/private_key.h"
#include "reports/secrets/thrown.h"
#include "reports/secrets/values.h"

enum { SHORTEST_TOKEN = 16, SHORTEST_PASSWORD = 6 };

/* A JAAS entry holds its secrets as settings of their own. */
static bool is_jaas(struct str name, bool has_login_module)
{
    return has_login_module && (str_contains(name, "jaas") || str_contains(name, "JAAS"));
}

bool settings_is_secret(struct str name, struct str value)
{
    return secret_name_rank(name) >= SECRECY_SETTING && !secret_value_is_harmless(value) &&
           !is_jaas(name, str_contains(value, "LoginModule"));
}

/* A logger or an exception before its message. But javax.jdo.option.ConnectionPassword is a setting. */
static bool is_class_name(struct str name)
{
    return secret_looks_like_class(name) && !secret_name_is_beyond_doubt(name);
}

static bool is_compound(struct str name)
{
    for (size_t i = 1; i < name.length; i++)
        if (is_one_of(name.data[i], "._-") ||
            (islower((unsigned char)name.data[0]) && isupper((unsigned char)name.data[i])))
            return true;
    return false;
}

/* An HTTP header's scheme is no secret. */
static size_t skip_scheme(const struct line *line, size_t position)
{
    static const char *const schemes[] = {"Bearer ", "Basic ",     "Negotiate ",       "Token ",
                                          "Digest ", "ApiKey ",    "Splunk ",          "AWS ",
                                          "OSS ",    "SharedKey ", "AWS4-HMAC-SHA256 "};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (str_is_nocase(slice(line, position, position + strlen(schemes[i])), schemes[i]))
            return position + strlen(schemes[i]);
    return position;
}

/* The value of a quoted name, as in JSON and SQL. It may be a list or an object, or stand on the next line. */
static size_t mark_after_quoted_name(struct line *line, size_t value)
{
    line->scan->after_flag |= value >= line->text.length;
    if (value + 1 == line->text.length && is_one_of(at(line, value), "{[")) {
        line->scan->in_block = true;
        line->scan->block_indent = line->indent;
    }
    return is_one_of(at(line, value), "{[") ? json_values_mark(line, value) : hide_value(line, value, false);
}

/* A parser's tokens, and the ones with which Flink elects a leader. */
static bool is_other_token(const struct line *line, struct str name)
{
    static const char *const kinds[] = {"xpected ", "nrecognized ", "llegal ", "nknown ", "encing ", "urrent ", "ext "};
    struct str before = str_head(line->text, (size_t)(name.data - line->text.data));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_ends(before, kinds[i]))
            return str_is_nocase(name, "token");
    return false;
}

/* After "token: ", Hadoop prints a description such as "Kind: HDFS" or "Token { kind", a list, or an id. */
static bool starts_description(const struct line *line, size_t position)
{
    struct str word = word_at(line, position);
    size_t end = position + word.length;
    return is_one_of(at(line, position), "[{(<") || has(line, end, ": ") || has(line, end, " {") ||
           secret_looks_like_yarn_id(word);
}

/* "name: value" inside a line, where it may as well be a sentence or a logger's name. */
static size_t mark_after_colon(struct line *line, struct str name, enum secrecy rank, struct sign colon)
{
    size_t value = skip_blanks(line, colon.end);
    struct str word = word_at(line, value);
    if (is_class_name(name) || secret_looks_like_class(word))
        return colon.start;
    line->scan->in_list |= value >= line->text.length;
    /* Scala's and Python's `password: String = "x"`. */
    if (has(line, value + word.length, " = ") && quote_length(line, value + word.length + 3))
        return hide_value(line, value + word.length + 3, false);
    if (secret_name_is_beyond_doubt(name))
        return hide_value(line, value, false);
    if (str_is(name, "Authorization") || (str_ends(name, "uthorization") && skip_scheme(line, value) > value))
        return hide_value(line, skip_scheme(line, value), false);
    /* With no space it is more often Token.java:123 or a host and port. */
    if (value == colon.end && (!word.length || isdigit((unsigned char)word.data[0])) && !quote_length(line, value) &&
        !secret_looks_generated(word, SHORTEST_TOKEN))
        return colon.start;
    if (rank == SECRECY_PASSWORD || is_compound(name) || secret_looks_generated(word, SHORTEST_TOKEN))
        return hide_value(line, value, false);
    bool is_sentence = value == colon.end || str_is(name, "authorization") || str_is_nocase(name, "authentication");
    return is_sentence || is_other_token(line, name) || starts_description(line, value)
               ? colon.start
               : hide_value(line, value, false);
}

/* A value in a properties file runs to the end of its line, and on from a backslash there. */
static size_t hide_property(struct line *line, size_t value)
{
    line->scan->after_backslash = str_ends(line->text, "\\");
    (void)hide(line, value, line->text.length - (line->scan->after_backslash && value < line->text.length));
    return line->text.length;
}

static bool starts_property(const struct line *line, struct str name)
{
    return name.data == line->text.data + line->indent && name.data[0] != '-' && str_contains(name, ".");
}

static size_t mark_after_equals(struct line *line, size_t start, size_t end, struct sign sign)
{
    struct str name = slice(line, start, end);
    char before = at(line, start - 1);
    size_t value = sign.start > end ? skip_blanks(line, sign.end) : sign.end;
    if (str_ends(name, "uthorization"))
        value = skip_scheme(line, value);
    if (starts_property(line, name) && !quote_length(line, value))
        return hide_property(line, value);
    /* ODBC and SQL Server quote with braces. */
    if (before == ';' && at(line, value) == '{' && closing_bracket(line, value, "}"))
        return hide(line, value + 1, closing_bracket(line, value, "}"));
    /* Flink lists its JVM's options one to a line. */
    if (str_ends(str_head(line->text, start), "-     ") && !quote_length(line, value))
        return hide(line, value, line->text.length);
    /* Elsewhere a value has spaces only where a quote or the line shows its end. */
    return hide_value(line, value, (start == line->indent && name.data[0] != '-') || is_one_of(before, "\"'"));
}

/* With only blanks between: a line of spark-defaults.conf, SQL's PASSWORD 'x', or a sentence. */
static size_t mark_after_blank(struct line *line, struct str name, size_t end)
{
    size_t value = skip_blanks(line, end);
    if (starts_property(line, name))
        return is_class_name(name) || str_contains(str_trim(str_skip(line->text, value)), " ")
                   ? end
                   : hide_property(line, value);
    if (has(line, value, "is: ") || str_starts(str_skip(line->text, line->indent), "setenv "))
        return hide_value(line, value + (has(line, value, "is: ") ? strlen("is: ") : 0), false);
    value += has(line, value, "is ") ? strlen("is ") : 0;
    size_t owner_end = has(line, value, "for ") ? skip_name(line, value + strlen("for "), LOOK_AHEAD) : 0;
    if (owner_end && has(line, owner_end, ": "))
        value = owner_end + 2;
    value += at(line, value) == '[';
    size_t shortest = secret_name_rank(name) == SECRECY_PASSWORD ? SHORTEST_PASSWORD : SHORTEST_TOKEN;
    bool is_value = quote_length(line, value) ? !is_other_token(line, name) && !str_is(name, "key")
                                              : secret_looks_generated(word_at(line, value), shortest);
    return is_value && !starts_setting(line, value) ? hide_value(line, value, false) : end;
}

/* "--password value", also as items of a list. */
static size_t mark_after_flag(struct line *line, size_t separator)
{
    size_t value = skip_blanks(line, separator + 1);
    if (value >= line->text.length || str_is(str_skip(line->text, value), "\\")) {
        line->scan->after_flag = true;
        return value;
    }
    if (!is_one_of(at(line, separator), " \t,;") || starts_option(line, value))
        return separator;
    if (at(line, separator) != ';' || quote_length(line, value))
        return hide_value(line, value, false);
    size_t end = value;
    while (at(line, end) && at(line, end) != ';' && !ends_value(line, end, true))
        end++;
    return hide(line, value, end);
}

/* Takes in the word before, as in "Secret Key" and "API key". */
static struct str with_word_before(const struct line *line, size_t start, size_t end)
{
    size_t first = start;
    if (at(line, start - 1) == ' ')
        for (first--; start - first < SHORTEST_TOKEN && isalpha((unsigned char)at(line, first - 1));)
            first--;
    return slice(line, first, end);
}

/* Past the quote or subscript that may end a name: 'password', conf["password"], passwords[0]. */
static size_t skip_name_closers(const struct line *line, size_t end)
{
    end += at(line, end) == '`' ? 1 : quote_length(line, end);
    size_t bracket = at(line, end) == '[' ? skip_name(line, end + 1, LOOK_AHEAD) : end;
    return has(line, bracket, "]=") || has(line, bracket, "] =") ? bracket + 1 : end;
}

/* The shell's PWD, as against ODBC's, and /etc/passwd in a list of paths. */
static bool is_about_paths(const struct line *line, size_t start, size_t end)
{
    struct str name = slice(line, start, end);
    if (!str_is(name, "PWD") && !str_is(name, "$PWD") && !str_is(name, "OLDPWD"))
        return at(line, start - 1) == '/' && at(line, end) == ':';
    return at(line, end) != '=' ||
           (at(line, start - 1) != ';' && is_one_of(at(line, end + 1 + quote_length(line, end + 1)), "/$"));
}

static enum secrecy rank_in_place(struct line *line, size_t start, size_t end)
{
    struct str name = slice(line, start, end);
    if (line->scan->in_login_module && str_starts(name, "user_"))
        return SECRECY_PASSWORD;
    if (name.length == strlen("value") && str_is_nocase(name, "value") && pair_value_is_secret(line, start, end))
        return SECRECY_PASSWORD;
    enum secrecy rank = secret_name_rank(str_is_nocase(name, "key") ? with_word_before(line, start, end) : name);
    bool is_parameter = is_one_of(at(line, start - 1), "?&") || str_ends(str_head(line->text, start), "&amp;");
    if (rank == SECRECY_IN_URL)
        return is_parameter ? SECRECY_SETTING : SECRECY_NONE;
    if (rank == SECRECY_NONE || is_jaas(name, line->has_login_module) || is_about_paths(line, start, end))
        return SECRECY_NONE;
    return rank;
}

/* Names that announce a secret with only a blank after them. It is asked of nearly every word, so it is quick. */
static bool takes_value_after_blank(const struct line *line, size_t start, size_t end)
{
    struct str name = slice(line, start, end);
    return str_ends(name, "assword") || str_ends(name, "ASSWORD") || str_is(name, "token") || str_is(name, "secret") ||
           str_is(name, "requirepass") || str_is(name, "bearer") || str_is(name, "key") || starts_property(line, name);
}

/* Source code that an error quotes: .password("x"), put("password", "x") and ('password', 'x'). */
static size_t mark_in_code(struct line *line, size_t start, size_t end, struct sign sign)
{
    struct str name = slice(line, start, end);
    if (at(line, end) == '(' && (secret_name_is_beyond_doubt(name) || str_ends(name, "oken")))
        return hide_value(line, end + 1, false);
    size_t value = skip_blanks(line, sign.end);
    char quote = at(line, start - 1);
    bool is_pair =
        sign.kind == ',' && at(line, start - 2) == '(' && is_one_of(quote, "\"'") && at(line, value) == quote;
    return is_pair ? hide_value(line, value, false) : 0;
}

/* Looks at what follows one name, and returns where the scan goes on. */
static size_t mark_setting(struct line *line, size_t start, size_t end)
{
    struct str name = slice(line, start, end);
    char before = at(line, start - 1);
    bool is_tag = before == '<' || (before == '/' && at(line, start - 2) == '<');
    size_t next = is_tag ? pair_mark_element(line, start, end) : end;
    if (next == end && str_is(name, "value") && at(line, end) == ' ')
        next = pair_mark_refused_value(line, end);
    if (next > end)
        return next;

    size_t after = skip_name_closers(line, end);
    struct sign sign = sign_at(line, skip_blanks(line, after));
    bool is_quoted = after > end, is_flag = name.data[0] == '-' && !str_starts(name, "-D");
    bool assigns = sign.kind == '=' || sign.kind == ':';
    bool is_call = at(line, end) == '(' && is_one_of(at(line, end + 1), "\"'");
    bool is_spaced = !is_quoted && sign.start > end && takes_value_after_blank(line, start, end);
    if (!assigns && !is_flag && !is_call && !is_spaced && !is_one_of(sign.kind, ",-|"))
        return end;

    enum secrecy rank = rank_in_place(line, start, end);
    if (rank == SECRECY_NONE)
        return assigns && (str_is_nocase(name, "name") || str_is_nocase(name, "key")) ? pair_mark_name(line, end, sign)
                                                                                      : end;

    if (assigns && is_quoted)
        return mark_after_quoted_name(line, skip_blanks(line, sign.end));
    if (sign.kind == '=')
        return mark_after_equals(line, start, end, sign);
    if (sign.kind == ':')
        return mark_after_colon(line, name, rank, sign);
    if (is_flag)
        return mark_after_flag(line, after);
    next = is_call || sign.kind == ',' ? mark_in_code(line, start, end, sign) : 0;
    if (next)
        return next;
    /* A row of a table, as the SQL client prints its settings. */
    if (sign.kind == '|' && at(line, line->indent) == '|' && closing_bracket(line, sign.end, " |"))
        return hide(line, sign.end, closing_bracket(line, sign.end, " |"));
    if (has(line, sign.start, "-> "))
        return hide_value(line, sign.start + 3, false);
    if (is_spaced)
        return mark_after_blank(line, name, end);
    /* Flink's "Loading configuration property: key, value", and Spark's "(key,value)". */
    if (has(line, end, ", ") && str_ends(str_head(line->text, start), "property: "))
        return hide(line, end + 2, line->text.length);
    if (before == '(' && at(line, end) == ',' && (is_compound(name) || rank == SECRECY_PASSWORD) &&
        !is_class_name(name))
        return hide_value(line, end + 1, false);
    return end;
}

/* Enters the key into the path of nested YAML maps, and returns that path. */
static struct str enter_key(struct settings_scan *scan, size_t indent, struct str key, bool opens_map)
{
    while (scan->depth && scan->parents[scan->depth - 1].indent >= indent)
        scan->depth--;
    size_t length = scan->depth ? scan->parents[scan->depth - 1].path_length : 0;
    if (length + 1 + key.length > sizeof scan->path || scan->depth == SETTINGS_MAX_DEPTH)
        return key;
    if (length)
        scan->path[length++] = '.';
    memcpy(scan->path + length, key.data, key.length);
    length += key.length;
    if (opens_map) {
        scan->parents[scan->depth].indent = indent;
        scan->parents[scan->depth++].path_length = length;
    }
    return (struct str){scan->path, length};
}

/* A line that starts with "key:". Returns where the scan goes on. */
static size_t mark_yaml(struct line *line)
{
    struct settings_scan *scan = line->scan;
    size_t start = has(line, line->indent, "- ") ? line->indent + 2 : line->indent;
    size_t end = skip_name(line, start, LOOK_AHEAD), colon = skip_blanks(line, end);
    bool is_key = end > start && at(line, colon) == ':' && (!at(line, colon + 1) || isblank(at(line, colon + 1)));
    size_t value = skip_blanks(line, colon + 1);
    struct str text = str_trim(str_skip(line->text, value));
    bool opens_map = !text.length || text.data[0] == '#';

    /* A list may stand at the indentation of its key. */
    bool is_item = start > line->indent && line->indent == scan->block_indent && !is_key;
    bool is_inside = is_item || (line->indent > scan->block_indent && at(line, 0) == ' ');
    if (scan->in_block && is_inside && !has(line, start, "at ")) {
        bool is_map_entry = is_key && scan->depth && scan->parents[scan->depth - 1].indent >= scan->block_indent;
        if (line->has_login_module)
            scan->in_block = false;
        else if (!is_map_entry && at(line, start) != '#')
            return hide(line, start, line->text.length);
    }
    scan->in_block = scan->in_block && line->indent == line->text.length;
    if (!is_key || is_class_name(slice(line, start, end)))
        return 0;
    struct str path = enter_key(scan, start, slice(line, start, end), opens_map);
    if (secret_name_rank(path) < SECRECY_SETTING || is_jaas(path, line->has_login_module))
        return 0;

    scan->in_block = true;
    scan->block_indent = start;
    if (opens_map || (text.length <= 2 && is_one_of(text.data[0], "|>")))
        return line->text.length;
    if (quote_length(line, value) && closing_quote(line, value, quote_length(line, value)))
        return hide_value(line, value, true);
    return hide(line, str_ends(path, "uthorization") ? skip_scheme(line, value) : value, line->text.length);
}

/* A line that holds one argument: in Flink's "Program Arguments:", an argument file, a list or a continued command. */
static void mark_lone_argument(struct line *line, bool is_sure)
{
    ptrdiff_t message = MAX(str_find(line->text, "-     "), str_find(line->text, ":     "));
    bool is_item = has(line, line->indent, "- ");
    size_t start = skip_blanks(line, message >= 0 ? (size_t)message + 1 : line->indent + is_item);
    if (start == 0 && !quote_length(line, 0) && str_contains(str_trim(line->text), " "))
        return;
    if (starts_option(line, start) || has(line, start, "******"))
        return;
    if (!is_sure && (at(line, start) == '-' || (starts_setting(line, start) && is_compound(word_at(line, start)))))
        return;
    if ((message >= 0 || is_item) && !quote_length(line, start))
        (void)hide(line, start, line->text.length);
    else
        (void)hide_value(line, start, false);
}

static bool has_letter(struct str word)
{
    for (size_t i = 0; i < word.length; i++)
        if (isalpha((unsigned char)word.data[i]))
            return true;
    return false;
}

void settings_mark_line(struct settings_scan *scan, struct str text, struct str onward, char *marks)
{
    struct line line = {.scan = scan, .text = text, .onward = onward, .marks = marks};
    line.indent = skip_blanks(&line, 0);
    line.has_login_module = str_contains(text, "LoginModule");
    scan->in_login_module |= line.has_login_module;
    scan->lines_for_value -= scan->lines_for_value > 0;

    private_key_mark(&line);
    if (TAKE(scan->after_backslash, false) && !line.has_login_module)
        (void)hide_property(&line, line.indent);
    if (scan->after_flag || scan->after_hidden_argument)
        mark_lone_argument(&line, TAKE(scan->after_flag, false));
    /* Flink hides the argument that names a password, and then prints the next one, which is the password. */
    scan->after_hidden_argument = str_ends(text, "****** (sensitive information)");

    scan->in_list = scan->in_list && has(&line, line.indent, "- ");
    if (scan->in_list)
        (void)hide(&line, line.indent + 2, text.length);

    size_t position = json_values_resume(&line);
    size_t after_block = scan->in_xml_value ? pair_mark_text(&line, 0) : mark_yaml(&line);
    position = MAX(position, after_block);
    if (is_bare_stack_frame(text))
        position = text.length;
    while (position < text.length) {
        size_t end = skip_name(&line, position, SIZE_MAX);
        bool is_name = end > position && has_letter(slice(&line, position, end));
        position = is_name ? mark_setting(&line, position, end) : MAX(end, position + 1);
    }
    thrown_unmark(&line);
    scan->in_login_module = scan->in_login_module && !str_ends(str_trim(text), ";");
}
