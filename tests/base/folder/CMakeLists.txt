# Listing a folder, with a readdir() that can fail.

add_executable(test_folder_listing test_folder_listing.c)
target_link_libraries(test_folder_listing PRIVATE test_support)
target_link_options(test_folder_listing PRIVATE LINKER:--wrap=readdir64)
add_test(NAME test_folder_listing COMMAND test_folder_listing)
