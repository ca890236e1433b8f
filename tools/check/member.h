/* What a rank tells rank 0 about itself. It travels as it lies in memory. */
#ifndef PLAIT_TOOLS_CHECK_MEMBER_H
#define PLAIT_TOOLS_CHECK_MEMBER_H

#include <jansson.h>
#include <stdbool.h>

enum {
    PORTS_MAX = 8, /* As many as Plait uses. */
    NAME_BYTES = 72,
    PROBLEM_BYTES = 384
};

struct rail_port {
    char name[NAME_BYTES];
    char network[NAME_BYTES]; /* Its address, less the part that names the host. */
    int mtu;
};

struct member {
    char host[256];
    char boot[40];     /* Tells apart machines of one name. */
    char transport[8]; /* Its PLAIT_TRANSPORT. */
    char fabric[16];   /* "" without RDMA. */
    int port_count;
    struct rail_port ports[PORTS_MAX];

    /* A port that PLAIT_DEVICES allows and that is of no use; or no name, for a problem of the whole host. */
    char idle_port[NAME_BYTES];
    char idle_reason[PROBLEM_BYTES];
    bool names_ports; /* PLAIT_DEVICES lists exact names, so each is meant to work. */
};

/* `facts` are those of facts_collect. */
void member_describe(const json_t *facts, struct member *out);

bool member_wants(const struct member *member, const char *transport);
bool member_wants_rdma(const struct member *member);

#endif
