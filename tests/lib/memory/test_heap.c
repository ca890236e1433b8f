#include "lib/memory/heap.h"
#include "tests/lib/memory/device.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())

static struct shared_heap heap;

static struct region take(size_t size)
{
    struct region region = {.size = size};

    heap_reserve(&heap, &region);
    ck_assert(region.is_in_heap);
    ck_assert_int_eq(heap_map(&heap, &region, 0), 0);
    return region;
}

static void give(struct region region)
{
    heap_unmap(&heap, &region);
    heap_release(&heap, &region);
    ck_assert(!is_mapped(region.base));
}

static bool has_room(size_t size)
{
    struct region region = {.size = size};

    heap_reserve(&heap, &region);
    return region.is_in_heap;
}

static size_t allocated_bytes(int file)
{
    struct stat status;

    ck_assert_int_eq(fstat(file, &status), 0);
    return (size_t)status.st_blocks * S_BLKSIZE;
}

START_TEST(a_range_takes_the_lowest_gap_that_holds_it)
{
    struct region first = take(1);
    struct region second = take(PAGE + 1);

    ck_assert_uint_eq(first.heap_offset, 0);
    ck_assert_uint_eq(second.heap_offset, PAGE);
    ck_assert_uint_eq(take(PAGE).heap_offset, 3 * PAGE);
    give(second);
    ck_assert_uint_eq(take(3 * PAGE).heap_offset, 4 * PAGE);
    give(first);
    ck_assert_uint_eq(take(3 * PAGE).heap_offset, 0);
    heap_close(&heap);
}
END_TEST

START_TEST(pages_are_there_from_the_start_and_go_when_freed)
{
    struct region kept = take(4 * MIB);
    struct region region = take(4 * MIB);
    int file = dup(heap_file(&heap));
    char byte;

    ck_assert_uint_eq(allocated_bytes(file), 8 * MIB);
    region.base[5] = kept.base[5] = 7;
    ck_assert_int_eq(pread(file, &byte, 1, (off_t)region.heap_offset + 5), 1);
    ck_assert_int_eq(byte, 7);
    give(region);
    ck_assert_uint_eq(allocated_bytes(file), 4 * MIB);
    region = take(4 * MIB);
    ck_assert_int_eq(region.base[5], 0);
    give(region);

    heap_close(&heap);
    ck_assert_int_eq(heap_file(&heap), -1);
    ck_assert_int_eq(kept.base[5], 7);
    heap_unmap(NULL, &kept);
    ck_assert_uint_eq(allocated_bytes(file), 0);
}
END_TEST

START_TEST(the_file_cannot_shrink_and_does_not_survive_exec)
{
    int file = heap_file(&heap);

    ck_assert_int_eq(fcntl(file, F_GETFD), FD_CLOEXEC);
    ck_assert_int_eq(ftruncate(file, 0), -1);
    ck_assert(!has_room(heap.size));
    ck_assert(!has_room(SIZE_MAX));
}
END_TEST

START_TEST(the_heap_keeps_to_the_limit_on_a_files_size)
{
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB + 1, MIB + 1}), 0);
    take(MIB - PAGE);
    ck_assert(!has_room(PAGE + 1));
    take(PAGE);
    ck_assert(!has_room(1));
    heap_close(&heap);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_range_takes_the_lowest_gap_that_holds_it);
    tcase_add_test(tests, pages_are_there_from_the_start_and_go_when_freed);
    tcase_add_test(tests, the_file_cannot_shrink_and_does_not_survive_exec);
    tcase_add_test(tests, the_heap_keeps_to_the_limit_on_a_files_size);
}
