#include "reports/secrets/json_values.h"

#include "common/secret_names.h"
#include "reports/secrets/values.h"

/* A number or a word such as null. The date that starts the log's next record is neither. */
static bool is_scalar(const struct line *line, size_t position, struct str word)
{
    char next = at(line, skip_blanks(line, position + word.length));
    return word.length &&
           (isdigit((unsigned char)word.data[0]) || word.data[0] == '-' || secret_value_is_harmless(word)) &&
           (!next || is_one_of(next, ",]}"));
}

/* Leaves `depth` above 0 only at the line's end. */
static size_t mark_until_closed(struct line *line, size_t position, size_t *depth)
{
    while (*depth && position < line->text.length) {
        char c = at(line, position);
        size_t quote = quote_length(line, position), close = quote ? closing_quote(line, position, quote) : 0;
        struct str word = word_at(line, position);
        if (close) {
            if (at(line, skip_blanks(line, close + quote)) != ':')
                (void)hide(line, position + quote, close);
            position = close + quote;
        } else if (quote) {
            /* The line was cut inside it. Going on would also search the rest again for each such quote. */
            *depth = 0;
            position = hide(line, position + quote, line->text.length);
        } else if (is_one_of(c, "{[]},: \t")) {
            *depth = *depth + is_one_of(c, "{[") - is_one_of(c, "}]");
            position++;
        } else if (is_scalar(line, position, word)) {
            position = hide(line, position, position + word.length);
        } else {
            *depth = 0;
        }
    }
    return position;
}

size_t json_values_mark(struct line *line, size_t open)
{
    size_t depth = 1, end = mark_until_closed(line, open + 1, &depth);
    /* Any other line that ends early was cut short. */
    struct str text = depth ? str_trim(line->text) : line->text;
    line->scan->json_depth = is_one_of(text.data[text.length - 1], "{[,") ? depth : 0;
    return end;
}

size_t json_values_resume(struct line *line)
{
    /* That is the next record of a JSON log. */
    if (has(line, 0, "{\""))
        line->scan->json_depth = 0;
    return mark_until_closed(line, 0, &line->scan->json_depth);
}
