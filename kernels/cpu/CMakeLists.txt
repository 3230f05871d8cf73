kk_find_kokkos(KK_KOKKOS_CPU)
set(devices ${Kokkos_DEVICES})
list(SORT devices)
if(NOT devices STREQUAL "OPENMP;SERIAL")
  message(FATAL_ERROR "${refusal} its back ends are ${devices}, and must be just OPENMP and SERIAL.")
endif()

add_compile_options(-fno-math-errno -fno-trapping-math)
kk_list_engine_sources(sources)
kk_add_engine(engine_cpu ${sources})
target_link_libraries(engine_cpu PRIVATE Kokkos::kokkos ${CMAKE_DL_LIBS})
# Fused multiply-adds would make the ranking of neighbours depend on the CPU.
target_compile_options(engine_cpu PRIVATE -ffp-contract=off -Wno-psabi -fno-plt)

function(kk_add_simd_table name)
  add_library(simd_${name} OBJECT simd/kernels.cpp)
  set_target_properties(simd_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_include_directories(simd_${name} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(simd_${name} PRIVATE KK_SIMD_TABLE=simd_${name})
  target_compile_options(simd_${name} PRIVATE -ffp-contract=fast -fopenmp-simd ${ARGN})
  # Otherwise GCC gives each long polynomial whole, and the CPU cannot see as far as the next.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(simd_${name} PRIVATE -fschedule-insns -fsched-pressure)
  endif()
  target_link_libraries(engine_cpu PRIVATE simd_${name})
endfunction()

kk_add_simd_table(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
  kk_add_simd_table(avx2 ${avx2})
  kk_add_simd_table(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()

# The spec host that has a Kokkos of its own needs this folder's imported targets.
if(KK_BUILD_SPEC_HELPERS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/spec/helpers ${PROJECT_BINARY_DIR}/spec)
endif()
