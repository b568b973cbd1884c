// highfive_minmax_merge IN.bin OUT.h5: a raw min-max file as HDF5, in the host's byte order.
#include <highfive/highfive.hpp>
#include <string>

#include "peers/raw_minmax.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    FILE *in = fopen(argv[1], "rb");
    const uint32_t runs = read_run_count(in);

    HighFive::File file(argv[2], HighFive::File::Truncate);
    const HighFive::DataSpace space(2);
    const HighFive::AtomicType<float> type;
    for (uint32_t run = 0; run < runs; run++) {
        auto group = file.createGroup("value/run_" + std::to_string(run) + "/model_0/subg_0");
        for (uint32_t left = read_op_count(in); left > 0; left--) {
            raw_entry entry;
            read_exactly(in, &entry, sizeof entry);
            group.createDataSet("op_" + std::to_string(entry.index), space, type, {}, {}, false)
                .write_raw(entry.pair, type);
        }
    }
    return fclose(in);
}
