"""The part of plait.h that Python uses. Every call lets go of the GIL."""

from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path

OK, ERROR_ARGUMENT, ERROR_SYSTEM, ERROR_TIMEOUT = 0, 1, 4, 7
I8, U8, I32, U32, I64, U64, F16, BF16, F32, F64 = range(10)
SUM, PROD, MIN, MAX, AVG, BAND, BOR, BXOR, SCALED_SUM = range(9)
ANY_SOURCE = -1


class Buffer(Structure):
    _fields_ = (("send", c_void_p), ("recv", c_void_p), ("count", c_size_t))


class Envelope(Structure):
    _fields_ = (("source", c_int), ("tag", c_int), ("count", c_size_t))


StoreSet = CFUNCTYPE(c_int, c_void_p, c_char_p, c_void_p, c_size_t)
StoreGet = CFUNCTYPE(c_int, c_void_p, c_char_p, c_void_p, c_size_t, POINTER(c_size_t), c_double)

_POINTER, _SIZE, _INT = c_void_p, c_size_t, c_int
_BUFFERS = (_POINTER, _POINTER, _POINTER)  # The group, `send` and `recv`.
_PARAMETERS = {
    "config_create": (_POINTER,),
    "config_set": (_POINTER, c_char_p, c_char_p),
    "config_set_store": (_POINTER, _INT, _INT, StoreSet, StoreGet, _POINTER),
    "config_free": (_POINTER,),
    "init": (_POINTER, _POINTER),
    "finalize": (_POINTER,),
    "group_create": (_POINTER, _POINTER, _INT, _POINTER, _POINTER),
    "group_free": (_POINTER,),
    "group_set_scale": (_POINTER, c_double),
    "group_set_timeout": (_POINTER, c_double),
    "abort": (_POINTER,),
    "wait": (_POINTER,),
    "test": (_POINTER, _POINTER),
    "process_counter": (c_char_p, _POINTER),
    "allreduce": (*_BUFFERS, _SIZE, _INT, _INT, _POINTER),
    "allreduce_many": (_POINTER, _POINTER, _SIZE, _INT, _INT, _POINTER),
    "reduce": (*_BUFFERS, _SIZE, _INT, _INT, _INT, _POINTER),
    "reduce_scatter": (*_BUFFERS, _SIZE, _INT, _INT, _POINTER),
    "reduce_scatterv": (*_BUFFERS, _POINTER, _INT, _INT, _POINTER),
    "broadcast": (_POINTER, _POINTER, _SIZE, _INT, _INT, _POINTER),
    "allgather": (*_BUFFERS, _SIZE, _INT, _POINTER),
    "allgatherv": (*_BUFFERS, _POINTER, _POINTER, _INT, _POINTER),
    "gather": (*_BUFFERS, _SIZE, _INT, _INT, _POINTER),
    "gatherv": (_POINTER, _POINTER, _SIZE, _POINTER, _POINTER, _POINTER, _INT, _INT, _POINTER),
    "scatterv": (_POINTER, _POINTER, _POINTER, _POINTER, _POINTER, _SIZE, _INT, _INT, _POINTER),
    "alltoall": (*_BUFFERS, _SIZE, _INT, _POINTER),
    "alltoallv": (_POINTER, *(_POINTER,) * 6, _INT, _POINTER),
    "barrier": (_POINTER, _POINTER),
    "send": (_POINTER, _POINTER, _SIZE, _INT, _INT, _INT, _POINTER),
    "recv": (_POINTER, _POINTER, _SIZE, _INT, _INT, _INT, _POINTER, _POINTER),
}

try:
    library = CDLL(str(Path(__file__).with_name("libplait.so")))
except OSError as error:
    raise ImportError(
        f"Plait's library did not load: {error}. It needs libibverbs, librdmacm, hwloc and libnuma."
    ) from error

for _name, _parameters in _PARAMETERS.items():
    getattr(library, f"plait_{_name}").argtypes = _parameters
library.plait_config_free.restype = None
library.plait_last_error.restype = c_char_p


def last_error() -> str:
    return str(library.plait_last_error().decode(errors="replace"))
