# What the two engines share. Each is made in a folder of its own, since imported targets belong to
# a folder, and the two Kokkos installs use the same names.

# A macro, so that the imported targets and variables land in the caller's folder.
macro(kk_find_kokkos variable)
  if(NOT ${variable})
    message(FATAL_ERROR "Set ${variable} to an installed Kokkos, or let scripts/setup build one.")
  endif()
  unset(Kokkos_DIR CACHE)
  find_package(Kokkos CONFIG REQUIRED COMPONENTS separable_compilation
               PATHS ${${variable}} NO_DEFAULT_PATH)
  set(refusal "The Kokkos in ${${variable}} cannot be used (docs/building.md shows how to build one):")
  if(Kokkos_VERSION VERSION_LESS 3.4 OR Kokkos_VERSION VERSION_GREATER_EQUAL 6)
    message(FATAL_ERROR "${refusal} it is ${Kokkos_VERSION}, not 3.4 to 5.x.")
  endif()
  get_target_property(kokkos_type Kokkos::kokkoscore TYPE)
  if(NOT kokkos_type STREQUAL STATIC_LIBRARY)
    message(FATAL_ERROR "${refusal} it is a shared library, whose state a host's own Kokkos would share.")
  endif()
  get_target_property(kokkos_archive Kokkos::kokkoscore LOCATION)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/empty.c "")
  execute_process(
    COMMAND ${CMAKE_C_COMPILER} -shared -o position_check.so empty.c
            -Wl,--whole-archive ${kokkos_archive} -Wl,--no-whole-archive
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} ERROR_VARIABLE link_errors)
  if(link_errors MATCHES "-fPIC")
    message(FATAL_ERROR "${refusal} it is not position-independent.")
  endif()
  if(Kokkos_VERSION VERSION_LESS 5 AND NOT Kokkos_CXX_STANDARD GREATER 17)
    set(CMAKE_CXX_STANDARD 17)
  else()
    set(CMAKE_CXX_STANDARD 20)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
endmacro()

# The shared sources, and those of the caller's folder.
function(kk_list_engine_sources variable)
  set(kernels ${PROJECT_SOURCE_DIR}/kernels)
  file(GLOB sources CONFIGURE_DEPENDS ${kernels}/*.cpp ${kernels}/arrays/*.cpp ${kernels}/spatial/*.cpp *.cpp)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

function(kk_add_engine target)
  set(kernels ${PROJECT_SOURCE_DIR}/kernels)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${target} PRIVATE . ${kernels} ${PROJECT_SOURCE_DIR}/src)
  # kernels/isolation.cpp gives the reasons for the wraps.
  target_link_options(${target} PRIVATE LINKER:--version-script=${kernels}/engine.map
                      LINKER:--wrap=getenv LINKER:--wrap=__cxa_atexit LINKER:--as-needed)
  kk_install_module(${target} ${target})
endfunction()
