"""An estimate is an extra, so a fault in the model must not end the run that asked for one."""

from course.device.estimate import Estimate
from course.device.launch import Launch
from course.errors import CourseError, ToolError
from course.simulator.estimate import launch as model
from course.simulator.memory import Memory


def estimate_or_refuse(memory: Memory, launch: Launch, packed: bytes) -> Estimate:
    try:
        return model.estimate_launch(memory, launch, packed)
    except CourseError:
        raise
    except Exception as error:
        reason = f"The profiler failed on {launch.kernel.name}, with a {type(error).__name__} of its own."
        raise ToolError(reason) from error
