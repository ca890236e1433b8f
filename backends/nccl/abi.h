/* The binary interface between NCCL and a network plugin, versions 8 to 12. Only the layouts and the values
 * are NCCL's. Pointers to what Plait never reads, such as a device handle or the profiler, are plain `void
 * *`. */
#ifndef PLAIT_NCCL_ABI_H
#define PLAIT_NCCL_ABI_H

#include <stddef.h>
#include <stdint.h>

typedef enum nccl_result {
    NCCL_SUCCESS = 0, /* Also for "not yet". */
    NCCL_SYSTEM_ERROR = 2,
    NCCL_INTERNAL_ERROR = 3, /* The caller broke the contract. */
    NCCL_INVALID_USAGE = 5,
    NCCL_REMOTE_ERROR = 6,
} nccl_result;

enum {
    NCCL_HANDLE_BYTES = 128,
    NCCL_MEMORY_HOST = 1,
    NCCL_MEMORY_CUDA = 2,
    NCCL_MEMORY_DMABUF = 4,
    NCCL_UNDEFINED = -1,
    NCCL_LOG_WARN = 2,
    NCCL_LOG_INFO = 3,
    NCCL_TOPIC_INIT = 0x1,
    NCCL_TOPIC_NET = 0x10,
};

typedef void nccl_logger(int level, unsigned long topics, const char *file, int line, const char *format,
                         ...);

struct nccl_config {
    int traffic_class;
};

/* What every version's properties start with. */
struct nccl_identity {
    const char *name;
    const char *pci_path;
    uint64_t guid;
    int memory_kinds;
    int registration_is_global;
};

struct nccl_abilities {
    int megabits;
    int port;
    float latency;
    int comms_max;
    int receives_max; /* In one group. */
    int offload_type;
    int offload_version;
};

struct nccl_properties_v8 {
    struct nccl_identity identity;
    struct nccl_abilities abilities;
};

/* Version 10 has these too. */
struct nccl_properties_v9 {
    struct nccl_identity identity;
    int forces_flush;
    struct nccl_abilities abilities;
    int member_count;
    int members[4];
    size_t message_max;
    size_t collective_max;
};

struct nccl_properties_v11 {
    struct nccl_properties_v9 earlier;
    int multi_request_max;
};

struct nccl_properties_v12 {
    struct nccl_identity identity;
    int forces_flush;
    struct nccl_abilities abilities;
    int member_count;
    int members[8];
    size_t message_max;
    size_t collective_max;
    int multi_request_max;
    int16_t rail;
    int16_t plane;
};

/* The two runs of a table that are the same in every version. */
struct nccl_setup_calls {
    nccl_result (*accept)(void *listener, void **comm, void *offload);
    nccl_result (*register_memory)(void *comm, void *data, size_t size, int kind, void **memory);
    nccl_result (*register_dmabuf)(void *comm, void *data, size_t size, int kind, uint64_t offset, int fd,
                                   void **memory);
    nccl_result (*deregister)(void *comm, void *memory);
};

struct nccl_ending_calls {
    nccl_result (*flush)(void *comm, int count, void **data, int *sizes, void **memories, void **request);
    nccl_result (*test)(void *request, int *done, int *sizes);
    nccl_result (*close_send)(void *comm);
    nccl_result (*close_receive)(void *comm);
    nccl_result (*close_listener)(void *listener);
    void *get_device_memory;
    void *receive_consumed;
};

typedef nccl_result nccl_devices_fn(int *count);
typedef nccl_result nccl_properties_fn(int device, void *properties);
typedef nccl_result nccl_listen_v8_fn(int device, void *handle, void **listener);
typedef nccl_result nccl_connect_v8_fn(int device, void *handle, void **comm, void *offload);
typedef nccl_result nccl_send_v10_fn(void *comm, void *data, size_t size, int tag, void *memory,
                                     void *profile, void **request);
typedef nccl_result nccl_receive_v10_fn(void *comm, int count, void **data, size_t *sizes, int *tags,
                                        void **memories, void **profiles, void **request);

struct nccl_net_v8 {
    const char *name;
    nccl_result (*init)(nccl_logger *logger);
    nccl_devices_fn *devices;
    nccl_properties_fn *properties;
    nccl_listen_v8_fn *listen;
    nccl_connect_v8_fn *connect;
    struct nccl_setup_calls setup;
    nccl_result (*send)(void *comm, void *data, int size, int tag, void *memory, void **request);
    nccl_result (*receive)(void *comm, int count, void **data, int *sizes, int *tags, void **memories,
                           void **request);
    struct nccl_ending_calls ending;
};

