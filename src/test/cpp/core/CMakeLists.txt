set(source "${PROJECT_SOURCE_DIR}/src/test/cuda/kernels.cu")
cleat_nvcc("${CLEAT_TEST_DIR}/kernels.ptx" "${source}" -ptx -arch=compute_75)
cleat_nvcc("${CLEAT_TEST_DIR}/kernels.cubin" "${source}" -cubin -arch=sm_90)
cleat_nvcc("${CLEAT_TEST_DIR}/kernels.fatbin" "${source}" -fatbin -arch=sm_75)
add_custom_target(test_kernels ALL DEPENDS "${CLEAT_TEST_DIR}/kernels.ptx"
                  "${CLEAT_TEST_DIR}/kernels.cubin" "${CLEAT_TEST_DIR}/kernels.fatbin")
