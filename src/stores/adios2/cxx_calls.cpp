#include "stores/adios2/cxx_calls.h"

#include <adios2.h>

#include <complex>
#include <cstring>
#include <memory>
#include <string>

namespace
{

/* Both APIs are handles on one kind of core object. This one borrows that of a C handle. */
class borrowed_adios : public adios2::ADIOS
{
  public:
    explicit borrowed_adios(adios2_adios *handle)
    {
        m_ADIOS = {std::shared_ptr<void>(), reinterpret_cast<adios2::core::ADIOS *>(handle)};
    }
};

template <typename Job> bool run_on_io(adios2_adios *adios, Job job) noexcept
{
    try {
        return job(borrowed_adios(adios).AtIO(IO_NAME));
    } catch (...) {
        return false;
    }
}

template <typename T>
bool get_attribute(adios2::IO io, const std::string &name, void *dst, size_t count)
{
    const adios2::Attribute<T> attribute = io.InquireAttribute<T>(name);
    if (!attribute)
        return false;
    const std::vector<T> values = attribute.Data();
    if (values.size() != count)
        return false;
    std::memcpy(dst, values.data(), count * sizeof(T));
    return true;
}

} // namespace

bool cxx_get_complex_attribute(adios2_adios *adios, const adios2_attribute *attribute, void *dst,
                               size_t count)
{
    return run_on_io(adios, [&](adios2::IO io) {
        size_t size = 0;
        adios2_attribute_name(nullptr, &size, attribute);
        std::string name(size, 0);
        adios2_attribute_name(name.data(), &size, attribute);
        return get_attribute<std::complex<double>>(io, name, dst, count) ||
               get_attribute<std::complex<float>>(io, name, dst, count);
    });
}

bool cxx_define_char_variable(adios2_adios *adios, const char *name, size_t rank,
                              const size_t *shape, bool is_local)
{
    return run_on_io(adios, [&](adios2::IO io) {
        const adios2::Dims extents(shape, shape + rank);
        const adios2::Dims origin(is_local ? 0 : rank, 0);
        return static_cast<bool>(
            io.DefineVariable<char>(name, is_local ? origin : extents, origin, extents));
    });
}

bool cxx_define_char_attribute(adios2_adios *adios, const char *name, const char *values,
                               size_t count, bool is_scalar)
{
    return run_on_io(adios, [&](adios2::IO io) {
        return static_cast<bool>(is_scalar ? io.DefineAttribute<char>(name, *values)
                                           : io.DefineAttribute<char>(name, values, count));
    });
}
