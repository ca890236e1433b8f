#include "lib/base/numbers.h"
#include "lib/memory/allocations.h"
#include "tests/support/test.h"

#include <stdlib.h>

static char space[40];
static struct allocations allocations;

/* Out of order, with gaps, and with two that touch. */
static const struct region regions[] = {{.base = space + 20, .size = 5},
                                        {.base = space + 2, .size = 8},
                                        {.base = space + 30, .size = 1},
                                        {.base = space + 10, .size = 4}};

static const char *base_holding(unsigned present, const char *start, size_t length)
{
    for (size_t index = 0; index < LENGTH_OF(regions); index++) {
        const struct region *region = &regions[index];

        if (present >> index & 1 && start >= region->base && start + length <= region->base + region->size)
            return region->base;
    }
    return NULL;
}

/* `present` has a bit for each of `regions`. */
static void assert_finds_only(unsigned present)
{
    for (size_t start = 0; start < sizeof space; start++) {
        for (size_t length = 1; start + length <= sizeof space; length++) {
            const struct region *found = allocations_find(&allocations, space + start, length);

            ck_assert_ptr_eq(found ? found->base : NULL, base_holding(present, space + start, length));
        }
        ck_assert_ptr_null(allocations_find(&allocations, space + start, SIZE_MAX));
    }
}

/* The index is the region that goes first. */
START_TEST(a_range_is_found_only_while_one_region_holds_all_of_it)
{
    unsigned present = 0;
    struct region removed;

    assert_finds_only(present);
    for (size_t index = 0; index < LENGTH_OF(regions); index++) {
        assert_ok(allocations_add(&allocations, &regions[index]));
        present |= 1U << index;
        assert_finds_only(present);
    }

    for (size_t step = 0; step < LENGTH_OF(regions); step++) {
        size_t index = (step + (size_t)_i) % LENGTH_OF(regions);

        ck_assert(allocations_remove(&allocations, regions[index].base, false, &removed));
        ck_assert_ptr_eq(removed.base, regions[index].base);
        ck_assert_uint_eq(removed.size, regions[index].size);
        present &= ~(1U << index);
        assert_finds_only(present);
    }
    free(allocations.regions);
}
END_TEST

START_TEST(only_its_base_removes_a_region_and_only_once)
{
    struct region removed;

    assert_ok(allocations_add(&allocations, &regions[0]));
    ck_assert(!allocations_remove(&allocations, NULL, false, &removed));
    ck_assert(!allocations_remove(&allocations, regions[0].base - 1, false, &removed));
    ck_assert(!allocations_remove(&allocations, regions[0].base + 1, false, &removed));
    ck_assert(allocations_remove(&allocations, regions[0].base, false, &removed));
    ck_assert(!allocations_remove(&allocations, regions[0].base, false, &removed));
    free(allocations.regions);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_range_is_found_only_while_one_region_holds_all_of_it, 0, LENGTH_OF(regions));
    tcase_add_test(tests, only_its_base_removes_a_region_and_only_once);
}
