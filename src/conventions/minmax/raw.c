#include "conventions/minmax/raw.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/checked.h"
#include "base/io.h"

#define MAGIC UINT32_C(0x4F4D4D44)
#define VERSION 1

enum { HEADER_SIZE = 12, EARLY_HEADER_SIZE = 4, RUN_HEADER_SIZE = 8, ENTRY_SIZE = 20 };
enum { WINDOW_SIZE = 64 << 10 };

/*
 * A further output of an op is filed under a model number that no model has, so that ONE passes
 * over it: this bit, the output from bit 16, and the real model below that.
 */
#define FURTHER_OUTPUT (UINT32_C(1) << 31)
#define LAST_OUTPUT 0x7fff
#define LAST_MODEL 0xffff

/* To or from the file's byte order. */
static uint32_t ordered(const raw_file *raw, uint32_t word)
{
    return raw->is_swapped ? __builtin_bswap32(word) : word;
}

static uint64_t header_size(const raw_file *raw)
{
    return raw->is_early ? EARLY_HEADER_SIZE : HEADER_SIZE;
}

/* ---- Reading ---- */

/* Goes through the runs of a file. */
typedef struct scanner {
    const raw_file *raw;
    uint64_t position;
    uint32_t run;
    uint32_t op_count;
    uint64_t entry_count;
    buffer window;
    uint64_t window_start;
} scanner;

/* Reads `count` words that are known to be in the file. */
static inline tenlode_status take_words(scanner *s, uint32_t *words, size_t count,
                                        tenlode_error *err)
{
    const size_t size = count * sizeof *words;
    if (s->position + size > s->window_start + s->window.size) {
        if (!buffer_reuse(&s->window, min_u64(WINDOW_SIZE, s->raw->size - s->position)))
            return error_memory(err);
        s->window_start = s->position;
        TRY(io_read(s->raw->fd, s->position, s->window.bytes, s->window.size, err));
    }
    memcpy(words, s->window.bytes + (s->position - s->window_start), size);
    for (size_t i = 0; i < count; i++)
        words[i] = ordered(s->raw, words[i]);
    s->position += size;
    return TENLODE_OK;
}

/* Reads the counts of a run; *is_whole tells whether all of it is in the file. */
static tenlode_status begin_run(scanner *s, bool *is_whole, tenlode_error *err)
{
    uint32_t counts[2];
    *is_whole = s->raw->size - s->position >= RUN_HEADER_SIZE;
    if (!*is_whole)
        return TENLODE_OK;
    TRY(take_words(s, counts, 2, err));
    s->op_count = counts[0];
    s->entry_count = (uint64_t)counts[0] + counts[1];
    *is_whole = s->entry_count <= (s->raw->size - s->position) / ENTRY_SIZE;
    return TENLODE_OK;
}

/* Counts the runs that are whole, up to `run_count`, and sets `end` after them. */
static tenlode_status count_whole_runs(raw_file *raw, uint32_t *count, tenlode_error *err)
{
    scanner s = {.raw = raw, .position = header_size(raw)};
    tenlode_status status = TENLODE_OK;
    raw->end = s.position;
    for (bool is_whole = false; s.run < raw->run_count; s.run++) {
        status = begin_run(&s, &is_whole, err);
        if (status != TENLODE_OK || !is_whole)
            break;
        raw->end = s.position += s.entry_count * ENTRY_SIZE;
    }
    *count = s.run;
    buffer_free(&s.window);
    return status;
}

static tenlode_status measure(raw_file *raw, tenlode_error *err)
{
    struct stat facts;
    if (fstat(raw->fd, &facts) != 0)
        return error_system(err, errno, "cannot read");
    raw->size = (uint64_t)facts.st_size;
    return TENLODE_OK;
}

static tenlode_status not_raw(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_FORMAT, "not a raw min-max file");
}

