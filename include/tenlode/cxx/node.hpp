/* Groups, tensors and attributes, and walks over them. */
#ifndef TENLODE_CXX_NODE_HPP
#define TENLODE_CXX_NODE_HPP

#include "tenlode/cxx/handle.hpp"
#include "tenlode/cxx/reading.hpp"

namespace tenlode
{

class walk;

/* A group, tensor, attribute or field. Copy it freely. An omitted path means the node itself. */
class node
{
  public:
    node() noexcept = default;
    node(const tenlode_node &raw, std::shared_ptr<detail::lifetime> lifetime) noexcept
        : raw_(raw), lifetime_(std::move(lifetime))
    {
    }

    /* For the C API. */
    const tenlode_node &get() const
    {
        if (!lifetime_ || !lifetime_->is_open())
            detail::throw_closed();
        return raw_;
    }

    /* ---- Finding and describing ---- */

    node find(c_string path) const { return made_by(tenlode_find, path); }
    node attr(c_string name) const { return made_by(tenlode_find_attr, nullptr, name); }
    node field(c_string name) const { return made_by(tenlode_find_field, nullptr, name); }

    /* Only absence gives false. Damage throws. */
    bool contains(c_string path) const { return finds(tenlode_find, path); }
    bool has_attr(c_string path, c_string name) const
    {
        return finds(tenlode_find_attr, path, name);
    }

    tenlode_info describe(c_string path = {}) const
    {
        tenlode_info info;
        call(tenlode_describe, get(), path, &info);
        return info;
    }
    tenlode::shape shape(c_string path = {}) const
    {
        return tenlode::shape(describe(std::move(path)));
    }
    std::string path() const
    {
        std::string text(tenlode_node_path(get(), nullptr, 0), '\0');
        tenlode_node_path(get(), text.data(), text.size() + 1);
        return text;
    }

    /* `flags` are TENLODE_WALK_...; by default, the children in byte order of their names. */
    tenlode::walk walk(c_string path = {}, uint32_t flags = TENLODE_WALK_CHILDREN) const;
    tenlode::walk attrs(c_string path = {}) const;

    /* ---- Reading ---- */

    /*
     * T is a number or a std::string, for a value of one element; a std::vector of either, which
     * takes any shape; a std::array of numbers; or a tenlode::tensor, which keeps the shape.
     */
    template <class T> T read(c_string path = {}, if_any<tenlode_read_options> options = {}) const
    {
        return detail::reader<T>::read(get(), path, options);
    }
    template <class T> T read_attr(c_string path, c_string name) const
    {
        tenlode_node attribute;
        call(tenlode_find_attr, get(), path, name, &attribute);
        return detail::reader<T>::read(attribute, nullptr, nullptr);
    }

    /* Into your buffer or container, which must have exactly as many elements. */
    template <class T>
    void read_into(c_string path, T *data, uint64_t count,
                   if_any<tenlode_read_options> options = {}) const
    {
        call(tenlode_read, get(), path, dtype_of<T>(), data, count, options);
    }
    template <class Range, class = detail::element_of<Range>>
    void read_into(c_string path, Range &values, if_any<tenlode_read_options> options = {}) const
    {
        read_into(std::move(path), std::data(values), std::size(values), options);
    }

    /* ---- Writing ---- */

    void write(c_string path, const view &values, if_any<tenlode_write_options> options = {}) const
    {
        const tenlode_tensor raw = values.get();
        call(tenlode_write, get(), path, &raw, options);
    }
    /* Adds rows, or one row, along the first axis. The first call makes the tensor. */
    void append(c_string path, const view &rows, write_options options = {}) const
    {
        options.flags |= TENLODE_WRITE_APPEND;
        write(std::move(path), rows, options);
    }
    void write_attr(c_string path, c_string name, const view &values,
                    if_any<tenlode_write_options> options = {}) const
    {
        const tenlode_tensor raw = values.get();
        call(tenlode_write_attr, get(), path, name, &raw, options);
    }
    /* A tensor of fill values, for slices to be written into. */
    template <class T>
    void define(c_string path, const tenlode::shape &extents,
                if_any<tenlode_write_options> options = {}) const
    {
        call(tenlode_define, get(), path, dtype_of<T>(), extents.rank(), extents.begin(), options);
    }
    node make_group(c_string path) const { return made_by(tenlode_make_group, path); }
    void link(c_string path, c_string target) const { call(tenlode_link, get(), path, target); }
    void remove(c_string path) const { call(tenlode_remove, get(), path); }
    void remove_attr(c_string path, c_string name) const
    {
        call(tenlode_remove_attr, get(), path, name);
    }

