/* Puts a fault of the wires into words. */
#include "tools/check/verdict.h"
#include "tools/json.h"

#include <inttypes.h>
#include <string.h>

static const char *const rdma_advice[] = {
    [TROUBLE_SLOW] =
        "Compare the link's speed (`ibstat`, `ethtool`) and PCIe width (`lspci -vv`) with a sound "
        "host's, and look for other traffic or busy CPUs.",
    [TROUBLE_STALL] = "Look for link flaps in `dmesg`, and for retries in `rdma statistic show`.",
    [TROUBLE_LOSS] =
        "Read the error and discard counters (`ethtool -S`, `perfquery`) at the port and its switch. "
        "Reseat the cable. On RoCE, check PFC and PLAIT_TRAFFIC_CLASS.",
    [TROUBLE_MTU] =
        "Raise the MTU of every switch port and router on the way, or lower the hosts' with `ip link "
        "set INTERFACE mtu 1500`. `ping -M do -s 4200 ADDRESS` tests it.",
    [TROUBLE_SILENCE] = "Check the cable, the switch port, and the routes and filters for UDP port 4791; on "
                        "InfiniBand, the partition. The hosts must also pass UDP to each other.",
    [TROUBLE_UNMET] =
        "Let TCP and UDP pass between the hosts, or set PLAIT_INTERFACE to a network where they do.",
    [TROUBLE_UNUSABLE] = "Run `plait info` on that host, in the job's environment, and see `dmesg`.",
    [TROUBLE_WRONG_DATA] =
        "Take it out of service. Test the memory and the NIC, and see `dmesg` for PCIe errors.",
};

static const char *advice_for(enum trouble trouble, int slot)
{
    if (slot < PORTS_MAX || trouble >= TROUBLE_UNUSABLE)
        return rdma_advice[trouble];
    if (slot == SLOT_SHM)
        return "Ranks that share memory must share a network namespace. Give each container its own "
               "PLAIT_HOST.";
    if (trouble == TROUBLE_SLOW)
        return "Compare the link's speed (`ethtool`) with a sound host's, and look for other traffic or busy "
               "CPUs.";
    return trouble == TROUBLE_MTU ? rdma_advice[trouble] : rdma_advice[TROUBLE_UNMET];
}

static double megabits(double bytes_per_second)
{
    return bytes_per_second * 8 / 1e6;
}

static void describe_slowness(const struct record *record, const struct evidence *evidence, char *text,
                              size_t size)
{
    bool is_relative = evidence->rate < record->least_share * evidence->usual_rate;

    snprintf(text, size, "The rate is at most %.1f Mb/s, where %s %.1f.", megabits(evidence->rate),
             is_relative ? "others have" : "--min-rate asks for",
             megabits(is_relative ? evidence->usual_rate : record->least_rate));
}

static void describe_symptom(const struct record *record, const struct evidence *evidence, char *text,
                             size_t size)
{
    static const char *const symptoms[] = {
        [TROUBLE_STALL] = "Small messages pass, but connections stall or break.",
        [TROUBLE_MTU] = "Small packets pass and full-size ones vanish, so an MTU on the way is too small.",
        [TROUBLE_SILENCE] = "Nothing gets through.",
        [TROUBLE_UNMET] = "The ranks cannot reach each other to set up a connection.",
    };

    if (evidence->trouble == TROUBLE_SLOW)
        describe_slowness(record, evidence, text, size);
    else if (evidence->trouble == TROUBLE_LOSS)
        snprintf(text, size, "Packets are lost: %" PRIu64 " of %" PRIu64 " datagrams.", evidence->lost,
                 evidence->datagrams);
    else if (evidence->trouble == TROUBLE_WRONG_DATA)
        snprintf(text, size, "%" PRIu64 " bytes arrived wrong.", evidence->wrong_bytes);
    else if (evidence->trouble == TROUBLE_UNUSABLE)
        snprintf(text, size, "It cannot be used. %s", evidence->error);
    else
        snprintf(text, size, "%s", symptoms[evidence->trouble]);
}

static void describe_place(const struct record *record, enum culprit culprit, struct end first,
                           const struct evidence *evidence, char *text, size_t size)
{
    const char *host = record->members[first.rank].host;
    const char *device = end_device(record, first);
    bool is_both_ways = evidence->directions[0] == evidence->directions[1];
    const char *way = is_both_ways ? "to and from" : evidence->directions[0] ? "only from" : "only to";

    if (evidence->trouble == TROUBLE_UNUSABLE)
        text[0] = '\0';
    else if (culprit == CULPRIT_FABRIC)
        snprintf(text, size,
                 " No one port explains these %zu links, so suspect a switch, a route or a setting.",
                 evidence->wires);
    else if (culprit == CULPRIT_LINK)
        snprintf(text, size,
                 " It affects traffic %s %s on %s. The cause may be at either end or between them%s.", way,
                 device, host, record->host_count == 2 ? ": it takes a third host to tell" : "");
    else
        snprintf(text, size, " It affects traffic %s %s on %s, on %zu link%s.", way, device, host,
                 evidence->wires, evidence->wires == 1 ? "" : "s");
}

void wording_accuse(const struct record *record, const struct verdict *verdict, enum culprit culprit,
                    const struct end *ends, size_t count, const struct evidence *evidence)
{
    static const char *const culprits[] = {"port", "link", "fabric"};
    char symptom[2 * PROBLEM_BYTES];
    char place[2 * PROBLEM_BYTES];

    describe_symptom(record, evidence, symptom, sizeof symptom);
    describe_place(record, culprit, *ends, evidence, place, sizeof place);

    json_t *fault = finding_add(verdict->faults, trouble_name(evidence->trouble),
                                advice_for(evidence->trouble, ends->slot), "%s%s", symptom, place);

    document_set_string(fault, "culprit", culprits[culprit]);
    for (size_t index = 0; index < count; index++) {
        if (!index || memcmp(&ends[index], &ends[index - 1], sizeof *ends) != 0)
            finding_suspect(fault, record, ends[index].rank, end_device(record, ends[index]));
    }
}