tenlode_status raw_recognise(raw_file *raw, int fd, tenlode_error *err)
{
    uint32_t header[3] = {0};
    *raw = (raw_file){.fd = fd};
    TRY(measure(raw, err));
    TRY(io_read(fd, 0, header, (size_t)min_u64(raw->size, HEADER_SIZE), err));
    raw->is_swapped = header[0] == __builtin_bswap32(MAGIC);
    raw->run_count = header[0];
    if (ordered(raw, header[0]) != MAGIC)
        return not_raw(err);

    /* A recorder may have counted more runs meanwhile; it wrote them first. */
    const uint64_t size_before = raw->size;
    TRY(measure(raw, err));
    if (min_u64(size_before, raw->size) < HEADER_SIZE)
        return error_set(err, TENLODE_ERR_CORRUPT, "the file is cut short: it ends in its header");
    if (ordered(raw, header[1]) != VERSION)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a raw min-max file of version %" PRIu32 "; only version %d is known",
                         ordered(raw, header[1]), VERSION);
    raw->run_count = ordered(raw, header[2]);
    return TENLODE_OK;
}

tenlode_status raw_recognise_early(raw_file *raw, tenlode_error *err)
{
    raw->is_early = true;
    const uint64_t framing = EARLY_HEADER_SIZE + (uint64_t)raw->run_count * RUN_HEADER_SIZE;
    if (raw->size <= framing || (raw->size - framing) % ENTRY_SIZE)
        return not_raw(err);
    uint32_t whole = 0;
    TRY(count_whole_runs(raw, &whole, err));
    return whole == raw->run_count && raw->end == raw->size ? TENLODE_OK : not_raw(err);
}

static tenlode_status cut_short(const raw_file *raw, uint32_t whole, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_CORRUPT,
                     "the file is cut short: it counts %" PRIu32 " runs, of which %" PRIu32
                     " are whole",
                     raw->run_count, whole);
}

tenlode_status raw_find_end(raw_file *raw, tenlode_error *err)
{
    uint32_t whole = 0;
    TRY(count_whole_runs(raw, &whole, err));
    return whole == raw->run_count ? TENLODE_OK : cut_short(raw, whole, err);
}

static run_entry decode_entry(const uint32_t words[5], tenlode_minmax_kind kind)
{
    run_entry entry = {.key = {words[0], words[1], kind, words[2], 0}};
    const uint32_t output = words[0] >> 16 & LAST_OUTPUT;
    if (kind == TENLODE_MINMAX_OP && words[0] & FURTHER_OUTPUT && output) {
        entry.key.model = words[0] & LAST_MODEL;
        entry.key.output = output;
    }
    memcpy(&entry.min, &words[3], sizeof entry.min);
    memcpy(&entry.max, &words[4], sizeof entry.max);
    return entry;
}

static tenlode_status read_entries(scanner *s, const tenlode_minmax_key *only, collector *into,
                                   buffer *spans, tenlode_error *err)
{
    const uint32_t first = collector_count(into);
    TRY(set_check_size(s->run + s->entry_count + first, err));
    for (uint64_t i = 0; i < s->entry_count; i++) {
        uint32_t words[5];
        TRY(take_words(s, words, COUNT_OF(words), err));
        const run_entry entry =
            decode_entry(words, i < s->op_count ? TENLODE_MINMAX_OP : TENLODE_MINMAX_INPUT);
        if (only && !key_equals(only, &entry.key))
            continue;
        const tenlode_status status = collector_add(into, &entry.key, entry.min, entry.max, err);
        char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
        if (status != TENLODE_OK)
            return error_wrap(err, status, RUN_PREFIX "%" PRIu32 "/%s", s->run,
                              tenlode_minmax_key_text(&entry.key, text));
    }
    const run_span span = {s->run, 0, first, collector_count(into) - first};
    return buffer_append(spans, &span, sizeof span) ? TENLODE_OK : error_memory(err);
}

static tenlode_status read_runs(scanner *s, const tenlode_minmax_options *options, collector *into,
                                buffer *spans, tenlode_error *err)
{
    for (; s->run < s->raw->run_count; s->run++) {
        bool is_whole = false;
        TRY(begin_run(s, &is_whole, err));
        if (!is_whole)
            return options->flags & TENLODE_MINMAX_WHOLE_RUNS ? TENLODE_OK
                                                              : cut_short(s->raw, s->run, err);
        TRY(read_entries(s, options->only, into, spans, err));
    }
    return TENLODE_OK;
}

