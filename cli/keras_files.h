/* The input of a command that reads a Keras model: its first operand. */
#ifndef TENLODE_CLI_KERAS_FILES_H
#define TENLODE_CLI_KERAS_FILES_H

#include "command.h"
#include "tenlode/keras.h"

/* `count` is that of the weights, and with --optimizer of the training state too. */
typedef int keras_job(const arguments *args, const tenlode_keras *model,
                      const tenlode_keras_info *info, uint64_t count);

/* Opens the model, runs `job` and closes it again. Returns the exit status. */
int with_keras_model(const arguments *args, keras_job *job);

#endif
