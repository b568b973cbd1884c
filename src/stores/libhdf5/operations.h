/* The operations of store_ops, for a caller that has guarded libhdf5: see store.c. */
#ifndef TENLODE_STORES_LIBHDF5_OPERATIONS_H
#define TENLODE_STORES_LIBHDF5_OPERATIONS_H

#include "stores/libhdf5/session.h"

/* file.c. What h5_open_file() leaves, even when it fails, h5_close_file() releases. */
tenlode_status h5_open_file(h5_store *s, tenlode_error *err);
tenlode_status h5_commit(h5_store *s, bool is_staged, bool is_last, tenlode_error *err);
void h5_close_file(h5_store *s);

/* links.c */
tenlode_status h5_lookup(h5_store *s, const char *group, const char *name, size_t name_size,
                         store_link *link, bool *found, tenlode_error *err);
tenlode_status h5_list(h5_store *s, const char *group, store_listing *listing, tenlode_error *err);

/* read.c */
tenlode_status h5_read(h5_store *s, const tenlode_range *slice, store_sink *sink,
                       tenlode_error *err);
tenlode_status h5_fill(h5_store *s, const void **element, tenlode_error *err);

/* boxes.c */
tenlode_status h5_boxes(h5_store *s, store_box_visitor *visit, void *context, tenlode_error *err);

/* storage.c */
tenlode_status h5_storage(h5_store *s, bool measure, tenlode_storage *storage, tenlode_error *err);
tenlode_status h5_details(h5_store *s, tenlode_object *object, tenlode_error *err);
tenlode_status h5_user_block(h5_store *s, buffer *bytes, tenlode_error *err);

/* define.c */
tenlode_status h5_define(h5_store *s, const char *path, const store_definition *definition,
                         const void *elements, tenlode_error *err);

/* write.c */
tenlode_status h5_write(h5_store *s, const char *path, const tenlode_range *slice,
                        const void *elements, tenlode_error *err);
tenlode_status h5_write_chunk(h5_store *s, const char *path, const store_chunk *chunk,
                              tenlode_error *err);
tenlode_status h5_resize(h5_store *s, const char *path, const uint64_t *wanted, tenlode_error *err);

/* attrs.c */
tenlode_status h5_list_attrs(h5_store *s, const char *path, store_listing *listing,
                             tenlode_error *err);
tenlode_status h5_set_attr(h5_store *s, const char *path, const char *name,
                           const store_value *value, const void *elements, tenlode_error *err);
tenlode_status h5_remove_attr(h5_store *s, const char *path, const char *name, tenlode_error *err);

/* tree.c */
tenlode_status h5_make_group(h5_store *s, const char *path, uint32_t order, tenlode_error *err);
tenlode_status h5_make_type(h5_store *s, const char *path, const tenlode_type *type,
                            tenlode_error *err);
tenlode_status h5_make_link(h5_store *s, const char *path, const store_link *link,
                            tenlode_error *err);
tenlode_status h5_move(h5_store *s, const char *from, const char *to, tenlode_error *err);
tenlode_status h5_set_comment(h5_store *s, const char *path, const char *comment,
                              tenlode_error *err);
tenlode_status h5_remove(h5_store *s, const char *path, tenlode_error *err);

/* As h5_lookup(), if the answer is known without libhdf5. */
bool h5_recall_link(h5_store *s, const char *group, const char *name, size_t name_size,
                    store_link *link);

#endif
