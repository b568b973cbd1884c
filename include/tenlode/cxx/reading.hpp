/* How read<T>() fills each kind of T. */
#ifndef TENLODE_CXX_READING_HPP
#define TENLODE_CXX_READING_HPP

#include <array>

#include "tenlode/cxx/values.hpp"

namespace tenlode::detail
{

/* An error of the header's own, worded like the library's. */
inline error error_at(const tenlode_node &at, tenlode_status status, const std::string &cause)
{
    tenlode_file_info file;
    tenlode_describe_file(at.file, &file);
    char path[512];
    tenlode_node_path(at, path, sizeof path);
    const std::string place = std::string(file.name).substr(0, 256) + ": " + path + ": ";
    tenlode_error made{status, static_cast<uint32_t>(place.size()), {}};
    (place + cause).copy(made.message, sizeof made.message - 1);
    return error(made);
}

/* A value, or the part of it that the options select. */
struct selection {
    tenlode_node node;
    tenlode_info info;

    selection(const tenlode_node &at, const char *path, const tenlode_read_options *options)
    {
        call(tenlode_find, at, path, &node);
        if (options)
            call(tenlode_describe_read, node, nullptr, options, &info);
        else
            call(tenlode_describe, node, nullptr, &info);
    }

    /* A small file can describe more elements than any memory holds. */
    template <class Container, class Size> Container allocate(const Size &size) const
    {
        try {
            if (info.count <= PTRDIFF_MAX / sizeof(typename Container::value_type))
                return Container(size);
        } catch (const std::bad_alloc &) {
        }
        throw error_at(node, TENLODE_ERR_MEMORY,
                       "there is no memory for " + std::to_string(info.count) + " elements");
    }

    template <class T> tensor<T> read_tensor(const tenlode_read_options *options) const
    {
        auto values = allocate<tensor<T>>(shape(info));
        call(tenlode_read, node, nullptr, dtype_of<T>(), values.data(), info.count, options);
        return values;
    }
};

template <class T> struct reader {
    static T read(const tenlode_node &at, const char *path, const tenlode_read_options *options)
    {
        T value;
        call(tenlode_read, at, path, dtype_of<T>(), &value, 1U, options);
        return value;
    }
};

template <class T, size_t Count> struct reader<std::array<T, Count>> {
    static auto read(const tenlode_node &at, const char *path, const tenlode_read_options *options)
    {
        std::array<T, Count> values;
        call(tenlode_read, at, path, dtype_of<T>(), values.data(), Count, options);
        return values;
    }
};

template <class T> struct reader<std::vector<T>> {
    static auto read(const tenlode_node &at, const char *path, const tenlode_read_options *options)
    {
        using stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
        const selection part(at, path, options);
        auto values = part.allocate<std::vector<stored>>(static_cast<size_t>(part.info.count));
        call(tenlode_read, part.node, nullptr, dtype_of<T>(), values.data(), part.info.count,
             options);
        if constexpr (std::is_same_v<T, bool>)
            return std::vector<bool>(values.begin(), values.end());
        else
            return values;
    }
};

template <class T> struct reader<tensor<T>> {
    static auto read(const tenlode_node &at, const char *path, const tenlode_read_options *options)
    {
        return selection(at, path, options).read_tensor<T>(options);
    }
};

inline handed_over<tenlode_texts> read_texts(const tenlode_node &at, const char *path,
                                             const tenlode_read_options *options)
{
    tenlode_texts *texts = nullptr;
    call(tenlode_read_texts, at, path, options, &texts);
    return handed_over<tenlode_texts>(texts);
}

template <> struct reader<std::vector<std::string>> {
    static auto read(const tenlode_node &at, const char *path, const tenlode_read_options *options)
    {
        const auto texts = read_texts(at, path, options);
        std::vector<std::string> values;
        values.reserve(static_cast<size_t>(texts->count));
        for (uint64_t i = 0; i < texts->count; i++)
            values.emplace_back(texts->items[i].bytes, static_cast<size_t>(texts->items[i].size));
        return values;
    }
};

template <> struct reader<std::string> {
    static auto read(const tenlode_node &at, const char *path, const tenlode_read_options *options)
    {
        const auto texts = read_texts(at, path, options);
        if (texts->count != 1)
            throw error_at(selection(at, path, options).node, TENLODE_ERR_SHAPE,
                           "it has " + std::to_string(texts->count) + " strings, not one");
        return std::string(texts->items[0].bytes, static_cast<size_t>(texts->items[0].size));
    }
};

} // namespace tenlode::detail

#endif
