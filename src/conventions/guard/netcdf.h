/* What netCDF needs of an HDF5 file, beyond its references. Errors give the cause alone. */
#ifndef TENLODE_CONVENTIONS_GUARD_NETCDF_H
#define TENLODE_CONVENTIONS_GUARD_NETCDF_H

#include "conventions/guard/survey.h"

#define CLASSIC_MARK "_nc3_strict"
#define DIMENSION_NUMBER "_Netcdf4Dimid"
#define DIMENSION_NUMBERS "_Netcdf4Coordinates"

bool entry_is_scale(const tenlode_entry *entry);

bool netcdf_has_marked(tenlode_node root);

/* netCDF has marked it, or its root keeps the order of links and it has a scale. */
TENLODE_NODISCARD tenlode_status netcdf_detect(tenlode_node root, bool *is_netcdf,
                                               tenlode_error *err);

/* The survivors have been counted. */
TENLODE_NODISCARD tenlode_status netcdf_check_removal(const survey *s, tenlode_error *err);

/* Likewise, if the link that goes comes back at the absolute path `to`. */
TENLODE_NODISCARD tenlode_status netcdf_check_move(const survey *s, const char *to,
                                                   tenlode_error *err);

/* Refuses a dimension that the variable cannot see. Both are absolute paths. */
TENLODE_NODISCARD tenlode_status netcdf_check_reach(const char *variable, const char *dimension,
                                                    tenlode_error *err);

/* Refuses the names of netCDF's own attributes. */
TENLODE_NODISCARD tenlode_status netcdf_check_attr_name(const char *name, tenlode_error *err);

/* Refuses an attribute that netCDF could not read, and stores text as netCDF would. */
TENLODE_NODISCARD tenlode_status netcdf_fit_attr(tenlode_node at, const char *path,
                                                 const char *name, const tenlode_tensor *tensor,
                                                 tenlode_write_options *options,
                                                 tenlode_error *err);

/* Refuses a tensor that would keep netCDF from opening the file. */
TENLODE_NODISCARD tenlode_status netcdf_check_new_variable(tenlode_node root,
                                                           const tenlode_tensor *tensor,
                                                           const tenlode_write_options *options,
                                                           tenlode_error *err);

/* Refuses new values for a tensor that netCDF does not show as a variable. */
TENLODE_NODISCARD tenlode_status netcdf_check_variable(tenlode_node tensor, tenlode_error *err);

#endif
