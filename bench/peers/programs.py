"""The programs that race, and each one's settings on each link."""

from dataclasses import dataclass

from .links import GUEST_DEVICE

Environment = dict[str, str]


@dataclass(frozen=True)
class Program:
    name: str
    title: str
    library: str
    settings: dict[str, Environment]  # By kind of link.
    wrapper: tuple[str, ...] = ()  # Goes before each rank's command.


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

PLAIT = Program(
    "plait",
    "Plait",
    "plait",
    {kind: {"PLAIT_TRANSPORT": kind} for kind in ("shm", "tcp", "rc")} | {"fabric": PLAIT_RC},
)
PROGRAMS = {
    program.name: program
    for program in (
        PLAIT,
        Program("plait-1", "Plait, 1 path", "plait", {"fabric": PLAIT_RC | {"PLAIT_PATHS": "1"}}),
        Program("plait-16", "Plait, 16 paths", "plait", {"fabric": PLAIT_RC | {"PLAIT_PATHS": "16"}}),
        Program("plait-one-rail", "Plait, 1 rail", "plait", {"fabric": PLAIT_RC}, FIRST_DEVICE_ONLY),
        Program("plait-ud", "Plait, ud", "plait", {"fabric": {"PLAIT_TRANSPORT": "ud"}}),
        Program("plait-auto", "Plait, auto", "plait", {"fabric": {"PLAIT_TRANSPORT": "auto"}}),
        Program("openmpi", "Open MPI", "mpi", {"shm": OB1_SHM, "tcp": OB1_TCP, "rc": OB1_RC}),
        Program("ucx", "UCX", "mpi", {"shm": UCX_SHM, "rc": UCX_RC, "fabric": UCX_FABRIC_RC}),
        Program("ucx-ud", "UCX, UD", "mpi", {"fabric": UCX_FABRIC | {"UCX_TLS": "ud_verbs,self"}}),
        Program("ucc", "UCC", "mpi", {"shm": UCX_SHM | WITH_UCC, "rc": UCX_RC | WITH_UCC}),
        Program("gloo", "Gloo", "gloo", {"shm": {}, "tcp": {}, "rc": {"COMPARE_DEVICE": GUEST_DEVICE}}),
    )
}
