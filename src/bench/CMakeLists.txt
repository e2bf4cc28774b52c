# The native parts of the benchmark. They name NVIDIA's libraries and carry no path to them: the
# simulator only stands in for the driver's link-time stub, which small toolkits lack.
set(folder "${PROJECT_BINARY_DIR}/bench")
cleat_nvcc("${folder}/kernel.ptx" cpp/kernel.cu --ptx -arch=compute_75)
cleat_nvcc("${CMAKE_CURRENT_BINARY_DIR}/kernel.o" cpp/kernel.cu -c -O2 -Xcompiler=-fPIC
           -gencode arch=compute_75,code=compute_75)

add_library(bench_plain MODULE cpp/plain.cpp)
target_link_libraries(bench_plain PRIVATE cleat_cuda_headers cleat_sim)
set_target_properties(bench_plain PROPERTIES OUTPUT_NAME plain LIBRARY_OUTPUT_DIRECTORY "${folder}")

find_library(CLEAT_NVIDIA_CUDART NAMES libcudart.so.13 REQUIRED NO_DEFAULT_PATH
             HINTS "${CLEAT_CUDA_INCLUDE}/.." PATH_SUFFIXES lib64 lib)
add_executable(bench_runtime cpp/runtime.cpp)
target_link_libraries(bench_runtime PRIVATE cleat_cuda_headers "${CLEAT_NVIDIA_CUDART}")
set_target_properties(bench_runtime PROPERTIES OUTPUT_NAME runtime
                                               RUNTIME_OUTPUT_DIRECTORY "${folder}")

add_library(bench_calls MODULE cpp/calls.cpp "${CMAKE_CURRENT_BINARY_DIR}/kernel.o")
target_link_libraries(bench_calls PRIVATE cleat_cuda_headers "${CLEAT_NVIDIA_CUDART}")
set_target_properties(bench_calls PROPERTIES OUTPUT_NAME calls LIBRARY_OUTPUT_DIRECTORY "${folder}")

add_executable(bench_turns cpp/turns.cpp)
target_link_libraries(bench_turns PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(bench_turns PROPERTIES OUTPUT_NAME turns RUNTIME_OUTPUT_DIRECTORY "${folder}")

set(programs bench_plain bench_runtime bench_calls bench_turns)
set_target_properties(${programs} PROPERTIES SKIP_BUILD_RPATH ON)
add_custom_target(bench ALL DEPENDS ${programs} "${folder}/kernel.ptx")
