/*
 * A program that has the system's own OpenSSL, libstdc++ and libhdf5 loaded when tenlode loads its
 * modules. Its arguments name further files to write.
 */
#include <hdf5.h>
#include <iostream>
#include <sstream>
#include <tenlode/tenlode.hpp>

static bool comes_back(const char *name, const tenlode::open_options &options)
{
    const std::vector<std::complex<float>> values(1000, {1, 2});
    {
        const tenlode::file file(name, TENLODE_REPLACE, options);
        file.write("x", values);
    }
    const tenlode::file file(name, TENLODE_READ, options);
    return file.read<std::vector<std::complex<float>>>("x") == values;
}

int main(int argc, char **argv)
try {
    const hid_t own = H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    tenlode::open_options through_libhdf5;
    through_libhdf5.backend = TENLODE_BACKEND_LIBHDF5;
    bool is_right = comes_back("crowded.h5", through_libhdf5);
    for (int i = 1; i < argc; i++)
        is_right &= comes_back(argv[i], {});

    std::ostringstream text;
    text << 1.5;
    return !is_right || text.str() != "1.5" || H5Fclose(own) < 0;
} catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
