/* The files of Samsung ONE: see calib.h, dumps.h and minmax.h for their contracts. */
#ifndef TENLODE_CXX_QUANTIZATION_HPP
#define TENLODE_CXX_QUANTIZATION_HPP

#include "tenlode/calib.h"
#include "tenlode/cxx/file.hpp"
#include "tenlode/dumps.h"
#include "tenlode/minmax.h"

namespace tenlode
{

using calib_options = options<tenlode_calib_options>;
using minmax_options = options<tenlode_minmax_options>;

/* The sample inputs of a model. */
class calibration_set
    : public detail::handle<tenlode_calib, tenlode_calib_close, tenlode_calib_discard>
{
  public:
    struct problem {
        tenlode_calib_fault fault;
        uint64_t count;
        std::string path;
        std::string cause;
    };

    explicit calibration_set(c_string name, tenlode_mode mode = TENLODE_READ,
                             const calib_options &options = {})
        : handle(tenlode_calib_open, name, mode, options)
    {
    }

    bool is_raw() const { return tenlode_calib_is_raw(get()) != 0; }
    uint64_t record_count() const { return tenlode_calib_record_count(get()); }
    uint32_t input_count(uint64_t record) const
    {
        uint32_t count = 0;
        call(tenlode_calib_input_count, get(), record, &count);
        return count;
    }
    tenlode_info describe(uint64_t record, uint32_t input) const
    {
        tenlode_info info;
        call(tenlode_calib_describe, get(), record, input, &info);
        return info;
    }

    /* A raw set has only bytes, so it refuses any T but uint8_t. */
    template <class T> tensor<T> read(uint64_t record, uint32_t input) const
    {
        tenlode_node found;
        call(tenlode_calib_find, get(), record, input, &found);
        const detail::selection whole(found, nullptr, nullptr);
        auto values = whole.allocate<tensor<T>>(shape(whole.info));
        read_into(record, input, values.data(), values.size());
        return values;
    }
    template <class T>
    void read_into(uint64_t record, uint32_t input, T *data, uint64_t count) const
    {
        call(tenlode_calib_read, get(), record, input, dtype_of<T>(), data, count);
    }
    void read_bytes(uint64_t record, uint32_t input, void *data, uint64_t size) const
    {
        call(tenlode_calib_read_bytes, get(), record, input, data, size);
    }

    /* One record. The outer braces list its inputs, so one with a shape is {{values, shape}}. */
    void append(const std::vector<view> &inputs, c_string description = {}) const
    {
        std::vector<tenlode_tensor> raw;
        raw.reserve(inputs.size());
        for (const view &input : inputs)
            raw.push_back(input.get());
        call(tenlode_calib_append, get(), raw.data(), static_cast<uint32_t>(raw.size()),
             description);
    }
    void commit() const { call(tenlode_commit, tenlode_calib_file(get())); }

    /* What ONE would stumble over. */
    std::vector<problem> check() const
    {
        struct listener {
            std::vector<problem> found;
            detail::exception_relay relay;
        } own;
        const auto report = [](void *context, const tenlode_calib_problem *one) noexcept {
            auto &self = *static_cast<listener *>(context);
            self.relay.run([&] {
                self.found.push_back({one->fault, one->count, one->path, one->cause});
            });
        };
        own.relay.call(tenlode_calib_check, get(), nullptr, report, &own);
        return std::move(own.found);
    }
};

/* One sample's inputs or outputs, by number. */
class dump : public detail::handle<tenlode_file, tenlode_close, tenlode_discard>
{
  public:
    explicit dump(c_string name, tenlode_mode mode = TENLODE_READ, const open_options &options = {})
        : handle(tenlode_open, name, mode, options)
    {
    }

    std::vector<uint64_t> indices() const
    {
        uint64_t *items = nullptr, count = 0;
        call(tenlode_dumps_list, get(), &items, &count);
        const detail::handed_over<uint64_t> held(items);
        return {items, items + count};
    }
    node find(uint64_t index) const
    {
        tenlode_node found;
        call(tenlode_dumps_find, get(), index, &found);
        return {found, shared_lifetime()};
    }
    /* Empty if the tensor has none. */
    std::string name(uint64_t index) const
    {
        char *text = nullptr;
        call(tenlode_dumps_name, get(), index, &text);
        const detail::handed_over<char> held(text);
        return text ? text : "";
    }
    template <class T> T read(uint64_t index) const { return find(index).read<T>(); }

