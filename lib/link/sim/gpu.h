/* GPU memory, as the NICs see it. */
#ifndef PLAIT_LINK_SIM_GPU_H
#define PLAIT_LINK_SIM_GPU_H

#include "lib/link/sim/host.h"

/* The allocation that holds `address`, or NULL. */
struct sim_gpu_memory *sim_gpu_find(struct sim_host *host, uint64_t address);

/* Where a NIC finds the range, or NULL if it reaches past the allocation. */
char *sim_gpu_bytes(const struct sim_gpu_memory *memory, uint64_t address, size_t length);

/* The device has written the range, which the GPU will see after the device's next read. */
void sim_gpu_note_write(struct sim_gpu_memory *memory, const struct sim_device *device, uint64_t address,
                        size_t length);
void sim_gpu_note_read(struct sim_gpu_memory *memory, const struct sim_device *device);

void sim_gpu_free_all(struct sim_host *host);

#endif