struct nccl_net_v9 {
    const char *name;
    nccl_result (*init)(nccl_logger *logger);
    nccl_devices_fn *devices;
    nccl_properties_fn *properties;
    nccl_listen_v8_fn *listen;
    nccl_connect_v8_fn *connect;
    struct nccl_setup_calls setup;
    nccl_result (*send)(void *comm, void *data, size_t size, int tag, void *memory, void **request);
    nccl_result (*receive)(void *comm, int count, void **data, size_t *sizes, int *tags, void **memories,
                           void **request);
    struct nccl_ending_calls ending;
    void *make_virtual_device;
};

struct nccl_net_v10 {
    const char *name;
    nccl_result (*init)(nccl_logger *logger, void *profiler);
    nccl_devices_fn *devices;
    nccl_properties_fn *properties;
    nccl_listen_v8_fn *listen;
    nccl_result (*connect)(int device, struct nccl_config *config, void *handle, void **comm, void *offload);
    struct nccl_setup_calls setup;
    nccl_send_v10_fn *send;
    nccl_receive_v10_fn *receive;
    struct nccl_ending_calls ending;
    void *make_virtual_device;
};

/* Version 12 differs only in its properties. */
struct nccl_net_v11 {
    const char *name;
    nccl_result (*init)(void **context, uint64_t communicator, struct nccl_config *config,
                        nccl_logger *logger, void *profiler);
    nccl_devices_fn *devices;
    nccl_properties_fn *properties;
    nccl_result (*listen)(void *context, int device, void *handle, void **listener);
    nccl_result (*connect)(void *context, int device, void *handle, void **comm, void *offload);
    struct nccl_setup_calls setup;
    nccl_send_v10_fn *send;
    nccl_receive_v10_fn *receive;
    struct nccl_ending_calls ending;
    void *make_virtual_device;
    nccl_result (*finalize)(void *context);
    void *set_attributes;
};

#define NCCL_SIZE(type, bytes) _Static_assert(sizeof(struct nccl_##type) == (bytes), "NCCL's size")
#define NCCL_OFFSET(type, field, bytes)                                                                      \
    _Static_assert(offsetof(struct nccl_##type, field) == (bytes), "NCCL's offset")

NCCL_SIZE(identity, 32);
NCCL_OFFSET(identity, pci_path, 8);
NCCL_OFFSET(identity, guid, 16);
NCCL_OFFSET(identity, memory_kinds, 24);
NCCL_OFFSET(identity, registration_is_global, 28);
NCCL_SIZE(abilities, 28);
NCCL_OFFSET(abilities, port, 4);
NCCL_OFFSET(abilities, latency, 8);
NCCL_OFFSET(abilities, comms_max, 12);
NCCL_OFFSET(abilities, receives_max, 16);
NCCL_OFFSET(abilities, offload_type, 20);
NCCL_OFFSET(abilities, offload_version, 24);
NCCL_SIZE(properties_v8, 64);
NCCL_OFFSET(properties_v8, abilities, 32);
NCCL_SIZE(properties_v9, 104);
NCCL_OFFSET(properties_v9, forces_flush, 32);
NCCL_OFFSET(properties_v9, abilities, 36);
NCCL_OFFSET(properties_v9, member_count, 64);
NCCL_OFFSET(properties_v9, message_max, 88);
NCCL_OFFSET(properties_v9, collective_max, 96);
NCCL_SIZE(properties_v11, 112);
NCCL_OFFSET(properties_v11, multi_request_max, 104);
NCCL_SIZE(properties_v12, 128);
NCCL_OFFSET(properties_v12, forces_flush, 32);
NCCL_OFFSET(properties_v12, abilities, 36);
NCCL_OFFSET(properties_v12, member_count, 64);
NCCL_OFFSET(properties_v12, message_max, 104);
NCCL_OFFSET(properties_v12, collective_max, 112);
NCCL_OFFSET(properties_v12, multi_request_max, 120);
NCCL_OFFSET(properties_v12, rail, 124);
NCCL_OFFSET(properties_v12, plane, 126);
NCCL_SIZE(net_v8, 152);
NCCL_OFFSET(net_v8, setup, 48);
NCCL_OFFSET(net_v8, send, 80);
NCCL_OFFSET(net_v8, ending, 96);
NCCL_SIZE(net_v9, 160);
NCCL_OFFSET(net_v9, setup, 48);
NCCL_OFFSET(net_v9, send, 80);
NCCL_OFFSET(net_v9, ending, 96);
NCCL_SIZE(net_v10, 160);
NCCL_OFFSET(net_v10, setup, 48);
NCCL_OFFSET(net_v10, send, 80);
NCCL_OFFSET(net_v10, ending, 96);
NCCL_SIZE(net_v11, 176);
NCCL_OFFSET(net_v11, setup, 48);
NCCL_OFFSET(net_v11, send, 80);
NCCL_OFFSET(net_v11, ending, 96);
NCCL_OFFSET(net_v11, finalize, 160);

#endif
