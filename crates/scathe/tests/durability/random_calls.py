"""Makes seeded system calls in a folder, and prints what each returned.

Usage: random_calls.py FOLDER SEED COUNT [native]
Signals arrive all the while, and some calls come from a thread or a child.
"""

import ctypes
import errno
import mmap
import os
import random
import signal
import struct
import sys
import threading

libc = ctypes.CDLL(None, use_errno=True)
draw = random.Random(sys.argv[2])
is_native = sys.argv[4:] == ["native"]
COPIES = ("sendfile", "splice", "copy_file_range")
HERE = -100
EMPTY_PATH, FOLLOW, NO_FOLLOW, REMOVE_FOLDER = 0x1000, 0x400, 0x100, 0x200
NAMES = [b"a", b"b", b"c", b"d", b"d/e", b"d/f", b"g", b"g/../a", b"d/", b"./b"]
OPEN_FLAGS = [
    os.O_APPEND,
    os.O_TRUNC,
    os.O_EXCL,
    os.O_DSYNC,
    os.O_SYNC,
    os.O_DIRECT,
    os.O_NOFOLLOW,
    os.O_PATH,
]
# Direct I/O needs memory that begins at a page.
memory = mmap.mmap(-1, 5 * 4096)
start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
descriptors = []


def call(function, *arguments):
    """Calls libc itself, since Python would try again after EINTR."""
    made = getattr(libc, function)
    made.restype = ctypes.c_long if function in ("mmap", "syscall") else ctypes.c_int
    result = made(*(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments))
    # Even with no tracer, a signal can meet one of these in the microsecond that it takes.
    if is_native and result == -1 and ctypes.get_errno() == errno.EINTR and function in COPIES:
        return call(function, *arguments)
    shown = "an address" if function == "mmap" and result != -1 else result
    os.write(1, f"{function} {shown} {ctypes.get_errno() if result == -1 else 0}\n".encode())
    return result


def name():
    return draw.choice(NAMES)


def fd():
    return draw.choice([*descriptors[-4:], *descriptors, 99])


def size():
    return draw.choice([0, 1, 100, 512, 4096, 5000, 8192])


def buffers():
    memory[:] = draw.randbytes(len(memory))
    pairs = [(start + 4096 * index, size()) for index in range(draw.randrange(1, 4))]
    return b"".join(struct.pack("QQ", *pair) for pair in pairs), len(pairs)


def position():
    return draw.choice([None, ctypes.byref(ctypes.c_long(size()))])


def open_file():
    flags = draw.choice([os.O_RDWR | os.O_CREAT] * 4 + [os.O_WRONLY | os.O_CREAT, os.O_RDWR, os.O_RDONLY])
    flags |= draw.choice([0, 0, *OPEN_FLAGS]) | draw.choice([0] * 8 + OPEN_FLAGS)
    mode = draw.choice([0o666, 0o600, 0o755])
    opened = draw.choice(
        [
            lambda: call("open", name(), flags, mode),
            lambda: call("open", name(), flags, mode),
            lambda: call("openat", fd(), name(), flags, mode),
            lambda: call("creat", name(), mode),
            lambda: call("open", draw.choice([b".", b"d"]), os.O_RDONLY),
            lambda: call("open", b".", os.O_TMPFILE | os.O_RDWR | draw.choice([0, 0, os.O_EXCL]), mode),
            lambda: call(
                "syscall",
                437,
                HERE,
                name(),
                struct.pack("QQQ", flags, mode * bool(flags & os.O_CREAT), 0),
                24,
            ),
            lambda: call("dup", fd()),
        ]
    )()
    if opened >= 0:
        descriptors.append(opened)


def write():
    vector = buffers()
    flags = draw.choice([0, os.RWF_APPEND, os.RWF_DSYNC, os.RWF_SYNC, 0x20, 1 << 30])
    draw.choice(
        [
            lambda: call("write", fd(), start, size()),
            lambda: call("write", fd(), draw.choice([start + 1, 8]), size()),
            lambda: call("pwrite", fd(), start, size(), draw.choice([size(), -5])),
            lambda: call("writev", fd(), *vector),
            lambda: call("pwritev", fd(), *vector, size()),
            lambda: call("pwritev2", fd(), *vector, draw.choice([-1, size()]), flags),
            lambda: call("lseek", fd(), size(), os.SEEK_SET),
        ]
    )()


