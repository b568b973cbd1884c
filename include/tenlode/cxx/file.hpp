/* Files, their steps, and copies between them. */
#ifndef TENLODE_CXX_FILE_HPP
#define TENLODE_CXX_FILE_HPP

#include <functional>

#include "tenlode/cxx/node.hpp"

namespace tenlode
{

/* A file is also its root group. See handle.hpp for close(), discard() and the destructor. */
// NOLINTNEXTLINE(bugprone-exception-escape)
class file : public detail::handle<tenlode_file, tenlode_close, tenlode_discard>, public node
{
  public:
    explicit file(c_string name, tenlode_mode mode = TENLODE_READ, const open_options &options = {})
        : handle(tenlode_open, name, mode, options), node(tenlode_root(get()), shared_lifetime())
    {
    }

    using handle::get;
    node root() const { return static_cast<const node &>(*this); }

    void commit() const { call(tenlode_commit, get()); }
    void rollback() const { call(tenlode_rollback, get()); }

    tenlode_step_state begin_step(double timeout) const
    {
        tenlode_step_state state = TENLODE_STEP_END;
        call(tenlode_step_begin, get(), timeout, &state);
        return state;
    }
    void end_step() const { call(tenlode_step_end, get()); }
    void seek_step(uint64_t index) const { call(tenlode_step_seek, get(), index); }
    uint64_t step_count() const
    {
        uint64_t count = 0;
        call(tenlode_step_count, get(), &count);
        return count;
    }
};

/* The callbacks of tenlode_copy_options. Any may be empty, and any may throw to end the copy. */
struct copy_callbacks {
    std::function<bool(const error &why)> skip; /* true leaves it out */
    std::function<void(uint64_t objects, uint64_t bytes)> progress;
    std::function<void(const error &what)> note;
};

/* As tenlode_copy(): after a failure, discard the target. */
inline void copy(const node &from, c_string from_path, const node &to, c_string to_path,
                 copy_options options = {}, const copy_callbacks &callbacks = {})
{
    if (options.skip || options.progress || options.note)
        throw error(TENLODE_ERR_ARGUMENT, "give copy() its callbacks in copy_callbacks");
    struct listener {
        const copy_callbacks &hears;
        detail::exception_relay relay;
    } own{callbacks, {}};

    options.context = &own;
    options.skip = [](void *context, const tenlode_error *why) noexcept -> int32_t {
        auto &self = *static_cast<listener *>(context);
        bool skips = false;
        self.relay.run([&] { skips = self.hears.skip && self.hears.skip(error(*why)); });
        return skips;
    };
    options.progress = [](void *context, uint64_t objects, uint64_t bytes) noexcept -> int32_t {
        auto &self = *static_cast<listener *>(context);
        return !self.relay.run([&] {
            if (self.hears.progress)
                self.hears.progress(objects, bytes);
        });
    };
    options.note = [](void *context, const tenlode_error *what) noexcept {
        auto &self = *static_cast<listener *>(context);
        self.relay.run([&] {
            if (self.hears.note)
                self.hears.note(error(*what));
        });
    };
    own.relay.call(tenlode_copy, from.get(), from_path, to.get(), to_path, &options);
}

} // namespace tenlode

#endif
