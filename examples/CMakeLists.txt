# Builds the all-reduce example against an installed Plait:
#
#     cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=$HOME/.local && cmake --build build-examples
cmake_minimum_required(VERSION 3.16)
project(plait-examples C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(PLAIT REQUIRED IMPORTED_TARGET plait)

add_executable(allreduce allreduce.c)
target_link_libraries(allreduce PRIVATE PkgConfig::PLAIT)
