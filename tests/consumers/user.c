/* A user's program: it writes a file, updates it through the libhdf5 module, and reads it back. */
#include <stdio.h>
#include <string.h>

#include <tenlode/tenlode.h>

/* The library has a function of this name too, which must stay out of the way. */
int io_open(void);
int io_open(void)
{
    return 0;
}

static tenlode_status put(tenlode_mode mode, const char *text, tenlode_error *err)
{
    tenlode_file *file = NULL;
    tenlode_status status = tenlode_open("user.h5", mode, NULL, &file, err);
    if (status == TENLODE_OK)
        status = tenlode_write_text(tenlode_root(file), "word", text, NULL, err);
    if (status == TENLODE_OK)
        return tenlode_close(file, err);
    tenlode_discard(file);
    return status;
}

int main(void)
{
    tenlode_error err;
    tenlode_file *file = NULL;
    char *word = NULL;
    if (put(TENLODE_REPLACE, "old", &err) || put(TENLODE_UPDATE, "new", &err) ||
        tenlode_open("user.h5", TENLODE_READ, NULL, &file, &err) ||
        tenlode_read_text(tenlode_root(file), "word", &word, &err))
        fprintf(stderr, "%s\n", err.message);
    const int is_right = word && strcmp(word, "new") == 0;
    tenlode_free(word);
    tenlode_discard(file);
    return is_right ? io_open() : 1;
}
