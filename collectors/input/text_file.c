#include "collectors/input/text_file.h"

#include <inttypes.h>

#include "collectors/input/notice.h"
#include "collectors/input/origin.h"
#include "collectors/input/section.h"
#include "collectors/input/sniff.h"
#include "collectors/input/title.h"
#include "common/kernels.h"
#include "common/text.h"
#include "common/yarn_id.h"

enum { BLOCK_SIZE = 256 * 1024, LINE_OVERLAP = 16 * 1024 /* the longest match */, HEADER_MAX = 512, DETAIL_MAX = 80 };
enum { NOTICE_SAMPLE = 8192, FOREIGN_SAMPLE = 256, LENGTH_SLACK = 256 };

struct text_file {
    const struct input_sink *sink;
    const struct input_origin *file_origin;
    struct arena arena; /* for what the last container's header said */
    struct input_origin origin;
    struct section *section;
    uint64_t number;                /* of the next line */
    uint64_t stated_length, length; /* of the current log: by its header, and so far */
    enum title_style titles;
    bool has_headers, in_header;
    bool told_partial, told_foreign;
    struct survey survey; /* of the text that is being split */
    size_t surveyed_length;
    bool may_be_pasted; /* a container's own log, under a clean header or in its folder, is not */
};

/* An editor may have taken some white space out of a log, so one that another follows gets a wider margin. */
static void check_length(struct text_file *file, bool is_last)
{
    uint64_t stated = TAKE(file->stated_length, 0), length = TAKE(file->length, 0);
    if (stated > length + LENGTH_SLACK + (is_last ? 0 : stated / 10) && !TAKE(file->told_partial, true))
        input_gap(file->sink, file->file_origin->file,
                  "a log of %s has %s, and only %s of it is here; give all that `yarn logs -applicationId %s` prints",
                  file->origin.container ?: "a container", format_size((int64_t)MIN(stated, (uint64_t)INT64_MAX)).text,
                  format_size((int64_t)length).text, file->origin.application ?: "ID");
}

static void end_section(struct text_file *file)
{
    section_close(TAKE_PTR(file->section));
    check_length(file, false);
}

static void note_stated_length(struct text_file *file, struct str line)
{
    if (str_eat(&line, "LogLength:") || str_eat(&line, "Log Length: "))
        (void)str_eat_u64(&line, 10, &file->stated_length);
}

/* The lines between a log's name and its content. */
static bool is_header_detail(struct str line)
{
    static const char *const starts[] = {
        "LogLastModifiedTime:", "Log Upload Time:", "LogLength:", "Log Length:", "LogContents:",
        "LogAggregationType:",  "Log Contents:",    "====",       "****",        "Showing "};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (str_starts(line, starts[i]))
            return line.length < DETAIL_MAX || line.data[line.length - 1] == line.data[0];
    return !line.length;
}

static void pass_content(struct text_file *file, struct str lines)
{
    struct str rest = lines, line;
    while (file->in_header && str_next_line(&rest, &line)) {
        if (!(file->in_header = is_header_detail(str_trim(line))))
            break;
        note_stated_length(file, str_trim(line));
        file->number += str_ends(str_head(lines, lines.length - rest.length), "\n");
        lines = rest;
    }
    if (!lines.length)
        return;
    if (!file->section)
        file->section = section_open(&file->origin, file->may_be_pasted, file->sink);
    section_add(file->section, lines, file->number, file->survey.has_escape);
    file->length += lines.length;
    file->number +=
        lines.length == file->surveyed_length ? file->survey.line_ends : kernels_best()->count_byte(lines, '\n');
}

static bool eat_word(struct str *rest, struct str *ret)
{
    (void)str_eat(rest, " ");
    return rest->length && rest->data[0] > ' ' && str_next_word(rest, ret);
}

static struct str rest_of_line(struct str text)
{
    struct str line = STR("");
    text = str_head(text, HEADER_MAX);
    (void)str_next_line(&text, &line);
    return str_trim(line);
}

static bool starts_line(struct str text, size_t at)
{
    while (at > 0 && text.data[at - 1] == ' ')
        at--;
    return at == 0 || text.data[at - 1] == '\n';
}

/* A header as it is found in a text. */
struct header {
    size_t start;
    struct str after, container, node;
};

/* `colon` is the offset of a colon that may be in the first words of such a header. */
typedef bool (*header_reader)(struct str text, size_t colon, struct header *ret);

static bool has_label(struct str text, size_t colon, const char *label, struct header *header)
{
    if (!str_ends(str_head(text, colon), label))
        return false;
    *header = (struct header){.start = colon - strlen(label), .after = str_skip(text, colon + 1)};
    return true;
}

static bool read_container_header(struct str text, size_t colon, struct header *ret)
{
    if (!has_label(text, colon, "Container", ret) || !eat_word(&ret->after, &ret->container) ||
        !yarn_is_container(ret->container))
        return false;
    struct str after_id = str_skip(text, (size_t)(ret->container.data - text.data) + ret->container.length);
    if (!str_eat(&after_id, " on") || !eat_word(&after_id, &ret->node))
        return false;
    ret->after = str_skip(text, (size_t)(ret->node.data - text.data) + ret->node.length);
    /* Under a prefix, in JSON or with its line breaks lost, what follows gives it away. */
    if (str_cut(ret->node, "\\n", &ret->node, NULL))
        return true;
    struct str rest = rest_of_line(ret->after);
    if (rest.length)
        return str_starts(rest, "LogAggregationType") || str_starts(rest, "====");
    struct str next_lines = str_head(ret->after, HEADER_MAX);
    return starts_line(text, ret->start) || str_contains(next_lines, "LogAggregationType") ||
           str_contains(next_lines, "====") || str_contains(next_lines, "\nLogType:");
}

