/* Gloo: over ibverbs if COMPARE_DEVICE names a device, otherwise over TCP on loopback, since it has no shared
 * memory transport. Ranks meet in the folder COMPARE_FOLDER. An uncaught exception ends the process. */
#include "library.h"

#include <cstdlib>
#include <cstring>
#include <err.h>
#include <functional>
#include <gloo/allgather.h>
#include <gloo/allreduce.h>
#include <gloo/allreduce_halving_doubling.h>
#include <gloo/alltoall.h>
#include <gloo/broadcast.h>
#include <gloo/gather.h>
#include <gloo/math.h>
#include <gloo/reduce.h>
#include <gloo/reduce_scatter.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/scatter.h>
#include <gloo/transport/ibverbs/device.h>
#include <gloo/transport/tcp/device.h>
#include <memory>
#include <string>
#include <vector>

namespace
{

using Run = std::function<void()>;

void (*const sum)(void *, const void *, const void *, size_t) = gloo::sum<float>;

std::unique_ptr<gloo::rendezvous::FileStore> store;
std::shared_ptr<gloo::rendezvous::Context> context;
const char *verbs_device;

std::shared_ptr<gloo::transport::Device> open_device()
{
    const int port = 1;
    const int ipv4_gid = 1;

    if (verbs_device)
        return gloo::transport::ibverbs::CreateDevice({verbs_device, port, ipv4_gid});
    return gloo::transport::tcp::CreateDevice("127.0.0.1");
}

/* The older algorithms work in place, so the copy is timed too. The ibverbs transport runs only these. */
Run copy_and_run(const call &call, size_t count, const std::shared_ptr<gloo::Algorithm> &algorithm)
{
    return [call, count, algorithm] {
        std::memcpy(call.recv, call.send, count * sizeof(float));
        algorithm->run();
    };
}

Run older_allreduce(const call &call)
{
    return copy_and_run(call, call.count,
                        std::make_shared<gloo::AllreduceHalvingDoubling<float>>(
                            context, std::vector<float *>{call.recv}, static_cast<int>(call.count)));
}

Run older_reduce_scatter(const call &call)
{
    int part = static_cast<int>(call.count);

    return copy_and_run(
        call, call.count * call.ranks,
        std::make_shared<gloo::ReduceScatterHalvingDoubling<float>>(
            context, std::vector<float *>{call.recv}, part * call.ranks, std::vector<int>(call.ranks, part)));
}

template <typename Options, typename Fill> Run with_options(void (*collective)(Options &), Fill fill)
{
    auto options = std::make_shared<std::remove_const_t<Options>>(context);

    fill(*options);
    return [collective, options] { collective(*options); };
}

Run plan(const call &call)
{
    size_t count = call.count;
    size_t whole = count * call.ranks;
    bool is_root = call.rank == ROOT;

    switch (call.collective) {
    case ALLREDUCE:
        if (verbs_device)
            return older_allreduce(call);
        return with_options(gloo::allreduce, [&](auto &options) {
            options.setInput(call.send, count);
            options.setOutput(call.recv, count);
            options.setReduceFunction(sum);
        });
    case REDUCE:
        return with_options(gloo::reduce, [&](auto &options) {
            options.setRoot(ROOT);
            options.setInput(call.send, count);
            options.setOutput(call.recv, count);
            options.setReduceFunction(sum);
        });
    case BROADCAST:
        return with_options(gloo::broadcast, [&](auto &options) {
            options.setRoot(ROOT);
            options.setOutput(is_root ? call.send : call.recv, count);
        });
    case REDUCE_SCATTER:
        return older_reduce_scatter(call);
    case ALLGATHER:
        return with_options(gloo::allgather, [&](auto &options) {
            options.setInput(call.send, count);
            options.setOutput(call.recv, whole);
        });
    case SCATTER:
        return with_options(gloo::scatter, [&](auto &options) {
            std::vector<float *> parts(call.ranks);

            for (int rank = 0; rank < call.ranks; rank++)
                parts[rank] = call.send + rank * count;
            options.setRoot(ROOT);
            if (is_root)
                options.setInputs(parts, count);
            options.setOutput(call.recv, count);
        });
    case ALLTOALL:
        return with_options(gloo::alltoall, [&](auto &options) {
            options.setInput(call.send, whole);
            options.setOutput(call.recv, whole);
        });
    default: /* Its gather is an incast. */
        return with_options(gloo::gather, [&](auto &options) {
            options.setRoot(ROOT);
            options.setInput(call.send, count);
            if (is_root)
                options.setOutput(call.recv, whole);
        });
    }
}

void start(int rank, int ranks)
{
    const char *folder = std::getenv("COMPARE_FOLDER");

    if (!folder)
        errx(EXIT_FAILURE, "COMPARE_FOLDER is not set.");
    verbs_device = std::getenv("COMPARE_DEVICE");

    auto device = open_device();

    store = std::make_unique<gloo::rendezvous::FileStore>(folder);
    context = std::make_shared<gloo::rendezvous::Context>(rank, ranks);
    context->connectFullMesh(*store, device);

    /* The caller polls, so that no thread has to be woken. Only the older algorithms can work that way. */
    for (int peer = 0; verbs_device && peer < ranks; peer++) {
        if (peer != rank)
            context->getPair(peer)->setSync(true, true);
    }
}

/* No rank may close its connections while another still waits for a message on them. */
void stop()
{
    store->set("done " + std::to_string(context->rank), {'.'});
    for (int peer = 0; peer < context->size; peer++)
        store->wait({"done " + std::to_string(peer)});
}

/* Never freed: an older algorithm leaves its last send unpolled, and its destructor throws if it finds one.
 */
void prepare(call *call)
{
    call->prepared = new Run(plan(*call));
}

void run(const call *call)
{
    (*static_cast<Run *>(call->prepared))();
}

} // namespace

const struct library library = {"COMPARE_RANK", run, start, stop, prepare, nullptr, nullptr, nullptr};
