#include "qp/supply.h"

#include "lib/base/numbers.h"

static unsigned slabs_kept(enum buffer_use use, const struct link *link)
{
    /* Memory that needs no registration cannot be refused later, so none is set aside. */
    return link->registrar.enrol && (use == BUFFERS_SMALL || use == BUFFERS_LARGE);
}

plait_status supplies_start(struct carrier *carrier)
{
    struct link *link = carrier->link;
    struct carrier *verbs = &carrier->engine->carriers[LINK_VERBS];
    struct registrar *registrar = &link->registrar;
    struct supply *supplies = carrier->supplies;
    size_t large = LINK_HEADER_MAX + link->payload_max;
    /* The fourth quarter is for the link's own receive buffers. */
    size_t quarter = registrar->bound / 4;
    bool is_strict = carrier->engine->environment.settings->remote_write == REMOTE_WRITE_STRICT;
    plait_status status = PLAIT_OK;

    if (!link->ops->post)
        return PLAIT_OK;
    if (link->kind == LINK_DATAGRAM && verbs->link) {
        carrier->supplies = verbs->supplies;
        return PLAIT_OK;
    }

    pool_init(&supplies[BUFFERS_SMALL].pool, registrar, SMALL_BYTES, 0, LINK_DEPTH, quarter / 4);
    pool_init(&supplies[BUFFERS_LARGE].pool, registrar, large, 0, (uint32_t)larger(64 * KIB / large, 1),
              link->write_max ? quarter - quarter / 4 : 2 * quarter);
    pool_init(&supplies[BUFFERS_STAGING].pool, registrar, STAGING_BYTES, 0, 2, quarter);
    pool_init(&supplies[BUFFERS_LANDING].pool, registrar, LANDING_BYTES,
              is_strict ? 0 : REGION_REMOTELY_WRITABLE, 1, quarter);

    for (enum buffer_use use = 0; use < BUFFER_USES && status == PLAIT_OK; use++) {
        if (slabs_kept(use, link))
            status = pool_grow(&supplies[use].pool);
    }
    return status;
}

void supplies_sweep(struct carrier *carrier)
{
    struct supply *landings = &carrier->own_supplies[BUFFERS_LANDING];

    landings->idle_sweeps = landings->pool.taken || !landings->pool.count ? 0 : landings->idle_sweeps + 1;
    if (landings->idle_sweeps >= UNUSED_SWEEPS)
        pool_trim(&landings->pool, 0);
}

void supplies_trim(struct carrier *carrier)
{
    for (enum buffer_use use = 0; use < BUFFER_USES; use++)
        pool_trim(&carrier->own_supplies[use].pool, slabs_kept(use, carrier->link));
    carrier->link->registrar.has_refused = false;
}

void supplies_destroy(struct carrier *carrier)
{
    for (enum buffer_use use = 0; use < BUFFER_USES; use++)
        pool_destroy(&carrier->own_supplies[use].pool);
}

static void run_growth(struct job *job)
{
    struct supply *supply = container_of(job, struct supply, growth);

    slab_create(&supply->pool, supply->growing, &supply->grown);
}

static void finish_growth(struct job *job)
{
    struct supply *supply = container_of(job, struct supply, growth);

    if (supply->grown)
        pool_adopt(&supply->pool, supply->grown);
    supply->grown = NULL;
    supply->growing = 0;
}

void supply_grow(struct carrier *carrier, enum buffer_use use)
{
    struct supply *supply = &carrier->supplies[use];

    if (supply->growing)
        return;

    supply->growing = pool_next_slab(&supply->pool);
    supply->growth = (struct job){.run = run_growth, .finish = finish_growth};
    if (supply->growing)
        engine_queue_job(carrier->engine, &supply->growth);
}
