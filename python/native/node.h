/* The base of every group, dataset, named type and attribute. */
#ifndef TENLODE_PYTHON_NODE_H
#define TENLODE_PYTHON_NODE_H

#include "call.h"

/* A dataset or an attribute. The rest is true while its `stamp` is the file's. */
typedef struct Tensor {
    Node base;
    tenlode_dtype plain; /* its dtype, if it holds the host's numbers and nothing more is to say */
    bool is_null;
    uint8_t rank; /* without the axes of its type */
    uint64_t shape[TENLODE_MAX_RANK];
} Tensor;

extern PyTypeObject Node_type, Container_type, Tensor_type;

/* The package's class for each tenlode_kind. */
extern PyTypeObject *node_classes[TENLODE_KIND_ATTR + 1];

/* `generation` is the file's at the time that `node` was found. */
PyObject *node_new(tenlode_kind kind, Handle *handle, const tenlode_node *node,
                   uint64_t generation);

/* As call_begin(), after following the object to where it is now. It sets c->at. */
int node_begin(call *c, Node *self, call_access access);

#define RUN(c, self, access, expression)                                                           \
    (node_begin(c, self, access) < 0 ? -1 : (call_release_gil(c), call_end(c, (expression))))

/* For what takes about a microsecond once it is cached. */
#define RUN_SHORT(c, self, access, expression)                                                     \
    (node_begin(c, self, access) < 0 ? -1 : (call_offer_gil(c), call_end(c, (expression))))

/* A call on two objects, which may be of two files. It reads the first. */
typedef struct call_pair {
    call outer, inner; /* the error goes in the latter */
    bool has_outer;
    tenlode_node first, second;
} call_pair;

/* As node_begin() and call_release_gil(), and as call_end(). */
int pair_begin(call_pair *pair, Node *first, Node *second, call_access to_second);
int pair_end(call_pair *pair, tenlode_status status);

/* The node of another object for a call on `self`, which must be of the same open file. */
int node_beside(Node *self, PyObject *other, tenlode_node *out);

/* Calls one of the package's methods, with up to two arguments that are not NULL. */
PyObject *node_call(void *self, const char *method, PyObject *first, PyObject *second);

/* What a Tensor keeps, as it is gathered without the GIL. */
typedef struct facts {
    tenlode_info info;
    uint32_t type_rank;
    tenlode_dtype plain;
} facts;

tenlode_status facts_gather(tenlode_node node, facts *out, tenlode_error *err);
void tensor_learn(Tensor *self, const facts *f);

/* Brings what it keeps up to date. */
int tensor_describe(Tensor *self);

/* Tables of methods, by job. */
extern PyMethodDef inspect_methods[], edit_methods[], define_methods[], batch_methods[],
    scale_methods[];

/* Stores a dense array of the host's numbers: 1 if it did, 0 if `value` is something else. */
int define_plain(Node *self, const char *path, const char *attr, PyObject *value);

#endif
