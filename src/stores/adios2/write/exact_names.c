#include "stores/adios2/write/exact_names.h"

#include "stores/adios2/names.h"
#include "stores/adios2/write/objects.h"

static bool may_take(const writer *w, const char *flat_name)
{
    return flat_name && !writer_uses_variables(w) && strlen(flat_name) <= LONGEST_NAME;
}

/* What is left of `path` after the part that the name spells, or NULL if it spells another. */
static const char *after_name(const char *path, const char *flat_name)
{
    tenlode_text rest = {flat_name, strlen(flat_name)};
    for (tenlode_text part; (part = name_next_part(&rest)).size; path += 1 + part.size) {
        if (*path != '/' || strncmp(path + 1, part.bytes, part.size) != 0)
            return NULL;
    }
    return path;
}

static bool is_namesake_suffix(const char *rest)
{
    return rest && *rest == NAMESAKE_MARK && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")];
}

/* A namesake shows under its suffix only beside another spelling. */
static bool is_other_spelling(const char *taken, const char *flat_name)
{
    return taken && strcmp(taken, flat_name) != 0;
}

static tenlode_status keep_name(writer *w, const char *flat_name, const char **kept,
                                tenlode_error *err)
{
    const char *copy = arena_text(&w->tree.memory, flat_name, strlen(flat_name));
    if (!copy)
        return error_memory(err);
    *kept = copy;
    return TENLODE_OK;
}

tenlode_status writer_name_tensor(writer *w, bp_node *node, const char *flat_name,
                                  tenlode_error *err)
{
    if (node->stored_name || !may_take(w, flat_name))
        return TENLODE_OK;
    const char *rest = after_name(node->path, flat_name);
    bool fits = rest && (!*rest || strcmp(rest, DATA_SUFFIX) == 0);
    if (is_namesake_suffix(rest)) {
        const bp_node *first = bp_tree_peek(&w->tree, flat_name);
        fits = first && is_other_spelling(first->stored_name, flat_name);
    }
    return fits ? keep_name(w, flat_name, &node->stored_name, err) : TENLODE_OK;
}

tenlode_status writer_name_attr(writer *w, bp_attr *attr, const char *flat_name, tenlode_error *err)
{
    if (attr->form.dtype != TENLODE_NO_DTYPE || !may_take(w, flat_name))
        return TENLODE_OK;
    const char *rest = after_name(attr->path, flat_name);
    bool fits = rest && !*rest;
    if (is_namesake_suffix(rest)) {
        const char *slash = strrchr(flat_name, '/');
        bp_attr *first = NULL;
        TRY(bp_tree_attr(&w->tree, attr->owner, slash ? slash + 1 : flat_name, false, &first, err));
        fits = first && is_other_spelling(first->stored_name, flat_name);
    }
    return fits ? keep_name(w, flat_name, &attr->stored_name, err) : TENLODE_OK;
}
