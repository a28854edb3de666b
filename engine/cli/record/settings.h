/* A prover's options, from its command line or else its TOML file. */
#ifndef KP_CLI_RECORD_SETTINGS_H
#define KP_CLI_RECORD_SETTINGS_H

#include "cli/files.h"
#include "cli/strings.h"

typedef struct kp_settings {
    kp_path file;
    /* What the file has for this subcommand and profile, as words of a command line:
     * "--name=value", or for a Boolean "--name" or "--no-name". Those that win come first. */
    kp_strings words;
    bool unclear; /* it chooses the server in a form of TOML that is not read */
} kp_settings;

/* `given` is the whole command, and `usual_file` what the prover reads without --config-file. */
void kp_settings_read(kp_settings *settings, const kp_strings *given, const char *subcommand,
                      const char *usual_file);

#endif