  private:
    friend class tenlode::walk;

    template <class Function, class... Names>
    node made_by(Function function, const Names &...names) const
    {
        node found;
        call(function, get(), names..., &found.raw_);
        found.lifetime_ = lifetime_;
        return found;
    }

    template <class Function, class... Names>
    bool finds(Function function, const Names &...names) const
    {
        tenlode_node found;
        tenlode_error failure;
        const tenlode_status status = function(get(), names..., &found, &failure);
        if (status != TENLODE_OK && status != TENLODE_ERR_NOT_FOUND)
            throw error(failure);
        return status == TENLODE_OK;
    }

    tenlode_node raw_;
    std::shared_ptr<detail::lifetime> lifetime_;
};

/* Where a walk is. All that it lends ends at the next step; to keep it, copy it into a `node`. */
class entry : public node
{
  public:
    entry(const entry &) = delete;
    entry &operator=(const entry &) = delete;

    std::string_view name() const { return details().name; }
    std::string_view path() const { return details().path; }
    const tenlode_info &info() const { return details().info; }
    bool is_group() const { return info().kind == TENLODE_KIND_GROUP; }
    bool is_tensor() const { return info().kind == TENLODE_KIND_TENSOR; }
    const tenlode_entry &details() const
    {
        (void)get();
        if (!details_)
            throw error(TENLODE_ERR_ARGUMENT, "the walk is not at an entry");
        return *details_;
    }

  private:
    friend class tenlode::walk;
    entry() noexcept = default;
    const tenlode_entry *details_ = nullptr;
};

/* A range for one pass. Damage throws; another loop over the same walk goes on after it. */
class walk
{
  public:
    class iterator
    {
      public:
        using iterator_category = std::input_iterator_tag;
        using value_type = entry;
        using difference_type = std::ptrdiff_t;
        using pointer = const entry *;
        using reference = const entry &;

        explicit iterator(walk *owner = nullptr) noexcept : owner_(owner) {}
        reference operator*() const noexcept { return owner_->current_; }
        pointer operator->() const noexcept { return &owner_->current_; }
        iterator &operator++()
        {
            if (!owner_->advance())
                owner_ = nullptr;
            return *this;
        }
        void operator++(int) { ++*this; }
        bool operator==(const iterator &other) const noexcept { return owner_ == other.owner_; }
        bool operator!=(const iterator &other) const noexcept { return owner_ != other.owner_; }

      private:
        walk *owner_;
    };

    walk(const node &at, const char *path, uint32_t flags)
    {
        call(tenlode_walk_open, at.get(), path, flags, &raw_);
        at.lifetime_->adopt(raw_);
        current_.lifetime_ = at.lifetime_;
    }
    walk(const walk &) = delete;
    walk &operator=(const walk &) = delete;
    ~walk() { current_.lifetime_->close(raw_); }

    iterator begin() { return ++iterator(this); }
    iterator end() const noexcept { return iterator(); }

    void skip_children()
    {
        (void)current_.get();
        tenlode_walk_skip(raw_);
    }

  private:
    bool advance()
    {
        (void)current_.get();
        call(tenlode_walk_next, raw_, &current_.details_);
        if (current_.details_)
            current_.raw_ = current_.details_->node;
        return current_.details_ != nullptr;
    }

    tenlode_walk *raw_ = nullptr;
    entry current_;
};

inline walk node::walk(c_string path, uint32_t flags) const
{
    return {*this, path, flags};
}

inline walk node::attrs(c_string path) const
{
    return {*this, path, TENLODE_WALK_ATTRS};
}

} // namespace tenlode

#endif
