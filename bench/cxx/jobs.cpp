/* cxx_jobs JOB c|c++ FILE: one job through either API. It prints a checksum and its seconds. */
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "tenlode/tenlode.hpp"

namespace
{

constexpr int small_count = 200'000;
constexpr uint64_t large_count = 32 << 20;
std::vector<std::string> names;

void must(tenlode_status status)
{
    if (status != TENLODE_OK)
        std::abort();
}

template <class Work> double with_c_file(const char *name, tenlode_mode mode, Work work)
{
    tenlode_open_options options{};
    options.struct_size = sizeof options;
    options.flags = TENLODE_OPEN_NO_SYNC;
    tenlode_file *file = nullptr;
    must(tenlode_open(name, mode, &options, &file, nullptr));
    const double sum = work(tenlode_root(file));
    must(tenlode_close(file, nullptr));
    return sum;
}

tenlode::file create(const char *name)
{
    tenlode::open_options options;
    options.flags = TENLODE_OPEN_NO_SYNC;
    return tenlode::file(name, TENLODE_REPLACE, options);
}

double write_in_c(const char *name)
{
    return with_c_file(name, TENLODE_REPLACE, [](const tenlode_node &root) {
        const uint64_t count = 4;
        float values[count] = {};
        const tenlode_tensor tensor{TENLODE_F32, 1, &count, values};
        tenlode_error err;
        for (const std::string &path : names) {
            values[3]++;
            must(tenlode_write(root, path.c_str(), &tensor, nullptr, &err));
        }
        return values[3];
    });
}

double write_in_cxx(const char *name)
{
    const tenlode::file file = create(name);
    std::vector<float> values(4);
    for (const std::string &path : names) {
        values[3]++;
        file.write(path, values);
    }
    return values[3];
}

double buffers_in_c(const char *name)
{
    return with_c_file(name, TENLODE_READ, [](const tenlode_node &root) {
        double sum = 0;
        float values[4];
        tenlode_error err;
        for (const std::string &path : names) {
            must(tenlode_read(root, path.c_str(), TENLODE_F32, values, 4, nullptr, &err));
            sum += values[3];
        }
        return sum;
    });
}

double buffers_in_cxx(const char *name)
{
    const tenlode::file file(name);
    double sum = 0;
    float values[4];
    for (const std::string &path : names) {
        file.read_into(path, values);
        sum += values[3];
    }
    return sum;
}

/* What a C program does when it does not know the size. */
double last_in_c(const tenlode_node &root, const char *path)
{
    tenlode_node node;
    tenlode_info info;
    tenlode_error err;
    must(tenlode_find(root, path, &node, &err));
    must(tenlode_describe(node, nullptr, &info, &err));
    auto *values = static_cast<float *>(std::malloc(info.count * sizeof(float)));
    must(tenlode_read(node, nullptr, TENLODE_F32, values, info.count, nullptr, &err));
    const double last = values[info.count - 1];
    std::free(values);
    return last;
}

double vectors_in_c(const char *name)
{
    return with_c_file(name, TENLODE_READ, [](const tenlode_node &root) {
        double sum = 0;
        for (const std::string &path : names)
            sum += last_in_c(root, path.c_str());
        return sum;
    });
}

double vectors_in_cxx(const char *name)
{
    const tenlode::file file(name);
    double sum = 0;
    for (const std::string &path : names)
        sum += file.read<std::vector<float>>(path).back();
    return sum;
}

double walk_in_c(const char *name)
{
    return with_c_file(name, TENLODE_READ, [](const tenlode_node &root) {
        uint64_t sum = 0;
        tenlode_walk *walk = nullptr;
        const tenlode_entry *entry = nullptr;
        tenlode_error err;
        must(tenlode_walk_open(root, nullptr, TENLODE_WALK_RECURSIVE, &walk, &err));
        while (must(tenlode_walk_next(walk, &entry, &err)), entry)
            sum += entry->info.count;
        tenlode_walk_close(walk);
        return static_cast<double>(sum);
    });
}

double walk_in_cxx(const char *name)
{
    const tenlode::file file(name);
    uint64_t sum = 0;
    for (const auto &entry : file.walk("/", TENLODE_WALK_RECURSIVE))
        sum += entry.info().count;
    return static_cast<double>(sum);
}

double large_in_c(const char *name)
{
    return with_c_file(name, TENLODE_READ,
                       [](const tenlode_node &root) { return last_in_c(root, "x"); });
}

template <class Container> double large_in_cxx(const char *name)
{
    return tenlode::file(name).read<Container>("x")[large_count - 1];
}

double make_large(const char *name)
{
    create(name).write("x", std::vector<float>(large_count, 1.5));
    return 0;
}

} // namespace

int main(int argc, char **argv)
try {
    using job = double (*)(const char *);
    const std::map<std::string, std::pair<job, job>> jobs = {
        {"write", {write_in_c, write_in_cxx}},
        {"buffers", {buffers_in_c, buffers_in_cxx}},
        {"vectors", {vectors_in_c, vectors_in_cxx}},
        {"walk", {walk_in_c, walk_in_cxx}},
        {"large_tensor", {large_in_c, large_in_cxx<tenlode::tensor<float>>}},
        {"large_vector", {large_in_c, large_in_cxx<std::vector<float>>}},
        {"make_large", {make_large, make_large}},
    };
    if (argc != 4)
        return 2;
    for (int i = 0; i < small_count; i++)
        names.push_back("run_" + std::to_string(i / 200) + "/op_" + std::to_string(i % 200));
    const auto [in_c, in_cxx] = jobs.at(argv[1]);
    const auto start = std::chrono::steady_clock::now();
    const double sum = (std::strcmp(argv[2], "c") == 0 ? in_c : in_cxx)(argv[3]);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf("%.1f %.6f\n", sum, time.count());
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
