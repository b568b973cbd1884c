/*
 * libhdf5_minmax_merge IN.bin OUT.h5: a raw min-max file as HDF5, with every setting that helps
 * libhdf5: compact data, no times, small headers, and all lists and buffers made once.
 */
#include <hdf5.h>

#include "peers/raw_minmax.h"
#include "peers/small_cache.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    FILE *in = fopen(argv[1], "rb");
    const uint32_t runs = read_run_count(in);

    const hid_t access = access_with_small_cache();
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_layout(creation, H5D_COMPACT);
    H5Pset_obj_track_times(creation, 0);
    H5Pset_dset_no_attrs_hint(creation, 1);
    const hid_t linking = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(linking, 1);
    static char conversion[256];
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_buffer(transfer, sizeof conversion, conversion, NULL);
    const hid_t space = H5Screate_simple(1, (hsize_t[]){2}, NULL);

    const hid_t file = H5Fcreate(argv[2], H5F_ACC_TRUNC, H5P_DEFAULT, access);
    for (uint32_t run = 0; run < runs; run++) {
        char name[64];
        snprintf(name, sizeof name, "value/run_%u/model_0/subg_0", run);
        const hid_t group = H5Gcreate2(file, name, linking, H5P_DEFAULT, H5P_DEFAULT);
        for (uint32_t left = read_op_count(in); left > 0; left--) {
            raw_entry entry;
            read_exactly(in, &entry, sizeof entry);
            snprintf(name, sizeof name, "op_%u", entry.index);
            const hid_t set =
                H5Dcreate2(group, name, H5T_IEEE_F32BE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
            if (H5Dwrite(set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, transfer, entry.pair) < 0)
                return 1;
            H5Dclose(set);
        }
        H5Gclose(group);
    }
    fclose(in);
    return H5Fclose(file) < 0;
}
