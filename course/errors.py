"""Problems that are explained to the user, without a traceback."""


class CourseError(Exception):
    """Bad input. The message names the cause and, where it can, the fix."""

    def _render_traceback_(self) -> list[str]:  # IPython shows this in place of the stack
        return [str(self)]


class CompileError(CourseError):
    """The compiler refused the source."""


class UnsupportedError(CourseError):
    """Valid CUDA that the simulator cannot run, or that is past one of its limits."""


class OldCardError(CourseError):
    """The GPU lacks an instruction that the kernel uses."""


class ToolError(CourseError):
    """The course's own tools failed. That says nothing about the learner's code."""


class PackError(ToolError):
    """A mistake in a pack of lessons. That says nothing about the learner's code either."""
