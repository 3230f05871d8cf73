cmake_minimum_required(VERSION 3.22)
project(lua-kokkos VERSION 0.2.0 DESCRIPTION "Parallel arrays on CPUs and GPUs for Lua 5.4"
        LANGUAGES C CXX)

include(cmake/compilers.cmake)

set(KK_KOKKOS_CPU "" CACHE PATH "Prefix of a static Kokkos with Serial and OpenMP, and no device back end")
set(KK_KOKKOS_CUDA "" CACHE PATH "Prefix of a static Kokkos with Cuda; empty for no CUDA engine")
set(KK_CUDA_ARCHITECTURES "90" CACHE STRING "The GPU architectures that KK_KOKKOS_CUDA was built for")
option(KK_BUILD_SPEC_HELPERS "Build the hosts and modules that the specs use" OFF)
option(KK_STRICT "Make the compilers' warnings errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>")
if(KK_STRICT)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
add_compile_definitions(_GNU_SOURCE)

find_package(Lua 5.4 EXACT REQUIRED)
find_package(Threads REQUIRED)

# Only their headers are used here: the libraries are opened on first use.
foreach(header hwloc.h png.h tiffio.h zip.h zlib.h CL/cl.h dlpack/dlpack.h fast_float/fast_float.h)
  string(MAKE_C_IDENTIFIER KK_FOLDER_OF_${header} folder)
  find_path(${folder} ${header} REQUIRED)
  list(APPEND header_folders ${${folder}})
endforeach()
# These two have changed their sonames lately, so take those that go with the headers.
foreach(name TIFF ZIP)
  string(TOLOWER ${name} library)
  find_library(KK_LIBRARY_${name} ${library} REQUIRED)
  file(REAL_PATH ${KK_LIBRARY_${name}} path)
  string(REGEX MATCH "lib${library}\\.so\\.[0-9]+" soname ${path})
  list(APPEND sonames KK_LIB${name}="${soname}")
  string(REPLACE .so. "" package ${soname})
  list(APPEND file_format_packages ${package})
endforeach()

# The toolkit's libraries carry this in their names.
set(cuda_major 13)
if(KK_KOKKOS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(cuda_major ${CUDAToolkit_VERSION_MAJOR})
endif()

# The build folder is laid out as a prefix is, so kkrun finds its module in both in one way.
set(KK_C_MODULE_DIR lib/lua/5.4/kokkos)
set(KK_LUA_MODULE_DIR share/lua/5.4)

function(kk_install_module target name)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${KK_C_MODULE_DIR})
  # Closing a Lua state unloads its modules, while our threads live on.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  install(TARGETS ${target} LIBRARY DESTINATION ${KK_C_MODULE_DIR})
endfunction()

file(GLOB_RECURSE module_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c src/*.cpp)
list(FILTER module_sources EXCLUDE REGEX "^src/(kkrun|mpi/shim|io/hdf5_tool)/")
file(GLOB_RECURSE precompiled CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/lua lua/kokkos/jit/*.lua)
list(TRANSFORM precompiled PREPEND lua/ OUTPUT_VARIABLE precompiled_paths)
add_custom_command(OUTPUT precompiled.c DEPENDS kkrun cmake/precompile.lua ${precompiled_paths} VERBATIM
  COMMAND kkrun -E ${PROJECT_SOURCE_DIR}/cmake/precompile.lua precompiled.c ${PROJECT_SOURCE_DIR}/lua ${precompiled}
  COMMENT "Precompiling the kernel compiler")
add_library(core MODULE ${module_sources} precompiled.c)
set_target_properties(core PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_options(core PRIVATE -fno-plt) # a small launch is mostly calls into Lua
target_link_libraries(core PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
target_include_directories(core SYSTEM PRIVATE ${header_folders})
target_compile_definitions(core PRIVATE KK_CUDA_MAJOR="${cuda_major}" ${sonames})
# All that it needs of the C++ library is to_chars, and loading the whole would slow `require`.
set_target_properties(core PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
target_link_options(core PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--gc-sections)
kk_install_module(core core)

# A static Lua makes kkrun relocatable, and faster. It exports all of Lua, for other C modules.
list(GET LUA_LIBRARIES 0 shared_lua)
cmake_path(REPLACE_EXTENSION shared_lua LAST_ONLY .a OUTPUT_VARIABLE static_lua)
add_library(lua_host INTERFACE)
if(EXISTS ${static_lua})
  target_link_libraries(lua_host INTERFACE -Wl,--whole-archive ${static_lua} -Wl,--no-whole-archive)
else()
  target_link_libraries(lua_host INTERFACE ${shared_lua})
endif()
target_link_libraries(lua_host INTERFACE ${CMAKE_DL_LIBS} m)
target_link_options(lua_host INTERFACE LINKER:--export-dynamic)

file(GLOB kkrun_sources CONFIGURE_DEPENDS src/kkrun/*.c)
add_executable(kkrun ${kkrun_sources} src/base/status.c src/sys/launcher.c src/sys/library.c
               src/sys/limits.c)
set_target_properties(kkrun PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(kkrun PRIVATE lua_host)
install(TARGETS kkrun RUNTIME DESTINATION bin)

file(GLOB hdf5_tool_sources CONFIGURE_DEPENDS src/io/hdf5_tool/*.c)
add_executable(hdf5_tool ${hdf5_tool_sources} src/base/status.c src/sys/library.c src/sys/limits.c)
set_target_properties(hdf5_tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${KK_C_MODULE_DIR})
target_link_libraries(hdf5_tool PRIVATE ${CMAKE_DL_LIBS} m)
install(TARGETS hdf5_tool RUNTIME DESTINATION ${KK_C_MODULE_DIR})

foreach(target core kkrun hdf5_tool)
  target_include_directories(${target} PRIVATE src)
  target_include_directories(${target} SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
  target_compile_definitions(${target} PRIVATE KK_VERSION="${PROJECT_VERSION}")
endforeach()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${KK_LUA_MODULE_DIR})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lua/kokkos ${PROJECT_BINARY_DIR}/${KK_LUA_MODULE_DIR}/kokkos SYMBOLIC)
install(DIRECTORY lua/kokkos DESTINATION ${KK_LUA_MODULE_DIR})

include(cmake/mpi.cmake)
include(cmake/package.cmake)
include(cmake/engine.cmake)
add_subdirectory(kernels/cpu)
if(KK_KOKKOS_CUDA)
  add_subdirectory(kernels/cuda)
endif()
