# A core from before the first release, for NativeLoaderTest.
add_library(old_core SHARED old_core.cpp)
target_link_options(old_core PRIVATE
                    "-Wl,--version-script=${PROJECT_SOURCE_DIR}/src/main/cpp/exports.map")
set_target_properties(old_core PROPERTIES OUTPUT_NAME cleat SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CLEAT_TEST_DIR}/old-core")
