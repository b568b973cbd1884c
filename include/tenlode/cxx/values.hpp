/* C++ values as tensors: their dtypes and shapes, a tensor that owns memory, and one that lends. */
#ifndef TENLODE_CXX_VALUES_HPP
#define TENLODE_CXX_VALUES_HPP

#include <algorithm>
#include <complex>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <vector>

#include "tenlode/cxx/call.hpp"

namespace tenlode
{
namespace detail
{

/* These mean text, so they are no numbers. The sign of a char also differs between x86 and ARM. */
template <class T>
constexpr bool is_character =
    std::is_same_v<T, char> || std::is_same_v<T, wchar_t> || std::is_same_v<T, char16_t> ||
    std::is_same_v<T, char32_t> || std::is_same_v<T, decltype(u8'a')>;

template <class T> constexpr tenlode_dtype find_dtype()
{
    if constexpr (std::is_same_v<T, bool>)
        return TENLODE_BOOL;
    else if constexpr (std::is_same_v<T, std::byte>)
        return TENLODE_U8;
    else if constexpr (std::is_integral_v<T> && !is_character<T>) {
        constexpr bool is_signed = std::is_signed_v<T>;
        return sizeof(T) == 1   ? (is_signed ? TENLODE_I8 : TENLODE_U8)
               : sizeof(T) == 2 ? (is_signed ? TENLODE_I16 : TENLODE_U16)
               : sizeof(T) == 4 ? (is_signed ? TENLODE_I32 : TENLODE_U32)
               : sizeof(T) == 8 ? (is_signed ? TENLODE_I64 : TENLODE_U64)
                                : TENLODE_NO_DTYPE;
    } else
        return std::is_same_v<T, float>                  ? TENLODE_F32
               : std::is_same_v<T, double>               ? TENLODE_F64
               : std::is_same_v<T, long double>          ? TENLODE_LONG_DOUBLE
               : std::is_same_v<T, std::complex<float>>  ? TENLODE_C64
               : std::is_same_v<T, std::complex<double>> ? TENLODE_C128
                                                         : TENLODE_NO_DTYPE;
}

template <class T> constexpr bool is_number = find_dtype<std::remove_cv_t<T>>() != TENLODE_NO_DTYPE;
template <class T> constexpr bool is_text = std::is_convertible_v<const T &, std::string_view>;
template <class Range>
using element_of = std::decay_t<decltype(*std::begin(std::declval<const Range &>()))>;

} // namespace detail

template <class T> constexpr tenlode_dtype dtype_of()
{
    static_assert(detail::is_number<T>, "use bool, an integer, a float or a std::complex");
    return detail::find_dtype<std::remove_cv_t<T>>();
}

/* The extent of each axis, slowest first. A scalar has none. */
class shape
{
  public:
    /* Any integer, so that {rows, columns} needs no casts. A negative one throws. */
    struct extent {
        template <class T, class = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
        extent(T given) : value(static_cast<uint64_t>(given))
        {
            if constexpr (!std::is_unsigned_v<T>)
                if (static_cast<int64_t>(given) < 0)
                    throw error(TENLODE_ERR_SHAPE,
                                "an extent is " + std::to_string(static_cast<int64_t>(given)));
        }
        uint64_t value;
    };

    shape() noexcept {}
    shape(std::initializer_list<extent> extents) { assign(extents); }
    template <class Range, class = std::enable_if_t<std::is_integral_v<detail::element_of<Range>>>>
    shape(const Range &extents)
    {
        assign(extents);
    }
    /* A value with a null dataspace, which has no elements, gets the shape {0}. */
    explicit shape(const tenlode_info &info) noexcept : rank_(info.is_null ? 1 : info.rank)
    {
        for (uint32_t axis = 0; axis < rank_; axis++)
            extents_[axis] = info.is_null ? 0 : info.shape[axis];
    }
    shape(const shape &other) noexcept { *this = other; }
    shape &operator=(const shape &other) noexcept
    {
        if (this == &other)
            return *this;
        rank_ = other.rank_;
        for (uint32_t axis = 0; axis < rank_; axis++)
            extents_[axis] = other.extents_[axis];
        return *this;
    }

    void push_back(extent next)
    {
        if (rank_ == TENLODE_MAX_RANK)
            throw error(TENLODE_ERR_LIMIT,
                        "a shape has at most " + std::to_string(TENLODE_MAX_RANK) + " axes");
        extents_[rank_++] = next.value;
    }

    uint32_t rank() const noexcept { return rank_; }
    const uint64_t *begin() const noexcept { return extents_; }
    const uint64_t *end() const noexcept { return extents_ + rank_; }
    uint64_t operator[](size_t axis) const
    {
        if (axis >= rank_)
            throw error(TENLODE_ERR_SHAPE, "a shape of rank " + std::to_string(rank_) +
                                               " has no axis " + std::to_string(axis));
        return extents_[axis];
    }

    /* The number of elements, or UINT64_MAX if there are more. */
    uint64_t count() const noexcept
    {
        uint64_t product = 1;
        for (const uint64_t factor : *this)
            if (__builtin_mul_overflow(product, factor, &product))
                product = UINT64_MAX;
        return product;
    }

