#include "reports/redact.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <pthread.h>

#include "common/secret_names.h"
#include "common/text.h"
#include "common/threads.h"
#include "reports/secrets/settings.h"

enum { MATCH_LIMIT = 100000, MAX_KNOWN = 32, SHORTEST_KNOWN_WORD = 8, LONGEST_KNOWN = 256, LEAD_LINES = 128 };

#define PART(literal)                                                                                                  \
    {                                                                                                                  \
        (literal), sizeof(literal) - 1                                                                                 \
    }

/*
 * Secrets that no name announces. Each pattern starts with a literal. So that a search stays linear, a repeat is
 * bounded, or cannot run over that literal, or has (*SKIP) after it.
 */
static const struct {
    struct str part; /* of every match, and much quicker to look for */
    const char *pattern;
} shapes[] = {
    /* A password in a URL, also one with a slash in it, where what follows the colon is not a port. */
    {PART("@"), "://[^\\s/:@\"']*+:(?!\\d{1,5}[/,;?])([^\\s/\"']+|[^\\s@\"']++(*SKIP))@"},
    /* Where the user is a mail address, a key id, or the secret itself. */
    {PART("@"), "://[^\\s/:@\"']++@[\\w.-]++:(?!\\d{1,5}\\b)([^\\s/\"']+)@"},
    {PART("@"), "s3[an]?://[^\\s/:@\"']++:([^\\s@\"']++)(*SKIP)@"},
    {PART("@"), "https?://([\\w-]{20,}+)@"},
    {PART("@"), "://([^\\s/:@\"']++):x-oauth-basic@"},
    {PART("@"), "(?<![\\w:/.-])[\\w.-]{1,64}+:([^\\s\"']{1,200})@tcp\\("},
    {PART("&p="), "[?&]u=[^\\s&]{1,200}+&p=([^\\s&\"']++)"},
    {PART("@"), "(?:jdbc:oracle:\\w{1,8}:|sqlplus (?:-\\w )?)[^\\s/@]{1,200}+/([^\\s@]{1,200}+)@"},
    {PART("Bearer "), "Bearer ([\\w.~+/=-]{16,}+)"},
    {PART("eyJ"), "(?<![\\w-])eyJ[\\w-]{8,}+\\.eyJ[\\w-]++\\.[\\w-]*+"},
    {PART("IA"), "(?<!\\w)A[KS]IA[A-Z0-9]{16}(?!\\w)"},
    {PART(""), "(?<!\\w)(?:gh[opsu]_|github_pat_|glpat-|xox[abp]-)[\\w-]{20,}+"},
    {PART("/"),
     "(?:slack\\.com/services/|/bot/v2/hook/|\\.com/api/webhooks/|\\.com/webhookb2/|telegram\\.org/bot)([\\w/:@-]++)"},
    {PART("uthorization"), "uthorization\\W{1,8}+(?:Basic|Bearer|Negotiate|AWS) ([\\w.~+/=:-]++)"},
    {PART("Signature="), "SignedHeaders=[\\w;-]++, ?Signature=([^\\s,\"']++)"},
    {PART("Cookie: "), "Cookie: ([\\w.-]{1,200}+=(?:\"[^\"]*+\")?[^\"'\\[\\]]*+)"},
    {PART("IDENTIFIED "), "IDENTIFIED (?:WITH \\w{1,64}+ )?BY (?|'([^']++)'|\"([^\"]++)\"|([^\\s;]++))"},
    {PART("identified "), "identified (?:with \\w{1,64}+ )?by '([^']++)'"},
    {PART("digest:"), "digest:[\\w.-]{1,64}+:([^\\s,\"']++)"},
    {PART("Credentials("), "Credentials\\(\"[^\"]{0,200}+\", ?\"([^\"]++)\""},
    {PART("&lt;"), "(?i)&lt;\\w{0,64}(?:password|secret|token)&gt;([^&]++)&lt;/"},
    /* Kafka quotes the part of a password that follows a character which it did not expect. */
    {PART("in JAAS"), "Value not specified for key '([^']++)' in JAAS"},
    /* Programs whose flag for a password has another meaning elsewhere. */
    {PART(" -p"), "(?<![\\w.-])(?:(?:beeline|sshpass|mongo|mongosh|docker login)(?= ).{0,1000}? -p ?|mysql(?:dump)?(?= "
                  ").{0,1000}? -p)['\"]?([^\\s'\"]++)"},
    {PART("curl "), "curl(?= ).{0,1000}? (?:-u ?|--user[ =])[^\\s:]{1,200}+:([^\\s'\"]++)"},
    {PART("redis-cli "), "redis-cli(?= ).{0,1000}? -a ['\"]?([^\\s'\"]++)"},
    /* "Password" and "secret key" in Chinese. */
    {PART("\u5bc6"), "(?:\u5bc6\u7801|\u5bc6\u94a5) ?(?:[:=]|\uff1a) ?([!-~]++)"},
};

