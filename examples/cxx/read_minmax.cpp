// What ONE's min-max reader does: find each tensor's range over all runs.
#include <iostream>
#include <tenlode/tenlode.hpp>

int main(int argc, char **argv)
try {
    const tenlode::minmax recorded(argc > 1 ? argv[1] : "minmax.h5");
    for (const auto &series : recorded) {
        const auto [min, max] = tenlode::range(series, tenlode::by_percentiles(1, 99));
        std::cout << tenlode::to_string(series.key) << ": " << min << " to " << max << '\n';
    }
} catch (const tenlode::error &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