def copy():
    reading, writing = os.pipe()
    os.write(writing, draw.randbytes(300))
    draw.choice(
        [
            lambda: call("sendfile", fd(), fd(), position(), size()),
            lambda: call("copy_file_range", fd(), position(), fd(), position(), size(), 0),
            lambda: call("splice", reading, None, fd(), position(), size(), 0),
            lambda: call("ioctl", fd(), 0x40049409, fd()),
        ]
    )()
    os.close(reading)
    os.close(writing)


def resize():
    draw.choice(
        [
            lambda: call("ftruncate", fd(), draw.choice([size(), -1])),
            lambda: call("truncate", name(), size()),
            lambda: call("fallocate", fd(), draw.choice([0, 1, 2, 3, 0x10, 0x11, 0x40]), size(), size()),
        ]
    )()


def change_names():
    draw.choice(
        [
            lambda: call("rename", name(), name()),
            lambda: call(
                "renameat2", HERE, name(), draw.choice([HERE, fd()]), name(), draw.choice([0, 1, 2, 2])
            ),
            lambda: call("link", name(), name()),
            lambda: call("linkat", HERE, name(), HERE, name(), FOLLOW),
            lambda: call("linkat", HERE, b"/proc/self/fd/%d" % fd(), HERE, name(), FOLLOW),
            lambda: call("linkat", fd(), b"", HERE, name(), EMPTY_PATH),
            lambda: call("symlink", draw.choice([b"a", b"c", b"d"]), name()),
            lambda: call("unlink", name()),
            lambda: call("unlinkat", draw.choice([HERE, fd()]), name(), draw.choice([0, REMOVE_FOLDER])),
            lambda: call("mkdir", name(), draw.choice([0o777, 0o700])),
            lambda: call("mknod", name(), 0o100640, 0),
        ]
    )()


def change_attributes():
    mode = draw.choice([0o700, 0o750, 0o777, 0o1777, 0o6750])
    draw.choice(
        [
            lambda: call("chmod", name(), mode),
            lambda: call("fchmod", fd(), mode),
            lambda: call("syscall", 452, HERE, name(), mode, NO_FOLLOW),
            lambda: call("futimens", fd(), None),
            lambda: call("umask", draw.choice([0o022, 0o077, 0])),
        ]
    )()


def sync():
    draw.choice(
        [
            lambda: call("fsync", fd()),
            lambda: call("fdatasync", fd()),
            lambda: call("sync_file_range", fd(), 0, 0, 2),
            lambda: call("syncfs", 99),
            lambda: descriptors and call("close", descriptors.pop(draw.randrange(len(descriptors)))),
        ]
    )()


def store():
    mapped = fd()
    is_late = draw.random() < 0.3
    address = call(
        "mmap", 0, 8192, mmap.PROT_READ | (0 if is_late else mmap.PROT_WRITE), mmap.MAP_SHARED, mapped, 0
    )
    if address == -1:
        return
    if not is_late or call("mprotect", address, 8192, mmap.PROT_READ | mmap.PROT_WRITE) == 0:
        length = min(os.fstat(mapped).st_size, size())
        ctypes.memmove(address, draw.randbytes(length), length)
        call("msync", address, 8192, draw.choice([1, 4, 5]))
    call("munmap", address, 8192)


def in_thread():
    thread = threading.Thread(target=draw.choice([write, change_names, resize]))
    thread.start()
    thread.join()


def in_child():
    """The child stops itself first, which only its parent may end."""
    step = draw.choice([write, change_names, resize])
    child = os.fork()
    if child == 0:
        os.kill(os.getpid(), signal.SIGSTOP)
        step()
        os._exit(0)
    os.write(1, b"stopped %d\n" % os.waitpid(child, os.WUNTRACED)[1])
    os.kill(child, signal.SIGCONT)
    os.waitpid(child, 0)


os.chdir(sys.argv[1])
os.umask(0o022)
signal.signal(signal.SIGALRM, lambda *_: None)
STEPS = [open_file, write, copy, resize, change_names, change_attributes, sync, store, in_thread, in_child]
for step in draw.choices(STEPS, [8, 12, 3, 4, 8, 3, 3, 2, 1, 0.3], k=int(sys.argv[3])):
    # One signal for each step. Under a stream of them, a traced program on a busy machine gets nowhere.
    signal.setitimer(signal.ITIMER_REAL, draw.uniform(0.00001, 0.0005))
    step()
# Python's own exit removes the handler, while a last signal may still be on its way.
sys.stdout.flush()
os._exit(0)
