#include "isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "terminal.h"

enum { TICK_MILLISECONDS = 100 };

/*
 * Waits for the child's end of a pipe to close; false if it stalls first. It counts ticks, not the
 * clock's time, so that a job which was suspended is not taken for one that hangs.
 */
static bool await_end(int pipe_end, pulse *p, double patience)
{
    unsigned seen = 0;
    for (uint64_t ticks = 0;
         (double)ticks * TICK_MILLISECONDS / 1000 <= patience + p->extra_seconds;) {
        if (poll(&(struct pollfd){.fd = pipe_end}, 1, TICK_MILLISECONDS) > 0)
            return true;
        const unsigned beats = p->beats;
        ticks = beats == seen ? ticks + 1 : 0;
        seen = beats;
    }
    return false;
}

static tenlode_status supervise(pid_t child, int pipe_end, pulse *p, double patience,
                                tenlode_error *err)
{
    const bool has_ended = await_end(pipe_end, p, patience);
    if (!has_ended)
        kill(child, SIGKILL);
    int outcome = 0;
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR)
        continue;
    if (!has_ended)
        return error_set(err, TENLODE_ERR_TIMEOUT, "no progress for %g s (see --timeout)",
                         patience + p->extra_seconds);
    if (WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL)
        return error_set(err, TENLODE_ERR_MEMORY,
                         "the process that read it was killed, perhaps for lack of memory");
    if (WIFSIGNALED(outcome))
        return error_set(err, TENLODE_ERR_CORRUPT, "reading it ended the process: %s",
                         strsignal(WTERMSIG(outcome)));
    if (WEXITSTATUS(outcome))
        return error_set(err, TENLODE_ERR_CORRUPT, "reading it ended the process with status %d",
                         WEXITSTATUS(outcome));
    return TENLODE_OK;
}

static tenlode_status run_child(void (*job)(void *state), void *shared, double patience,
                                tenlode_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(err, TENLODE_ERR_IO, "making a pipe: %s", strerror(errno));
    fflush(stdout);
    signal(SIGCHLD, SIG_DFL);
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        job(shared);
        exit(terminal_end(EXIT_DONE));
    }
    const int number = errno;
    close(ends[1]);
    const tenlode_status status =
        child < 0 ? error_set(err, TENLODE_ERR_IO, "starting a process: %s", strerror(number))
                  : supervise(child, ends[0], shared, patience, err);
    close(ends[0]);
    return status;
}

tenlode_status run_isolated(void (*job)(void *state), void *state, size_t size, double patience,
                            tenlode_error *err)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_memory(err);
    memcpy(shared, state, size);
    const tenlode_status status = run_child(job, shared, patience, err);
    memcpy(state, shared, size);
    munmap(shared, size);
    return status;
}
