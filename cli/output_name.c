#include "output_name.h"

#include <sys/stat.h>

#include "shorthands.h"

/* Any other unknown extension means HDF5, which goes by many. */
static const char *const foreign_extensions[] = {
    ".bin", ".circle",      ".csv", ".json",   ".jsonl", ".keras", ".onnx", ".pt",
    ".raw", ".safetensors", ".svg", ".tflite", ".tsv",   ".txt",   ".zarr", ".zip"};

bool are_one_file(const char *a, const char *b)
{
    struct stat facts[2];
    return stat(a, &facts[0]) == 0 && stat(b, &facts[1]) == 0 &&
           facts[0].st_dev == facts[1].st_dev && facts[0].st_ino == facts[1].st_ino;
}

tenlode_status check_output_name(const char *input, const char *output, tenlode_error *err)
{
    const char *extension = strrchr(output, '.');
    tenlode_status status = TENLODE_OK;
    if (are_one_file(input, output))
        status = error_set(err, TENLODE_ERR_ARGUMENT, "is the input too: choose another name");
    for (size_t i = 0; extension && i < COUNT_OF(foreign_extensions); i++)
        if (strcasecmp(extension, foreign_extensions[i]) == 0)
            status = error_set(err, TENLODE_ERR_ARGUMENT,
                               "this command writes .h5, .npy, .npz, .bp, .bp4, .bp5 and .sst, "
                               "not %s%s",
                               extension,
                               strcasecmp(extension, ".bin") == 0
                                   ? "; 'tenlode minmax merge' writes raw min-max files"
                                   : "");
    return error_place(err, status, output, NULL);
}
