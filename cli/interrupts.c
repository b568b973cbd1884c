#include "interrupts.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define ECHO_MILLISECONDS 100

static atomic_int caught_signal;

void prepare_process(void)
{
    /* Or a library's next file would be taken for the stream. Its uses fail, as they would have. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && errno == EBADF)
            (void)!open("/", O_PATH);
    /* A write past the size limit is then an error that we can report and clean up after. */
    signal(SIGXFSZ, SIG_IGN);
}

static void die_by(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

/* timeout(1) and a closing terminal send theirs twice, which is not yet impatience. */
static void note_signal(int number)
{
    static atomic_long first_at;
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const long milliseconds = (long)(now.tv_sec % 1000000 * 1000 + now.tv_nsec / 1000000);
    if (!caught_signal) {
        first_at = milliseconds;
        caught_signal = number;
    } else if (labs(milliseconds - first_at) > ECHO_MILLISECONDS) {
        die_by(number);
    }
}

void catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    static bool is_catching;
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; !is_catching && i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
    is_catching = true;
}

bool is_interrupted(void)
{
    return caught_signal != 0;
}

static int32_t cancel(void *context)
{
    (void)context;
    return is_interrupted();
}

void cancel_on_interrupt(tenlode_open_options *options)
{
    catch_interrupts();
    options->cancel = cancel;
}

void end_if_interrupted(void)
{
    if (is_interrupted())
        die_by(caught_signal);
}
