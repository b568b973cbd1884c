/* Follows a tensor that a running writer appends to. */
#ifndef TENLODE_CLI_FOLLOW_H
#define TENLODE_CLI_FOLLOW_H

#include "command.h"

/* Gives an exit status. */
typedef int row_printer(const arguments *args, tenlode_file *file, const tenlode_range *rows);

/* Prints each row of the tensor FILE PATH once, until no writer is left. Gives the exit status. */
int follow_rows(const arguments *args, row_printer *print);

#endif
