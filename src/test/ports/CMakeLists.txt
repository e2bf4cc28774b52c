# A project of a user's, which scripts/test builds against a release's archive with several compilers.
cmake_minimum_required(VERSION 3.24)
project(UseRelease LANGUAGES CXX)

find_package(Cleat REQUIRED)
if(WIN32)
  add_executable(use_dist ../dist/use_dist.cpp)
  target_link_libraries(use_dist PRIVATE Cleat::cleat)
  return()
endif()

add_executable(exceptions exceptions.cpp)
target_link_libraries(exceptions PRIVATE Cleat::cleat Cleat::cudart ${CMAKE_DL_LIBS})

add_executable(wall_clock wall_clock.cpp)
target_link_libraries(wall_clock PRIVATE Cleat::cleat)

if(CMAKE_CROSSCOMPILING)
  # A program for `cleat run`: it names the runtime, and has no path to one.
  set(programs "${CMAKE_CURRENT_SOURCE_DIR}/../cuda/dropin")
  add_custom_command(
    OUTPUT kernels.o
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -ccbin "${CMAKE_CXX_COMPILER}" -c -arch=compute_75
            "-I${CUDAToolkit_INCLUDE_DIRS}" --no-compress -Xcompiler -fPIC "${programs}/kernels.cu"
    VERBATIM)
  add_executable(hello "${programs}/hello.cpp" kernels.o)
  target_link_libraries(hello PRIVATE Cleat::cudart)
  set_target_properties(hello PROPERTIES SKIP_BUILD_RPATH ON)
else()
  add_executable(reload reload.cpp)
  target_link_libraries(reload PRIVATE ${CMAKE_DL_LIBS})
endif()
