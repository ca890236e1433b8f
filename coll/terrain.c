#include "coll/team.h"
#include "lib/base/numbers.h"
#include "lib/link/verbs/ports.h"

/* A piece is one packet, and stays in the second-level cache between its copy and its reduction. */
static const struct link_model shared_memory = {300000, 150000, 150000, 0, 80, 500000000, 64 * KIB, 64 * KIB};

/* A 100 Gb/s link. A piece is one grant. An eager message is one work request, and any other two. */
static const struct link_model rdma = {3000000, 300000, 150000, 1000000, 85, 800000000, 8 * KIB, 256 * KIB};

static const struct link_model tcp = {12000000, 5000000, 5000000, 0, 300, 500000000, 128 * KIB, 256 * KIB};

struct host {
    uint64_t id;
    int number; /* From 1, in the order of their first ranks; 0 in a free entry. */
};

/* Fills in each rank's host, and returns how many there are, or 0 when out of memory. */
static int number_hosts(const struct team *team, int *hosts_by_rank)
{
    size_t capacity = 2 * (size_t)team->size;
    struct host *table = calloc(capacity, sizeof *table);
    int count = 0;

    for (int rank = 0; table && rank < team->size; rank++) {
        uint64_t id = team_name(team, rank)->host_id;
        size_t entry = id % capacity;

        while (table[entry].number && table[entry].id != id)
            entry = (entry + 1) % capacity;
        if (!table[entry].number)
            table[entry] = (struct host){id, ++count};
        hosts_by_rank[rank] = table[entry].number - 1;
    }
    free(table);
    return count;
}

/* A counting sort by host. What marks the hosts' bounds ends as the circle across them. */
static bool lay_out_levels(struct terrain *terrain, const int *hosts_by_rank, int hosts)
{
    int size = terrain->by_rank.size;
    int own_host = hosts_by_rank[terrain->by_rank.place];
    int *places = terrain->places = calloc(2 * (size_t)size + (size_t)hosts, sizeof *places);

    if (!places)
        return false;

    int *order = places + size;
    int *bounds = order + size;

    for (int rank = 0; rank < size; rank++)
        bounds[hosts_by_rank[rank]]++;

    terrain->host.size = terrain->fewest_on_a_host = bounds[own_host];
    for (int host = 0, end = 0; host < hosts; host++) {
        terrain->fewest_on_a_host = (int)smaller(terrain->fewest_on_a_host, bounds[host]);
        terrain->most_on_a_host = (int)larger(terrain->most_on_a_host, bounds[host]);
        bounds[host] = end += bounds[host];
    }
    for (int rank = size - 1; rank >= 0; rank--) {
        places[rank] = --bounds[hosts_by_rank[rank]];
        order[places[rank]] = rank;
    }

    terrain->by_host.place = places[terrain->by_rank.place];
    terrain->by_host.ranks = order;
    terrain->host.ranks = order + bounds[own_host];
    terrain->host.place = terrain->by_host.place - bounds[own_host];
    terrain->across = (struct circle){bounds, hosts, own_host};
    for (int host = 0; host < hosts && terrain->host.place < terrain->fewest_on_a_host; host++)
        bounds[host] = order[bounds[host] + terrain->host.place];
    return true;
}

static void choose_models(struct terrain *terrain, const struct team *team, int hosts)
{
    int64_t transport = team->league->engine->environment.settings->transport;
    const struct link_model *network = transport == TRANSPORT_TCP ? &tcp : &rdma;
    unsigned connections_log = UINT8_MAX;

    for (int rank = 0; rank < team->size; rank++) {
        const struct process_name *name = team_name(team, rank);

        if (name->fabric == FABRIC_NONE || name->fabric != team_name(team, 0)->fabric)
            network = &tcp;
        connections_log = (unsigned)smaller(connections_log, name->connections_log);
    }

    terrain->link_within_host =
        transport == TRANSPORT_AUTO || transport == TRANSPORT_SHM ? &shared_memory : network;
    terrain->link = hosts == 1 ? terrain->link_within_host : network;
    terrain->is_local = terrain->link == &shared_memory;
    terrain->connections = UINT32_C(1) << smaller(connections_log, 31);
}

bool terrain_survey(struct terrain *terrain, const struct team *team)
{
    struct circle all = {.size = team->size, .place = team->rank};
    int *hosts_by_rank = malloc((size_t)team->size * sizeof *hosts_by_rank);
    int hosts = hosts_by_rank ? number_hosts(team, hosts_by_rank) : 0;

    *terrain = (struct terrain){.by_rank = all, .by_host = all};
    if (hosts > 1 && hosts < team->size && !lay_out_levels(terrain, hosts_by_rank, hosts))
        hosts = 0;
    free(hosts_by_rank);

    choose_models(terrain, team, hosts);
    return hosts;
}

void terrain_free(struct terrain *terrain)
{
    free(terrain->places);
}
