file(GLOB sources CONFIGURE_DEPENDS */*.c kinds/*/*.c engine/kernel/libpmem2*.c)
list(FILTER sources EXCLUDE REGEX "/src/cli/[^/]*$")

foreach(module ${required_modules})
	string(REGEX REPLACE ">=.*" "" module ${module})
	list(APPEND built_with "${module} ${LIBRARIES_${module}_VERSION}")
endforeach()

# An optional part is NAME.c, or NAME_absent.c where its library is missing, too old or
# turned off. libaio has no version to ask for.
function(optional_part name option header library)
	find_path(${option}_HEADERS ${header})
	find_library(${option}_LIBRARY ${library})
	set(module_FOUND ON)
	if(${option} AND least_lib${library})
		pkg_check_modules(lib${library} lib${library}>=${least_lib${library}})
		set(module_FOUND ${lib${library}_FOUND})
	endif()
	if(${option} AND ${option}_HEADERS AND ${option}_LIBRARY AND module_FOUND)
		list(FILTER sources EXCLUDE REGEX "/${name}_absent\\.c$")
		set_source_files_properties(${name}.c PROPERTIES INCLUDE_DIRECTORIES ${${option}_HEADERS})
		set(libraries ${libraries} ${${option}_LIBRARY} PARENT_SCOPE)
		string(STRIP "lib${library} ${lib${library}_VERSION}" version)
		set(built_with ${built_with} ${version} PARENT_SCOPE)
	else()
		list(FILTER sources EXCLUDE REGEX "/${name}\\.c$")
	endif()
	set(sources ${sources} PARENT_SCOPE)
endfunction()

optional_part(engine/libpmem PMBENCH_LIBPMEM libpmem.h pmem)
# Only libpmem can tell whether libpmemblk flushes.
if(NOT built_with MATCHES "libpmem ")
	set(PMBENCH_PMEMBLK OFF)
endif()
optional_part(engine/kernel/libpmem2 PMBENCH_LIBPMEM2 libpmem2.h pmem2)
optional_part(engine/pmemblk PMBENCH_PMEMBLK libpmemblk.h pmemblk)
optional_part(engine/io_uring PMBENCH_IO_URING liburing.h uring)
optional_part(engine/libaio PMBENCH_LIBAIO libaio.h aio)

if(PMBENCH_MPI)
	find_package(MPI ${least_mpi} COMPONENTS C)
endif()
if(PMBENCH_MPI AND MPI_C_FOUND)
	list(FILTER sources EXCLUDE REGEX "/(ranks_mpi|mpiio)_absent\\.c$")
	set_source_files_properties(run/ranks_mpi.c engine/mpiio.c
		PROPERTIES INCLUDE_DIRECTORIES "${MPI_C_INCLUDE_DIRS}")
	list(APPEND libraries ${MPI_C_LIBRARIES})
	list(APPEND built_with "MPI ${MPI_C_VERSION}")
else()
	list(FILTER sources EXCLUDE REGEX "/(ranks_mpi|mpiio)\\.c$")
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
	list(APPEND sources engine/kernel/x86.c engine/kernel/sse2.c engine/kernel/avx2.c
		engine/kernel/avx512.c)
	# Older GCCs split each unaligned access into two of 16 bytes, so `method` would be untrue.
	set(avx2 -mavx2)
	if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
		list(APPEND avx2 -mno-avx256-split-unaligned-load -mno-avx256-split-unaligned-store)
	endif()
	set_source_files_properties(engine/kernel/avx2.c PROPERTIES COMPILE_OPTIONS "${avx2}")
	set_source_files_properties(engine/kernel/avx512.c PROPERTIES COMPILE_OPTIONS -mavx512f)
	# Before version 12, GCC would not give the shuffle in steps.h to vectors by itself.
	set_property(SOURCE engine/kernel/sse2.c engine/kernel/avx2.c engine/kernel/avx512.c
		APPEND PROPERTY COMPILE_OPTIONS -ftree-vectorize)
else()
	list(APPEND sources engine/kernel/portable.c)
endif()

add_library(pmbench_core STATIC ${sources})
target_include_directories(pmbench_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(pmbench_core PUBLIC PMBENCH_VERSION="${PROJECT_VERSION}")
if(NOT built_with MATCHES libpmem2)
	target_compile_definitions(pmbench_core INTERFACE PMBENCH_LACKS_LIBPMEM2) # for the tests
endif()
target_link_libraries(pmbench_core PUBLIC PkgConfig::LIBRARIES ${libraries} Threads::Threads m rt)

# The program holds the shipped configs and recipes, so that it finds them by name wherever it is.
function(embed directory extension names_variable)
	file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${directory}/*.${extension})
	set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
	foreach(file ${files})
		get_filename_component(name ${file} NAME_WE)
		file(READ ${file} text)
		string(REGEX MATCH "[;#] ([^\n]*)" title "${text}")
		set(title "${CMAKE_MATCH_1}")
		file(READ ${file} bytes HEX)
		string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
		string(APPEND rows "{ \"${name}\", \"${name}.${extension}\", \"${title}\", \"${bytes}\" },\n")
		list(APPEND names ${name})
	endforeach()
	file(CONFIGURE OUTPUT ${directory}.inc CONTENT "${rows}")
	set(${names_variable} ${names} PARENT_SCOPE)
endfunction()

embed(configs ini config_names)
embed(apps sh app_names)

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_library(pmbench_cli OBJECT ${commands})
target_include_directories(pmbench_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pmbench_cli PUBLIC pmbench_core)
add_executable(pmbench)
target_link_libraries(pmbench PRIVATE pmbench_cli)
# An MPI from `module load` is outside the loader's path, and sudo drops LD_LIBRARY_PATH.
set_target_properties(pmbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
	INSTALL_RPATH_USE_LINK_PATH ON)
list(JOIN built_with ", " built_with)
list(JOIN config_names " " config_names)
target_compile_definitions(pmbench_cli PRIVATE PMBENCH_CONFIG_NAMES="${config_names}"
	PMBENCH_LIBRARIES="${built_with}")

install(TARGETS pmbench)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs DESTINATION ${CMAKE_INSTALL_DATADIR}/pmbench)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/apps DESTINATION ${CMAKE_INSTALL_DATADIR}/pmbench
	USE_SOURCE_PERMISSIONS)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/capture-machine
	DESTINATION ${CMAKE_INSTALL_DATADIR}/pmbench)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
	${PROJECT_SOURCE_DIR}/CONTRIBUTING.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

# The program prints these itself, so a cross build goes without them.
if(NOT CMAKE_CROSSCOMPILING)
	install(CODE "
		execute_process(COMMAND $<TARGET_FILE:pmbench> help man
			OUTPUT_FILE ${CMAKE_CURRENT_BINARY_DIR}/pmbench.1 COMMAND_ERROR_IS_FATAL ANY)
		execute_process(COMMAND $<TARGET_FILE:pmbench> help bash
			OUTPUT_FILE ${CMAKE_CURRENT_BINARY_DIR}/pmbench.bash COMMAND_ERROR_IS_FATAL ANY)")
	install(FILES ${CMAKE_CURRENT_BINARY_DIR}/pmbench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
	install(FILES ${CMAKE_CURRENT_BINARY_DIR}/pmbench.bash RENAME pmbench
		DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
