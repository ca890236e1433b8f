"""The programs that race, and each one's settings on each link."""

from dataclasses import dataclass, field

from .links import GUEST_DEVICE
from .plan import Role

Environment = dict[str, str]


@dataclass(frozen=True)
class Program:
    name: str
    title: str
    library: str
    settings: dict[str, Environment]  # By kind of link.
    wrapper: tuple[str, ...] = ()  # Goes before each rank's command.
    role: Role = Role.PEER
    crowded: Environment = field(default_factory=dict)  # More settings, for more ranks than CPUs.
    only_allreduce: tuple[str, ...] = ()  # The kinds of link on which it has no other collective.


def mca(**parameters: str) -> Environment:
    return {f"OMPI_MCA_{name}": value for name, value in parameters.items()}


# Open MPI uses UCX only on certain hardware unless it is told "any".
OVER_UCX = mca(pml="ucx", pml_ucx_tls="any", pml_ucx_devices="any", btl="self")
UCX_SHM = OVER_UCX | {"UCX_TLS": "sm,self"}
UCX_RC = OVER_UCX | {
    "UCX_TLS": "rc_verbs,ud_verbs,self",
    "UCX_NET_DEVICES": f"{GUEST_DEVICE}:1",
    "UCX_IB_GID_INDEX": "1",
}
OB1_SHM = mca(pml="ob1", btl="self,sm")
OB1_TCP = mca(pml="ob1", btl="self,tcp", btl_tcp_if_include="lo")
# Open MPI 5 has no verbs transport of its own, but its own protocols can use UCX's lowest layer.
OB1_RC = mca(pml="ob1", btl="self,uct", btl_uct_memory_domains=GUEST_DEVICE) | {"UCX_IB_GID_INDEX": "1"}
WITH_UCC = mca(coll_ucc_enable="1", coll_ucc_priority="100")

# on-host names the devices. Without help UCX would pair rails that cannot reach each other.
UCX_FABRIC = OVER_UCX | {
    "UCX_IB_GID_INDEX": "1",
    "UCX_IB_ROCE_REACHABILITY_MODE": "local_subnet",
    "UCX_IB_ROCE_SUBNET_PREFIX_LEN": "18",
}
UCX_FABRIC_RC = UCX_FABRIC | {"UCX_TLS": UCX_RC["UCX_TLS"]}

PLAIT_RC = {"PLAIT_TRANSPORT": "rc"}
FIRST_DEVICE_ONLY = ("sh", "-c", 'PLAIT_DEVICES=${PLAIT_DEVICES%%,*} exec "$@"', "sh")

PLAIT_SETTINGS = {kind: {"PLAIT_TRANSPORT": kind} for kind in ("shm", "tcp", "rc")} | {"fabric": PLAIT_RC}
ALGORITHMS = (
    "doubling halving ring tree binary chain bruck pairwise hierarchical direct sliced serial"
).split()

# A rank that spins keeps the CPU from the one that it waits for.
YIELDING = mca(mpi_yield_when_idle="1")


def plait_with(name: str, title: str, more: Environment, role: Role = Role.VARIANT) -> Program:
    settings = {kind: usual | more for kind, usual in PLAIT_SETTINGS.items()}
    return Program(name, title, "plait", settings, role=role)


def plait_on_fabric(name: str, title: str, more: Environment, wrapper: tuple[str, ...] = ()) -> Program:
    return Program(name, title, "plait", {"fabric": PLAIT_RC | more}, wrapper, Role.VARIANT)


def mpi(name: str, title: str, **settings: Environment) -> Program:
    return Program(name, title, "mpi", settings, crowded=YIELDING)


def limit(name: str, title: str, settings: Environment) -> Program:
    return Program(name, title, "limit", {"shm": settings}, role=Role.LIMIT, only_allreduce=("shm",))


GLOO_SETTINGS = {"shm": {}, "tcp": {}, "rc": {"COMPARE_DEVICE": GUEST_DEVICE}}
PROGRAMS = {
    program.name: program
    for program in (
        plait_with("plait", "Plait", {}, Role.SUBJECT),
        plait_with("plait-reproducible", "Reproducible", {"PLAIT_REPRODUCIBLE": "1"}),
        plait_with("plait-alloc", "plait_alloc", {"COMPARE_MEMORY": "alloc"}),
        plait_with("plait-registered", "Registered", {"COMPARE_MEMORY": "registered"}),
        *(plait_with(f"plait-{name}", name, {"PLAIT_ALGO": name}, Role.FORCED) for name in ALGORITHMS),
        plait_on_fabric("plait-1", "Plait, 1 path", {"PLAIT_PATHS": "1"}),
        plait_on_fabric("plait-16", "Plait, 16 paths", {"PLAIT_PATHS": "16"}),
        plait_on_fabric("plait-one-rail", "Plait, 1 rail", {}, FIRST_DEVICE_ONLY),
        plait_on_fabric("plait-ud", "Plait, ud", {"PLAIT_TRANSPORT": "ud"}),
        plait_on_fabric("plait-auto", "Plait, auto", {"PLAIT_TRANSPORT": "auto"}),
        mpi("openmpi", "Open MPI", shm=OB1_SHM, tcp=OB1_TCP, rc=OB1_RC),
        mpi("ucx", "UCX", shm=UCX_SHM, rc=UCX_RC, fabric=UCX_FABRIC_RC),
        mpi("ucx-ud", "UCX, UD", fabric=UCX_FABRIC | {"UCX_TLS": "ud_verbs,self"}),
        mpi("ucc", "UCC", shm=UCX_SHM | WITH_UCC, rc=UCX_RC | WITH_UCC),
        Program("gloo", "Gloo", "gloo", GLOO_SETTINGS, only_allreduce=("rc",)),
        limit("limit-cached", "Limit, cached", {}),
        limit("limit-streaming", "Limit, streaming", {"COMPARE_STREAMING": "1"}),
    )
}

# Words for all of a link's programs in a role.
GROUPS = {"peers": Role.PEER, "limit": Role.LIMIT, "forced": Role.FORCED}
