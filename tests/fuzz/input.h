/* The fuzzer's bytes, read as choices and as changes to sound messages. Past their end all choices are 0. */
#ifndef PLAIT_TESTS_FUZZ_INPUT_H
#define PLAIT_TESTS_FUZZ_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* libFuzzer calls it, and each target defines it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void input_start(const uint8_t *data, size_t size);
bool input_is_spent(void);

/* A number below `bound`, which is 2^32 at most. */
uint32_t choose(uint64_t bound);

/* Copies up to `length` bytes of the input, and returns how many there were. */
size_t take_bytes(void *out, size_t length);

/* Changes a few places of a message, and perhaps its length. `bytes` has room for `capacity`. */
void corrupt(void *bytes, size_t *length, size_t capacity);

/* Call it for each message that passes. It says whether this is the next that the input wants changed. */
bool is_chosen(void);

/* Ends the run as a finding. */
void require_at(bool holds, const char *condition, const char *file, int line);
#define require(condition) require_at(condition, #condition, __FILE__, __LINE__)

#endif
