/* The line that is being searched, for the files of this folder alone. These are inline because they see every byte. */
#pragma once

#include <ctype.h>

#include "common/secret_names.h"
#include "reports/secrets/settings.h"

/* Every look ahead is bounded, which keeps the scan linear. */
enum {
    LOOK_AHEAD = 200,      /* over a name */
    LONGEST_RECORD = 4096, /* over a value, or from a value to its name */
};

struct line {
    struct settings_scan *scan;
    struct str text;
    struct str onward; /* the line again, with those that follow it */
    char *marks;
    size_t indent, unclosed_quotes;
    bool has_login_module;
};

/* NUL outside the line, before its start too. */
static inline char at(const struct line *line, size_t position)
{
    if (position >= line->text.length)
        return '\0';
    return line->text.data[position];
}

/* A call of strchr() would cost more than the loop. */
static inline bool is_one_of(char c, const char *set)
{
    while (*set && *set != c)
        set++;
    return *set;
}

static inline struct str slice(const struct line *line, size_t start, size_t end)
{
    return str_skip(str_head(line->text, end), start);
}

static inline bool has(const struct line *line, size_t position, const char *text)
{
    return str_starts(str_skip(line->text, position), text);
}

static inline size_t skip_blanks(const struct line *line, size_t position)
{
    while (is_one_of(at(line, position), " \t"))
        position++;
    return position;
}

static inline size_t skip_name(const struct line *line, size_t position, size_t longest)
{
    for (size_t length = 0; length < longest && is_name_char(at(line, position)); length++)
        position++;
    return position;
}

/* The length of the first of these that stands here, or 0. */
static inline size_t length_of_any(const struct line *line, size_t position, const char *const *texts)
{
    for (; *texts; texts++)
        if (has(line, position, *texts))
            return strlen(*texts);
    return 0;
}

/* The length of the quote here: 1, or more where it is escaped inside another string. */
static inline size_t quote_length(const struct line *line, size_t position)
{
    static const char *const escaped[] = {"&quot;", "&apos;", "&#34;", "&#39;", "\\u0022", "\\u0027", "%22", NULL};
    size_t length = is_one_of(at(line, position), "&\\%") ? length_of_any(line, position, escaped) : 0;
    if (length)
        return length;
    size_t backslashes = 0;
    while (backslashes < 3 && at(line, position + backslashes) == '\\')
        backslashes++;
    return is_one_of(at(line, position + backslashes), "\"'") ? backslashes + 1 : 0;
}

static inline struct str word_at(const struct line *line, size_t position)
{
    return slice(line, position, skip_name(line, position, LOOK_AHEAD));
}

struct sign {
    char kind; /* '=' or ':' however it is written, or else the character itself */
    size_t start, end;
};

/* Java's properties files, Gson and URLs each escape the sign between a name and its value. */
static inline struct sign sign_at(const struct line *line, size_t position)
{
    static const char *const equals[] = {"\\=", "\\u003d", "%3D", "%3d", ":= ", "=> ", "==> ", NULL};
    static const char *const colons[] = {"%3A", "\uff1a", NULL};
    char c = at(line, position);
    size_t length = 0;
    if (is_one_of(c, "\\%:=") && (length = length_of_any(line, position, equals)))
        c = '=';
    else if (is_one_of(c, "%\xef") && (length = length_of_any(line, position, colons)))
        c = ':';
    return (struct sign){c, position, position + MAX(length, (size_t)1)};
}
