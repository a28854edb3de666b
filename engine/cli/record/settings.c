/* Reads the plain part of TOML, which such files keep to: [tables] and `key = value` on one line.
 * pyk takes [SUBCOMMAND.PROFILE] over [SUBCOMMAND.default] if the first is there, and else the keys
 * of [SUBCOMMAND] itself. */
#include "cli/record/settings.h"

#include <stdio.h>
#include <stdlib.h>

#define BLANK " \t\r\n"

enum { PROFILE, DEFAULT, BARE, TABLES };

/* Cuts the text at the first of `ends`, drops blanks and quotes, and writes '-' for '_'. */
static char *name_of(char *text, const char *ends) {
    size_t size = 0;
    for (const char *at = text; *at && !strchr(ends, *at); at++) {
        if (!strchr(BLANK "\"'", *at)) {
            text[size++] = (char)(*at == '_' ? '-' : *at);
        }
    }
    text[size] = '\0';
    return text;
}

/* False if the value is neither a Boolean nor a string without escapes. */
static bool add_setting(kp_strings *words, const char *key, const char *value) {
    bool is_true = kp_starts(value, "true");
    if (is_true || kp_starts(value, "false")) {
        bool negated = kp_starts(key, "no-");
        kp_strings_printf(words, "--%s%s", is_true == negated ? "no-" : "",
                          key + (negated ? 3 : 0));
        return true;
    }
    if (*value != '\'' && *value != '"') {
        return false;
    }
    size_t size = strcspn(value + 1, *value == '"' ? "\"\\" : "'");
    bool plain = value[1 + size] == *value && value[2 + size] != *value;
    if (plain) {
        kp_strings_printf(words, "--%s=%.*s", key, (int)size, value + 1);
    }
    return plain;
}

static bool names_server(char *line) {
    line[strcspn(line, "#")] = '\0';
    return strstr(line, "kore-rpc-command") || strstr(line, "kore_rpc_command");
}

/* Returns whether the profile's own table is there. */
static bool read_tables(kp_settings *settings, FILE *file, kp_path names[TABLES],
                        kp_strings tables[TABLES]) {
    char *line = NULL;
    size_t capacity = 0;
    size_t table = TABLES;
    bool has_profile = false;
    while (getline(&line, &capacity, file) > 0) {
        char *text = line + strspn(line, BLANK);
        char *value = strchr(text, '=');
        if (*text == '[') {
            const char *name = name_of(text + 1, "]");
            for (table = 0; table < TABLES && strcmp(names[table], name) != 0; table++) {
            }
            has_profile |= table == PROFILE;
        } else if (value && *text != '#') {
            kp_strings elsewhere = {0};
            value += 1 + strspn(value + 1, BLANK);
            char *key = name_of(text, "=");
            bool read = !strchr(key, '.') &&
                        add_setting(table < TABLES ? &tables[table] : &elsewhere, key, value);
            settings->unclear |= !read && (names_server(key) || names_server(value));
            kp_strings_free(&elsewhere);
        }
    }
    free(line);
    return has_profile;
}

void kp_settings_read(kp_settings *settings, const kp_strings *given, const char *subcommand,
                      const char *usual_file) {
    const char *chosen = kp_strings_value(given, "--config-file");
    const char *root = kp_strings_value(given, "--foundry-project-root");
    const char *profile = kp_strings_value(given, "--config-profile");
    kp_path_printf(settings->file, "%s%s%s", root && !chosen ? root : "",
                   root && !chosen ? "/" : "", chosen ? chosen : usual_file);
    FILE *file = fopen(settings->file, "r");
    if (!file) {
        return;
    }
    kp_path names[TABLES];
    kp_strings tables[TABLES] = {0};
    kp_path_printf(names[PROFILE], "%s.%s", subcommand, profile ? profile : "default");
    name_of(names[PROFILE], "");
    int above = (int)(strrchr(names[PROFILE], '.') - names[PROFILE]);
    kp_path_printf(names[DEFAULT], "%.*s.default", above, names[PROFILE]);
    kp_path_printf(names[BARE], "%.*s", above, names[PROFILE]);
    bool has_profile = read_tables(settings, file, names, tables);
    fclose(file);
    for (size_t i = 0; i < TABLES; i++) {
        if (has_profile == (i != BARE)) {
            kp_strings_add_all(&settings->words, tables[i].count, tables[i].at);
        }
        kp_strings_free(&tables[i]);
    }
}
