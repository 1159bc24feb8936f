# Helpers for the benchmark scripts beside this file; each lands in build/bench/.
file(GLOB helpers CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS helpers)
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  target_compile_options(bench_${name} PRIVATE -O2)
  target_link_libraries(bench_${name} PRIVATE lanekeep_sys Threads::Threads)
  if(NOT LANEKEEP_SANITIZE)
    target_link_options(bench_${name} PRIVATE -static)
  endif()
  set_target_properties(bench_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench UNITY_BUILD OFF)
endforeach()
