"""A mistake that a device saw, as plain data.

Code asks about a finding's kind, its cause and its facts. The message and the advice are for
people alone, so that they can be reworded freely.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self


class Term(StrEnum):
    """A name that authors and --json use, with a line that says what it means."""

    meaning: str

    def __new__(cls, value: str, meaning: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.meaning = value, meaning
        return member


class Space(Term):
    NONE = "", "The finding is not about a kernel's access to an array."
    GLOBAL = "global", "Device memory, which every thread can use."
    SHARED = "shared", "A block's own memory."
    LOCAL = "local", "A thread's own arrays."
    CONSTANT = "constant", "A __constant__ variable."
    PARAMETER = "parameter", "A kernel's parameter, used through its address."


class Action(Term):
    NONE = "", "The finding is not about a kernel's access to an array."
    READS = "reads", "A load."
    WRITES = "writes", "A store."
    UPDATES = "updates", "An atomic operation."


# fmt: off
class Kind(Term):
    OUT_OF_BOUNDS = "out-of-bounds", "An access, copy or call goes outside its array."
    MISALIGNED = "misaligned", "An address is not a multiple of the size of the access."
    NULL_POINTER = "null-pointer", "A kernel or a call uses a null pointer."
    POINTER_SPACE = "pointer-space", "A pointer leads to the wrong sort of memory."
    UNINITIALISED = "uninitialised", "A value is used before anything has set it."
    INCOMPLETE_OUTPUT = "incomplete-output", "An output is copied back unwritten, or only in part."
    TYPE_MISMATCH = "type-mismatch", "Bytes of one type are taken for another."
    LAYOUT = "layout", "An array lies in memory otherwise than its kernel takes it to."
    RACE = "race", "Two parties use the same bytes, one writes, and nothing orders them."
    UNFINISHED_COPY = "unfinished-copy", "Shared memory is used while a cp.async may still be writing it."
    BARRIER = "barrier", "Threads that must act together do not."
    ALIASING = "aliasing", "Two arrays that must be separate share memory."
    USE_AFTER_FREE = "use-after-free", "Memory is used after it was freed."
    DOUBLE_FREE = "double-free", "Memory is freed twice."
    LAUNCH = "launch", "A GPU refuses the launch, or its settings do not fit the kernel."
    INVALID_ARGUMENT = "invalid-argument", "A CUDA call has an illegal argument."
    BLAS_ARGUMENT = "blas-argument", "A cuBLAS call has an illegal argument."
    DIVISION_BY_ZERO = "division-by-zero", "An integer is divided by zero."
    ASSERTION = "assertion", "A kernel stops itself."
    ENDLESS_LOOP = "endless-loop", "The code ran too long, and was stopped."
    OUTPUT = "output", "The code printed too much, and was stopped."
    CRASH = "crash", "The host code crashed."
    GPU_FAULT = "gpu-fault", "A real GPU stopped the kernel."
    EXCEPTION = "exception", "An answer's function never returned a result."
    INPUT_CHANGED = "input-changed", "An answer changed or freed one of its inputs."
    COMPILE = "compile", "The program does not compile or link."
    UNSUPPORTED = "unsupported", "The simulator cannot run the program."
    INPUT = "input", "The program cannot be read, or run as asked."
# fmt: on


# The facts that several causes share. Each word is a field of Finding.
ACCESS = "array element space action is_scalar"
RACING = f"{ACCESS} other_action"
CALL = "routine argument array"
OVERRUN = f"{CALL} offset needed"
ENTRY = f"{CALL} entry"


class Cause(StrEnum):
    """One particular mistake: its name, its kind, the facts that it may set, and its meaning."""

    kind: Kind
    facts: tuple[str, ...]
    meaning: str

    def __new__(cls, value: str, kind: Kind, facts: str, meaning: str) -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        member.kind, member.facts, member.meaning = kind, tuple(facts.split()), meaning
        return member

    # fmt: off
    INDEX_OUTSIDE = ("index-outside", Kind.OUT_OF_BOUNDS, ACCESS,
        "A kernel's index is outside its array.")
    LOCAL_INDEX_OUTSIDE = ("local-index-outside", Kind.OUT_OF_BOUNDS, "array space",
        "An index is outside a thread's own array.")
    LOCAL_POINTER_OUTSIDE = ("local-pointer-outside", Kind.OUT_OF_BOUNDS, "array space",
        "A pointer or reference leaves a thread's own array.")
    PAST_THE_ROW = ("past-the-row", Kind.OUT_OF_BOUNDS, "array space action",
        "An index leaves its row, or an array inside a struct.")
    COPY_OVERRUN = ("copy-overrun", Kind.OUT_OF_BOUNDS, OVERRUN,
        "A copy or fill passes the end of an array.")
    OPERAND_OVERRUN = ("operand-overrun", Kind.OUT_OF_BOUNDS, OVERRUN,
        "A cuBLAS operand passes the end of its array.")
    SIZE_IN_ELEMENTS = ("size-in-elements", Kind.OUT_OF_BOUNDS, OVERRUN,
        "An array is too small, as if its size had counted elements.")
    LD_IN_BYTES = ("ld-in-bytes", Kind.OUT_OF_BOUNDS, OVERRUN,
        "An operand overruns, as if its leading dimension counted bytes.")
    STRIDE_IN_BYTES = ("stride-in-bytes", Kind.OUT_OF_BOUNDS, OVERRUN,
        "An operand overruns, as if its stride counted bytes.")
    POINTER_FOR_DATA = ("pointer-for-data", Kind.OUT_OF_BOUNDS, OVERRUN,
        "A copy overruns pointers, where their data was probably meant.")
    POINTER_ARRAY_SHORT = ("pointer-array-short", Kind.OUT_OF_BOUNDS, OVERRUN,
        "An array of pointers has fewer than batchCount entries.")
    BAD_HOST_POINTER = ("bad-host-pointer", Kind.OUT_OF_BOUNDS, "routine array",
        "A copy's host memory is not there.")
    BAD_SCALAR_POINTER = ("bad-scalar-pointer", Kind.OUT_OF_BOUNDS, "routine argument",
        "The pointer to alpha or beta leads to no such value.")
    NO_ROOM_FOR_RESULT = ("no-room-for-result", Kind.OUT_OF_BOUNDS, "routine array",
        "The device has no room for a routine's scalar result.")
    HOST_OVERRUN = ("host-overrun", Kind.OUT_OF_BOUNDS, "array offset",
        "The host goes outside one of its arrays.")

    MISALIGNED_ACCESS = ("misaligned-access", Kind.MISALIGNED, ACCESS,
        "A kernel's access is misaligned.")
    MISALIGNED_OPERAND = ("misaligned-operand", Kind.MISALIGNED, CALL,
        "A cuBLAS operand is misaligned.")

    NULL_ACCESS = ("null-access", Kind.NULL_POINTER, "argument",
        "A kernel follows a null pointer.")
    NULL_ARGUMENT = ("null-argument", Kind.NULL_POINTER, CALL,
        "A copy or a cuBLAS call is given a null pointer.")
    NULL_POINTER_ARRAY = ("null-pointer-array", Kind.NULL_POINTER, CALL,
        "A batched call's array of pointers is null.")

    HOST_ADDRESS = ("host-address", Kind.POINTER_SPACE, "argument",
        "A kernel uses an address that is not device memory.")
    WRONG_SPACE = ("wrong-space", Kind.POINTER_SPACE, ACCESS,
        "An instruction cannot do that in this space, such as write a constant.")
    HOST_ARGUMENT = ("host-argument", Kind.POINTER_SPACE, CALL,
        "A call needs device memory, and is given host memory.")
    DEVICE_ARGUMENT = ("device-argument", Kind.POINTER_SPACE, CALL,
        "A call needs host memory, and is given device memory.")
    SCALAR_ON_DEVICE = ("scalar-on-device", Kind.POINTER_SPACE, "routine argument",
        "A scalar is on the device, in host pointer mode.")
    BAD_RESULT_POINTER = ("bad-result-pointer", Kind.POINTER_SPACE, "routine",
        "A call cannot store its result through the pointer given.")
    POINTER_ARRAY_ON_HOST = ("pointer-array-on-host", Kind.POINTER_SPACE, CALL,
        "A batched call's array of pointers is in host memory.")
    ENTRY_ON_HOST = ("entry-on-host", Kind.POINTER_SPACE, ENTRY,
        "An entry of an array of pointers is a host address.")
    ENTRY_NOT_ADDRESS = ("entry-not-address", Kind.POINTER_SPACE, ENTRY,
        "An entry of an array of pointers holds data.")
    WRONG_DIRECTION = ("wrong-direction", Kind.POINTER_SPACE, "routine",
        "A copy's direction disagrees with its pointers.")
    DATA_FOR_POINTER = ("data-for-pointer", Kind.POINTER_SPACE, "routine",
        "A wrong direction that copies device data into an array of pointers.")
    HOST_USES_DEVICE = ("host-uses-device", Kind.POINTER_SPACE, "array",
        "The host follows a device pointer.")
    FOREIGN_FREE = ("foreign-free", Kind.POINTER_SPACE, "routine array",
        "CUDA is asked to free memory that it did not allocate.")
    WRONG_FREE = ("wrong-free", Kind.POINTER_SPACE, "routine array",
        "Memory is freed by the wrong function, such as cudaFree for cudaFreeHost.")
    NOT_PINNED = ("not-pinned", Kind.POINTER_SPACE, "routine",
        "Memory that is not pinned is asked for its device pointer.")

    UNWRITTEN_READ = ("unwritten-read", Kind.UNINITIALISED, ACCESS,
        "A kernel reads memory that nothing has written.")
    UNSET_VARIABLE = ("unset-variable", Kind.UNINITIALISED, "",
        "A kernel, or an answer's host code, uses a variable that has no value.")
    ABSENT_LANE = ("absent-lane", Kind.UNINITIALISED, "",
        "A kernel uses a value shuffled from a lane that took no part.")
    UNWRITTEN_OPERAND = ("unwritten-operand", Kind.UNINITIALISED, CALL,
        "cuBLAS reads elements that nothing has written.")
    UNWRITTEN_SCALAR = ("unwritten-scalar", Kind.UNINITIALISED, "routine argument",
        "cuBLAS reads a device scalar that nothing has written.")
    UNWRITTEN_ENTRY = ("unwritten-entry", Kind.UNINITIALISED, ENTRY,
        "An entry of an array of pointers was never written.")

    UNWRITTEN_OUTPUT = ("unwritten-output", Kind.INCOMPLETE_OUTPUT, "routine array",
        "A copy brings back elements that were never written.")
    UNWRITTEN_RESULT = ("unwritten-result", Kind.INCOMPLETE_OUTPUT, "array",
        "The host reads a part of pinned or managed memory that the device left unwritten.")
    COPY_BACK_IN_ELEMENTS = ("copy-back-in-elements", Kind.INCOMPLETE_OUTPUT, "routine array",
        "A copy back is short, as if its size had counted elements.")

    WRONG_DTYPE = ("wrong-dtype", Kind.TYPE_MISMATCH, "argument",
        "A NumPy or CuPy array is not of the type of its kernel's parameter.")
    WRONG_SCALAR = ("wrong-scalar", Kind.TYPE_MISMATCH, "argument",
        "A raw kernel in CuPy is given a number of another type than its parameter's.")
    MISTYPED_ARRAY = ("mistyped-array", Kind.TYPE_MISMATCH, CALL,
        "A routine or a kernel treats an array as another type.")
    MISTYPED_SCALAR = ("mistyped-scalar", Kind.TYPE_MISMATCH, "routine argument",
        "A cuBLAS scalar is of another type than the routine's.")
    MISTYPED_COPY = ("mistyped-copy", Kind.TYPE_MISMATCH, "routine array",
        "A copy brings values back into an array of another type.")
    HALF_SIZE = ("half-size", Kind.TYPE_MISMATCH, OVERRUN,
        "An array has half the bytes needed, as from sizeof(float) for doubles.")
    HALF_COPIED_BACK = ("half-copied-back", Kind.TYPE_MISMATCH, "routine array",
        "A copy back has half the bytes, as from sizeof(float) for doubles.")
    WRONG_ELEMENT_SIZE = ("wrong-element-size", Kind.TYPE_MISMATCH, "routine array",
        "cublasSetMatrix or a relative is told too small an element size.")
    MEMSET_TO_ONE = ("memset-to-one", Kind.TYPE_MISMATCH, "routine array",
        "cudaMemset is used to set floating-point numbers to 1.")

    STRIDED_VIEW = ("strided-view", Kind.LAYOUT, "argument",
        "A raw kernel in CuPy is given a transposed or strided array, and not its strides.")

    RACE_IN_BLOCK = ("race-in-block", Kind.RACE, RACING,
        "Two threads of one block race, with no barrier between.")
    RACE_BETWEEN_BLOCKS = ("race-between-blocks", Kind.RACE, RACING,
        "Threads of two blocks race.")
    RACE_BETWEEN_STREAMS = ("race-between-streams", Kind.RACE, "routine array",
        "Work in two streams uses the same memory.")
    RACE_WITH_HOST = ("race-with-host", Kind.RACE, "array",
        "The host uses memory that unfinished work also uses.")
    EVENTS_NOT_AWAITED = ("events-not-awaited", Kind.RACE, "routine",
        "The time between events is asked for before they are waited for.")

    COPY_IN_FLIGHT = ("copy-in-flight", Kind.UNFINISHED_COPY, RACING,
        "A thread uses the destination of a cp.async too soon.")

    EARLY_RETURN = ("early-return", Kind.BARRIER, ACCESS,
        "A thread returns without loading its part of a tile.")
    SPLIT_BARRIER = ("split-barrier", Kind.BARRIER, "",
        "Some threads wait at another barrier, or go round a loop without one.")
    SKIPPED_BARRIER = ("skipped-barrier", Kind.BARRIER, "",
        "Some threads skip a barrier and carry on.")
    WRONG_MASK = ("wrong-mask", Kind.BARRIER, "",
        "A warp's mask does not name just the lanes that make the call.")
    PART_OF_WARP = ("part-of-warp", Kind.BARRIER, "",
        "An instruction that needs a whole warp has only part of one.")
    ENDLESS_WAIT = ("endless-wait", Kind.BARRIER, "",
        "A barrier for part of a block, or for the grid, never gets all its arrivals.")
    BAD_BARRIER = ("bad-barrier", Kind.BARRIER, "",
        "A barrier for part of a block is not set up, or has the wrong count.")
    LANES_DIFFER = ("lanes-differ", Kind.BARRIER, "",
        "The lanes of a warp load or store a fragment with different pointers or strides.")

    OUTPUT_OVERLAPS_INPUT = ("output-overlaps-input", Kind.ALIASING, CALL,
        "An output shares memory with an input.")
    OUTPUTS_OVERLAP = ("outputs-overlap", Kind.ALIASING, CALL,
        "Two outputs of a batch share memory.")
    SHARED_ARRAYS_OVERLAP = ("shared-arrays-overlap", Kind.ALIASING, "array space",
        "Two `extern __shared__` arrays are used as if each had bytes of its own.")

    KERNEL_USES_FREED = ("kernel-uses-freed", Kind.USE_AFTER_FREE, ACCESS,
        "A kernel uses freed memory.")
    CALL_USES_FREED = ("call-uses-freed", Kind.USE_AFTER_FREE, "routine array",
        "A CUDA or cuBLAS call is given freed memory.")
    HOST_USES_FREED = ("host-uses-freed", Kind.USE_AFTER_FREE, "array",
        "The host uses memory that was freed, or a local array that has ended.")

    FREED_TWICE = ("freed-twice", Kind.DOUBLE_FREE, "routine array",
        "A pointer is freed again.")

    EMPTY_LAUNCH = ("empty-launch", Kind.LAUNCH, "routine",
        "A size of the grid or the block is below 1.")
    TOO_MANY_THREADS = ("too-many-threads", Kind.LAUNCH, "routine",
        "A block has too many threads.")
    DIMENSION_TOO_LARGE = ("dimension-too-large", Kind.LAUNCH, "routine",
        "One dimension of the grid or the block is over its limit.")
    TOO_MUCH_SHARED = ("too-much-shared", Kind.LAUNCH, "routine",
        "A block asks for too much shared memory.")
    NOT_COOPERATIVE = ("not-cooperative", Kind.LAUNCH, "",
        "A kernel waits for its whole grid after an ordinary launch.")
    GRID_AND_BLOCK_SWAPPED = ("grid-and-block-swapped", Kind.LAUNCH, "routine",
        "A launch goes wrong, and would not with its grid and block exchanged.")
    NOT_A_KERNEL = ("not-a-kernel", Kind.LAUNCH, "routine",
        "A function that is not __global__ is used as a kernel.")
    ARGUMENT_COUNT = ("argument-count", Kind.LAUNCH, "routine",
        "A raw kernel in CuPy is given too few arguments, or too many.")
    BAD_ARGUMENT_ARRAY = ("bad-argument-array", Kind.LAUNCH, "routine",
        "cudaLaunchKernel cannot read the kernel's arguments.")
    GRID_NOT_RESIDENT = ("grid-not-resident", Kind.LAUNCH, "routine",
        "A cooperative launch has more blocks than the device holds at once.")

    BAD_SIZE = ("bad-size", Kind.INVALID_ARGUMENT, "routine",
        "A size is negative, or larger than any GPU's memory.")
    BAD_PITCH = ("bad-pitch", Kind.INVALID_ARGUMENT, "routine array",
        "A width does not fit its pitch.")
    BAD_DIRECTION = ("bad-direction", Kind.INVALID_ARGUMENT, "routine",
        "A number is not a direction of copy.")
    BAD_SYMBOL = ("bad-symbol", Kind.INVALID_ARGUMENT, "routine",
        "A symbol is not a __device__ or __constant__ variable.")
    BAD_STREAM = ("bad-stream", Kind.INVALID_ARGUMENT, "routine",
        "A stream does not exist, or cannot be destroyed.")
    BAD_EVENT = ("bad-event", Kind.INVALID_ARGUMENT, "routine",
        "An event does not exist, or was never recorded.")
    BAD_DEVICE = ("bad-device", Kind.INVALID_ARGUMENT, "routine",
        "There is no device of that number.")
    BAD_SETTING = ("bad-setting", Kind.INVALID_ARGUMENT, "routine",
        "A flag, limit, attribute or memory pool does not exist, or does not apply.")
    BAD_REGISTRATION = ("bad-registration", Kind.INVALID_ARGUMENT, "routine",
        "Host memory cannot be registered, or was not.")
    BAD_CAPTURE = ("bad-capture", Kind.INVALID_ARGUMENT, "routine",
        "A call does not fit the capture of a stream, or there is no capture.")
    BAD_GRAPH = ("bad-graph", Kind.INVALID_ARGUMENT, "routine",
        "A graph or a node does not exist, or its nodes form a circle.")
    BAD_GENERATOR = ("bad-generator", Kind.INVALID_ARGUMENT, "routine",
        "A cuRAND generator does not exist, or cannot do what is asked.")
    ODD_COUNT = ("odd-count", Kind.INVALID_ARGUMENT, "routine",
        "cuRAND is asked for an odd count of normal numbers.")
    INTERIOR_FREE = ("interior-free", Kind.INVALID_ARGUMENT, "routine array offset",
        "A pointer into an allocation, not to its start, is freed.")

    ILLEGAL_PARAMETER = ("illegal-parameter", Kind.BLAS_ARGUMENT, "routine argument",
        "A routine's size, leading dimension or option is illegal.")
    BAD_HANDLE = ("bad-handle", Kind.BLAS_ARGUMENT, "routine",
        "A handle was never created, or has been destroyed.")
    BAD_POINTER_MODE = ("bad-pointer-mode", Kind.BLAS_ARGUMENT, "routine",
        "A number is not a pointer mode.")
    BAD_TYPE_MIXTURE = ("bad-type-mixture", Kind.BLAS_ARGUMENT, "routine",
        "A mixed-precision routine has no form for these types.")
    BAD_COPY_SHAPE = ("bad-copy-shape", Kind.BLAS_ARGUMENT, "routine",
        "cublasSetMatrix or a relative has an illegal size or step.")

    KERNEL_DIVIDES_BY_ZERO = ("kernel-divides-by-zero", Kind.DIVISION_BY_ZERO, "",
        "A kernel divides an integer by zero.")
    HOST_DIVIDES_BY_ZERO = ("host-divides-by-zero", Kind.DIVISION_BY_ZERO, "",
        "The host divides an integer by zero.")

    FAILED_ASSERT = ("failed-assert", Kind.ASSERTION, "",
        "An assert fails in a kernel.")
    TRAP = ("trap", Kind.ASSERTION, "",
        "A kernel runs a trap instruction.")

    ENDLESS_KERNEL = ("endless-kernel", Kind.ENDLESS_LOOP, "",
        "A kernel passes its budget of instructions, or of time on a GPU.")
    ENDLESS_HOST = ("endless-host", Kind.ENDLESS_LOOP, "",
        "The host code passes its limit of time.")
    ENDLESS_CALLS = ("endless-calls", Kind.ENDLESS_LOOP, "",
        "A program passes its limit of calls or of simulated work.")
    ENDLESS_PYTHON = ("endless-python", Kind.ENDLESS_LOOP, "",
        "A Python answer passes its budget of steps.")

    KERNEL_FLOODS = ("kernel-floods", Kind.OUTPUT, "",
        "A kernel prints too much.")
    HOST_FLOODS = ("host-floods", Kind.OUTPUT, "",
        "A program prints too much.")

    HOST_NULL_ACCESS = ("host-null-access", Kind.CRASH, "",
        "The host follows a null pointer.")
    SEGMENTATION_FAULT = ("segmentation-fault", Kind.CRASH, "",
        "The host uses an address that is not mapped.")
    STACK_OVERFLOW = ("stack-overflow", Kind.CRASH, "array",
        "The host's stack overflows.")
    ABORTED = ("aborted", Kind.CRASH, "",
        "A signal ends the program, such as that of a failed assert.")
    CHANNEL_DAMAGED = ("channel-damaged", Kind.CRASH, "",
        "The program writes to the channel that carries its CUDA calls.")

    DRIVER_ERROR = ("driver-error", Kind.GPU_FAULT, "",
        "The driver reports an error while the kernel runs.")

    PYTHON_EXCEPTION = ("python-exception", Kind.EXCEPTION, "exception",
        "A Python answer raises an exception.")
    EARLY_EXIT = ("early-exit", Kind.EXCEPTION, "",
        "The program ends before the answer's function returns.")

    INPUT_WRITTEN = ("input-written", Kind.INPUT_CHANGED, "array",
        "An input holds other values afterwards.")
    INPUT_FREED = ("input-freed", Kind.INPUT_CHANGED, "array",
        "An input is freed.")

    NOT_COMPILED = ("not-compiled", Kind.COMPILE, "",
        "The compiler or the linker refuses the source.")

    NOT_SIMULATED = ("not-simulated", Kind.UNSUPPORTED, "",
        "The program needs what the simulator lacks, or is past its limits.")

    NOT_RUN = ("not-run", Kind.INPUT, "",
        "Anything else keeps the program from running.")
    # fmt: on


class Quote(NamedTuple):
    file: str
    line: int
    text: str


@dataclass(frozen=True)
class Finding:
    kind: Kind = field(init=False)  # that of the cause
    cause: Cause
    file: str
    line: int
    message: str  # what happened, and nothing on how to mend it
    advice: str = ""  # how to mend it, which an exam withholds
    related_lines: tuple[int, ...] = ()
    count: int = 1

    # The facts. `Cause.facts` says which of them a finding may have.
    array: str = ""  # as the source spells it
    # Of a kernel's access
    element: str = ""  # such as "a[3][0]"
    space: Space = Space.NONE
    action: Action = Action.NONE
    other_action: Action = Action.NONE  # of the other thread in a race
    is_scalar: bool = False  # `array` is a single variable
    # Of a call from the host
    routine: str = ""  # such as "cudaMemcpy" or "cublasSgemm", or the kernel that it launches
    argument: str = ""  # such as "A", "lda", "alpha", "source" or "destination"
    entry: int | None = None  # the index in an array of pointers
    offset: int = 0  # bytes from the start of the allocation to the pointer
    needed: int = 0  # bytes that the call uses, where the array has too few
    # Of a Python answer
    exception: str = ""  # such as "IndexError"

    # Of a whole program: the line and those related to it, which may be in other files
    quotes: tuple[Quote, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.cause.kind)  # the class is frozen

    def sentence(self) -> str:
        repeats = f" ({self.count:,} times)" if self.count > 1 else ""
        return f"{self.message}{repeats} {self.advice}".strip()


def other_lines(line: int, related: tuple[int, ...]) -> tuple[int, ...]:
    """The related lines, each once, without the finding's own and without 0, which is no line."""
    return tuple(dict.fromkeys(other for other in related if other not in (0, line)))
