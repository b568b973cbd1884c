/* Asking about objects, links, attributes and storage. */
#include "type.h"

/* The kind, order flags, id, hard links and the number of links in it. */
static PyObject *describe_object(Node *self, PyObject *args)
{
    call c;
    const char *path = NULL;
    tenlode_object *o = NULL;
    PyObject *result = NULL;
    if (PyArg_ParseTuple(args, "|y", &path) &&
        RUN_SHORT(&c, self, CALL_READ, tenlode_describe_object(c.at, path, &o, &c.err)) == 0)
        result = Py_BuildValue("iIKKK", o->kind, o->order, o->id, o->hard_links, o->link_count);
    tenlode_free(o);
    return result;
}

/* A path that leads through a dataset is as missing as any. */
static tenlode_status unless_missing(tenlode_status status, bool *is_found)
{
    *is_found = status == TENLODE_OK;
    return status == TENLODE_ERR_NOT_FOUND || status == TENLODE_ERR_TYPE ? TENLODE_OK : status;
}

/* The kind, target and target file, or None. */
static PyObject *describe_link(Node *self, PyObject *args)
{
    call c;
    name path = {0};
    bool is_found = false;
    tenlode_link_info *link = NULL;
    PyObject *result = NULL;
    if (PyArg_ParseTuple(args, "O&", name_from, &path) &&
        RUN_SHORT(
            &c, self, CALL_READ,
            unless_missing(tenlode_describe_link(c.at, path.text, &link, &c.err), &is_found)) == 0)
        result = is_found ? Py_BuildValue("iNy", link->kind, name_object(link->target),
                                          link->target_file)
                          : Py_NewRef(Py_None);
    Py_XDECREF(path.encoded);
    tenlode_free(link);
    return result;
}

static PyObject *stored_type(Node *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    tenlode_type *type = NULL;
    if (RUN_SHORT(&c, self, CALL_READ, tenlode_describe_type(c.at, NULL, &type, &c.err)) == 0)
        return type_object(type);
    tenlode_free(type);
    return NULL;
}

/* The name, format, capabilities, size and backend of the file that holds the object. */
static PyObject *describe_file(Node *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    tenlode_file_info info;
    if (node_begin(&c, self, CALL_READ) < 0)
        return NULL;
    tenlode_describe_file(c.at.file, &info);
    PyObject *file_name = PyBytes_FromString(info.name);
    (void)call_end(&c, TENLODE_OK);
    return Py_BuildValue("NiIKi", file_name, info.format, info.capabilities, info.size,
                         info.backend);
}

/* The object with that id, as a plain node. */
static PyObject *find_id(Node *self, PyObject *args)
{
    call c;
    unsigned long long id = 0;
    tenlode_node found;
    if (!PyArg_ParseTuple(args, "K", &id) ||
        RUN(&c, self, CALL_READ, tenlode_find_id(c.at.file, id, &found, &c.err)) < 0)
        return NULL;
    return node_new(TENLODE_KIND_UNKNOWN, self->handle, &found, self->generation);
}

/* ---- Storage ---- */

static PyObject *filter_object(const void *item)
{
    const tenlode_filter *f = item;
    return Py_BuildValue("Iy#N", f->id, f->parameter_count ? (const char *)f->parameters : "",
                         (Py_ssize_t)(f->parameter_count * sizeof(uint32_t)),
                         name_object(f->name && f->name[0] ? f->name : tenlode_filter_name(f->id)));
}

static PyObject *mapping_object(const void *item)
{
    const tenlode_mapping *m = item;
    return Py_BuildValue("yNNN", m->file, name_object(m->path), region_object(&m->source),
                         region_object(&m->target));
}

static PyObject *external_object(const void *item)
{
    const tenlode_external *e = item;
    return Py_BuildValue("NKK", PyUnicode_DecodeFSDefault(e->file), e->offset, e->size);
}

static PyObject *list_of(const void *items, uint64_t count, size_t size,
                         PyObject *(*convert)(const void *))
{
    PyObject *list = PyList_New(0);
    for (uint64_t i = 0; list && i < count; i++)
        if (list_take(list, convert((const char *)items + i * size)) < 0)
            Py_CLEAR(list);
    return list;
}

/* The fields of _storage.Storage. */
static PyObject *describe_storage(Node *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    tenlode_storage *s = NULL;
    PyObject *result = NULL;
    if (RUN_SHORT(&c, self, CALL_READ, tenlode_describe_storage(c.at, NULL, 0, &s, &c.err)) == 0)
        result = Py_BuildValue(
            "iNNNNiNN", s->layout, extents_object(s->rank, s->max_shape),
            s->chunk ? extents_object(s->rank, s->chunk) : Py_NewRef(Py_None),
            list_of(s->filters, s->filter_count, sizeof *s->filters, filter_object),
            PyBool_FromLong(s->has_fill), s->fill_time,
            list_of(s->mappings, s->mapping_count, sizeof *s->mappings, mapping_object),
            list_of(s->externals, s->external_count, sizeof *s->externals, external_object));
    tenlode_free(s);
    return result;
}

static PyObject *stored_bytes(Node *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    tenlode_storage *s = NULL;
    const int status =
        RUN(&c, self, CALL_READ,
            tenlode_describe_storage(c.at, NULL, TENLODE_STORAGE_MEASURE, &s, &c.err));
    PyObject *result = status < 0 ? NULL : PyLong_FromUnsignedLongLong(s->stored_bytes);
    tenlode_free(s);
    return result;
}

