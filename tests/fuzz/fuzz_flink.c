/* Flink's files and commands, through the real `check` and `memory` too. The first byte picks the parser. */
#include "agent/commands/commands.h"
#include "analyzers/flink/checks.h"
#include "analyzers/flink/command.h"
#include "collectors/proc/process.h"
#include "tests/fuzz/fuzz.h"

/* A version or a jar's name, and then the text. */
static struct flink_subject subject_of(struct str *input, struct arena *arena, const struct flink_config *config)
{
    static const struct yarn_limits yarn = {GIB, 8 * GIB, GIB, true, 2.1, 2, false};
    struct flink_subject subject = {.config = config, .yarn = &yarn, .jdk = 17};
    struct str name = next_part(arena, input);
    if (!(flink_version_parse(name, &subject.version) || flink_version_of_jar(name, &subject.version)) ||
        !flink_has_model(subject.version))
        subject.version = (struct flink_version){0};
    return subject;
}

static void check_file(enum flink_syntax syntax, struct str input, struct arena *arena)
{
    AUTO_REPORT report = {0};
    AUTO_FLINK_CONFIG config = {0};
    struct flink_subject subject = subject_of(&input, arena, &config);
    (void)flink_config_parse(&config, syntax, "file", input, NULL);
    (void)flink_check_config(&subject, &report);
}

static void fuzz_lines(struct str input, struct arena *arena)
{
    check_file(FLINK_SYNTAX_LINES, input, arena);
}

static void fuzz_yaml(struct str input, struct arena *arena)
{
    check_file(FLINK_SYNTAX_YAML, input, arena);
}

static void fuzz_command(struct str input, struct arena *arena)
{
    AUTO_REPORT report = {0};
    AUTO_FLINK_CONFIG config = {0};
    struct flink_subject subject = subject_of(&input, arena, &config);
    string_list words = flink_command_split(arena, input);
    struct flink_command command;
    if (flink_command_read(arena, &words, &command, NULL) < 0)
        return;
    subject.mode = flink_command_apply(&command, subject.version, &config, &report).mode;
    (void)flink_check_config(&subject, &report);
}

/* Words that end in NULs, and a configuration. Flags that name files are overridden, so that only ours are read. */
static void run_command(const struct command *command, struct str input, struct arena *arena)
{
    string_list given = process_parse_words(arena, next_part(arena, &input)), words = {0};
    const char *file = input.length % 2 ? "conf/" FLINK_YAML_FILE : "conf/" FLINK_LEGACY_FILE;
    scratch_write(file, input);
    scratch_write("yarn-site.xml", STR("<configuration/>"));
    strings_add(arena, &words, command->name);
    strings_add(arena, &words, arena_printf(arena, "--conf=%s", scratch_path(arena, file)));
    VEC_EACH (word, &given) {
        struct str flag = str_of(**word == '-' ? *word + strspn(*word, "-") : "");
        if (str_starts(flag, "yarn-site"))
            strings_add(arena, &words, arena_printf(arena, "--yarn-site=%s", scratch_path(arena, "yarn-site.xml")));
        else if (!str_starts(flag, "conf"))
            strings_add(arena, &words, *word);
    }
    *VEC_PUSH(arena, &words) = NULL;
    (void)cli_run(command, (char **)words.items);
    REQUIRE(unlink(scratch_path(arena, file)) == 0);
}

static void fuzz_check(struct str input, struct arena *arena)
{
    run_command(&check_command, input, arena);
}

static void fuzz_memory(struct str input, struct arena *arena)
{
    run_command(&memory_command, input, arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const fuzz_parser parsers[] = {fuzz_lines, fuzz_yaml, fuzz_command, fuzz_check, fuzz_memory};
    return fuzz_pick(parsers, COUNT_OF(parsers), data, size);
}
