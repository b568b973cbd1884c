enable_language(CXX)
add_executable(cxx_jobs jobs.cpp)
target_link_libraries(cxx_jobs PRIVATE tenlode)
