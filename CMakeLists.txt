cmake_minimum_required(VERSION 3.24)
project(Cleat VERSION 0.1.0 LANGUAGES CXX)

option(CLEAT_TESTS "Build the native tests" ON)
set(CLEAT_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(CleatCompiler)
include(CleatCuda)

add_subdirectory(src/main/cpp)
add_subdirectory(examples)
include(CleatInstall)
if(CLEAT_TESTS)
  enable_testing()
  add_subdirectory(src/test/cpp)
endif()
