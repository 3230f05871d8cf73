# The target `architectures` compiles the CUDA engine's kernels for each GPU that we support and that
# this nvcc has, and keeps ptxas's reports for spec/architectures_spec.lua. No kernel of ours depends
# on the architecture in its source, so one PTX for the oldest serves them all.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
set(checked "")
foreach(architecture 70 75 80 86 89 90 100 120)
  if(known MATCHES "sm_${architecture}\n")
    list(APPEND checked ${architecture})
  endif()
endforeach()
list(GET checked 0 oldest)
find_program(KK_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)

get_target_property(sources engine_cuda SOURCES)
set(folder ${PROJECT_BINARY_DIR}/architecture_reports)
set(reports "")
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_library(${name}_ptx OBJECT EXCLUDE_FROM_ALL ${source})
  set_target_properties(${name}_ptx PROPERTIES CUDA_PTX_COMPILATION ON EXPORT_COMPILE_COMMANDS OFF
                        CUDA_ARCHITECTURES ${oldest}-virtual)
  target_include_directories(${name}_ptx SYSTEM PRIVATE $<TARGET_PROPERTY:engine_cuda,INCLUDE_DIRECTORIES>)
  target_compile_options(${name}_ptx PRIVATE $<TARGET_PROPERTY:engine_cuda,COMPILE_OPTIONS>)
  add_custom_command(OUTPUT ${folder}/${name}.ptx DEPENDS ${name}_ptx $<TARGET_OBJECTS:${name}_ptx>
                     COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:${name}_ptx> ${folder}/${name}.ptx)
  foreach(architecture ${checked})
    set(report ${folder}/${name}.sm_${architecture}.txt)
    add_custom_command(OUTPUT ${report} DEPENDS ${folder}/${name}.ptx
      COMMAND ${KK_PTXAS} --verbose -arch=sm_${architecture} -o /dev/null ${folder}/${name}.ptx 2> ${report})
    list(APPEND reports ${report})
  endforeach()
endforeach()
add_custom_target(architectures DEPENDS ${reports})
