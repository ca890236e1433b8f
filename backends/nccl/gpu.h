/* NCCL registers one GPU buffer on many connections. They share a registration for as long as one holds it.
 */
#ifndef PLAIT_NCCL_GPU_H
#define PLAIT_NCCL_GPU_H

#include "backends/nccl/log.h"

/* `fd` is a dma-buf, with `data` at `offset`, or -1 for peer memory. */
nccl_result net_gpu_hold(void *data, size_t size, int fd, uint64_t offset, plait_gpu_memory **out);

/* No transfer or flush of this holder's may be using it. */
void net_gpu_release(plait_gpu_memory *memory);

#endif
