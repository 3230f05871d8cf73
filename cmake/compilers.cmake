# Older compilers lack std::to_chars for doubles, or the vector operations of the spatial kernels.
set(oldest_GNU 11)
set(oldest_Clang 14)
foreach(language C CXX)
  set(id ${CMAKE_${language}_COMPILER_ID})
  set(version ${CMAKE_${language}_COMPILER_VERSION})
  if(DEFINED oldest_${id} AND version VERSION_LESS "${oldest_${id}}")
    message(FATAL_ERROR "${CMAKE_${language}_COMPILER} is version ${version}, and lua-kokkos needs GCC "
                        "${oldest_GNU} or clang ${oldest_Clang}, or later. Name one in CC and CXX.")
  endif()
endforeach()
