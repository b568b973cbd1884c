/* What each call into C needs: errors, options, strings, and memory that is handed over. */
#ifndef TENLODE_CXX_CALL_HPP
#define TENLODE_CXX_CALL_HPP

#include <cstring>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "tenlode/tenlode.h"

namespace tenlode
{

/* what() is "FILE: PATH: cause". */
class error : public std::runtime_error
{
  public:
    explicit error(const tenlode_error &from)
        : std::runtime_error(from.message), status_(from.status), cause_(from.cause)
    {
    }
    error(tenlode_status status, const std::string &cause)
        : std::runtime_error(cause), status_(status)
    {
    }
    tenlode_status status() const noexcept { return status_; }
    const char *cause() const noexcept { return what() + cause_; }

  private:
    tenlode_status status_;
    uint32_t cause_ = 0;
};

/* Any of the C option structs, with its defaults. Set the fields that you need. */
template <class Struct> struct options : Struct {
    options() noexcept : Struct() { this->struct_size = sizeof(Struct); }
};
using open_options = options<tenlode_open_options>;
using read_options = options<tenlode_read_options>;
using write_options = options<tenlode_write_options>;
using copy_options = options<tenlode_copy_options>;

/* A parameter that takes options. Without any, C gets NULL, which is quicker than its defaults. */
template <class Struct> class if_any
{
  public:
    if_any() noexcept = default;
    if_any(const options<Struct> &given) noexcept : given_(&given) {}
    operator const Struct *() const noexcept { return given_; }

  private:
    const Struct *given_ = nullptr;
};

/* Calls any C function whose last parameter is the error, and throws if it fails. */
template <class Function, class... Arguments> void call(Function function, Arguments &&...arguments)
{
    tenlode_error failure;
    if (function(std::forward<Arguments>(arguments)..., &failure) != TENLODE_OK)
        throw error(failure);
}

/* A parameter that takes a C string, a std::string, a string_view or a filesystem path. */
class c_string
{
  public:
    c_string() noexcept = default;
    c_string(const char *text) noexcept : text_(text) {}
    c_string(const std::string &text) : text_(text.c_str())
    {
        if (std::memchr(text_, 0, text.size()))
            throw error(TENLODE_ERR_ARGUMENT,
                        "the name that starts '" + std::string(text_) + "' has a NUL byte in it");
    }
    c_string(std::string_view text)
        : copy_(std::make_unique<std::string>(text)), text_(c_string(*copy_))
    {
    }
    template <class Path, class = decltype(std::declval<const Path &>().native())>
    c_string(const Path &path) : c_string(path.native())
    {
    }
    operator const char *() const noexcept { return text_; }

  private:
    std::unique_ptr<std::string> copy_;
    const char *text_ = nullptr;
};

namespace detail
{

struct freeing {
    void operator()(void *memory) const noexcept { tenlode_free(memory); }
};
template <class T> using handed_over = std::unique_ptr<T, freeing>;

/* Keeps an exception out of the C frames between a callback and its caller. */
class exception_relay
{
  public:
    /* False if `work` threw, or if earlier work did, and this was not run. */
    template <class Work> bool run(Work &&work) noexcept
    {
        try {
            if (!thrown_)
                work();
        } catch (...) {
            thrown_ = std::current_exception();
        }
        return !thrown_;
    }

    template <class Function, class... Arguments>
    void call(Function function, Arguments &&...arguments)
    {
        tenlode_error failure;
        const tenlode_status status = function(std::forward<Arguments>(arguments)..., &failure);
        if (thrown_)
            std::rethrow_exception(thrown_);
        if (status != TENLODE_OK)
            throw error(failure);
    }

  private:
    std::exception_ptr thrown_;
};

} // namespace detail
} // namespace tenlode

#endif
