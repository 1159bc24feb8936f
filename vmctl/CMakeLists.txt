find_package(CLI11 REQUIRED)

lanekeep_library(lanekeep_base FOLDERS base LINKS lanekeep_common)

lanekeep_library(lanekeep_cli FOLDERS cli LINKS lanekeep_base CLI11::CLI11)

foreach(folder IN ITEMS transfer provider/lima broker agents)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()

lanekeep_program(lane MAIN main.cpp LINKS lanekeep_cli)
