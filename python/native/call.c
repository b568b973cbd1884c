#include "call.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

Handle *open_handles;

static _Thread_local call *innermost;
static atomic_uint calls_without_gil;

/* Threads that wait for any file sleep here, and each looks again when `wakings` changes. */
static pthread_mutex_t sleep_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static uint64_t wakings;

static void wake_all(void)
{
    pthread_mutex_lock(&sleep_lock);
    wakings++;
    pthread_cond_broadcast(&woken);
    pthread_mutex_unlock(&sleep_lock);
}

static void sleep_until_woken(void)
{
    const uint64_t seen = wakings;
    PyThreadState *released = PyEval_SaveThread();
    pthread_mutex_lock(&sleep_lock);
    while (wakings == seen)
        pthread_cond_wait(&woken, &sleep_lock);
    pthread_mutex_unlock(&sleep_lock);
    PyEval_RestoreThread(released);
}

static bool has_room(const Handle *first, bool alone)
{
    return !first->users || (!alone && !first->is_taken_alone);
}

bool call_is_within(const Handle *handle)
{
    for (const call *c = innermost; c; c = c->outer)
        if (c->handle && c->handle->first == handle->first)
            return true;
    return false;
}

/* In the order of arrival: a thread that reads without pause must not keep the others out. */
static int wait_for_turn(Handle *handle, bool alone)
{
    Handle *first = handle->first;
    if (call_is_within(handle)) {
        if (has_room(first, alone))
            return 0;
        PyErr_Format(PyExc_RuntimeError, "%s: the file cannot be used from within a call on it",
                     PyBytes_AS_STRING(handle->name));
        return -1;
    }
    const uint64_t ticket = first->next_ticket++;
    while (first->served_ticket != ticket || !has_room(first, alone))
        sleep_until_woken();
    first->served_ticket++;
    wake_all();
    return 0;
}

/* In a forked child. The parent's file is never released: its nodes are asked for their paths. */
static int reopen(Handle *self)
{
    tenlode_error err;
    tenlode_file *file = NULL;
    tenlode_status status =
        tenlode_open(PyBytes_AS_STRING(self->full_name), TENLODE_READ, &self->options, &file, &err);
    if (status == TENLODE_OK && self->step)
        status = tenlode_step_seek(file, self->step, &err);
    if (status != TENLODE_OK) {
        tenlode_discard(file);
        return raise_open_error(&err);
    }
    self->file = file;
    self->state = HANDLE_OPEN;
    return 0;
}

static int check_usable(Handle *handle, call_access access)
{
    const char *file_name = PyBytes_AS_STRING(handle->name);
    if (handle->state == HANDLE_TO_REOPEN && reopen(handle) < 0)
        return -1;
    if (handle->state == HANDLE_CLOSED) {
        PyErr_Format(PyExc_ValueError, "%s: the file is closed", file_name);
        return -1;
    }
    if (handle->state == HANDLE_LEFT_BEHIND) {
        PyErr_Format(PyExc_RuntimeError,
                     "%s: the file belongs to the process that this one was forked from",
                     file_name);
        return -1;
    }
    return access == CALL_WRITE && !handle->is_writable ? raise_read_only(file_name) : 0;
}

int call_begin(call *c, Handle *handle, call_access access)
{
    c->handle = handle;
    c->released = NULL;
    c->raised = NULL;
    if (handle) {
        Handle *first = handle->first;
        const bool alone = access != CALL_READ || handle->is_alone;
        if ((first->served_ticket != first->next_ticket || !has_room(first, alone)) &&
            wait_for_turn(handle, alone) < 0)
            return -1;
        if ((handle->state != HANDLE_OPEN || access == CALL_WRITE) &&
            check_usable(handle, access) < 0)
            return -1;
        first->users++;
        first->is_taken_alone = alone;
    }
    c->outer = innermost;
    innermost = c;
    return 0;
}

void call_release_gil(call *c)
{
    atomic_fetch_add_explicit(&calls_without_gil, 1, memory_order_relaxed);
    c->released = PyEval_SaveThread();
}

void call_offer_gil(call *c)
{
    /* Other threads come and go without the GIL, so the list is compared but never followed. */
    PyThreadState *own = PyThreadState_Get();
    if (PyInterpreterState_ThreadHead(own->interp) != own || PyThreadState_Next(own))
        call_release_gil(c);
}

bool call_retake_gil(call *c)
{
    PyThreadState *released = c->released;
    if (!released)
        return false;
    c->released = NULL;
    atomic_fetch_sub_explicit(&calls_without_gil, 1, memory_order_release);
    PyEval_RestoreThread(released);
    return true;
}

int call_end(call *c, tenlode_status status)
{
    (void)call_retake_gil(c);
    innermost = c->outer;
    if (c->handle) {
        Handle *first = c->handle->first;
        first->users--;
        if (first->served_ticket != first->next_ticket)
            wake_all();
    }
    if (c->raised) {
        PyErr_Restore(Py_NewRef(Py_TYPE(c->raised)), c->raised,
                      PyException_GetTraceback(c->raised));
        return -1;
    }
    return status == TENLODE_OK ? 0 : raise_error(&c->err);
}

bool callback_begin(callback *back)
{
    back->call = innermost;
    back->was_released = call_retake_gil(innermost);
    return !innermost->raised;
}

bool callback_end(callback *back)
{
    call *c = back->call;
    if (c->raised) {
        PyErr_Clear();
    } else if (PyErr_Occurred()) {
        PyObject *class = NULL;
        PyObject *traceback = NULL;
        PyErr_Fetch(&class, &c->raised, &traceback);
        PyErr_NormalizeException(&class, &c->raised, &traceback);
        if (traceback)
            PyException_SetTraceback(c->raised, traceback);
        Py_XDECREF(class);
        Py_XDECREF(traceback);
    }
    if (back->was_released)
        call_release_gil(c);
    return c->raised != NULL;
}

int32_t callback_check_signals(void *context, uint64_t objects, uint64_t bytes)
{
    (void)context, (void)objects, (void)bytes;
    /* Each look can cost a wait for the GIL. */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    const int64_t tick = (int64_t)now.tv_sec * 20 + now.tv_nsec / 50000000;
    static _Thread_local int64_t last_tick;
    if (tick == last_tick)
        return 0;
    last_tick = tick;
    callback back;
    if (callback_begin(&back))
        (void)PyErr_CheckSignals();
    return callback_end(&back);
}

/* ---- Forking ---- */

/* Lets running calls finish, so that the child inherits no lock of the library's. */
static void before_fork(void)
{
    if (Py_IsInitialized() && PyGILState_Check())
        while (atomic_load_explicit(&calls_without_gil, memory_order_acquire))
            usleep(100);
}

static void after_fork_in_child(void)
{
    sleep_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    woken = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    calls_without_gil = 0;
    for (Handle *h = open_handles; h; h = h->next) {
        Handle *first = h->first;
        if (h->state != HANDLE_LEFT_BEHIND &&
            (!h->survives_fork || (first->is_taken_alone && first->users))) {
            const bool can_reopen = h->full_name != Py_None;
            h->state = can_reopen ? HANDLE_TO_REOPEN : HANDLE_LEFT_BEHIND;
            first->generation++;
            first->stamp++;
        }
        first->next_ticket = first->served_ticket;
        if (!call_is_within(h))
            first->users = 0;
    }
}

int calls_prepare(void)
{
    if (pthread_atfork(before_fork, NULL, after_fork_in_child) == 0)
        return 0;
    PyErr_NoMemory();
    return -1;
}
