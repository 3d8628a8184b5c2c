/* What libFuzzer calls with each input. */
#ifndef PMBENCH_FUZZ_TARGET_H
#define PMBENCH_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room_bytes, unsigned seed);
/* The mutator that libFuzzer has built in. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t room_bytes);

#endif