/* The bytes of the tenlode_range of each axis of each box, the number of boxes, and the rank. */
static PyObject *stored_boxes(Node *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    tenlode_info info;
    tenlode_range *boxes = NULL;
    uint64_t count = 0;
    PyObject *result = NULL;
    if (RUN_SHORT(&c, self, CALL_READ, tenlode_describe(c.at, NULL, &info, &c.err)) == 0 &&
        RUN(&c, self, CALL_READ, tenlode_stored_boxes(c.at, NULL, &boxes, &count, &c.err)) == 0)
        result = Py_BuildValue("y#KI", boxes ? (const char *)boxes : "",
                               (Py_ssize_t)(count * info.rank * sizeof *boxes), count, info.rank);
    tenlode_free(boxes);
    return result;
}

/* ---- Attributes ---- */

static tenlode_status find_attr_facts(tenlode_node at, const char *attr, tenlode_node *found,
                                      facts *f, tenlode_error *err)
{
    const tenlode_status status = tenlode_find_attr(at, NULL, attr, found, err);
    return status == TENLODE_OK ? facts_gather(*found, f, err) : status;
}

static PyObject *find_attr(Node *self, PyObject *key)
{
    call c;
    facts f;
    name attr;
    tenlode_node found;
    if (!name_from(key, &attr))
        return NULL;
    const int status =
        RUN_SHORT(&c, self, CALL_READ, find_attr_facts(c.at, attr.text, &found, &f, &c.err));
    Py_XDECREF(attr.encoded);
    if (status < 0)
        return NULL;
    const uint64_t stamp = self->handle->first->stamp;
    Tensor *made = (Tensor *)node_new(TENLODE_KIND_ATTR, self->handle, &found, self->generation);
    if (made) {
        tensor_learn(made, &f);
        made->base.stamp = stamp;
    }
    return (PyObject *)made;
}

static PyObject *attr_count(Node *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    tenlode_info info;
    if (RUN_SHORT(&c, self, CALL_READ, tenlode_describe(c.at, NULL, &info, &c.err)) < 0)
        return NULL;
    return PyLong_FromUnsignedLongLong(info.attr_count);
}

/* ---- Walking ---- */

/* Writes each name or path to `names`, after a byte that says whether it is a link. */
static tenlode_status gather(call *c, uint32_t flags, uint64_t most, FILE *names)
{
    tenlode_walk *walk = NULL;
    tenlode_status status = tenlode_walk_open(c->at, NULL, flags, &walk, &c->err);
    for (uint64_t count = 1; status == TENLODE_OK && count <= most; count++) {
        const tenlode_entry *entry = NULL;
        status = tenlode_walk_next(walk, &entry, &c->err);
        if (!entry)
            break;
        const bool is_link = entry->info.kind == TENLODE_KIND_LINK;
        (void)fputc_unlocked(is_link ? 'L' : 'O', names);
        (void)fputs_unlocked(flags & TENLODE_WALK_RECURSIVE ? entry->path : entry->name, names);
        (void)fputc_unlocked(0, names);
        if (count % 1024 == 0 && callback_check_signals(NULL, count, 0))
            break;
    }
    tenlode_walk_close(walk);
    return status;
}

/* Names; or for a recursive walk, (path, is_link). No Python code runs while the walk is open. */
static PyObject *walk(Node *self, PyObject *args)
{
    unsigned flags = 0;
    unsigned long long most = UINT64_MAX - 1;
    if (!PyArg_ParseTuple(args, "I|K", &flags, &most))
        return NULL;
    char *text = NULL;
    size_t size = 0;
    FILE *names = open_memstream(&text, &size);
    if (!names)
        return PyErr_NoMemory();
    call c;
    const int status = RUN(&c, self, CALL_READ, gather(&c, flags, most, names));
    const bool is_lost = ferror(names) | (fclose(names) != 0);
    PyObject *list = status < 0 ? NULL : is_lost ? PyErr_NoMemory() : PyList_New(0);
    for (const char *next = text; list && next < text + size; next += strlen(next) + 1) {
        PyObject *item = name_object(next + 1);
        if (flags & TENLODE_WALK_RECURSIVE)
            item = Py_BuildValue("NO", item, next[0] == 'L' ? Py_True : Py_False);
        if (list_take(list, item) < 0)
            Py_CLEAR(list);
    }
    free(text);
    return list;
}

PyMethodDef inspect_methods[] = {{"_describe", METHOD(describe_object), METH_VARARGS, NULL},
                                 {"_describe_link", METHOD(describe_link), METH_VARARGS, NULL},
                                 {"_describe_file", METHOD(describe_file), METH_NOARGS, NULL},
                                 {"_describe_storage", METHOD(describe_storage), METH_NOARGS, NULL},
                                 {"_stored_bytes", METHOD(stored_bytes), METH_NOARGS, NULL},
                                 {"_stored_boxes", METHOD(stored_boxes), METH_NOARGS, NULL},
                                 {"_stored_type", METHOD(stored_type), METH_NOARGS, NULL},
                                 {"_find_id", METHOD(find_id), METH_VARARGS, NULL},
                                 {"_find_attr", METHOD(find_attr), METH_O, NULL},
                                 {"_attr_count", METHOD(attr_count), METH_NOARGS, NULL},
                                 {"_walk", METHOD(walk), METH_VARARGS, NULL},
                                 {NULL}};
