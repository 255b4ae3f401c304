cmake_minimum_required(VERSION 3.20)
project(beluga_mab)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES geometry_msgs std_msgs)

# CMake refuses to export an include folder inside the source tree, where a virtual environment
# puts NumPy's. Nothing downstream needs those folders from the generated Python bindings.
set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)

# The ROS wheels have no tf2_msgs, so there its one message is built beside ours.
find_package(tf2_msgs QUIET)
if(NOT tf2_msgs_FOUND OR tf2_msgs_DIR MATCHES "^${CMAKE_INSTALL_PREFIX}")
  include(ExternalProject)
  ExternalProject_Add(tf2_message
    SOURCE_DIR "${PROJECT_SOURCE_DIR}/tools/tf2_msgs"
    CMAKE_ARGS "-DCMAKE_INSTALL_PREFIX=${CMAKE_INSTALL_PREFIX}"
               "-DPython3_EXECUTABLE=${Python3_EXECUTABLE}" -Wno-dev)
endif()

# The generated messages already make a Python package of this name, which the source joins.
ament_get_python_install_dir(python_dir)
file(GLOB_RECURSE sources RELATIVE "${PROJECT_SOURCE_DIR}/src" src/beluga_mab/*)
list(FILTER sources EXCLUDE REGEX "__pycache__|^beluga_mab/share/")
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  install(FILES src/${source} DESTINATION "${python_dir}/${folder}")
endforeach()
install(DIRECTORY config msg urdf DESTINATION "${python_dir}/beluga_mab/share")
install(DIRECTORY config launch urdf DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

# `ros2` may run under a Python that lacks our libraries, so the programs name the one that has them.
# If the build's does not have them yet, they take whichever is first on PATH when they are run.
execute_process(COMMAND "${Python3_EXECUTABLE}" -c "import numba, pydantic.v1, rosbags"
  RESULT_VARIABLE lacking ERROR_QUIET)
if(lacking)
  set(python python3)
else()
  set(python "${Python3_EXECUTABLE}")
endif()
foreach(program bringup bridge console controller estimator planner player recorder sensor simulator tracker visualizer)
  set(module "beluga_mab.nodes ${program}")
  if(program STREQUAL bringup)
    set(module beluga_mab.bringup)
  endif()
  configure_file(tools/program.sh.in "programs/${program}" @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/programs/${program}" DESTINATION lib/${PROJECT_NAME})
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  foreach(suite common mission system/test_search.py)
    string(MAKE_C_IDENTIFIER "${suite}" name)
    ament_add_pytest_test(${name} test/${suite} TIMEOUT 900)
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
