#include "tests/nccl/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#define UNTOUCHED ((void *)0x5555)
#define OPTIONAL_COMPLETION ((void *)1)

enum {
    LOG_BYTES = 64 * KIB
};

const struct nccl_net_v8 *net;
int net_version;

static void *library;
static const struct nccl_net_v9 *v9;
static const struct nccl_net_v10 *v10;
static const struct nccl_net_v11 *v11;
static void *context;
static struct nccl_config wish;

static pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;
static char warnings[LOG_BYTES];
static char notes[LOG_BYTES];

__attribute__((format(printf, 5, 6))) static void logger(int level, unsigned long topics, const char *file,
                                                         int line, const char *format, ...)
{
    char *log = level == NCCL_LOG_WARN ? warnings : notes;
    char text[2048];
    va_list arguments;

    if (!file || !line || !(topics & NCCL_TOPIC_NET))
        abort();
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&log_mutex);
    snprintf(log + strlen(log), LOG_BYTES - strlen(log), "%s\n", text);
    pthread_mutex_unlock(&log_mutex);
}

const char *net_warnings(void)
{
    return warnings;
}

const char *net_notes(void)
{
    return notes;
}

uint64_t net_counter(const char *name)
{
    char start[64];

    snprintf(start, sizeof start, "Counter %s: ", name);

    const char *line = strstr(notes, start);

    return line ? strtoull(line + strlen(start), NULL, 10) : 0;
}

void net_load(int version)
{
    char symbol[32];

    library = dlopen(PLUGIN_PATH, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        ck_abort_msg("%s", dlerror());
    snprintf(symbol, sizeof symbol, "ncclNetPlugin_v%d", version);

    const void *table = dlsym(library, symbol);

    ck_assert_ptr_nonnull(table);
    net = table;
    v9 = table;
    v10 = table;
    v11 = table;
    net_version = version;
    *warnings = *notes = '\0';
}

nccl_result net_init(int traffic_class)
{
    struct nccl_config on_stack = {traffic_class};

    wish = on_stack;
    if (net_version < 11)
        return net_version < 10 ? net->init(logger) : v10->init(logger, NULL);
    return v11->init(&context, 0x1234, &on_stack, logger, NULL);
}

void net_finalize(void)
{
    if (net_version >= 11)
        assert_success(v11->finalize(context));
    ck_assert_int_eq(dlclose(library), 0);
}

void *net_listen(char handle[NCCL_HANDLE_BYTES])
{
    void *listener = NULL;

    assert_success(net_version < 11 ? net->listen(0, handle, &listener)
                                    : v11->listen(context, 0, handle, &listener));
    ck_assert_ptr_nonnull(listener);
    return listener;
}

void *net_try_connect(char handle[NCCL_HANDLE_BYTES])
{
    void *offload = UNTOUCHED;
    void *comm = NULL;

    assert_success(net_version < 10   ? net->connect(0, handle, &comm, &offload)
                   : net_version < 11 ? v10->connect(0, &wish, handle, &comm, &offload)
                                      : v11->connect(context, 0, handle, &comm, &offload));
    ck_assert_ptr_eq(offload, UNTOUCHED);
    return comm;
}

void *net_try_accept(void *listener)
{
    void *comm = NULL;

    assert_success(net->setup.accept(listener, &comm, NULL));
    return comm;
}

void *net_register(void *comm, void *data, size_t size)
{
    void *memory = NULL;

    assert_success(net->setup.register_memory(comm, data, size, NCCL_MEMORY_HOST, &memory));
    return memory;
}

struct net_buffer net_buffer_create(void *comm, size_t size, int kind)
{
    struct net_buffer buffer = {.size = size};

    buffer.view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    buffer.address = mremap(buffer.view, 0, size, MREMAP_MAYMOVE);
    ck_assert(buffer.view != MAP_FAILED && buffer.address != MAP_FAILED);
    assert_success(net->setup.register_memory(comm, buffer.address, size, kind, &buffer.memory));
    if (kind == NCCL_MEMORY_CUDA)
        ck_assert_int_eq(mprotect(buffer.address, size, PROT_NONE), 0);
    return buffer;
}

void net_buffer_free(void *comm, const struct net_buffer *buffer)
{
    assert_success(net->setup.deregister(comm, buffer->memory));
    munmap(buffer->address, buffer->size);
    munmap(buffer->view, buffer->size);
}

void *net_send(void *comm, void *data, size_t size, int tag, void *memory)
{
    void *request = NULL;

    while (!request) {
        request = UNTOUCHED;
        assert_success(net_version == 8   ? net->send(comm, data, (int)size, tag, memory, &request)
                       : net_version == 9 ? v9->send(comm, data, size, tag, memory, &request)
                                          : v10->send(comm, data, size, tag, memory, NULL, &request));
    }
    if (request == UNTOUCHED)
        ck_abort_msg("the send stored no request");
    return request;
}

void *net_receive_group(void *comm, int count, void **data, size_t *sizes, int *tags, void **memories)
{
    int narrow[GROUP_MAX];
    void *request = NULL;

    for (int index = 0; index < count; index++)
        narrow[index] = (int)sizes[index];
    while (!request) {
        request = net_version > 8 && count == 1 ? OPTIONAL_COMPLETION : UNTOUCHED;
        assert_success(net_version == 8 ? net->receive(comm, count, data, narrow, tags, memories, &request)
                       : net_version == 9
                           ? v9->receive(comm, count, data, sizes, tags, memories, &request)
                           : v10->receive(comm, count, data, sizes, tags, memories, NULL, &request));
    }
    if (request == UNTOUCHED || request == OPTIONAL_COMPLETION)
        ck_abort_msg("the receive stored no request");
    return request;
}

void *net_receive(void *comm, void *data, size_t size, int tag, void *memory)
{
    return net_receive_group(comm, 1, &data, &size, &tag, &memory);
}

void *net_flush(void *comm, int count, void **data, int *sizes, void **memories)
{
    void *request = UNTOUCHED;

    assert_success(net->ending.flush(comm, count, data, sizes, memories, &request));
    if (request == UNTOUCHED)
        ck_abort_msg("the flush stored no request");
    return request;
}

static nccl_result test(void *request, int *done, int *sizes)
{
    *done = -1;

    nccl_result result = net->ending.test(request, done, sizes);

    if (*done != 0 && *done != 1)
        ck_abort_msg("the test left done at %d", *done);
    return result;
}

bool net_is_done(void *request, int *sizes)
{
    int done;

    assert_success(test(request, &done, sizes));
    return done;
}

nccl_result net_await(void *request, int *sizes)
{
    nccl_result result;
    int done;

    while ((result = test(request, &done, sizes)) == NCCL_SUCCESS && !done)
        sched_yield();
    return result;
}
