# A plug-in for each family of MPI that is found. Both may be installed, and FindMPI finds only one.
find_package(PkgConfig REQUIRED)

function(kk_add_mpi_shim family package)
  pkg_check_modules(${family} QUIET IMPORTED_TARGET ${package})
  if(NOT ${family}_FOUND)
    return()
  endif()
  add_library(mpi_${family} MODULE src/mpi/shim/shim.c)
  set_target_properties(mpi_${family} PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
  target_include_directories(mpi_${family} PRIVATE src)
  target_link_libraries(mpi_${family} PRIVATE PkgConfig::${family} ${CMAKE_DL_LIBS})
  target_link_options(mpi_${family} PRIVATE LINKER:--as-needed)
  kk_install_module(mpi_${family} mpi_${family})
endfunction()

kk_add_mpi_shim(openmpi ompi-c)
kk_add_mpi_shim(mpich mpich)