    void write(uint64_t index, c_string name, const view &values,
               if_any<tenlode_write_options> options = {}) const
    {
        const tenlode_tensor raw = values.get();
        call(tenlode_dumps_write, get(), index, name, &raw, options);
    }
    void commit() const { call(tenlode_commit, get()); }
};

/* The key of an operator's output, or of an input, of the first model. */
inline tenlode_minmax_key op_key(uint32_t index, uint32_t output = 0,
                                 uint32_t subgraph = 0) noexcept
{
    return {0, subgraph, TENLODE_MINMAX_OP, index, output};
}
inline tenlode_minmax_key input_key(uint32_t index, uint32_t subgraph = 0) noexcept
{
    return {0, subgraph, TENLODE_MINMAX_INPUT, index, 0};
}
inline std::string to_string(const tenlode_minmax_key &key)
{
    char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
    return tenlode_minmax_key_text(&key, text);
}

/* The rules for a range. Each has ONE's defaults. */
inline tenlode_minmax_rule by_percentiles(float min = 1, float max = 99) noexcept
{
    return {sizeof(tenlode_minmax_rule), TENLODE_MINMAX_PERCENTILE, min, max, 0, 0};
}
inline tenlode_minmax_rule by_moving_average(uint32_t batch = 16, float constant = 0.1F) noexcept
{
    return {sizeof(tenlode_minmax_rule), TENLODE_MINMAX_MOVING_AVERAGE, 0, 0, batch, constant};
}

/* The least and the greatest value to quantize a tensor for. */
inline std::pair<float, float> range(const tenlode_minmax_series &series,
                                     const tenlode_minmax_rule &rule = by_percentiles())
{
    std::pair<float, float> result;
    call(tenlode_minmax_range, &series, &rule, &result.first, &result.second);
    return result;
}

/* The content of a min-max file: a range of tenlode_minmax_series, which last as long as it. */
class minmax
{
  public:
    explicit minmax(c_string name, const minmax_options &options = {})
    {
        tenlode_minmax *loaded = nullptr;
        call(tenlode_minmax_load, name, &options, &loaded);
        raw_.reset(loaded, tenlode_minmax_free);
        tenlode_minmax_describe(loaded, &info_);
        series_.reserve(static_cast<size_t>(info_.tensor_count));
        for (uint64_t i = 0; i < info_.tensor_count; i++)
            series_.push_back(*tenlode_minmax_at(loaded, i));
    }

    const tenlode_minmax *get() const noexcept { return raw_.get(); }
    uint64_t run_count() const noexcept { return info_.run_count; }
    /* What else the file holds among its runs, as a message; or empty. */
    std::string ignored() const { return raw_ && info_.ignored ? info_.ignored : ""; }

    size_t size() const noexcept { return series_.size(); }
    auto begin() const noexcept { return series_.begin(); }
    auto end() const noexcept { return series_.end(); }
    /* Null if no run has the tensor. */
    const tenlode_minmax_series *find(const tenlode_minmax_key &key) const noexcept
    {
        return raw_ ? tenlode_minmax_find(get(), &key) : nullptr;
    }

  private:
    std::shared_ptr<tenlode_minmax> raw_;
    tenlode_minmax_info info_{};
    std::vector<tenlode_minmax_series> series_;
};

/* Adds runs to a min-max file, which it makes if there is none. */
class recorder
    : public detail::handle<tenlode_recorder, tenlode_recorder_close, tenlode_recorder_discard>
{
  public:
    explicit recorder(c_string name, tenlode_mode mode = TENLODE_UPDATE_OR_CREATE,
                      const open_options &options = {})
        : handle(tenlode_recorder_open, name, mode, options)
    {
    }

    void add(const tenlode_minmax_key &key, const float *values, uint64_t count) const
    {
        call(tenlode_recorder_add, get(), &key, values, count);
    }
    template <class Range> void add(const tenlode_minmax_key &key, const Range &values) const
    {
        add(key, std::data(values), std::size(values));
    }
    /* The tensor's name in the model, which `minmax embed` checks. */
    void set_name(const tenlode_minmax_key &key, c_string name) const
    {
        call(tenlode_recorder_set_name, get(), &key, name);
    }
    void end_run() const { call(tenlode_recorder_end_run, get()); }
    void commit() const { call(tenlode_recorder_commit, get()); }
};

} // namespace tenlode

#endif
