#include "cm/rendezvous/meeting.h"

#include "lib/base/random.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>

static plait_status attend(struct meeting *meeting, struct rendezvous_result *out)
{
    plait_status status = courier_exists(meeting->courier)
                              ? PLAIT_OK
                              : root_address_parse(meeting->settings->root, &meeting->root);

    if (status != PLAIT_OK)
        return status;

    while (getrandom(&meeting->random, sizeof meeting->random, 0) < 0) {
        if (errno != EINTR)
            return fail_errno("get random bytes for the rendezvous");
    }

    meeting->hello.greeting.ticket = random_next(&meeting->random);
    return meeting->settings->rank == 0 ? meeting_serve(meeting, out) : meeting_visit(meeting, out);
}

plait_status rendezvous_meet(const struct rendezvous_offer *offer, const struct logger *logger,
                             struct rendezvous_result *out)
{
    struct settings settings = *offer->settings;
    struct meeting meeting = {.settings = &settings, .courier = &offer->courier, .logger = logger};

    hello_fill(offer, hash_combine(offer->name.host_id, (uint64_t)gettid()), &meeting.hello);

    plait_status status = attend(&meeting, out);
    bool problem_applies = !offer->problem_only_between_hosts || meeting.several_hosts;

    /* The hello's copy of the text, because the offer's may be this thread's last error. */
    if (status != PLAIT_OK && offer->problem != PLAIT_OK && problem_applies)
        return fail(offer->problem, "%s", meeting.hello.problem_text);
    return status;
}
