#include "rows.h"

#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "base/slice.h"
#include "tenlode/diff.h"

/* Rows that have ended are forgotten this many at a time. */
enum { MOST_ENDED_ROWS = 256 };

static const row_spread no_spread = {INFINITY, -INFINITY, 0};

void rows_begin(row_scores *rows, uint32_t rank, const uint64_t *shape, uint32_t axis)
{
    uint64_t count = 1;
    for (uint32_t i = 0; i < rank; i++)
        count *= shape[i];
    const bool is_one = axis == ALL_AXES || count == 0 || shape[axis] == count;
    *rows = (row_scores){.shape = shape,
                         .axis = is_one ? ALL_AXES : axis,
                         .count = is_one ? count > 0 : count / shape[axis],
                         .length = is_one ? count : shape[axis],
                         .stride = is_one ? 1 : axis_stride(rank, shape, axis),
                         .only.spread = no_spread,
                         .open_count = is_one};
}

void rows_release(row_scores *rows)
{
    map_free(&rows->by_number);
    arena_free(&rows->memory);
    rows->by_number = (map){0};
    rows->memory = (arena){0};
    rows->last = NULL;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

/* An error of NaN stays, and an element of NaN is passed over. */
static inline void widen(row_spread *spread, const double *a, const double *errors, size_t count)
{
    double least = spread->least_a, most = spread->most_a, largest = spread->largest_error;
    double total = largest;
    for (size_t i = 0; i < count; i++) {
        least = lesser(a[i], least);
        most = greater(a[i], most);
        largest = greater(errors[i], largest);
        total += errors[i];
    }
    *spread = (row_spread){least, most, isnan(total) ? NAN : largest};
}

static void score(row_scores *rows, const row_spread *spread, uint32_t top1, uint32_t top5,
                  double weight)
{
    const double range = spread->most_a > spread->least_a ? spread->most_a - spread->least_a : 1;
    rows->largest_error =
        isnan(spread->largest_error) ? NAN : greater(spread->largest_error, rows->largest_error);
    rows->peak_ratios += weight * spread->largest_error / range;
    rows->top1_matches += weight * top1;
    rows->top5_matches += weight * top5;
}

/* ---- Rows that come in pieces ---- */

static void offer(top_elements *top, double value, uint64_t position)
{
    uint32_t place = top->count;
    for (; place > 0; place--) {
        const double other = top->values[place - 1];
        if (other > value || (other == value && top->classes[place - 1] < position))
            break;
        if (place < TOP_COUNT) {
            top->values[place] = other;
            top->classes[place] = top->classes[place - 1];
        }
    }
    if (place < TOP_COUNT) {
        top->values[place] = value;
        top->classes[place] = position;
    }
    top->count += top->count < TOP_COUNT;
}

static void offer_run(top_elements *top, const double *values, size_t count, uint64_t position)
{
    /* Classes rise within a run, so only its first few elements can win a tie. */
    size_t ties_left = TOP_COUNT;
    double least = top->count < TOP_COUNT ? -INFINITY : top->values[TOP_COUNT - 1];
    for (size_t i = 0; i < count; i++) {
        if (!(values[i] > least || (ties_left && values[i] == least && ties_left--)))
            continue;
        offer(top, values[i], position + i);
        least = top->count < TOP_COUNT ? -INFINITY : top->values[TOP_COUNT - 1];
    }
}

/* Places that both leave empty, for want of numbers that are not NaN, agree. */
static uint32_t top_matches(const top_elements top[2], uint32_t k)
{
    const uint64_t counts[] = {min_u64(top[0].count, k), min_u64(top[1].count, k)};
    uint32_t common = k - (uint32_t)max_u64(counts[0], counts[1]);
    for (uint64_t i = 0; i < counts[0]; i++)
        for (uint64_t j = 0; j < counts[1]; j++)
            common += top[0].classes[i] == top[1].classes[j];
    return common;
}

static open_row *look_up(row_scores *rows, uint64_t number)
{
    if (rows->open_count == 0 && rows->by_number.count >= MOST_ENDED_ROWS)
        rows_release(rows);
    map_entry *entry = map_insert(&rows->by_number, &number, sizeof number);
    if (entry && entry->value.pointer)
        return entry->value.pointer;
    const bool has_room = rows->by_number.count <= TENLODE_MAX_OPEN_ROWS;
    open_row *row = entry && has_room ? arena_alloc(&rows->memory, sizeof *row) : NULL;
    if (!row) {
        rows->failure = has_room ? TENLODE_ERR_MEMORY : TENLODE_ERR_LIMIT;
        return NULL;
    }
    row->number = number;
    row->spread = no_spread;
    rows->open_count++;
    return entry->value.pointer = row;
}

/* The row of the tensor's element `index`; NULL after a failure. */
static open_row *row_at(row_scores *rows, uint64_t index)
{
    if (rows->count == 1)
        return &rows->only;
    const uint64_t number =
        index / (rows->stride * rows->length) * rows->stride + index % rows->stride;
    open_row *row = rows->last ? rows->last->next : NULL;
    if (!row || row->number != number)
        row = look_up(rows, number);
    if (rows->last)
        rows->last->next = row;
    return rows->last = row;
}

static void add_piece(open_row *row, const batch *part, size_t at, size_t count, uint64_t position)
{
    widen(&row->spread, part->values[0] + at, part->errors + at, count);
    offer_run(&row->top[0], part->values[0] + at, count, position);
    offer_run(&row->top[1], part->values[1] + at, count, position);
}

static void score_row(row_scores *rows, const open_row *row, double weight)
{
    score(rows, &row->spread, top_matches(row->top, 1), top_matches(row->top, TOP_COUNT), weight);
}

static void count_seen(row_scores *rows, open_row *row, uint64_t count)
{
    if ((row->seen += count) < rows->length)
        return;
    score_row(rows, row, 1);
    rows->open_count--;
}

static void add_pieces(row_scores *rows, const block_pair *block, const batch *part)
{
    const uint64_t run = block_run_length(block, rows->shape);
    for (size_t at = 0; at < part->count;) {
        const uint64_t run_left = run - (part->first + at) % run;
        const size_t end = at + (size_t)min_u64(run_left, part->count - at);
        for (uint64_t index = block_index(block, rows->shape, part->first + at); at < end;) {
            const uint64_t position = index / rows->stride % rows->length;
            const size_t count =
                rows->stride > 1 ? 1 : (size_t)min_u64(end - at, rows->length - position);
            open_row *row = row_at(rows, index);
            if (!row)
                return;
            add_piece(row, part, at, count, position);
            count_seen(rows, row, count);
            at += count;
            index += count;
        }
    }
}

/* Of equal elements, only the first few of each row can be among its largest. */
static void add_uniform(row_scores *rows, const block_pair *block, const batch *part)
{
    if (rows->count == 1) {
        for (uint64_t i = 0; i < min_u64(block->count, TOP_COUNT); i++)
            add_piece(&rows->only, part, 0, 1, block_index(block, rows->shape, i));
        count_seen(rows, &rows->only, block->count);
        return;
    }
    tenlode_range box[TENLODE_MAX_RANK];
    memcpy(box, block->box, block->rank * sizeof *box);
    box[rows->axis].count = 1;
    const block_pair starts = {box, block->rank, .count = slice_count(block->rank, box)};
    const tenlode_range classes = block->box[rows->axis];
    const bool are_whole = classes.count == rows->length;
    for (uint64_t i = 0; i < starts.count; i++) {
        open_row whole = {.spread = no_spread};
        open_row *row = are_whole ? &whole : row_at(rows, block_index(&starts, rows->shape, i));
        if (!row)
            return;
        for (uint64_t j = 0; j < min_u64(classes.count, TOP_COUNT); j++)
            add_piece(row, part, 0, 1, classes.start + j);
        if (are_whole) {
            score_row(rows, row, (double)starts.count);
            return;
        }
        count_seen(rows, row, classes.count);
    }
}

/* ---- Short rows that come whole: several side by side, and without branches ---- */

enum { LONGEST_SHORT_ROW = BATCH / LANES };

/* One number for each of the rows. */
typedef double lanes[LANES];

/* The k largest are those above `least`, and the first `ties` that equal it. */
typedef struct threshold {
    lanes least;
    int64_t ties[LANES];
} threshold;

typedef struct row_group {
    size_t length;
    lanes values[2][LONGEST_SHORT_ROW];
    lanes errors[LONGEST_SHORT_ROW];
} row_group;

typedef struct group_scores {
    lanes least_a, most_a, largest_error, total_error;
    int64_t matches[2][LANES]; /* of top-1, then of top-5 */
} group_scores;

VECTORISED static void find_thresholds(const row_group *g, int side, threshold *top1,
                                       threshold *top5)
{
    lanes top[TOP_COUNT];
    for (int place = 0; place < TOP_COUNT; place++)
        FOR_EACH_LANE (row)
            top[place][row] = -INFINITY;
    for (size_t i = 0; i < g->length; i++) {
        FOR_EACH_LANE (row) {
            const double value = greater(g->values[side][i][row], -INFINITY);
            for (int place = TOP_COUNT - 1; place > 0; place--)
                top[place][row] = greater(top[place][row], lesser(top[place - 1][row], value));
            top[0][row] = greater(top[0][row], value);
        }
    }
    FOR_EACH_LANE (row) {
        const double least = top[TOP_COUNT - 1][row];
        int64_t ties = 1;
        for (int place = 0; place < TOP_COUNT - 1; place++)
            ties += top[place][row] == least;
        top1->least[row] = top[0][row];
        top1->ties[row] = 1;
        top5->least[row] = least;
        top5->ties[row] = ties;
    }
}

/* 1 if the next element of the row is among the largest, else 0. */
static inline int64_t passes(threshold *t, size_t row, double value)
{
    const int64_t is_tie = (int64_t)(value == t->least[row]) & (int64_t)(t->ties[row] > 0);
    t->ties[row] -= is_tie;
    return is_tie | (int64_t)(value > t->least[row]);
}

VECTORISED static void count_matches(const row_group *g, const threshold limits[2],
                                     int64_t out[LANES])
{
    threshold a = limits[0], b = limits[1];
    int64_t common[LANES] = {0};
    for (size_t i = 0; i < g->length; i++)
        FOR_EACH_LANE (row)
            common[row] +=
                passes(&a, row, g->values[0][i][row]) & passes(&b, row, g->values[1][i][row]);
    /* Ties that are left over are empty places. */
    FOR_EACH_LANE (row)
        out[row] = common[row] + (a.ties[row] < b.ties[row] ? a.ties[row] : b.ties[row]);
}

VECTORISED static void score_group(const row_group *g, group_scores *out)
{
    group_scores s = {0};
    FOR_EACH_LANE (row) {
        s.least_a[row] = INFINITY;
        s.most_a[row] = -INFINITY;
    }
    for (size_t i = 0; i < g->length; i++) {
        FOR_EACH_LANE (row) {
            s.least_a[row] = lesser(g->values[0][i][row], s.least_a[row]);
            s.most_a[row] = greater(g->values[0][i][row], s.most_a[row]);
            s.largest_error[row] = greater(g->errors[i][row], s.largest_error[row]);
            s.total_error[row] += g->errors[i][row];
        }
    }
    *out = s;
    threshold top1[2], top5[2];
    find_thresholds(g, 0, &top1[0], &top5[0]);
    find_thresholds(g, 1, &top1[1], &top5[1]);
    count_matches(g, top1, out->matches[0]);
    count_matches(g, top5, out->matches[1]);
}

static void add_whole_rows(row_scores *rows, const batch *part)
{
    const size_t length = (size_t)rows->length;
    row_group g;
    group_scores s;
    g.length = length;
    for (size_t at = 0; at < part->count; at += LANES * length) {
        const size_t count = (size_t)min_u64((part->count - at) / length, LANES);
        for (size_t row = 0; row < LANES; row++) {
            const size_t start = at + (row < count ? row : 0) * length;
            for (size_t i = 0; i < length; i++) {
                g.values[0][i][row] = part->values[0][start + i];
                g.values[1][i][row] = part->values[1][start + i];
                g.errors[i][row] = part->errors[start + i];
            }
        }
        score_group(&g, &s);
        for (size_t row = 0; row < count; row++) {
            const row_spread spread = {s.least_a[row], s.most_a[row],
                                       isnan(s.total_error[row]) ? NAN : s.largest_error[row]};
            score(rows, &spread, (uint32_t)s.matches[0][row], (uint32_t)s.matches[1][row], 1);
        }
    }
}

static bool has_short_whole_rows(const row_scores *rows, const block_pair *block)
{
    return rows->stride == 1 && rows->length <= LONGEST_SHORT_ROW && rows->count > 1 &&
           !block->is_uniform && block_run_length(block, rows->shape) >= rows->length;
}

size_t rows_batch_size(const row_scores *rows, const block_pair *block)
{
    return has_short_whole_rows(rows, block) ? BATCH - BATCH % (LANES * (size_t)rows->length)
                                             : BATCH;
}

void rows_add(row_scores *rows, const block_pair *block, const batch *part)
{
    if (rows->failure != TENLODE_OK)
        return;
    if (block->is_uniform)
        add_uniform(rows, block, part);
    else if (!has_short_whole_rows(rows, block))
        add_pieces(rows, block, part);
    else
        add_whole_rows(rows, part);
}