static tenlode_status note_rest(const scanner *s, const char *name, tenlode_minmax *set,
                                tenlode_error *err)
{
    tenlode_error why;
    if (s->run < s->raw->run_count)
        (void)cut_short(s->raw, s->run, &why);
    else if (s->position < s->raw->size)
        error_format(&why, TENLODE_ERR_FORMAT, "ignored: %" PRIu64 " bytes after the last run",
                     s->raw->size - s->position);
    else
        return TENLODE_OK;
    error_prefix_place(&why, name, NULL);
    return set_note_ignored(set, &why, err);
}

tenlode_status raw_read(raw_file *raw, const char *name, const tenlode_minmax_options *options,
                        tenlode_minmax *set, tenlode_error *err)
{
    scanner s = {.raw = raw, .position = header_size(raw)};
    collector entries = {0};
    buffer spans = {0};
    tenlode_status status = read_runs(&s, options, &entries, &spans, err);
    if (status == TENLODE_OK)
        status = set_fill(set, &entries, 1, &spans, err);
    if (status == TENLODE_OK)
        status = note_rest(&s, name, set, err);
    buffer_free(&s.window);
    buffer_free(&spans);
    collector_free(&entries);
    return status;
}

/* ---- Writing ---- */

tenlode_status raw_create(raw_file *raw, int fd, tenlode_error *err)
{
    const uint32_t header[] = {MAGIC, VERSION, 0};
    *raw = (raw_file){.fd = fd, .size = HEADER_SIZE, .end = HEADER_SIZE};
    return io_write(fd, 0, header, sizeof header, err);
}

tenlode_status raw_check_key(const tenlode_minmax_key *key, tenlode_error *err)
{
    char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
    const bool fits = key->output ? key->model <= LAST_MODEL && key->output <= LAST_OUTPUT
                                  : key->kind == TENLODE_MINMAX_INPUT ||
                                        key->model <= (FURTHER_OUTPUT | LAST_MODEL);
    return fits ? TENLODE_OK
                : error_set(err, TENLODE_ERR_UNSUPPORTED, "the raw form cannot hold %s",
                            tenlode_minmax_key_text(key, text));
}

static uint8_t *put_words(const raw_file *raw, uint8_t *to, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++, to += sizeof *words) {
        const uint32_t word = ordered(raw, words[i]);
        memcpy(to, &word, sizeof word);
    }
    return to;
}

bool raw_encode_run(const raw_file *raw, const run_entry *entries, size_t count, buffer *out)
{
    uint8_t *start = buffer_extend(out, RUN_HEADER_SIZE + (uint64_t)count * ENTRY_SIZE);
    if (!start)
        return false;
    uint32_t ops = 0;
    for (size_t i = 0; i < count; i++)
        ops += entries[i].key.kind == TENLODE_MINMAX_OP;
    uint8_t *next_op = put_words(raw, start, (uint32_t[]){ops, (uint32_t)count - ops}, 2);
    uint8_t *next_input = next_op + (size_t)ops * ENTRY_SIZE;

    for (size_t i = 0; i < count; i++) {
        const tenlode_minmax_key *key = &entries[i].key;
        uint32_t words[5] = {key->model, key->subgraph, key->index};
        if (key->output)
            words[0] |= FURTHER_OUTPUT | key->output << 16;
        memcpy(&words[3], &entries[i].min, sizeof *words);
        memcpy(&words[4], &entries[i].max, sizeof *words);
        uint8_t **next = key->kind == TENLODE_MINMAX_OP ? &next_op : &next_input;
        *next = put_words(raw, *next, words, COUNT_OF(words));
    }
    return true;
}

tenlode_status raw_write_count(const raw_file *raw, tenlode_error *err)
{
    const uint32_t count = ordered(raw, raw->run_count);
    return io_write(raw->fd, header_size(raw) - sizeof count, &count, sizeof count, err);
}
