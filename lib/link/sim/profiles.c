/* docs/simulator.md says where each number came from. */
#include "lib/base/clock.h"
#include "lib/base/numbers.h"
#include "lib/link/sim/sim.h"

#include <errno.h>
#include <strings.h>

#define HARDWARE_COSTS                                                                                       \
    .create_qp_time = 400 * MICROSECOND, .modify_qp_time = 150 * MICROSECOND,                                \
    .destroy_qp_time = 300 * MICROSECOND, .create_handle_time = 20 * MICROSECOND,                            \
    .register_time = 50 * MICROSECOND, .register_page_time = 200, .message_time = 400, .cached_qps = 512,    \
    .cache_miss_time = MICROSECOND

#define CONNECTX_LIMITS                                                                                      \
    .device_prefix = "mlx5_", .vendor_id = 0x02c9, .mtu = IBV_MTU_4096, .max_qps = 131072,                   \
    .max_depth = 32768, .max_srq_depth = 32767, .max_cq_entries = 4194303, .max_sge = 30, .max_inline = 220, \
    .max_reads = 16, .max_message = 1U << 30, .max_mr_size = UINT64_MAX, .inline_error = ENOMEM

static const struct sim_profile profiles[SIM_PROFILES] = {
    {
        .name = "mlx5",
        .roce_v1 = true,
        CONNECTX_LIMITS,
        HARDWARE_COSTS,
    },
    {
        .name = "bnxt_re",
        .device_prefix = "bnxt_re",
        .vendor_id = 0x14e4,
        .roce_v1 = true,
        .mtu = IBV_MTU_4096,
        .max_qps = 65536,
        .max_depth = 32768,
        .max_srq_depth = 32767,
        .max_cq_entries = 1048575,
        .max_sge = 6,
        .max_inline = 96,
        .max_reads = 126,
        .max_message = 1U << 30,
        .max_mr_size = UINT64_C(1) << 39,
        .inline_error = ENOMEM,
        .refuses_sends_in_error = true,
        .cannot_reuse_qps = true,
        .crashes_with_srq = true,
        .soils_datagram_lengths = true,
        HARDWARE_COSTS,
    },
    {
        .name = "irdma",
        .device_prefix = "irdma",
        .vendor_id = 0x8086,
        .mtu = IBV_MTU_1024,
        .max_qps = 16384,
        .max_depth = 4063,
        .max_cq_entries = 1048575,
        .max_sge = 13,
        .max_inline = 48,
        .max_reads = 64,
        .max_message = INT32_MAX,
        .max_mr_size = UINT64_C(1) << 39,
        .inline_error = EINVAL,
        .cannot_reuse_qps = true,
        HARDWARE_COSTS,
    },
    {
        .name = "infiniband",
        .infiniband = true,
        CONNECTX_LIMITS,
        HARDWARE_COSTS,
    },
    {
        .name = "soft_roce",
        .device_prefix = "rxe",
        .vendor_id = SIM_SOFT_ROCE_VENDOR,
        .mtu = IBV_MTU_1024,
        .max_qps = 65536,
        .max_depth = 16384,
        .max_srq_depth = 16384,
        .max_cq_entries = 32767,
        .max_sge = 32,
        .max_inline = 512,
        .max_reads = 128,
        .max_message = 8 * MIB,
        .max_mr_size = UINT64_MAX,
        .inline_error = EINVAL,
        .keeps_completions = true,
        .lacks_last_wqe_event = true,
        .lacks_dmabuf = true,
        .endless_retry = true,
        .ignores_flow_label = true,
        .create_qp_time = 30 * MICROSECOND,
        .modify_qp_time = 5 * MICROSECOND,
        .destroy_qp_time = 30 * MICROSECOND,
        .create_handle_time = 5 * MICROSECOND,
        .register_time = 5 * MICROSECOND,
        .register_page_time = 200,
        .message_time = 5 * MICROSECOND,
    },
};

const struct sim_profile *sim_profile_at(size_t index)
{
    return index < SIM_PROFILES ? &profiles[index] : NULL;
}

const struct sim_profile *sim_profile_named(const char *name)
{
    for (size_t index = 0; index < SIM_PROFILES; index++) {
        if (strcasecmp(profiles[index].name, name) == 0)
            return &profiles[index];
    }
    return NULL;
}
