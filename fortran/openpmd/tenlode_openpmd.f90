! openPMD series of meshes and particles, in HDF5 and ADIOS2. docs/fortran-openpmd.md is the manual.
module tenlode_openpmd
  use tenlode_c, only: TENLODE_OK, TENLODE_ERR_ARGUMENT, TENLODE_ERR_NOT_FOUND, &
    TENLODE_ERR_EXISTS, TENLODE_ERR_FORMAT, TENLODE_ERR_CORRUPT, TENLODE_ERR_UNSUPPORTED, &
    TENLODE_ERR_TYPE, TENLODE_ERR_SHAPE, TENLODE_ERR_RANGE, TENLODE_ERR_BUSY, TENLODE_ERR_RECOVER, &
    TENLODE_ERR_IO, TENLODE_ERR_MEMORY, TENLODE_ERR_LIMIT, TENLODE_ERR_OUTSIDE, TENLODE_ERR_TIMEOUT
  use tenlode_pmd_grid, only: pmd_grid
  use tenlode_pmd_reader, only: pmd_reader, pmd_iteration, pmd_component
  use tenlode_pmd_writer, only: pmd_writer
  implicit none
  public
end module
