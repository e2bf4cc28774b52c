cmake_minimum_required(VERSION 3.24)
set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "PTX runs on every GPU, and on the simulator")
project(Scaler LANGUAGES CXX CUDA)

find_package(Cleat REQUIRED)
# Without JAVA_HOME, CMake looks for a JDK only in the places that its own release knows.
if(NOT JAVA_HOME AND NOT DEFINED ENV{JAVA_HOME})
  find_program(JAVAC javac REQUIRED)
  file(REAL_PATH "${JAVAC}" javac)
  string(REGEX REPLACE "/bin/javac$" "" JAVA_HOME "${javac}")
endif()
find_package(JNI REQUIRED OPTIONAL_COMPONENTS JVM)

add_library(scaler MODULE src/main/cuda/scaler.cu)
target_link_libraries(scaler PRIVATE Cleat::cleat JNI::JNI)
# The shared runtime lets `cleat run` put Cleat's own in its place, and the simulator needs that.
set_target_properties(scaler PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_compile_options(scaler PRIVATE --no-compress)
