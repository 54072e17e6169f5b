"""Runs a built program on the simulator, serving its calls until it ends."""

from collections.abc import Callable

from course.cuda.constants import Error, Status
from course.cuda.program import Executable
from course.device.findings import Cause, Finding, Kind
from course.device.limits import limit_reached
from course.device.profile import Profiling
from course.device.report import Outcome
from course.errors import UnsupportedError
from course.simulator.clocks import reads_clock
from course.simulator.host import (  # noqa: F401  (some only provide calls)
    allocations,
    callbacks,
    captures,
    cublas,
    curand,
    graph_nodes,
    managed,
    pools,
    process,
    profiles,
    queries,
    registered,
    runtime,
    streams,
    tracing,
)
from course.simulator.host.crashes import explain_signal
from course.simulator.host.hindsight import with_hindsight
from course.simulator.host.process import LAUNCH, REPLY, RESUME, SIGNAL, Stopped
from course.simulator.host.quoting import with_sources
from course.simulator.host.sampling import LARGE_ARRAY
from course.simulator.host.session import HANDLERS, Refused, Session
from course.simulator.host.unset_marks import tag_mapped_arrays
from course.system.child import Settings

MAX_MARKED = 2**28  # bytes of a host array whose unset words are followed
MAX_CALLS_A_SECOND = 5000  # of the allowed computing time
MAX_WORK_A_SECOND = 5 * 10**9
# These still work after a fault.
ALWAYS = (
    "__cuda",
    "cudaGet",
    "cudaPeek",
    "cudaDeviceReset",
    "cudaCourse",
    "cublasGetStatus",
    "cublasDestroy",
    "curand",
)
# To device memory, apart from what a kernel does.
WRITE_NOTHING = (
    *("cudaLaunchKernel", "__cudaP", "cudaEvent", "cudaGetLastError", "cudaPeekAtLastError"),
    *("cudaDeviceSynchronize", "cudaStreamSynchronize"),
)
DEVICE_WORK = ("cudaLaunch", "cudaGraphLaunch", "cublas")
CLOCK_NOTE = (
    "Any time that this program reads from a clock is the simulator's, and says nothing about a GPU. "
    "CUDA events and `course profile` give estimates for one."
)


def status_after_fault(s: Session, name: str) -> int:
    if not name.startswith("cublas"):
        return s.sticky
    is_copy = "Matrix" in name or "Vector" in name
    return Status.MAPPING_ERROR if is_copy else Status.EXECUTION_FAILED


def call(s: Session, function: int, words: tuple[int, ...]) -> int:
    name = "cudaLaunchKernel" if function == LAUNCH else s.executable.functions[function]
    s.begin_call(name.removesuffix("_v2"))
    name = s.function
    is_blas = name.startswith("cublas")
    # The twins of registered memory are filled afresh for every call.
    s.repeats.begin_call(may_write=not name.startswith(WRITE_NOTHING) or bool(s.registrations))
    try:
        if s.sticky and not name.startswith(ALWAYS):
            raise Refused(status_after_fault(s, name))
        captures.check_call(s)
        if s.fault and cublas.is_routine(name):
            return 0  # queued behind the fault, and never run
        if s.sabotage.idle_cublas and cublas.is_routine(name):
            return 0
        if name.startswith(DEVICE_WORK):
            tag_mapped_arrays(s)
        if function == LAUNCH:
            runtime.launch_kernel(s, *words)
        elif cublas.is_routine(name):
            with s.computing():
                cublas.serve(s, words)
        elif name in s.extra_handlers:
            s.extra_handlers[name](*words[:2])
        elif name in HANDLERS:
            handler, parameters = HANDLERS[name]
            given = words[: min(len(parameters), s.executable.arities[function])]
            if s.settings.trace and not name.startswith("__"):
                tracing.trace_call(s, parameters, given)
            return int(handler(s, *given) or 0)
        else:
            raise UnsupportedError(f"The simulator does not support {name}.")
    except Refused as refusal:
        if not is_blas:
            s.last_error = Error(refusal.status)
        s.trace(f"    returns {(Status if is_blas else Error)(refusal.status).c_name}")
        return refusal.status
    except UnsupportedError as error:
        if not error.line:
            error.file, error.line = s.file, s.site.line
        raise
    return 0


