/* Reading and writing by type, on each HDF5 store. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"
#include "tenlode/storage.h"

#define E (&test_error)
#define OF(dtype) tenlode_type_of(TENLODE_##dtype)
#define MAKE(...) make(&TENLODE_TYPE_SPEC(__VA_ARGS__))
#define LIST(kind, name, ...)                                                                      \
    .name = (kind[]){__VA_ARGS__}, .count = sizeof((kind[]){__VA_ARGS__}) / sizeof(kind)
#define RECORD(bytes, ...)                                                                         \
    MAKE(.type_class = TENLODE_CLASS_RECORD, .size = (bytes),                                      \
         LIST(tenlode_field, fields, __VA_ARGS__))
#define ENUM(of, ...)                                                                              \
    MAKE(.type_class = TENLODE_CLASS_ENUM, .dtype = TENLODE_##of,                                  \
         LIST(tenlode_label, labels, __VA_ARGS__))
#define SEQUENCE(item) MAKE(.type_class = TENLODE_CLASS_SEQUENCE, .base = (item))
#define REFERENCE(form)                                                                            \
    MAKE(.type_class = TENLODE_CLASS_REFERENCE, .reference_form = TENLODE_REFERENCE_##form)
#define VECTOR(type, length, data) (&(tenlode_elements){type, 1, (uint64_t[]){length}, data})
#define OPTIONS(...) (&TENLODE_WRITE_OPTIONS(__VA_ARGS__))

static tenlode_backend backend;
static tenlode_file *file;
static tenlode_node root;
static void *owned[64];
static size_t owned_count;

static void **own(void)
{
    assert_true(owned_count < 64);
    return &owned[owned_count++];
}

static const tenlode_type *make(const tenlode_type_spec *spec)
{
    tenlode_type *type = NULL;
    assert_ok(tenlode_type_make(spec, &type, E));
    return *own() = type;
}

static const tenlode_type *type_at(const char *path)
{
    tenlode_type *type = NULL;
    assert_ok(tenlode_describe_type(root, path, &type, E));
    return *own() = type;
}

static void reopen(tenlode_mode mode)
{
    assert_ok(tenlode_close(file, E));
    assert_ok(tenlode_open(scratch_path("types.h5"), mode,
                           &TENLODE_OPEN_OPTIONS(.backend = backend, .flags = TENLODE_OPEN_NO_SYNC),
                           &file, E));
    root = tenlode_root(file);
}

static int begin(void **state)
{
    (void)state;
    reopen(TENLODE_REPLACE);
    return 0;
}

static int end(void **state)
{
    (void)state;
    tenlode_discard(file);
    file = NULL;
    while (owned_count) {
        tenlode_free(owned[--owned_count]);
        owned[owned_count] = NULL;
    }
    return 0;
}

typedef struct sample {
    int32_t id;
    double weight;
    tenlode_text name;
} sample;

static const tenlode_type *sample_type(void)
{
    return RECORD(sizeof(sample), {"id", offsetof(sample, id), OF(I32)},
                  {"weight", offsetof(sample, weight), OF(F64)},
                  {"name", offsetof(sample, name), OF(STRING)});
}

static const sample samples[] = {
    {1, 0.5, {"one", 3}}, {300, 2, {NULL, 0}}, {-3, 1e300, {"three", 5}}};

static void records_are_matched_by_name_and_the_rest_is_left_alone(void **state)
{
    (void)state;
    struct {
        char name[6];
        int16_t mine;
        int64_t id;
    } got[2] = {{.mine = 7}, {.mine = 8}};
    const tenlode_type *type = RECORD(
        sizeof got[0], {"id", 8, OF(I64)},
        {"name", 0, MAKE(.dtype = TENLODE_STRING, .size = 6, .padding = TENLODE_NULL_TERMINATED)});
    const tenlode_indices rows = {(uint64_t[]){2, 0}, 2};

    assert_ok(tenlode_write_typed(root, "s", VECTOR(sample_type(), 3, samples), NULL, E));
    reopen(TENLODE_READ);
    assert_true(tenlode_types_equal(type_at("s"), sample_type()));
    assert_ok(tenlode_read_typed(root, "s", type, got, 2,
                                 &TENLODE_READ_OPTIONS(.indices = &rows, .slice_rank = 1), NULL,
                                 E));
    assert_string_equal(got[0].name, "three");
    assert_string_equal(got[1].name, "one");
    assert_true(got[0].id == -3 && got[1].id == 1 && got[0].mine == 7 && got[1].mine == 8);
}

static void a_misfit_is_named_by_its_field_and_its_place(void **state)
{
    (void)state;
    const tenlode_read_options tail =
        TENLODE_READ_OPTIONS(.slice = &(tenlode_range){1, 2, 1}, .slice_rank = 1);
    char got[3 * sizeof(sample)];

    assert_ok(tenlode_write_typed(root, "s", VECTOR(sample_type(), 3, samples), NULL, E));
    assert_fails(tenlode_read_typed(root, "s", RECORD(0, {"weight", 0, OF(F32)}, {"id", 0, OF(I8)}),
                                    got, 2, &tail, NULL, E),
                 TENLODE_ERR_RANGE, "/s: field 'id': element 1 (300) does not fit int8");
    assert_fails(tenlode_read_typed(root, "s",
                                    RECORD(0, {"name", 0,
                                               MAKE(.dtype = TENLODE_STRING, .size = 5,
                                                    .padding = TENLODE_NULL_TERMINATED)}),
                                    got, 3, NULL, NULL, E),
                 TENLODE_ERR_RANGE, "field 'name': element 2 (5 bytes and a NUL)");
    assert_fails(
        tenlode_read_typed(root, "s", RECORD(0, {"age", 0, OF(I8)}), got, 3, NULL, NULL, E),
        TENLODE_ERR_NOT_FOUND, "no such field 'age'");
    assert_fails(
        tenlode_read_typed(root, "s", RECORD(0, {"name", 0, OF(I8)}), got, 3, NULL, NULL, E),
        TENLODE_ERR_TYPE, "field 'name': holds string");
    assert_fails(tenlode_read_typed(root, "s", sample_type(), got, 3, NULL, NULL, E),
                 TENLODE_ERR_ARGUMENT, "memory");
    assert_fails(tenlode_read_typed(root, "s", sample_type(), got, 2, NULL, own(), E),
                 TENLODE_ERR_SHAPE, "room for 2");
    assert_fails(tenlode_write_typed(
                     root, "s", VECTOR(RECORD(0, {"id", 0, OF(F64)}), 3, ((double[]){4, 5, 6.5})),
                     OPTIONS(.flags = TENLODE_WRITE_IN_PLACE), E),
                 TENLODE_ERR_RANGE, "field 'id': element 2 (6.5)");
    assert_ok(tenlode_read(
        root, "s", TENLODE_I8, got, 1,
        &TENLODE_READ_OPTIONS(.field = "id", .slice = &(tenlode_range){0, 1, 1}, .slice_rank = 1),
        E));
    assert_int_equal(got[0], 1);
}

static void writing_some_fields_keeps_the_others(void **state)
{
    (void)state;
    const tenlode_type *ids = RECORD(0, {"id", 0, OF(U8)});
    const sample fill = {9, 9.5, {"none", 4}};
    sample got[4];

    assert_ok(tenlode_write_typed(root, "s", VECTOR(sample_type(), 3, samples),
                                  OPTIONS(.flags = TENLODE_WRITE_GROWABLE, .fill = &fill), E));
    reopen(TENLODE_UPDATE);
    assert_ok(tenlode_write_typed(root, "s", VECTOR(ids, 2, "\5\6"),
                                  OPTIONS(.slice = &(tenlode_range){0, 2, 2}, .slice_rank = 1), E));
    assert_ok(tenlode_write_typed(root, "s", VECTOR(ids, 1, "\7"),
                                  OPTIONS(.flags = TENLODE_WRITE_APPEND), E));
    assert_fails(tenlode_write_typed(root, "s", VECTOR(RECORD(0, {"age", 0, OF(U8)}), 1, "\7"),
                                     OPTIONS(.flags = TENLODE_WRITE_APPEND), E),
                 TENLODE_ERR_NOT_FOUND, "no such field 'age'");
    reopen(TENLODE_READ);
    assert_ok(tenlode_read_typed(root, "s", sample_type(), got, 4, NULL, own(), E));
    assert_true(got[0].id == 5 && got[1].id == 300 && got[2].id == 6 && got[3].id == 7);
    assert_true(got[2].weight == 1e300 && got[3].weight == 9.5);
    assert_string_equal(got[2].name.bytes, "three");
    assert_string_equal(got[3].name.bytes, "none");
    assert_ok(tenlode_read_fill(root, "s", sample_type(), got, own(), E));
    assert_true(got[0].id == 9 && strcmp(got[0].name.bytes, "none") == 0);
}

static void enums_are_matched_by_label(void **state)
{
    (void)state;
    const tenlode_type *soil = ENUM(I8, {"dry", 0}, {"wet", 0xff});
    uint16_t got[2];

    assert_ok(tenlode_write_typed(root, "e", VECTOR(soil, 2, "\xff\0"), NULL, E));
    assert_ok(tenlode_write_typed(root, "odd", VECTOR(soil, 2, "\0\3"), NULL, E));
    const tenlode_type *mine = ENUM(U16, {"wet", 0}, {"damp", 3}, {"dry", 700});
    assert_ok(tenlode_read_typed(root, "e", mine, got, 2, NULL, NULL, E));
    assert_true(got[0] == 0 && got[1] == 700);
    assert_fails(tenlode_read_typed(root, "e", ENUM(U16, {"wet", 1}), got, 2, NULL, NULL, E),
                 TENLODE_ERR_RANGE, "element 1 ('dry')");
    assert_fails(tenlode_read_typed(root, "odd", mine, got, 2, NULL, NULL, E), TENLODE_ERR_RANGE,
                 "element 1 (0x3) has no label");
    assert_ok(tenlode_read_typed(root, "odd", ENUM(I16, {"wet", 0xffff}, {"dry", 0}), got, 2, NULL,
                                 NULL, E));
    assert_int_equal(got[1], 3);
}

static void sequences_come_as_lengths_and_items(void **state)
{
    (void)state;
    const tenlode_sequence rows[] = {{(int32_t[]){1, 2}, 2}, {NULL, 0}, {(int32_t[]){300}, 1}};
    const tenlode_sequence nested[] = {{rows + 2, 1}, {rows, 2}};
    tenlode_sequences *got = NULL;
    tenlode_sequence fill = {rows, 1};

    assert_ok(tenlode_write_typed(root, "q", VECTOR(SEQUENCE(OF(I32)), 3, rows), NULL, E));
    assert_ok(tenlode_write_attr_typed(root, "q", "n",
                                       VECTOR(SEQUENCE(SEQUENCE(OF(I32))), 2, nested), NULL, E));
    reopen(TENLODE_READ);
    assert_ok(tenlode_read_sequences(root, "q", OF(F64), NULL, &got, E));
    *own() = got;
    assert_true(got->count == 3 && got->item_count == 3);
    assert_memory_equal(got->lengths, ((uint64_t[]){2, 0, 1}), 24);
    assert_memory_equal(got->items, ((double[]){1, 2, 300}), 24);
    assert_fails(tenlode_read_sequences(root, "q", OF(I8), NULL, &got, E), TENLODE_ERR_RANGE,
                 "element 2 (300)");
    assert_null(got);
    assert_ok(tenlode_read_fill(root, "q", SEQUENCE(OF(I8)), &fill, own(), E));
    assert_int_equal(fill.count, 0);

    tenlode_node attr;
    assert_ok(tenlode_find_attr(root, "q", "n", &attr, E));
    assert_ok(tenlode_verify(attr, NULL, E));
    assert_ok(tenlode_read_sequences(attr, NULL, SEQUENCE(OF(I16)), NULL, &got, E));
    *own() = got;
    const tenlode_sequence *inner = got->items;
    assert_true(got->item_count == 3 && inner[0].count == 1 && inner[2].count == 0);
    assert_memory_equal(inner[1].items, ((int16_t[]){1, 2}), 4);
}

static void many_sequences_are_read_by_any_slice(void **state)
{
    (void)state;
    enum { COUNT = 50000 };
    static tenlode_sequence rows[COUNT];
    static int32_t numbers[COUNT + 3];
    const tenlode_range slices[] = {{0, COUNT, 1}, {7, 24000, 2}};

    for (int32_t i = 0; i < COUNT + 3; i++)
        numbers[i] = i;
    for (size_t i = 0; i < COUNT; i++)
        rows[i] = (tenlode_sequence){numbers + i, i % 4};
    const tenlode_elements *all = VECTOR(SEQUENCE(OF(I32)), COUNT, rows);
    assert_ok(tenlode_write_typed(root, "0", all, NULL, E));
    assert_ok(tenlode_write_typed(root, "1", all, OPTIONS(.chunk = (uint64_t[]){999}), E));
    reopen(TENLODE_READ);
    for (size_t turn = 0; turn < 4; turn++) {
        const tenlode_range *slice = &slices[turn / 2];
        tenlode_sequences *got = NULL;
        assert_ok(tenlode_read_sequences(root, turn % 2 ? "1" : "0", turn % 3 ? OF(I32) : OF(U32),
                                         &TENLODE_READ_OPTIONS(.slice = slice, .slice_rank = 1),
                                         &got, E));
        *own() = got;
        assert_int_equal(got->count, slice->count);
        const int32_t *next = got->items;
        for (size_t i = 0; i < got->count; next += got->lengths[i++]) {
            const tenlode_sequence *row = &rows[slice->start + i * slice->step];
            assert_int_equal(got->lengths[i], row->count);
            assert_memory_equal(next, row->items, row->count * sizeof *next);
        }
        assert_int_equal(next - (const int32_t *)got->items, got->item_count);
    }
}

static void assert_leads_to(const tenlode_reference *reference, const char *path)
{
    char got[64];
    assert_non_null(reference->node.file);
    (void)tenlode_node_path(reference->node, got, sizeof got);
    assert_string_equal(got, path);
}

static void references_lead_to_nodes_and_follow_a_move(void **state)
{
    (void)state;
    const tenlode_type *type = tenlode_reference_type();
    const tenlode_region points = {TENLODE_REGION_POINTS, 1, 2, (uint64_t[]){2, 0}, NULL};
    tenlode_reference given[3] = {0}, got[3];

    assert_ok(tenlode_write_typed(root, "g/x", VECTOR(OF(U8), 3, "abc"), NULL, E));
    assert_ok(tenlode_find(root, "g/x", &given[0].node, E));
    assert_ok(tenlode_find(root, "g", &given[2].node, E));
    assert_ok(tenlode_write_typed(root, "objects", VECTOR(type, 3, given), NULL, E));
    given[0].region = &points;
    assert_fails(tenlode_write_typed(root, "no", VECTOR(type, 1, given), NULL, E),
                 TENLODE_ERR_ARGUMENT, "reference to /g/x: a region needs");
    assert_fails(tenlode_write_typed(root, "no", VECTOR(type, 3, given),
                                     OPTIONS(.stored_type = REFERENCE(REGION)), E),
                 TENLODE_ERR_ARGUMENT, "only a tensor has regions");
    assert_ok(tenlode_write_typed(root, "regions", VECTOR(type, 2, given),
                                  OPTIONS(.stored_type = REFERENCE(REGION)), E));
    assert_ok(tenlode_move(root, "g", "h", E));
    reopen(TENLODE_READ);

    assert_ok(tenlode_read_typed(root, "objects", type, got, 3, NULL, NULL, E));
    assert_leads_to(&got[0], "/h/x");
    assert_leads_to(&got[2], "/h");
    assert_true(!got[1].node.file && !got[1].is_dangling);
    assert_ok(tenlode_read_typed(root, "regions", type, got, 2, NULL, own(), E));
    assert_leads_to(&got[0], "/h/x");
    assert_true(got[0].region->kind == TENLODE_REGION_POINTS && got[0].region->count == 2);
    assert_memory_equal(got[0].region->points, points.points, 16);
    assert_fails(tenlode_read_typed(root, "regions", type, got, 2, NULL, NULL, E),
                 TENLODE_ERR_ARGUMENT, "has a region");
    assert_fails(tenlode_read_typed(root, "objects", type_at("objects"), got, 3, NULL, NULL, E),
                 TENLODE_ERR_TYPE, "tenlode_reference_type");
}

static void references_of_the_new_form_lead_to_attributes_too(void **state)
{
    (void)state;
    uint32_t version[3] = {0};
    const tenlode_type *type = tenlode_reference_type();
    tenlode_reference given[4] = {0}, got[4];
    char *text = NULL;

    if (backend == TENLODE_BACKEND_LIBHDF5 && !tenlode_libhdf5_version(version, E) &&
        version[0] == 1 && version[1] < 12)
        return; /* that libhdf5 has no such form */
    assert_ok(tenlode_write_typed(root, "x", VECTOR(OF(U8), 3, "abc"), NULL, E));
    assert_ok(tenlode_write_attr_text(root, "x", "unit", "m", NULL, E));
    assert_ok(tenlode_find_attr(root, "x", "unit", &given[0].node, E));
    assert_ok(tenlode_find(root, "x", &given[1].node, E));
    given[1].region =
        &(tenlode_region){TENLODE_REGION_SLABS, 1, 1, NULL, &(tenlode_span){0, 2, 2, 1}};
    given[2].node = root;
    assert_ok(tenlode_write_typed(root, "r", VECTOR(type, 4, given),
                                  OPTIONS(.stored_type = REFERENCE(ANY)), E));

    /* The other store is the judge, where it can be. */
    const tenlode_backend writer = backend;
    const int has_form =
        !tenlode_libhdf5_version(version, E) && (version[0] > 1 || version[1] >= 12);
    backend = writer == TENLODE_BACKEND_DIRECT && has_form ? TENLODE_BACKEND_LIBHDF5
                                                           : TENLODE_BACKEND_DIRECT;
    reopen(TENLODE_READ);
    backend = writer;
    assert_ok(tenlode_read_typed(root, "r", type, got, 4, NULL, own(), E));
    assert_ok(tenlode_read_text(got[0].node, NULL, &text, E));
    assert_string_equal(*own() = text, "m");
    assert_leads_to(&got[1], "/x");
    assert_memory_equal(got[1].region->spans, given[1].region->spans, sizeof(tenlode_span));
    assert_leads_to(&got[2], "/");
    assert_null(got[3].node.file);
}

