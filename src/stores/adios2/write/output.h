/* The folder that a writer fills. A new one has a hidden name until its first step is whole. */
#ifndef TENLODE_STORES_ADIOS2_WRITE_OUTPUT_H
#define TENLODE_STORES_ADIOS2_WRITE_OUTPUT_H

#include "base/staged_file.h"
#include "stores/adios2/team.h"
#include "stores/store.h"

typedef struct output {
    const team *team;
    int folder;
    int index; /* the leader's lock on md.idx, which tells readers that we are alive */
    bool is_hidden;
    staged_file staged; /* the leader's, of a new folder */
} output;

#define OUTPUT_NONE ((output){.folder = -1, .index = -1, .staged = STAGED_NONE})

/* These are collective. Follow the first two with output_close(), come what may. */
TENLODE_NODISCARD tenlode_status output_create(output *o, const team *t,
                                               const store_request *request, tenlode_error *err);

/* Opens an existing folder, and cuts it as folder_cut() does. */
TENLODE_NODISCARD tenlode_status output_resume(output *o, const team *t,
                                               const store_request *request, uint64_t kept_steps,
                                               tenlode_error *err);

/* Gives a new folder its name. With `sync`, all that was written survives a power cut. */
TENLODE_NODISCARD tenlode_status output_publish(output *o, bool sync, tenlode_error *err);

/* ADIOS2 writes its timings as it closes, with the default access. This gives them the index's. */
TENLODE_NODISCARD tenlode_status output_adopt_profile(const output *o, tenlode_error *err);

/* Removes a folder that is still hidden. */
void output_close(output *o);

#endif
