# What a newer jar may ask of the core of Cleat 0.1.0, for NativeLoaderTest.
add_library(old_core SHARED old_core.cpp)
target_link_libraries(old_core PRIVATE cleat_internal_headers)
target_link_options(old_core PRIVATE
                    "-Wl,--version-script=${PROJECT_SOURCE_DIR}/src/main/cpp/exports.map")
set_target_properties(old_core PROPERTIES OUTPUT_NAME cleat SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CLEAT_TEST_DIR}/old-core")