static void a_committed_type_is_shared(void **state)
{
    (void)state;
    const tenlode_type *pair = MAKE(.type_class = TENLODE_CLASS_ARRAY, .dtype = TENLODE_I16,
                                    .byte_order = TENLODE_BIG_ENDIAN, LIST(uint64_t, shape, 2));
    const tenlode_tensor numbers = {TENLODE_F32, 2, (uint64_t[]){2, 2}, (float[]){1, 2, 3, 4}};
    tenlode_storage *storage = NULL;
    tenlode_object *object = NULL;
    int8_t got[4];

    assert_ok(tenlode_commit_type(root, "types/pair", pair, E));
    assert_fails(tenlode_commit_type(root, "types/pair", pair, E), TENLODE_ERR_EXISTS,
                 "/types/pair");
    assert_ok(tenlode_write(root, "x", &numbers, OPTIONS(.type_path = "types/pair"), E));
    assert_fails(tenlode_write(root, "y", &numbers, OPTIONS(.type_path = "x"), E), TENLODE_ERR_TYPE,
                 "/y: type_path 'x': is not a committed type");
    assert_fails(tenlode_write(root, "y",
                               &(tenlode_tensor){TENLODE_F32, 1, (uint64_t[]){4}, numbers.data},
                               OPTIONS(.stored_type = pair), E),
                 TENLODE_ERR_SHAPE, "does not end in");
    reopen(TENLODE_READ);
    assert_ok(tenlode_describe_storage(root, "x", 0, &storage, E));
    *own() = storage;
    assert_ok(tenlode_describe_object(root, "types/pair", &object, E));
    *own() = object;
    assert_true(storage->rank == 1 && storage->type_id == object->id);
    assert_true(tenlode_types_equal(type_at("x"), pair));
    assert_ok(tenlode_read(root, "x", TENLODE_I8, got, 4, NULL, E));
    assert_memory_equal(got, "\1\2\3\4", 4);
}

