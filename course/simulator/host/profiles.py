"""Finishes a run's estimates: the profile, and what a reader must know about them."""

from course.cuda.toolchain import is_own_file
from course.device.findings import Cause, Kind
from course.device.profile import Profile
from course.simulator.host.quoting import add_texts
from course.simulator.host.session import Session

THRUST_NOTE = (
    "Thrust and CUB are estimated as the course's own versions, whose reductions, scans and sorts "
    "take 6 to 30 times as long as NVIDIA's."
)
MAPPED_NOTE = (
    "The estimates take managed memory to be on the GPU already. Moving it there at its first use "
    "can take far longer than a kernel."
)


def profile_of(s: Session) -> Profile:
    profile = s.timing.profile()
    profile.misled_the_program = s.sampling.has_reached_the_host
    profile.is_complete = None not in s.timing.launches.values()
    add_texts(profile, s.executable.sources)
    return profile


def notes_on_estimates(s: Session, status: int) -> list[str]:
    timing, notes = s.timing, list[str]()
    if timing.has_given_times:
        notes.append(timing.label())
    notes += timing.problems
    if timing.has_given_times or timing.is_profile:
        if any(timed.is_thrust for timed in timing.timed):
            notes.append(THRUST_NOTE)
        if timing.timed and any(each.mapped == "managed" for each in s.memory.slots.values()):
            notes.append(MAPPED_NOTE)
    if timing.is_profile and timing.timed and s.findings:
        notes.append("Mend what was found first. The time of a wrong kernel says little.")
    if s.sampling.has_reached_the_host:
        notes += notes_on_ending(s, status)
    return notes


def notes_on_ending(s: Session, status: int) -> list[str]:
    """For a program that has been given made-up results."""
    finding = next(iter(s.sampling.doubtful), None)
    if finding and finding.kind == Kind.OUTPUT:
        ending = "It was stopped for printing too much, probably about those results."
    elif finding and finding.cause == Cause.ENDLESS_HOST:
        ending = f"It was stopped in a long loop at line {finding.line}, perhaps its own check."
    elif finding:
        ending = f"They may be the cause of this, at line {finding.line}: {finding.message}"
    elif status:
        ending = f"It ended with status {status}, probably for that reason."
    else:
        ending = ""
    notes = [
        "The program was given made-up results, so any check of its own may fail. "
        f"That says nothing about the kernels. {ending}".strip()
    ]
    kernels = s.executable.module.kernels if s.executable.module else []
    launched = {timed.estimate.kernel.partition("<")[0] for timed in s.timing.timed}
    families = dict.fromkeys(k.name.partition("<")[0] for k in kernels if is_own_file(k.file))
    missed = [name for name in families if name not in launched]
    if status and missed:
        notes.append(
            f"It never launched {', '.join(missed[:5])}{' and others' if missed[5:] else ''}. "
            "If that check kept it from going on, leave it out, use smaller sizes, or add --full."
        )
    return notes
