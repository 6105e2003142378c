#include "reports/secrets/pairs.h"

#include "common/secret_names.h"
#include "reports/secrets/values.h"

static bool is_secret_name(struct str name)
{
    return secret_name_rank(name) >= SECRECY_SETTING;
}

static struct line look_ahead(const struct line *line, size_t position, bool crosses_lines)
{
    return (struct line){.text = str_head(crosses_lines ? line->onward : line->text, position + LONGEST_RECORD)};
}

static struct str word_after_space(const struct line *line, size_t position)
{
    while (isspace((unsigned char)at(line, position)))
        position++;
    return word_at(line, position + quote_length(line, position));
}

/* Past the ">" of an opening tag or the sign of an assignment that follows a word, or 0. */
static size_t field_content(const struct line *line, size_t start, size_t end)
{
    if (at(line, start - 1) == '/')
        return 0;
    struct sign sign = sign_at(line, skip_blanks(line, end + quote_length(line, end)));
    return is_one_of(sign.kind, ">:=") ? sign.end : 0;
}

static bool ends_record(const struct line *line, size_t position)
{
    char c = at(line, position);
    if (c == '\n')
        return has(line, skip_blanks(line, position + 1), "- ");
    /* The value itself may hold a brace. */
    if (c == '}')
        return is_one_of(at(line, position - 1), "\"' \t\n");
    return has(line, position, "</property>") || has(line, position, "\"/>");
}

/* The search ends at the next `value`, so no byte is searched twice. */
static bool secret_name_follows(const struct line *line, size_t position, bool crosses_lines)
{
    struct line ahead = look_ahead(line, position, crosses_lines);
    while (position < ahead.text.length && !ends_record(&ahead, position)) {
        struct str word = word_at(&ahead, position);
        size_t content = word.length ? field_content(&ahead, position, position + word.length) : 0;
        position += MAX(word.length, (size_t)1);
        if (content && (str_is_nocase(word, "name") || str_is_nocase(word, "key")))
            return is_secret_name(word_after_space(&ahead, content));
        if (content && str_is_nocase(word, "value"))
            return false;
    }
    return false;
}

bool pair_value_is_secret(const struct line *line, size_t start, size_t end)
{
    /* In a log, the next line is another record. */
    bool starts_line = start <= line->indent + strlen("{ \"");
    return line->scan->lines_for_value ||
           (field_content(line, start, end) && secret_name_follows(line, end, starts_line));
}

size_t pair_mark_text(struct line *line, size_t start)
{
    struct str rest = str_skip(line->text, start);
    ptrdiff_t length = str_find(rest, "</");
    line->scan->after_xml_name = false;
    line->scan->in_xml_value = length < 0;
    size_t end = length < 0 ? line->text.length : start + (size_t)length;
    return str_contains(slice(line, start, end), "LoginModule") ? start : hide(line, start, end);
}

/* <password>, <ns:password> or <password type="plain">, where the element holds text and no others. */
static size_t mark_own_element(struct line *line, size_t start, size_t end)
{
    if (at(line, end) == ':') {
        start = end + 1;
        end = skip_name(line, start, LOOK_AHEAD);
    }
    size_t close = is_one_of(at(line, end), "> ") ? closing_bracket(line, end, ">") : 0;
    if (!close || at(line, close - 1) == '/' || !is_secret_name(slice(line, start, end)))
        return 0;
    struct line ahead = look_ahead(line, close, true);
    ptrdiff_t tag = str_find(str_skip(ahead.text, close), "<");
    bool holds_text = tag >= 0 && (has(&ahead, close + (size_t)tag, "</") || has(&ahead, close + (size_t)tag, "<![") ||
                                   closing_bracket(line, close, "</"));
    return holds_text ? pair_mark_text(line, close + 1) : 0;
}

size_t pair_mark_element(struct line *line, size_t start, size_t end)
{
    struct str name = slice(line, start, end);
    if (at(line, start - 1) == '/') {
        line->scan->after_xml_name &= !str_is(name, "property");
        return end;
    }
    if (at(line, end) == '>' && str_is(name, "name")) {
        struct line ahead = look_ahead(line, end, true);
        line->scan->after_xml_name = is_secret_name(word_after_space(&ahead, end + 1));
        return end;
    }
    if (at(line, end) == '>' && str_is(name, "value"))
        return line->scan->after_xml_name || secret_name_follows(line, end, true) ? pair_mark_text(line, end + 1) : end;
    return mark_own_element(line, start, end) ?: end;
}

size_t pair_mark_name(struct line *line, size_t end, struct sign sign)
{
    size_t start = skip_blanks(line, sign.end);
    start += quote_length(line, start);
    struct str name = word_at(line, start);
    bool is_secret = is_secret_name(name);
    line->scan->lines_for_value = is_secret ? 2 : 0;
    size_t after = start + name.length;
    return is_secret && has(line, after, "\">") && closing_bracket(line, after, "</") ? pair_mark_text(line, after + 2)
                                                                                      : end;
}

size_t pair_mark_refused_value(struct line *line, size_t end)
{
    static const char *const links[] = {" for key ", " for configuration "};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        size_t link = closing_bracket(line, end + 1, links[i]), quote = quote_length(line, end + 1);
        if (link > end + 1 + 2 * quote && is_secret_name(word_after_space(line, link + strlen(links[i]))))
            return hide(line, end + 1 + quote, link - (quote_length(line, link - quote) == quote ? quote : 0));
    }
    return end;
}
