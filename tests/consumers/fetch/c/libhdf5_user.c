#include <hdf5.h>
#include <hdf5_hl.h>

int main(void)
{
    double x = 0;
    const hid_t file = H5Fopen("mixed.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    return H5LTread_dataset_double(file, "x", &x) < 0 || H5Fclose(file) < 0 || x != 2.5;
}