    friend bool operator==(const shape &a, const shape &b) noexcept
    {
        return std::equal(a.begin(), a.end(), b.begin(), b.end());
    }
    friend bool operator!=(const shape &a, const shape &b) noexcept { return !(a == b); }

  private:
    template <class Range> void assign(const Range &extents)
    {
        for (const extent next : extents)
            push_back(next);
    }

    uint32_t rank_ = 0;
    uint64_t extents_[TENLODE_MAX_RANK];
};

/* Numbers with their shape, row-major. Unlike a vector's, new elements are not set to zero. */
template <class T> class tensor
{
  public:
    using value_type = T;

    explicit tensor(const tenlode::shape &extents = {0}) : shape_(extents)
    {
        if (extents.count() > PTRDIFF_MAX / sizeof(T))
            throw std::bad_array_new_length();
        elements_.reset(new T[static_cast<size_t>(extents.count())]);
    }
    tensor(tensor &&other) noexcept { *this = std::move(other); }
    tensor &operator=(tensor &&other) noexcept
    {
        shape_ = std::exchange(other.shape_, {0});
        elements_ = std::move(other.elements_);
        return *this;
    }

    const tenlode::shape &shape() const noexcept { return shape_; }
    size_t size() const noexcept { return static_cast<size_t>(shape_.count()); }
    T *data() noexcept { return elements_.get(); }
    T *begin() noexcept { return data(); }
    T *end() noexcept { return data() + size(); }
    T &operator[](size_t index) noexcept { return elements_[index]; }
    const T *data() const noexcept { return elements_.get(); }
    const T *begin() const noexcept { return data(); }
    const T *end() const noexcept { return data() + size(); }
    const T &operator[](size_t index) const noexcept { return elements_[index]; }

  private:
    tenlode::shape shape_;
    std::unique_ptr<T[]> elements_;
};

/* What is to be written. Like a string_view, it borrows the values, which must outlive it. */
class view
{
  public:
    /* A number, a string, a tensor, or a container of numbers or strings, which gets one axis. */
    template <class T> view(const T &value)
    {
        if constexpr (detail::is_number<T>) {
            dtype_ = dtype_of<T>();
            data_ = &value;
        } else if constexpr (detail::is_text<T>) {
            text_ = as_text(value);
        } else {
            borrow(value);
        }
    }
    template <class T> view(const tensor<T> &value) : view(value.data(), value.shape()) {}
    template <class T, class = std::enable_if_t<detail::is_number<T> || detail::is_text<T>>>
    view(std::initializer_list<T> values)
    {
        borrow(values);
    }

    /* A container or an array, with a shape of as many elements. */
    template <class Range, class = detail::element_of<Range>>
    view(const Range &values, const shape &extents)
    {
        borrow(values);
        if (extents.count() != shape_.count())
            throw error(TENLODE_ERR_SHAPE, "the shape has " + std::to_string(extents.count()) +
                                               " elements, and the container " +
                                               std::to_string(shape_.count()));
        shape_ = extents;
    }

    /* A buffer. The second form is for a dtype that is known only at run time, or for float16. */
    template <class T>
    view(T *const &data, const shape &extents) : view(dtype_of<T>(), data, extents)
    {
    }
    view(tenlode_dtype dtype, const void *data, const shape &extents)
        : dtype_(dtype), shape_(extents), data_(data)
    {
    }

    /* Valid as long as this view. */
    tenlode_tensor get() const noexcept
    {
        return {dtype_, shape_.rank(), shape_.begin(), text_.bytes ? &text_ : data_};
    }

  private:
    template <class T> static tenlode_text as_text(const T &value)
    {
        static_assert(!std::is_null_pointer_v<T>, "nullptr is no value");
        if constexpr (std::is_pointer_v<T>)
            if (!value)
                throw error(TENLODE_ERR_ARGUMENT, "a string is a null pointer");
        const std::string_view text = value;
        return {text.empty() ? "" : text.data(), text.size()};
    }

    template <class Range> void borrow(const Range &values)
    {
        using element = detail::element_of<Range>;
        shape_.push_back(std::size(values));
        if constexpr (detail::is_text<element>) {
            std::vector<tenlode_text> texts;
            texts.reserve(std::size(values));
            for (const auto &value : values)
                texts.push_back(as_text(value));
            keep(std::move(texts));
        } else if constexpr (std::is_same_v<Range, std::vector<bool>>) {
            dtype_ = TENLODE_BOOL;
            keep(std::vector<uint8_t>(values.begin(), values.end()));
        } else {
            dtype_ = dtype_of<element>();
            data_ = std::data(values);
        }
    }

    template <class T> void keep(std::vector<T> &&converted)
    {
        data_ = converted.data();
        kept_ = std::make_shared<std::vector<T>>(std::move(converted));
    }

    tenlode_dtype dtype_ = TENLODE_STRING;
    shape shape_;
    const void *data_ = nullptr;
    tenlode_text text_{};
    std::shared_ptr<void> kept_;
};

} // namespace tenlode

#endif
