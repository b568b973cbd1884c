/* Parsing of the command line. */
#ifndef TENLODE_CLI_ARGUMENTS_H
#define TENLODE_CLI_ARGUMENTS_H

#include "command.h"

/*
 * Parses argv[1] onwards into `args`, whose `operands` has room for all of them. While there is no
 * command it stops at the first operand. Returns the index of that word, argc at the end, or -1
 * after reporting bad usage.
 */
int parse_options(arguments *args, int argc, char **argv);

/* Checks the number of operands and the required options. Returns an exit status. */
int check_arguments(const arguments *args);

/* Steps through words with any of `separators` between them; returns the size of *word, or 0. */
size_t next_word(const char **rest, const char *separators, const char **word);

#endif
