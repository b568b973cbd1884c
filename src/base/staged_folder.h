/* A new folder of plain files that appears under its name whole, or not at all. */
#ifndef TENLODE_BASE_STAGED_FOLDER_H
#define TENLODE_BASE_STAGED_FOLDER_H

#include "base/staged_file.h"

/* Gives an error unless this old folder may be deleted. -1 stands for something that is no folder.
 */
typedef tenlode_status staged_folder_check(int old_folder, tenlode_error *err);

/*
 * staged->fd is the new folder, and staged->path where other processes find it until it is
 * published. `may_replace` is asked only if the name is taken; NULL means that it must be free.
 */
TENLODE_NODISCARD tenlode_status staged_folder_open(staged_file *staged, const char *name,
                                                    staged_folder_check *may_replace,
                                                    tenlode_error *err);

/* With `sync` it makes the name durable. Call folder_sync() first, for what is in it. */
TENLODE_NODISCARD tenlode_status staged_folder_publish(staged_file *staged,
                                                       staged_folder_check *may_replace, bool sync,
                                                       tenlode_error *err);

/* Closes it. If it was not published, nothing is left. */
void staged_folder_close(staged_file *staged);

/* Calls `visit` for each name in a folder until it gives false. Then errno says why. */
typedef bool folder_visitor(void *context, int folder, const char *name);
bool folder_visit(int folder, folder_visitor *visit, void *context);

/* Makes a folder's files, and their names, durable. */
TENLODE_NODISCARD tenlode_status folder_sync(int folder, tenlode_error *err);

/* Removes a folder and the files in it, as far as it can. */
void folder_remove(int parent, const char *name);

#endif
