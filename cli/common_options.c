#include "common_options.h"

#include <math.h>
#include <string.h>

#include "shorthands.h"

static const struct {
    uint32_t set; /* 0: every command */
    option option;
} common[] = {
    {USES_FORCE, {"force", OPTION_FLAG, .help = "replace an existing output"}},
    {USES_EXCLUDES,
     {"exclude", OPTION_TEXTS, "GLOB", .help = "leave out these paths; may be given many times"}},
    {USES_EXCLUDES,
     {"exclude-attr", OPTION_TEXTS, "GLOB", .help = "likewise, the attributes of these names"}},
    {USES_STORAGE,
     {"filter", OPTION_TEXT, "NAME[:LEVEL]",
      .help = "compress with none, deflate, lzf, zstd, lz4, blosc, bitshuffle or bzip2"}},
    {USES_STORAGE,
     {"chunks", OPTION_TEXT, "A,B,...", .help = "a new chunk shape, for tensors of that rank"}},
    {USES_COMPRESSION,
     {"deflate", OPTION_COUNT, "N", "shuffle, then compress at this level (1 to 9)", .most = 9}},
    {USES_COMPRESSION, {"no-shuffle", OPTION_FLAG, .help = "compress without shuffling"}},
    {USES_COMPRESSION, {"fletcher32", OPTION_FLAG, .help = "add a checksum to each chunk"}},
    {USES_COMPRESSION,
     {"codec", OPTION_TEXT, "NAME[:K=V,...]", .help = "compress with this ADIOS2 operator"}},
    {USES_ADIOS_OUTPUT,
     {"layout", OPTION_CHOICE, "native|variables", .help = "how ADIOS2 output holds attributes"}},
    {USES_ADIOS_OUTPUT, {"no-wait", OPTION_FLAG, .help = "start a stream without a reader"}},
    {USES_ADIOS_OUTPUT,
     {"drop-steps", OPTION_FLAG, .help = "drop steps when a stream's reader falls behind"}},
    {USES_OUTPUT,
     {"writer", OPTION_CHOICE, "auto|direct|libhdf5", .help = "the code that writes HDF5"}},
    {USES_OUTPUT, {"no-sync", OPTION_FLAG, .help = "do not wait for the disk: for scratch data"}},
    {USES_INPUT,
     {"reader", OPTION_CHOICE, "auto|direct|libhdf5", .help = "the code that reads HDF5"}},
    {USES_INPUT,
     {"threads", OPTION_COUNT, "N", "threads to use (default: the cores available)", .least = 1,
      .most = INFINITY}},
    {USES_INPUT,
     {"ignore-writer", OPTION_FLAG, .help = "read a file that a writer holds, or left open"}},
    {USES_INPUT,
     {"allow-outside", OPTION_FLAG, .help = "follow references out of the file's folder tree"}},
    {USES_STEPS, {"step", OPTION_COUNT, "N", .help = "read this step of ADIOS2 input, from 0"}},
    {USES_STEPS,
     {"timeout", OPTION_NUMBER, "SECONDS", "longest wait for a stream's other end (default: 30)",
      .most = INFINITY}},
    {USES_STEPS, {"parameters", OPTION_TEXT, "K=V,...", .help = "for the ADIOS2 engine"}},
    {0, {"help", OPTION_FLAG, .help = "show help", .letter = 'h'}},
    {0, {"version", OPTION_FLAG, .help = "show the version"}},
};

/* A command's own option hides a common one of the same name. */
static void add(option_list *list, const option *o)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i]->name, o->name) == 0)
            return;
    if (list->count < MAX_OPTIONS)
        list->items[list->count++] = o;
}

option_list list_options(const command *c, uint32_t uses)
{
    option_list list = {0};
    for (const option *o = c ? c->options : NULL; o && o->name; o++)
        add(&list, o);
    for (const option *o = c ? c->shared_options : NULL; o && o->name; o++)
        add(&list, o);
    list.own_count = list.count;
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (common[i].set == 0 || (common[i].set & uses))
            add(&list, &common[i].option);
    return list;
}
