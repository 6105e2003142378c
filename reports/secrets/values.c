#include "reports/secrets/values.h"

#include "common/secret_names.h"

enum { MAX_UNCLOSED_QUOTES = 4, LONGEST_SHORT_FLAG = 4 };

size_t hide(struct line *line, size_t start, size_t end)
{
    struct str value = str_trim(slice(line, start, end));
    if (!secret_value_is_harmless(value))
        memset(line->marks + (value.data - line->text.data), 1, value.length);
    return end;
}

bool starts_setting(const struct line *line, size_t position)
{
    size_t end = skip_name(line, position, LOOK_AHEAD);
    return end > position && at(line, end) == '=' && at(line, end + 1) && at(line, end + 1) != '=';
}

bool starts_option(const struct line *line, size_t position)
{
    position += quote_length(line, position);
    return at(line, position) == '-' && (is_one_of(at(line, position + 1), "-DX") ||
                                         skip_name(line, position, LOOK_AHEAD) - position <= LONGEST_SHORT_FLAG);
}

/* Whether the word here belongs to the command line around a secret, and not to a secret with spaces in it. */
static bool starts_argument(const struct line *line, size_t position)
{
    return at(line, position) == '-' || starts_setting(line, position) ||
           secret_looks_like_class(slice(line, position, skip_name(line, position, LOOK_AHEAD)));
}

/* In "password=a&b=c" the password may be all of it, so only a name that can be trusted ends it. */
static bool starts_next_setting(const struct line *line, size_t position)
{
    return starts_setting(line, position) && secret_name_is_familiar(word_at(line, position));
}

bool ends_value(const struct line *line, size_t position, bool allows_spaces)
{
    char c = at(line, position), next = at(line, position + 1);
    size_t quote = quote_length(line, position);
    if (quote)
        return !at(line, position + quote) || is_one_of(at(line, position + quote), " \t,;)]}>\"'");
    if (is_one_of(c, " \t"))
        return !allows_spaces || starts_argument(line, position + 1);
    if (is_one_of(c, ",;&"))
        return starts_next_setting(line, position + (has(line, position, "&amp;") ? strlen("&amp;") : 1)) ||
               (next == '-' && is_one_of(at(line, position + 2), "-DX")) || (!allows_spaces && next == ' ');
    if (is_one_of(c, ")]}"))
        return !allows_spaces && (!next || is_one_of(next, " ,"));
    /* HttpClient's wire log spells out the end of a header. */
    return (c == '<' && next == '/') || (c == '[' && has(line, position, "[\\r]"));
}

size_t closing_quote(const struct line *line, size_t open, size_t length)
{
    /* A quote inside single quotes, as a shell and as SQL and YAML write it. */
    static const char *const inner[] = {"'\\''", "'\"'\"'", "''", NULL};
    struct str quote = slice(line, open, open + length);
    for (size_t i = open + length; i < line->text.length; i++) {
        bool is_quote = str_equal(slice(line, i, i + length), quote);
        size_t escape = is_quote && str_is(quote, "'") ? length_of_any(line, i, inner) : 0;
        if (escape)
            i += escape - 1;
        else if (is_quote)
            return i;
        else if (at(line, i) == '\\' && str_is(quote, "\""))
            i++;
    }
    return 0;
}

/* Inside single quotes a value opens with '' in SQL and YAML, and with '\'' in a shell. */
static size_t opening_quote_length(const struct line *line, size_t position)
{
    if (has(line, position, "'\\''") && at(line, position + 4) != '\'')
        return 4;
    bool is_doubled =
        has(line, position, "''") && at(line, position + 2) && !is_one_of(at(line, position + 2), " \t,;)]}'\"");
    return is_doubled ? 2 : quote_length(line, position);
}

size_t closing_bracket(const struct line *line, size_t open, const char *bracket)
{
    ptrdiff_t found = str_find(slice(line, open, open + LONGEST_RECORD), bracket);
    return found < 0 ? 0 : open + (size_t)found;
}

size_t hide_value(struct line *line, size_t start, bool allows_spaces)
{
    size_t name_end = has(line, start, "${") ? skip_name(line, start + 2, LOOK_AHEAD) : 0;
    if (name_end && at(line, name_end) == '}')
        return name_end;
    if (name_end && has(line, name_end, ":-"))
        start = name_end + 2;
    if (has(line, start, "[hidden]"))
        return start;

    size_t quote = opening_quote_length(line, start);
    if (quote) {
        /* It may close the string that an empty setting stands in. */
        if (!at(line, start + quote) || at(line, start + quote) == ' ')
            return start + quote;
        size_t close = closing_quote(line, start, quote);
        if (close)
            return hide(line, start + quote, close) + quote;
        /* Each such search reads to the end of the line. */
        if (++line->unclosed_quotes > MAX_UNCLOSED_QUOTES)
            return hide(line, start + quote, line->text.length);
    }
    /* Java prints a list as [a, b]. */
    size_t end = MAX(start + quote, at(line, start) == '[' ? closing_bracket(line, start, "]") : 0);
    end += end > start + quote;
    while (end < line->text.length && !ends_value(line, end, allows_spaces || quote))
        end++;
    return hide(line, start + quote, end);
}
