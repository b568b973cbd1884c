/* The C++ header: each kind of value, errors, and what ends a handle. */
#include <algorithm>
#include <csetjmp>
#include <cstdarg>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <list>

#include "tenlode/tenlode.hpp"

extern "C" {
#include <cmocka.h>
}

using namespace std::string_literals;
using strings = std::vector<std::string>;

namespace
{

template <class Work> tenlode::error failure_of(Work work)
{
    try {
        work();
    } catch (const tenlode::error &failure) {
        return failure;
    }
    return {TENLODE_OK, "nothing was thrown"};
}
#define assert_throws(expected, ...)                                                               \
    assert_int_equal(failure_of([&] { __VA_ARGS__; }).status(), expected)

template <class... T> void check_numbers(const tenlode::file &file)
{
    const auto check = [&](auto one) {
        using type = decltype(one);
        file.write("scalar", one);
        assert_int_equal(file.describe("scalar").dtype, tenlode::dtype_of<type>());
        assert_int_equal(tenlode_dtype_size(tenlode::dtype_of<type>()), sizeof(type));
        assert_int_equal(file.shape("scalar").rank(), 0);
        assert_true(file.read<type>("scalar") == one);
        const std::vector<type> values{one, type{}, one};
        file.write("vector", values);
        assert_true(file.read<std::vector<type>>("vector") == values);
    };
    (check(T{1}), ...);
}

void every_number_comes_back(void **)
{
    const tenlode::file file("numbers.h5", TENLODE_CREATE);
    check_numbers<bool, int8_t, short, int, long, long long, uint8_t, uint16_t, unsigned, size_t,
                  std::byte, float, double, long double, std::complex<float>, std::complex<double>>(
        file);
}

static_assert(!tenlode::detail::is_number<wchar_t> && !tenlode::detail::is_number<char16_t>);

void strings_come_back(void **)
{
    const tenlode::file file(std::filesystem::path("texts.h5"), TENLODE_CREATE);
    file.write("literal", "grün");
    file.write("empty"s, std::string_view());
    file.write(std::string_view("several!", 7), std::list<std::string>{"a", "", "bc"});
    file.write("braces", {"x", "y"});
    file.write("none", strings());
    file.write_attr("literal", "unit", "volt"s);
    assert_true(file.read<std::string>("literal") == "grün");
    assert_true(file.read<std::string>("empty").empty());
    assert_true(file.read<strings>("several") == (strings{"a", "", "bc"}));
    assert_true(file.read<strings>("braces") == (strings{"x", "y"}));
    assert_true(file.read<strings>("none").empty());
    assert_true(file.read_attr<std::string>("literal", "unit") == "volt");

    const tenlode::error several = failure_of([&] { file.read<std::string>("several"); });
    assert_string_equal(several.what(), "texts.h5: /several: it has 3 strings, not one");
    assert_string_equal(several.cause(), "it has 3 strings, not one");
    assert_throws(TENLODE_ERR_ARGUMENT, file.write("cut\0short"s, 1));
    assert_throws(TENLODE_ERR_ARGUMENT, file.write("null", static_cast<const char *>(nullptr)));
    assert_throws(TENLODE_ERR_RANGE, file.write("nul", "a\0b"s));
}

void shapes_slices_and_buffers(void **)
{
    const tenlode::file file("shapes.h5", TENLODE_CREATE);
    const std::vector<int> six{1, 2, 3, 4, 5, 6};
    file.write("m", {six, {2, 3}});
    file.write("from_buffer", {six.data(), std::vector<int>{3, 2}});
    assert_true(file.shape("from_buffer") == (tenlode::shape{3, 2}));
    assert_throws(TENLODE_ERR_SHAPE, file.write("wrong", {six, {2, 4}}));
    assert_throws(TENLODE_ERR_SHAPE, tenlode::shape(std::vector<int>{-1}));

    int height = 2;
    float array[6] = {};
    file.write("of_ints", {array, {height, six.size() / 2}});
    assert_true(file.shape("of_ints") == (tenlode::shape{2, 3}));
    assert_throws(TENLODE_ERR_SHAPE, file.write("past_the_end", {array, {height, 4}}));
    assert_throws(TENLODE_ERR_SHAPE, file.write("negative", {&array[0], {-height, 3}}));
    assert_throws(TENLODE_ERR_LIMIT, tenlode::shape(std::vector<int>(TENLODE_MAX_RANK + 1)));

    auto whole = file.read<tenlode::tensor<double>>("m");
    whole[5] = 60;
    file.write("again", whole);
    assert_true(file.shape("again") == (tenlode::shape{2, 3}));
    assert_int_equal((file.read<std::array<int, 6>>("again")[5]), 60);

    const tenlode_range columns[] = {{0, TENLODE_TO_END, 1}, {0, TENLODE_TO_END, 2}};
    tenlode::read_options options;
    options.slice = columns;
    options.slice_rank = 2;
    assert_true(file.read<std::vector<int>>("m", options) == (std::vector<int>{1, 3, 4, 6}));
    assert_true(file.read<tenlode::tensor<int>>("m", options).shape() == (tenlode::shape{2, 2}));

    const uint64_t rows[] = {1, 0, 1}, places[] = {2, 0, 0};
    const tenlode_indices lists[] = {{rows, 3}, {places, 3}};
    options.indices = lists;
    assert_true(file.read<tenlode::tensor<int>>("m", options).shape() == (tenlode::shape{3, 3}));
    options.flags = TENLODE_READ_POINTS;
    const auto points = file.read<tenlode::tensor<int>>("m", options);
    assert_true(points.shape() == tenlode::shape{3});
    assert_true(std::equal(points.begin(), points.end(), std::array{6, 1, 4}.begin()));

    float buffer[6];
    file.read_into("m", buffer);
    assert_true(buffer[4] == 5);
    assert_throws(TENLODE_ERR_SHAPE, file.read_into("m", buffer, 5));

    file.append("log", {1.5, 2.5});
    file.append("log", 3.5);
    assert_true(file.read<std::vector<float>>("log") == (std::vector<float>{1.5, 2.5, 3.5}));
}

void errors_carry_their_status(void **)
{
    assert_throws(TENLODE_ERR_NOT_FOUND, tenlode::file("absent.h5"));
    const tenlode::file file("errors.h5", TENLODE_CREATE);
    file.write("g/x", {1, 300});
    const tenlode::error misfit = failure_of([&] { file.read<std::vector<int8_t>>("g/x"); });
    assert_int_equal(misfit.status(), TENLODE_ERR_RANGE);
    assert_string_equal(misfit.what(), "errors.h5: /g/x: element 1 (300) does not fit int8");
    assert_throws(TENLODE_ERR_SHAPE, file.read<int>("g/x"));
    assert_throws(TENLODE_ERR_TYPE, file.read<std::vector<int>>("g"));
    assert_true(file.contains("g/x") && !file.contains("g/y") && !file.has_attr("g", "a"));

    tenlode::write_options chunked;
    chunked.layout = TENLODE_LAYOUT_CHUNKED;
    file.define<uint8_t>("vast", {1ULL << 31, 1ULL << 30}, chunked);
    assert_throws(TENLODE_ERR_MEMORY, file.read<std::vector<double>>("vast"));
    assert_throws(TENLODE_ERR_MEMORY, file.read<tenlode::tensor<double>>("vast"));
}

void walks_are_ranges(void **)
{
    const tenlode::file file("walk.h5", TENLODE_CREATE);
    file.write("a/x", 1);
    file.write("b/y", 2);
    file.make_group("b").write("z", 3);
    file.write_attr("b", "n", 4);

    strings paths;
    std::vector<tenlode::node> kept;
    auto all = file.walk("/", TENLODE_WALK_RECURSIVE);
    for (const auto &entry : all) {
        paths.emplace_back(entry.path());
        if (entry.name() == "a")
            all.skip_children();
        if (entry.is_tensor())
            kept.push_back(entry);
    }
    assert_true(paths == (strings{"/a", "/b", "/b/y", "/b/z"}));
    assert_true(kept[0].path() == "/b/y" && kept[1].read<int>() == 3);

    int sum = 0;
    for (const auto &attribute : file.attrs("b"))
        sum += attribute.read<int>();
    assert_int_equal(sum, 4);
}

void what_outlives_its_file_throws(void **)
{
    tenlode::file file("short.h5", TENLODE_CREATE);
    file.write("x", 1);
    const tenlode::node x = file.find("x");
    auto walk = file.walk();
    auto at = walk.begin();
    file.close();
    file.close();
    assert_throws(TENLODE_ERR_ARGUMENT, x.read<int>());
    assert_throws(TENLODE_ERR_ARGUMENT, at->name());
    assert_throws(TENLODE_ERR_ARGUMENT, ++at);
    assert_throws(TENLODE_ERR_ARGUMENT, file.commit());
    assert_throws(TENLODE_ERR_ARGUMENT, for (const auto &entry
                                             : tenlode::file("short.h5").walk()) entry.name());
}

void a_scope_commits_unless_an_exception_ends_it(void **)
{
    tenlode::file("scope.h5", TENLODE_CREATE).write("kept", 1);
    assert_throws(TENLODE_ERR_NOT_FOUND, {
        const tenlode::file file("scope.h5", TENLODE_UPDATE);
        file.write("committed", 2);
        file.commit();
        file.write("half_done", 3);
        file.read<int>("absent");
    });
    tenlode::file file("scope.h5");
    assert_true(file.contains("kept") && file.contains("committed") && !file.contains("half_done"));

    tenlode::file moved = std::move(file);
    file = tenlode::file("other.h5", TENLODE_CREATE);
    file.write("x", 5);
    file = std::move(moved);
    assert_int_equal(file.read<int>("kept"), 1);
    assert_int_equal(tenlode::file("other.h5").read<int>("x"), 5);
}

void a_destructor_reports_a_failed_commit(void **)
{
    assert_throws(TENLODE_ERR_EXISTS, {
        const tenlode::file file("raced.h5", TENLODE_CREATE);
        file.write("x", 1);
        std::ofstream("raced.h5") << "another program was first";
    });
}

void a_callback_may_throw(void **)
{
    const tenlode::file from("from.h5", TENLODE_CREATE);
    from.write("g/x", {1, 2});
    from.write_attr("g/x", "unit", "volt");
    tenlode::file to("to.npz", TENLODE_CREATE);

    tenlode::copy_callbacks callbacks;
    callbacks.skip = [](const tenlode::error &why) -> bool {
        throw tenlode::error(TENLODE_ERR_BUSY, why.cause());
    };
    assert_throws(TENLODE_ERR_BUSY, tenlode::copy(from, "g", to, "g", {}, callbacks));
    to.discard();

    const tenlode::file again("to.h5", TENLODE_CREATE);
    assert_throws(TENLODE_OK, tenlode::copy(from, "g", again, "whole"));
    assert_true(again.read_attr<std::string>("whole/x", "unit") == "volt");
    tenlode::copy_options unheard;
    unheard.note = [](void *, const tenlode_error *) {};
    assert_throws(TENLODE_ERR_ARGUMENT, tenlode::copy(from, "g", again, "other", unheard));
    callbacks.progress = [](uint64_t, uint64_t) {
        throw tenlode::error(TENLODE_ERR_TIMEOUT, "stop");
    };
    assert_throws(TENLODE_ERR_TIMEOUT, tenlode::copy(from, "g", again, "cut", {}, callbacks));
}

void the_files_of_one(void **)
{
    {
        const tenlode::calibration_set set("calib.h5", TENLODE_CREATE);
        const std::vector<float> image{1, 2, 3, 4};
        set.append({{image, {1, 2, 2}}, 7});
        set.append({{image, {1, 4}}, 8}, "another shape");
    }
    const tenlode::calibration_set set("calib.h5");
    assert_true(set.record_count() == 2 && set.input_count(1) == 2);
    assert_true(set.read<float>(0, 0).shape() == (tenlode::shape{1, 2, 2}));
    assert_int_equal(set.read<int64_t>(1, 1)[0], 8);
    const auto problems = set.check();
    assert_true(problems.size() == 1 && problems[0].fault == TENLODE_CALIB_DISAGREES);

    tenlode::write_options chunked;
    chunked.layout = TENLODE_LAYOUT_CHUNKED;
    tenlode::file("vast.h5", TENLODE_CREATE).define<uint8_t>("value/0/0", {1LL << 61}, chunked);
    assert_throws(TENLODE_ERR_MEMORY, tenlode::calibration_set("vast.h5").read<double>(0, 0));

    tenlode::dump("dump.h5", TENLODE_CREATE).write(2, "out", {0.5F, 1.5F});
    const tenlode::dump dump("dump.h5");
    assert_true(dump.indices() == std::vector<uint64_t>{2} && dump.name(2) == "out");
    assert_true(dump.read<std::vector<float>>(2) == (std::vector<float>{0.5, 1.5}));

    for (const float high : {2.F, 6.F})
        tenlode::recorder("minmax.h5").add(tenlode::op_key(3), std::array{-1.F, high});
    tenlode::recorder("minmax.h5").set_name(tenlode::op_key(3), "net/Relu");
    const tenlode::minmax recorded("minmax.h5");
    assert_true(recorded.run_count() == 2 && recorded.size() == 1 && recorded.ignored().empty());
    assert_null(recorded.find(tenlode::input_key(0)));
    const auto &series = *recorded.find(tenlode::op_key(3));
    assert_true(tenlode::range(series, tenlode::by_percentiles(0, 50)) == std::pair(-1.F, 4.F));
    assert_string_equal(series.name, "net/Relu");
    assert_true(tenlode::range(series, tenlode::by_moving_average()) == std::pair(-1.F, 6.F));
}

} // namespace

int main()
try {
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_number_comes_back),
        cmocka_unit_test(strings_come_back),
        cmocka_unit_test(shapes_slices_and_buffers),
        cmocka_unit_test(errors_carry_their_status),
        cmocka_unit_test(walks_are_ranges),
        cmocka_unit_test(what_outlives_its_file_throws),
        cmocka_unit_test(a_scope_commits_unless_an_exception_ends_it),
        cmocka_unit_test(a_destructor_reports_a_failed_commit),
        cmocka_unit_test(a_callback_may_throw),
        cmocka_unit_test(the_files_of_one),
    };
    std::string folder = std::filesystem::temp_directory_path() / "tenlode-XXXXXX";
    if (!mkdtemp(folder.data()))
        return 1;
    std::filesystem::current_path(folder);
    const int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    std::filesystem::remove_all(folder);
    return failures;
} catch (const std::exception &failure) {
    print_error("%s\n", failure.what());
    return 1;
}
