/* Opening a file that a person has named, who may have mixed files up. See tenlode.h's rules. */
#ifndef TENLODE_RECOGNISE_H
#define TENLODE_RECOGNISE_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * As tenlode_open(). But for a model or a raw min-max file, which that cannot open, the error says
 * what the file looks like and which command takes it.
 */
TENLODE_CALL tenlode_open_recognising(const char *name, tenlode_mode mode,
                                      const tenlode_open_options *options, tenlode_file **out,
                                      tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
