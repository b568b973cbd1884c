/* Looks commands up in the table, and explains them. A `family` is a word such as "minmax". */
#ifndef TENLODE_CLI_HELP_H
#define TENLODE_CLI_HELP_H

#include "command.h"

#define PROGRAM_SUMMARY "typed tensors and their attributes in HDF5, ADIOS2 and NumPy files"
#define EXIT_STATUS_TEXT                                                                           \
    "0: done. 1: done, but something differs, failed a check or had to be left out. "              \
    "2: could not do the job."

/* `family` may be NULL in all of these. */
const command *find_command(const char *family, const char *word);
bool is_family(const char *word);

/* Reports that `word` is no command or, if NULL, that none was given. Returns EXIT_FAILED. */
int fail_no_command(const arguments *args, const char *family, const char *word);

void print_overview(const char *family);
void print_command_help(const command *c);
void print_man_page(void);

/* Writes "ls FILE [PATH] [OPTION...]" or "-o, --output FILE" into `text`, and returns it. */
#define SYNOPSIS_SIZE 256
const char *command_synopsis(const command *c, char text[SYNOPSIS_SIZE]);
const char *option_synopsis(const option *o, char text[SYNOPSIS_SIZE]);

/* An option's help, followed by its aliases. */
#define OPTION_HELP_SIZE 512
const char *option_help(const option *o, char text[OPTION_HELP_SIZE]);

#endif
