/* The lifetime of what is open, and of the nodes and walks that depend on it. */
#ifndef TENLODE_CXX_HANDLE_HPP
#define TENLODE_CXX_HANDLE_HPP

#include <mutex>
#include <set>

#include "tenlode/cxx/call.hpp"

namespace tenlode::detail
{

/* Shared by a handle and its dependants. C wants walks closed before their file. */
class lifetime
{
  public:
    bool is_open() const noexcept { return is_open_; }
    void adopt(tenlode_walk *walk)
    {
        std::unique_ptr<tenlode_walk, void (*)(tenlode_walk *)> held(walk, tenlode_walk_close);
        const std::lock_guard<std::mutex> lock(mutex_);
        walks_.insert(walk);
        (void)held.release();
    }
    void close(tenlode_walk *walk) noexcept
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (walks_.erase(walk))
            tenlode_walk_close(walk);
    }
    void end() noexcept
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        for (tenlode_walk *walk : walks_)
            tenlode_walk_close(walk);
        walks_.clear();
        is_open_ = false;
    }

  private:
    bool is_open_ = true;
    std::mutex mutex_;
    std::set<tenlode_walk *> walks_;
};

[[noreturn]] inline void throw_closed()
{
    throw error(TENLODE_ERR_ARGUMENT, "the file is closed");
}

/* Owns a C handle that ends either with a commit or without one. */
template <class Raw, tenlode_status (*Close)(Raw *, tenlode_error *), void (*Discard)(Raw *)>
class handle
{
  public:
    handle(handle &&other) noexcept
        : raw_(std::exchange(other.raw_, nullptr)), lifetime_(std::move(other.lifetime_))
    {
    }
    /* Closes what this held, so it can throw. */
    handle &operator=(handle &&other) noexcept(false) // NOLINT(bugprone-exception-escape)
    {
        if (this != &other) {
            close();
            raw_ = std::exchange(other.raw_, nullptr);
            lifetime_ = std::move(other.lifetime_);
        }
        return *this;
    }

    /*
     * Commits, and throws if that fails; where nothing may throw, as in a std::unique_ptr, that
     * ends the program, so call close() first. If an exception is leaving the scope, it discards.
     */
    ~handle() noexcept(false) // NOLINT(bugprone-exception-escape)
    {
        if (std::uncaught_exceptions() > exceptions_at_start_)
            discard();
        else
            close();
    }

    /* Commits, and releases the handle whatever the result. Closing again does nothing. */
    void close()
    {
        if (raw_)
            call(Close, release());
    }

    /* Releases the handle, and abandons what was written since the last commit. */
    void discard() noexcept
    {
        if (raw_)
            Discard(release());
    }

    bool is_open() const noexcept { return raw_ != nullptr; }

    /* For the C API. */
    Raw *get() const
    {
        if (!raw_)
            throw_closed();
        return raw_;
    }

  protected:
    template <class Options>
    handle(tenlode_status (*open)(const char *, tenlode_mode, const Options *, Raw **,
                                  tenlode_error *),
           const char *name, tenlode_mode mode, const options<Options> &settings)
        : lifetime_(std::make_shared<lifetime>())
    {
        call(open, name, mode, &settings, &raw_);
    }
    const std::shared_ptr<lifetime> &shared_lifetime() const noexcept { return lifetime_; }

  private:
    Raw *release() noexcept
    {
        lifetime_->end();
        return std::exchange(raw_, nullptr);
    }

    Raw *raw_ = nullptr;
    std::shared_ptr<lifetime> lifetime_;
    int exceptions_at_start_ = std::uncaught_exceptions();
};

} // namespace tenlode::detail

#endif
