# Hosts, modules and mock libraries that only the specs use. They go to spec/helpers in the build.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/helpers)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/helpers)
set(CMAKE_SHARED_MODULE_PREFIX_C "")
include_directories(SYSTEM ${LUA_INCLUDE_DIR})
include_directories(${PROJECT_SOURCE_DIR}/src/include)

add_library(process MODULE process.c)
target_link_libraries(process PRIVATE m)
add_library(cuda_host MODULE cuda_host.c)
add_library(reference MODULE reference.c)
target_link_libraries(reference PRIVATE m)
add_library(kokkos_tool MODULE kokkos_tool.c)

add_library(mock_driver MODULE mock_driver.c)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME libcuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mock_driver)

add_library(mock_nvml MODULE mock_nvml.c)
set_target_properties(mock_nvml PROPERTIES OUTPUT_NAME libnvidia-ml SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mock_driver)

add_library(faults MODULE faults.c)
add_library(embedder MODULE embedder.c)
add_library(compiler_host MODULE compiler_host.c)
target_link_libraries(compiler_host PRIVATE Threads::Threads)
# A host that was built against the first release's header, which is kept as it was.
add_library(released_embedder MODULE embedder.c)
target_include_directories(released_embedder BEFORE PRIVATE released)
target_compile_definitions(released_embedder PRIVATE RELEASED luaopen_embedder=luaopen_released_embedder)

include(kokkos_programs.cmake)
kk_add_kokkos_programs(openmp)
foreach(target ${kokkos_programs})
  target_link_libraries(${target} PRIVATE Kokkos::kokkos)
endforeach()
# The specs build this against an install; here it is for the warnings and the linter.
add_library(embedding_examples OBJECT ${PROJECT_SOURCE_DIR}/examples/embed_c/host.c)

add_library(opencl_layer MODULE opencl_layer.c)

if(TARGET PkgConfig::openmpi)
  add_executable(mpi_host mpi_host.c)
  target_link_libraries(mpi_host PRIVATE lua_host PkgConfig::openmpi)
  target_link_options(mpi_host PRIVATE LINKER:--as-needed)
  # scripts/bench builds its own; this one is for the warnings and the linter.
  add_library(mpi_exchange OBJECT ${PROJECT_SOURCE_DIR}/bench/mpi_exchange.c)
  target_link_libraries(mpi_exchange PRIVATE PkgConfig::openmpi)
endif()

# For scripts/bench, on machines that may have no Lua to build it with.
add_executable(callback_bench ${PROJECT_SOURCE_DIR}/bench/callbacks.c)
target_link_libraries(callback_bench PRIVATE lua_host)

add_executable(states_host states_host.c)
target_link_libraries(states_host PRIVATE lua_host Threads::Threads)

add_executable(kokkos_host kokkos_host.cpp)
target_link_libraries(kokkos_host PRIVATE lua_host Kokkos::kokkos)
