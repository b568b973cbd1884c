# A user's project that builds tenlode from a git repository.
cmake_minimum_required(VERSION 3.20)
project(fetch C)

include(FetchContent)
FetchContent_Declare(tenlode GIT_REPOSITORY ${TENLODE_URL} GIT_TAG ${TENLODE_COMMIT})
FetchContent_MakeAvailable(tenlode)

add_executable(user ../user.c)
target_link_libraries(user PRIVATE tenlode::tenlode)
