#include "runtime/status/card.h"

#include "lib/base/numbers.h"
#include "lib/base/text.h"
#include "lib/link/inet.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define CARD_NAME "plait-card"
#define CARD_LINK "/memfd:" CARD_NAME " (deleted)"

struct deck {
    struct card *cards;
    size_t count;
    bool lacks_memory;
};

static void list_entrances(const struct desk *desk, struct card *card)
{
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};

    card->entrance_count = (uint32_t)smaller(card->size, CARD_ENTRANCES_MAX);
    for (uint32_t index = 0; index < card->entrance_count; index++) {
        const struct process_name *name =
            &desk->roster->names[(card->rank + index * card->size / card->entrance_count) % card->size];

        card->entrances[index] = inet_mapped((struct sockaddr *)&loopback);
        card->entrances[index].sin6_port = name->port;
        if (index)
            card->entrances[index].sin6_addr = name->ip;
    }
}

int card_publish(const struct desk *desk, const char *root)
{
    struct card card;
    int file = memfd_create(CARD_NAME, MFD_CLOEXEC);

    if (file < 0)
        return -1;

    memset(&card, 0, sizeof card);
    card.version = STATUS_VERSION;
    card.pid = (uint32_t)getpid();
    card.job_id = desk->roster->id;
    card.rank = (uint32_t)desk->rank;
    card.size = (uint32_t)desk->roster->size;
    memcpy(card.status_token, desk->status_token, sizeof card.status_token);
    snprintf(card.root, sizeof card.root, "%s", root);
    list_entrances(desk, &card);

    if (fchmod(file, S_IRUSR) == 0 && write(file, &card, sizeof card) == sizeof card)
        return file;
    close(file);
    return -1;
}

/* Root reads every user's cards, so nothing in one is trusted. */
static bool read_card(int folder, const char *name, struct card *out)
{
    char link[sizeof CARD_LINK + 1] = "";

    if (readlinkat(folder, name, link, sizeof link - 1) < 0 || strcmp(link, CARD_LINK) != 0)
        return false;

    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (file < 0)
        return false;

    struct stat facts;
    bool is_whole = fstat(file, &facts) == 0 && pread(file, out, sizeof *out, 0) == sizeof *out;

    close(file);
    if (!is_whole)
        return false;

    out->owner = facts.st_uid;
    text_sanitise(out->status_token, sizeof out->status_token);
    text_sanitise(out->root, sizeof out->root);
    return out->version == STATUS_VERSION && out->entrance_count && out->entrance_count <= CARD_ENTRANCES_MAX;
}

static void search_process(const char *pid, struct deck *deck)
{
    char path[NAME_MAX + sizeof "/proc//fd"];
    struct card card;

    snprintf(path, sizeof path, "/proc/%s/fd", pid);

    DIR *descriptors = opendir(path);

    if (!descriptors)
        return;

    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        if (!read_card(dirfd(descriptors), entry->d_name, &card))
            continue;

        struct card *cards = reallocarray(deck->cards, deck->count + 1, sizeof card);

        deck->lacks_memory |= !cards;
        if (cards) {
            deck->cards = cards;
            cards[deck->count++] = card;
        }
    }
    closedir(descriptors);
}

static int compare_cards(const void *left_card, const void *right_card)
{
    const struct card *left = left_card;
    const struct card *right = right_card;

    if (left->job_id != right->job_id)
        return left->job_id < right->job_id ? -1 : 1;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

plait_status cards_collect(struct card **out, size_t *count)
{
    struct deck deck = {0};
    DIR *processes = opendir("/proc");

    if (!processes)
        return fail_errno("look for jobs in /proc");

    for (const struct dirent *entry; (entry = readdir(processes));) {
        if (isdigit((unsigned char)*entry->d_name))
            search_process(entry->d_name, &deck);
    }
    closedir(processes);

    if (deck.lacks_memory) {
        free(deck.cards);
        return fail_out_of_memory();
    }
    if (deck.count)
        qsort(deck.cards, deck.count, sizeof *deck.cards, compare_cards);
    *out = deck.cards;
    *count = deck.count;
    return PLAIT_OK;
}
