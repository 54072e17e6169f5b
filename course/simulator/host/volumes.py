"""Copies in three dimensions, as a copy for each slice."""

from typing import NamedTuple

from course.cuda.constants import Error
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host import copies
from course.simulator.host.rectangles import Side
from course.simulator.host.session import Session, provides
from course.system.words import amount

PARAMETERS = "8q8q3qi"  # cudaMemcpy3DParms: two volumes, the extent and the direction
MAX_SLICES = 2**14


class Volume(NamedTuple):
    array: int
    x: int  # in bytes
    y: int
    z: int
    address: int
    pitch: int
    width: int
    height: int

    def slice_at(self, z: int) -> int:
        return self.address + ((self.z + z) * self.height + self.y) * self.pitch + self.x


@provides("cudaMemcpy3D", "cudaMemcpy3DAsync")
def copy_3d(s: Session, parameters: int, stream: int | None = None) -> None:
    *fields, width, height, depth, kind = s.load(parameters, PARAMETERS)
    source, to = Volume(*fields[:8]), Volume(*fields[8:])
    if source.array or to.array:
        message = f"{s.function} is given a CUDA array where it cannot take one."
        advice = (
            "Start the parameters with = {0}, and give each side an array or a pointer. The course "
            "copies arrays only with cudaMemcpy3D, from parameters that are not const."
        )
        raise s.refuse(Error.InvalidValue, Cause.BAD_SETTING, message, advice)
    if not (width and height and depth):
        return
    for name, volume in (("source", source), ("destination", to)):
        if depth > 1 and volume.y + height > volume.height:
            message = (
                f"Each slice of the {name} has {amount(volume.height, 'row')}, and this copies "
                f"{height:,} from row {volume.y:,} on."
            )
            advice = "The last argument of make_cudaPitchedPtr is the number of rows in a slice."
            raise s.refuse(Error.InvalidPitchValue, Cause.BAD_PITCH, message, advice)
        if (height > 1 or depth > 1) and volume.x + width > volume.pitch:
            message = (
                f"The pitch of the {name} is {amount(volume.pitch, 'byte')}, and this copies {width:,} "
                f"from byte {volume.x:,} of each row."
            )
            advice = "Pitches, widths and positions along a row count bytes, not elements."
            raise s.refuse(Error.InvalidPitchValue, Cause.BAD_PITCH, message, advice)
    if source.height == to.height == height:  # the slices follow each other with no gap
        height, depth = height * depth, 1
    if not 0 < depth <= MAX_SLICES:
        raise UnsupportedError(f"The simulator copies up to {MAX_SLICES:,} slices at a time.")
    for z in range(depth):
        to_side, source_side = (
            Side(s.pointer(volume.slice_at(z), -1, role), max(volume.pitch, width), width, height)
            for volume, role in ((to, "the destination"), (source, "the source"))
        )
        copies.transfer(s, to_side, source_side, kind, stream)