/* Hadoop 2 puts no line end before "End of LogType". */
static bool read_log_header(struct str text, size_t colon, struct header *ret)
{
    bool is_end = has_label(text, colon, "End of LogType", ret);
    if (!is_end && !((has_label(text, colon, "LogType", ret) || has_label(text, colon, "Log Type", ret)) &&
                     starts_line(text, ret->start)))
        return false;
    struct str rest = rest_of_line(ret->after);
    if (rest.length && (!str_contains(rest, " ") || str_ends(rest, "may not be complete.")))
        ret->after = str_skip(text, (size_t)(rest.data - text.data) + rest.length);
    return true;
}

static bool find_header(struct str text, struct str literal, header_reader read, struct header *ret)
{
    size_t to_colon = (size_t)str_find(literal, ":");
    ptrdiff_t found;
    for (size_t at = 0; (found = kernels_best()->find_literal(str_skip(text, at), literal)) >= 0; at++) {
        at += (size_t)found;
        if (read(text, at + to_colon, ret))
            return true;
    }
    return false;
}

static void split_at_log_headers(struct text_file *file, struct str text)
{
    for (struct header header; file->has_headers && find_header(text, STR("Type:"), read_log_header, &header);) {
        pass_content(file, str_head(text, header.start));
        end_section(file);
        file->in_header = true;
        text = header.after;
    }
    pass_content(file, text);
}

static void forget_origin(struct text_file *file)
{
    end_section(file);
    arena_done(&file->arena);
    file->origin = *file->file_origin;
}

static void enter_container(struct text_file *file, const struct header *header)
{
    forget_origin(file);
    origin_set_container(&file->arena, &file->origin, header->container);
    file->origin.node = origin_host(&file->arena, header->node);
    file->has_headers = file->in_header = true;
}

static void split_at_containers(struct text_file *file, struct str text)
{
    const struct str sign = STR("er: c");
    file->survey = kernels_best()->survey(text, sign);
    file->surveyed_length = text.length;
    for (struct header header; file->survey.has_literal && find_header(text, sign, read_container_header, &header);
         text = header.after) {
        split_at_log_headers(file, str_head(text, header.start));
        enter_container(file, &header);
        file->may_be_pasted = !starts_line(text, header.start) || rest_of_line(header.after).length;
    }
    split_at_log_headers(file, text);
}

static void split_at_titles(struct text_file *file, struct str text)
{
    for (struct str before, path; title_cut(file->titles, &text, &before, &path);) {
        split_at_containers(file, before);
        forget_origin(file);
        origin_learn_path(&file->arena, &file->origin, path);
        file->may_be_pasted = true;
        file->in_header = false;
        file->number++;
    }
    split_at_containers(file, text);
}

/* Only the start of a file was sniffed, and `cat` or `>>` may have put something else after it. */
static void check_still_text(struct text_file *file, struct str block)
{
    if (sniff_is_foreign(str_skip(block, block.length - MIN(block.length, (size_t)FOREIGN_SAMPLE))) &&
        !TAKE(file->told_foreign, true))
        input_gap(file->sink, file->file_origin->file,
                  "a part of it is compressed, binary or UTF-16, and only the rest was analysed; if files were joined, "
                  "give them one by one");
}

static void replace_byte(char *bytes, size_t length, char old, char new)
{
    for (size_t i = 0; i < length; i++)
        if (bytes[i] == old)
            bytes[i] = new;
}

void text_file_read(struct stream *stream, const struct input_origin *origin, const struct input_sink *sink)
{
    struct text_file file = {
        .sink = sink, .file_origin = origin, .origin = *origin, .number = 1, .may_be_pasted = !origin->container};
    if (str_starts(stream_peek(stream, 3), "\xef\xbb\xbf"))
        stream_consume(stream, 3);
    struct str start = stream_peek(stream, NOTICE_SAMPLE);
    const char *notice = notice_find(start, start.length < NOTICE_SAMPLE);
    if (notice)
        input_gap(sink, origin->file, "%s", notice);
    start = str_head(start, 4096);
    bool ends_lines_with_cr = str_contains(start, "\r") && !str_contains(str_head(start, start.length - 1), "\n") &&
                              !str_ends(start, "\r\n") && !(start.length == 4096 && str_ends(start, "\r"));
    file.has_headers = str_contains(start, "LogType:") || str_contains(start, "Log Type:");

    AUTO_BUF block = {0};
    bool is_first = true;
    for (size_t count; (count = stream_read(stream, buf_reserve(&block, BLOCK_SIZE), BLOCK_SIZE));) {
        char *fresh = block.data + block.length;
        buf_set_length(&block, block.length + count);
        check_still_text(&file, buf_view(&block));
        if (ends_lines_with_cr)
            replace_byte(fresh, count, '\r', '\n');
        if (TAKE(is_first, false) && !origin->container)
            file.titles = title_style_of(str_head(buf_view(&block), 4096));
        if (count < BLOCK_SIZE)
            break;
        const char *last_end = memrchr(fresh, '\n', count);
        size_t whole = last_end ? (size_t)(last_end - block.data) + 1 : 0;
        if (last_end || block.length >= TEXT_LINE_MAX) {
            split_at_titles(&file, str_head(buf_view(&block), last_end ? whole : block.length));
            buf_drop_front(&block, last_end ? whole : block.length - LINE_OVERLAP);
        }
    }
    split_at_titles(&file, buf_view(&block));
    check_length(&file, true);
    end_section(&file);
    arena_done(&file.arena);
}
