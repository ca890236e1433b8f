/* The link between processes of one host: a pair of rings in anonymous shared memory per channel. */
#ifndef PLAIT_LINK_SHM_H
#define PLAIT_LINK_SHM_H

#include "lib/link/link.h"

plait_status shm_link_create(size_t max_memory, struct link **out);

/* Takes memory for another use out of what the channels may have, if that leaves them half of it and room for
 * `channels`. It lowers `channels_max`. */
bool shm_link_set_aside(struct link *base, size_t bytes, uint32_t channels);
void shm_link_take_back(struct link *base, size_t bytes);

/* The name by which doorbell_ring reaches this process. */
uint64_t shm_link_doorbell(struct link *link);

#endif
