add_executable(bare bench/bare.c)
target_link_libraries(bare PRIVATE Threads::Threads)
add_library(plain_mmap MODULE bench/plain_mmap.c)
add_library(slow_reads MODULE bench/slow_reads.c)
add_executable(offsets bench/offsets.c)
target_link_libraries(offsets PRIVATE pmbench_core)

# scripts/fuzz links and runs these. Here they are compiled, so that they keep up with the headers.
add_library(fuzz_targets OBJECT fuzz/job.c fuzz/result.c fuzz/trace.c)
target_link_libraries(fuzz_targets PRIVATE pmbench_core)

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
	message(STATUS "No tests will be built: cmocka is missing (scripts/deps test installs it)")
	return()
endif()

set(environment PMBENCH=$<TARGET_FILE:pmbench>)
if(PMBENCH_SANITIZE)
	list(APPEND environment PMBENCH_SANITIZE=${PMBENCH_SANITIZE}
		LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/data/leaks.supp:print_suppressions=0)
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(file ${unit_tests})
	get_filename_component(name ${file} NAME_WE)
	add_executable(${name} ${file})
	target_link_libraries(${name} PRIVATE pmbench_core PkgConfig::CMOCKA)
	target_compile_definitions(${name} PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
	add_test(NAME unit/${name} COMMAND ${name})
	set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file ${cli_tests})
	get_filename_component(name ${file} NAME_WE)
	# Two builds may be under test at once, and a file's tests must not meet themselves.
	add_test(NAME cli/${name}
		COMMAND flock --close ${file} /usr/bin/python3 -m pytest -q -p no:cacheprovider ${file})
	set_tests_properties(cli/${name} PROPERTIES LABELS cli TIMEOUT 1200 ENVIRONMENT "${environment}")
endforeach()

# Under emulation, merely loading MPI takes over a second, so most guest tests go without it.
add_executable(pmbench_alone ../src/run/ranks_mpi_absent.c ../src/engine/mpiio_absent.c)
target_link_libraries(pmbench_alone PRIVATE pmbench_cli)
target_link_options(pmbench_alone PRIVATE LINKER:--as-needed)

# One guest runs at a time, and all of them take longer than the other tests, so they go first.
set(boots RESOURCE_LOCK guest COST 1000 TIMEOUT 1200)
set_tests_properties(cli/test_power_cut PROPERTIES ${boots})

function(guest_test name label program)
	add_test(NAME ${label}/${name} COMMAND ${ARGN})
	set_tests_properties(${label}/${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 ${boots}
		ENVIRONMENT PMBENCH=$<TARGET_FILE:${program}>)
endfunction()

# A guest test's first line lists its guests, and after "wide:" those that only scripts/test --wide
# boots. Each guest boots once, for all the files that name it.
file(GLOB guest_tests CONFIGURE_DEPENDS guest/test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guest_tests})
foreach(file ${guest_tests})
	file(STRINGS ${file} line LIMIT_COUNT 1)
	set(label guest)
	string(REGEX MATCHALL "wide:|(nvdimm|memmap|cxl|hmat)[^ ]*" words "${line}")
	foreach(word ${words})
		if(word STREQUAL "wide:")
			set(label wide)
		else()
			list(APPEND ${label}_guests ${word})
			list(APPEND files_${label}_${word} ${file})
		endif()
	endforeach()
endforeach()
foreach(label guest wide)
	list(REMOVE_DUPLICATES ${label}_guests)
	foreach(guest ${${label}_guests})
		set(program pmbench_alone)
		if(guest MATCHES ",mpi")
			set(program pmbench)
		endif()
		set(files files_${label}_${guest})
		guest_test(${guest} ${label} ${program} ${CMAKE_CURRENT_SOURCE_DIR}/guest/run ${guest} ${${files}})
	endforeach()
endforeach()
foreach(how kill power)
	guest_test(crashes/${how} wide pmbench_alone ${CMAKE_CURRENT_SOURCE_DIR}/guest/crashes ${how} 4)
endforeach()
