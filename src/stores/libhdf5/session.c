#include "stores/libhdf5/session.h"

#include <errno.h>
#include <pthread.h>

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t library_once = PTHREAD_ONCE_INIT;
static hbool_t is_thread_safe;
static bool owes_library_close;

/*
 * libhdf5 would close itself at exit before handlers that the program registered earlier, which
 * may yet commit a file. If we are its first user, we close it after those instead.
 */
__attribute__((destructor)) static void close_library(void)
{
    if (owes_library_close)
        (void)H5close();
}

static void start_library(void)
{
    owes_library_close = H5dont_atexit() >= 0;
    if (H5is_library_threadsafe(&is_thread_safe) < 0)
        is_thread_safe = false;
}

void h5_lock(void)
{
    pthread_once(&library_once, start_library);
    if (!is_thread_safe)
        pthread_mutex_lock(&library_lock);
    errno = 0;
}

void h5_unlock(void)
{
    if (!is_thread_safe)
        pthread_mutex_unlock(&library_lock);
}

static herr_t note_closing(const char *name, size_t size, void *value)
{
    (void)name, (void)size;
    (*(h5_store **)value)->is_cut_off = true;
    return 0;
}

/* H5close() closes every property list, and so this property. H5atclose() is too new. */
tenlode_status h5_watch_library(h5_store *s, tenlode_error *err)
{
    H5_TRY(s->sentinel = H5Pcreate(H5P_ATTRIBUTE_CREATE));
    H5_TRY(H5Pinsert2(s->sentinel, "tenlode", sizeof(h5_store *), (void *)&s, NULL, NULL, NULL,
                      NULL, NULL, note_closing));
    return TENLODE_OK;
}

tenlode_status h5_check_store(const h5_store *s, tenlode_error *err)
{
    if (s->is_cut_off)
        return error_set(err, TENLODE_ERR_IO,
                         "the program has closed libhdf5 (H5close%s), which had the file open: "
                         "open it again",
                         s->is_parallel ? " or MPI_Finalize" : "");
    return driver_status(&s->files, err);
}

static tenlode_status status_of(const H5E_error2_t *step)
{
    if (step->min_num == H5E_NLINKS)
        return TENLODE_ERR_LIMIT;
    if (step->min_num == H5E_NOSPACE && step->maj_num == H5E_RESOURCE)
        return TENLODE_ERR_MEMORY;
    /* A message of a newer format than this libhdf5's. */
    if (step->min_num == H5E_UNSUPPORTED || strstr(step->desc, "bad version number for"))
        return TENLODE_ERR_UNSUPPORTED;
    return TENLODE_ERR_CORRUPT;
}

/* The innermost step says most, except that of a search for plugins. */
static herr_t take_cause(unsigned index, const H5E_error2_t *step, void *context)
{
    (void)index;
    if (!step->desc || step->maj_num == H5E_PLUGIN)
        return H5_ITER_CONT;
    error_format(context, status_of(step), "libhdf5: %s", step->desc);
    return H5_ITER_STOP;
}

tenlode_status h5_explain(h5_store *s, tenlode_error *err)
{
    const bool ran_out = s->lent_ran_out || errno == ENOMEM; /* a filter has no other way to say */
    error_format(err, TENLODE_ERR_CORRUPT, "libhdf5 failed, and gave no reason");
    (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_cause, err);
    (void)H5Eclear2(H5E_DEFAULT);

    if (s->files.read_failure.status != TENLODE_OK)
        *err = s->files.read_failure;
    else if (ran_out)
        (void)error_memory(err);
    else if (s->met_external_link)
        error_format(err, TENLODE_ERR_UNSUPPORTED,
                     "the path leads through an external link, into another file");
    return err->status;
}

hid_t h5_temporary(h5_store *s, hid_t id)
{
    if (id < 0)
        return id;
    if (s->temporary_count == H5_MOST_TEMPORARIES) {
        (void)H5Idec_ref(id);
        return H5I_INVALID_HID;
    }
    s->temporaries[s->temporary_count++] = id;
    return id;
}

void h5_release(h5_store *s, size_t count)
{
    while (s->temporary_count > count)
        (void)H5Idec_ref(s->temporaries[--s->temporary_count]);
}

herr_t h5_close_id(hid_t *id)
{
    const hid_t open = *id;
    *id = 0;
    return open > 0 && H5Idec_ref(open) < 0 ? -1 : 0;
}

tenlode_status h5_need_creation(h5_store *s, h5_object *tensor, tenlode_error *err)
{
    if (tensor->creation <= 0)
        H5_TRY(tensor->creation = H5Dget_create_plist(tensor->id));
    return TENLODE_OK;
}

void h5_drop_creation(const h5_store *s, h5_object *object)
{
    if (object->creation != s->tensor_creation)
        (void)h5_close_id(&object->creation);
    object->creation = 0;
}

tenlode_status h5_finish(h5_store *s, tenlode_status status, tenlode_error *err)
{
    h5_release(s, 0);
#if H5_VERSION_GE(1, 12, 0)
    for (size_t at = 0; at < s->references.size; at += sizeof(H5R_ref_t))
        (void)H5Rdestroy((H5R_ref_t *)(s->references.bytes + at));
#endif
    s->references.size = 0;
    arena_reset(&s->scratch);
    for (h5_object *object = s->objects; object < s->objects + H5_OPEN_OBJECTS; object++)
        if (object->about.value.layout == TENLODE_LAYOUT_VIRTUAL)
            h5_drop_creation(s, object);
    /* A read that failed may have been passed over. */
    if (status == TENLODE_OK && s->files.read_failure.status != TENLODE_OK) {
        *err = s->files.read_failure;
        status = err->status;
    }
    if (status != TENLODE_OK && s->is_changing) {
        if (status == TENLODE_ERR_UNSUPPORTED)
            err->status = TENLODE_ERR_IO; /* the other would promise that nothing has changed */
        driver_fail(&s->files, err);
    }
    s->is_changing = false;
    s->files.is_in_call = false;
    s->met_external_link = false;
    s->lent_ran_out = false;
    s->files.read_failure.status = TENLODE_OK;
    TRY(driver_status(&s->files, err));
    return status;
}
