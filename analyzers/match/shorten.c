#include "analyzers/match/shorten.h"

#include "common/secret_names.h"
#include "common/text.h"

enum { LONGEST_WORD = 200 };

/* A cut inside a word would leave half an id, or a secret without the key that gives it away. */
static size_t word_start(struct str line, size_t at)
{
    for (size_t i = at; i < line.length && i > 0 && at - i < LONGEST_WORD; i--)
        if (line.data[i - 1] == ' ')
            return i;
    return at;
}

/* A part must not start between a secret and the name that redaction knows it by. */
static size_t part_start(struct str line, size_t at)
{
    size_t start = word_start(line, at);
    line = str_head(line, at + LONGEST_WORD);
    for (size_t name = at - MIN(at, (size_t)LONGEST_WORD), end; name < start; name = end + 1) {
        for (end = name; end < line.length && is_name_char(line.data[end]);)
            end++;
        if (secret_name_rank(str_skip(str_head(line, end), name)) >= SECRECY_SETTING)
            return name;
    }
    return start;
}

static int compare_offsets(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static void add_part(struct buf *out, struct str line, size_t *done, size_t start, size_t end)
{
    start = MAX(part_start(line, start), *done);
    end = word_start(line, MIN(end, line.length));
    if (end <= start)
        return;
    if (start > *done)
        buf_puts(out, " [...] ");
    text_add_utf8(out, str_skip(str_head(line, end), start));
    *done = end;
}

void line_shorten(struct buf *out, struct str line, size_t limit, size_t *marks, size_t mark_count)
{
    if (line.length <= limit) {
        text_add_utf8(out, line);
        return;
    }
    if (mark_count > 1)
        qsort(marks, mark_count, sizeof *marks, compare_offsets);
    size_t share = limit / (mark_count + 2), done = 0;
    share -= MIN(share / 4, (size_t)LONGEST_WORD + 8);
    add_part(out, line, &done, 0, share);
    for (size_t i = 0; i < mark_count; i++) {
        size_t start = marks[i] - MIN(marks[i], share / 4);
        add_part(out, line, &done, start, start + share);
    }
    add_part(out, line, &done, line.length - share, line.length);
}
