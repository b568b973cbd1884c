# 32-bit ARM Linux, with Debian's gcc-arm-linux-gnueabihf.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(triple arm-linux-gnueabihf)
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)