struct redactor {
    VEC(pcre2_code *) patterns;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    struct buf marks;
    /* Secrets from a JVM's arguments and files, for one pass: a log may quote them with no name and no end. */
    VEC(char *) known;
    bool learns;
};

static void forget_known(struct redactor *redactor)
{
    while (redactor->known.count)
        free(redactor->known.items[--redactor->known.count]);
}

void redactor_free(struct redactor *redactor)
{
    if (!redactor)
        return;
    VEC_EACH (pattern, &redactor->patterns)
        pcre2_code_free(*pattern);
    free(redactor->patterns.items);
    pcre2_match_data_free(redactor->match);
    pcre2_match_context_free(redactor->limits);
    buf_done(&redactor->marks);
    forget_known(redactor);
    free(redactor->known.items);
    free(redactor);
}

static int add_pattern(struct redactor *redactor, const char *pattern, struct error *error)
{
    int code;
    size_t offset;
    pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);
    if (!compiled) {
        PCRE2_UCHAR reason[160];
        (void)pcre2_get_error_message(code, reason, sizeof reason);
        return error_set(error, -EINVAL, "the redaction pattern '%s' is not valid at character %zu: %s", pattern,
                         offset + 1, (const char *)reason);
    }
    (void)pcre2_jit_compile(compiled, PCRE2_JIT_COMPLETE); /* it also works without */
    *VEC_PUSH(NULL, &redactor->patterns) = compiled;
    return 0;
}

int redactor_new(const string_list *patterns, struct redactor **ret, struct error *error)
{
    AUTO(redactor_free_p) struct redactor *redactor = xcalloc(1, sizeof *redactor);
    redactor->match = must(pcre2_match_data_create(2, NULL));
    redactor->limits = must(pcre2_match_context_create(NULL));
    (void)pcre2_set_match_limit(redactor->limits, MATCH_LIMIT);
    for (size_t i = 0; i < COUNT_OF(shapes) + (patterns ? patterns->count : 0); i++) {
        int r = add_pattern(redactor, i < COUNT_OF(shapes) ? shapes[i].pattern : patterns->items[i - COUNT_OF(shapes)],
                            error);
        if (r < 0)
            return r;
    }
    *ret = TAKE_PTR(redactor);
    return 0;
}

static void mark_matches(struct redactor *redactor, const pcre2_code *pattern, struct str line, char *marks)
{
    const size_t *bounds = pcre2_get_ovector_pointer(redactor->match);
    for (size_t from = 0; from < line.length; from = MAX(bounds[1], from + 1)) {
        int groups = pcre2_match(pattern, (PCRE2_SPTR)line.data, line.length, from, PCRE2_NOTEMPTY, redactor->match,
                                 redactor->limits);
        if (groups < 0) {
            /* A pattern that gave up may have been about to find a secret. */
            if (groups != PCRE2_ERROR_NOMATCH)
                memset(marks + from, 1, line.length - from);
            return;
        }
        const size_t *secret = groups != 1 && bounds[2] != PCRE2_UNSET ? bounds + 2 : bounds;
        if (secret[0] < secret[1])
            memset(marks + secret[0], 1, secret[1] - secret[0]);
    }
}

static void mark_occurrences(const char *text, struct str line, char *marks)
{
    size_t from = 0, length = strlen(text);
    for (ptrdiff_t found; (found = str_find(str_skip(line, from), text)) >= 0; from += (size_t)found + length)
        memset(marks + from + found, 1, length);
}

