#include <string>
#include <vector>

#include <openPMD/openPMD.hpp>

#include "job.h"

namespace
{

std::vector<std::string> names;

void write_series(const std::string &name, int count)
{
    const bool is_hdf5 = name.compare(name.size() - 3, 3, ".h5") == 0;
    openPMD::Series series(name, openPMD::Access::CREATE_LINEAR,
                           is_hdf5 ? "{}" : R"({"iteration_encoding": "variable_based"})");
    std::vector<double> mesh(CELLS);

    for (int index = 0; index < count; index++) {
        openPMD::Iteration iteration = series.snapshots()[index];
        iteration.setTime(double(index));
        for (int i = 0; i < ATTRIBUTES; i++) {
            if (i < SCALARS_END)
                iteration.setAttribute(names[i], double(index + i));
            else if (i < VECTORS_END)
                iteration.setAttribute(
                    names[i], std::vector<double>{double(index + i), double(index), double(i)});
            else
                iteration.setAttribute(names[i], "value " + std::to_string(index + i));
        }
        for (int i = 0; i < CELLS; i++)
            mesh[i] = index + i;
        openPMD::Mesh rho = iteration.meshes["rho"];
        rho.resetDataset({openPMD::Datatype::DOUBLE, {CELLS}});
        rho.storeChunkRaw(mesh.data(), {0}, {CELLS});
        iteration.close();
    }
    series.close();
}

double read_iteration(openPMD::Iteration &iteration)
{
    double mesh[CELLS];
    double sum = 0;

    iteration.open();
    for (int i = 0; i < ATTRIBUTES; i++) {
        const openPMD::Attribute attribute = iteration.getAttribute(names[i]);
        if (i < SCALARS_END)
            sum += attribute.get<double>();
        else if (i < VECTORS_END)
            for (const double value : attribute.get<std::vector<double>>())
                sum += value;
        else
            sum += attribute.get<std::string>().back();
    }
    iteration.meshes["rho"].loadChunkRaw(mesh, {0}, {CELLS});
    iteration.close();
    for (const double value : mesh)
        sum += value;
    return sum;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 4)
        return 1;
    for (int i = 0; i < ATTRIBUTES; i++)
        names.push_back("a" + std::to_string(i));
    if (std::string(argv[1]) == "write") {
        write_series(argv[2], std::stoi(argv[3]));
        return 0;
    }
    const bool is_linear = std::string(argv[1]) == "read-linear";
    openPMD::Series series(argv[2],
                           is_linear ? openPMD::Access::READ_LINEAR : openPMD::Access::READ_ONLY,
                           R"({"defer_iteration_parsing": true})");
    double sum = 0;
    for (auto &[index, iteration] : series.snapshots())
        sum += read_iteration(iteration);
    return sum == expected_sum(std::stoi(argv[3])) ? 0 : 1;
}
