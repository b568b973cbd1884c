/*
 * ours_read FILE tensor PATH [THREADS]: reads floats, and prints the last one and the seconds.
 * ours_read FILE paths LIST: reads the two floats at each path of the list, and prints a sum.
 * ours_read FILE batch LIST: likewise, in one call.
 * ours_read FILE attribute NAME: prints a string attribute of the root.
 */
#include "peers/read_jobs.h"
#include "tenlode/batch.h"

static tenlode_error err;

static tenlode_status read_tensor(tenlode_node root, const char *path)
{
    tenlode_info info;
    tenlode_status status = tenlode_describe(root, path, &info, &err);
    if (status != TENLODE_OK)
        return status;
    float *floats = warm_floats(info.count);
    const double start = seconds_now();
    status = tenlode_read(root, path, TENLODE_F32, floats, info.count, NULL, &err);
    printf("%.9g %.9f\n", floats[info.count - 1], seconds_now() - start);
    free(floats);
    return status;
}

static tenlode_status read_paths(tenlode_node root, const char *name)
{
    FILE *list = fopen(name, "r");
    tenlode_status status = TENLODE_OK;
    float pair[2] = {0};
    double sum = 0;

    for (const char *path; status == TENLODE_OK && (path = next_path(list)); sum += pair[1])
        status = tenlode_read(root, path, TENLODE_F32, pair, 2, NULL, &err);
    printf("%.9g\n", sum);
    return status;
}

static tenlode_status read_batch(tenlode_node root, const char *name)
{
    FILE *list = fopen(name, "r");
    if (!list || fseek(list, 0, SEEK_END) != 0)
        exit(1);
    const size_t size = (size_t)ftell(list);
    char *text = malloc(size + 1);
    const char **paths = (const char **)malloc((size + 1) * sizeof *paths);
    if (!text || !paths || fseek(list, 0, SEEK_SET) != 0 || fread(text, 1, size, list) != size)
        exit(1);
    fclose(list);
    size_t count = 0;
    for (char *line = text, *end; (end = memchr(line, '\n', size - (size_t)(line - text)));
         line = end + 1) {
        *end = 0;
        paths[count++] = line;
    }

    float *pairs = warm_floats(2 * count + 1);
    const tenlode_status status = tenlode_read_stacked(root, paths, count, TENLODE_F32, 1,
                                                       (uint64_t[]){2}, pairs, NULL, &err);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += pairs[2 * i + 1];
    printf("%.9g\n", sum);
    free(pairs);
    free((void *)paths);
    free(text);
    return status;
}

static tenlode_status read_attribute(tenlode_node root, const char *name)
{
    char *text = NULL;
    const tenlode_status status = tenlode_read_attr_text(root, NULL, name, &text, &err);
    if (status == TENLODE_OK)
        puts(text);
    tenlode_free(text);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.threads = argc > 4 ? (uint32_t)atoi(argv[4]) : 0);
    tenlode_file *file = NULL;
    tenlode_status status = tenlode_open(argv[1], TENLODE_READ, &options, &file, &err);

    if (status == TENLODE_OK)
        status = (strcmp(argv[2], "tensor") == 0  ? read_tensor
                  : strcmp(argv[2], "paths") == 0 ? read_paths
                  : strcmp(argv[2], "batch") == 0 ? read_batch
                                                  : read_attribute)(tenlode_root(file), argv[3]);
    if (status != TENLODE_OK)
        fprintf(stderr, "%s\n", err.message);
    tenlode_discard(file);
    return status != TENLODE_OK;
}