static void learn(struct redactor *redactor, struct str secret)
{
    if (secret.length > LONGEST_KNOWN || redactor->known.count == MAX_KNOWN)
        return;
    if (!str_contains(secret, " ") && (!secret_looks_generated(secret, SHORTEST_KNOWN_WORD) || secret.data[0] == '/'))
        return;
    VEC_EACH (known, &redactor->known)
        if (str_is(secret, *known))
            return;
    *VEC_PUSH(NULL, &redactor->known) = str_dup(secret);
}

static bool is_word_at(struct str line, size_t position)
{
    return position < line.length && (isalnum((unsigned char)line.data[position]) || line.data[position] == '_');
}

/* A job chooses its secrets, so one must not be able to blank a sentence of the NodeManager's or a part of an id. */
static void mark_known(const char *secret, struct str line, char *marks)
{
    size_t length = strlen(secret);
    for (ptrdiff_t found, from = 0; (found = str_find(str_skip(line, (size_t)from), secret)) >= 0;
         from += found + (ptrdiff_t)length) {
        size_t start = (size_t)(from + found);
        if (marks[start] || (!strchr(secret, ' ') && !is_word_at(line, start - 1) && !is_word_at(line, start + length)))
            memset(marks + start, 1, length);
    }
}

struct byte_set {
    bool has[UINT8_MAX + 1];
};

static struct byte_set byte_set_of(struct str text)
{
    struct byte_set set = {0};
    for (size_t i = 0; i < text.length; i++)
        set.has[(unsigned char)text.data[i]] = true;
    return set;
}

/* Most lines lack one of the part's bytes, which spares the search. */
static bool has_part(struct str line, const struct byte_set *bytes, struct str part)
{
    for (size_t i = 0; i < part.length; i++)
        if (!bytes->has[(unsigned char)part.data[i]])
            return false;
    return part.length <= 1 || str_search(line, part) >= 0;
}

static void redact_line(struct redactor *redactor, struct settings_scan *scan, struct str line, struct str onward,
                        struct buf *out)
{
    char *marks = memset(buf_reserve(&redactor->marks, line.length), 0, line.length);
    settings_mark_line(scan, line, onward, marks);
    struct byte_set bytes = byte_set_of(line);
    for (size_t i = 0; i < redactor->patterns.count; i++)
        if (i >= COUNT_OF(shapes) || has_part(line, &bytes, shapes[i].part))
            mark_matches(redactor, redactor->patterns.items[i], line, marks);
    VEC_EACH (secret, &redactor->known)
        mark_known(*secret, line, marks);
    /* A pattern that matches part of a mask thus changes nothing. */
    mark_occurrences(SECRET_MASK, line, marks);

    for (size_t start = 0; start < line.length;) {
        const char *change = memchr(marks + start, !marks[start], line.length - start);
        size_t end = change ? (size_t)(change - marks) : line.length;
        struct str part = str_skip(str_head(line, end), start);
        if (marks[start] && redactor->learns)
            learn(redactor, part);
        buf_add(out, marks[start] ? STR(SECRET_MASK) : part);
        start = end;
    }
}

/* `onward` starts with the same bytes as `text`. */
static void redact_lines(struct redactor *redactor, struct settings_scan *scan, struct str text, struct str onward,
                         struct buf *out)
{
    for (struct str rest = text, line; str_next_line(&rest, &line); text = rest) {
        redact_line(redactor, scan, line, onward, out);
        onward = str_skip(onward, text.length - rest.length);
        buf_add(out, str_skip(str_head(text, text.length - rest.length), line.length));
    }
}

void redact_text(struct redactor *redactor, struct str text, struct buf *out)
{
    redact_lines(redactor, &(struct settings_scan){0}, text, text, out);
}

struct pass {
    struct redactor *redactor;
    struct arena *arena;
    struct buf redacted, clean;
    struct buf run; /* lines of a log that follow each other */
    bool keeps_known;
};

static void pass_done(struct pass *pass)
{
    if (!pass->keeps_known)
        forget_known(pass->redactor);
    buf_done(&pass->run);
    buf_done(&pass->redacted);
    buf_done(&pass->clean);
}

