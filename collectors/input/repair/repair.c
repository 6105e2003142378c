#include "collectors/input/repair/repair.h"

#include "collectors/input/repair/encoding.h"
#include "collectors/input/repair/json_line.h"
#include "collectors/input/repair/line_breaks.h"
#include "collectors/input/repair/prefix.h"
#include "common/kernels.h"

enum { PASTED_SAMPLE = 128 * 1024, FIRST_SAMPLE = 2048, LATER_SAMPLE = 512, SHAPE_SAMPLE = 16 * 1024 };

struct repair {
    struct repair_output output;
    bool may_be_pasted, started;
    bool was_needed; /* by the last block */
    bool is_page, is_quoted;
    struct wrapping wrapping;
    enum grep_form grep;
    struct buf grep_path;
    struct prefix prefix;
    ptrdiff_t secret_depth;
    struct buf steps[3], out;
    VEC(uint64_t) numbers;
};

struct repair *repair_new(const struct repair_output *output, bool may_be_pasted)
{
    struct repair *repair = xcalloc(1, sizeof *repair);
    repair->output = *output;
    repair->may_be_pasted = may_be_pasted;
    return repair;
}

void repair_free(struct repair *repair)
{
    for (size_t i = 0; i < COUNT_OF(repair->steps); i++)
        buf_done(&repair->steps[i]);
    buf_done(&repair->grep_path);
    buf_done(&repair->out);
    free(repair->numbers.items);
    free(repair);
}

static struct buf *step(struct repair *repair, size_t index)
{
    buf_set_length(&repair->steps[index], 0);
    return &repair->steps[index];
}

/* Appends the lines that this one stands for. False if that is just itself. */
static bool decode(struct repair *repair, struct str original, ptrdiff_t *secret_depth, struct buf *out)
{
    if (json_line_is_routine(original)) {
        buf_add(out, original);
        buf_putc(out, '\n');
        return true; /* so that the rare events among them are not passed over by a sample */
    }
    struct str text = original, line;
    if (strip_terminal_codes(text, step(repair, 0)))
        text = buf_view(&repair->steps[0]);
    text = prefix_strip(&repair->prefix, text);
    bool stays_json = json_line_is_under_secret(text, secret_depth);
    if (!stays_json && (json_line_decode(text, step(repair, 1)) || decode_escapes(text, step(repair, 1)) ||
                        (repair->may_be_pasted && decode_html(text, repair->is_page, step(repair, 1)))))
        text = buf_view(&repair->steps[1]);

    size_t before = out->length;
    while (str_next_line(&text, &line)) {
        if (!repair->may_be_pasted || !restore_line_breaks(line, out))
            buf_add(out, line);
        buf_putc(out, '\n');
    }
    return original.length && !str_equal(str_head(str_skip(buf_view(out), before), out->length - before - 1), original);
}

static struct str whole_lines_in(struct str lines, size_t size)
{
    const char *end = lines.length > size ? memchr(lines.data + size, '\n', lines.length - size) : NULL;
    return end ? str_head(lines, (size_t)(end - lines.data) + 1) : lines;
}

static bool sample_needs_repair(struct repair *repair, struct str lines, size_t size)
{
    ptrdiff_t secret_depth = repair->secret_depth;
    for (struct str sample = whole_lines_in(lines, size), line; str_next_line(&sample, &line);)
        if (decode(repair, line, &secret_depth, step(repair, 2)))
            return true;
    return false;
}

static void learn_shape(struct repair *repair, struct str lines)
{
    AUTO_BUF plain = {0};
    struct str sample = whole_lines_in(lines, SHAPE_SAMPLE);
    if (strip_terminal_codes(sample, &plain))
        sample = buf_view(&plain);
    repair->grep = grep_detect(sample);
    if (repair->grep != GREP_NONE)
        return;
    repair->is_page = is_html_page(sample);
    prefix_learn(sample, &repair->prefix);
    if (!repair->prefix.length)
        repair->wrapping = wrapping_detect(whole_lines_in(lines, PASTED_SAMPLE));
}

static void flush(struct repair *repair)
{
    if (repair->numbers.count)
        repair->output.lines(repair->output.context,
                             &(struct input_block){buf_view(&repair->out), repair->numbers.items[0],
                                                   repair->numbers.items, repair->numbers.count});
    buf_set_length(&repair->out, 0);
    repair->numbers.count = 0;
}

static struct str strip_grep(struct repair *repair, struct str line)
{
    if (strip_terminal_codes(line, step(repair, 2)))
        line = buf_view(&repair->steps[2]);
    struct str path;
    line = grep_strip(repair->grep, line, &path);
    if (path.length && !str_equal(path, buf_view(&repair->grep_path))) {
        flush(repair);
        buf_set_length(&repair->grep_path, 0);
        buf_add(&repair->grep_path, path);
        repair->output.path(repair->output.context, path);
    }
    return line;
}

static void repair_lines(struct repair *repair, struct str lines, uint64_t number)
{
    AUTO_BUF joined = {0};
    struct str line;
    for (size_t used; (used = wrapping_next_line(&repair->wrapping, &lines, &joined, &line)); number += used) {
        if (repair->grep != GREP_NONE)
            line = strip_grep(repair, line);
        size_t before = repair->out.length;
        repair->was_needed |= decode(repair, line, &repair->secret_depth, &repair->out);
        for (size_t added = kernels_best()->count_byte(str_skip(buf_view(&repair->out), before), '\n'); added; added--)
            *VEC_PUSH(NULL, &repair->numbers) = number;
    }
    flush(repair);
}

void repair_add(struct repair *repair, struct str lines, uint64_t first_number, bool may_have_escape)
{
    AUTO_BUF unquoted = {0};
    if (!repair->started && repair->may_be_pasted)
        repair->is_quoted = is_mail_quote(whole_lines_in(lines, SHAPE_SAMPLE));
    if (repair->is_quoted) {
        strip_mail_quotes(lines, &unquoted);
        lines = buf_view(&unquoted);
    }

    size_t sample = LATER_SAMPLE;
    if (!TAKE(repair->started, true)) {
        sample = repair->may_be_pasted ? PASTED_SAMPLE : FIRST_SAMPLE;
        if (repair->may_be_pasted)
            learn_shape(repair, lines);
    }
    if (TAKE(repair->was_needed, false) || repair->grep != GREP_NONE || repair->wrapping.width ||
        (may_have_escape && memchr(lines.data, '\033', lines.length)) || sample_needs_repair(repair, lines, sample))
        repair_lines(repair, lines, first_number);
    else
        repair->output.lines(repair->output.context, &(struct input_block){lines, first_number, NULL, 0});
}
