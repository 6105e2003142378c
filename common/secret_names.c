#include "common/secret_names.h"

#include <ctype.h>

/* Names are compared in lower case and without separators, so that apiKey, API_KEY and api-key are one. */
static const char *const password_words[] = {"password",  "passwd",  "passphrase", "passcode",
                                             "storepass", "keypass", NULL};
static const char *const setting_words[] = {
    "secret",     "token",         "credential", "apikey",     "accesskey",   "privatekey",    "accountkey",
    "servicekey", "authparam",     "basicauth",  "jaasconfig", "httpheaders", "authorization", "cookie",
    "authkey",    "encryptionkey", "signingkey", "licensekey", "masterkey",   "azuresas",      "accesssignature",
    NULL,
};
/* Too short to look for inside other words. */
static const char *const last_words[] = {
    "pw", "sk", "pass", "passin", "passout", "sas", "auth", "authentication", "pin", "jwt", "bearer", NULL,
};
static const char *const endings[] = {
    "pwd",    "psw",       "pswd",    "dbpass", "sqlpass",  "userpass",  "requirepass", "keystorekey",
    "sslkey", "clientkey", "appkey",  "aeskey", "cryptkey", "sharedkey", "adminpass",   "rootpass",
    "rootpw", "bindpw",    "hmackey", "jwtkey", "saslkey",  NULL,
};
static const char *const url_names[] = {
    "key", "sig", "sign", "signature", "xamzsignature", "xgoogsignature", "delegation", "code", NULL,
};
/* A name that ends so tells something about a secret, and does not hold it. */
static const char *const about_words[] = {
    "file",      "files",    "path",     "dir",      "location", "enabled", "provider", "providers",
    "class",     "interval", "timeout",  "lifetime", "ratio",    "backoff", "size",     "count",
    "type",      "kind",     "endpoint", "ms",       "secs",     "seconds", "length",   "bits",
    "algorithm", "alias",    "renewer",  "period",   "keytab",   "bytes",   "validity", NULL,
};

static bool is_any(struct str word, const char *const *words)
{
    for (; *words; words++)
        if (str_is_nocase(word, *words))
            return true;
    return false;
}

static bool ends_in_any(struct str word, const char *const *words)
{
    for (; *words; words++) {
        size_t length = strlen(*words);
        if (length <= word.length && tolower((unsigned char)word.data[word.length - 1]) == (*words)[length - 1] &&
            str_is_nocase(str_skip(word, word.length - length), *words))
            return true;
    }
    return false;
}

static uint32_t letter_bit(char letter)
{
    return UINT32_C(1) << (unsigned char)letter % 32;
}

/* `letters` are those of the text. Most words have one that it lacks. */
static bool contains_any(const char *text, uint32_t letters, const char *const *words)
{
    for (; *words; words++) {
        const char *rest = *words;
        while (*rest && letters & letter_bit(*rest))
            rest++;
        if (!*rest && strstr(text, *words))
            return true;
    }
    return false;
}

/* "File" in tokenFile, "FILE" in TOKEN_FILE. */
static struct str last_word(struct str name)
{
    size_t start = name.length;
    while (start > 0 && isalnum((unsigned char)name.data[start - 1])) {
        start--;
        if (start > 0 && isupper((unsigned char)name.data[start]) && islower((unsigned char)name.data[start - 1]))
            break;
    }
    return str_skip(name, start);
}

enum secrecy secret_name_rank(struct str name)
{
    while (name.length && isdigit((unsigned char)name.data[name.length - 1]))
        name.length--;
    char plain[256];
    size_t length = 0;
    /* What tells most stands last. */
    for (size_t i = name.length - MIN(name.length, sizeof plain - 1); i < name.length; i++)
        if (isalnum((unsigned char)name.data[i]))
            plain[length++] = (char)tolower((unsigned char)name.data[i]);
    plain[length] = '\0';
    uint32_t letters = 0;
    for (size_t i = 0; i < length; i++)
        letters |= plain[i] >= 'a' ? letter_bit(plain[i]) : 0;
    if (!letters)
        return SECRECY_NONE;