/* It also makes the text valid UTF-8, as a bundle will, so that both are analysed alike. */
static void redact_next(struct pass *pass, struct settings_scan *scan, const char **text, struct str onward)
{
    buf_set_length(&pass->redacted, 0);
    buf_set_length(&pass->clean, 0);
    redact_lines(pass->redactor, scan, str_of(*text), onward, &pass->redacted);
    text_add_utf8(&pass->clean, buf_view(&pass->redacted));
    if (!str_equal(buf_view(&pass->clean), str_of(*text)))
        *text = arena_str(pass->arena, buf_view(&pass->clean));
}

static void redact_one(struct pass *pass, const char **text)
{
    redact_next(pass, &(struct settings_scan){0}, text, str_of(*text));
}

/* Hides all of `value`, which is the end of *text. */
static void redact_whole(struct pass *pass, const char **text, struct str value)
{
    learn(pass->redactor, str_trim(value));
    *text = arena_printf(pass->arena, "%.*s" SECRET_MASK, (int)(value.data - *text), *text);
}

/* Flink drops double quotes, so a secret with spaces becomes several arguments. Returns those after this one. */
static struct str rest_of_secret(const struct redactor *redactor, struct str argument)
{
    struct str value, first, rest;
    if (str_cut(argument, "=", NULL, &value))
        VEC_EACH (known, &redactor->known)
            if (str_cut(str_of(*known), " ", &first, &rest) && str_equal(first, value))
                return rest;
    return STR("");
}

static void redact_argv(struct pass *pass, string_list *argv)
{
    struct str flag = STR(""), rest = STR(""), word;
    VEC_EACH (argument, argv) {
        struct str text = str_of(*argument), name, value;
        if (str_next_word(&rest, &word) && str_equal(word, text)) {
            *argument = SECRET_MASK;
            continue;
        }
        if (flag.length && !str_starts(text, "--") && !str_starts(text, "-D") && !str_starts(text, "-X") &&
            settings_is_secret(flag, text))
            redact_whole(pass, argument, text);
        else if (str_cut(text, "=", &name, &value) && !str_contains(name, " ") && !str_contains(name, "/") &&
                 settings_is_secret(name, value))
            redact_whole(pass, argument, value);
        redact_one(pass, argument);
        rest = *argument == text.data ? STR("") : rest_of_secret(pass->redactor, text);
        bool is_flag = str_starts(text, "-") && !str_starts(text, "-D") && !str_contains(text, "=");
        flag = is_flag ? text : STR("");
    }
}

void redact_arguments(struct redactor *redactor, struct arena *arena, string_list *arguments)
{
    AUTO(pass_done) struct pass pass = {.redactor = redactor, .arena = arena, .keeps_known = true};
    redactor->learns = true;
    redact_argv(&pass, arguments);
    redactor->learns = false;
}

static void redact_observation(struct pass *pass, struct observation *observation)
{
    redact_argv(pass, &observation->argv);
    VEC_EACH (variable, &observation->environment) {
        if (settings_is_secret(str_of(variable->key), str_of(variable->value)))
            redact_whole(pass, &variable->value, str_of(variable->value));
        redact_one(pass, &variable->key);
        redact_one(pass, &variable->value);
    }
    VEC_EACH (process, &observation->processes)
        redact_one(pass, &process->name);
    const char **texts[] = {&observation->job.user, &observation->job.name, &observation->job.queue,
                            &observation->java_version, &observation->flink_jar};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        redact_one(pass, texts[i]);
}

/* Reads the lines of the same log that came just before, because they may have left a secret open. */
static void lead_in(struct pass *pass, const struct evidence *earlier, const struct excerpt *excerpt,
                    struct settings_scan *scan)
{
    VEC_EACH (old, &earlier->excerpts) {
        if (!excerpt->lines.count || !streq((*old)->file, excerpt->file))
            continue;
        const struct log_line *lines = (*old)->lines.items;
        uint64_t next = excerpt->lines.items[0].number;
        size_t end = (*old)->lines.count;
        while (end && lines[end - 1].number + 1 != next)
            end--;
        size_t start = end;
        while (start && end - start < LEAD_LINES && lines[start - 1].number + 1 == next)
            next = lines[--start].number;
        for (; start < end; start++) {
            buf_set_length(&pass->redacted, 0);
            struct str text = str_of(lines[start].text);
            redact_lines(pass->redactor, scan, text, text, &pass->redacted);
        }
    }
}

