/* The processes that share a file: the ranks of a communicator, or this one alone. */
#ifndef TENLODE_STORES_ADIOS2_TEAM_H
#define TENLODE_STORES_ADIOS2_TEAM_H

#include <adios2_c.h>
#include <stdbool.h>

#include "tenlode/tenlode.h"

typedef struct team {
    bool is_parallel;
    bool is_leader; /* rank 0, which does what only one process may */
#ifdef TENLODE_WITH_MPI
    MPI_Comm comm;
#endif
} team;

/* All of these are collective. */
TENLODE_NODISCARD tenlode_status team_join(team *t, const tenlode_open_options *options,
                                           tenlode_error *err);
void team_leave(team *t);

/* Gives every rank the status and the error of the lowest one that failed. */
TENLODE_NODISCARD tenlode_status team_agree(const team *t, tenlode_status status,
                                            tenlode_error *err);

/* The highest of the ranks' numbers. */
int team_highest(const team *t, int own);

/* Copies the leader's bytes to the others. */
void team_share(const team *t, void *bytes, size_t size);

adios2_adios *team_start_adios(const team *t);

#endif