static void times_keep_their_unit_and_wide_integers_their_bits(void **state)
{
    (void)state;
    const tenlode_type *days = MAKE(.type_class = TENLODE_CLASS_TIME, .unit = "M8[D]");
    const tenlode_type *wide =
        MAKE(.type_class = TENLODE_CLASS_INTEGER, .size = 16, .byte_order = TENLODE_LITTLE_ENDIAN,
             .bits = &(tenlode_bits){.precision = 128, .is_signed = 1});
    int64_t got[2];

    assert_ok(tenlode_write_typed(root, "t", VECTOR(days, 1, &(int64_t){11356}), NULL, E));
    assert_ok(tenlode_write_typed(root, "w", VECTOR(OF(F64), 2, ((double[]){-5, 0x1p100})),
                                  OPTIONS(.stored_type = wide), E));
    reopen(TENLODE_READ);
    assert_string_equal(type_at("t")->unit, "M8[D]");
    assert_ok(tenlode_read(root, "t", TENLODE_I64, got, 1, NULL, E));
    assert_int_equal(got[0], 11356);
    assert_fails(tenlode_read_typed(root, "t",
                                    MAKE(.type_class = TENLODE_CLASS_TIME, .unit = "M8[s]"), got, 1,
                                    NULL, NULL, E),
                 TENLODE_ERR_TYPE, "holds M8[D], which cannot be read as M8[s]");
    assert_fails(tenlode_read_typed(root, "w", OF(I64), got, 2, NULL, NULL, E), TENLODE_ERR_RANGE,
                 LDBL_MANT_DIG > 100 ? "element 1 (126765" : "element 1 (1.26765");
    assert_ok(tenlode_read_typed(root, "w", OF(I64), got, 2,
                                 &TENLODE_READ_OPTIONS(.cast = TENLODE_CAST_SATURATE), NULL, E));
    assert_true(got[0] == -5 && got[1] == INT64_MAX);
}

