#include "agent/preflight/inputs.h"

#include <libgen.h>
#include <sys/stat.h>

#include "collectors/hadoop_conf.h"
#include "common/file.h"

void preflight_done(struct preflight *preflight)
{
    arena_done(&preflight->arena);
    flink_config_done(&preflight->config);
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The file in that directory, if it exists. */
static const char *find_file(struct arena *arena, const char *directory, const char *name)
{
    const char *path = arena_printf(arena, "%s%s%s", directory, str_ends(str_of(directory), "/") ? "" : "/", name);
    return access(path, F_OK) == 0 ? path : NULL;
}

/* An installation keeps conf/ beside lib/. */
static void find_version(struct preflight *preflight, const char *conf_directory)
{
    AUTO_DIR *libraries = directory_open(AT_FDCWD, arena_printf(&preflight->arena, "%s/../lib", conf_directory));
    for (struct dirent *entry; libraries && (entry = directory_next(libraries));)
        if (flink_version_of_jar(str_of(entry->d_name), &preflight->version))
            return;
}

static bool reads_name(struct flink_version version, const char *name)
{
    if (streq(name, FLINK_LEGACY_FILE))
        return !flink_since(version, 2, 0);
    return !streq(name, FLINK_YAML_FILE) || flink_since(version, 1, 19);
}

/* The file that this version loads from the directory, or NULL. */
static const char *choose_file(struct preflight *preflight, const char *directory)
{
    static const char *const names[] = {FLINK_LEGACY_FILE, FLINK_YAML_FILE};
    const char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(names); i++)
        if (reads_name(preflight->version, names[i]))
            path = find_file(&preflight->arena, directory, names[i]);
    return path;
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int read_config(struct preflight *preflight, const char *conf, struct error *error)
{
    struct arena *arena = &preflight->arena;
    bool is_folder = is_directory(conf);
    /* Flink's home directory stands for its conf. */
    if (is_folder && !find_file(arena, conf, FLINK_YAML_FILE) && !find_file(arena, conf, FLINK_LEGACY_FILE) &&
        find_file(arena, conf, "conf/."))
        conf = find_file(arena, conf, "conf");
    const char *directory = is_folder ? conf : dirname(arena_strdup(arena, conf));
    if (!flink_version_known(preflight->version))
        find_version(preflight, directory);

    const char *chosen = choose_file(preflight, directory), *path = conf;
    if (is_folder) {
        const char *yaml = find_file(arena, directory, FLINK_YAML_FILE);
        path = chosen ? chosen : yaml ? yaml : find_file(arena, directory, FLINK_LEGACY_FILE);
        if (!path)
            return error_set(error, -ENOENT, "%s holds neither %s nor %s: give --conf Flink's conf directory", conf,
                             FLINK_YAML_FILE, FLINK_LEGACY_FILE);
        if (yaml && !streq(path, yaml) && reads_name(preflight->version, FLINK_YAML_FILE))
            preflight->shadow = path;
    } else if (streq(name_of(path), FLINK_YAML_FILE) && chosen && !streq(name_of(chosen), FLINK_YAML_FILE)) {
        preflight->shadow = chosen;
    }

    AUTO_BUF text = {0};
    int result = file_read(AT_FDCWD, path, FLINK_CONFIG_MAX_BYTES, &text);
    if (result == -EFBIG)
        return error_set(error, result, "%s is larger than %s, which is too large for a Flink configuration", path,
                         format_size(FLINK_CONFIG_MAX_BYTES).text);
    if (result < 0)
        return error_set(error, result, "cannot read %s: %s%s", path, strerror(-result), error_remedy(result));
    preflight->file = path;
    if (!reads_name(preflight->version, name_of(path))) {
        preflight->refusal = arena_printf(arena, "Flink %s does not read %s: it needs a %s.",
                                          flink_version_text(preflight->version).text, path,
                                          streq(name_of(path), FLINK_YAML_FILE) ? FLINK_LEGACY_FILE : FLINK_YAML_FILE);
        return 0;
    }
    result =
        flink_config_parse(&preflight->config, flink_syntax_of(path, preflight->version), path, buf_view(&text), error);
    if (result != -EINVAL)
        return result;
    preflight->refusal = arena_printf(arena, "Flink cannot load %s.", error->message);
    flink_config_done(&preflight->config);
    return 0;
}

static int read_yarn_site(struct preflight *preflight, const char *path, struct error *error)
{
    AUTO_HADOOP_CONF conf = {0};
    int result = hadoop_conf_read(
        &conf, is_directory(path) ? arena_printf(&preflight->arena, "%s/yarn-site.xml", path) : path, error);
    if (result < 0)
        return result;
    pair_list site = {0};
    bool knows_maximum = true;
    for (const char *const *key = yarn_limit_keys; *key; key++) {
        const char *value = hadoop_conf_get(&conf, *key, NULL), *fault = yarn_setting_fault(*key, str_of(value));
        if (!fault) {
            pairs_add(&preflight->arena, &site, *key, value);
            continue;
        }
        /* A maximum is set to raise it, so the default would refuse what the cluster grants. */
        bool is_maximum = str_ends(str_of(*key), "maximum-allocation-mb");
        knows_maximum &= !is_maximum;
        *VEC_PUSH(&preflight->arena, &preflight->yarn_gaps) =
            arena_printf(&preflight->arena, "%s %s, so %s is assumed; write its value in a copy of the file", *key,
                         fault, is_maximum ? "no maximum" : "YARN's default");
    }
    preflight->yarn = yarn_limits_of(&site);
    preflight->yarn.is_partly_assumed = preflight->yarn_gaps.count > 0;
    if (!knows_maximum)
        preflight->yarn.maximum = INT32_MAX * MIB;
    preflight->has_yarn = true;
    return 0;
}

int preflight_read(struct preflight *preflight, const struct cli_arguments *arguments, const char *conf,
                   struct error *error)
{
    const char *version = cli_get(arguments, "flink"), *site = cli_get(arguments, "yarn-site");
    struct str number = str_of(version);
    if (str_is_nocase(str_head(number, strlen("flink")), "flink") && number.length > strlen("flink"))
        number = str_skip(number, strlen("flink") + strspn(version + strlen("flink"), "- "));
    if (version && !flink_version_parse(number, &preflight->version))
        return error_set(error, -EINVAL, "--flink takes a version such as 1.20.1 or 2.2, not \"%s\"", version);
    int result = conf ? read_config(preflight, conf, error) : 0;
    if (result < 0)
        return result;
    if (!flink_has_model(preflight->version))
        return error_set(error, -ENOTSUP, "Flink %s has no memory model: killwatch knows the one of 1.10 and later",
                         flink_version_text(preflight->version).text);
    if (flink_since(preflight->version, 1, 21) && !flink_since(preflight->version, 2, 0))
        log_warning("there is no Flink %s, as 2.0 followed 1.20: using the rules of 1.20",
                    flink_version_text(preflight->version).text);
    if (flink_since(preflight->version, 2, 3))
        log_warning("Flink %s is newer than any that killwatch knows: using the rules of 2.2",
                    flink_version_text(preflight->version).text);
    return site ? read_yarn_site(preflight, site, error) : 0;
}

int preflight_define(struct preflight *preflight, const struct cli_arguments *arguments, struct error *error)
{
    VEC_EACH (option, &arguments->options) {
        if (!streq(option->key, "define"))
            continue;
        struct str pair = str_of(option->value), key, value;
        (void)str_eat(&pair, "="); /* Flink takes -D=key=value too */
        if (!str_cut(pair, "=", &key, &value) || str_trim(key).length == 0)
            return error_set(error, -EINVAL, "-D takes KEY=VALUE, not \"%s\"", option->value);
        flink_config_set(&preflight->config, arena_str(&preflight->arena, str_trim(key)),
                         arena_str(&preflight->arena, value), "-D", 0);
    }
    return 0;
}
