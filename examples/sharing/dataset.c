#include "dataset.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

/* An IDX file starts with a word for its type and dimensions, and one for the length of each. */
enum {
    IDX_BYTES = 0x800,
    IMAGE_DIMENSIONS = 3
};

static bool read_exactly(gzFile file, void *buffer, size_t bytes)
{
    return gzfread(buffer, bytes, 1, file) == 1;
}

static gzFile open_idx(const char *folder, const char *name, const char *kind, unsigned dimensions,
                       size_t *count)
{
    uint32_t header[1 + IMAGE_DIMENSIONS];
    char path[4096];

    snprintf(path, sizeof path, "%s/%s-%s-idx%u-ubyte.gz", folder, name, kind, dimensions);

    gzFile file = gzopen(path, "rb");

    if (file && read_exactly(file, header, (1 + dimensions) * sizeof *header) &&
        ntohl(header[0]) == IDX_BYTES + dimensions &&
        (dimensions != IMAGE_DIMENSIONS || ntohl(header[2]) * ntohl(header[3]) == PIXELS)) {
        *count = ntohl(header[1]) < *count ? ntohl(header[1]) : *count;
        return file;
    }
    fprintf(stderr, "Cannot read %s. Install dataset-fashion-mnist, or give --data.\n", path);
    gzclose(file);
    return NULL;
}

static bool read_part(gzFile images, gzFile labels, size_t count, size_t rank, size_t size,
                      struct dataset *out)
{
    *out = (struct dataset){.samples = calloc(count / size + 1, sizeof *out->samples)};
    if (!out->samples)
        return false;

    for (size_t index = 0; index < count; index++) {
        struct sample sample;

        if (!read_exactly(images, sample.pixels, PIXELS) || !read_exactly(labels, &sample.label, 1) ||
            sample.label >= CLASSES)
            return false;
        if (index % size == rank)
            out->samples[out->count++] = sample;
    }
    return true;
}

bool dataset_read(const char *folder, const char *name, size_t limit, int rank, int size, struct dataset *out)
{
    gzFile images = open_idx(folder, name, "images", IMAGE_DIMENSIONS, &limit);
    gzFile labels = images ? open_idx(folder, name, "labels", 1, &limit) : NULL;
    bool is_read = labels && read_part(images, labels, limit, (size_t)rank, (size_t)size, out);

    if (labels && !is_read)
        fprintf(stderr, "The %s files in %s are damaged, or do not fit in memory.\n", name, folder);
    gzclose(images);
    gzclose(labels);
    return is_read;
}

void dataset_skew(struct dataset *dataset, int first)
{
    size_t kept = 0;

    for (size_t index = 0; index < dataset->count; index++) {
        if ((dataset->samples[index].label + CLASSES - first % CLASSES) % CLASSES < CLASSES / 2)
            dataset->samples[kept++] = dataset->samples[index];
    }
    dataset->count = kept;
}