def result_of(s: Session, function: int, words: tuple[int, ...]) -> int:
    if function == SIGNAL:
        return explain_signal(s, *words[:3])
    if function == RESUME:
        tag_mapped_arrays(s)  # the callback may have set some
        s.repeats.begin_call(may_write=True)
        return callbacks.resume(s)
    with registered.mirrored(s):
        return call(s, function, words)


def serve(s: Session) -> None:
    received = s.process.receive()
    for _ in range(MAX_CALLS_A_SECOND * s.settings.seconds):
        if not received:
            return
        function, site, *words, s.thread = received
        if not RESUME <= function < len(s.executable.functions) or function == REPLY:
            s.report(
                Cause.CHANNEL_DAMAGED,
                "The program wrote to the channel that carries its CUDA calls.",
            )
            raise runtime.Halt
        s.site = s.executable.sites[site if 0 <= site < len(s.executable.sites) else 0]
        try:
            result = result_of(s, function, tuple(words))
        except Stopped as interruption:
            received = interruption.words
            continue
        if s.work > MAX_WORK_A_SECOND * s.settings.seconds:
            break
        callbacks.answer(s, result)
        received = s.process.receive()
    s.report(
        Cause.ENDLESS_CALLS,
        f"The program was stopped here, after {s.counts.launches:,} launches and "
        f"{s.counts.blas_calls + s.counts.copies:,} copies and cuBLAS calls.",
        "Check that this loop ends."
        + s.settings.if_adjustable(
            "If it only repeats work to time it, repeat less, or allow more with --seconds."
        ),
    )
    raise runtime.Halt


def run_program(
    executable: Executable,
    settings: Settings,
    prepare: Callable[[Session], None] | None = None,
    profiling: Profiling | None = None,
) -> Outcome:
    may_sample = profiling is Profiling.SAMPLED
    with process.start(
        executable.path, settings, LARGE_ARRAY if may_sample else MAX_MARKED
    ) as child:
        s = Session(executable, child, settings)
        s.timing.is_profile, s.sampling.is_allowed = profiling is not None, may_sample
        if prepare:
            prepare(s)
        was_stopped = True
        try:
            serve(s)
            was_stopped = False
        except runtime.Halt:
            child.child.kill()
        except UnsupportedError as error:
            has_a_profile = s.timing.is_profile and s.timing.timed
            if settings.is_check or not (s.findings or has_a_profile):
                raise
            s.record(Finding(Cause.NOT_SIMULATED, error.file or s.file, error.line, error.reason))
            child.child.kill()  # what was found before may be the cause, so it is kept
        status, stdout = child.child.finish()
        if s.kernel_output:
            child.child.keep(s.kernel_output)
            stdout += s.kernel_output
        is_explained = any(f.kind in (Kind.OUTPUT, Kind.ENDLESS_LOOP) for f in s.findings.values())
        if child.child.stopped_for and not is_explained:
            s.record(limit_reached(child.child, s.file, s.site.line))
    s.counts.bytes_leaked = sum(allocation.size for allocation in allocations.live(s))
    notes = [f"Line {line}: {advice}" for line, advice in s.advice_on_axes.items()]
    notes += s.notes
    notes += profiles.notes_on_estimates(s, status)
    if executable.reads_clock or (executable.module and reads_clock(executable.module)):
        notes.append(CLOCK_NOTE)
    reported = {(each.cause, each.line) for each in s.findings.values()}
    suspicions = [each for each in s.at_exit.values() if (each.cause, each.line) not in reported]
    findings = [with_hindsight(s, each) for each in (*s.findings.values(), *suspicions)]
    if not settings.is_check:
        findings = with_sources(findings, executable.sources, s.memory.in_use)
    profile = profiles.profile_of(s) if s.timing.is_profile else None
    was_stopped |= bool(child.child.stopped_for)
    return Outcome(
        status, stdout, findings, s.counts, notes, s.calls, s.launches, profile, was_stopped
    )
