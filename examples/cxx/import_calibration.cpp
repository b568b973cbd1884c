// What ONE's calibration importer does: fill a model's input buffer from each record of a set.
#include <iostream>
#include <numeric>
#include <tenlode/tenlode.hpp>

int main(int argc, char **argv)
try {
    const tenlode::calibration_set set(argc > 1 ? argv[1] : "calib.h5");
    std::vector<float> buffer(tenlode::shape{1, 2, 2}.count()); // the model's input
    for (uint64_t record = 0; record < set.record_count(); record++) {
        if (set.input_count(record) != 1)
            throw std::runtime_error("the model takes one input");
        if (set.is_raw())
            set.read_bytes(record, 0, buffer.data(), buffer.size() * sizeof(float));
        else if (tenlode::shape(set.describe(record, 0)) == tenlode::shape{1, 2, 2})
            set.read_into(record, 0, buffer.data(), buffer.size());
        else
            throw std::runtime_error("the input's shape is not the model's");
        std::cout << record << ": " << std::accumulate(buffer.begin(), buffer.end(), 0.0) << '\n';
    }
} catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
