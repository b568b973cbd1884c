/* Goes through the objects of `FILE [PATH]`, in each step. */
#ifndef TENLODE_CLI_TREE_LOOP_H
#define TENLODE_CLI_TREE_LOOP_H

#include "steps.h"

/* `damage` says why the object could not be read, or is NULL. False makes the job flawed. */
typedef bool object_visitor(void *context, const step_loop *steps, const tenlode_entry *entry,
                            const tenlode_error *damage);

/* Parents first, down to `depth` levels below PATH. Returns the exit status. */
int for_each_object(const arguments *args, uint64_t depth, uint32_t walk_flags,
                    object_visitor *visit, void *context);

#endif
