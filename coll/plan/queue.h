/* A first-in, first-out queue that holds each node at most once. */
#ifndef PLAIT_COLL_PLAN_QUEUE_H
#define PLAIT_COLL_PLAN_QUEUE_H

#include "lib/base/error.h"

#include <stdbool.h>
#include <stdlib.h>

struct node_queue {
    uint32_t *ring;
    bool *is_queued;
    uint32_t size;
    uint32_t front;
    uint32_t length;
};

/* Destroy it even after a failure. */
static inline plait_status node_queue_init(struct node_queue *queue, uint32_t nodes)
{
    *queue = (struct node_queue){
        .ring = calloc(nodes, sizeof *queue->ring),
        .is_queued = calloc(nodes, sizeof *queue->is_queued),
        .size = nodes,
    };
    return queue->ring && queue->is_queued ? PLAIT_OK : fail_out_of_memory();
}

static inline void node_queue_destroy(struct node_queue *queue)
{
    free(queue->ring);
    free(queue->is_queued);
}

static inline void node_queue_add(struct node_queue *queue, uint32_t node)
{
    if (queue->is_queued[node])
        return;

    queue->is_queued[node] = true;
    queue->ring[(queue->front + queue->length++) % queue->size] = node;
}

static inline uint32_t node_queue_take(struct node_queue *queue)
{
    uint32_t node = queue->ring[queue->front];

    queue->front = (queue->front + 1) % queue->size;
    queue->length--;
    queue->is_queued[node] = false;
    return node;
}

#endif
