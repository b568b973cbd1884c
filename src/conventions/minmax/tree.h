/* The form with groups, in HDF5 or any other store: /value/run_R/model_M/subg_S/op_K. */
#ifndef TENLODE_MINMAX_TREE_H
#define TENLODE_MINMAX_TREE_H

#include "conventions/minmax/set.h"

#define VALUE_GROUP "/value"
#define NAME_GROUP "/name"

/* Fills an empty set. */
TENLODE_NODISCARD tenlode_status tree_read(tenlode_file *file,
                                           const tenlode_minmax_options *options,
                                           tenlode_minmax *set, tenlode_error *err);

/* One more than the highest number of a run; 0 for a file with no runs, or with nothing at all. */
TENLODE_NODISCARD tenlode_status tree_next_run(tenlode_file *file, uint64_t *number,
                                               tenlode_error *err);

/* `entries` are in order. */
TENLODE_NODISCARD tenlode_status tree_write_run(tenlode_file *file, uint32_t number,
                                                const run_entry *entries, size_t count,
                                                tenlode_error *err);

/* The optional names: string attributes op_K and input_I of /name/model_M/subg_S. */
typedef tenlode_status name_visitor(void *context, const tenlode_minmax_key *key, const char *name,
                                    tenlode_error *err);

/* `only` may be NULL. Empty names are passed over. */
TENLODE_NODISCARD tenlode_status tree_read_names(tenlode_file *file, const tenlode_minmax_key *only,
                                                 name_visitor *visit, void *context,
                                                 tenlode_error *err);
TENLODE_NODISCARD tenlode_status tree_write_name(tenlode_file *file, const tenlode_minmax_key *key,
                                                 const char *name, tenlode_error *err);

#endif
