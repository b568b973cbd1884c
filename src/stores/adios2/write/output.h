/* The folder that a writer fills. A new one has a hidden name until its first step is whole. */
#ifndef TENLODE_STORES_ADIOS2_OUTPUT_H
#define TENLODE_STORES_ADIOS2_OUTPUT_H

#include "stores/adios2/folder.h"
#include "stores/adios2/team.h"

typedef struct output {
    const team *team;
    int folder;
    int parent; /* of a new folder */
    int index;  /* the leader's lock on md.idx, which tells readers that we are alive */
    bool replaces;
    bool is_hidden;
    char *name; /* within the parent */
    char hidden_name[32];
} output;

#define OUTPUT_NONE ((output){.folder = -1, .parent = -1, .index = -1})

/* These are collective. Follow the first two with output_close(), come what may. */
TENLODE_NODISCARD tenlode_status output_create(output *o, const team *t, const char *name,
                                               bool replace, tenlode_error *err);

/* Opens an existing folder. Cuts off the steps after `kept_steps`, and a killed writer's torn one.
 */
TENLODE_NODISCARD tenlode_status output_resume(output *o, const team *t, const char *name,
                                               uint64_t kept_steps, tenlode_error *err);

/* Gives a new folder its name. With `sync`, all that was written survives a power cut. */
TENLODE_NODISCARD tenlode_status output_publish(output *o, bool sync, tenlode_error *err);

/* Removes a folder that is still hidden. */
void output_close(output *o);

#endif