    struct str last = last_word(name);
    enum secrecy rank = is_any(str_of(plain), url_names) ? SECRECY_IN_URL : SECRECY_NONE;
    if (contains_any(plain, letters, password_words))
        rank = SECRECY_PASSWORD;
    else if ((contains_any(plain, letters, setting_words) && !strstr(plain, "tokeniz")) || is_any(last, last_words) ||
             ends_in_any((struct str){plain, length}, endings))
        rank = SECRECY_SETTING;
    if (rank != SECRECY_NONE && (str_starts(name, "-XX") || is_any(last, about_words)))
        return SECRECY_NONE;
    /* A source has a password, but credentials have a source. */
    return rank == SECRECY_SETTING && str_is_nocase(last, "source") ? SECRECY_NONE : rank;
}

bool secret_name_is_beyond_doubt(struct str name)
{
    static const char *const words[] = {"password", "passwd", "passphrase", "pwd", "secret", "key", NULL};
    return ends_in_any(name, words);
}

bool secret_name_is_familiar(struct str name)
{
    static const char *const words[] = {"user",      "uid",     "ssl",    "host",    "port",    "server",
                                        "database",  "db",      "schema", "encrypt", "charset", "timeout",
                                        "precision", "size",    "state",  "type",    "name",    "url",
                                        "role",      "version", "region", "scope",   "expires", NULL};
    enum { SHORTEST_COMPOUND = 6 };
    size_t letters = 0, joints = 0;
    for (size_t i = 0; i < name.length; i++) {
        letters += isalpha((unsigned char)name.data[i]) != 0;
        joints += name.data[i] == '.' || name.data[i] == '_';
    }
    /* Letters alone, as in fetch_size and serverTimezone, which a generated password seldom is. */
    bool is_compound = letters >= SHORTEST_COMPOUND && letters + joints == name.length &&
                       (joints || last_word(name).length < name.length);
    return is_compound || ends_in_any(name, words) || secret_name_rank(name) != SECRECY_NONE;
}

bool secret_value_is_harmless(struct str value)
{
    static const char *const words[] = {
        "",
        "true",
        "false",
        "yes",
        "no",
        "null",
        "none",
        "******",
        "[hidden]",
        "<hidden>",
        "*********(redacted)",
        "[]",
        "{}",
        "simple",
        "kerberos",
        "required",
        "nosasl",
        "ldap",
        NULL,
    };
    return is_any(value, words) || (str_starts(value, "${") && str_ends(value, "}") && !str_contains(value, ":"));
}

static bool has_lower_case(struct str word)
{
    for (size_t i = 0; i < word.length; i++)
        if (islower((unsigned char)word.data[i]))
            return true;
    return false;
}

bool secret_looks_like_yarn_id(struct str word)
{
    return str_starts(word, "container_") || str_starts(word, "application_") || str_starts(word, "appattempt_");
}

bool secret_looks_generated(struct str word, size_t shortest)
{
    bool has_digit = false, has_letter = false;
    for (size_t i = 0; i < word.length; i++) {
        has_digit |= isdigit((unsigned char)word.data[i]) != 0;
        has_letter |= isalpha((unsigned char)word.data[i]) != 0;
    }
    return word.length >= shortest && has_digit && has_letter && !secret_looks_like_yarn_id(word) &&
           !str_contains(word, "..");
}

bool secret_looks_like_class(struct str word)
{
    size_t dots = 0, simple = 0;
    for (size_t i = 0; i < word.length; i++) {
        if (word.data[i] == '.') {
            dots++;
            simple = i + 1;
        } else if (!isalnum((unsigned char)word.data[i]) && word.data[i] != '$' && word.data[i] != '_') {
            return false;
        }
    }
    struct str name = str_skip(word, simple);
    if (name.length < 2 || !isupper((unsigned char)name.data[0]))
        return false;
    /* Flink passes containerized.master.env.NAME on as a variable. */
    if (str_contains(word, "containerized.") || str_contains(name, "_") || !has_lower_case(name))
        return false;
    return dots >= 2 || str_contains(name, "$Invalid") || str_ends(name, "Exception") || str_ends(name, "Error") ||
           str_ends(name, "Manager");
}
