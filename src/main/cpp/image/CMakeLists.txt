file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cleat_image STATIC ${sources})
target_link_libraries(cleat_image PRIVATE cleat_internal_headers ${CMAKE_DL_LIBS})
