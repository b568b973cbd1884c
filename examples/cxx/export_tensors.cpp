// What ONE's tensor exporter does: dump a model's outputs with their names.
#include <iostream>
#include <tenlode/tenlode.hpp>

int main(int argc, char **argv)
try {
    const std::vector<float> scores{0.1F, 0.7F, 0.2F, 0.5F, 0.25F, 0.25F};
    const int32_t classes[] = {1, 0};

    tenlode::dump outputs(argc > 1 ? argv[1] : "outputs.h5", TENLODE_REPLACE);
    outputs.write(0, "net/Softmax", {scores, {2, 3}});
    outputs.write(1, "net/ArgMax", classes);
    outputs.close();
} catch (const tenlode::error &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
