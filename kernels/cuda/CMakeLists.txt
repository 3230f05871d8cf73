list(TRANSFORM KK_CUDA_ARCHITECTURES APPEND -real OUTPUT_VARIABLE CMAKE_CUDA_ARCHITECTURES)
enable_language(CUDA)
kk_find_kokkos(KK_KOKKOS_CUDA)
if(NOT "CUDA" IN_LIST Kokkos_DEVICES OR "OPENMP" IN_LIST Kokkos_DEVICES)
  message(FATAL_ERROR "${refusal} its back ends are ${Kokkos_DEVICES}, and must be just CUDA and SERIAL.")
endif()

# Compiled by plain nvcc, so only the headers and the archive are taken from Kokkos's target.
kk_add_engine(engine_cuda)
get_target_property(sources engine_cuda SOURCES)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CUDA)
# Unfused, so that they give the CPU's bits.
list(FILTER sources INCLUDE REGEX "/arrays/|/segments|/inside")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS --fmad=false)
target_include_directories(engine_cuda SYSTEM PRIVATE
  $<TARGET_PROPERTY:Kokkos::kokkoscore,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(engine_cuda PRIVATE --extended-lambda --expt-relaxed-constexpr
                       -std=c++${CMAKE_CXX_STANDARD}) # CMake knows nvcc's C++20 only from 3.25.2
# See the end of target.cpp.
target_link_options(engine_cuda PRIVATE LINKER:--wrap=cudaFuncSetCacheConfig
                    LINKER:--wrap=_ZN6Kokkos4Impl25cuda_internal_error_abortE9cudaErrorPKcS3_i)
if(Kokkos_VERSION VERSION_LESS 4.7.1)
  target_compile_options(engine_cuda PRIVATE --pre-include=${CMAKE_CURRENT_SOURCE_DIR}/toolkit_compat.h)
endif()
target_link_libraries(engine_cuda PRIVATE ${kokkos_archive} CUDA::cudart_static CUDA::cuda_driver)
set_target_properties(engine_cuda PROPERTIES LINKER_LANGUAGE CXX SKIP_BUILD_RPATH ON)

if(KK_BUILD_SPEC_HELPERS)
  include(${PROJECT_SOURCE_DIR}/spec/helpers/architectures.cmake)
endif()
