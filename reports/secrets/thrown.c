#include "reports/secrets/thrown.h"

#include "common/secret_names.h"

/* Past the words that are all letters or all digits, such as "Cannot reserve 8192 bytes". */
static size_t skip_plain_words(const struct line *line, size_t end)
{
    while (at(line, end) == ' ') {
        size_t next = end + 1;
        bool is_number = isdigit((unsigned char)at(line, next));
        while (is_number ? isdigit((unsigned char)at(line, next)) : isalpha((unsigned char)at(line, next)))
            next++;
        next += has(line, next, "(s)") ? strlen("(s)") : 0;
        if (next == end + 1 || isalnum((unsigned char)at(line, next)))
            break;
        end = next;
    }
    return end;
}

void thrown_unmark(struct line *line)
{
    const char *mark;
    for (size_t start = 0, end; start < line->text.length; start = MAX(end, start + 1)) {
        if (!(mark = memchr(line->marks + start, 1, line->text.length - start)))
            return;
        start = (size_t)(mark - line->marks);
        end = skip_name(line, start, SIZE_MAX);
        struct str name = slice(line, start, end);
        if (!(str_ends(name, "Error") || str_ends(name, "Exception")) || !secret_looks_like_class(name))
            continue;
        if (at(line, end) == ':')
            end = str_ends(name, "MemoryError") ? skip_plain_words(line, end + 1) : end + 1;
        /* The mask must not run into the name. */
        start -= start > 0 && is_one_of(at(line, start - 1), " \t=:,;([{\"'");
        memset(line->marks + start, 0, end - start);
    }
}
