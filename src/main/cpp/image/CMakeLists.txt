file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cleat_image STATIC ${sources} image.hpp)
set_target_properties(cleat_image PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(cleat_image PRIVATE cleat_internal_headers)
