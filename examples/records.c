/* Writes structs as records, then reads two of their fields, and the sequences of a third. */
#include <stdio.h>

#include <tenlode/types.h>

typedef struct event {
    int64_t time;
    tenlode_text detector;
    tenlode_sequence hits;
} event;

typedef struct label {
    double time;
    char detector[8];
} label;

static tenlode_status write_events(tenlode_node root, tenlode_error *err)
{
    const event events[] = {{17, {"north", 5}, {(uint16_t[]){3, 1, 4}, 3}},
                            {42, {"south", 5}, {(uint16_t[]){15}, 1}}};
    tenlode_type *hits = NULL, *type = NULL;

    if (tenlode_type_make(
            &TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_SEQUENCE, .dtype = TENLODE_U16), &hits,
            err))
        return err->status;
    const tenlode_field fields[] = {
        {"time", offsetof(event, time), tenlode_type_of(TENLODE_I64)},
        {"detector", offsetof(event, detector), tenlode_type_of(TENLODE_STRING)},
        {"hits", offsetof(event, hits), hits}};
    tenlode_status status =
        tenlode_type_make(&TENLODE_TYPE_SPEC(.dtype = TENLODE_RECORD, .size = sizeof(event),
                                             .fields = fields, .count = 3),
                          &type, err);
    if (status == TENLODE_OK)
        status = tenlode_write_typed(
            root, "events", &(tenlode_elements){type, 1, (uint64_t[]){2}, events}, NULL, err);
    tenlode_free(type);
    tenlode_free(hits);
    return status;
}

static tenlode_status read_labels(tenlode_node root, label labels[2], tenlode_error *err)
{
    tenlode_type *name = NULL, *type = NULL;

    if (tenlode_type_make(&TENLODE_TYPE_SPEC(.dtype = TENLODE_STRING,
                                             .size = sizeof labels->detector,
                                             .padding = TENLODE_NULL_TERMINATED),
                          &name, err))
        return err->status;
    const tenlode_field fields[] = {{"time", offsetof(label, time), tenlode_type_of(TENLODE_F64)},
                                    {"detector", offsetof(label, detector), name}};
    tenlode_status status =
        tenlode_type_make(&TENLODE_TYPE_SPEC(.dtype = TENLODE_RECORD, .size = sizeof(label),
                                             .fields = fields, .count = 2),
                          &type, err);
    if (status == TENLODE_OK)
        status = tenlode_read_typed(root, "events", type, labels, 2, NULL, NULL, err);
    tenlode_free(type);
    tenlode_free(name);
    return status;
}

int main(void)
{
    tenlode_file *file = NULL;
    tenlode_sequences *hits = NULL;
    tenlode_error err;
    label labels[2] = {0};

    if (tenlode_open("events.h5", TENLODE_REPLACE, NULL, &file, &err) ||
        write_events(tenlode_root(file), &err) || tenlode_commit(file, &err) ||
        read_labels(tenlode_root(file), labels, &err) ||
        tenlode_read_sequences(tenlode_root(file), "events", tenlode_type_of(TENLODE_I32),
                               &TENLODE_READ_OPTIONS(.field = "hits"), &hits, &err)) {
        fprintf(stderr, "%s\n", err.message);
        tenlode_discard(file);
        return 1;
    }
    const int32_t *next = hits->items;
    for (uint64_t i = 0; i < hits->count; i++) {
        printf("%g %s:", labels[i].time, labels[i].detector);
        for (uint64_t k = 0; k < hits->lengths[i]; k++)
            printf(" %d", *next++);
        printf("\n");
    }
    tenlode_free(hits);
    tenlode_discard(file);
    return 0;
}
