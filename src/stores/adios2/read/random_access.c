#include "stores/adios2/read/random_access.h"

#include "stores/adios2/read/describe.h"
#include "stores/adios2/read/step_items.h"
#include "stores/adios2/types.h"

static tenlode_status note_items(reader *r, history *h, tenlode_error *err)
{
    for (size_t i = 0; i < reader_item_count(r); i++) {
        const step_item *item = reader_item(r, i);
        if (item->variable)
            TRY(reader_save_variable(r, item->variable, &r->saved, err));
        else if (!attribute_save(item->attribute, &r->saved))
            return error_memory(err);
        TRY(reader_fetch_name(r, item, err));
        if (!history_note(h, (const char *)r->name.bytes, r->name.size, r->passed - 1,
                          r->saved.bytes, r->saved.size))
            return error_memory(err);
    }
    return TENLODE_OK;
}

tenlode_status reader_note_step(reader *r, tenlode_error *err)
{
    TRY(reader_list_variables(r, err));
    TRY(note_items(r, &r->past_variables, err));
    TRY(reader_list_attributes(r, err));
    return note_items(r, &r->past_attributes, err);
}

static bool attach_variable(reader *r, timeline *t)
{
    size_t steps = 0;
    t->variable = adios2_inquire_variable(r->engine.io, t->name);
    return t->variable && adios2_variable_steps(&steps, t->variable) == adios2_error_none &&
           steps == t->step_count;
}

bool reader_attach_history(reader *r)
{
    history_close(&r->past_variables);
    history_close(&r->past_attributes);
    for (size_t i = 0; i < history_count(&r->past_variables); i++)
        if (!attach_variable(r, history_at(&r->past_variables, i)))
            return false;
    return true;
}

bool reader_recall_step(reader *r, uint64_t first, uint64_t last)
{
    history_go_to(&r->past_variables, first, last);
    history_go_to(&r->past_attributes, last, last);
    for (size_t i = 0; i < history_count(&r->past_variables); i++) {
        const timeline *t = history_at(&r->past_variables, i);
        const variable_facts *facts = t->facts;
        adios2_shapeid kind = adios2_shapeid_unknown;
        size_t rank = 0;
        if (!facts || facts->dtype == TENLODE_OTHER)
            continue;
        adios2_variable_shapeid(&kind, t->variable);
        if (kind != adios2_shapeid_global_value)
            adios2_variable_ndims(&rank, t->variable);
        if (dtype_of_variable(t->variable) != facts->dtype || rank != facts->rank ||
            (kind == adios2_shapeid_local_array) != facts->is_local)
            return false;
    }
    return true;
}
