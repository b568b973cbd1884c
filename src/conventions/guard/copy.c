#include "base/glob.h"
#include "base/node_error.h"
#include "base/options.h"
#include "conventions/guard/arrivals.h"
#include "conventions/guard/netcdf.h"
#include "conventions/guard/removal.h"
#include "tenlode/guard.h"

typedef struct guarded_copy {
    tenlode_node source;
    tenlode_node to;
    const char *to_path;
    bool fills_root;
    tenlode_copy_options options;
    survey links; /* first those that are replaced, then those that are made */
    arrivals arrivals;
    buffer path;
} guarded_copy;

static bool is_group(tenlode_node at, const char *path)
{
    tenlode_link_info *link = NULL;
    tenlode_info info;
    const bool is_hard = tenlode_describe_link(at, path, &link, NULL) == TENLODE_OK &&
                         link->kind == TENLODE_LINK_HARD;
    tenlode_free(link);
    return is_hard && tenlode_describe(at, path, &info, NULL) == TENLODE_OK &&
           info.kind == TENLODE_KIND_GROUP;
}

/* Only a group replaces a group. Otherwise the copy will say that the name is taken. */
static tenlode_status add_link(guarded_copy *c, const tenlode_entry *coming, tenlode_error *err)
{
    const tenlode_node at = c->fills_root ? c->links.root : c->to;
    const char *path = c->fills_root ? coming->name : c->to_path;
    if (globs_match_path(c->options.exclude, coming->path) ||
        (coming->info.kind != TENLODE_KIND_GROUP && is_group(at, path)))
        return TENLODE_OK;
    return survey_add_link(&c->links, at, path, err);
}

/* The target's links that have the names which the copy brings. The root itself stays. */
static tenlode_status find_links(guarded_copy *c, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    TRY(tenlode_walk_open(c->source, NULL,
                          c->fills_root ? TENLODE_WALK_CREATION_ORDER : TENLODE_WALK_SELF, &walk,
                          err));
    tenlode_status status;
    const tenlode_entry *entry = NULL;
    do
        status = tenlode_walk_next(walk, &entry, err);
    while (status == TENLODE_OK && entry && (status = add_link(c, entry, err)) == TENLODE_OK &&
           c->fills_root);
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status refuse_overlap(const char *path, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_ARGUMENT, "%s is both copied and replaced", path);
}

static tenlode_status check_group(void *context, const tenlode_entry *entry, tenlode_error *err)
{
    const survey *replaced = context;
    uint64_t id = 0;
    if (entry->info.kind == TENLODE_KIND_GROUP)
        TRY(survey_id(entry->node, &id, err));
    return id == replaced->parent_id ? refuse_overlap(survey_links(replaced)->path, err)
                                     : TENLODE_OK;
}

static tenlode_status make_room(guarded_copy *c, tenlode_error *err)
{
    TRY(find_links(c, err));
    if (c->source.file == c->to.file && survey_link_count(&c->links)) {
        TRY(survey_path(c->source, &c->path, err));
        for (size_t i = 0; i < survey_link_count(&c->links); i++)
            if (path_is_within((const char *)c->path.bytes, survey_links(&c->links)[i].path))
                return refuse_overlap((const char *)c->path.bytes, err);
        TRY(survey_below(c->source, check_group, &c->links, err));
    }
    return remove_links(&c->links, err);
}

/* A file that is copied whole into an empty one needs no fitting. */
static tenlode_status is_whole(guarded_copy *c, bool *answer, tenlode_error *err)
{
    tenlode_object *root = NULL;
    *answer = c->fills_root && tenlode_node_path(c->source, NULL, 0) == 1 &&
              !(c->options.exclude && c->options.exclude[0]) &&
              !(c->options.scope & TENLODE_COPY_SHALLOW);
    if (*answer)
        TRY(tenlode_describe_object(c->links.root, NULL, &root, err));
    *answer = root && root->link_count == 0;
    tenlode_free(root);
    return TENLODE_OK;
}

static tenlode_status copy(guarded_copy *c, tenlode_error *err)
{
    tenlode_node target;
    bool needs_no_fitting = false;
    const bool names_no_link = !c->to_path[strspn(c->to_path, "/.")];
    c->fills_root = names_no_link && tenlode_find(c->to, c->to_path, &target, NULL) == TENLODE_OK &&
                    tenlode_node_path(target, NULL, 0) == 1;
    TRY(is_whole(c, &needs_no_fitting, err));
    if (needs_no_fitting)
        return tenlode_copy(c->source, NULL, c->to, c->to_path, &c->options, err);
    if (!(c->options.scope & TENLODE_COPY_NEW))
        TRY(make_room(c, err));
    TRY(arrivals_begin(&c->arrivals, c->source.file, c->to.file, &c->options, err));
    TRY(tenlode_copy(c->source, NULL, c->to, c->to_path, &c->options, err));
    bool has_netcdf = c->arrivals.was_netcdf;
    if (!has_netcdf && c->source.file != c->to.file && is_hdf5(c->source))
        TRY(netcdf_detect(tenlode_root(c->source.file), &has_netcdf, err));
    if (!has_netcdf)
        return TENLODE_OK;
    TRY(find_links(c, err));
    return arrivals_fit(&c->arrivals, &c->links, err);
}

tenlode_status tenlode_copy_guarded(tenlode_node from, const char *from_path, tenlode_node to,
                                    const char *to_path, const tenlode_copy_options *options,
                                    tenlode_error *err)
{
    if (!from.file || !is_hdf5(to))
        return tenlode_copy(from, from_path, to, to_path, options, err);
    tenlode_error own = {0};
    guarded_copy c = {
        .to = to, .to_path = to_path ? to_path : "", .links.root = tenlode_root(to.file)};
    tenlode_status status = options_copy(&c.options, sizeof c.options, options, &own);
    c.options.struct_size = sizeof c.options;
    if (status == TENLODE_OK)
        status = tenlode_find(from, from_path, &c.source, &own);
    if (status == TENLODE_OK)
        status = copy(&c, &own);
    survey_end(&c.links);
    arrivals_end(&c.arrivals);
    buffer_free(&c.path);
    tenlode_file_info file;
    tenlode_describe_file(to.file, &file);
    return error_deliver(err, error_place(&own, status, file.name, NULL), &own);
}
