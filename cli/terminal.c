#include "terminal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "safe_text.h"

#define PROGRESS_DELAY 0.25
#define PROGRESS_PERIOD 0.1
#define BAR_WIDTH 24

static struct {
    bool is_output_terminal;
    bool has_colour;
    bool has_progress;
    bool is_bar_shown;
    double next_bar_time;
    int write_errno;
} terminal;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void terminal_begin(void)
{
    static char output_buffer[1 << 16];
    const char *kind = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    const bool is_dumb = kind && strcmp(kind, "dumb") == 0;
    terminal.is_output_terminal = isatty(STDOUT_FILENO);
    terminal.has_colour = terminal.is_output_terminal && !is_dumb && !(no_colour && *no_colour);
    terminal.has_progress = isatty(STDERR_FILENO) && !is_dumb;
    terminal.next_bar_time = seconds_now() + PROGRESS_DELAY;
    setvbuf(stdout, output_buffer, terminal.is_output_terminal ? _IOLBF : _IOFBF,
            sizeof output_buffer);
    setvbuf(stderr, NULL, _IOLBF, 0);
}

bool output_has_failed(void)
{
    if (!terminal.write_errno && ferror(stdout))
        terminal.write_errno = errno ? errno : EIO;
    return terminal.write_errno != 0;
}

int terminal_end(int status)
{
    progress_clear();
    fflush(stdout);
    /* A network mount tells of a failed write only when a descriptor closes. */
    const int twin = output_has_failed() ? -1 : dup(STDOUT_FILENO);
    if (twin >= 0 && close(twin) != 0 && errno != EINTR)
        terminal.write_errno = errno;
    if (output_has_failed())
        status = fail_text("standard output: %s", strerror(terminal.write_errno));
    end_if_interrupted();
    return status;
}

bool output_is_terminal(void)
{
    return terminal.is_output_terminal;
}

void print_document(const char *text, size_t size)
{
    size_t written = 0;
    if (!output_is_terminal()) {
        fwrite(text, 1, size, stdout);
        return;
    }
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '\n' || text[at] == '\t') {
            write_safe(stdout, text + written, at - written);
            putchar(text[at]);
            written = at + 1;
        }
    }
    write_safe(stdout, text + written, size - written);
}

void report(const char *format, ...)
{
    char message[4096];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    progress_clear();
    fputs("tenlode: ", stderr);
    write_safe(stderr, message, strlen(message));
    fputc('\n', stderr);
}

void report_error(const tenlode_error *err)
{
    report("%s%s", err->message, hint_for_any(err->status));
}

void report_for_callback(void *context, const tenlode_error *err)
{
    (void)context;
    report_error(err);
}

const char *style(text_style which)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m",    [STYLE_BOLD] = "\033[1m",     [STYLE_DIM] = "\033[2m",
        [STYLE_NAME] = "\033[36m",    [STYLE_GROUP] = "\033[1;34m", [STYLE_GOOD] = "\033[32m",
        [STYLE_WARNING] = "\033[33m", [STYLE_BAD] = "\033[1;31m",
    };
    return terminal.has_colour ? codes[which] : "";
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

const char *size_text(uint64_t bytes, char text[SIZE_TEXT_SIZE])
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    snprintf(text, SIZE_TEXT_SIZE, "%.*f %s", unit > 0, amount, units[unit]);
    return text;
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void progress_show(const char *label, uint64_t done, uint64_t total, const char *unit)
{
    if (!terminal.has_progress || seconds_now() < terminal.next_bar_time)
        return;
    terminal.next_bar_time = seconds_now() + PROGRESS_PERIOD;

    char amount[2 * SIZE_TEXT_SIZE];
    if (strcmp(unit, "bytes") == 0)
        size_text(done, amount);
    else
        snprintf(amount, sizeof amount, "%" PRIu64 " %s", done, unit);
    char bar[BAR_WIDTH + 16] = "";
    if (total) {
        const double part = (double)MIN(done, total) / (double)total;
        snprintf(bar, sizeof bar, "[%-*.*s] %3d%%  ", BAR_WIDTH, (int)(part * BAR_WIDTH),
                 "########################", (int)(part * 100));
    }
    char line[256];
    snprintf(line, sizeof line, "%s %s%s", label, bar, amount);
    fputc('\r', stderr);
    write_safe(stderr, line, strnlen(line, (size_t)terminal_columns() - 1));
    fputs("\033[K", stderr);
    fflush(stderr);
    terminal.is_bar_shown = true;
}

bool progress_is_wanted(void)
{
    return terminal.has_progress;
}

void progress_clear(void)
{
    if (!terminal.is_bar_shown)
        return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
    terminal.is_bar_shown = false;
}
