#include "files.h"

#include <fcntl.h>
#include <unistd.h>

#include "tenlode/recognise.h"

bool file_has(tenlode_file *file, uint32_t capability)
{
    tenlode_file_info info;
    tenlode_describe_file(file, &info);
    return info.capabilities & capability;
}

tenlode_status open_for_reading(const arguments *args, const char *name, tenlode_file **file,
                                tenlode_error *err)
{
    const tenlode_open_options options = input_options(args);
    return hint_for_input(tenlode_open_recognising(name, TENLODE_READ, &options, file, err), err);
}

tenlode_status open_for_writing(const char *name, tenlode_mode mode,
                                const tenlode_open_options *options, tenlode_file **file,
                                tenlode_error *err)
{
    const tenlode_status status = tenlode_open(name, mode, options, file, err);
    const bool is_forced = status == TENLODE_ERR_EXISTS && mode != TENLODE_CREATE;
    return is_forced ? status : hint_for_output(status, err);
}

tenlode_status open_output(const arguments *args, const char *name, tenlode_file **file,
                           tenlode_error *err)
{
    tenlode_open_options options = output_options(args);
    options.flags |= TENLODE_OPEN_WHOLE;
    return open_for_writing(name, output_mode(args), &options, file, err);
}

tenlode_status open_for_change(const arguments *args, const char *name, tenlode_mode mode,
                               tenlode_file **file, tenlode_error *err)
{
    const tenlode_open_options options = output_options(args);
    return open_for_writing(name, mode, &options, file, err);
}

/* ADIOS2 would warn of "corrupt output", though the unfinished step is only left out. */
static void discard_quietly(tenlode_file *file)
{
    const int messages = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    const int nowhere = messages < 0 ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0) {
        dup2(nowhere, STDERR_FILENO);
        close(nowhere);
    }
    tenlode_discard(file);
    if (messages >= 0) {
        dup2(messages, STDERR_FILENO);
        close(messages);
    }
}

tenlode_status close_output(tenlode_file *file, tenlode_status status, tenlode_error *err)
{
    if (status == TENLODE_OK)
        return tenlode_close(file, err);
    if (file_has(file, TENLODE_HAS_STEPS))
        discard_quietly(file);
    else
        tenlode_discard(file);
    return status;
}
