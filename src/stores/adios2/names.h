/* The names with a meaning of their own in a file. docs/adios2.md describes what they hold. */
#ifndef TENLODE_STORES_ADIOS2_NAMES_H
#define TENLODE_STORES_ADIOS2_NAMES_H

/* openPMD-api's. Those that end in _OF are followed by the name that they describe. */
#define OPENPMD_PREFIX "__openPMD_"
#define SCHEMA_MARKER "__openPMD_internal/openPMD2_adios2_schema"
#define STEPS_MARKER "__openPMD_internal/useSteps"
#define MODIFIABLE_MARKER "__openPMD_internal/useModifiableAttributes"
#define LAST_STEP_OF "__openPMD_groups"
#define NATIVE_BOOL_OF "__is_boolean__"
#define VARIABLE_BOOL_OF "__openPMD_internal/is_boolean"
#define DATA_NAME "__data__"
#define DATA_SUFFIX "/" DATA_NAME

/* openPMD-api reads this variable only if its type is `char`. */
#define RANK_TABLE "/rankTable"

/* Of two names that spell one path, such as U and /U, the second shows as /U~2. */
#define NAMESAKE_MARK '~'

#define NATIVE_SCHEMA 0
#define VARIABLES_SCHEMA 20210209

/* Ours, for what neither ADIOS2 nor openPMD-api has a way to say. */
#define OWN_PREFIX "__tenlode__/"
#define ATTR_SHAPE_OF OWN_PREFIX "shape"
#define ATTR_REMOVED_OF OWN_PREFIX "removed"
#define TENSOR_BOOL_OF OWN_PREFIX "bool"
#define TENSOR_STRINGS_OF OWN_PREFIX "strings"
#define TENSOR_FILL_OF OWN_PREFIX "fill"
#define EMPTY_STEP_VARIABLE OWN_PREFIX "empty_step"

#endif
