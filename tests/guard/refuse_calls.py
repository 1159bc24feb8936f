"""refuse_calls.py CALL=ERRNO[:FLAG]... -- COMMAND...

Runs COMMAND under a seccomp filter that fails each CALL, or only those whose first argument has FLAG.
"""

import ctypes
import errno
import os
import sys

ALLOW, FAIL, MASKED_EQUAL = 0x7FFF0000, 0x00050000, 7


class Test(ctypes.Structure):
    _fields_ = [
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    ]


library = ctypes.CDLL("libseccomp.so.2")
library.seccomp_init.restype = ctypes.c_void_p
context = ctypes.c_void_p(library.seccomp_init(ALLOW))
divide = sys.argv.index("--")
for rule in sys.argv[1:divide]:
    call, _, rest = rule.partition("=")
    error, _, flag = rest.partition(":")
    bits = int(flag or "0", 0)
    number = library.seccomp_syscall_resolve_name(call.encode())
    test = ctypes.byref(Test(0, MASKED_EQUAL, bits, bits))
    assert library.seccomp_rule_add_array(context, FAIL | getattr(errno, error), number, bool(flag), test) == 0
assert library.seccomp_load(context) == 0
os.execvp(sys.argv[divide + 1], sys.argv[divide + 1 :])
