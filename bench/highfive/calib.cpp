// highfive_calib read FILE | write FILE RECORDS: the jobs of ours_calib, with HighFive.
#include <cstdio>
#include <fcntl.h>
#include <string>
#include <unistd.h>

#include <highfive/highfive.hpp>

#include "calib_job.h"

static int read_set(const char *path)
{
    const HighFive::File file(path, HighFive::File::ReadOnly);
    const HighFive::Group values = file.getGroup("value");
    float elements[CALIB_COUNT];
    double sum = 0;

    for (size_t r = 0, records = values.getNumberObjects(); r < records; r++) {
        const HighFive::Group record = values.getGroup(std::to_string(r));
        for (size_t i = 0, inputs = record.getNumberObjects(); i < inputs; i++) {
            const HighFive::DataSet input = record.getDataSet(std::to_string(i));
            const HighFive::DataType type = input.getDataType();
            if (type.getClass() != HighFive::DataTypeClass::Float ||
                input.getElementCount() != CALIB_COUNT)
                return 1;
            input.read_raw(elements);
            sum += calib_digest(elements, CALIB_COUNT);
        }
    }
    std::printf("%.0f\n", sum);
    return 0;
}

static void write_set(const char *path, size_t records)
{
    HighFive::File file(path, HighFive::File::Truncate);
    HighFive::Group values = file.createGroup("value");
    const HighFive::DataSpace space({CALIB_SHAPE});
    float elements[CALIB_COUNT];

    for (size_t r = 0; r < records; r++) {
        calib_fill(elements, r);
        values.createGroup(std::to_string(r)).createDataSet<float>("0", space).write_raw(elements);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3)
        return read_set(argv[2]);
    if (argc != 4)
        return 2;
    write_set(argv[2], std::stoul(argv[3]));
    return fdatasync(open(argv[2], O_RDONLY)) != 0;
}