static void impossible_types_are_refused(void **state)
{
    (void)state;
    tenlode_type *type = NULL;
#define REFUSES(status, words, ...)                                                                \
    assert_fails(tenlode_type_make(&TENLODE_TYPE_SPEC(__VA_ARGS__), &type, E),                     \
                 TENLODE_ERR_##status, words)
    REFUSES(ARGUMENT, "needs a class", .size = 4);
    REFUSES(ARGUMENT, "over another", .dtype = TENLODE_RECORD, .size = 8,
            LIST(tenlode_field, fields, {"a", 0, OF(I32)}, {"b", 3, OF(I8)}));
    REFUSES(ARGUMENT, "two fields are named 'a'", .dtype = TENLODE_RECORD,
            LIST(tenlode_field, fields, {"a", 0, OF(I8)}, {"a", 0, OF(I8)}));
    REFUSES(ARGUMENT, "no fields", .dtype = TENLODE_RECORD);
    REFUSES(ARGUMENT, "more bits", .type_class = TENLODE_CLASS_ENUM, .dtype = TENLODE_U8,
            LIST(tenlode_label, labels, {"a", 256}));
    REFUSES(ARGUMENT, "the integer of 'b'", .type_class = TENLODE_CLASS_ENUM, .dtype = TENLODE_U8,
            LIST(tenlode_label, labels, {"a", 1}, {"b", 1}));
    REFUSES(ARGUMENT, "impossible shape", .type_class = TENLODE_CLASS_ARRAY, .dtype = TENLODE_U8,
            LIST(uint64_t, shape, 2, 0));
    REFUSES(ARGUMENT, "M8[ns]", .type_class = TENLODE_CLASS_TIME, .unit = "seconds");
    REFUSES(ARGUMENT, "outside", .type_class = TENLODE_CLASS_INTEGER, .size = 1,
            .bits = &(tenlode_bits){.offset = 1, .precision = 8});
    const tenlode_type *deep = OF(U8);
    for (int depth = 0; depth < TENLODE_MAX_TYPE_DEPTH; depth++)
        deep = SEQUENCE(deep);
    REFUSES(LIMIT, "nested", .type_class = TENLODE_CLASS_SEQUENCE, .base = deep);
    assert_null(type);
    assert_ok(tenlode_commit_type(root, "deep", deep, E));
    reopen(TENLODE_READ);
    assert_true(tenlode_types_equal(type_at("deep"), deep));
}

static void a_type_for_memory_is_laid_out_as_a_struct(void **state)
{
    (void)state;
    typedef struct {
        char code[3];
        tenlode_reference link;
        int16_t small;
        long double wide;
        char last;
    } held;
    const tenlode_type *stored = RECORD(
        0, {"code", 0, MAKE(.dtype = TENLODE_STRING, .size = 3)}, {"link", 0, REFERENCE(OBJECT)},
        {"small", 0, MAKE(.dtype = TENLODE_I16, .byte_order = TENLODE_BIG_ENDIAN)},
        {"wide", 0, OF(LONG_DOUBLE)}, {"last", 0, OF(BOOL)});
    tenlode_type *type = NULL;

    assert_ok(tenlode_type_for_memory(stored, &type, E));
    *own() = type;
    assert_true(
        tenlode_types_equal(type, RECORD(sizeof(held), {"code", 0, stored->fields[0].type},
                                         {"link", offsetof(held, link), tenlode_reference_type()},
                                         {"small", offsetof(held, small), OF(I16)},
                                         {"wide", offsetof(held, wide), OF(LONG_DOUBLE)},
                                         {"last", offsetof(held, last), OF(BOOL)})));
    assert_false(tenlode_types_equal(type, stored));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)
    const struct CMUnitTest tests[] = {
        TEST(records_are_matched_by_name_and_the_rest_is_left_alone),
        TEST(a_misfit_is_named_by_its_field_and_its_place),
        TEST(writing_some_fields_keeps_the_others),
        TEST(enums_are_matched_by_label),
        TEST(sequences_come_as_lengths_and_items),
        TEST(many_sequences_are_read_by_any_slice),
        TEST(references_lead_to_nodes_and_follow_a_move),
        TEST(references_of_the_new_form_lead_to_attributes_too),
        TEST(a_committed_type_is_shared),
        TEST(times_keep_their_unit_and_wide_integers_their_bits),
        TEST(impossible_types_are_refused),
        TEST(a_type_for_memory_is_laid_out_as_a_struct),
    };
    uint32_t version[3];
    backend = TENLODE_BACKEND_DIRECT;
    int failures = cmocka_run_group_tests_name("direct", tests, NULL, NULL);
    backend = TENLODE_BACKEND_LIBHDF5;
    if (tenlode_libhdf5_version(version, NULL) == TENLODE_OK)
        failures += cmocka_run_group_tests_name("libhdf5", tests, NULL, NULL);
    return failures;
}
