#include "stores/numpy/member_name.h"

#include "base/error.h"
#include "stores/numpy/numpy.h"
#include "stores/numpy/unicode.h"

/* What the ZIP format allows. */
#define MAX_MEMBER_NAME UINT16_MAX

tenlode_status member_name_check(const char *path, tenlode_error *err)
{
    const tenlode_text text = {path, strlen(path)};

    if (text.size + strlen(NPY_SUFFIX) > MAX_MEMBER_NAME || utf8_to_codes(text, NULL) == SIZE_MAX)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "an .npz file cannot hold a path that is this long, or not UTF-8");
    for (const char *c = path; *c; c++)
        if ((unsigned char)*c < ' ')
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "an .npz file cannot hold a path with a control character");
    /* Whoever unpacks the archive would write outside the folder. */
    if (strstr(path, "/../") || strstr(path, "..\\") || path[1] == '\\')
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "an .npz file cannot hold a path that leads out of it");
    return TENLODE_OK;
}

/* Where the reader puts a member: at its name less the suffix, unless that is a group. */
static tenlode_status find_member(tree_store *tree, const char *name, arena *memory,
                                  tree_node **node, tenlode_error *err)
{
    const size_t size = strlen(name), suffix_size = strlen(NPY_SUFFIX);
    *node = NULL;
    if (size < suffix_size || strcmp(name + size - suffix_size, NPY_SUFFIX) != 0)
        return TENLODE_OK;
    const char *stem = arena_text(memory, name, size - suffix_size);
    if (!stem)
        return error_memory(err);
    *node = tree_find(tree, stem);
    if (*node && !(*node)->tensor)
        *node = tree_find(tree, name);
    return TENLODE_OK;
}

tenlode_status member_name_choose(tree_store *tree, const tree_node *node, const char *path,
                                  const char *given, arena *memory, const char **name,
                                  tenlode_error *err)
{
    for (int is_own = !given; is_own <= 1; is_own++) {
        tree_node *found;
        *name = is_own ? path + 1 : given;
        TRY(find_member(tree, *name, memory, &found, err));
        if (found == node)
            return TENLODE_OK;
    }
    char *spelled = arena_alloc(memory, strlen(path) + strlen(NPY_SUFFIX));
    if (!(*name = spelled))
        return error_memory(err);
    memcpy(stpcpy(spelled, path + 1), NPY_SUFFIX, sizeof NPY_SUFFIX);
    return TENLODE_OK;
}
