/* Which names announce a secret, and which values cannot be one. */
#pragma once

#include "common/str.h"

/* A plain word in YAML, XML, a shell and a URL alike. Flink's own ****** would be an alias in YAML. */
#define SECRET_MASK "REDACTED"

enum secrecy {
    SECRECY_NONE,
    SECRECY_IN_URL,   /* key, sig: only as a parameter of a URL */
    SECRECY_SETTING,  /* token, secret: as a setting, but not as a word of a sentence */
    SECRECY_PASSWORD, /* anywhere */
};

static inline bool is_name_char(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '_' ||
           c == '-' || c == '$';
}

enum secrecy secret_name_rank(struct str name);
/* Whether a name that has a rank ends in the secret itself, as that of a logger, host or file would not. */
bool secret_name_is_beyond_doubt(struct str name);
/* Whether it is plainly the name of a setting, and no chance part of a password. */
bool secret_name_is_familiar(struct str name);
/* True for a switch, a reference to a variable, and what is hidden already. */
bool secret_value_is_harmless(struct str value);
/* Letters and digits, as against a word of a sentence or one of YARN's ids. */
bool secret_looks_generated(struct str word, size_t shortest);
bool secret_looks_like_yarn_id(struct str word);
/* Such as org.apache.hadoop.security.token.Token or SecretManager$InvalidToken. */
bool secret_looks_like_class(struct str word);