static bool follows_gap(const struct log_line *line)
{
    return line->number > line[-1].number + 1;
}

/* Joins the lines from `first` to the next gap, because a secret's name may stand in a later line. */
static struct str join_run(struct pass *pass, const struct excerpt *excerpt, size_t first)
{
    buf_set_length(&pass->run, 0);
    for (size_t i = first; i < excerpt->lines.count && (i == first || !follows_gap(&excerpt->lines.items[i])); i++) {
        buf_add(&pass->run, str_of(excerpt->lines.items[i].text));
        buf_putc(&pass->run, '\n');
    }
    return buf_view(&pass->run);
}

static void redact_excerpt(struct pass *pass, struct excerpt *excerpt, const struct evidence *earlier)
{
    redact_one(pass, &excerpt->file);
    struct settings_scan scan = {0};
    if (earlier)
        lead_in(pass, earlier, excerpt, &scan);
    struct str onward = join_run(pass, excerpt, 0);
    for (size_t i = 0; i < excerpt->lines.count; i++) {
        struct log_line *line = &excerpt->lines.items[i];
        if (i && follows_gap(line)) {
            scan = (struct settings_scan){0};
            onward = join_run(pass, excerpt, i);
        }
        size_t length = str_of(line->text).length;
        redact_next(pass, &scan, &line->text, onward);
        onward = str_skip(onward, length + 1);
    }
}

static void redact_all_but_excerpts(struct pass *pass, struct evidence *evidence)
{
    pass->redactor->learns = true;
    VEC_EACH (observation, &evidence->observations)
        redact_observation(pass, *observation);
    VEC_EACH (document, &evidence->documents)
        if (document->kind != DOCUMENT_LOG)
            redact_one(pass, &document->text);
    pass->redactor->learns = false;
    VEC_EACH (document, &evidence->documents) {
        redact_one(pass, &document->name);
        if (document->kind == DOCUMENT_LOG)
            redact_one(pass, &document->text);
    }
    VEC_EACH (gap, &evidence->gaps) {
        redact_one(pass, &gap->source);
        redact_one(pass, &gap->reason);
    }
}

struct shared_excerpts {
    const struct redactor *redactor;
    struct evidence *evidence;
    size_t next;
    pthread_mutex_t arena_lock;
};

static void *redact_share(void *context)
{
    struct shared_excerpts *shared = context;
    struct redactor own = *shared->redactor; /* logs teach it nothing, so only its scratch space changes */
    own.match = must(pcre2_match_data_create(2, NULL));
    own.marks = (struct buf){0};
    struct arena arena = {0};
    AUTO(pass_done) struct pass pass = {.redactor = &own, .arena = &arena, .keeps_known = true};
    for (size_t i; (i = __atomic_fetch_add(&shared->next, 1, __ATOMIC_RELAXED)) < shared->evidence->excerpts.count;)
        redact_excerpt(&pass, shared->evidence->excerpts.items[i], NULL);
    pcre2_match_data_free(own.match);
    buf_done(&own.marks);
    (void)pthread_mutex_lock(&shared->arena_lock);
    arena_adopt(&shared->evidence->arena, &arena);
    (void)pthread_mutex_unlock(&shared->arena_lock);
    return NULL;
}

void redact_evidence_in_threads(struct redactor *redactor, struct evidence *evidence, size_t threads)
{
    AUTO(pass_done) struct pass pass = {.redactor = redactor, .arena = &evidence->arena};
    redact_all_but_excerpts(&pass, evidence);
    threads_run(MIN(threads, evidence->excerpts.count), redact_share,
                &(struct shared_excerpts){redactor, evidence, 0, PTHREAD_MUTEX_INITIALIZER});
}

void redact_evidence(struct redactor *redactor, struct evidence *evidence)
{
    redact_evidence_in_threads(redactor, evidence, 1);
}

void redact_addition(struct redactor *redactor, struct evidence *evidence, struct evidence *addition)
{
    AUTO(pass_done) struct pass pass = {.redactor = redactor, .arena = &evidence->arena};
    redact_all_but_excerpts(&pass, evidence);
    pass.arena = &addition->arena;
    VEC_EACH (excerpt, &addition->excerpts)
        redact_excerpt(&pass, *excerpt, evidence);
}
