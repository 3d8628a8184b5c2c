cmake_minimum_required(VERSION 3.19)
project(pmbench VERSION 0.3.0 LANGUAGES C
	DESCRIPTION "Benchmark for persistent-memory I/O modes")

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(PMBENCH_WERROR "Treat warnings as errors" OFF)
option(PMBENCH_LIBPMEM "Build the libpmem engine, if libpmem is there" ON)
option(PMBENCH_LIBPMEM2 "Build copy=libpmem2, if libpmem2 is there" ON)
option(PMBENCH_PMEMBLK "Build the pmemblk engine, if libpmemblk and libpmem are there" ON)
option(PMBENCH_IO_URING "Build the io_uring engine, if liburing is there" ON)
option(PMBENCH_LIBAIO "Build the libaio engine, if libaio is there" ON)
option(PMBENCH_MPI "Build ranks and the mpiio engine, if MPI is there" ON)
set(PMBENCH_SANITIZE "" CACHE STRING "A value for -fsanitize=")

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
	-Wundef -Wvla -Wwrite-strings -Wpointer-arith -Wno-missing-field-initializers
	$<$<C_COMPILER_ID:GNU>:-Wno-format-truncation> $<$<BOOL:${PMBENCH_WERROR}>:-Werror>)
# --resume tells builds apart by it.
add_link_options(LINKER:--build-id)
if(PMBENCH_SANITIZE)
	add_compile_options(-fsanitize=${PMBENCH_SANITIZE} -fno-sanitize-recover=all
		-fno-omit-frame-pointer)
	add_link_options(-fsanitize=${PMBENCH_SANITIZE})
endif()

# The least versions. EL8 sets most of them; docs/installing.md repeats them.
set(least_GNU 8)
set(least_Clang 14)
set(required_modules libndctl>=71 libdaxctl>=71 numa>=2.0.12 json-c>=0.13
	mount>=2.32 blkid>=2.32 uuid>=2.32 libxxhash>=0.8)
set(least_libpmem 1.5)
set(least_libpmem2 1.10)
set(least_libpmemblk 1.5)
set(least_liburing 0.7)
set(least_mpi 3.0)

if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${least_${CMAKE_C_COMPILER_ID}}")
	message(FATAL_ERROR "pmbench needs GCC ${least_GNU} or Clang ${least_Clang}, or a later one")
endif()
include(CheckSymbolExists)
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
check_symbol_exists(statx sys/stat.h HAVE_STATX)
if(NOT HAVE_STATX)
	message(FATAL_ERROR "pmbench needs glibc 2.28 or later, for statx")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET ${required_modules})

include(GNUInstallDirs)
add_subdirectory(src)

include(CTest)
if(BUILD_TESTING)
	add_subdirectory(tests)
endif()

# cpack fails if it lacks the tool for any one of its formats.
set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
	list(APPEND CPACK_GENERATOR DEB)
endif()
find_program(RPMBUILD rpmbuild)
if(RPMBUILD)
	list(APPEND CPACK_GENERATOR RPM)
endif()
set(CPACK_PACKAGE_CONTACT "the pmbench authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "xfsprogs, e2fsprogs, strace")
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_RELEASE_DIST ON)
set(CPACK_RPM_PACKAGE_LICENSE BSD-3-Clause)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${PROJECT_DESCRIPTION}.")
# Other packages own these, and rpm refuses a second owner whose permissions differ.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/share/man /usr/share/man/man1
	/usr/share/bash-completion /usr/share/bash-completion/completions)
include(CPack)
