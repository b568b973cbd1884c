/* Releases a file, with all that its use has gathered. */
#include "api/externals.h"
#include "api/ids.h"
#include "api/open.h"
#include "api/virtual_plan.h"

void tenlode_discard(tenlode_file *file)
{
    if (!file)
        return;
    externals_visit(file, tenlode_discard);
    virtual_plans_free(file);
    ids_forget(file);
    file_free(file);
}
