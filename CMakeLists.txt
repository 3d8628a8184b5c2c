cmake_minimum_required(VERSION 3.19)
project(pmbench VERSION 0.2.0 LANGUAGES C
	DESCRIPTION "Benchmark for persistent-memory I/O modes")

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(PMBENCH_WERROR "Treat warnings as errors" OFF)
option(PMBENCH_PMEMBLK "Build the pmemblk engine, if libpmemblk is there" ON)
option(PMBENCH_IO_URING "Build the io_uring engine, if liburing is there" ON)
option(PMBENCH_LIBAIO "Build the libaio engine, if libaio is there" ON)
option(PMBENCH_MPI "Build ranks and the mpiio engine, if MPI is there" ON)
set(PMBENCH_SANITIZE "" CACHE STRING "A value for -fsanitize=")

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
	-Wundef -Wvla -Wwrite-strings -Wpointer-arith -Wno-missing-field-initializers
	$<$<C_COMPILER_ID:GNU>:-Wno-format-truncation> $<$<BOOL:${PMBENCH_WERROR}>:-Werror>)
if(PMBENCH_SANITIZE)
	add_compile_options(-fsanitize=${PMBENCH_SANITIZE} -fno-sanitize-recover=all
		-fno-omit-frame-pointer)
	add_link_options(-fsanitize=${PMBENCH_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(required_modules libpmem2 libpmem libndctl libdaxctl numa json-c mount blkid smartcols uuid
	libxxhash)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET ${required_modules})

include(GNUInstallDirs)
add_subdirectory(src)

include(CTest)
if(BUILD_TESTING)
	add_subdirectory(tests)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "the pmbench authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "xfsprogs, e2fsprogs")
include(CPack)
