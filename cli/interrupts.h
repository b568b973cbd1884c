/* Signals, and what else the process has from its parent. */
#ifndef TENLODE_CLI_INTERRUPTS_H
#define TENLODE_CLI_INTERRUPTS_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

/* The first thing that main() does. */
void prepare_process(void);

/*
 * From now on, SIGINT, SIGTERM and SIGHUP only make is_interrupted() true, so that the command can
 * discard its output. The process then ends by that signal, as it does at once by a second one.
 */
void catch_interrupts(void);
bool is_interrupted(void);

/* Catches them, and has the library give up a file that it opens with these options. */
void cancel_on_interrupt(tenlode_open_options *options);

/* The last thing before the exit. */
void end_if_interrupted(void);

#endif
